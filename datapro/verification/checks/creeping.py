"""Blanks, or one value, in a few more rows with each run. No single step is large enough to fail."""

from collections.abc import Callable, Iterator

from datapro.verification.baseline.observations import Observation
from datapro.verification.checks.inputs import ColumnRun
from datapro.verification.checks.stuck import SameText
from datapro.verification.finding import Finding, Severity, contrast
from datapro.verification.row_rules import Blank
from datapro.verification.statistics import STEADY_TREND, trend
from datapro.wording import counted, quoted

_FEWEST_RUNS = 6  # in a row: chance orders so many once in 700 times
_FEWEST_ROWS = 5
_STRAY = 0.01  # of the rows, in the accepted runs; what was commoner comes and goes
_NOTABLE, _FAULTY = 0.04, 0.07


def creeping(new: ColumnRun) -> Iterator[Finding]:
    field, column = new.field, new.reading.column
    runs = [*field.recent, new.reading.observation]

    def severity_of(count: Callable[[Observation], int]) -> Severity | None:
        if new.anchor or len(runs) < _FEWEST_RUNS or any(count(run) > _STRAY * run.rows for run in field.accepted):
            return None
        shares = [count(run) / max(1, run.rows) for run in runs]
        reach = shares[-1] / new.budget.effect
        if count(runs[-1]) < _FEWEST_ROWS or reach < _NOTABLE or trend(shares) < STEADY_TREND:
            return None
        return "critical" if reach >= _FAULTY else "warning"

    def found(rows: int, what: str, severity: Severity, rule: Blank | SameText) -> Finding:
        told = f"{rows:,} of {counted(column.rows, 'row')} are {what}, after a few more in run after run"
        return contrast("creeping", field.name, told, "hardly any were", severity=severity, rows=rows, rule=rule)

    if severity := severity_of(lambda run: run.rows - run.filled):
        yield found(column.rows - column.filled, "blank", severity, Blank())
    elif field.is_all_different and (severity := severity_of(lambda run: max(0, run.commonest - 2))):
        value, rows = column.commonest
        yield found(rows, quoted(value), severity, SameText(value))
