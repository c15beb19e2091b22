"""The features of one value, whose shares a check compares from run to run.

A value has *options* in a feature: `$9.50` has `$N` for "notation" and `point` for "decimal mark". A feature that a
value cannot show, as `05/06/2024` cannot show the order of day and month, is left out.
"""

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from typing import TypeAlias

from datapro.patterns.debris import debris_in, is_stand_in
from datapro.patterns.kinds import (
    NUMBER_KINDS,
    label_of,
)
from datapro.patterns.prototype import Prototype
from datapro.patterns.shape import value_shape
from datapro.patterns.symbols import edges_of, plain_symbols
from datapro.patterns.tokens import TokenType, notation_of
from datapro.patterns.types.date_notation import read_date
from datapro.patterns.types.links import is_link
from datapro.patterns.types.quantities import is_unit, read_quantity
from datapro.patterns.url_shapes import LONGEST_LINK, UrlShapes, is_file
from datapro.records import cell_items
from datapro.wording import shortened

Features: TypeAlias = dict[str, tuple[str, ...]]


WORD_STEPS = (2, 3, 4, 6, 9, 14, 24, 48, 100, 250, 1000)
ELLIPSES = ("...", "…")
_LENGTH_STEPS = (2, 4, 8, 16, 32, 64, 128, 256, 1000, 4000)
_ITEM_STEPS = (2, 3, 5, 8, 14, 25, 50, 100)
_LONGEST_DIGIT_CODE = 24
_LETTER = re.compile(r"[^\W\d_]")
_THREE_LETTERS = re.compile(r"(?:[\W\d_]*+[^\W\d_]){3}")
# A file's name may hold spaces, but none follows a host or the file's ending, and an address has one scheme.
_TRAILER = re.compile(r"^(?:https?://)?[^/ ]+/? |\.[a-zA-Z]{3,4} (?!.*\.\w{3,4}$)|[\w/] https?://| \d+[wx](?:,|$)")
_DIGITS = re.compile(r"\d+")
_COUNTER = re.compile(r"\b([^\W\d]*+)\d++\b")  # not the digits inside a hash
_JOINED_WORDS = re.compile(r"[a-z]{2}[A-Z][a-z]|[a-z]{3}\d")
_FALSE_DAYS = ((1970, 1), (1969, 12), (1900, 1), (1899, 12))  # what zero becomes in Unix and in spreadsheets
_TYPE_WORDING: dict[str, str] = {
    TokenType.NUMBER: "a number",
    TokenType.ALPHANUM: "letters mixed with digits",
    TokenType.CAPS: "a capitalised word",
    TokenType.ALLCAPS: "a capitalised word",
    TokenType.LOWER: "a lower-case word",
    TokenType.ALPHA: "a lower-case word",
    TokenType.UNCASED: "a capitalised word",
}
_SCRIPT_NAMES = {"CJK": "CJK", "HIRAGANA": "CJK", "KATAKANA": "CJK", "KATAKANA-HIRAGANA": "CJK", "IDEOGRAPHIC": "CJK"}


UNSEEN = "?"
"""The option of a value that does not match the prototype."""
PROTOTYPE_FEATURES = ("form", "start", "end")
"""Their options are the prototype's patterns: what a single token is, or what a text starts and ends with."""


def cell_features(prototype: Prototype, text: str) -> Features:
    """The features of a whole cell, list or not."""
    items = cell_items(text) if text[0] == "[" else None
    if not prototype.is_list:
        return {"container": ("single values" if items is None else "lists",)}
    return {"items": _steps(1 if items is None else len(items), _ITEM_STEPS)}


def value_features(prototype: Prototype, text: str) -> Features:
    """The features of a single value, or of one item of a list."""
    debris, fit = debris_in(text), prototype.fit(text)
    features: Features = {
        "debris": (debris,) if debris else (),
        "stand-in": ("placeholders",) if is_stand_in(text) else (),
    }
    start, end = (str(fit.start), str(fit.end)) if fit.is_match else (UNSEEN, UNSEEN)
    if not prototype.is_one_token:
        return features | {"start": (start,), "end": (end,)} | _text_features(prototype, text)
    features["form"] = (start,)
    if prototype.links:
        return features | _link_features(text, prototype.links, is_match=fit.is_match)
    features["notation"] = (notation_of(prototype.symbols(text)[0]),)
    if prototype.kind == "date":
        return features | _date_features(text, prototype.languages)
    return features | _number_features(text) if prototype.kind in NUMBER_KINDS else features


