"""Token types, the DataPro learner, and data prototypes (Lerman and Minton, 2000)."""

from datapro.patterns.learner import Pattern, learn_patterns
from datapro.patterns.prototype import Prototype, learn_prototype
from datapro.patterns.tokens import Token, TokenType, token_texts, token_type, tokenize

__all__ = [
    "Pattern",
    "Prototype",
    "Token",
    "TokenType",
    "learn_patterns",
    "learn_prototype",
    "token_texts",
    "token_type",
    "tokenize",
]
