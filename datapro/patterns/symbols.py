"""A value as the symbols that a prototype matches.

Words and numbers are content, so they stand as their types, and marks as themselves. A date, an amount or a URL is one
token. Where a field holds just one of those, its notation is part of the type.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from datapro.patterns.kinds import BOOLEAN_PAIRS, Kind
from datapro.patterns.tokens import Token, TokenType, notation_symbol, token_texts, token_type, tokenize
from datapro.patterns.types.date_notation import read_date
from datapro.patterns.types.dates import find_date
from datapro.patterns.types.links import LINK_IN_TEXT
from datapro.patterns.types.numbers import find_number
from datapro.patterns.types.quantities import has_currency, read_quantity
from datapro.patterns.url_shapes import UrlShapes
from datapro.wording import shortened

_EDGE = 120  # characters at each end of a long text that decide its shape
_SAME_MARKS = str.maketrans("‘’´`“”„″′–—‐‑−", "''''\"\"\"\"'-----")
_DIGITS = re.compile(r"\d+")
_MAY_BE_TYPED = re.compile(r"\d|//|www\.", re.IGNORECASE)
_LONGEST_MASK = 40


def edges_of(text: str) -> str:
    """The two ends of a text, with one kind of quote and of dash."""
    text = text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]} {text[-_EDGE:]}"
    return text if text.isascii() else text.translate(_SAME_MARKS)


@lru_cache(maxsize=1 << 14)
def symbol_of(token: str) -> str:
    """A word's or number's type, or a mark itself."""
    return token if token_type(token) is TokenType.PUNCT else token_type(token)


@lru_cache(maxsize=1 << 13)
def plain_symbols(edges: str) -> tuple[str, ...]:
    return tuple(map(symbol_of, token_texts(edges)))


@lru_cache(maxsize=1 << 13)
def typed_symbols(edges: str) -> tuple[str, ...]:
    if not _MAY_BE_TYPED.search(edges):
        return plain_symbols(edges)
    return tuple(token.text if token.type is TokenType.PUNCT else token.type for token in typed_tokens(edges))


def middle_tokens(text: str) -> int:
    """The number of tokens between a long text's edges."""
    return len(token_texts(text[_EDGE:-_EDGE])) if len(text) > 2 * _EDGE else 0


def typed_tokens(text: str) -> list[Token]:
    """The tokens of a text, with each URL, date, number and amount of money as one."""
    tokens = tokenize(text)
    firsts, lasts = ({token[side]: at for at, token in enumerate(tokens)} for side in (1, 2))
    joined: list[Token] = []
    done = 0
    for start, end, general in sorted(_typed_spans(text), key=lambda span: (span[0], -span[1])):
        first, last = firsts.get(start, -1), lasts.get(end, -1)
        if first < done or last < 0:  # it is inside another, or part of a word
            continue
        if general is TokenType.NUMBER and first > done and _is_currency(tokens[first - 1].text):
            first, general = first - 1, TokenType.MONEY
        elif general is TokenType.NUMBER and last + 1 < len(tokens) and _is_currency(tokens[last + 1].text):
            last, general = last + 1, TokenType.MONEY
        start, end = tokens[first].start, tokens[last].end
        joined += [*tokens[done:first], Token(text[start:end], start, end, general)]
        done = last + 1
    return joined + tokens[done:]


def _typed_spans(text: str) -> Iterator[tuple[int, int, TokenType]]:
    for link in LINK_IN_TEXT.finditer(text):
        yield *link.span(), TokenType.URL
    at = 0
    while date := find_date(text, start=at):
        at = date.match.end()
        yield *date.match.span(), TokenType.DATE
    at = 0
    while number := find_number(text, start=at):
        at = number[1].end()
        yield *number[1].span("digits"), TokenType.NUMBER


@lru_cache(maxsize=1 << 12)
def _is_currency(token: str) -> bool:
    return not token[0].isdecimal() and has_currency(token)


def value_symbol(text: str, kind: Kind, links: UrlShapes | None) -> str:
    """The one symbol of a value in a field of dates, numbers, amounts, URLs or booleans."""
    if links is not None and (shape := links.notation(text)):
        return notation_symbol(TokenType.URL, shape)
    if kind == "date" and (date := read_date(text)):
        return notation_symbol(TokenType.DATE, date.notation)
    if kind in ("number", "money") and (quantity := read_quantity(text)):
        return notation_symbol(TokenType.MONEY if quantity.is_money else TokenType.NUMBER, quantity.notation)
    pairs = (pair for pair in BOOLEAN_PAIRS if kind == "boolean" and text.lower() in pair.split("/"))
    return notation_symbol(TokenType.TEXT, next(pairs, "") or shortened(_DIGITS.sub("N", text[:200]), _LONGEST_MASK))
