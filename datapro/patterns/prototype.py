"""A data prototype: what kind of values a field holds, how they start and end, and how many tokens they have."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, get_args

from datapro.documents import DocumentFormat
from datapro.patterns.kinds import TEXT_KINDS, Kind
from datapro.patterns.learner import MAX_PATTERN_TOKENS, Pattern
from datapro.patterns.matching import PatternTrie
from datapro.patterns.symbols import edges_of, middle_tokens, plain_symbols, typed_symbols, value_symbol
from datapro.patterns.tokens import token_texts
from datapro.patterns.url_shapes import UrlShapes
from datapro.records import cell_values
from datapro.wording import counted, percent

_FORMAT = DocumentFormat("prototype", 2)
_LIKELY_DEVIATIONS = 3  # token counts further than this from the mean are unlikely
_MOST_REMEMBERED = 2000  # ways to start and end; a field has few, and a page's other text has many


class PatternFit(NamedTuple):
    """The longest and most specific patterns that a value starts and ends with, and whether its length is right."""

    start: Pattern | None
    end: Pattern | None
    length: bool

    @property
    def is_match(self) -> bool:
        return bool(self.start and self.end and self.length)


@dataclass(frozen=True)
class Prototype:
    """What one value of a field looks like. Printed, it shows all that `matches` tests.

    A pattern's `count` is of the `examples` that it is the best fit for. `links` are the shapes that give URLs their
    notation, and `languages` those in which the dates could name their months. `blanks` are the field's ways to say
    "no value", such as `N/A`. With `literal_words`, as in the paper, tokens are plain and a word can be a type.
    """

    start: tuple[Pattern, ...] = ()
    end: tuple[Pattern, ...] = ()
    examples: int = 0
    token_mean: float = 0.0
    token_variance: float = 0.0
    min_tokens: int = 0
    max_tokens: int = 0
    kind: Kind = "text"
    is_list: bool = False
    links: UrlShapes | None = None
    languages: frozenset[str] = frozenset()
    blanks: frozenset[str] = frozenset()
    literal_words: bool = False
    _fits: dict[tuple[str, ...], tuple[Pattern | None, Pattern | None]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def matches(self, text: object) -> bool:
        """Whether a value could be of this field. Each item of a list must match. An empty cell does not."""
        values = cell_values(text)
        return bool(values) and all(value in self.blanks or self.fit(value).is_match for value in values)

    @property
    def is_one_token(self) -> bool:
        """Whether each value is one date, number, amount, URL or boolean, known by its notation."""
        return self.kind not in TEXT_KINDS

    def symbols(self, text: str) -> tuple[str, ...]:
        """A single value's symbols. Of a long text, only those near its ends."""
        if self.is_one_token:
            return (value_symbol(text, self.kind, self.links),)
        if self.literal_words:
            return tuple(token_texts(text))
        # In a code, `12-05-24` is no date and `1.234` no amount.
        return (plain_symbols if self.kind == "identifier" else typed_symbols)(edges_of(text))

    def token_count(self, text: str, symbols: tuple[str, ...]) -> int:
        return len(symbols) + (0 if self.is_one_token or self.literal_words else middle_tokens(text))

    def fit(self, text: str) -> PatternFit:
        """How a single value fits. The check, the scan and the proof all ask this."""
        symbols = self.symbols(text)
        outer = symbols[: self._reach] + symbols[-self._reach :]
        if (patterns := self._fits.get(outer)) is None:
            starts, ends = self.starts(symbols), self.ends(symbols)
            patterns = starts[0] if starts else None, ends[0] if ends else None
            if len(self._fits) < _MOST_REMEMBERED:
                self._fits[outer] = patterns
        return PatternFit(*patterns, self.min_tokens <= self.token_count(text, symbols) <= self.max_tokens)

    def starts(self, symbols: Iterable[str]) -> list[Pattern]:
        """The start patterns that these symbols match, the longest and most specific first."""
        return self._tries[0].matches(symbols)

    def ends(self, symbols: Iterable[str]) -> list[Pattern]:
        """The end patterns that these symbols match, the longest and most specific first."""
        return self._tries[1].matches(reversed(tuple(symbols)))

    def parts(self) -> list[tuple[str, tuple[Pattern, ...]]]:
        """The patterns as they are shown: as `start` and `end`, or as the `form` where they span the whole value."""
        if self.start == self.end and all(len(pattern.symbols) == self.max_tokens for pattern in self.start):
            return [("form", self.start)]
        return [("start", self.start), ("end", self.end)]

    def share_of(self, pattern: Pattern | None) -> float:
        return pattern.count / self.examples if pattern else 0.0

    @property
    def length(self) -> str:
        """The number of tokens that a value may have, in words."""
        most = counted(self.max_tokens, "token")
        return most if self.min_tokens == self.max_tokens else f"{self.min_tokens} to {most}"

    def lines(self) -> list[tuple[str, str]]:
        """All that is matched, as labels and texts."""
        lines = [
            (label, "  ".join(f"<{p}>" + (f" {percent(self.share_of(p))}" if p.count else "") for p in patterns))
            for label, patterns in self.parts()
        ]
        lines += [] if self.is_one_token else [("length", self.length)]
        return [*lines, ("blank", "  ".join(sorted(self.blanks)))] if self.blanks else lines

    def __str__(self) -> str:
        return "\n".join(f"{label + ':':7} {text}" for label, text in self.lines()) if self.examples else "no values"

    def to_dict(self) -> dict[str, Any]:
        """The prototype as plain, versioned JSON data."""
        tokens = {"mean": self.token_mean, "variance": self.token_variance}
        optional = {
            "links": self.links and self.links.to_dict(),
            "languages": sorted(self.languages),
            "blanks": sorted(self.blanks),
            "literal_words": self.literal_words,
        }
        return _FORMAT.stamp(
            {
                "kind": self.kind,
                "list": self.is_list,
                "examples": self.examples,
                **{side: list(map(_pattern_dict, getattr(self, side))) for side in ("start", "end")},
                "tokens": tokens | {"min": self.min_tokens, "max": self.max_tokens},
                **{name: value for name, value in optional.items() if value},
            }
        )

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> "Prototype":
        """The inverse of `to_dict`."""

        def build(body: Mapping[str, Any]) -> "Prototype":
            start, end = (tuple(map(_read_pattern, body[side])) for side in ("start", "end"))
            tokens = body["tokens"]
            mean, variance = float(tokens["mean"]), float(tokens["variance"])
            fewest, most = int(tokens["min"]), int(tokens["max"])
            if not bool(start) == bool(end) == (body["examples"] > 0) and not body.get("literal_words"):
                raise ValueError("patterns and examples do not go together")
            if body["version"] == 1:  # it has the paper's tokens, and stores the range of lengths that was seen
                lengths = likely_lengths(mean, variance, fewest, most)
                return cls(start, end, int(body["examples"]), mean, variance, *lengths, literal_words=True)
            counts = int(body["examples"]), mean, variance, fewest, most
            return cls(start, end, *counts, **kind_from_dict(body), literal_words=bool(body.get("literal_words")))

        return _FORMAT.parse(document, build)

    @cached_property
    def _tries(self) -> tuple[PatternTrie, PatternTrie]:
        return PatternTrie.of(self.start), PatternTrie.of(self.end, step=-1)

    @cached_property
    def _reach(self) -> int:
        return max((len(pattern.symbols) for pattern in self.start + self.end), default=MAX_PATTERN_TOKENS)


