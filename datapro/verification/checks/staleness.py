"""A source that used to change, and now gives the same rows run after run."""

from collections.abc import Iterator

from datapro.verification.checks.inputs import TableRun
from datapro.verification.finding import Finding, contrast
from datapro.wording import counted

_STALE_CHANCE = 0.07  # two unchanged runs in a row reach this after three runs that all changed


def stale(new: TableRun) -> Iterator[Finding]:
    cadence, now = new.whole.cadence, new.now
    if now.fingerprint != cadence.history[-1].fingerprint or cadence.changes < 2:
        return
    still, chances = cadence.still + 1, cadence.runs - 1 - cadence.still
    unchanged = (chances - cadence.changes + 1) / (chances + 2)
    if still >= max(2, cadence.longest_still + 1) and unchanged**still < _STALE_CHANCE:
        found = f"the last {still + 1} runs have had the same rows"
        expected = f"the rows changed in {cadence.changes} of {counted(chances, 'run')}"
        yield contrast("stale", None, found, expected, severity="warning", rows=now.rows)
