"""What the flows return, and the state in which each ends."""

from collections.abc import Sequence
from dataclasses import dataclass

from datapro.errors import DataProError
from datapro.wording import counted, listed


@dataclass(frozen=True, kw_only=True)
class RepairReport:
    """What maintenance did. Without a repair, the summary says why none was tried."""

    summary: str
    repair: int | None = None
    state: str | None = None
    page: str | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class SourceReport:
    """One source's run, in plain values that can travel between machines. The rest is in the store."""

    source: str
    status: str  # "pass", "fail", "inconclusive", or "error" when it could not be checked
    summary: str
    run: int | None = None
    failed_fields: tuple[str, ...] = ()
    fault: str | None = None  # why it could not be checked, or not be published
    page: str | None = None
    warnings: tuple[str, ...] = ()
    maintenance: RepairReport | None = None


class RunFailed(DataProError):
    """A source returned bad data, or could not be checked. `reports` has every source of the run."""

    def __init__(self, message: str, reports: Sequence[SourceReport] = ()) -> None:
        super().__init__(message)
        self.reports = list(reports)


class RunDropped(DataProError):
    """A deployment's run fell due while the one before it was at work."""


def failure_of(reports: Sequence[SourceReport]) -> tuple[str, RunFailed] | None:
    """The name of the failed state that these reports call for, with its error."""
    bad = [report for report in reports if report.status == "fail"]
    faulty = [report for report in reports if report.fault]
    if not (bad or faulty):
        return None
    if len(reports) == 1:
        message = f"{reports[0].source}: {reports[0].fault or reports[0].summary}"
    else:
        groups = (("returned bad data", bad), ("could not be checked or published", faulty))
        told = [f"{listed((one.source for one in group), 10)} {words}" for words, group in groups if group]
        message = f"Of {counted(len(reports), 'source')}, {'; '.join(told)}."
    return "CannotCheck" if faulty else "BadData", RunFailed(message, reports)
