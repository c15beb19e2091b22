"""Dates and times: how one is written, apart from when it is."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

_MONTH_NAMES = {
    "English": "january february march april may june july august september october november december",
    "German": "januar/janner februar marz/maerz/mrz april mai juni juli august september oktober november dezember",
    "French": "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    "Spanish": "enero febrero marzo abril mayo junio julio agosto septiembre/setiembre octubre noviembre diciembre",
    "Italian": "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "Portuguese": "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
    "Dutch": "januari februari maart/mrt april mei juni juli augustus september oktober november december",
    "Scandinavian": "januari/januar februari/februar mars/marts april maj/mai juni juli augusti/august september "
    "oktober november december/desember",
    "Finnish": "tammikuuta helmikuuta maaliskuuta huhtikuuta toukokuuta kesakuuta heinakuuta elokuuta syyskuuta "
    "lokakuuta marraskuuta joulukuuta",
    "Polish": "stycznia/styczen lutego/luty marca/marzec kwietnia/kwiecien maja/maj czerwca/czerwiec lipca/lipiec "
    "sierpnia/sierpien wrzesnia/wrzesien pazdziernika/pazdziernik listopada/listopad grudnia/grudzien",
    "Czech": "ledna/leden unora/unor brezna/brezen dubna/duben kvetna/kveten cervna/cerven cervence/cervenec "
    "srpna/srpen zari rijna/rijen listopadu/listopad prosince/prosinec",
    "Hungarian": "januar februar marcius aprilis majus junius julius augusztus szeptember oktober november december",
    "Romanian": "ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie decembrie",
    "Turkish": "ocak subat mart nisan mayıs haziran temmuz agustos eylul ekim kasım aralık",
    "Russian": "января/январь февраля/февраль марта/март апреля/апрель мая/маи июня/июнь июля/июль августа/август "
    "сентября/сентябрь октября/октябрь ноября/ноябрь декабря/декабрь",
    "Ukrainian": "січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня",
    "Greek": "ιανουαριου φεβρουαριου μαρτιου απριλιου μαιου ιουνιου ιουλιου αυγουστου σεπτεμβριου οκτωβριου "
    "νοεμβριου δεκεμβριου",
}
_WEEKDAY_NAMES = (
    "monday tuesday wednesday thursday thurs friday saturday sunday "
    "montag dienstag mittwoch donnerstag freitag samstag sonnabend sonntag "
    "lundi mardi mercredi jeudi vendredi samedi dimanche lunes martes miercoles jueves viernes sabado domingo "
    "lunedi martedi mercoledi giovedi venerdi sabato domenica segunda terca quarta quinta sexta "
    "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag "
    "mandag tisdag tirsdag onsdag torsdag fredag lordag sondag søndag lørdag "
    "poniedziałek wtorek sroda czwartek piatek sobota niedziela "
    "понедельник вторник среда четверг пятница суббота воскресенье"
)
_SHORT_WEEKDAYS = "mo di mi do fr sa so пн вт ср чт пт сб вс"

_RELATIVE = re.compile(
    r"(?i)(?:\b(?:ago|just now|today|yesterday|tomorrow|heute|gestern|hier|aujourd'hui|hoy|ayer|oggi|ieri|hoje|ontem"
    r"|vandaag|gisteren|geleden|temu|сегодня|вчера|назад)\b|^(?:vor|il y a|hace|há) (?:\d|ein|un)|\d \w+ fa$"
    r"|^(?:last|next) (?:week|month|year)$|\d ?(?:秒|分钟?|小时|時間|天|日|周|週間|个月|か月|年)前)"
)
_PIECE = re.compile(
    r"(?P<time>(?<![\d:])T?\d{1,2}:\d{2}(?::\d{2}(?:[.,]\d+)?)?(?P<meridiem> ?[AaPp]\.? ?[Mm]\b\.?)?"
    r"(?P<zone> ?(?:Z\b|(?:UTC|GMT)?[+-]\d{2}:?\d{2}\b(?!:)|[A-Z]{1,4}T\b|UTC\b|MES?Z\b))?)"
    r"|(?P<hour>\d{1,2} ?[AaPp]\.?[Mm]\b\.?)"
    r"|(?P<digits>\d+)(?:(?:st|nd|rd|th|ST|ND|RD|TH|er|º|°)(?![^\W\d]))?"
    r"|(?P<word>[^\W\d_]+)(?P<dot>\.?)|(?P<mark>\S)"
)
_NUMERIC_DATE = re.compile(r"(?:n|y)([-/.]) ?n\1 ?(?:n|y)|y年n月(?:n日)?|y년 ?n월(?: ?n일)?")
_NAMED_DATE = re.compile(r"M[-/., ]*[ny]|[ny][-/., ]*(?:de |of )?M")
_LONGEST_DATE = 64
_MOST_OTHER_WORDS = 3  # "Posted on", "at", "de ... de"; with more it is a sentence that holds a date
_ALWAYS_SHORTENED = {1, 2, 8, 9, 10, 11, 12}  # newspapers shorten these, and spell March to July out


def _plain(word: str) -> str:
    word = word.lower()
    if word.isascii():
        return word
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


@dataclass(frozen=True)
class _Month:
    number: int
    languages: frozenset[str]
    spelling: str | None  # None where it may be either, as "May" is


def _months() -> dict[str, _Month]:
    found: dict[str, list[tuple[int, str, str]]] = {}
    for language, names in _MONTH_NAMES.items():
        for number, spellings in enumerate(names.split(), 1):
            for name in spellings.split("/"):
                found.setdefault(name, []).append((number, language, "in full" if len(name) > 4 else "either"))
                for short in {name[:3], name[:4], *["juill"] * (name == "juillet")} - {name}:
                    found.setdefault(short, []).append((number, language, "shortened"))
    months = {}
    for name, readings in found.items():
        forms = {form for _, _, form in readings}
        spelling = next(iter(forms)) if len(forms) == 1 and "either" not in forms else None
        months[name] = _Month(readings[0][0], frozenset(language for _, language, _ in readings), spelling)
    return months


_MONTHS = _months()
_WEEKDAYS = frozenset(
    [name[:size] for name in _WEEKDAY_NAMES.split() for size in (3, 4, None)] + _SHORT_WEEKDAYS.split()
)
_PLAIN_NAMES = frozenset(
    re.split("[ /]", " ".join([*_MONTH_NAMES.values(), _WEEKDAY_NAMES]))
    + [name[:3] for name in _MONTH_NAMES["English"].split()]
)


@dataclass(frozen=True)
class DateReading:
    """A date's notation, and what only some dates show of it. A trait that this date cannot show is None."""

    notation: str
    order: str | None = None
    padding: str | None = None
    month_spelling: str | None = None
    languages: frozenset[str] = frozenset()  # in which the month could be named so
    day: tuple[int, int, int] | None = None  # year, month, day; where the order is open, the later reading


