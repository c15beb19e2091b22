"""The DataPro algorithm: the statistically significant ways in which token sequences begin."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from datapro.patterns.tokens import LINEAGE, general_type, lineage, symbol_name

Sequences = Mapping[tuple[str, ...], int]
"""Token sequences, each with the number of examples that it stands for."""

ALPHA = 0.05  # the paper's significance level for a pattern
LITERAL_THRESHOLD = 3  # the paper's k. With the count less one, a string seen only twice is thin evidence
MAX_PATTERN_TOKENS = 12  # a long constant text would otherwise be learned whole, from both ends


@dataclass(frozen=True)
class Pattern:
    """A sequence of token types, in reading order, and the number of examples that it alone explains."""

    symbols: tuple[str, ...]
    count: int
    significant: bool = True

    @cached_property
    def _name(self) -> str:
        return " ".join(map(symbol_name, self.symbols))

    def __str__(self) -> str:
        return self._name


@dataclass
class _Node:
    symbols: tuple[str, ...]
    examples: list[tuple[str, ...]]
    count: int
    children: list["_Node"] = field(default_factory=list)


def is_significant(count: int, trials: int, probability: float, alpha: float = ALPHA) -> bool:
    """Whether `count` events in `trials` are more than chance explains, by the normal approximation.

    One event is taken off the count, since the hypothesis was itself suggested by the data.
    """
    variance = trials * probability * (1 - probability)
    if variance <= 0:
        return False
    return math.erfc((count - 1 - trials * probability) / math.sqrt(2 * variance)) / 2 < alpha


def learn_patterns(
    sequences: Sequences, *, alpha: float = ALPHA, literal_threshold: int = LITERAL_THRESHOLD
) -> list[Pattern]:
    """The starting patterns of the sequences, the commonest first. Reverse the sequences for ending patterns."""
    return PatternLearner(sequences, alpha=alpha, literal_threshold=literal_threshold).starting_patterns()


class PatternLearner:
    """The token types of one field with their baseline probabilities, and the trees grown from them.

    In `sequences` each token has become its most specific type, which leaves far fewer that differ.
    """

    def __init__(self, sequences: Sequences, *, alpha: float, literal_threshold: int) -> None:
        self._alpha = alpha
        occurrences = Counter(chain.from_iterable(sequences))
        examples_with = Counter(chain.from_iterable(map(set, sequences)))
        for tokens, weight in sequences.items():
            if weight > 1:
                for token in tokens:
                    occurrences[token] += weight - 1
                for token in set(tokens):
                    examples_with[token] += weight - 1
        symbols: dict[str, str] = {}
        totals: Counter[str] = Counter()
        for token, times in occurrences.items():
            is_literal = examples_with[token] >= literal_threshold
            symbols[token] = token if is_literal else general_type(token)
            totals[symbols[token]] += times
        for specific, times in list(totals.items()):
            for general in lineage(specific)[1:]:
                totals[general] += times
        self.sequences: Counter[tuple[str, ...]] = Counter()
        for tokens, weight in sequences.items():
            self.sequences[tuple(map(symbols.__getitem__, tokens))] += weight
        all_tokens = occurrences.total()
        self._probability = {symbol: times / all_tokens for symbol, times in totals.items()}

    def starting_patterns(self) -> list[Pattern]:
        return self._learn(step=1)

    def ending_patterns(self) -> list[Pattern]:
        return self._learn(step=-1)

    def _learn(self, *, step: int) -> list[Pattern]:
        weights: Counter[tuple[str, ...]] = Counter()
        for tokens, weight in self.sequences.items():
            weights[tokens[::step][:MAX_PATTERN_TOKENS]] += weight
        root = _Node((), list(weights), sum(weights.values()))
        nodes = [root]
        for node in nodes:
            node.children = self._children(node, weights)
            nodes.extend(node.children)
        patterns = [Pattern(symbols[::step], count) for symbols, count in self._extract(nodes)]
        return sorted(patterns, key=lambda pattern: (-pattern.count, pattern.symbols))

    def _children(self, parent: _Node, weights: Sequences) -> list[_Node]:
        """Create the children, prune generalisations and determinise, in one pass from specific types to general."""
        depth = len(parent.symbols)
        followed_by: defaultdict[str, list[tuple[str, ...]]] = defaultdict(list)
        for tokens in parent.examples:
            if depth < len(tokens):
                for symbol in lineage(tokens[depth]):
                    followed_by[symbol].append(tokens)
        children = []
        explained: set[tuple[str, ...]] = set()
        for symbol in sorted(followed_by, key=_specific_first):
            if not self._significant(sum(map(weights.__getitem__, followed_by[symbol])), parent, symbol):
                continue
            own = [tokens for tokens in followed_by[symbol] if tokens not in explained]
            count = sum(map(weights.__getitem__, own))
            # The root's children are not pruned: that would leave too few examples for the longer patterns.
            if own and (depth == 0 or self._significant(count, parent, symbol)):
                children.append(_Node((*parent.symbols, str(symbol)), own, count))
                explained.update(own)
        return children

    def _extract(self, nodes: list[_Node]) -> Iterator[tuple[tuple[str, ...], int]]:
        """The patterns that stay significant without the examples that their longer patterns explain."""
        for parent in nodes:
            for child in parent.children:
                count = child.count - sum(longer.count for longer in child.children)
                if self._significant(count, parent, child.symbols[-1]):
                    yield child.symbols, count

    def _significant(self, count: int, parent: _Node, symbol: str) -> bool:
        return is_significant(count, parent.count, self._probability[symbol], self._alpha)


def _specific_first(symbol: str) -> tuple[float, str]:
    return (-len(LINEAGE[symbol]) if symbol in LINEAGE else -math.inf), symbol
