"""Small charts as inline SVG, coloured by the page's style."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from datapro.store.runs import StoredRun
from datapro_expectations.reports.wording import tone

SLOTS = 20  # runs in a trend
_STEP, _WIDTH, _HEIGHT = 10, 8, 40
_LEAST_HEIGHT = 3  # so that a run with nothing still shows


class Bar(NamedTuple):
    """One run in a trend. `height` is from 0 to 1."""

    height: float
    status: str


def trend(bars: Sequence[Bar | None], description: str) -> Markup:
    """A bar for each run, the latest on the right. None leaves a gap."""
    paths: dict[str, str] = {}
    for slot, bar in enumerate([*[None] * SLOTS, *bars][-SLOTS:]):
        colour = tone(bar.status) if bar else "none"
        paths[f"track {colour}"] = paths.get(f"track {colour}", "") + _column(slot, _HEIGHT)
        if bar:
            paths[colour] = paths.get(colour, "") + _column(slot, max(_LEAST_HEIGHT, round(bar.height * _HEIGHT)))
    drawn = Markup().join(Markup('<path class="{}" d="{}"/>').format(*path) for path in paths.items())
    return Markup(
        '<svg class="trend" viewBox="0 0 {} {}" preserveAspectRatio="none" role="img" aria-label="{}">{}</svg>'
    ).format(SLOTS * _STEP - _STEP + _WIDTH, _HEIGHT, description, drawn)


def rows_trend(runs: Sequence[StoredRun]) -> Markup:
    """The size of each run, oldest first."""
    most = max((run.rows or 0 for run in runs), default=0) or 1
    return trend([Bar((run.rows or 0) / most, run.status) for run in runs], "Rows in each run")


def _column(slot: int, height: int) -> str:
    return f"M{slot * _STEP} {_HEIGHT}v-{height}h{_WIDTH}v{height}z"