def _text_features(prototype: Prototype, text: str) -> Features:
    edges = edges_of(text)
    symbols = plain_symbols(edges)
    features = _symbol_features(symbols) | _letter_features(edges)
    features["words"] = _steps(text.count(" ") + 1, WORD_STEPS)
    has_digits = "digits" in features["holds"]
    # A counter gains a digit in time.
    features["length"] = _steps(len(_COUNTER.sub(r"\1N", text) if has_digits else text), _LENGTH_STEPS)
    features["cut"] = ("an ellipsis",) if text.endswith(ELLIPSES) else ()
    if prototype.kind != "identifier":
        features["nature"] = _nature(text) if has_digits or "/" in symbols or "." in symbols else ()
    if prototype.is_list:
        features["joins"] = ("words run together",) if _JOINED_WORDS.search(edges) else ()
    if prototype.kind == "category":
        features["value"] = (f'"{shortened(label_of(text))}"',)
        features["unit"] = (text,) if is_unit(text) else ()
    elif prototype.kind == "identifier" and text.isdecimal():
        features["digits"] = tuple(map(str, range(2, min(len(text), _LONGEST_DIGIT_CODE) + 1)))
    return features


@lru_cache(maxsize=1 << 11)
def _symbol_features(symbols: tuple[str, ...]) -> Features:
    """What follows from a value's token types and marks. Most values share these with many others."""
    marks = sorted({f'"{symbol}"' for symbol in symbols if symbol not in _TYPE_WORDING})
    has_digits = TokenType.NUMBER in symbols or TokenType.ALPHANUM in symbols
    return {
        "opening": (_TYPE_WORDING.get(symbols[0], f'"{symbols[0]}"'),),
        "closing": (_TYPE_WORDING.get(symbols[-1], f'"{symbols[-1]}"'),),
        "shape": (value_shape(symbols),),
        "holds": (*marks, *["digits"] * has_digits),
    }


def _link_features(text: str, links: UrlShapes, *, is_match: bool) -> Features:
    return {
        "folder": ("files in a new folder",) if is_match and is_file(text) and not links.match(text) else (),
        "lettering": ("capitals",) if text.isupper() else (),
        "trailer": ("other text after the address",) if _TRAILER.search(text[:LONGEST_LINK]) else (),
    }


def _date_features(text: str, languages: frozenset[str]) -> Features:
    date = read_date(text)
    if date is None:
        return {}
    shown = {"order": date.order, "padding": date.padding, "month": date.month_spelling}
    features: Features = {feature: (option,) for feature, option in shown.items() if option}
    features["era"] = ("the date that zero stands for",) if date.day and date.day[:2] in _FALSE_DAYS else ()
    if date.languages:
        features["language"] = ("another language",) if languages and languages.isdisjoint(date.languages) else ()
        features["lettering"] = ("capitals",) if text.isupper() else ()
    return features


def _nature(text: str) -> tuple[str, ...]:
    """What a value in a field of text is, where it is plainly something else."""
    if len(text) <= LONGEST_LINK and is_link(text):
        return ("URLs",)
    if text.count(" ") > 3 or not _DIGITS.search(text):
        return ()
    if read_date(text):
        return ("dates",)
    quantity = read_quantity(text)
    if quantity and quantity.is_money:
        return ("amounts of money",)
    return () if _LETTER.search(text) else ("numbers",)


def _number_features(text: str) -> Features:
    quantity = read_quantity(text)
    if quantity is None:
        return {}
    shown = {
        "decimal mark": quantity.decimal_mark,
        "grouping": quantity.grouping,
        "fraction": "whole numbers" if quantity.is_whole else "numbers with a fraction",
        "sign": quantity.size and ("negative" if quantity.is_negative else "positive"),
    }
    features: Features = {feature: (str(option),) for feature, option in shown.items() if option}
    return features | {"zero": () if quantity.size else ("zero",)}


def _letter_features(text: str) -> Features:
    if not _THREE_LETTERS.match(text):
        return {}
    script = "Latin"
    if not text.isascii():
        names = Counter(unicodedata.name(c, "other").partition(" ")[0] for c in _LETTER.findall(text)[:24])
        script = _SCRIPT_NAMES.get(name := names.most_common(1)[0][0], name.capitalize())
    if script == "CJK" or text.upper() == text.lower():
        return {"script": (script,)}
    case = "capitals" if text.isupper() else "lower case" if text.islower() else "mixed case"
    return {"script": (script,), "case": (case,)}


@lru_cache(maxsize=1 << 12)
def _steps(size: int, steps: tuple[int, ...]) -> tuple[str, ...]:
    return tuple(str(step) for step in steps if size >= step)
