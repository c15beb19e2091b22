"""Cells that have gone blank, and values in a field that had none."""

from collections.abc import Iterator, Sequence

from datapro.verification.baseline.observations import Observation
from datapro.verification.checks.inputs import ColumnRun
from datapro.verification.finding import Finding, Severity, contrast
from datapro.verification.row_rules import Blank
from datapro.verification.statistics import DriftPrior, Fraction, has_risen, pooled
from datapro.verification.table.column import Column
from datapro.wording import counted, portion

_BLANKS = DriftPrior(drift=1 / 60, mixing=0.15, pseudocount=0.05, effect=0.12, damping=1.0)
_NEARLY_ALWAYS_FILLED = 0.1
_ALL_BUT_STRAYS = 0.99
_STEADY_RUNS, _STEADY_SIZE = 3, 1.05  # where sizes vary by more, a larger run says nothing of which rows are new
_MOST_GROWTH = 1.5


def blanks(new: ColumnRun) -> Iterator[Finding]:
    name, past, column, strictness = new.field.name, new.past, new.reading.column, new.strictness
    before, now = [run.blank for run in past], Fraction(column.rows - column.filled, column.rows)
    usual = pooled(before).share
    if new.anchor and usual > _NEARLY_ALWAYS_FILLED:  # over months, an optional field comes and goes
        return
    # A field that was often blank can still be lost: what counts then is how many values should have come.
    is_lost = not column.filled and all(run.filled for run in past) and _should_have_come(before, column.rows)
    has_more = has_risen(before, now, _BLANKS, strictness)
    if any(run.dashes for run in past) and now.share < _ALL_BUT_STRAYS:
        # The site writes a dash where it has no data, and how often follows what is listed. A scraper leaves nothing.
        empty_before = [Fraction(run.rows - run.filled - run.dashes, run.rows) for run in past]
        is_lost = has_risen(empty_before, Fraction(now.part - column.dashes, column.rows), _BLANKS, strictness)
    else:
        is_lost = is_lost or has_more
    is_lost = is_lost and not _are_newcomers(past, column)
    if is_lost or has_more:
        severity: Severity = "critical" if is_lost else "warning"
        found = f"{column.rows - column.filled:,} of {counted(column.rows, 'row')} are blank"
        found += f", {column.dashes:,} of them with a dash" if column.dashes else ""
        expected, rows = f"{portion(usual)} were blank", int(now.part)
        yield contrast("blank_values", name, found, expected, severity=severity, rows=rows, rule=Blank())
    elif usual == 1 and column.filled:
        found = f"{column.filled:,} of {counted(column.rows, 'row')} have a value"
        examples, expected = column.sample.items(), "the field was always blank"
        yield contrast("new_field", name, found, expected, severity="info", examples=examples, rows=column.filled)


def _are_newcomers(past: Sequence[Observation], column: Column) -> bool:
    """Whether a table of a steady size has grown a little, and gained values too. Then no row has lost one."""
    sizes = [run.rows for run in past[-_STEADY_RUNS:]]
    is_steady = len(sizes) == _STEADY_RUNS and max(sizes) <= _STEADY_SIZE * min(sizes)
    return is_steady and past[-1].filled < column.filled and column.rows <= _MOST_GROWTH * sizes[-1]


def _should_have_come(blanks: list[Fraction], rows: int) -> bool:
    """A field filled in a fifth of rows is a fixture. A rarer one comes and goes, unless many runs say otherwise."""
    filled = pooled(blanks).rest
    return filled.share * rows >= 10 and filled.part >= 10 and (filled.share >= 0.2 or len(blanks) >= 3)
