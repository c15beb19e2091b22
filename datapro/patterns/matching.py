"""Testing a sequence of symbols against many patterns in one walk."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from datapro.patterns.learner import Pattern
from datapro.patterns.tokens import ANY, lineage


@dataclass
class PatternTrie:
    """Start patterns by their symbols, or with `step=-1`, end patterns by theirs from the last."""

    branches: dict[str, "PatternTrie"] = field(default_factory=dict)
    pattern: Pattern | None = None

    @classmethod
    def of(cls, patterns: Iterable[Pattern], *, step: int = 1) -> "PatternTrie":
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
            symbols = (ANY,) if token == ANY else (*lineage(token), ANY)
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