RELATIVE_DATE = DateReading("time ago")


def is_calendar_word(word: str) -> bool:
    """Whether a word names a month or a weekday, and so changes as time passes."""
    plain = _plain(word)
    return plain in _MONTHS or plain in _WEEKDAYS


def is_plainly_calendar(word: str) -> bool:
    """The same, without the short forms that are also everyday words: "out" and "set" are months in Portuguese."""
    return _plain(word) in _PLAIN_NAMES


@lru_cache(maxsize=1 << 13)
def read_date(text: str) -> DateReading | None:
    """The notation of a date, a time or both, with any label around it. None for any other text."""
    if len(text) > _LONGEST_DATE:
        return None
    if text.count(" ") <= 5 and _RELATIVE.search(text):
        return RELATIVE_DATE
    if not any(map(str.isdecimal, text)):
        return None
    pieces = list(_PIECE.finditer(text))
    words = [at for at, piece in enumerate(pieces) if piece["word"]]
    months = [at for at in words if _plain(pieces[at]["word"]) in _MONTHS]
    if len(months) > 1 and months[0] == 0 and _plain(pieces[0]["word"]) in _WEEKDAYS:
        months.pop(0)  # "mar." is both Tuesday and March
    parts = [_part(piece, is_month=at in months) for at, piece in enumerate(pieces)]
    spaces = [" " * (text[piece.start() - 1 : piece.start()] == " ") for piece in pieces]
    outline = "".join(space + symbol for space, (symbol, _) in zip(spaces, parts, strict=True))
    has_time = any(symbol == "T" for symbol, _ in parts)
    numbers = [piece["digits"] for piece in pieces if piece["digits"]]
    other_words = sum(1 for at in words if parts[at][0] not in ("M", "W") and len(pieces[at]["word"]) > 1)
    numeric = None if months else _NUMERIC_DATE.search(outline)
    is_date = bool(numeric and len(numbers) in (2, 3, 6)) or bool(months and _NAMED_DATE.search(outline))
    if other_words > _MOST_OTHER_WORDS or "#" in outline or not (is_date or (has_time and not numbers)):
        return None
    notation = "".join(space + shown for space, (_, shown) in zip(spaces, parts, strict=True)).replace(" ,", ",")
    if not is_date:
        return DateReading(notation)
    if numeric:
        return _numeric_date(notation, numbers[:3])
    return _named_date(notation, numbers, _MONTHS[_plain(pieces[months[0]]["word"])])


