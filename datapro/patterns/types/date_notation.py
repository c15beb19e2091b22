"""How a date or a time is written, apart from when it is."""

import re
from dataclasses import dataclass
from functools import lru_cache

from datapro.patterns.types.dates import MONTH_WORD, ORDINAL, FoundDate, find_date, month_in
from datapro.patterns.types.months import MONTHS, WEEKDAYS, unaccented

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
# A month with only its day or only its year.
_PARTIAL = (
    re.compile(rf"\b(?P<month>{MONTH_WORD})[-/., ]*(?:de )?(?P<year>[12]\d\d\d)(?!\d)"),
    re.compile(rf"(?<!\d)(?P<day>[0-3]?\d){ORDINAL}[-/., ]*(?:de |of )?(?P<month>{MONTH_WORD})\b"),
    re.compile(rf"\b(?P<month>{MONTH_WORD})[-/., ]*(?P<day>\d\d?)(?![\d:])"),
    re.compile(rf"(?<!\d)(?P<year>[12]\d\d\d)[-/., ]*(?P<month>{MONTH_WORD})\b"),
    re.compile(r"(?<!\d)(?P<year>[12]\d\d\d) ?[年년] ?(?P<month>0?[1-9]|1[0-2]) ?[月월]"),
)
_LONGEST_DATE = 64
_MOST_OTHER_WORDS = 3  # "Posted on", "at", "de ... de"; with more it is a sentence that holds a date
_ALWAYS_SHORTENED = {1, 2, 8, 9, 10, 11, 12}  # newspapers shorten these, and spell March to July out
_SHORT_NAME = 4  # letters; a full name this short, as "May" is, stays the same when months are shortened


@dataclass(frozen=True)
class DateReading:
    """A date's notation, and what only some dates show of it. A feature that this date cannot show is None."""

    notation: str
    order: str | None = None
    padding: str | None = None
    month_spelling: str | None = None
    languages: frozenset[str] = frozenset()  # in which the month could be named so
    day: tuple[int, int, int] | None = None  # year, month, day; where the order is open, the later reading


RELATIVE_DATE = DateReading("time ago")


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
    names = [_name_of(piece, pieces) for piece in pieces]
    other_words = sum(
        name == piece[0] and len(piece["word"] or "") > 1 for name, piece in zip(names, pieces, strict=True)
    )
    if other_words > _MOST_OTHER_WORDS or "" in names:
        return None
    spaces = (" " * (text[piece.start() - 1 : piece.start()] == " ") for piece in pieces)
    notation = "".join(space + name for space, name in zip(spaces, names, strict=True)).replace(" ,", ",")
    numbers = sum(bool(piece["digits"]) for piece in pieces)
    if found := find_date(text):
        # One date, or a range of two. Any other count of numbers is a code or an address.
        return _whole_date(notation, found) if "Month" in names or numbers in (3, 6) else None
    return _partial_date(notation, text) if numbers else DateReading(notation)


def _name_of(piece: re.Match[str], pieces: list[re.Match[str]]) -> str:
    """A piece as it stands in the notation. It is empty for a number that no date has."""
    if piece["time"] or piece["hour"]:
        meridiem = " am/pm" if piece["meridiem"] or piece["hour"] else ""
        return f"{'T' * piece[0].startswith('T')}hh:mm{meridiem}{' zone' if piece['zone'] else ''}"
    if digits := piece["digits"]:
        return "N" if len(digits) <= 2 else "YYYY" if len(digits) == 4 and 1000 <= int(digits) < 2700 else ""
    word = unaccented(piece["word"] or "")
    # "mar." is both Tuesday and March.
    is_weekday = word in WEEKDAYS and piece.start() == 0
    if is_weekday and (word not in MONTHS or any(unaccented(other["word"] or "") in MONTHS for other in pieces[1:])):
        return "Weekday"
    return "Month" if word in MONTHS else piece[0]


def _whole_date(notation: str, found: FoundDate) -> DateReading:
    when, match = found
    parts = {name[0]: text for name, text in match.groupdict().items() if text and name[-1].isdigit()}
    if match["first"]:
        month, day = short = match["first"], match["second"]
        when = max(when, (find_date(match[0], dayfirst=True) or found).when)
    elif parts["m"].isdecimal():
        month, day = short = parts["m"], parts["d"]
    else:
        return _named(notation, parts["m"], parts["d"], when.year)
    order = "day before the month" if int(month) > 12 else "month before the day" if int(day) > 12 else None
    return DateReading(notation, order, _padding(list(short)), day=(when.year, when.month, when.day))


def _partial_date(notation: str, text: str) -> DateReading | None:
    for match in (match for pattern in _PARTIAL for match in pattern.finditer(text)):
        month, day, year = match["month"], match.groupdict().get("day"), int(match.groupdict().get("year", 0))
        if month.isdecimal():
            return DateReading(notation, padding=_padding([month]), day=(year, int(month), 1))
        if month_in(match, month):
            return _named(notation, month, day, year)
    return None


def _named(notation: str, word: str, day: str | None, year: int) -> DateReading:
    word = unaccented(word)
    month = MONTHS[word][0][0]
    forms = {
        "shortened" if name != word else "in full" if len(name) > _SHORT_NAME else None for *_, name in MONTHS[word]
    }
    return DateReading(
        notation,
        padding=_padding([day] if day else []),
        month_spelling=forms.pop() if len(forms) == 1 and month in _ALWAYS_SHORTENED else None,
        languages=frozenset(language for _, language, _ in MONTHS[word]),
        day=(year, month, int(day or 1)) if year else None,
    )


def _padding(numbers: list[str]) -> str | None:
    if any(len(number) == 1 for number in numbers):
        return "without leading zeros"
    return "with leading zeros" if any(int(number) < 10 for number in numbers) else None
