"""The options that one value has in each aspect, given what kind of field it is in."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeAlias, get_args

from datapro.patterns import Prototype, TokenType, learn_prototype, token_texts, token_type
from datapro.patterns.debris import debris_in, is_stand_in
from datapro.patterns.kinds import (
    NUMBER_KINDS,
    TEXT_KINDS,
    Kind,
    kind_of,
    label_of,
)
from datapro.patterns.types.date_notation import read_date
from datapro.patterns.types.links import is_link
from datapro.patterns.types.quantities import is_unit, read_quantity
from datapro.patterns.url_shapes import UrlShapes, learn_shapes
from datapro.records import cell_items, cell_values
from datapro.wording import shortened

Traits: TypeAlias = dict[str, tuple[str, ...]]


_ONE_LANGUAGE = 0.9
_MOST_REMEMBERED = 200
_EDGE = 120  # characters at each end of a long text that decide its shape
_LONGEST_SHAPE = 12
WORD_STEPS = (2, 3, 4, 6, 9, 14, 24, 48, 100, 250, 1000)
_LENGTH_STEPS = (2, 4, 8, 16, 32, 64, 128, 256, 1000, 4000)
_ITEM_STEPS = (2, 3, 5, 8, 14, 25, 50, 100)
_LONGEST_DIGIT_CODE = 24
_LETTER = re.compile(r"[^\W\d_]")
_THREE_LETTERS = re.compile(r"(?:[\W\d_]*+[^\W\d_]){3}")
_LONGEST_LINK = 2000
# A file's name may hold spaces, but none follows a host or the file's ending, and an address has one scheme.
_TRAILER = re.compile(r"^(?:https?://)?[^/ ]+/? |\.[a-zA-Z]{3,4} (?!.*\.\w{3,4}$)|[\w/] https?://| \d+[wx](?:,|$)")
_FILE_SHAPE = re.compile(r"([^/]*)/.*\.\{(\w+)\}")  # its host, and the kind of file
_DIGITS = re.compile(r"\d+")
_COUNTER = re.compile(r"\b([^\W\d]*+)\d++\b")  # not the digits inside a hash
_JOINED_WORDS = re.compile(r"[a-z]{2}[A-Z][a-z]|[a-z]{3}\d")
_FALSE_DAYS = ((1970, 1), (1969, 12), (1900, 1), (1899, 12))  # what zero becomes in Unix and in spreadsheets
_SAME_MARKS = str.maketrans("‘’´`“”„″′–—‐‑−", "''''\"\"\"\"'-----")
_TYPE_WORDING: dict[str, str] = {
    TokenType.NUMBER: "a number",
    TokenType.ALPHANUM: "letters mixed with digits",
    TokenType.CAPS: "a capitalised word",
    TokenType.ALLCAPS: "a capitalised word",
    TokenType.LOWER: "a lower-case word",
    TokenType.ALPHA: "a lower-case word",
    TokenType.UNCASED: "a capitalised word",
}
_SHAPE_NAMES: dict[str, str] = {TokenType.NUMBER: "NUMBER", TokenType.ALPHANUM: "ALPHANUM"}
_SCRIPT_NAMES = {"CJK": "CJK", "HIRAGANA": "CJK", "KATAKANA": "CJK", "KATAKANA-HIRAGANA": "CJK", "IDEOGRAPHIC": "CJK"}


@dataclass(frozen=True)
class Format:
    """What kind of values a field holds, and the patterns or URL shapes that they fit.

    `patterns` is a prototype in which only punctuation is literal: words and numbers are content.
    `languages` are those in which nearly all of the dates could name their months.
    """

    kind: Kind
    is_list: bool
    patterns: Prototype | None = None
    links: UrlShapes | None = None
    languages: frozenset[str] = frozenset()
    _remembered: dict[tuple[str, ...], Traits] = field(default_factory=dict, init=False, repr=False, compare=False)

    def cell_traits(self, text: str) -> Traits:
        """The aspects of a whole cell, list or not."""
        items = cell_items(text) if text[0] == "[" else None
        if not self.is_list:
            return {"container": ("single values" if items is None else "lists",)}
        return {"items": _steps(1 if items is None else len(items), _ITEM_STEPS)}

    def value_traits(self, text: str) -> Traits:
        """The aspects of a single value, or of one item of a list."""
        debris = debris_in(text)
        traits: Traits = {
            "debris": (debris,) if debris else (),
            "stand-in": ("placeholders",) if is_stand_in(text) else (),
        }
        if self.kind == "date":
            traits |= _date_traits(text, self.languages)
        elif self.kind in NUMBER_KINDS:
            traits |= _number_traits(text)
        elif self.kind == "boolean":
            traits["notation"] = (_boolean_notation(text),)
        elif self.links:
            traits |= _link_traits(text, self.links)
        else:
            traits |= self._text_traits(text)
        return traits

    def to_dict(self) -> dict[str, Any]:
        body: dict[str, Any] = {"kind": self.kind, "list": self.is_list}
        if self.patterns:
            body["patterns"] = self.patterns.to_dict()
        if self.links:
            body["links"] = self.links.to_dict()
        if self.languages:
            body["languages"] = sorted(self.languages)
        return body

    @classmethod
    def from_dict(cls, body: Mapping[str, Any]) -> "Format":
        patterns = Prototype.from_dict(body["patterns"]) if "patterns" in body else None
        links = UrlShapes.from_dict(body["links"]) if "links" in body else None
        if body["kind"] not in get_args(Kind):
            raise ValueError(f"unknown kind {body['kind']!r}")
        return cls(body["kind"], bool(body["list"]), patterns, links, frozenset(body.get("languages", ())))

    def _text_traits(self, text: str) -> Traits:
        edges = _edges(text)
        tokens = token_texts(edges)
        traits = self._symbol_traits(tuple(map(_symbol, tokens))) | _letter_traits(edges)
        traits["words"] = _steps(text.count(" ") + 1, WORD_STEPS)
        has_digits = "digits" in traits["holds"]
        # A counter gains a digit in time.
        traits["length"] = _steps(len(_COUNTER.sub(r"\1N", text) if has_digits else text), _LENGTH_STEPS)
        traits["cut"] = ("an ellipsis",) if text.endswith(("...", "…")) else ()
        if self.kind != "identifier":
            traits["nature"] = _nature(text) if has_digits or "/" in tokens or "." in tokens else ()
        if self.is_list:
            traits["joins"] = ("words run together",) if _JOINED_WORDS.search(edges) else ()
        if self.kind == "category":
            traits["value"] = (f'"{shortened(label_of(text))}"',)
            traits["notation"] = (text,) if is_unit(text) else ()
        elif self.kind == "identifier" and text.isdecimal():
            traits["digits"] = tuple(map(str, range(2, min(len(text), _LONGEST_DIGIT_CODE) + 1)))
        return traits

    def _symbol_traits(self, symbols: tuple[str, ...]) -> Traits:
        """The traits that follow from a value's token types and marks. Most values share them with many others."""
        if (traits := self._remembered.get(symbols)) is None:
            traits = _symbol_traits(self.patterns, symbols)
            if len(self._remembered) < _MOST_REMEMBERED:
                self._remembered[symbols] = traits
        return traits


