"""Numbers, amounts of money and measures: how one is written, apart from how large it is."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

_QUANTITY = re.compile(
    r"(?P<before>\D{0,32}?)(?P<sign>(?<!\w)[-+−](?=\.?\d))?"
    r"(?P<number>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.])\.\d+)(?P<exponent>[eE][-+]?\d{1,3})?"
    r"(?P<after>(?:\D|(?<=[a-z])[23]\b){0,32})"
)
_GROUPED = re.compile(r"[^0]\d{0,2}(?:(?P<mark>[.,])\d{3})(?:(?P=mark)\d{3})*|\d{1,2}(?:,\d{2})+,\d{3}")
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
_GROUP_NAMES = {",": "commas", ".": "points", " ": "spaces", "'": "apostrophes", "’": "apostrophes"}


@dataclass(frozen=True)
class Quantity:
    """One number with whatever stands around it. A trait that this number cannot show is None."""

    notation: str
    size: float
    is_money: bool
    is_whole: bool
    is_negative: bool
    decimal_mark: str | None
    grouping: str | None
    digits: str


@lru_cache(maxsize=1 << 13)
def read_quantity(text: str) -> Quantity | None:
    """The notation and size of a text that holds exactly one number. None for any other text."""
    match = _QUANTITY.fullmatch(text)
    if not match or len(match["number"]) > _LONGEST_NUMBER or not (parts := _split(match["number"])):
        return None
    whole, fraction, decimal_mark, group_mark = parts
    before, after = match["before"], match["after"]
    size = float(f"{whole or 0}.{fraction or 0}{match['exponent'] or ''}")
    if multiplier := _MULTIPLIER.match(after):  # 950, then 1.2K: the count grew and the notation stayed
        size *= _MULTIPLES[multiplier[multiplier.lastindex or 0]]
        after = after[multiplier.end() :]
    is_negative = match["sign"] in ("-", "−")
    if before[:1] in ("-", "−", "+") and before[1:2] != " ":  # -$5
        is_negative, before = before[0] != "+", before[1:]
    around = before + after
    grouping = _GROUP_NAMES.get(group_mark, "nothing") if group_mark or len(whole.lstrip("0")) > 4 else None
    return Quantity(
        notation=f"{before}N{_PLURAL.sub('', after)}",
        size=size,
        is_money=bool(around) and (any(unicodedata.category(c) == "Sc" for c in around) or _has_currency(around)),
        is_whole=bool(multiplier) or not (fraction or match["exponent"]),
        is_negative=is_negative,
        decimal_mark={".": "point", ",": "comma"}.get(decimal_mark),
        grouping=grouping,
        digits=whole,
    )


def is_unit(text: str) -> bool:
    """Whether a text is a currency or a unit of measure and nothing else, as in a column beside the amounts."""
    is_symbol = len(text) <= 3 and unicodedata.category(text[-1]) == "Sc"
    return is_symbol or text in _UNITS or _CURRENCY_WORD.fullmatch(text) is not None


def _has_currency(text: str) -> bool:
    return _CURRENCY_WORD.search(text) is not None


def _split(number: str) -> tuple[str, str, str, str] | None:
    """The whole digits, the fraction's digits, the decimal mark and the group mark; None if they make no number."""
    if number.isdecimal():
        return number, "", "", ""
    marks = [c for c in number if not c.isdecimal()]
    if marks != ["."] and _GROUPED.fullmatch(number):
        return number.replace(marks[0], ""), "", "", marks[0]
    if marks[-1] not in ".,":
        return "".join(filter(str.isdecimal, number)), "", "", marks[0]
    whole, decimal_mark, fraction = number.rpartition(marks[-1])
    if len(marks) == 1:
        # "1.250" is a fraction in English and a thousand in German, so it shows neither mark.
        return whole, fraction, "" if _GROUPED.fullmatch(number) else decimal_mark, ""
    if marks[0] == decimal_mark or (marks[0] in ".," and not _GROUPED.fullmatch(whole)):
        return None
    return "".join(filter(str.isdecimal, whole)), fraction, decimal_mark, marks[0]
