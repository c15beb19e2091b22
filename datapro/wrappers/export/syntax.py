"""Writing Python. Text from a wrapper enters exported code through `literal` and `identifier`, and in no other way."""

import re
import unicodedata
from collections.abc import Container, Sequence
from typing import NamedTuple

LINE_LENGTH = 120  # that of the helpers, which are copied as they stand
INDENT = "    "
_MAX_NAME = 30  # a variable named for a field needs only enough of it to be recognised


class Call(NamedTuple):
    """One step of a pipeline. It takes the step before as its first argument or, if named `.method`, as its object."""

    function: str
    arguments: tuple[str, ...] = ()

    def after(self, value: str) -> "Call":
        if self.function.startswith("."):
            return Call(value + self.function, self.arguments)
        return Call(self.function, (value, *self.arguments))

    def __str__(self) -> str:
        return f"{self.function}({', '.join(self.arguments)})"


class Pipeline(NamedTuple):
    """An expression, and the calls that it goes through in turn."""

    start: str
    calls: tuple[Call, ...] = ()

    def then(self, function: str, *arguments: str) -> "Pipeline":
        return Pipeline(self.start, (*self.calls, Call(function, arguments)))

    def __str__(self) -> str:
        value = self.start
        for call in self.calls:
            value = str(call.after(value))
        return value


def literal(value: str | int) -> str:
    """A value as Python source on one line: in double quotes where that needs no escape, and raw where it helps."""
    if not isinstance(value, str):
        return repr(value)
    quote = "'" if value.count('"') > value.count("'") else '"'
    if "\\" in value and value.isprintable() and quote not in value and not value.endswith("\\"):
        return f"r{quote}{value}{quote}"
    return quote + printable(value.replace("\\", "\\\\").replace(quote, "\\" + quote)) + quote


def printable(text: str) -> str:
    """The text with line breaks, terminal escapes and invisible characters written out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def identifier(pattern: str, text: str, taken: Container[str]) -> str:
    """An unused name made of a pattern such as `read_{}` and the ASCII words of a text."""
    words = "_".join(re.findall(r"[a-z][a-z0-9]*", text.lower()))[:_MAX_NAME].rstrip("_") or "field"
    name, count = pattern.format(words), 1
    while name in taken:
        count += 1
        name = pattern.format(f"{words}_{count}")
    return name


def fits(line: str, depth: int) -> bool:
    width = sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line)
    return len(INDENT) * depth + width <= LINE_LENGTH


def indented(lines: Sequence[str]) -> list[str]:
    return [INDENT + line if line else line for line in lines]


def statements(lead: str, pipeline: Pipeline, depth: int) -> list[str]:
    """The lines that compute a pipeline and end in `lead`, such as `x = `: nested calls, as far as a line has room."""
    if not pipeline.calls:
        return [lead + pipeline.start]
    lines: list[str] = []
    current = pipeline.calls[0].after(pipeline.start)
    for n, call in enumerate(pipeline.calls[1:], 2):
        nested = call.after(str(current))
        if not fits((lead if n == len(pipeline.calls) else "found = ") + str(nested), depth):
            lines += wrapped("found = ", current, depth)
            nested = call.after("found")
        current = nested
    return lines + wrapped(lead, current, depth)


def wrapped(lead: str, call: Call, depth: int) -> list[str]:
    """A call on one line, or else with an argument on each."""
    if fits(lead + str(call), depth):
        return [lead + str(call)]
    return [f"{lead}{call.function}(", *indented([f"{argument}," for argument in call.arguments]), ")"]


def excuse_long_lines(lines: Sequence[str]) -> list[str]:
    """A selector is kept whole, so that it can be searched for, even where a linter would have it broken."""
    return [line if fits(line, 0) or " " not in line.strip() else f"{line}  # noqa: E501" for line in lines]