def likely_lengths(mean: float, variance: float, fewest: int, most: int) -> tuple[int, int]:
    """The token counts that were seen, and those within three deviations of their mean."""
    reach = _LIKELY_DEVIATIONS * math.sqrt(variance)
    return max(1, min(fewest, math.ceil(mean - reach))), max(most, math.floor(mean + reach))


def kind_from_dict(body: Mapping[str, Any]) -> dict[str, Any]:
    """The attributes that decide how a prototype reads a value."""
    if body["kind"] not in get_args(Kind):
        raise ValueError(f"unknown kind {body['kind']!r}")
    links = UrlShapes.from_dict(body["links"]) if body["kind"] == "url" else None
    sets = {name: frozenset(map(str, body.get(name, ()))) for name in ("languages", "blanks")}
    return {"kind": body["kind"], "is_list": bool(body["list"]), "links": links, **sets}


def _pattern_dict(pattern: Pattern) -> dict[str, Any]:
    described = {"symbols": list(map(str, pattern.symbols)), "count": pattern.count}
    return described if pattern.significant else {**described, "significant": False}


def _read_pattern(body: Mapping[str, Any]) -> Pattern:
    symbols = tuple(body["symbols"] if "symbols" in body else body["pattern"].split(" "))
    if not symbols or not all(isinstance(symbol, str) and symbol for symbol in symbols):
        raise ValueError("a pattern without symbols")
    return Pattern(symbols, int(body["count"]), bool(body.get("significant", True)))
