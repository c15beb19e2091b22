"""What a check is given: one column of a run, or the whole run."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from datapro.verification.baseline.changes import Change
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.observations import Observation, Reading
from datapro.verification.baseline.runs import RunSummary
from datapro.verification.baseline.table import TableProfile, news_key
from datapro.verification.finding import Finding, Severity
from datapro.verification.statistics import Strictness
from datapro.verification.table.column import Column
from datapro.verification.table.table import Table
from datapro.verification.tuning import Tuning

TABLE_BUDGET = 0.2  # of a run's chance of a false alarm; the fields share the rest
_SIDE_TESTS = 1 / 5  # of a field's error budget, for each test but those of the features


@dataclass(frozen=True)
class ColumnRun:
    """A column against all its past runs, or with `anchor` against the accepted runs alone, to see what crept in.

    `reading` is of the rows that are judged, which for a gauge may be fewer than the whole `column`.
    """

    field: FieldProfile
    column: Column
    reading: Reading
    settings: Tuning
    anchor: bool

    @property
    def past(self) -> tuple[Observation, ...]:
        return self.field.accepted if self.anchor else self.field.history

    @property
    def is_accepted(self) -> bool:
        """Whether a past run was just like this one, which is then good by definition."""
        field, (commonest, _) = self.field, self.reading.column.commonest
        # An observation does not say which of a boolean's two values was the commoner.
        is_inverted = field.kind == "boolean" and 2 * field.sample.get(commonest, 0) < sum(field.sample.values())
        return self.reading.observation in self.past and not (is_inverted and self.reading.column.filled)

    @cached_property
    def budget(self) -> Strictness:
        """The field's whole share of the run's chance of a false alarm."""
        return self.settings.strictness(self.field.name).shared(self.field.budget)

    @property
    def strictness(self) -> Strictness:
        """What one test may spend."""
        return self.budget.shared(_SIDE_TESTS)


@dataclass(frozen=True)
class TableRun:
    """`column_findings` checks one field's column. `found` is what the checks before this one found."""

    columns: Mapping[str, FieldProfile]
    whole: TableProfile
    table: Table
    now: RunSummary
    settings: Tuning
    column_findings: Callable[[str], list[Finding]]
    found: list[Finding] = field(default_factory=list)

    @cached_property
    def changes(self) -> Mapping[str, Change]:
        return self.whole.items.changes(self.table)

    def severity_of_news(self, code: str, name: str | None, rows: int) -> Severity:
        """A warning, or a note where the last good run was told of as many rows. It stays until it is accepted."""
        return "info" if rows <= self.whole.announced.get(news_key(code, name), 0) else "warning"

    def is_settled(self, name: str) -> bool:
        """Whether the column has changed as a whole, which fails the run or which the user allows."""
        findings = self.column_findings(name) if name in self.columns else ()
        return any(one.severity == "critical" or self.settings.allows(name, one.code) for one in findings)

    @property
    def strictness(self) -> Strictness:
        """What one test may spend. Tests between fields take half of the table's budget."""
        return self.settings.strictness(None).shared(TABLE_BUDGET / 4)

    @property
    def is_accepted(self) -> bool:
        """Whether this very run was learned from, and so is good by definition."""
        now = self.now.fingerprint, self.now.rows, self.now.pages
        return any((run.fingerprint, run.rows, run.pages) == now for run in self.whole.cadence.anchor)


ColumnCheck: TypeAlias = Callable[[ColumnRun], Iterable[Finding]]
TableCheck: TypeAlias = Callable[[TableRun], Iterable[Finding]]