def _part(piece: re.Match[str], *, is_month: bool) -> tuple[str, str]:
    """A piece as one symbol for recognising a date, and as it stands in the notation."""
    if piece["time"] or piece["hour"]:
        meridiem = " am/pm" if piece["meridiem"] or piece["hour"] else ""
        return "T", f"{'T' * piece[0].startswith('T')}hh:mm{meridiem}{' zone' if piece['zone'] else ''}"
    if digits := piece["digits"]:
        if len(digits) <= 2:
            return "n", "N"
        return ("y", "YYYY") if len(digits) == 4 and 1000 <= int(digits) < 2700 else ("#", "")
    if is_month:
        return "M", "Month"
    if word := piece["word"]:
        if _plain(word) in _WEEKDAYS and piece.start() == 0:
            return "W", "Weekday"
        return word.lower(), piece[0]
    return ("" if piece[0] == "#" else piece[0]), piece[0]


def _numeric_date(notation: str, numbers: list[str]) -> DateReading | None:
    values = [int(number) for number in numbers] + [1]
    order = None
    if len(numbers[0]) == 4:
        year, first, second = values[:3]
        short = numbers[1:]
    else:
        first, second, year = values[:3]
        short = numbers[:2]
    if not (1 <= min(first, second) <= 12 and max(first, second) <= 31):
        return None
    if max(first, second) > 12:
        order = "day before the month" if first > 12 else "month before the day"
    month, day = (second, first) if first > 12 or (second <= 12 and second > first) else (first, second)
    if len(numbers[0]) == 4 and first <= 12:
        month, day = first, second
    return DateReading(notation, order, _padding(short), day=(_full_year(year), month, day))


def _named_date(notation: str, numbers: list[str], month: _Month) -> DateReading | None:
    short = [number for number in numbers if len(number) <= 2]
    years = [int(number) for number in numbers if len(number) == 4] or [int(number) for number in short[1:]]
    day = int(short[0]) if short else 1
    if day > 31 and years:
        return None
    return DateReading(
        notation,
        padding=_padding(short[:1]),
        month_spelling=month.spelling if month.number in _ALWAYS_SHORTENED else None,
        languages=month.languages,
        day=(_full_year(years[-1]), month.number, day) if years else None,
    )


def _padding(numbers: list[str]) -> str | None:
    if any(len(number) == 1 for number in numbers):
        return "without leading zeros"
    return "with leading zeros" if any(int(number) < 10 for number in numbers) else None


def _full_year(year: int) -> int:
    return year if year > 99 else year + (2000 if year < 70 else 1900)
