"""The few general patterns that tell a reader what a field looks like.

DataPro gives each example to its most specific significant pattern, so the commonest of those may be a chance string
and the general one only a remainder. An outline is counted over all the examples that it describes.
"""

from collections import Counter
from typing import TypeAlias

from datapro.patterns.learner import LITERAL_THRESHOLD, MAX_PATTERN_TOKENS, Pattern, Sequences
from datapro.patterns.tokens import LINEAGE, TokenType, general_type, lineage

_Examples: TypeAlias = dict[tuple[str, ...], int]

_MOST_OUTLINES = 3
_RAREST = 0.05  # of the examples; a rarer outline is an exception, not a form
_NEARLY_ALL = 0.9  # a symbol is narrowed only while it keeps this share of the examples
_LEAST_KEPT = 0.75  # of the examples that an outline starts with; it stops growing before it loses more
_LONGEST_RUN = 3  # of one type; more of it is prose, and says nothing
_VAGUE = (TokenType.ALPHA, TokenType.ALPHANUM, TokenType.PUNCT)


def learn_outlines(sequences: Sequences, *, step: int) -> tuple[Pattern, ...]:
    """How most of the sequences start (`step=1`) or end (`step=-1`), the commonest way first."""
    left = {tokens[::step]: count for tokens, count in sequences.items()}
    total = sum(left.values())
    outlines: list[Pattern] = []
    while left and len(outlines) < _MOST_OUTLINES:
        symbols, described = _page_index(left, total)
        if outlines and sum(described.values()) < _RAREST * total:
            break
        outlines.append(Pattern(tuple(map(str, symbols[::step])), sum(described.values())))
        # What only began like this outline would come back as a vaguer copy of it.
        left = {tokens: count for tokens, count in left.items() if symbols[0] not in lineage(tokens[0])}
    return tuple(sorted(outlines, key=lambda pattern: -pattern.count))


def _page_index(examples: _Examples, total: int) -> tuple[tuple[str, ...], _Examples]:
    symbols: list[str] = []
    least, telling = 0.0, (0, examples)
    for depth in range(MAX_PATTERN_TOKENS):
        going_on = {tokens: count for tokens, count in examples.items() if depth < len(tokens)}
        symbol = _next_symbol(going_on, depth, least, total)
        if symbol is None or symbols[-_LONGEST_RUN:] == [symbol] * _LONGEST_RUN:
            break
        symbols.append(symbol)
        examples = {tokens: count for tokens, count in going_on.items() if symbol in lineage(tokens[depth])}
        least = least or _LEAST_KEPT * sum(examples.values())
        if not depth or symbol not in _VAGUE or all(general_type(tokens[depth]) == symbol for tokens in examples):
            telling = len(symbols), examples
    return tuple(symbols[: telling[0]]), telling[1]


def _next_symbol(examples: _Examples, depth: int, least: float, total: int) -> str | None:
    """The commonest type at this depth, narrowed as far as nearly all of its examples allow."""
    counts: Counter[str] = Counter()
    for tokens, count in examples.items():
        for symbol in lineage(tokens[depth]):
            counts[symbol] += count
    own_types = sorted({general_type(tokens[depth]) for tokens in examples})
    if not own_types:
        return None
    commonest = max(own_types, key=lambda symbol: (symbol not in _VAGUE and counts[symbol] >= least, counts[symbol]))
    general = next((symbol for symbol in LINEAGE[commonest] if counts[symbol] >= least), None)
    if general is None:
        return None
    narrower = [
        symbol
        for symbol, count in counts.items()
        if count >= max(least, _NEARLY_ALL * counts[general]) and _is_narrower(symbol, general, count, total)
    ]
    return str(min([general, *narrower], key=lambda symbol: -len(lineage(symbol))))


def _is_narrower(symbol: str, general: TokenType, count: int, total: int) -> bool:
    """A number is always content, and so is a word unless most of the field has it."""
    if general not in lineage(symbol):
        return False
    if symbol in LINEAGE or general_type(symbol) is TokenType.PUNCT:
        return True
    return general_type(symbol) is not TokenType.NUMBER and count >= max(LITERAL_THRESHOLD, total / 2)
