"""Items recognised by their key, and whether they still have their own values.

When lists are zipped and one lacks a cell, every format is perfect and every later row is wrong. What shows it is that
an item's old value is still in the run, but in another row. That holds in any order of rows.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from datapro.patterns.format import TEXT_KINDS
from datapro.patterns.types.numbers import read_quantity
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.checks.swaps import MOST_COMPARED
from datapro.verification.settings import Settings
from datapro.verification.table.column import EMPTY_KEY
from datapro.verification.table.hashing import Hashes
from datapro.verification.table.table import Table
from datapro.verification.verdict import Finding, Severity, contrast

_REMEMBERED = 100  # items; a fault in a fifth of the rows then shows in about twenty
_FEWEST_ITEMS = 8  # fewer may trade values for real
_LEAST_DISPLACED = 0.2  # of the recognised items
_LEAST_SWAPPED = 0.1
_STILL_THERE = 0.85  # of the changed items' old values; some leave with the items that left
_CHANCE = 1e-6  # that so many old values are still there only because values repeat
_STEADY = 0.05  # of items may change in a field that is called steady
_FEWEST_LABELS = 5  # fewer are states, such as in and out of stock, and items do move between those
_HALF = np.uint64(32)  # half a cell's hash is kept: enough to compare, too little to work back to a secret
_BLANK = EMPTY_KEY >> _HALF


class _Change(NamedTuple):
    """One field of the recognised items: their rows in this run, and their cells before and now."""

    rows: NDArray[np.intp]
    before: Hashes
    now: Hashes

    @property
    def changed(self) -> NDArray[np.bool_]:
        return np.asarray((self.before != self.now) & (self.before != _BLANK) & (self.now != _BLANK))


@dataclass(frozen=True)
class Items:
    """The latest run's items with the lowest key hashes, and a hash of each one's cell in each field.

    Items kept their values in the `steady` fields from the run before, and have traded them in the `trading` ones.
    """

    keys: tuple[int, ...]
    cells: Mapping[str, tuple[int, ...]]
    steady: frozenset[str] = frozenset()
    trading: frozenset[str] = frozenset()

    def after(self, table: Table, key: Sequence[str], fields: Mapping[str, FieldProfile]) -> "Items":
        """The memory after a good run."""
        if not key or not table.rows or all(_is_rank(fields[name]) for name in key):
            return self
        changes = self._changes(table, key)
        steady = frozenset(name for name, change in changes.items() if change.changed.mean() <= _STEADY)
        findings = self.findings(table, key, fields, Settings())
        trading = self.trading.union(str(finding.field) for finding in findings if finding.severity == "critical")
        keys, rows = _single_rows(table, key, table.row_keys(key)[table.sample_positions(key, _REMEMBERED)].max())
        names = sorted(name for name in table.columns if name in fields and name not in key)[:MOST_COMPARED]
        cells = {name: tuple((table.cell_keys[name][rows] >> _HALF).tolist()) for name in names}
        return Items(tuple(keys.tolist()), cells, steady, trading)

    def findings(
        self, table: Table, key: Sequence[str], fields: Mapping[str, FieldProfile], settings: Settings
    ) -> Iterator[Finding]:
        """Fields in which known items have the values of another field, or of other rows."""
        changes = {
            name: change
            for name, change in self._changes(table, key).items()
            if change.changed.sum() >= _FEWEST_ITEMS and name not in self.trading and not settings.ignores(name)
        }
        swapped = {finding.field: finding for finding in _swapped(changes, table, settings)}
        yield from swapped.values()
        for name, change in changes.items():
            if name not in swapped and not _is_rank(fields[name]) and fields[name].kind != "date":
                yield from _displaced(fields[name], change, table, settings, is_steady=name in self.steady)

    def changed_rows(self, table: Table, key: Sequence[str], name: str) -> list[int]:
        """The positions of the remembered items whose value in a field has changed."""
        change = self._changes(table, key).get(name)
        return sorted(change.rows[change.changed].tolist()) if change else []

    def to_dict(self) -> dict[str, Any]:
        cells = {name: _spelled(hashes) for name, hashes in self.cells.items()}
        return {
            "keys": _spelled(self.keys),
            "cells": cells,
            "steady": sorted(self.steady),
            "trading": sorted(self.trading),
        }

    @classmethod
    def from_dict(cls, body: Mapping[str, Any]) -> "Items":
        keys, cells = _read(body["keys"]), {name: _read(text) for name, text in body["cells"].items()}
        if any(len(hashes) != len(keys) for hashes in cells.values()):
            raise ValueError("an item lacks a cell")
        return cls(keys, cells, frozenset(body["steady"]), frozenset(body["trading"]))

    def _changes(self, table: Table, key: Sequence[str]) -> dict[str, _Change]:
        if not self.keys:
            return {}
        remembered = np.array(self.keys, dtype=np.uint64)
        keys, rows = _single_rows(table, key, remembered.max())
        _, then, now = np.intersect1d(remembered, keys, return_indices=True)
        return {
            name: _Change(rows[now], np.array(hashes, dtype=np.uint64)[then], table.cell_keys[name][rows[now]] >> _HALF)
            for name, hashes in self.cells.items()
            if name in table.columns and len(now) >= _FEWEST_ITEMS
        }


NO_ITEMS = Items((), {})


def _single_rows(table: Table, key: Sequence[str], highest: np.uint64) -> tuple[Hashes, NDArray[np.intp]]:
    """The keys up to `highest` that are filled and occur once, and their rows."""
    rows = np.flatnonzero(table.row_keys(key) <= highest)
    keys, firsts, counts = np.unique(table.row_keys(key)[rows], return_index=True, return_counts=True)
    is_single = (counts == 1) & (keys != 0)
    return keys[is_single], rows[firsts[is_single]]


def _is_rank(field: FieldProfile) -> bool:
    """Whether a field may be a place in a list, or a count. Items pass such values on to each other."""
    quantities = [read_quantity(text) for text in field.sample]
    most = 2 * max(run.rows for run in field.history) + _REMEMBERED
    return all(q and q.is_whole and not q.is_money and q.size <= most for q in quantities)


def _swapped(changes: Mapping[str, _Change], table: Table, settings: Settings) -> Iterator[Finding]:
    for (one, a), (other, b) in combinations(changes.items(), 2):
        crossed = a.changed & (a.now == b.before) & (b.now == a.before)
        for name, source in ((one, other), (other, one)):
            if crossed.sum() >= max(_FEWEST_ITEMS, _LEAST_SWAPPED * settings.strictness(name).effect * len(crossed)):
                found = f"have the value that they had in {source}"
                yield _finding("field_swapped", name, found, a, crossed, table, "critical")


def _displaced(
    field: FieldProfile, change: _Change, table: Table, settings: Settings, *, is_steady: bool
) -> Iterator[Finding]:
    column = table.columns[field.name]
    nearest = column.keys[np.minimum(np.searchsorted(column.keys, change.before << _HALF), len(column.keys) - 1)]
    displaced = change.changed & (nearest >> _HALF == change.before)
    count, changed = int(displaced.sum()), int(change.changed.sum())
    least = _LEAST_DISPLACED * settings.strictness(field.name).effect * len(displaced)
    if count < max(_FEWEST_ITEMS, least, _STILL_THERE * changed):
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
    code: str, name: str, what: str, change: _Change, at_fault: NDArray[np.bool_], table: Table, severity: Severity
) -> Finding:
    found = f"{at_fault.sum()} of {len(at_fault)} items known from the last run {what}"
    examples = [(row[name], 1) for row in table.records(change.rows[at_fault], [name])]
    finding = contrast(code, name, found, "each had its own", examples=examples, rule={"items": True})
    return replace(finding, severity=severity, rows=round(at_fault.mean() * table.rows))


def _spelled(hashes: Sequence[int]) -> str:
    return " ".join(f"{one:x}" for one in hashes)


def _read(text: str) -> tuple[int, ...]:
    return tuple(int(one, 16) % 2**64 for one in text.split())
