"""Finding the part of a text that matches a prototype."""

from datapro.patterns.prototype import Prototype
from datapro.patterns.symbols import typed_tokens
from datapro.patterns.tokens import TokenType, token_texts, tokenize

_FEWEST_EXAMPLES = 5
_LONGEST_TEXT = 200  # characters; a longer text has a span that matches by chance
_MOST_LENGTHS = 8  # a prototype that allows more token counts than this matches nearly any span
_LABEL_TOKENS = 3  # of a unit or a label, beside a date or a number
_TYPED = (TokenType.NUMBER, TokenType.MONEY, TokenType.DATE, TokenType.URL)


def best_span(prototype: Prototype, text: str) -> tuple[int, int] | None:
    """The start and end of the part that fits the longest patterns. A match of one bare token says too little."""
    fewest, most = prototype.min_tokens, prototype.max_tokens + _LABEL_TOKENS * prototype.is_one_token
    if prototype.examples < _FEWEST_EXAMPLES or len(text) > _LONGEST_TEXT or most - fewest >= _MOST_LENGTHS:
        return None
    tokens = tokenize(text) if prototype.kind == "identifier" else typed_tokens(text)
    best, found = (2, len(text)), None
    for first in range(len(tokens)):
        for stop in range(first + fewest, min(first + most, len(tokens)) + 1):
            if prototype.is_one_token and not any(token.type in _TYPED for token in tokens[first:stop]):
                continue
            start, end = tokens[first].start, tokens[stop - 1].end
            fit = prototype.fit(text[start:end])
            if fit.start and fit.end and fit.length:
                if prototype.is_one_token:
                    strength = 2 * len(token_texts(text[start:end]))
                else:
                    strength = len(fit.start.symbols) + len(fit.end.symbols)
                if (strength, end - start) > best:
                    best, found = (strength, end - start), (start, end)
    return found
