"""Numbers, amounts of money and measures: how one is written, apart from how large it is."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from datapro.patterns.types.numbers import find_number

_CURRENCY_WORD = re.compile(
    r"\b(?:USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RON|RUB|UAH|TRY|INR|BRL|MXN|ZAR|KRW|SGD|HKD"
    r"|AED|TL|Rs|Rp|RM|kr|zł|Kč|Ft|lei|руб|грн|[Ee]uros?|[Dd]ollars?)\b|[円元원]"
)
_UNITS = frozenset(
    {"kg", "lb", "lbs", "oz", "km", "mi", "cm", "mm", "ft", "ml", "gal", "m²", "sqm", "sqft", "°C", "°F"}
)
_MULTIPLIER = re.compile(r"(?:([kKM]|B|bn)\b| (thousand|million|billion|Mio|Mrd)\b\.?|([万萬亿億]))")
_MULTIPLES = {"k": 1e3, "K": 1e3, "thousand": 1e3, "万": 1e4, "萬": 1e4, "M": 1e6, "million": 1e6, "Mio": 1e6}
_MULTIPLES |= {"亿": 1e8, "億": 1e8, "B": 1e9, "bn": 1e9, "billion": 1e9, "Mrd": 1e9}
_PLURAL = re.compile(r"(?<=[^\W\d_]{2})s\b")
_LONGEST_NUMBER = 40
_LONGEST_LABEL = 32  # characters on either side; with more it is a sentence that holds a number
_AFTER = re.compile(r"(?:\D|(?<=[a-z])[23]\b)*")  # the digit of `m2` is part of the unit
_THOUSAND_OR_FRACTION = re.compile(r"(?!0)\d{1,3}\.\d{3}")  # English reads "1.250" one way, and German the other
_GROUP_NAMES = {",": "commas", ".": "points", "'": "apostrophes", "’": "apostrophes"}


@dataclass(frozen=True)
class Quantity:
    """One number with whatever stands around it. A feature that this number cannot show is None.

    `size` has no sign, and takes in a multiple: it is 1,200 for `1.2K`.
    """

    notation: str
    size: float
    is_money: bool
    is_whole: bool
    is_negative: bool
    decimal_mark: str | None
    grouping: str | None


@lru_cache(maxsize=1 << 13)
def read_quantity(text: str) -> Quantity | None:
    """The notation and size of a text that holds exactly one number. None for any other text."""
    found = find_number(text) if len(text) <= _LONGEST_NUMBER + 2 * _LONGEST_LABEL else None
    if not found:
        return None
    number, match = found
    before = text[: match.start()] + text[match.start() + bool(match["sign"]) : match.start("digits")]
    written, after = match["digits"], text[match.end() :]
    if max(len(before), len(after)) > _LONGEST_LABEL or len(written) > _LONGEST_NUMBER or not _AFTER.fullmatch(after):
        return None
    size = abs(float(number))
    if multiplier := _MULTIPLIER.match(after):  # 950, then 1.2K: the count grew and the notation stayed
        size *= _MULTIPLES[multiplier[multiplier.lastindex or 0]]
        after = after[multiplier.end() :]
    mantissa, _, exponent = number.lstrip("-").lower().partition("e")
    whole, _, fraction = mantissa.partition(".")
    marks = [c for c in written.lower().partition("e")[0] if not c.isdecimal()]
    mark = marks.pop() if fraction else ""
    return Quantity(
        notation=f"{before}N{_PLURAL.sub('', after)}",
        size=size,
        is_money=has_currency(before + after),
        is_whole=bool(multiplier) or not (fraction or exponent),
        is_negative=number[0] == "-",
        decimal_mark=None if _THOUSAND_OR_FRACTION.fullmatch(written) else {".": "point", ",": "comma"}.get(mark),
        grouping=_GROUP_NAMES.get(marks[0], "spaces") if marks else "nothing" if len(whole.lstrip("0")) > 4 else None,
    )


def is_unit(text: str) -> bool:
    """Whether a text is a currency or a unit of measure and nothing else, as in a column beside the amounts."""
    is_symbol = len(text) <= 3 and unicodedata.category(text[-1]) == "Sc"
    return is_symbol or text in _UNITS or _CURRENCY_WORD.fullmatch(text) is not None


def has_currency(text: str) -> bool:
    return any(unicodedata.category(c) == "Sc" for c in text) or _CURRENCY_WORD.search(text) is not None
