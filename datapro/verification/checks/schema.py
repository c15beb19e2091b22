"""Fields that are gone or new, and settings for a field that does not exist."""

from collections.abc import Iterator
from difflib import get_close_matches

from datapro.verification.checks.inputs import TableRun
from datapro.verification.finding import Finding, Severity, contrast
from datapro.verification.row_rules import Blank
from datapro.verification.table.table import fold_name
from datapro.verification.tuning import EVERY_FIELD
from datapro.wording import commonest_texts, counted, listed


def required_fields(new: TableRun) -> list[str]:
    return [name for name, field in new.columns.items() if field.kind != "empty" and not new.settings.ignores(name)]


def missing_field(name: str, found: str, rows: int, severity: Severity = "critical") -> Finding:
    return contrast("missing_field", name, found, "it had values", severity=severity, rows=rows, rule=Blank())


def changed_fields(new: TableRun) -> Iterator[Finding]:
    table, settings = new.table, new.settings
    added = [name for name, column in table.columns.items() if name not in new.columns and column.filled]
    added = sorted(name for name in added if not settings.ignores(name))
    is_foreign = added and not any(table.column(name).filled for name in new.columns)  # such as an API's error
    for name in required_fields(new):
        # JSON leaves out a field that CSV leaves blank, so the two are judged alike.
        as_blank = [] if name in table.columns else new.column_findings(name)
        blank = next((finding for finding in as_blank if finding.code == "blank_values"), None)
        if is_foreign or blank:
            hint = f" (new: {listed(added)})" if added else ""
            yield missing_field(name, f"the field is gone{hint}", table.rows, blank.severity if blank else "critical")
    for name in added:
        column = table.columns[name]
        found = f"a new field has values in {column.filled:,} of {counted(table.rows, 'row')}"
        examples = commonest_texts(list(column.sample.items()))
        message = f"{found.capitalize()}. It is not checked until the run is accepted."
        severity = new.severity_of_news("new_field", name, 1)
        yield Finding("new_field", name, severity, message, "no such field", found, examples, column.filled)


def unknown_tunings(new: TableRun) -> Iterator[Finding]:
    table, settings = new.table, new.settings
    known = set(map(fold_name, [EVERY_FIELD, *new.columns, *table.columns]))
    for name in sorted(name for name in settings.fields if fold_name(name) not in known):
        close = "".join(f" Did you mean {field!r}?" for field in get_close_matches(name, new.columns, n=1))
        yield Finding(
            "unknown_field", None, "warning", f"The tuning of {name!r} does nothing: it is not a field.{close}"
        )
