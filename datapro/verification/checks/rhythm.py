"""What a run is like at its time of the week or the day."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from statistics import median

from datapro.verification.baseline.runs import RunSummary
from datapro.verification.checks.inputs import TableRun
from datapro.verification.finding import Finding, contrast
from datapro.wording import number

_RHYTHMS = ((7 * 86_400, 3 * 3600), (86_400, 1800))  # a period, and how far from it a run may start, in seconds
_FEWEST_RUNS = 3  # at one time, to say what is usual then
_NEAR, _FAR = math.log10(1.5), math.log10(2.5)  # between two medians


def at_like_times(history: Sequence[RunSummary], now: RunSummary) -> list[RunSummary]:
    """The runs at about this time of the week, or without any, of the day."""
    if now.at is None:
        return []
    at = datetime.fromisoformat(now.at).timestamp()
    ages = [(abs(at - datetime.fromisoformat(run.at).timestamp()), run) for run in dict.fromkeys(history) if run.at]
    for period, slack in _RHYTHMS:
        if alike := [run for age, run in ages if age > slack and abs(math.remainder(age, period)) <= slack]:
            return alike
    return []


def off_rhythm(new: TableRun) -> Iterator[Finding]:
    """A field that is as it always is at another time, and never at this one. Only a warning: it may be a holiday."""
    history = [run for run in new.whole.cadence.history if run.levels]
    alike = at_like_times(history, new.now)
    for name, level in new.now.levels.items() if len(alike) >= _FEWEST_RUNS and not new.is_accepted else ():
        if name not in new.columns or new.settings.ignores(name):
            continue
        usual = [run.levels[name] for run in alike if name in run.levels]
        if len(usual) < _FEWEST_RUNS or any(_distance(level, other) < _FAR for other in usual):
            continue
        similar = [run for run in history if name in run.levels and _distance(level, run.levels[name]) <= _NEAR]
        if any(len(own := at_like_times(history, run)) >= _FEWEST_RUNS - 1 and {*own} <= {*similar} for run in similar):
            sizes = [one for one in usual if one is not None]
            expected = f"at such a time it had {_described(median(sizes) if sizes else None)}"
            found = f"it is as it usually is at another time: {_described(level)}"
            yield contrast("off_rhythm", name, found, expected, severity="warning", rows=new.table.rows)


def _distance(one: float | None, other: float | None) -> float:
    return abs(one - other) if one is not None and other is not None else 0 if one == other else math.inf


def _described(level: float | None) -> str:
    if level is None:
        return "one value or none in all rows"
    return f"values around {number(10**level)}" if level else "varied values"
