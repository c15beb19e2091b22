"""Data that stands in a script: JSON, and what the script assigns to a variable or passes to a function."""

import re
from collections.abc import Iterator
from typing import Any

from datapro.pages.literals import value_at

_DATA = r"""(?=[{\[]|JSON\.parse\(\s{0,9}["'])"""
_ASSIGNMENT = re.compile(r"""(?<![\w$])([A-Za-z_$][\w$]{0,80})(?:["']\])?\s{0,9}=\s{0,9}""" + _DATA)
# Up to three plain arguments may come first, as in `mount("grid", 1, {…})`.
_CALL = re.compile(
    r"""(?<![\w$])([A-Za-z_$][\w$]{0,80}+)\(\s{0,99}+(?:(?:[\w$.]{1,80}+|"[^"]{0,80}+"|'[^']{0,80}+'),\s{0,99}+){0,3}"""
    + _DATA
)
_DATA_START = re.compile(r"(?:\s|<!--|//\s*<!\[CDATA\[|/\*\s*<!\[CDATA\[\s*\*/|<!\[CDATA\[)*+" + _DATA)
_MAX_FAILURES = 50  # a script with this many assignments or calls that hold no data is a program


def parse_json(text: str) -> Any:
    """The object or array that a text starts with, in JSON or as a JavaScript literal; None if there is none."""
    start = _DATA_START.match(text)
    return value_at(text, start.end())[0] if start else None


def assignments(script: str) -> dict[str, Any]:
    """The objects and arrays that a script assigns, by the last part of each variable's name."""
    found: dict[str, Any] = {}
    for name, value in _named_values(_ASSIGNMENT, script):
        found.setdefault(name, value)
    return found


def calls(script: str) -> Iterator[tuple[str, Any]]:
    """The first object or array of each call that has one, with the last part of the function's name."""
    return _named_values(_CALL, script)


def _named_values(pattern: re.Pattern[str], script: str) -> Iterator[tuple[str, Any]]:
    position = failures = 0
    while failures < _MAX_FAILURES and (match := pattern.search(script, position)):
        value, position = value_at(script, match.end())
        if value:
            yield match[1], value
        else:
            failures += 1


def json_text(value: object) -> str:
    """A JSON scalar as text; nothing for a container or null."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which no file can hold.
        return value if value.isascii() else value.encode("utf-8", "replace").decode()
    return str(value) if isinstance(value, int | float) else ""


def objects_in(value: Any) -> Iterator[dict[str, Any]]:
    """Every object of a JSON value, at any depth, in the order in which they are written."""
    stack = [value]
    while stack:
        item = stack.pop()
        if isinstance(item, dict):
            yield item
            stack.extend(reversed(item.values()))
        elif isinstance(item, list):
            stack.extend(reversed(item))
