"""Whether known items still have their own values.

When lists are zipped and one lacks a cell, every format is perfect and every later row is wrong. What shows it is that
an item's old value is still in the run, but in another row. That holds in any order of rows.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from datapro.patterns.kinds import TEXT_KINDS
from datapro.verification.baseline.changes import Change, Mask
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.item_keys import is_rank
from datapro.verification.baseline.items import FEWEST_ITEMS, Items
from datapro.verification.finding import Finding, Severity, contrast
from datapro.verification.row_rules import Culprit, RowRule
from datapro.verification.tuning import Tuning

_LEAST_DISPLACED = 0.2  # of the recognised items
_LEAST_SWAPPED = 0.1
_STILL_THERE = 0.85  # of the changed items' old values; some leave with the items that left
_CHANCE = 1e-6  # that so many old values are still there only because values repeat
_STEADY = 0.05  # of items may change in a field that is called steady
_FEWEST_LABELS = 5  # fewer are states, such as in and out of stock, and items do move between those


@dataclass(frozen=True)
class ChangedItems(RowRule):
    """The remembered items whose value in the field has changed."""

    items: bool = True

    def rows(self, culprit: Culprit) -> NDArray[np.intp]:
        change = culprit.whole.items.changes(culprit.table).get(culprit.name)
        return np.sort(change.rows[change.changed]) if change else np.arange(0)


def item_findings(
    items: Items, changes: Mapping[str, Change], fields: Mapping[str, FieldProfile], settings: Tuning
) -> Iterator[Finding]:
    """Fields in which known items have the values of another field, or of other rows."""
    moved = {
        name: change
        for name, change in changes.items()
        if change.changed.sum() >= FEWEST_ITEMS and name not in items.trading and not settings.ignores(name)
    }
    swapped = {finding.field: finding for finding in _swapped(items, moved, settings)}
    yield from swapped.values()
    for name, change in moved.items():
        if name not in swapped and not is_rank(fields[name]) and fields[name].kind != "date":
            yield from _displaced(items, fields[name], change, settings)


def _swapped(items: Items, changes: Mapping[str, Change], settings: Tuning) -> Iterator[Finding]:
    for a, b in combinations(changes.values(), 2):
        crossed = a.changed & (a.now == b.before) & (b.now == a.before)
        for own, other in ((a, b), (b, a)):
            least = _LEAST_SWAPPED * settings.strictness(own.name).effect * len(crossed)
            if crossed.sum() >= max(FEWEST_ITEMS, least):
                found = f"have the value that they had in {other.name}"
                yield _finding("field_swapped", found, items, own, crossed, "critical")


def _displaced(items: Items, field: FieldProfile, change: Change, settings: Tuning) -> Iterator[Finding]:
    column = change.table.columns[field.name]
    displaced = change.changed & column.has_halves(change.before)
    count, changed = int(displaced.sum()), int(change.changed.sum())
    least = _LEAST_DISPLACED * settings.strictness(field.name).effect * len(displaced)
    if count < max(FEWEST_ITEMS, least, _STILL_THERE * changed):
        return
    # By Good and Turing, any old value is still there as often as this run's values repeat.
    anyway = 1 - (int((column.counts == 1).sum()) - 1) / column.filled
    ways = math.lgamma(changed + 1) - math.lgamma(count + 1) - math.lgamma(changed - count + 1)
    is_certain = anyway <= 0 or ways + count * math.log(anyway) < math.log(_CHANCE)
    is_steady = any(run.changed <= _STEADY * run.known for run in items.movements.get(field.name, ())[-1:])
    is_telling = is_steady and field.kind in TEXT_KINDS and len(set(change.before[displaced])) >= _FEWEST_LABELS
    if is_certain or (is_telling and 2 * count >= len(displaced)):
        severity: Severity = "critical" if is_certain else "warning"
        yield _finding("rows_misaligned", "have lost their value to another row", items, change, displaced, severity)


def _finding(code: str, what: str, items: Items, change: Change, at_fault: Mask, severity: Severity) -> Finding:
    found = f"{at_fault.sum():,} of {len(at_fault):,} items known from the last run {what}"
    rows = round(at_fault.mean() * change.table.rows)
    finding = contrast(code, change.name, found, "each had its own", severity=severity, rows=rows, rule=ChangedItems())
    return replace(finding, examples=change.examples(at_fault, items.key))
