"""Data that a page carries in its scripts: JSON, JSON-LD, and state assigned to a variable."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from datapro.pages.text import Element

_DECODER = json.JSONDecoder(strict=False)
_ASSIGNMENT = re.compile(
    r"""(?<![\w$])([A-Za-z_$][\w$]{0,80})(?:["']\])?\s{0,9}=\s{0,9}(?=[{\[]|JSON\.parse\(\s{0,9}["'])"""
)
_TOKEN = re.compile(
    r"""\s+|//[^\n]*|/\*.*?(?:\*/|\Z)
    |(?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
    |(?P<number>-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)
    |(?P<word>![01]|[A-Za-z_$][\w$]*)
    |(?P<mark>[{}\[\],:])""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u([\da-fA-F]{4})|x([\da-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "\n": ""}
_WORDS = {"true": "true", "!0": "true", "false": "false", "!1": "false"}
_WRAPPING = re.compile(r"(?:\s|<!--|//\s*<!\[CDATA\[|/\*\s*<!\[CDATA\[\s*\*/|<!\[CDATA\[)*+")
_MAX_FAILURES = 50  # a script with this many assignments that are not data is a program


def parse_json(text: str) -> Any:
    """The object or array that a text starts with, in JSON or as a JavaScript literal; None if there is none."""
    wrapping = _WRAPPING.match(text)
    return _value_at(text, wrapping.end() if wrapping else 0)[0]


def assignments(script: str) -> dict[str, Any]:
    """The objects and arrays that a script assigns, by the last part of each variable's name."""
    found: dict[str, Any] = {}
    position = failures = 0
    while failures < _MAX_FAILURES and (match := _ASSIGNMENT.search(script, position)):
        value, position = _value_at(script, match.end())
        if value:
            found.setdefault(match[1], value)
        else:
            failures += 1
    return found


def linked_data(root: Element) -> dict[str, list[dict[str, Any]]]:
    """The page's top-level JSON-LD objects by type, with each reference by @id replaced by what it names."""
    scripts = (script for script in root.iter("script") if "ld+json" in script.get("type", "").lower())
    return things_by_type(script.text or "" for script in scripts)


def things_by_type(scripts: Iterable[str]) -> dict[str, list[dict[str, Any]]]:
    things = [thing for script in scripts for thing in _things(parse_json(script))]
    named = {thing["@id"]: thing for thing in things if isinstance(thing.get("@id"), str)}

    def resolve(value: Any) -> Any:
        if isinstance(value, dict) and isinstance(value.get("@id"), str):
            return named.get(value["@id"], {}) | value
        return value

    by_type: dict[str, list[dict[str, Any]]] = {}
    for thing in things:
        resolved = {k: [resolve(item) for item in v] if isinstance(v, list) else resolve(v) for k, v in thing.items()}
        types = thing.get("@type")
        for name in types if isinstance(types, list) else [types]:
            if isinstance(name, str) and name:
                by_type.setdefault(name.rsplit("/", 1)[-1], []).append(resolved)
    return by_type


def _things(value: Any) -> Iterator[dict[str, Any]]:
    stack = [value]
    while stack:
        item = stack.pop()
        if isinstance(item, list):
            stack.extend(reversed(item))
        elif isinstance(item, dict):
            yield item
            stack.extend((item.get("mainEntity"), item.get("@graph")))


def _value_at(text: str, start: int) -> tuple[Any, int]:
    """The value that starts at a position, and where reading stopped."""
    try:
        if text.startswith("JSON.parse(", start):
            quoted = next((t for t in _tokens(text, start + len("JSON.parse(")) if t.lastgroup), None)
            if quoted is None or quoted.lastgroup != "string":
                return None, start
            inner = _unquote(quoted[0]).lstrip()
            return (_DECODER.raw_decode(inner)[0] if inner.startswith(("{", "[")) else None), quoted.end()
        if not text.startswith(("{", "["), start):
            return None, start
        try:
            return _DECODER.raw_decode(text, start)
        except ValueError:
            return _literal(text, start)
    except (ValueError, RecursionError):
        return None, start


def _tokens(text: str, position: int) -> Iterator[re.Match[str]]:
    while token := _TOKEN.match(text, position):
        position = token.end()
        yield token


def _literal(text: str, start: int) -> tuple[Any, int]:
    """Read a JavaScript literal by rewriting it as JSON: bare keys, single quotes, comments and trailing commas."""
    parts: list[str] = []
    depth, end, bare = 0, start, None
    for token in _tokens(text, start):
        kind, word, end = token.lastgroup, token[0], token.end()
        if kind is None:
            continue
        if word == ":" and bare is not None:
            parts[-1] = json.dumps(bare)
        elif kind != "mark" and parts[-1] not in ("{", "[", ",", ":"):
            break  # two values in a row: code, not data
        bare = word if kind in ("word", "number") else None
        if kind == "string":
            word = json.dumps(_unquote(word))
        elif kind == "word":
            word = _WORDS.get(word, "null")
        elif kind == "number":
            word = str(int(word)) if word.lstrip("-").isdigit() else json.dumps(float(word))
        elif word in "{[":
            depth += 1
        elif word in "}]":
            depth -= 1
            if parts[-1] == ",":
                parts.pop()
        parts.append(word)
        if not depth:
            return json.loads("".join(parts)), end
    return None, end


def _unquote(quoted: str) -> str:
    def unescape(match: re.Match[str]) -> str:
        code = match[1] or match[2]
        return chr(int(code, 16)) if code else _ESCAPED.get(match[3], match[3])

    return _ESCAPE.sub(unescape, quoted[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def json_text(value: object) -> str:
    """A JSON scalar as text; nothing for a container or null."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which no file can hold.
        return value if value.isascii() else value.encode("utf-8", "replace").decode()
    return str(value) if isinstance(value, int | float) else ""
