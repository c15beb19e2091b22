"""Tokens and the hierarchy of their types.

    PUNCT   DATE   MONEY   URL   TEXT
    ALPHANUM -+- NUMBER
              +- ALPHA -+- CAPS --- ALLCAPS
                        +- LOWER
                        +- UNCASED

Beneath these are specific types: a string that is common in a field, or a notation such as `<MONEY($N)>`. A *symbol* is
either kind of type. All but the strings are in angle brackets, and so cannot equal a token.
"""

import re
import unicodedata
from enum import StrEnum
from functools import cache, lru_cache
from typing import NamedTuple


class TokenType(StrEnum):
    """A general token type."""

    PUNCT = "<PUNCT>"
    ALPHANUM = "<ALPHANUM>"
    NUMBER = "<NUMBER>"
    ALPHA = "<ALPHA>"
    CAPS = "<CAPS>"
    ALLCAPS = "<ALLCAPS>"
    LOWER = "<LOWER>"
    UNCASED = "<UNCASED>"
    DATE = "<DATE>"
    MONEY = "<MONEY>"
    URL = "<URL>"
    TEXT = "<TEXT>"  # a whole value that is none of these, in a field of dates, amounts or URLs


ANY = "<ANY>"
"""In a pattern, any token."""

_WORD = (TokenType.ALPHA, TokenType.ALPHANUM)
LINEAGE: dict[str, tuple[TokenType, ...]] = {
    **{own: (own,) for own in (TokenType.PUNCT, TokenType.DATE, TokenType.MONEY, TokenType.URL, TokenType.TEXT)},
    TokenType.ALPHANUM: (TokenType.ALPHANUM,),
    TokenType.NUMBER: (TokenType.NUMBER, TokenType.ALPHANUM),
    TokenType.ALPHA: _WORD,
    TokenType.CAPS: (TokenType.CAPS, *_WORD),
    TokenType.ALLCAPS: (TokenType.ALLCAPS, TokenType.CAPS, *_WORD),
    TokenType.LOWER: (TokenType.LOWER, *_WORD),
    TokenType.UNCASED: (TokenType.UNCASED, *_WORD),
}
"""Each general type with its ancestors, the most specific first."""


class Token(NamedTuple):
    """A word, a number or one punctuation mark: `text == source[start:end]`. `type` is its most specific type."""

    text: str
    start: int
    end: int
    type: TokenType


_ASCII_TOKEN = re.compile(r"[A-Za-z0-9]+|\S")

# These scripts put no space between words, or none between a number and its unit. A change of script ends a token.
_UNSPACED_SCRIPTS = (
    "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af",  # Han
    "\u3041-\u3096\u309d-\u309f",  # Hiragana
    "\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9f",  # Katakana
    "\u1100-\u11ff\u3131-\u318e\uac00-\ud7a3",  # Hangul
    "\u0e01-\u0e30\u0e32\u0e33\u0e40-\u0e46",  # Thai
    "\u0e81-\u0eb0\u0eb2\u0eb3\u0ebd-\u0ec6",  # Lao
    "\u1000-\u102a",  # Myanmar
    "\u1780-\u17b3",  # Khmer
)
_JOINERS = "\u00ad\u200c\u200d"  # soft hyphen, and the joiners inside Persian and Indic words
_LAST_MARK = 0x1EFFF


@cache
def _unicode_token() -> re.Pattern[str]:
    """Python's `\\w` leaves out combining marks, which would cut Hindi or Thai words at every vowel."""
    marks = "".join(c for c in map(chr, range(0x300, _LAST_MARK)) if unicodedata.category(c)[0] == "M") + _JOINERS
    letter = f"[^\\W_{''.join(_UNSPACED_SCRIPTS)}]"
    words = [f"{run}+(?:[{marks}]+{run}*)*" for run in (letter, *(f"[{script}]" for script in _UNSPACED_SCRIPTS))]
    return re.compile("|".join([*words, f"\\S[{marks}]*"]))


def token_texts(text: str) -> list[str]:
    """The tokens of a text as plain strings; quicker than `tokenize`."""
    return (_ASCII_TOKEN if text.isascii() else _unicode_token()).findall(text)


def tokenize(text: str) -> list[Token]:
    """The tokens of a text, with their offsets and types. White space only separates."""
    matches = (_ASCII_TOKEN if text.isascii() else _unicode_token()).finditer(text)
    return [Token(word := match[0], match.start(), match.end(), token_type(word)) for match in matches]


@lru_cache(maxsize=1 << 16)
def token_type(token: str) -> TokenType:
    """The most specific general type of one token."""
    if not token[0].isalnum():
        return TokenType.PUNCT
    if not token.isalnum():
        token = "".join(filter(str.isalnum, token))
    if not token.isalpha():
        return TokenType.NUMBER if token.isnumeric() else TokenType.ALPHANUM
    if token.isupper():
        return TokenType.ALLCAPS
    if token[0].istitle():
        return TokenType.CAPS
    if token.islower():
        return TokenType.LOWER
    return TokenType.UNCASED if token.lower() == token.upper() else TokenType.ALPHA


@lru_cache(maxsize=1 << 16)
def lineage(symbol: str) -> tuple[str, ...]:
    """A token or a general type, with every type above it: the most specific first."""
    return LINEAGE.get(symbol) or (symbol, *LINEAGE[general_type(symbol)])


def general_type(symbol: str) -> TokenType:
    """The most specific general type of a token or a notation, or a general type itself."""
    return TokenType(symbol[:-1].partition("(")[0] + ">") if _is_bracketed(symbol) else token_type(symbol)


def notation_symbol(general: TokenType, notation: str) -> str:
    return f"{general[:-1]}({notation})>"


def notation_of(symbol: str) -> str:
    return symbol.partition("(")[2][:-2]


def _is_bracketed(symbol: str) -> bool:
    return symbol[0] == "<" and symbol[-1] == ">"


def symbol_name(symbol: str) -> str:
    """A symbol as the paper prints it. A word that looks like a type's name is quoted."""
    if not symbol.isprintable():
        return ascii(symbol)
    if _is_bracketed(symbol):
        return symbol[1:-1]
    return f'"{symbol}"' if f"<{symbol}>" in LINEAGE else symbol
