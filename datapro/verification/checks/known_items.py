"""Whether known items still have their own values.

When lists are zipped and one lacks a cell, every format is perfect and every later row is wrong. What shows it is that
an item's old value is still in the run, but in another row. That holds in any order of rows.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from datapro.patterns.kinds import TEXT_KINDS
from datapro.patterns.types.quantities import read_quantity
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.items import (
    FEWEST_ITEMS,
    HALF,
    REMEMBERED,
    Change,
    Items,
)
from datapro.verification.checks.swaps import MOST_COMPARED
from datapro.verification.finding import Finding, Severity, contrast
from datapro.verification.row_rules import Culprit, RowRule
from datapro.verification.table.table import Table
from datapro.verification.tuning import UNTUNED, Tuning

_LEAST_DISPLACED = 0.2  # of the recognised items
_LEAST_SWAPPED = 0.1
_STILL_THERE = 0.85  # of the changed items' old values; some leave with the items that left
_CHANCE = 1e-6  # that so many old values are still there only because values repeat
_FEWEST_LABELS = 5  # fewer are states, such as in and out of stock, and items do move between those


@dataclass(frozen=True)
class ChangedItems(RowRule):
    """The remembered items whose value in the field has changed."""

    items: bool = True

    def rows(self, culprit: Culprit) -> NDArray[np.intp]:
        change = culprit.whole.items.changes(culprit.table, culprit.whole.key).get(culprit.name)
        return np.sort(change.rows[change.changed]) if change else np.arange(0)


def item_findings(
    items: Items, table: Table, key: Sequence[str], fields: Mapping[str, FieldProfile], settings: Tuning
) -> Iterator[Finding]:
    """Fields in which known items have the values of another field, or of other rows."""
    changes = {
        name: change
        for name, change in items.changes(table, key).items()
        if change.changed.sum() >= FEWEST_ITEMS and name not in items.trading and not settings.ignores(name)
    }
    swapped = {finding.field: finding for finding in _swapped(changes, table, settings)}
    yield from swapped.values()
    for name, change in changes.items():
        if name not in swapped and not _is_rank(fields[name]) and fields[name].kind != "date":
            yield from _displaced(fields[name], change, table, settings, is_steady=name in items.steady)


def items_after(items: Items, table: Table, key: Sequence[str], fields: Mapping[str, FieldProfile]) -> Items:
    """The memory after a good run. What would have failed that run is normal for this source."""
    if not key or not table.rows or all(_is_rank(fields[name]) for name in key):
        return items
    findings = item_findings(items, table, key, fields, UNTUNED)
    trading = frozenset(str(finding.field) for finding in findings if finding.severity == "critical")
    names = sorted(name for name in table.columns if name in fields and name not in key)[:MOST_COMPARED]
    return items.renewed(table, key, names, trading)


def _is_rank(field: FieldProfile) -> bool:
    """Whether a field may be a place in a list, or a count. Items pass such values on to each other."""
    quantities = [read_quantity(text) for text in field.sample]
    most = 2 * max(run.rows for run in field.history) + REMEMBERED
    return all(q and q.is_whole and not q.is_money and q.size <= most for q in quantities)


def _swapped(changes: Mapping[str, Change], table: Table, settings: Tuning) -> Iterator[Finding]:
    for (one, a), (other, b) in combinations(changes.items(), 2):
        crossed = a.changed & (a.now == b.before) & (b.now == a.before)
        for name, source in ((one, other), (other, one)):
            if crossed.sum() >= max(FEWEST_ITEMS, _LEAST_SWAPPED * settings.strictness(name).effect * len(crossed)):
                found = f"have the value that they had in {source}"
                yield _finding("field_swapped", name, found, a, crossed, table, "critical")


def _displaced(
    field: FieldProfile, change: Change, table: Table, settings: Tuning, *, is_steady: bool
) -> Iterator[Finding]:
    column = table.columns[field.name]
    nearest = column.keys[np.minimum(np.searchsorted(column.keys, change.before << HALF), len(column.keys) - 1)]
    displaced = change.changed & (nearest >> HALF == change.before)
    count, changed = int(displaced.sum()), int(change.changed.sum())
    least = _LEAST_DISPLACED * settings.strictness(field.name).effect * len(displaced)
    if count < max(FEWEST_ITEMS, least, _STILL_THERE * changed):
        return
    # By Good and Turing, any old value is still there as often as this run's values repeat.
    anyway = 1 - (int((column.counts == 1).sum()) - 1) / column.filled
    is_certain = math.comb(changed, count) * anyway**count < _CHANCE
    is_telling = is_steady and field.kind in TEXT_KINDS and len(set(change.before[displaced])) >= _FEWEST_LABELS
    if is_certain or (is_telling and 2 * count >= len(displaced)):
        found = "have lost their value to another row"
        yield _finding(
            "rows_misaligned", field.name, found, change, displaced, table, "critical" if is_certain else "warning"
        )


def _finding(
    code: str, name: str, what: str, change: Change, at_fault: NDArray[np.bool_], table: Table, severity: Severity
) -> Finding:
    found = f"{at_fault.sum()} of {len(at_fault)} items known from the last run {what}"
    examples = [(row[name], 1) for row in table.records(change.rows[at_fault], [name])]
    finding = contrast(code, name, found, "each had its own", examples=examples, rule=ChangedItems())
    return replace(finding, severity=severity, rows=round(at_fault.mean() * table.rows))