def _symbol_traits(patterns: Prototype | None, symbols: tuple[str, ...]) -> Traits:
    marks = sorted({f'"{symbol}"' for symbol in symbols if symbol not in _TYPE_WORDING})
    has_digits = TokenType.NUMBER in symbols or TokenType.ALPHANUM in symbols
    traits: Traits = {
        "opening": (_TYPE_WORDING.get(symbols[0], f'"{symbols[0]}"'),),
        "closing": (_TYPE_WORDING.get(symbols[-1], f'"{symbols[-1]}"'),),
        "shape": (_shape(symbols),),
        "holds": (*marks, *["digits"] * has_digits),
    }
    if patterns:
        starts, ends = patterns.starts(symbols), patterns.ends(symbols)
        traits["start"] = (str(starts[0]) if starts else UNSEEN,)
        traits["end"] = (str(ends[0]) if ends else UNSEEN,)
    return traits


@lru_cache(maxsize=1 << 14)
def _symbol(token: str) -> str:
    """A word's or number's type, or a mark itself."""
    return token if token_type(token) is TokenType.PUNCT else token_type(token)


def single_values(sample: Mapping[str, int]) -> Counter[str]:
    """The sample with each list replaced by its items."""
    values: Counter[str] = Counter()
    for text, count in sample.items():
        for value in cell_values(text) if text[0] == "[" else (text,):
            values[value] += count
    return values


def learn_format(sample: Mapping[str, int], values: Mapping[str, int]) -> Format:
    """The format of a field, from a sample of its cells and of the single values in them."""
    lists = sum(count for text, count in sample.items() if text[0] == "[" and cell_items(text) is not None)
    kind, is_list = kind_of(values), 2 * lists > sum(sample.values())
    if kind == "url":
        return Format(kind, is_list, links=learn_shapes(values))
    if kind in TEXT_KINDS:
        return Format(
            kind, is_list, patterns=learn_prototype(dict.fromkeys(map(_edges, values), 1), literal_words=False)
        )
    return Format(kind, is_list, languages=_languages(values) if kind == "date" else frozenset())


