"""How one field of the known items has changed since their last good values."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from datapro.patterns.types.quantities import read_quantity
from datapro.verification.table.column import EMPTY_KEY, HALF
from datapro.verification.table.hashing import Hashes
from datapro.verification.table.table import Table
from datapro.wording import EXAMPLES, shortened

Mask: TypeAlias = NDArray[np.bool_]

JUMP = math.log(2.2)  # a sale may halve a price, and its end double it
_NEARLY_ALL = 0.9
_BLANK = EMPTY_KEY >> HALF
_SHOWN_CHARACTERS = 22  # three of these fit into one example


class Movement(NamedTuple):
    """Of the known items that had a value in one run: how many changed it, by a jump, or lost it."""

    known: int
    changed: int
    jumped: int
    lost: int


@dataclass(frozen=True, eq=False)
class Change:
    """The recognised items' rows in this run, and their cells before and now. `old_texts` may give none."""

    name: str
    table: Table
    rows: NDArray[np.intp]
    before: Hashes
    old_texts: Callable[[], list[str]]

    @cached_property
    def now(self) -> Hashes:
        return self.table.cell_keys[self.name][self.rows] >> HALF

    @cached_property
    def known(self) -> int:
        return int((self.before != _BLANK).sum())

    @cached_property
    def changed(self) -> Mask:
        return np.asarray((self.before != self.now) & (self.before != _BLANK) & (self.now != _BLANK))

    @property
    def has_stayed(self) -> bool:
        """Whether nearly every item still has a value that is its own."""
        return len(np.unique(self.now[self.now == self.before])) >= _NEARLY_ALL * len(self.rows)

    @property
    def lost(self) -> Mask:
        return np.asarray((self.before != _BLANK) & (self.now == _BLANK))

    @cached_property
    def pairs(self) -> dict[int, tuple[str, str]]:
        """The old and the new text of each changed item, by its place among the recognised ones."""
        places = np.flatnonzero(self.changed)
        if not len(places) or not (old := self.old_texts()):
            return {}
        new = self.table.columns[self.name].texts_of(self.table.cell_keys[self.name][self.rows[places]])
        return {at: (old[at], text) for at, text in zip(places.tolist(), new, strict=True)}

    @cached_property
    def steps(self) -> NDArray[np.float64]:
        """The logarithm of each amount's ratio to its old one. It is 0 where either is no amount, or is zero."""
        steps = np.zeros(len(self.rows))
        for at, texts in self.pairs.items():
            old, new = map(read_quantity, texts)
            if old and new and 0 < old.size < math.inf and 0 < new.size < math.inf:
                steps[at] = math.log(new.size) - math.log(old.size)
        return steps

    @property
    def jumped(self) -> Mask:
        return np.abs(self.steps) >= JUMP

    @property
    def movement(self) -> Movement:
        return Movement(self.known, *(int(mask.sum()) for mask in (self.changed, self.jumped, self.lost)))

    def examples(self, at_fault: Mask, key: tuple[str, ...]) -> tuple[str, ...]:
        """A few items, each with its old value beside the new one."""
        places, old = np.flatnonzero(at_fault)[:EXAMPLES], self.old_texts()
        shown = []
        for at, row in zip(places.tolist(), self.table.records(self.rows[places], [*key, self.name]), strict=True):
            texts = (" ".join(row.get(name, "") for name in key), old[at] if old else "?", row[self.name] or "blank")
            shown.append("{}: {} → {}".format(*(shortened(text, _SHOWN_CHARACTERS) for text in texts)))
        return tuple(shown)
