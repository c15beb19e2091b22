"""The shape of a token, and of a whole value: what is left of it without its content."""

import re
from functools import lru_cache

from datapro.patterns.tokens import LINEAGE, TokenType, token_type

_LONGEST_SHAPE = 12
_SHAPE_NAMES: dict[str, str] = {TokenType.NUMBER: "NUMBER", TokenType.ALPHANUM: "ALPHANUM"}


def value_shape(symbols: tuple[str, ...]) -> str:
    """The punctuation of a value, with its numbers and its runs of words by type."""
    shape: list[str] = []
    for symbol in symbols:
        name = _SHAPE_NAMES.get(symbol, "WORDS" if symbol in LINEAGE else symbol)
        if name != "WORDS" or not shape or shape[-1] != name:
            shape.append(name)
    return " ".join(shape) if len(shape) <= _LONGEST_SHAPE else "…"


@lru_cache(maxsize=1 << 15)
def token_shape(token: str) -> str:
    """A mark itself, a word's case as `U`, `A` or `a`, and a number's size as `9`, `999` or `999999`."""
    kind = token_type(token)
    if kind == "<NUMBER>":
        return "9" if len(token) < 3 else "999" if len(token) < 6 else "999999"
    if kind == "<ALPHANUM>":
        return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "X", token))[:5]
    return {"<PUNCT>": token, "<ALLCAPS>": "U", "<CAPS>": "A", "<LOWER>": "a"}.get(kind, "x")
