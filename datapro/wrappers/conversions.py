"""The clean-up that scrapers do to a value: numbers, dates and absolute URLs."""

import math
import re
from datetime import datetime
from urllib.parse import urljoin

_MONTH_NAMES = (
    "January januar janvier enero gennaio janeiro januari jänner janv ene gen",
    "February februar février febrero febbraio fevereiro februari févr fév fev",
    "March märz mars marzo março maart mär mrz mrt",
    "April avril abril aprile avr abr",
    "May mai mayo maggio maio mei maj mag",
    "June juni juin junio giugno junho giu",
    "July juli juillet julio luglio julho juil lug",
    "August août agosto augustus augusti ago",
    "September septembre septiembre settembre setembro sept",
    "October oktober octobre octubre ottobre outubro okt",
    "November novembre noviembre novembro",
    "December dezember décembre diciembre dicembre dezembro dez déc dic",
)
_ENGLISH = [names.split()[0] for names in _MONTH_NAMES]
_MONTHS = {name: n for n, names in enumerate(_MONTH_NAMES, 1) for name in (*names.lower().split(), names[:3].lower())}
_DATE = re.compile(
    r"""(?<!\d)(?:
      (?P<y1>[12]\d{3})(?P<s1>[-/.])(?P<m1>\d\d?)(?P=s1)(?P<d1>\d\d?)
    | (?P<a>\d\d?)(?P<s2>[-/.])(?P<b>\d\d?)(?P=s2)(?P<y2>(?:1[89]|2[01])\d\d|\d\d)
    | (?P<d3>\d\d?)(?:st|nd|rd|th|\.)?[ -](?:de\ |of\ )?(?P<m3>[^\W\d]{3,10})\.?,?[ -](?:de\ )?(?P<y3>\d{4})
    | \b(?P<m4>[^\W\d]{3,10})\.?[ -](?P<d4>\d\d?)(?:st|nd|rd|th)?(?:,\ ?|[ -])(?P<y4>\d{4})
    )(?!\d)
    (?:(?:T|,?\ (?:at\ )?)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?
       (?:\ ?(?P<half>[AaPp])\.?[Mm]\b\.?)?(?:Z|\ ?[-+]\d\d:?\d\d)?)?""",
    re.VERBOSE,
)
_NUMBER = {
    ".": re.compile(r"(?:(?<!\w)[-−][$€£¥₹]?)?(?:\d+(?:[,' ]\d{3}(?!\d)|,\d\d(?=,\d))*(?:\.\d+)?|(?<![\w.])\.\d+)"),
    ",": re.compile(r"(?:(?<!\w)[-−][$€£¥₹]?)?\d+(?:[.' ]\d{3}(?!\d))*(?:,\d+)?"),
}
_DIRECTIVE = re.compile(r"%(-?)(.)")
_MAX_DIGITS = 100  # anything longer is an identifier


def find_date(text: str, *, dayfirst: bool = False) -> tuple[datetime, re.Match[str]] | None:
    """The first whole date in a text, with its time of day as written, and where it stands."""
    for match in _DATE.finditer(text):
        if match["y1"]:
            year, month, day = int(match["y1"]), int(match["m1"]), int(match["d1"])
        elif match["y2"]:
            year, month, day = int(match["y2"]), int(match["a"]), int(match["b"])
            if (dayfirst and day <= 12) or month > 12:
                month, day = day, month
            if year < 100:
                year += 2000 if year < 69 else 1900  # as strptime does
        else:
            year, day = int(match["y3"] or match["y4"]), int(match["d3"] or match["d4"])
            month = _MONTHS.get((match["m3"] or match["m4"]).lower(), 0)
        hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
        if match["half"]:
            hour = hour % 12 + 12 * (match["half"] in "Pp")
        try:
            return datetime(year, month, day, hour, minute, second), match  # noqa: DTZ001
        except ValueError:
            continue
    return None


def write_date(when: datetime, notation: str) -> str:
    """`strftime` with English month names and `%-d` for no leading zero, the same on every system and locale."""

    def write(directive: re.Match[str]) -> str:
        if directive[2] in "Bb":
            return _ENGLISH[when.month - 1][: 3 if directive[2] == "b" else None]
        text = when.strftime("%" + directive[2])
        return (text.lstrip("0") or "0") if directive[1] else text

    return _DIRECTIVE.sub(write, notation)


def to_date(text: str, *, notation: str = "%Y-%m-%d", dayfirst: bool = False) -> str | None:
    found = find_date(text, dayfirst=dayfirst)
    return write_date(found[0], notation) if found else None


def to_number(text: str, *, decimal: str = ".") -> float | None:
    """The first number in a text, whatever currency or unit stands around it."""
    digits = _digits(text, decimal)
    return number if digits and math.isfinite(number := float(digits)) else None


def to_integer(text: str, *, decimal: str = ".") -> int | None:
    digits = _digits(text, decimal)
    return int(digits.partition(".")[0].rstrip("-") or "0") if digits else None


def to_url(text: str, *, base: str) -> str | None:
    try:
        return urljoin(base, text)
    except ValueError:
        return None


def _digits(text: str, decimal: str) -> str | None:
    match = _NUMBER[decimal].search(text)
    if not match or len(match[0]) > _MAX_DIGITS:
        return None
    return re.sub(rf"[^\d{decimal}-]", "", match[0].replace("−", "-")).replace(",", ".")
