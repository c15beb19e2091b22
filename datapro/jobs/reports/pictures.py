"""What the small charts show: runs over time, and how numbers and dates are spread."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from datapro.store.runs import StoredRun
from datapro.verification.baseline.orders import size_of
from datapro.wording import counted

SLOTS = 20  # runs in a trend
_BINS = 30
_WIDE = 100  # values that span more than this factor need a logarithmic scale


class Bar(NamedTuple):
    """One run in a trend. `height` is from 0 to 1."""

    run: StoredRun
    height: float
    status: str
    told: str


class Series(NamedTuple):
    heights: list[float]  # from 0 to 1
    median: str


class Spread(NamedTuple):
    """Two histograms on one scale, whose ends are values as they were written."""

    expected: Series
    observed: Series
    lowest: str
    highest: str
    is_logarithmic: bool


def rows_trend(runs: Sequence[StoredRun]) -> list[Bar]:
    """The size of each run."""
    most = max((run.rows or 0 for run in runs), default=0) or 1
    sizes = ("not checked" if run.rows is None else counted(run.rows, "row") for run in runs)
    return [Bar(run, (run.rows or 0) / most, run.status, size) for run, size in zip(runs, sizes, strict=True)]


def spread_of(expected: Mapping[str, int], observed: Mapping[str, int], kind: str) -> Spread | None:
    """From two samples of texts with their counts. None unless each has some of this kind, and they vary."""
    sides = [_sized(sample, kind) for sample in (expected, observed)]
    both = sorted(sides[0] + sides[1])
    if not all(sides) or both[0][0] == both[-1][0]:
        return None
    (low, lowest), (high, highest) = both[0], both[-1]
    is_logarithmic = kind != "date" and low > 0 and high > _WIDE * low
    edges = (np.geomspace if is_logarithmic else np.linspace)(low, high, _BINS + 1)
    shares = [np.histogram(np.clip([size for size, _ in one], *edges[[0, -1]]), edges)[0] / len(one) for one in sides]
    series = (
        Series((share / share.max()).tolist(), one[len(one) // 2][1]) for share, one in zip(shares, sides, strict=True)
    )
    return Spread(next(series), next(series), lowest, highest, is_logarithmic)


def _sized(sample: Mapping[str, int], kind: str) -> list[tuple[float, str]]:
    sizes = ((size_of(text, kind), text) for text in sample)
    return sorted(pair for pair in sizes if math.isfinite(pair[0]) for _ in range(sample[pair[1]]))
