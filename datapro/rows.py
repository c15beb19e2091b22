"""A table on its way to the store, a file or a database: plain cells, a chunk of rows at a time.

A plain cell is None, text that UTF-8 can hold, a bool, int, float, Decimal, bytes, date, time, datetime or timedelta,
or a list or dict of those.
"""

import datetime as dt
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, TypeAlias

import pandas as pd

from datapro.errors import DataProError
from datapro.records import MAX_NESTING, RecordsInvalid, cell_items, cell_text, encodable

ABSENT = pd.NA
"""In a record that is read as it was written, the cell of a field that the record does not have."""

# So many rows at a time need little memory, and spread the cost of each call thin.
CHUNK_ROWS = 20_000

Chunk: TypeAlias = dict[str, list[Any]]
Row: TypeAlias = dict[str, Any]
Substitutes: TypeAlias = Mapping[int, Row | None]
"""By position: the row that stands in for one, or None where it is left out."""

_AS_THEY_ARE = frozenset({type(None), bool, int, bytes, dt.date, dt.time, dt.datetime, dt.timedelta})


class RowsRefused(DataProError):
    """A file's format or a table cannot hold these rows, though it may hold others."""


@dataclass(frozen=True)
class Rows:
    """It can be gone through more than once. Even without rows it has one chunk, which names the fields."""

    names: tuple[str, ...]
    count: int
    read: Callable[[], Iterator[Chunk]]
    first: int = 0
    is_nested: bool = False  # objects are to stay objects, where a format could also hold them as text

    @classmethod
    def of(cls, frame: pd.DataFrame, *, is_nested: bool = False) -> "Rows":
        names = tuple(encodable(str(name)) for name in frame.columns)

        def read() -> Iterator[Chunk]:
            for start in range(0, max(len(frame), 1), CHUNK_ROWS):
                part = frame.iloc[start : start + CHUNK_ROWS]
                yield {name: _plain_column(part.iloc[:, at]) for at, name in enumerate(names)}

        return cls(names, len(frame), read, is_nested=is_nested)

    def chunks(self) -> Iterator[Chunk]:
        skip = self.first
        for chunk in self.read():
            yield {name: chunk[name][skip:] if skip else chunk[name] for name in self.names}
            skip = max(0, skip - length_of(chunk))

    def after(self, skipped: int) -> "Rows":
        return replace(self, count=self.count - skipped, first=self.first + skipped)

    def without(self, name: str) -> "Rows":
        return replace(self, names=tuple(other for other in self.names if other != name))

    def substituted(self, substitutes: Substitutes) -> "Rows":
        """The positions count the rows that `after` has skipped too."""
        if not (places := sorted(at for at in substitutes if at >= self.first)):
            return self

        def read() -> Iterator[Chunk]:
            start = self.first
            for chunk in self.chunks():
                stop = start + length_of(chunk)
                own = {
                    at - start: substitutes[at] for at in places[bisect_left(places, start) : bisect_left(places, stop)]
                }
                yield {name: _substituted(name, cells, own) for name, cells in chunk.items()}
                start = stop

        return replace(self, count=self.count - sum(substitutes[at] is None for at in places), read=read, first=0)

    def records(self) -> Iterator[Row]:
        for chunk in self.chunks():
            yield from records_of(chunk)

    def to_frame(self) -> pd.DataFrame:
        return pd.concat(map(frame_of, self.chunks()), ignore_index=True)


def length_of(chunk: Chunk) -> int:
    return len(next(iter(chunk.values()), ()))


def records_of(chunk: Chunk) -> list[Row]:
    return [dict(zip(chunk, cells, strict=True)) for cells in zip(*chunk.values(), strict=True)]


def chunk_of(records: Sequence[Row]) -> Chunk:
    """Of rows that have the same fields."""
    return {name: [record[name] for record in records] for name in (records[0] if records else ())}


def frame_of(chunk: Chunk) -> pd.DataFrame:
    columns = {name: pd.Series(cells, dtype=object) for name, cells in chunk.items()}
    return pd.DataFrame(columns, columns=pd.Index(columns, dtype=object))


def _substituted(name: str, cells: list[Any], substitutes: Substitutes) -> list[Any]:
    kept: list[Any] = []
    start = 0
    for at, row in substitutes.items():
        kept += cells[start:at] if row is None else [*cells[start:at], row.get(name)]
        start = at + 1
    return kept + cells[start:]


def _plain_column(column: "pd.Series[Any]") -> list[Any]:
    cells = (column if column.dtype == object else column.astype(object).where(column.notna(), None)).tolist()
    kinds = set(map(type, cells))
    if kinds <= _AS_THEY_ARE or (kinds <= {float, type(None)} and column.dtype != object):
        return cells
    if kinds <= {str, type(None)} and (text := "".join(filter(None, cells))) == encodable(text):
        return cells
    return [cell if cell is ABSENT else _plain(cell, 0) for cell in cells]


def _plain(cell: Any, depth: int) -> Any:
    if isinstance(cell, str):
        return encodable(str(cell))
    if type(cell) in _AS_THEY_ARE:
        return cell
    if isinstance(cell, float):
        return float(cell) if cell == cell else None
    if isinstance(cell, Decimal):
        return None if cell.is_nan() else cell
    if isinstance(cell, pd.Timestamp):
        return cell if cell.nanosecond else cell.to_pydatetime()
    if isinstance(cell, pd.Timedelta):
        return cell.to_pytimedelta()
    if isinstance(cell, bytearray | memoryview):
        return bytes(cell)
    if depth > MAX_NESTING:
        raise RecordsInvalid(f"A value is nested more than {MAX_NESTING} levels deep. Flatten it.")
    if isinstance(cell, Mapping):
        return {encodable(str(name)): _plain(inner, depth + 1) for name, inner in cell.items()}
    if (items := cell_items(cell)) is not None:
        return [_plain(item, depth + 1) for item in items]
    if getattr(getattr(cell, "dtype", None), "kind", "?") in "biuf":
        return _plain(cell.item(), depth + 1)
    return cell_text(cell) or None
