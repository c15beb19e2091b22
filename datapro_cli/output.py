"""Printing. Every line passes through here, so that scraped text cannot steer the terminal and no secret shows."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import click

from datapro import progress
from datapro.secrets import redact, redact_all
from datapro.wording import printable

GOOD, BAD_DATA, CANNOT_CHECK, INTERRUPTED = 0, 1, 2, 130
JSON_WANTED = "datapro.json"  # a key of Click's `meta`

_COLOURS = {
    "green": ("pass", "ok", "kept", "repaired", "applied"),
    "red": ("fail", "failing", "error", "critical", "not found", "cannot check", "cannot publish"),
    "yellow": ("inconclusive", "warning", "unsure", "overdue", "proposed"),
}


@dataclass(frozen=True)
class Styled:
    """Part of a line, in the colour of a status, or bold without one."""

    text: str
    status: str | None = None

    def render(self) -> str:
        colour = next((name for name, statuses in _COLOURS.items() if self.status in statuses), None)
        return self.text and click.style(safe(self.text), fg=colour, bold=self.status is None or None)


Part = str | Styled


def badge(status: str) -> Styled:
    return Styled(status, status)


def safe(text: str) -> str:
    return printable(redact(text))


def wants_json() -> bool:
    context = click.get_current_context(silent=True)
    return bool(context and context.meta.get(JSON_WANTED))


def say(*parts: Part) -> None:
    """One line for people. With --json it is left out."""
    if not wants_json():
        _write("".join(map(_render, parts)).rstrip())


def say_lines(text: str, *, indent: str = "") -> None:
    """Text whose line breaks are DataPro's own."""
    for line in text.split("\n"):
        say(indent, line)


def say_table(header: Sequence[str], rows: Iterable[Sequence[Part]], *, indent: str = "") -> None:
    from rich.cells import cell_len

    lines = [[_render(cell) for cell in row] for row in ([*map(Styled, header)], *rows) if row]
    sizes = [[cell_len(click.unstyle(cell)) for cell in line] for line in lines]
    widths = [max(column) for column in zip(*sizes, strict=True)]
    for line, own in zip(lines, sizes, strict=True) if not wants_json() else ():
        padded = (cell + " " * (width - size) for cell, size, width in zip(line, own, widths, strict=True))
        _write((indent + "  ".join(padded)).rstrip())


def report(document: object) -> None:
    """The command's result for programs. Without --json it is left out."""
    if wants_json():
        _write(json.dumps(redact_all(document), indent=2, default=_plain))


def remark(line: str) -> None:
    """For people, beside a result that goes to standard output."""
    click.echo(safe(line), err=True)


def warn(message: str) -> None:
    click.echo(Styled("Warning: ", "warning").render() + safe(message), err=True)


def complain(message: str) -> None:
    click.echo(Styled("Error: ", "error").render() + "\n".join(map(safe, message.rstrip().split("\n"))), err=True)


def error(message: str) -> None:
    """What ends a command."""
    complain(message)
    report({"error": message})


def stop_printing() -> None:
    """The reader has gone, as `head` does."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def progress_bars() -> Iterator[None]:
    """On a terminal, show a bar while the engine counts. It leaves no trace."""
    if not sys.stderr.isatty():
        yield
        return
    from datapro_cli.bars import Bars

    with Bars() as bars, progress.shown_by(bars.track):
        yield


def _render(part: Part) -> str:
    return part.render() if isinstance(part, Styled) else safe(part)


def _write(line: str) -> None:
    try:
        click.echo(line)
    except BrokenPipeError:  # the work goes on, and the exit status still tells how it ended
        stop_printing()


def _plain(value: Any) -> Any:
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return value.tolist() if hasattr(value, "tolist") else str(value)
