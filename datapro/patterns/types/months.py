"""The names of months and weekdays, without their accents."""

import unicodedata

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
# Short months in Portuguese, Czech, Polish and Turkish, and everyday words in English.
EVERYDAY_WORDS = frozenset({"out", "set", "pro", "pros", "led", "dub", "list", "lip", "sub"})


def unaccented(word: str) -> str:
    word = word.lower()
    if word.isascii():
        return word
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


def _spellings() -> dict[str, list[tuple[int, str, str]]]:
    found: dict[str, list[tuple[int, str, str]]] = {}
    for language, names in _MONTH_NAMES.items():
        for number, alternatives in enumerate(names.split(), 1):
            for name in alternatives.split("/"):
                for spelling in {name, name[:3], name[:4], *["juill"] * (name == "juillet")}:
                    found.setdefault(spelling, []).append((number, language, name))
    return found


# For each spelling, in full or shortened: the month's number, a language, and its full name there.
MONTHS = _spellings()
ENGLISH_MONTHS = _MONTH_NAMES["English"].split()
WEEKDAYS = frozenset(
    [name[:size] for name in _WEEKDAY_NAMES.split() for size in (3, 4, None)] + _SHORT_WEEKDAYS.split()
)
_PLAIN_NAMES = frozenset(
    [name for readings in MONTHS.values() for _, _, name in readings]
    + [name[:3] for name in ENGLISH_MONTHS]
    + _WEEKDAY_NAMES.split()
)


def month_number(word: str) -> int:
    """From 1 to 12, or 0 for a word that is no month. A short form that languages share is read as in the first."""
    readings = MONTHS.get(unaccented(word))
    return readings[0][0] if readings else 0


def is_calendar_word(word: str) -> bool:
    """Whether a word names a month or a weekday, and so changes as time passes."""
    return unaccented(word) in MONTHS or unaccented(word) in WEEKDAYS


def is_plainly_calendar(word: str) -> bool:
    """The same, with no short forms but the English months'."""
    return unaccented(word) in _PLAIN_NAMES
