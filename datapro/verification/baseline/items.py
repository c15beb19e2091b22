"""Items recognised by their key, and the values that they had in the latest good run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from datapro.verification.table.column import EMPTY_KEY
from datapro.verification.table.hashing import Hashes
from datapro.verification.table.table import Table

REMEMBERED = 100  # items; a fault in a fifth of the rows then shows in about twenty
FEWEST_ITEMS = 8  # fewer may trade values for real
_STEADY = 0.05  # of items may change in a field that is called steady
HALF = np.uint64(32)  # half a cell's hash is kept: enough to compare, too little to work back to a secret
_BLANK = EMPTY_KEY >> HALF


class Change(NamedTuple):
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

    def renewed(self, table: Table, key: Sequence[str], names: Sequence[str], trading: frozenset[str]) -> "Items":
        """The items of a good run, with their cells in these fields."""
        changes = self.changes(table, key)
        steady = frozenset(name for name, change in changes.items() if change.changed.mean() <= _STEADY)
        keys, rows = _single_rows(table, key, table.row_keys(key)[table.sample_positions(key, REMEMBERED)].max())
        cells = {name: tuple((table.cell_keys[name][rows] >> HALF).tolist()) for name in names}
        return Items(tuple(keys.tolist()), cells, steady, self.trading | trading)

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

    def changes(self, table: Table, key: Sequence[str]) -> dict[str, Change]:
        if not self.keys:
            return {}
        remembered = np.array(self.keys, dtype=np.uint64)
        keys, rows = _single_rows(table, key, remembered.max())
        _, then, now = np.intersect1d(remembered, keys, return_indices=True)
        return {
            name: Change(rows[now], np.array(hashes, dtype=np.uint64)[then], table.cell_keys[name][rows[now]] >> HALF)
            for name, hashes in self.cells.items()
            if name in table.columns and len(now) >= FEWEST_ITEMS
        }


NO_ITEMS = Items((), {})


def _single_rows(table: Table, key: Sequence[str], highest: np.uint64) -> tuple[Hashes, NDArray[np.intp]]:
    """The keys up to `highest` that are filled and occur once, and their rows."""
    rows = np.flatnonzero(table.row_keys(key) <= highest)
    keys, firsts, counts = np.unique(table.row_keys(key)[rows], return_index=True, return_counts=True)
    is_single = (counts == 1) & (keys != 0)
    return keys[is_single], rows[firsts[is_single]]


def _spelled(hashes: Sequence[int]) -> str:
    return " ".join(f"{one:x}" for one in hashes)


def _read(text: str) -> tuple[int, ...]:
    return tuple(int(one, 16) % 2**64 for one in text.split())
