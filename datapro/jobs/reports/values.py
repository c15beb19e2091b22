"""A scraped value as a page shows it: as it really was, and with its fault in sight."""

import re

import pandas as pd
from markupsafe import Markup, escape

from datapro.jobs.reports.wording import shortened, shown
from datapro.patterns.debris import find_debris
from datapro.records import cell_text
from datapro.sampling import shared_start
from datapro.secrets import MASK, redact

_AROUND = 40  # characters on each side of a fault, so that a value fits two lines of a table
_LONGEST = 120
_FEWEST_SHARED = 8  # characters; two values that share less have nothing to do with each other
_CUT_OFF = re.compile(r"(?:…|\.\.\.)\s*$")
_WEB_ADDRESS = re.compile(r"https?://[!-~]{1,1000}")
# Some scripts and emoji need a joiner between their letters.
_PIECES = re.compile(r"(?<=[^\x00-\x7f])[\u200c\u200d](?=[^\x00-\x7f])|(?P<edge>^ +| +$)|(?P<other>[^ -~])")


def value(cell: object, beside: str | None = None, limit: int = _LONGEST) -> Markup:
    """`beside` is the same item's value in another run."""
    if isinstance(cell, str) and cell:
        text = redact(cell)
    elif not (text := redact(cell_text(cell))):
        return Markup('<i class="blank">{}</i>').format(blank_name(cell))
    if (span := _fault_in(text, redact(beside or ""))) is None:
        return Markup('<code dir="auto">{}</code>').format(_spelled(shortened(text, limit)))
    start, end = span
    around = _AROUND if len(text) > limit else limit
    before = text[:start] if start <= around else f"…{text[start - around : start]}"
    after = text[end:] if len(text) - end <= around else f"{text[end : end + around]}…"
    parts = (_spelled(part, edges=False) for part in (before, shortened(text[start:end], 2 * around), after))
    return Markup('<code dir="auto">{}<mark>{}</mark>{}</code>').format(*parts)


def blank_name(cell: object) -> str:
    """What a cell without any text held."""
    if cell is pd.NA:
        return "no such field"
    return "null" if cell is None else "empty text" if isinstance(cell, str) else shown(cell)[:_AROUND]


def address(url: object, words: str = "") -> Markup:
    """A link to a page of the site. What is no plain web address, or has lost a secret, is only shown."""
    text = shown(url or "")
    label = escape(words or shortened(text.partition("://")[2] or text, 60))
    if not _WEB_ADDRESS.fullmatch(text) or MASK in text or "\\" in text:
        return Markup("<bdi>{}</bdi>").format(shortened(text, 60)) if text else Markup()
    return Markup('<a class="out" href="{}" rel="noreferrer">{}</a>').format(text, label)


def _fault_in(text: str, other: str) -> tuple[int, int] | None:
    if found := find_debris(text):
        return found.span()
    if other and other != text:
        start = shared_start([text, other])
        end = shared_start([text[start:][::-1], other[start:][::-1]])
        if start + end >= _FEWEST_SHARED:
            return start, len(text) - end
    if len(text) > _LONGEST:
        unseen = (piece for piece in _PIECES.finditer(text) if piece["other"] and not piece[0].isprintable())
        if found := next(unseen, None) or _CUT_OFF.search(text):
            return found.span()
    return None


def _spelled(text: str, *, edges: bool = True) -> Markup:
    parts, start = [], 0
    for piece in _PIECES.finditer(text):
        if (edges and piece["edge"]) or (piece["other"] and not piece[0].isprintable()):
            spelling = "␣" * len(piece[0]) if piece["edge"] else ascii(piece[0])[1:-1]
            parts += [escape(text[start : piece.start()]), Markup('<i dir="ltr">{}</i>').format(spelling)]
            start = piece.end()
    return Markup().join([*parts, escape(text[start:])])
