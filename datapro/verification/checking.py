"""Running the checks that the finding codes name, on one column or on the whole table."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.joined import as_learned
from datapro.verification.baseline.nested import inner_columns
from datapro.verification.baseline.observations import Reading
from datapro.verification.baseline.runs import summarise
from datapro.verification.baseline.table import TableProfile
from datapro.verification.checks.inputs import ColumnRun, TableRun
from datapro.verification.checks.logs import graded_for
from datapro.verification.checks.row_count import no_rows
from datapro.verification.checks.schema import missing_field, required_fields
from datapro.verification.codes import CODES, NESTED_ROWS, code_of
from datapro.verification.evidence import FieldEvidence, evidence_of
from datapro.verification.finding import Finding
from datapro.verification.runs import Run
from datapro.verification.table.column import Column
from datapro.verification.tuning import UNTUNED, Tuning

_ECHO_ROWS = 1.25  # a finding about many more rows than its supposed cause is a fault of its own
# A nested field has no history of runs, which alone could tell these from honest change.
_MOVES = ("scale_changed", "new_values")


class ColumnResult(NamedTuple):
    findings: list[Finding]
    evidence: FieldEvidence


def check_column(
    field: FieldProfile, values: Column | Mapping[str, int], rows: int, settings: Tuning = UNTUNED
) -> ColumnResult:
    """Check a column, or its texts with their counts. Rows that the counts leave out are blank."""
    column = values if isinstance(values, Column) else Column.from_counts(values, rows)
    reading = Reading(field.readings(column), field.prototype)
    found = list(_column_findings(ColumnRun(field, column, reading, settings, anchor=False)))
    for finding in _column_findings(ColumnRun(field, column, reading, settings, anchor=True)) if field.recent else ():
        if finding.severity == "critical":
            message = finding.message.replace("; in the baseline,", "; it crept in, for in the accepted baseline,")
            found.append(replace(finding, message=message))
    found += _nested_findings(field, column, settings) if field.is_list and field.inner else ()
    by_code: dict[str, Finding] = {}
    for finding in found:
        # One finding for each code: the first, unless a later one is graver.
        if by_code.setdefault(finding.code, finding).severity != "critical" and finding.severity == "critical":
            by_code[finding.code] = finding
    found = [graded_for(field.gauge, finding) if field.gauge else finding for finding in by_code.values()]
    return ColumnResult(_without_echoes(settings.applied(found)), evidence_of(field, reading))


def check_table(
    columns: Mapping[str, FieldProfile], whole: TableProfile, run: Run, settings: Tuning = UNTUNED
) -> list[Finding]:
    """Everything that `Profile.verify` finds beyond the checks of the columns that are there."""
    table = as_learned(run.table, columns, whole.items)

    @cache
    def column_findings(name: str) -> list[Finding]:
        return check_column(columns[name], table.column(name), table.rows, settings).findings

    now = summarise(run, table, whole.content_fields, whole.key)
    new = TableRun(columns, whole, table, now, settings, column_findings)
    if not table.rows:
        graded = settings.applied(no_rows(whole.cadence, whole.is_incremental))
        if graded and graded[0].severity == "critical":
            graded += settings.applied(missing_field(name, "the run has no rows", 0) for name in required_fields(new))
        return graded
    for code in CODES.values():
        new.found.extend(list(code.table_check(new)) if code.table_check else ())
    return settings.applied(new.found)


def _column_findings(new: ColumnRun) -> Iterator[Finding]:
    if not new.is_accepted:
        for code in CODES.values():
            yield from code.column_check(new) if code.column_check else ()


def _nested_findings(field: FieldProfile, column: Column, settings: Tuning) -> Iterator[Finding]:
    """Each field of the nested rows is checked as a column of its own."""
    rows, columns = inner_columns(column.sample)
    faults = {}
    for name, inner in field.inner.items() if rows else ():
        called = f"{field.name}.{name}"
        if not settings.ignores(called):
            findings = check_column(replace(inner, name=called), columns.get(name, {}), rows, settings).findings
            if fault := next((f for f in findings if f.severity == "critical" and f.code not in _MOVES), None):
                faults[name] = fault
    if faults:
        first = next(iter(faults.values()))
        message = " ".join(f"In the nested rows, {name}: {one.message}" for name, one in faults.items())
        yield replace(first, code=NESTED_ROWS, field=field.name, message=message, rows=column.filled, rule={})


def _without_echoes(findings: list[Finding]) -> list[Finding]:
    """Leave out what only follows from a more telling finding: a stuck value has a new shape too."""
    causes = [finding for finding in findings if finding.severity == "critical"]
    return [
        finding
        for finding in findings
        if not any(finding.code in code_of(c).explains and finding.rows <= _ECHO_ROWS * c.rows for c in causes)
    ]
