"""Codes: short values of few shapes, such as article numbers."""

import re
from collections.abc import Sequence

_RUN = re.compile(r"\d+|[A-Z]+(?![a-z])|[^\W\d_]+|.")
_MAX_CODE = 40  # characters in a value whose shape is spelt out as a regular expression
_LONGEST_CODE = 64
_MOST_SHAPES = 3
_RAREST_SHAPE = 1 / 12  # of the values; a rarer one is an exception
_COVERED = 0.6  # of the values must have one of the shapes


def is_code(text: str) -> bool:
    """Whether a value is short, in at most three parts, and at least a quarter digits."""
    return len(text) <= _LONGEST_CODE and text.count(" ") <= 2 and sum(map(str.isdecimal, text)) >= len(text) / 4


def are_digit_codes(texts: list[str]) -> bool:
    """Postcodes, article and telephone numbers: padded with zeros, or long and all of one width."""
    if not all(map(str.isdecimal, texts)):
        return False
    widths = set(map(len, texts))
    # Unix times, in seconds or their thousandths, are numbers: one can turn into the other.
    are_times = all(len(text) in (10, 13, 16, 19) and text[0] == "1" for text in texts)
    is_long = len(widths) == 1 and min(widths) >= 8 and not are_times
    return is_long or any(len(text) > 1 and text[0] == "0" for text in texts)


def code_regex(values: Sequence[str]) -> str | None:
    """A regular expression that finds such values in a longer text, if they are of a few shapes."""
    shapes: dict[tuple[str, ...], list[list[str]]] = {}
    for value in values:
        if len(value) <= _MAX_CODE:
            runs = _RUN.findall(value)
            shapes.setdefault(tuple(map(_kind_of_run, runs)), []).append(runs)
    common = sorted(shapes.items(), key=lambda pair: -len(pair[1]))[:_MOST_SHAPES]
    common = [pair for pair in common if len(pair[1]) >= _RAREST_SHAPE * len(values)]
    if sum(len(runs) for _, runs in common) < _COVERED * len(values):
        return None
    spelt = [
        "".join(_spell_run(kind, column) for kind, column in zip(shape, zip(*runs, strict=True), strict=True))
        for shape, runs in sorted(common, key=lambda pair: -len(pair[0]))
    ]
    return rf"(?<![\w.-])(?:{'|'.join(spelt)})(?!\w|[.,]\d)" if spelt[1:] else rf"(?<![\w.-]){spelt[0]}(?!\w|[.,]\d)"


def escape(text: str) -> str:
    """The text as a regular expression that matches only itself, escaping no more than it must."""
    return re.sub(r"([\\.^$*+?{}\[\]|()])", r"\\\1", text)


def _kind_of_run(run: str) -> str:
    return r"\d" if run.isdigit() else "[A-Z]" if run.isupper() and run.isascii() else "a" if run.isalpha() else run


def _spell_run(kind: str, column: tuple[str, ...]) -> str:
    if kind == "a":
        return column[0] if len(set(column)) == 1 else r"[^\W\d]+"
    if kind == r"\d":
        # Counters gain digits; a long number that lost several is another number.
        shortest = min(map(len, column))
        return rf"\d{{{shortest - 1},}}" if shortest > 3 else r"\d+"
    return "[A-Z]+" if kind == "[A-Z]" else escape(kind)
