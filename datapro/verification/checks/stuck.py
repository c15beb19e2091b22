"""One value that has taken over a field."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from datapro.patterns.features import value_features
from datapro.patterns.kinds import NUMBER_KINDS
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.observations import Observation, Reading, day_of
from datapro.verification.checks.inputs import ColumnRun
from datapro.verification.finding import Finding, contrast
from datapro.verification.row_rules import CellRule
from datapro.verification.statistics import DriftPrior, Fraction, Strictness, has_risen, pooled
from datapro.verification.table.column import Column
from datapro.wording import percent, portion, quoted

_REPEATS = DriftPrior(drift=1 / 20, mixing=0.1, pseudocount=0.2, effect=0.35, damping=1.0)
_FIRST_REPEATS = replace(_REPEATS, drift=1 / 40, effect=0.2)  # a repeat where there was never one
_RARELY_REPEATED = 0.05
_DOUBT = 30  # a repeat this many times likelier than the budget allows is still worth a warning
_CLUMPED = 0.2  # of rows with one value
_FEWEST_LABELS = 10  # fewer rows may all be of one new kind by chance
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class SameText(CellRule):
    text: str

    def offends(self, cell: str, field: FieldProfile) -> bool:
        return cell == self.text


def stuck_values(new: ColumnRun) -> Iterator[Finding]:
    field, column = new.field, new.reading.column
    # Over months, one label may come to fill a field that has few.
    if column.filled and not (new.anchor and field.kind in ("category", "boolean")):
        yield from _stuck(field, new.past, new.reading, new.strictness)
        if field.kind == "boolean" and column.filled >= _FEWEST_LABELS:
            yield from _inverted(field, column)


def _stuck(
    field: FieldProfile, past: Sequence[Observation], reading: Reading, strictness: Strictness
) -> Iterator[Finding]:
    column = reading.column
    value, count = column.commonest
    before = [Fraction(run.commonest - 1, run.filled - 1) for run in past if run.filled > 1]
    now, usual = Fraction(count - 1, column.filled - 1), pooled(before).share
    if field.kind == "date":
        day, latest = day_of(value), max((run.latest or "" for run in past), default="")
        # A day's new rows rightly share their date, and so does a page of a list in which dates came in clumps.
        if day is None or day > latest or now.share < 1 or usual >= _CLUMPED:
            return
    # Short of filling the field, a repeated value is a fault only where values hardly ever repeated.
    is_varied = usual <= _RARELY_REPEATED and field.kind != "category"
    if now.share < (0.0 if is_varied else 0.95 if usual < _CLUMPED else 1.0):
        return
    prior = _FIRST_REPEATS if usual == 0 and field.kind not in NUMBER_KINDS else _REPEATS
    is_certain = has_risen(before, now, prior, strictness) or _labels_gave_way(field, past, column)
    if is_certain or (is_varied and has_risen(before, now, prior, strictness.shared(_DOUBT))):
        found = f"{count:,} of {column.filled:,} values are {quoted(value)}"
        filled = pooled([Fraction(run.commonest, run.filled) for run in past]).share
        expected = f"the commonest value filled {percent(filled)}"
        finding = contrast("stuck_value", field.name, found, expected, examples=[(value, count)], rows=count)
        yield replace(finding, severity="critical" if is_certain else "warning", rule=SameText(value).to_dict())


def _labels_gave_way(field: FieldProfile, past: Sequence[Observation], column: Column) -> bool:
    """Whether one label that was never seen fills a field in which most runs had several."""
    if field.is_list or len(column.keys) > 1 or column.filled < _FEWEST_LABELS:
        return False
    value = column.commonest[0]
    if field.kind == "category":
        is_new = field.labels.isdisjoint(value_features(field.prototype, value)["value"])
    else:  # a few rows of labels are learned as text
        is_new = field.kind == "text" and value not in field.sample and all(2 * r.commonest >= r.filled for r in past)
    return is_new and 2 * sum(run.distinct > 1 for run in past) > len(past)


def _inverted(field: FieldProfile, column: Column) -> Iterator[Finding]:
    """Only a warning: at night, every shop that was open is closed."""
    value, count = column.commonest
    before = Fraction(field.sample.get(value, 0), sum(field.sample.values())).share
    if before <= 1 - _NEARLY_ALL and count >= _NEARLY_ALL * column.filled:
        found, expected = f"{count:,} of {column.filled:,} values are {quoted(value)}", f"{portion(before)} were"
        yield contrast("stuck_value", field.name, found, expected, severity="warning", rows=count, rule=SameText(value))
