"""What kind of values a field holds."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate
from typing import Literal, TypeAlias

from datapro.patterns.types.codes import are_digit_codes, is_code
from datapro.patterns.types.date_notation import read_date
from datapro.patterns.types.links import is_link
from datapro.patterns.types.months import is_calendar_word, is_plainly_calendar
from datapro.patterns.types.quantities import read_quantity

Kind: TypeAlias = Literal["text", "category", "identifier", "number", "money", "date", "url", "boolean", "empty"]
TEXT_KINDS = ("text", "category", "identifier")
NUMBER_KINDS = ("number", "money")
_MAJORITY = 0.7  # of values decide the kind; the rest may be "Call for price" or "TBA"
_MOST_CATEGORIES = 40
BOOLEAN_PAIRS = ("true/false", "yes/no", "y/n", "t/f", "ja/nein", "oui/non", "si/sí")
_BOOLEAN_WORDS = frozenset("/".join(BOOLEAN_PAIRS).split("/"))
_LONGEST_LABEL = 120  # characters that are compared
_DIGITS = re.compile(r"\d+")
_WORD = re.compile(r"[^\W\d_]{3,}")
_ORDINAL = re.compile(r"(?i)(?<=\d)(?:st|nd|rd|th|er|re|[eè]me|ste|de|e)\b")


def kind_of(values: Mapping[str, int]) -> Kind:
    total = sum(values.values())
    if not total:
        return "empty"

    def mostly(test: Callable[[str], object]) -> bool:
        failed = accumulate(count for text, count in values.items() if not test(text))
        return all(count <= (1 - _MAJORITY) * total for count in failed)

    if all(text.lower() in _BOOLEAN_WORDS for text in values):
        return "boolean"
    if mostly(is_link):
        return "url"
    if mostly(read_date):
        return "date"
    if mostly(read_quantity):
        quantities = {text: quantity for text in values if (quantity := read_quantity(text))}
        notations = Counter(quantity.notation for quantity in quantities.values())
        notation, distinct = min(notations.items(), key=lambda pair: (-pair[1], pair[0]))
        if len(notations) <= 3 + len(quantities) // 4 and mostly(lambda t: t in quantities and quantities[t].is_money):
            return "money"
        if mostly(lambda text: text in quantities and quantities[text].notation == "N"):
            return "identifier" if are_digit_codes(list(quantities)) else "number"
        if (
            distinct >= 3
            and _has_unit(notation)
            and mostly(lambda t: t in quantities and quantities[t].notation == notation)
        ):
            return "number"
    if _are_labels(values):
        return "category"
    return "identifier" if mostly(is_code) else "text"


def _are_labels(values: Mapping[str, int]) -> bool:
    """Whether a few values keep coming back. `Only 2 left` and `Only 3 left` are one label."""
    total = sum(values.values())
    if len(values) > min(_MOST_CATEGORIES, total / 4):
        return False
    labels = Counter(label_of(text) for text in Counter(values).elements())
    return sum(count == 1 for count in labels.values()) <= total / 20


def _has_unit(notation: str) -> bool:
    """`N lb` and `Weight: N kg` are measures. `SKUN` is a code, and `N Main Street` an address."""
    after = notation.rpartition("N")[2]
    return bool(after) and not any(word.istitle() and len(word) > 3 for word in after.split()[1:])


def label_of(text: str) -> str:
    """A label without its numbers and months: `Ships in May` is not a new kind of value in June."""
    text = _ORDINAL.sub("th", text[:_LONGEST_LABEL])
    moves = is_calendar_word if "." in text or _DIGITS.search(text) else is_plainly_calendar
    text = _WORD.sub(lambda word: "Month" if moves(word[0]) else word[0], text)
    return _DIGITS.sub("N", text)


def is_amount(kind: Kind, values: Iterable[str]) -> bool:
    """Whether a field may be a price: it is money, or numbers with decimals."""
    return kind == "money" or (kind == "number" and any("." in value for value in values))
