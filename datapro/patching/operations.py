"""The operations of a scraper's clean-up that DataPro can do itself. All are pure, and none is the user's code."""

import html
import operator
import re
from collections.abc import Callable, Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import takewhile
from typing import Any, NamedTuple
from urllib.parse import urljoin

from parsel.utils import extract_regex
from w3lib.html import remove_tags, replace_entities, strip_html5_whitespace

VALUE: Any = object()  # among the arguments: where the value goes

METHODS = frozenset(
    {"strip", "lstrip", "rstrip", "lower", "upper", "title", "casefold", "capitalize", "replace", "split", "rsplit"}
    | {"partition", "rpartition", "splitlines", "removeprefix", "removesuffix", "join", "group", "groups", "get"}
    | {"date", "isoformat", "strftime", "__getitem__"}
)
REGEX_FUNCTIONS = frozenset({"search", "match", "fullmatch", "findall", "sub", "split"})
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "float": float,
    "int": int,
    "str": str,
    "list": list,
    "round": round,
    "Decimal": Decimal,
    "unescape": html.unescape,
    "remove_tags": remove_tags,
    "replace_entities": replace_entities,
    "strip_html5_whitespace": strip_html5_whitespace,
    "strptime": datetime.strptime,
    "fromisoformat": datetime.fromisoformat,
}
_OTHERS: dict[str, Callable[..., Any]] = {
    "extract_regex": lambda texts, regex: [found for text in texts for found in extract_regex(regex, text)],
    **{name: getattr(operator, name) for name in ("add", "sub", "truediv")},
    "urljoin": urljoin,
    "mul": lambda one, other: (one + 0) * (other + 0),  # of numbers only
    "TakeFirst": lambda values: next((value for value in values if value not in (None, "")), None),
    **{f"re.{name}": getattr(re, name) for name in REGEX_FUNCTIONS},
}


class Operation(NamedTuple):
    name: str
    args: tuple[Any, ...] = (VALUE,)
    keywords: tuple[tuple[str, Any], ...] = ()


RESOLVE = Operation("resolve")  # a link, against its page
EACH = Operation("each")  # the operations that follow act on each item, until the items are collected
COLLECT, COLLECT_FILLED = Operation("collect"), Operation("collect filled")

# After one of these, a value is no longer what the page shows.
_DISGUISES = frozenset({"lower", "upper", "title", "casefold", "capitalize", "add", "sub", "mul", "truediv", "round"})

_EMPTY: tuple[Any, ...] = (None, "", [])

Cleanup = tuple[Operation, ...]


class CleanupFails(Exception):
    """The scraper would raise an error on this value."""


def clean(cleanup: Sequence[Operation], raw: Any, base: str, is_guarded: Callable[[int], bool]) -> Any:
    """What is missing from the start stays missing, as the scraper's own tests for it would have it.

    What becomes empty on the way goes on to the next operation, unless `is_guarded` says so of that one's number.
    """
    values, is_each = [raw], False

    def is_skipped(value: Any, step: int) -> bool:
        return value in _EMPTY and (raw in _EMPTY or (is_each and value is None) or is_guarded(step))

    try:
        for step, operation in enumerate(cleanup):
            if operation == EACH:
                values, is_each = [item for value in values for item in _items(value)], True
            elif operation in (COLLECT, COLLECT_FILLED):
                values, is_each = [[v for v in values if operation == COLLECT or str(v or "").strip()]], False
            else:
                values = [value if is_skipped(value, step) else _apply(operation, value, base) for value in values]
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, re.error) as error:
        raise CleanupFails from error
    result = values if is_each else values[0]
    return result.isoformat() if isinstance(result, date) else result


def undisguised(cleanup: Cleanup) -> Cleanup:
    """The part after which a value can still be looked for on a page."""
    return tuple(takewhile(lambda operation: operation.name not in _DISGUISES, cleanup))


def _items(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def _apply(operation: Operation, value: Any, base: str) -> Any:
    if operation == RESOLVE:
        return urljoin(base, value.strip())
    args, keywords = [value if arg is VALUE else arg for arg in operation.args], dict(operation.keywords)
    if operation.name in METHODS:
        return getattr(args[0], operation.name)(*args[1:], **keywords)
    return (FUNCTIONS | _OTHERS)[operation.name](*args, **keywords)
