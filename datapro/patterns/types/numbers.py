"""Numbers: finding one in a text, whatever currency or unit stands around it."""

import math
import re

_SIGN = r"(?:(?<!\w)(?P<sign>[-−+])(?:[A-Z]{0,3}[$€£¥₹] ?)?)?"
_SCIENTIFIC = r"\b\d(?:\.\d+)?[eE][-+]?\d{1,3}\b"
_THOUSANDS = r"\d\d\d(?!\d)"
_SPACED = rf"(?!0)\d\d?\d?(?:['’ \u00a0\u2009\u202f]{_THOUSANDS})+"
_LAKHS = rf"(?:,\d\d)*,{_THOUSANDS}"  # India groups in twos above a thousand
_NUMBER = {
    ".": re.compile(
        rf"{_SIGN}(?P<digits>{_SCIENTIFIC}|(?:{_SPACED}|(?!0)\d+(?:{_LAKHS})+|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)"
    ),
    ",": re.compile(rf"{_SIGN}(?P<digits>(?:{_SPACED}|(?!0)\d+(?:\.{_THOUSANDS})+|\d+)(?:,\d+)?)"),
}
_GOES_ON = re.compile(r"[.,]?\d")
_PLAIN = re.compile(r"-?(?:0|[1-9]\d{0,8})(?:\.\d+)?")
_MAX_DIGITS = 100  # anything longer is an identifier


def find_number(text: str, decimal: str | None = None, start: int = 0) -> tuple[str, re.Match[str]] | None:
    """The first number as Python writes it, and where it stands.

    Without `decimal` the mark is a point, unless only a comma reads all the digits, as in `8,40` or `1.234,50`.
    """
    mark, match = decimal or ".", _NUMBER[decimal or "."].search(text, start)
    if match and not decimal and _GOES_ON.match(text, match.end()):
        other = _NUMBER[","].match(text, match.start())
        if other and other.end() > match.end() and not _GOES_ON.match(text, other.end()):
            mark, match = ",", other
    if not match or len(match[0]) > _MAX_DIGITS:
        return None
    digits = re.sub(rf"[^\d{mark}eE+-]", "", match["digits"]).replace(",", ".")
    return ("-" if match["sign"] in ("-", "−") else "") + digits, match


def to_number(text: str, *, decimal: str | None = None) -> float | None:
    """The first number in a text. A multiple such as `K` or `million` is a unit like any other."""
    found = find_number(text, decimal)
    return number if found and math.isfinite(number := float(found[0])) else None


def to_integer(text: str, *, decimal: str | None = None) -> int | None:
    found = find_number(text, decimal)
    if found and "e" in found[0].lower():
        return int(number) if math.isfinite(number := float(found[0])) else None
    return int(found[0].partition(".")[0].rstrip("-") or "0") if found else None


def is_plain_number(text: str) -> bool:
    """Whether a text is a number as a program writes it, and too short to be an identifier."""
    return _PLAIN.fullmatch(text) is not None
