"""Dates: finding one in a text, and writing it in another notation."""

import re
from datetime import datetime
from typing import NamedTuple

from datapro.patterns.types.months import ENGLISH_MONTHS, EVERYDAY_WORDS, month_number

# What dates are made of.
MONTH_WORD = r"[^\W\d]{3,12}"
ORDINAL = r"(?i:st|nd|rd|th|er|º|°)?"
_CLOCK = r"(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?:\ ?[AaPp]\.?[Mm]\b\.?)?(?:Z|\ ?[-+]\d\d:?\d\d)?"
_DATE = re.compile(
    rf"""(?<!\d)(?:
      (?P<y1>[12]\d\d\d)(?P<s1>[-/.])\ ?(?P<m1>\d\d?)(?P=s1)\ ?(?P<d1>\d\d?)
    | (?P<y2>[12]\d\d\d)\ ?[年년]\ ?(?P<m2>\d\d?)\ ?[月월]\ ?(?P<d2>\d\d?)\ ?[日일]
    | (?P<y3>[12]\d\d\d)[-/.,\ ]+(?P<m3>{MONTH_WORD})[-/.\ ]+(?P<d3>\d\d?)(?![:\w]|,?[\ -]?\d\d\d\d)
    | (?P<first>\d\d?)(?P<mark>[-/.])(?P<gap>\ )?(?P<second>\d\d?)(?P=mark)(?(gap)\ )
      (?P<y4>(?:1[5-9]|2[01])\d\d|(?(gap)(?!)|\d\d))
    | (?P<d5>\d\d?){ORDINAL}[-/.,]?\ ?(?:del?\ |of\ )?(?P<m5>{MONTH_WORD})\.?[-/,]?\ ?(?:del?\ )?
      (?P<y5>\d\d\d\d|(?<=\ )\d\d$)
    | (?P<d6>\d\d?)(?P<s6>[-/])(?P<m6>{MONTH_WORD})(?P=s6)(?P<y6>\d\d)
    | \b(?P<m7>{MONTH_WORD})[-/.]?\ ?(?P<d7>\d\d?){ORDINAL}(?:\ ?,\ ?|[-/\ ])
      (?:(?P<early_clock>{_CLOCK})\ (?:[A-Z]{{3,4}}\ )?)?(?P<y7>\d\d\d\d)
    )(?!\d)
    (?:(?:T|,?\ (?:(?:at|um|à|às|om|o|в|alle|a\ las|kl\.?|[-–|])\ )?)(?P<clock>{_CLOCK}))?""",
    re.VERBOSE,
)
_DIRECTIVE = re.compile(r"%(-?)(.)")


class FoundDate(NamedTuple):
    """A whole date in a text. The time is as written, in whatever zone."""

    when: datetime
    match: re.Match[str]


def find_date(text: str, *, dayfirst: bool = False, start: int = 0) -> FoundDate | None:
    """The first date with a day, a month and a year. Where both orders are possible, `dayfirst` decides."""
    match = _DATE.search(text, start)
    while match:
        try:
            return FoundDate(_moment(match, dayfirst), match)
        except ValueError:
            match = _DATE.search(text, match.start() + 1)
    return None


def _moment(match: re.Match[str], dayfirst: bool) -> datetime:
    parts = {name[0]: text for name, text in match.groupdict().items() if text and name[-1].isdigit()}
    if match["first"]:
        month, day = int(match["first"]), int(match["second"])
        if (dayfirst and day <= 12) or month > 12:
            month, day = day, month
    else:
        month, day = int(parts["m"]) if parts["m"].isdecimal() else month_in(match, parts["m"]), int(parts["d"])
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        year += 2000 if year < 69 else 1900  # as strptime does
    clock = (match["clock"] or match["early_clock"] or "0:0").lower()
    hour, minute, second = (*map(int, re.split(r"[^\d:]", clock)[0].split(":")), 0)[:3]
    if "m" in clock:
        hour = hour % 12 + 12 * ("p" in clock)
    return datetime(year, month, day, hour, minute, second)  # noqa: DTZ001


def month_in(match: re.Match[str], word: str) -> int:
    """The month that a word of a match names, or 0. `15 Pro 2023` is no date in `iPhone 15 Pro 2023`."""
    if word.lower() in EVERYDAY_WORDS:
        is_clause = match.string[: match.start()].rstrip()[-1:] in ("", ",", ":", ".")
        if not is_clause or re.fullmatch(r"\D+\d\d?(?:\D.*)?", match[0]):
            return 0
    return month_number(word)


def is_whole_date(text: str) -> bool:
    """Whether a text is a date and nothing else."""
    found = find_date(text) if len(text) < 50 else None
    return found is not None and len(found.match[0]) == len(text)


def write_date(when: datetime, notation: str) -> str:
    """`strftime` with English month names and `%-d` for no leading zero, the same on every system and locale."""

    def write(directive: re.Match[str]) -> str:
        if directive[2] in "Bb":
            return ENGLISH_MONTHS[when.month - 1].title()[: 3 if directive[2] == "b" else None]
        text = when.strftime("%" + directive[2])
        return (text.lstrip("0") or "0") if directive[1] else text

    return _DIRECTIVE.sub(write, notation)


def to_date(text: str, *, notation: str = "%Y-%m-%d", dayfirst: bool = False) -> str | None:
    found = find_date(text, dayfirst=dayfirst)
    return write_date(found.when, notation) if found else None
