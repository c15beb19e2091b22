"""Scraped text, shares and counts as they are shown to people."""

import difflib
from collections.abc import Iterable
from html import escape

_LONGEST_SHOWN = 80
EXAMPLES = 3


def printable(text: str) -> str:
    """The text with control characters spelled out, so that it cannot steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def shortened(text: str, limit: int = _LONGEST_SHOWN) -> str:
    """The text, without its middle if it is long: both ends matter to a format."""
    return text if len(text) <= limit else f"{text[: limit * 3 // 5]}…{text[-(limit * 2 // 5 - 1) :]}"


def quoted(text: str) -> str:
    return f'"{printable(shortened(text))}"'


def percent(share: float) -> str:
    """A share that is never rounded to none or to all."""
    if 0 < share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def portion(share: float) -> str:
    """A share as the subject of a clause: `none`, `12%` or `all`."""
    return {0.0: "none", 1.0: "all"}.get(round(share, 9)) or percent(share)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float) -> str:
    """A measurement to about three figures."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"


def listed(names: Iterable[str], limit: int = 4) -> str:
    """`a, b and c`, cut short with a count."""
    names = list(names)
    if len(names) > limit:
        names = [*names[: limit - 1], f"{len(names) - limit + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def commonest_texts(counted_texts: Iterable[tuple[str, int]]) -> tuple[str, ...]:
    """A few examples, the most frequent first."""
    ranked = sorted(counted_texts, key=lambda pair: -pair[1])
    return tuple(dict.fromkeys(shortened(text, 200) for text, _ in ranked[:EXAMPLES]))


def suggest(word: object, choices: tuple[str, ...]) -> str:
    close = difflib.get_close_matches(str(word), choices, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Use one of: {', '.join(choices)}."


def html_table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    """A table for a notebook, with every cell escaped. The classes stop MathJax from reading prices as formulas."""

    def line(tag: str, cells: Iterable[str]) -> str:
        opening = f'<{tag} style="text-align:left;white-space:pre-wrap">'
        return "<tr>" + "".join(f"{opening}{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = line("th", header) + "".join(line("td", row) for row in rows)
    return f'<table class="tex2jax_ignore mathjax_ignore">{body}</table>'
