"""Plain cells as text, and the one type that holds all the cells of a column."""

import datetime as dt
import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from datapro.records import cell_text
from datapro.rows import ABSENT, Rows

_NO_VALUE = frozenset({type(None), type(ABSENT)})
EXACT_IN_A_FLOAT = 2**53
EXACT_IN_64_BITS = 2**63


def written_text(cell: Any) -> str:
    """A plain cell where only text can be held. A list becomes JSON, which the readers take for that list."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, dt.date | dt.time):
        return cell_text(cell)
    if isinstance(cell, list | dict | bool):
        return as_json(cell)
    if isinstance(cell, bytes):
        try:
            return cell.decode()
        except UnicodeDecodeError:
            return f"\\x{cell.hex()}"
    return "" if cell is None or cell is ABSENT else str(cell)


def are_all_text(cells: list[Any]) -> bool:
    return set(map(type, cells)) <= {str}


_encode_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=written_text).encode


def as_json(cell: Any) -> str:
    if type(cell) is int or (type(cell) is float and math.isfinite(cell)):
        return repr(cell)
    try:
        return _encode_json(cell)
    except ValueError:
        return _encode_json(_with_infinity_as_text(cell))


def _with_infinity_as_text(cell: Any) -> Any:
    if isinstance(cell, list):
        return list(map(_with_infinity_as_text, cell))
    if isinstance(cell, dict):
        return {name: _with_infinity_as_text(inner) for name, inner in cell.items()}
    return str(cell) if isinstance(cell, float) and not math.isfinite(cell) else cell


@dataclass
class CellTypes:
    """What a column holds, gathered a chunk at a time."""

    kinds: set[type] = field(default_factory=set)
    largest_whole: int = 0
    zoned: set[bool] = field(default_factory=set)  # whether its times have a zone

    def add(self, cells: list[Any]) -> None:
        kinds = {dt.datetime if issubclass(kind, dt.datetime) else kind for kind in set(map(type, cells))}
        self.kinds |= kinds - _NO_VALUE
        if int in kinds:
            self.largest_whole = max(self.largest_whole, *(abs(cell) for cell in cells if type(cell) is int))
        if kinds & {dt.datetime, dt.time}:
            self.zoned.update(cell.tzinfo is not None for cell in cells if isinstance(cell, dt.datetime | dt.time))

    @property
    def shared(self) -> type:
        """The one type that holds them all with no loss; `str` if there is none."""
        if self.kinds == {int, Decimal}:
            return Decimal
        if self.kinds == {int, float}:
            return float if self.largest_whole < EXACT_IN_A_FLOAT else str
        is_zoned_time = self.kinds == {dt.time} and True in self.zoned
        if len(self.kinds) != 1 or len(self.zoned) > 1 or is_zoned_time or self.largest_whole >= EXACT_IN_64_BITS:
            return str
        return next(iter(self.kinds))


def cell_types(rows: Rows, names: Iterable[str]) -> dict[str, CellTypes]:
    found = {name: CellTypes() for name in names}
    for chunk in rows.chunks() if found else ():
        for name, types in found.items():
            types.add(chunk[name])
    return found
