"""Reading data that is written as JavaScript. It is parsed and never run."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, NamedTuple

from datapro.pages.references import unfold

_DECODER = json.JSONDecoder(strict=False)
_TOKEN = re.compile(
    r"""(?:\s|//[^\n]*+|/\*.*?(?:\*/|\Z))*+
    (?:(?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
    |(?P<number>-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)n?
    |(?P<word>![01]|[A-Za-z_$][\w$]*)
    |(?P<mark>.|\Z))""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u([\da-fA-F]{4})|u\{((?:10|[\da-fA-F])?[\da-fA-F]{1,4})\}|x([\da-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_FIRST_PIECE = 4096  # characters
_LONGEST_WORD = 16  # of JSON, such as -Infinity or two escapes; an error nearer to a piece's end may be due to the cut
_WORDS = {"true": True, "!0": True, "false": False, "!1": False}


def value_at(text: str, start: int) -> tuple[Any, int]:
    """The object or array that starts at a position, or None; and where reading stopped."""
    try:
        value, end = _json_at(text, start)
    except (ValueError, RecursionError):
        reader = _Reader(text, start)
        try:
            value = reader.value()
        except (ValueError, TypeError, LookupError, OverflowError, OSError, RecursionError):
            return None, reader.end
        end = reader.end
        if reader.has_parameters:
            value = unfold(value, _argument, end - start)
    return (value if isinstance(value, dict | list) else None), end


def _json_at(text: str, start: int) -> tuple[Any, int]:
    """Read in growing pieces. An error counts all the lines before it, and a long script may cause thousands."""
    if start < (size := _FIRST_PIECE):
        return _DECODER.raw_decode(text, start)
    while True:
        try:
            value, length = _DECODER.raw_decode(text[start : start + size])
        except json.JSONDecodeError as error:
            may_be_cut = error.pos > size - _LONGEST_WORD or error.msg.startswith("Unterminated")
            if start + size >= len(text) or not may_be_cut:
                raise
            size *= 8
        else:
            return value, start + length


class _Parameter(NamedTuple):
    name: str
    arguments: dict[str, Any]


def _argument(value: Any) -> Any:
    while isinstance(value, _Parameter):
        value = value.arguments.get(value.name)
    return value


class _Reader:
    """Literals, and the few other forms in which serialisers write data. Any other code raises ValueError."""

    def __init__(self, text: str, start: int) -> None:
        self.end = start
        self.has_parameters = False
        self._text = text
        self._scope: dict[str, _Parameter] = {}

    def value(self) -> Any:
        kind, word = self._next()
        if kind == "string":
            return _unquote(word)
        if kind == "number":
            return int(word) if word.lstrip("-").isdigit() else float(word)
        if word == "[":
            return self._values("]")
        if word == "{":
            return {self._key(): self.value() for _ in self._items("}")}
        if word == "function" or (word == "(" and self._takes("function")):
            return self._called_function(is_bracketed=word == "(")
        if kind != "word":
            raise ValueError(word)
        if word in self._scope:
            return self._scope[word]
        return self._named(word)

    def _named(self, word: str) -> Any:
        if word == "void":
            self.value()
        elif word == "new":
            kind = self._next()[1]
            self._expect("(")
            return _constructed(kind, *self._values(")"))
        elif word == "JSON" and self._takes(".", "parse", "("):
            return _DECODER.raw_decode(str.lstrip(self._values(")")[0]))[0]
        elif word == "Object" and self._takes(".", "create", "(", "null", ")"):
            return {}
        elif word == "Array" and self._takes("("):
            self._values(")")
            return []
        return _WORDS.get(word)

    def _called_function(self, *, is_bracketed: bool) -> Any:
        """`(function(a){a.x=1;return [a,a]}({}))`, which gives a name to each value that occurs twice."""
        self._expect("(")
        names = [self._name() for _ in self._items(")")]
        arguments: dict[str, Any] = {}
        outer, self._scope = self._scope, {name: _Parameter(name, arguments) for name in names}
        self._expect("{")
        members = []
        while True:
            self._takes("return")  # a minifier moves it before the assignments, and parts them with commas
            result = self.value()
            if not isinstance(result, _Parameter) or (key := self._member()) is None:
                break
            self._expect("=")
            members.append((result.name, key, self.value()))
            if not self._takes(","):
                self._expect(";")
        self._takes(";")
        self._expect("}")
        self._scope, self.has_parameters = outer, True
        is_closed = not is_bracketed or self._takes(")")
        self._expect("(")
        arguments.update(zip(names, self._values(")"), strict=False))
        if not is_closed:
            self._expect(")")
        for name, key, value in members:
            if isinstance(arguments[name], list):
                arguments[name].append(value)
            else:
                arguments[name][key] = value
        return result

    def _member(self) -> str | None:
        if self._takes("."):
            return self._name()
        if not self._takes("["):
            return None
        word = self._name()
        self._expect("]")
        return word

    def _key(self) -> str:
        word = self._name()
        self._expect(":")
        return word

    def _name(self) -> str:
        kind, word = self._next()
        if kind == "mark":
            raise ValueError(word)
        return _unquote(word) if kind == "string" else word

    def _values(self, closing: str) -> list[Any]:
        return [self.value() for _ in self._items(closing)]

    def _items(self, closing: str) -> Iterator[None]:
        """Stops before each item, for the caller to read it."""
        while not self._takes(closing):
            yield
            if not self._takes(","):
                self._expect(closing)
                return

    def _next(self) -> tuple[str, str]:
        token: Any = _TOKEN.match(self._text, self.end)
        self.end = token.end()
        return token.lastgroup, token[token.lastgroup]

    def _takes(self, *words: str) -> bool:
        start = self.end
        for word in words:
            if self._next()[1] != word:
                self.end = start
                return False
        return True

    def _expect(self, *words: str) -> None:
        if not self._takes(*words):
            raise ValueError(words)


def _constructed(kind: str, value: Any = None, *more: Any) -> Any:
    if more:  # such as a date in the reader's own time zone
        return None
    if kind == "Date" and isinstance(value, int | float):
        return datetime.fromtimestamp(value / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if kind == "Map":
        return {str(key): inner for key, inner in value or () if isinstance(key, str | int)}
    return value if kind in ("Date", "Set", "URL") else None


def _unquote(quoted: str) -> str:
    def unescape(match: re.Match[str]) -> str:
        code = match[1] or match[2] or match[3]
        return chr(int(code, 16)) if code else _ESCAPED.get(match[4], match[4])

    return _ESCAPE.sub(unescape, quoted[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
