"""Items recognised by their key, their last good values, and how each field has changed from run to run."""

import base64
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from datapro.verification.baseline.changes import Change, Movement
from datapro.verification.table.column import HALF
from datapro.verification.table.hashing import Hashes
from datapro.verification.table.table import Table
from datapro.wording import shortened

FEWEST_ITEMS = 8  # fewer may trade values for real
MOST_ITEMS = 5000
_MOST_CELLS = 100_000  # a wide table remembers fewer items, so that its profile stays at a few megabytes
KEPT_CHARACTERS = 80  # of a value; its hash tells whether the rest has changed
_KEPT_MOVEMENTS = 40  # more than a month of daily runs


@dataclass(frozen=True)
class Items:
    """The last good run's items with the lowest key hashes. `cells` has a hash of each one's value, `texts` a line.

    `key` is the source's own, or one that was found. Items have traded their values in the `trading` fields.
    `busy_runs` counts the runs in which a known item changed, and `strange_runs` the latest ones that knew no item.
    A key that `may_be_rank` is trusted only in a run in which another field of distinct values has stayed with it.
    """

    key: tuple[str, ...] = ()
    keys: bytes = b""
    cells: Mapping[str, bytes] = field(default_factory=dict)
    texts: Mapping[str, str] = field(default_factory=dict)
    movements: Mapping[str, tuple[Movement, ...]] = field(default_factory=dict)
    trading: frozenset[str] = frozenset()
    busy_runs: int = 0
    strange_runs: int = 0
    may_be_rank: bool = False

    def __len__(self) -> int:
        return len(self.keys) // 8

    def hashes(self, name: str) -> Hashes:
        return np.frombuffer(self.cells[name], dtype="<u4").astype(np.uint64)

    def rows(self) -> list[dict[str, str]]:
        """Each item's last good values. A long one lacks its middle."""
        columns = (lines.split("\n") for lines in self.texts.values())
        return [dict(zip(self.texts, texts, strict=True)) for texts in zip(*columns, strict=True)]

    def recognised(self, table: Table) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The places of the remembered items that the run has, and their rows in it."""
        if not self.keys:
            return np.arange(0), np.arange(0)
        remembered = np.frombuffer(self.keys, dtype="<u8")
        keys, rows = _single_rows(table, self.key, remembered.max())
        _, then, now = np.intersect1d(remembered, keys, assume_unique=True, return_indices=True)
        return then, rows[now]

    def changes(self, table: Table) -> dict[str, Change]:
        then, rows = self.recognised(table)
        changes = {
            name: Change(name, table, rows, self.hashes(name)[then], partial(self._texts_at, name, then))
            for name in self.cells
            if name in table.columns and name not in self.key and len(rows) >= FEWEST_ITEMS
        }
        return changes if not self.may_be_rank or any(one.has_stayed for one in changes.values()) else {}

    def having_seen(self, changes: Mapping[str, Change], trading: frozenset[str]) -> "Items":
        """With one more run's changes in the history."""
        moved = {
            name: (*self.movements.get(name, ()), change.movement)[-_KEPT_MOVEMENTS:]
            for name, change in changes.items()
            if change.known >= FEWEST_ITEMS and name in self.texts
        }
        return replace(
            self,
            movements={**self.movements, **moved},
            trading=self.trading | trading,
            busy_runs=self.busy_runs + any(change.changed.any() for change in changes.values()),
            strange_runs=0 if changes or len(self) < FEWEST_ITEMS else self.strange_runs + 1,
        )

    def renewed(self, table: Table, names: Sequence[str], *, suspect: Collection[int] = ()) -> "Items":
        """The items of a good run, in these fields. One in a suspect row keeps what it had."""
        size = min(MOST_ITEMS, _MOST_CELLS // max(1, len(names)))
        keys, rows = _single_rows(
            table, self.key, table.row_keys(self.key)[table.sample_positions(self.key, size)].max()
        )
        then, now = self.recognised(table) if suspect else (np.arange(0), np.arange(0))
        places = dict(zip(now.tolist(), then.tolist(), strict=True))
        is_kept = ~np.isin(rows, [row for row in suspect if row not in places])
        keys, rows = keys[is_kept], rows[is_kept]
        as_before = {at: places[int(rows[at])] for at in np.flatnonzero(np.isin(rows, list(suspect))).tolist()}
        cells, texts = {}, {}
        for name in names:
            hashes, lines = (
                table.cell_keys[name][rows] >> HALF,
                table.column(name).texts_of(table.cell_keys[name][rows]),
            )
            if as_before and name in self.texts:
                hashes[list(as_before)] = self.hashes(name)[list(as_before.values())]
                for at, text in zip(as_before, self._texts_at(name, np.array([*as_before.values()])), strict=True):
                    lines[at] = text
            cells[name] = hashes.astype("<u4").tobytes()
            texts[name] = "\n".join(shortened(line, KEPT_CHARACTERS) for line in lines)
        return replace(self, keys=keys.astype("<u8").tobytes(), cells=cells, texts=texts)

    def forgetting(self, names: Collection[str | None]) -> "Items":
        """Without the old values of these fields, which are now written in another way. How often they change holds."""
        cells = {name: hashes for name, hashes in self.cells.items() if name not in names}
        return replace(self, cells=cells, texts={name: self.texts[name] for name in cells if name in self.texts})

    def to_dict(self) -> dict[str, Any]:
        return {
            "key": list(self.key),
            "keys": base64.b64encode(self.keys).decode(),
            "cells": {name: base64.b64encode(hashes).decode() for name, hashes in self.cells.items()},
            "texts": dict(self.texts),
            "movements": {
                name: ", ".join(" ".join(map(str, one)) for one in past) for name, past in self.movements.items()
            },
            "trading": sorted(self.trading),
            "busy_runs": self.busy_runs,
            "strange_runs": self.strange_runs,
            "may_be_rank": self.may_be_rank,
        }

    @classmethod
    def from_dict(cls, body: Mapping[str, Any], key: tuple[str, ...]) -> "Items":
        if "texts" not in body:  # version 1 has 100 items of the source's key, as hexadecimal hashes alone
            cells = {name: _from_hexadecimal(text, "<u4") for name, text in body["cells"].items()}
            items = cls(key, _from_hexadecimal(body["keys"], "<u8"), cells, trading=frozenset(body["trading"]))
        else:
            items = cls(
                tuple(body["key"]),
                base64.b64decode(body["keys"], validate=True),
                {name: base64.b64decode(text, validate=True) for name, text in body["cells"].items()},
                dict(body["texts"]),
                {
                    name: tuple(Movement(*map(int, one.split())) for one in past.split(","))
                    for name, past in body["movements"].items()
                },
                frozenset(body["trading"]),
                int(body["busy_runs"]),
                int(body["strange_runs"]),
                bool(body.get("may_be_rank")),
            )
        if any(2 * len(hashes) != len(items.keys) or len(hashes) % 4 for hashes in items.cells.values()) or any(
            lines.count("\n") + 1 != max(1, len(items)) or name not in items.cells
            for name, lines in items.texts.items()
        ):
            raise ValueError("an item lacks a cell")
        return items

    def _texts_at(self, name: str, places: NDArray[np.intp]) -> list[str]:
        lines = self.texts[name].split("\n") if name in self.texts else None
        return [lines[at] for at in places.tolist()] if lines else []


def _single_rows(table: Table, key: Sequence[str], highest: np.uint64) -> tuple[Hashes, NDArray[np.intp]]:
    """The keys up to `highest` that are filled and occur once, and their rows."""
    rows = np.flatnonzero(table.row_keys(key) <= highest)
    keys, firsts, counts = np.unique(table.row_keys(key)[rows], return_index=True, return_counts=True)
    is_single = (counts == 1) & (keys != 0)
    return keys[is_single], rows[firsts[is_single]]


def _from_hexadecimal(text: str, dtype: str) -> bytes:
    return np.array([int(one, 16) for one in text.split()], dtype=dtype).tobytes()