def _languages(dates: Iterable[str]) -> frozenset[str]:
    named = [date.languages for date in map(read_date, dates) if date and date.languages]
    counts = Counter(language for languages in named for language in languages)
    return frozenset(language for language, count in counts.items() if count >= _ONE_LANGUAGE * len(named))


def _date_traits(text: str, languages: frozenset[str]) -> Traits:
    date = read_date(text)
    if date is None:
        return {"notation": (_masked(text),)}
    shown = {"order": date.order, "padding": date.padding, "month": date.month_spelling}
    traits: Traits = {aspect: (option,) for aspect, option in shown.items() if option}
    traits["era"] = ("the date that zero stands for",) if date.day and date.day[:2] in _FALSE_DAYS else ()
    if date.languages:
        traits["language"] = ("another language",) if languages and languages.isdisjoint(date.languages) else ()
        traits["lettering"] = ("capitals",) if text.isupper() else ()
    return traits | {"notation": (date.notation,)}


def _link_traits(text: str, links: UrlShapes) -> Traits:
    shape = links.match(text)
    is_moved = not shape and _is_known_file(text, links)
    return ({} if is_moved else {"link": (shape or UNSEEN,)}) | {
        "folder": ("files in a new folder",) if is_moved else (),
        "lettering": ("capitals",) if text.isupper() else (),
        "trailer": ("other text after the address",) if _TRAILER.search(text[:_LONGEST_LINK]) else (),
    }


def _is_known_file(text: str, links: UrlShapes) -> bool:
    """Whether a link is to a known kind of file on a known host. Uploads are filed in new folders all the time."""
    own, known = (
        {match.groups() for shape in shapes.prototypes if (match := _FILE_SHAPE.fullmatch(shape))}
        for shapes in (learn_shapes([text[:_LONGEST_LINK]]), links)
    )
    return not own.isdisjoint(known)


def _nature(text: str) -> tuple[str, ...]:
    """What a value in a field of text is, where it is plainly something else."""
    if len(text) <= _LONGEST_LINK and is_link(text):
        return ("URLs",)
    if text.count(" ") > 3 or not _DIGITS.search(text):
        return ()
    if read_date(text):
        return ("dates",)
    quantity = read_quantity(text)
    if quantity and quantity.is_money:
        return ("amounts of money",)
    return () if _LETTER.search(text) else ("numbers",)


def _number_traits(text: str) -> Traits:
    quantity = read_quantity(text)
    if quantity is None:
        return {"notation": (_masked(text),)}
    shown = {
        "notation": quantity.notation,
        "decimal mark": quantity.decimal_mark,
        "grouping": quantity.grouping,
        "fraction": "whole numbers" if quantity.is_whole else "numbers with a fraction",
        "sign": quantity.size and ("negative" if quantity.is_negative else "positive"),
    }
    traits: Traits = {aspect: (str(option),) for aspect, option in shown.items() if option}
    return traits | {"zero": () if quantity.size else ("zero",)}


def _boolean_notation(text: str) -> str:
    for pair in (
        ("true", "false"),
        ("yes", "no"),
        ("y", "n"),
        ("t", "f"),
        ("ja", "nein"),
        ("oui", "non"),
        ("si", "sí"),
    ):
        if text.lower() in pair:
            return "yes/no" if "si" in pair else "/".join(pair)
    return _masked(text)


def _letter_traits(text: str) -> Traits:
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


def _shape(symbols: tuple[str, ...]) -> str:
    """The punctuation of a value, with its numbers and its runs of words by type."""
    shape: list[str] = []
    for symbol in symbols:
        name = _SHAPE_NAMES.get(symbol, "WORDS" if symbol in _TYPE_WORDING else symbol)
        if name != "WORDS" or not shape or shape[-1] != name:
            shape.append(name)
    return " ".join(shape) if len(shape) <= _LONGEST_SHAPE else "…"


def _edges(text: str) -> str:
    text = text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]} {text[-_EDGE:]}"
    return text if text.isascii() else text.translate(_SAME_MARKS)


def _masked(text: str) -> str:
    return shortened(_DIGITS.sub("N", text[:200]), 40)


@lru_cache(maxsize=1 << 12)
def _steps(size: int, steps: tuple[int, ...]) -> tuple[str, ...]:
    return tuple(str(step) for step in steps if size >= step)


UNSEEN = "?"
"""The option of a value that fits none of the learned patterns or URL shapes."""
