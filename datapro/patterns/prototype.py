"""A data prototype: how a field's values start and end, and how many tokens they have."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from datapro.documents import DocumentFormat
from datapro.patterns.learner import ALPHA, LITERAL_THRESHOLD, MAX_PATTERN_TOKENS, Pattern, PatternLearner, Sequences
from datapro.patterns.outlines import learn_outlines
from datapro.patterns.tokens import LINEAGE, Token, general_type, lineage, token_texts
from datapro.records import cell_values

_FORMAT = DocumentFormat("prototype", 1)
_OUTLINES = ("start_outlines", "end_outlines")
_LIKELY_DEVIATIONS = 3  # token counts further than this from the mean are unlikely
_PATTERNS_PRINTED = 2  # after the outlines


@dataclass
class _Trie:
    """Patterns by their symbols, so that a text is tested against all of them in one walk."""

    branches: dict[str, "_Trie"] = field(default_factory=dict)
    pattern: Pattern | None = None

    @classmethod
    def of(cls, patterns: Iterable[Pattern], *, step: int) -> "_Trie":
        root = cls()
        for pattern in patterns:
            node = root
            for symbol in pattern.symbols[::step]:
                node = node.branches.setdefault(symbol, cls())
            node.pattern = pattern
        return root

    def matches(self, tokens: Iterable[str]) -> list[Pattern]:
        """Every pattern with which the tokens begin: the longest first, then the most specific."""
        found: list[Pattern] = []
        nodes = [self]
        for token in tokens:
            symbols = lineage(token)
            parents, nodes, ended = nodes, [], 0
            for parent in parents:
                for symbol in symbols:
                    if node := parent.branches.get(symbol):
                        if node.pattern:
                            found.insert(ended, node.pattern)
                            ended += 1
                        if node.branches:
                            nodes.append(node)
            if not nodes:
                break
        return found


@dataclass(frozen=True)
class Prototype:
    """The start and end patterns of a field, and the distribution of its token counts.

    A pattern with `significant=False` is not the paper's: it is the bare type of the first or last token of the
    examples that no significant pattern describes. A field of plain numbers has only such patterns, since a type that
    every token has can never be more frequent than chance.

    The outlines are for people: the general ways in which most examples start and end. Matching does not use them.
    """

    start: tuple[Pattern, ...]
    end: tuple[Pattern, ...]
    examples: int
    token_mean: float
    token_variance: float
    min_tokens: int
    max_tokens: int
    start_outlines: tuple[Pattern, ...] = ()
    end_outlines: tuple[Pattern, ...] = ()

    def matches(self, text: str) -> bool:
        """Whether the text starts with a start pattern, ends with an end pattern and has a likely token count."""
        tokens = token_texts(text)
        return self.likely_length(len(tokens)) and bool(self.starts(tokens)) and bool(self.ends(tokens))

    def starts(self, tokens: Sequence[str]) -> list[Pattern]:
        """The start patterns that these token texts match, the longest and most specific first."""
        return self._start_trie.matches(tokens)

    def ends(self, tokens: Sequence[str]) -> list[Pattern]:
        """The end patterns that these token texts match, the longest and most specific first."""
        return self._end_trie.matches(reversed(tokens))

    def likely_length(self, tokens: int) -> bool:
        """Whether a value may have this many tokens: within the range seen, or within three deviations."""
        return self._lengths[0] <= tokens <= self._lengths[1]

    def spans(self, tokens: Sequence[Token]) -> Iterator[tuple[int, int]]:
        """Every `(first, stop)` for which `tokens[first:stop]` matches the prototype."""
        texts = [token.text for token in tokens]
        shortest_end = [
            min((len(p.symbols) for p in self.ends(texts[max(0, stop - MAX_PATTERN_TOKENS) : stop])), default=math.inf)
            for stop in range(len(texts) + 1)
        ]
        fewest, most = self._lengths
        for first in range(len(texts)):
            if starts := self.starts(texts[first : first + MAX_PATTERN_TOKENS]):
                shortest = max(fewest, len(starts[-1].symbols))
                for stop in range(first + shortest, min(first + most, len(texts)) + 1):
                    if shortest_end[stop] <= stop - first:
                        yield first, stop

    def to_dict(self) -> dict[str, Any]:
        """The prototype as plain, versioned JSON data."""
        return _FORMAT.stamp(
            {
                "examples": self.examples,
                **{name: list(map(_pattern_dict, getattr(self, name))) for name in ("start", "end", *_OUTLINES)},
                "tokens": {
                    "mean": self.token_mean,
                    "variance": self.token_variance,
                    "min": self.min_tokens,
                    "max": self.max_tokens,
                },
            }
        )

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> "Prototype":
        """The inverse of `to_dict`."""

        def build(body: Mapping[str, Any]) -> "Prototype":
            start, end = (tuple(map(_read_pattern, body[side])) for side in ("start", "end"))
            outlines = (tuple(map(_read_pattern, body.get(name, ()))) for name in _OUTLINES)
            tokens = body["tokens"]
            spread = float(tokens["mean"]), float(tokens["variance"]), int(tokens["min"]), int(tokens["max"])
            if start and body["examples"] < 1:
                raise ValueError("patterns without examples")
            return cls(start, end, int(body["examples"]), *spread, *outlines)

        return _FORMAT.parse(document, build)

    def __str__(self) -> str:
        return "\n".join(
            [
                f"start:  {self._listing(self.start_outlines, self.start)}",
                f"end:    {self._listing(self.end_outlines, self.end)}",
                f"tokens: {self.token_mean:.1f} ± {math.sqrt(self.token_variance):.1f}",
            ]
        )

    def shares(self, patterns: Iterable[Pattern]) -> str:
        """The patterns as the paper prints them, each with its share of the examples."""
        return "  ".join(f"<{pattern}> {max(0.01, pattern.count / self.examples):.0%}" for pattern in patterns)

    def _listing(self, outlines: Sequence[Pattern], patterns: Sequence[Pattern]) -> str:
        """The outlines, then the commonest of the significant patterns that add something to them."""

        def is_shown(pattern: Pattern) -> bool:
            return any(f" {pattern} " in f" {outline} " for outline in outlines)

        others = [pattern for pattern in patterns if pattern.significant and not is_shown(pattern)]
        others = [p for p in others if len(p.symbols) > 1 or p.symbols[0] not in LINEAGE]
        more = f"  and {len(others) - _PATTERNS_PRINTED} more" * (len(others) > _PATTERNS_PRINTED)
        also = f"  (also {self.shares(others[:_PATTERNS_PRINTED])}{more})" if others else ""
        return self.shares(outlines) + also or "none"

    @cached_property
    def _start_trie(self) -> _Trie:
        return _Trie.of(self.start, step=1)

    @cached_property
    def _end_trie(self) -> _Trie:
        return _Trie.of(self.end, step=-1)

    @cached_property
    def _lengths(self) -> tuple[int, int]:
        reach = _LIKELY_DEVIATIONS * math.sqrt(self.token_variance)
        fewest = min(self.min_tokens, math.ceil(self.token_mean - reach))
        return max(1, fewest), max(self.max_tokens, math.floor(self.token_mean + reach))


def learn_prototype(
    values: Iterable[object] | Mapping[str, int],
    *,
    alpha: float = ALPHA,
    literal_threshold: int = LITERAL_THRESHOLD,
    literal_words: bool = True,
) -> Prototype:
    """Learn from a field's cells, or from its texts with their counts. Each item of a list is one example.

    A smaller `alpha` gives fewer patterns. A string in at least `literal_threshold` examples is a type of its own;
    without `literal_words`, only a punctuation mark can be, and no outlines are made.
    """
    sequences: Counter[tuple[str, ...]] = Counter()
    for cell, count in values.items() if isinstance(values, Mapping) else ((cell, 1) for cell in values):
        for text in cell_values(cell):
            sequences[tuple(token_texts(text))] += count
    examples = sequences.total()
    if not examples:
        return Prototype((), (), 0, 0.0, 0.0, 0, 0)
    learner = PatternLearner(sequences, alpha=alpha, literal_threshold=literal_threshold, literal_words=literal_words)
    sequences = learner.sequences
    total = sum(len(tokens) * count for tokens, count in sequences.items())
    squares = sum(len(tokens) ** 2 * count for tokens, count in sequences.items())
    return Prototype(
        start=_covering(learner.starting_patterns(), sequences, step=1),
        end=_covering(learner.ending_patterns(), sequences, step=-1),
        examples=examples,
        token_mean=round(total / examples, 4),
        token_variance=round((squares * examples - total**2) / examples**2, 4),
        min_tokens=min(map(len, sequences)),
        max_tokens=max(map(len, sequences)),
        start_outlines=learn_outlines(sequences, step=1) if literal_words else (),
        end_outlines=learn_outlines(sequences, step=-1) if literal_words else (),
    )


def _covering(patterns: list[Pattern], sequences: Sequences, *, step: int) -> tuple[Pattern, ...]:
    """The patterns, and the outermost token's type for each example that none of them describes."""
    trie = _Trie.of(patterns, step=step)
    left: Counter[str] = Counter()
    for tokens, count in sequences.items():
        outer = tokens[::step][:MAX_PATTERN_TOKENS]
        if not trie.matches(outer):
            left[general_type(outer[0]).value] += count
    bare = [Pattern((symbol,), count, significant=False) for symbol, count in left.items()]
    return tuple(sorted(patterns + bare, key=lambda pattern: (-pattern.count, pattern.symbols)))


def _pattern_dict(pattern: Pattern) -> dict[str, Any]:
    described = {"pattern": " ".join(pattern.symbols), "count": pattern.count}
    return described if pattern.significant else {**described, "significant": False}


def _read_pattern(body: Mapping[str, Any]) -> Pattern:
    return Pattern(tuple(body["pattern"].split(" ")), int(body["count"]), bool(body.get("significant", True)))
