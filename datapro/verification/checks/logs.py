"""What is judged in another way in a log: its gauges rest, have gaps and show states."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

from datapro.verification.baseline.gauges import FEWEST_READINGS, Gauge
from datapro.verification.baseline.runs import RunSummary
from datapro.verification.checks.inputs import ColumnRun, TableRun
from datapro.verification.checks.stuck import SameText
from datapro.verification.finding import Finding, contrast
from datapro.wording import listed, quoted

_NEARLY_ALL = 0.8


def graded_for(gauge: Gauge, finding: Finding) -> Finding:
    if finding.code == "stuck_value":
        return replace(finding, severity="info" if gauge.has_rested else "warning")
    return replace(finding, severity="warning") if finding.code == "blank_values" and gauge.has_gaps else finding


def new_states(new: ColumnRun) -> Iterator[Finding]:
    gauge = new.field.gauge
    if gauge and (states := sorted(gauge.new_states(new.column))):
        found, expected = (
            f"it reads {listed(map(quoted, states))}",
            f"the states were {listed(map(quoted, sorted(gauge.states)))}",
        )
        yield contrast("new_state", new.field.name, found, expected, severity="warning", rule=SameText(states[0]))


def stopped_log(new: TableRun) -> Iterator[Finding]:
    """One gauge may rest. When nearly all do, the scraper reads an old page, or none."""
    gauges = [name for name, field in new.columns.items() if field.gauge and not new.settings.ignores(name)]

    def resting(run: RunSummary) -> float:
        return fmean([run.levels[name] is None for name in gauges if name in run.levels] or [0])

    is_stopped = new.table.rows >= FEWEST_READINGS and resting(new.now) >= _NEARLY_ALL
    if is_stopped and all(resting(run) < _NEARLY_ALL for run in new.whole.cadence.history):
        found = "nearly all of the fields hold one value, or none, in every row"
        yield contrast("log_stopped", None, found, "most of them moved", rows=new.table.rows)
