"""How a finding names the rows at fault, so that they can be found again in the whole run."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from datapro.records import cell_values
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.table import TableProfile
from datapro.verification.table.column import EMPTY_KEY
from datapro.verification.table.hashing import Hashes
from datapro.verification.table.table import Table


class Culprit(NamedTuple):
    """The field that a finding blames, the run, and the profile that it was checked against."""

    name: str
    table: Table
    columns: Mapping[str, FieldProfile]
    whole: TableProfile

    def cells(self, name: str | None = None) -> Hashes:
        """The hash of each row's cell in this field, or in another. A field that is gone is blank."""
        return self.table.cell_keys.get(self.name if name is None else name, np.full(self.table.rows, EMPTY_KEY))


@dataclass(frozen=True)
class RowRule(ABC):
    """A rule is stored as its attributes, and known again by their names. So those are fixed once released."""

    @abstractmethod
    def rows(self, culprit: Culprit) -> NDArray[np.intp]:
        """The positions of all rows at fault, not only the sampled ones."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, body: Mapping[str, Any]) -> "RowRule | None":
        return next(
            (kind(**body) for kind in cls.kinds() if body and body.keys() == {f.name for f in fields(kind)}), None
        )

    @classmethod
    def kinds(cls) -> Iterator[type["RowRule"]]:
        for kind in cls.__subclasses__():
            yield kind
            yield from kind.kinds()


@dataclass(frozen=True)
class CellRule(RowRule):
    """A rule that can be decided from each distinct cell's text."""

    @abstractmethod
    def offends(self, cell: str, field: FieldProfile) -> bool: ...

    def rows(self, culprit: Culprit) -> NDArray[np.intp]:
        if (field := culprit.columns.get(culprit.name)) is None:
            return np.arange(0)
        column = culprit.table.column(culprit.name)
        at_fault = np.array([self.offends(cell, field) for cell in column.texts_of(column.keys)], dtype=np.bool_)
        return np.flatnonzero(np.isin(culprit.cells(), column.keys[at_fault]))


@dataclass(frozen=True)
class ValueRule(CellRule):
    """A rule for single values. A list is at fault when one of its items is."""

    @abstractmethod
    def holds_for(self, value: str) -> bool: ...

    def offends(self, cell: str, field: FieldProfile) -> bool:
        return any(map(self.holds_for, cell_values(cell)))


@dataclass(frozen=True)
class Blank(RowRule):
    blank: bool = True

    def rows(self, culprit: Culprit) -> NDArray[np.intp]:
        return np.flatnonzero(culprit.cells() == EMPTY_KEY)


@dataclass(frozen=True)
class Filled(RowRule):
    filled: bool = True

    def rows(self, culprit: Culprit) -> NDArray[np.intp]:
        return np.flatnonzero(culprit.cells() != EMPTY_KEY)


@dataclass(frozen=True)
class AtPositions(RowRule):
    """Rows that something other than the profile found at fault."""

    positions: list[int]

    def rows(self, culprit: Culprit) -> NDArray[np.intp]:
        return np.array([at for at in self.positions if at < culprit.table.rows], dtype=np.intp)
