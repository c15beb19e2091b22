"""Small charts as inline SVG, coloured by the page's style."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from datapro.store.runs import StoredRun
from datapro.wording import counted
from datapro_expectations.reports.wording import tone

SLOTS = 20  # runs in a trend
_STEP, _WIDTH, _HEIGHT = 10, 8, 40
_LEAST_HEIGHT = 3  # so that a run with nothing still shows


class Bar(NamedTuple):
    """One run in a trend. `height` is from 0 to 1, and `title` shows on pointing at it."""

    height: float
    status: str
    title: str


def trend(bars: Sequence[Bar | None], description: str) -> Markup:
    """A bar for each run, the latest on the right. None leaves a gap."""
    slots = [*[None] * SLOTS, *bars][-SLOTS:]
    gaps = "".join(_column(slot, _HEIGHT) for slot, bar in enumerate(slots) if bar is None)
    drawn = Markup().join(_bar(slot, bar) for slot, bar in enumerate(slots) if bar)
    return Markup(
        '<svg class="trend" viewBox="0 0 {} {}" preserveAspectRatio="none" role="img" aria-label="{}">'
        '<path class="gap" d="{}"/>{}</svg>'
    ).format(SLOTS * _STEP - _STEP + _WIDTH, _HEIGHT, description, gaps, drawn)


def rows_trend(runs: Sequence[StoredRun]) -> Markup:
    """The size of each run, oldest first."""
    most = max((run.rows or 0 for run in runs), default=0) or 1
    sizes = ("not checked" if run.rows is None else counted(run.rows, "row") for run in runs)
    bars = [Bar((r.rows or 0) / most, r.status, f"Run {r.id}: {size}") for r, size in zip(runs, sizes, strict=True)]
    return trend(bars, "Rows in each run")


def _bar(slot: int, bar: Bar) -> Markup:
    filled = _column(slot, max(_LEAST_HEIGHT, round(bar.height * _HEIGHT)))
    group = Markup('<g class="{}"><title>{}</title><path d="{}"/><path d="{}"/></g>')
    return group.format(tone(bar.status), bar.title, _column(slot, _HEIGHT), filled)


def _column(slot: int, height: int) -> str:
    return f"M{slot * _STEP} {_HEIGHT}v-{height}h{_WIDTH}v{height}z"
