"""The items that were added, removed and changed between two runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from datapro.errors import DataProError
from datapro.patterns.types.quantities import read_quantity
from datapro.verification.table.hashing import Hashes, mixed
from datapro.verification.table.table import Table
from datapro.verification.tuning import Tuning

Positions: TypeAlias = NDArray[np.intp]

_COMPARED = 80  # characters of two texts; comparing takes time by the square of their length


class ChangedItem(NamedTuple):
    key: dict[str, str]
    fields: dict[str, tuple[str, str]]  # the old and the new text


@dataclass(frozen=True, eq=False)
class Diff:
    """`before` and `after` are the changed items' rows in the old and the new run. `fields` are those compared."""

    old: Table
    new: Table
    key: tuple[str, ...]
    fields: tuple[str, ...]
    added: Positions
    removed: Positions
    before: Positions
    after: Positions

    @property
    def unchanged(self) -> int:
        return self.new.rows - len(self.added) - len(self.after)

    @property
    def same(self) -> Positions:
        """The unchanged items' rows in the new run."""
        return np.delete(np.arange(self.new.rows), np.concatenate([self.added, self.after]))

    @property
    def new_fields(self) -> list[str]:
        return [name for name in self.new.columns if name not in self.old.columns and self.old.rows]

    @property
    def lost_fields(self) -> list[str]:
        return [name for name in self.old.columns if name not in self.new.columns and self.new.rows]

    def changes_by_field(self) -> dict[str, int]:
        counts = {name: int(self._differs(name).sum()) for name in self.fields}
        return {name: count for name, count in counts.items() if count}

    def changed_items(self, limit: int | None = None) -> Iterator[ChangedItem]:
        differs = {name: self._differs(name)[:limit].tolist() for name in self.changes_by_field()}
        olds = self.old.records(self.before[:limit], [*self.key, *differs])
        news = self.new.records(self.after[:limit], [*self.key, *differs])
        for at, (old, new) in enumerate(zip(olds, news, strict=True)):
            fields = {name: (old[name], new[name]) for name in differs if differs[name][at]}
            yield ChangedItem({name: new[name] for name in self.key}, fields)

    def most_changed_first(self) -> "Diff":
        sizes = [sum(_distance(*texts) for texts in item.fields.values()) for item in self.changed_items()]
        order = np.argsort(-np.array(sizes), kind="stable")
        return replace(self, before=self.before[order], after=self.after[order])

    def _differs(self, name: str) -> NDArray[np.bool_]:
        return np.asarray(self.old.cell_keys[name][self.before] != self.new.cell_keys[name][self.after])


def _distance(old: str, new: str) -> float:
    """From 0 to 1: between amounts by their sizes, and between other texts by their characters."""
    one, other = read_quantity(old), read_quantity(new)
    if one and other and one.notation == other.notation and 0 < (larger := max(one.size, other.size)) < np.inf:
        return 1.0 if one.is_negative != other.is_negative else abs(one.size - other.size) / larger
    return 1 - SequenceMatcher(None, old[:_COMPARED], new[:_COMPARED]).ratio()


def diff_tables(old: Table, new: Table, key: Sequence[str], settings: Tuning) -> Diff:
    """Equal rows are paired first, and then rows with one key. So a row without a key is only added or removed."""
    old = old.renamed(key)
    new = new.renamed([*old.columns] if old.rows else key)
    for table, which in ((old, "older"), (new, "newer")):
        if table.rows and (lacking := [name for name in key if not table.has(name)]):
            raise DataProError(f"The {which} run has no field {lacking[0]!r} to know items by. Name one with --key.")
    fields = tuple(name for name in new.columns if name in old.columns and (name in key or not settings.ignores(name)))
    equal = (
        _pairs(old.row_keys([*fields, *key]), new.row_keys([*fields, *key])) if fields else (np.arange(0), np.arange(0))
    )
    removed, added = np.delete(np.arange(old.rows), equal[0]), np.delete(np.arange(new.rows), equal[1])
    olds, news = removed[old.row_keys(key)[removed] != 0], added[new.row_keys(key)[added] != 0]
    was, now = _pairs(old.row_keys(key)[olds], new.row_keys(key)[news])
    before, after = olds[was], news[now]
    return Diff(old, new, tuple(key), fields, np.setdiff1d(added, after), np.setdiff1d(removed, before), before, after)


def _pairs(old: Hashes, new: Hashes) -> tuple[Positions, Positions]:
    """The places of equal hashes, in the new order. The second of several goes with the second."""

    def numbered(hashes: Hashes) -> Hashes:
        turns = np.array(pd.Series(hashes).groupby(hashes, sort=False).cumcount(), dtype=np.uint64)
        return hashes ^ mixed(turns)

    _, was, now = np.intersect1d(numbered(old), numbered(new), return_indices=True)
    return was[np.argsort(now)], np.sort(now)
