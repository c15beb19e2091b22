"""Writing Python. Text from a wrapper enters exported code through `literal` and `identifier`, and in no other way."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass

LINE_LENGTH = 120  # that of the helpers, which are copied as they stand
INDENT = "    "
_MAX_NAME = 30  # a variable named for a field needs only enough of it to be recognised


@dataclass(frozen=True)
class Code:
    """An expression: plain source or, with arguments, a call that can be broken over lines."""

    head: str
    arguments: tuple["Code", ...] = ()

    def then(self, function: str, *arguments: "Code | str") -> "Code":
        """A call with this as its first argument or, if the function is named `.method`, as its object."""
        rest = tuple(Code(each) if isinstance(each, str) else each for each in arguments)
        return Code(f"{self}{function}", rest) if function.startswith(".") else Code(function, (self, *rest))

    def __str__(self) -> str:
        return f"{self.head}({', '.join(map(str, self.arguments))})" if self.arguments else self.head


def literal(value: str | int) -> str:
    """A value as Python source on one line: in double quotes where that needs no escape, and raw where it helps."""
    if not isinstance(value, str):
        return repr(value)
    quote = "'" if value.count('"') > value.count("'") else '"'
    if "\\" in value and value.isprintable() and quote not in value and not value.endswith("\\"):
        return f"r{quote}{value}{quote}"
    escaped = value.replace("\\", "\\\\").replace(quote, "\\" + quote)
    return quote + "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in escaped) + quote


def identifier(text: str, suffix: str, taken: Container[str]) -> str:
    """An unused name made of the ASCII words of a text. The suffix keeps it clear of keywords and helpers."""
    words = "_".join(re.findall(r"[a-z][a-z0-9]*", text.lower()))[:_MAX_NAME].rstrip("_") or "field"
    name, count = f"{words}_{suffix}", 1
    while name in taken:
        count += 1
        name = f"{words}_{count}_{suffix}"
    return name


def indented(lines: Sequence[str]) -> list[str]:
    return [INDENT + line if line else line for line in lines]


def lay_out(lead: str, code: Code, tail: str, depth: int) -> list[str]:
    """An expression between two texts, broken at its brackets until it fits. A selector is always kept whole."""
    if _fits(line := f"{lead}{code}{tail}", depth) or not code.arguments:
        return [line]
    inside = [", ".join(map(str, code.arguments))]
    if not _fits(inside[0], depth + 1):
        comma = "," if len(code.arguments) > 1 else ""
        inside = [line for argument in code.arguments for line in lay_out("", argument, comma, depth + 1)]
    return [f"{lead}{code.head}(", *indented(inside), f"){tail}"]


def lay_out_chain(lead: str, operator: str, operands: Sequence[Code], tail: str, depth: int) -> list[str]:
    """Expressions joined by `and` or `or`: on one line, or else each on its own."""
    if len(operands) == 1:
        return lay_out(lead, operands[0], tail, depth)
    if _fits(line := lead + f" {operator} ".join(map(str, operands)) + tail, depth):
        return [line]
    inside = [lay_out(f"{operator} " if n else "", operand, "", depth + 1) for n, operand in enumerate(operands)]
    return [f"{lead}(", *indented([line for lines in inside for line in lines]), f"){tail}"]


def _fits(line: str, depth: int) -> bool:
    return len(INDENT) * depth + len(line) <= LINE_LENGTH
