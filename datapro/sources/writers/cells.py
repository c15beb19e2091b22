"""Cells in the few types that every format can hold."""

import datetime as dt
import json
import math
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from datapro.errors import DataProError
from datapro.records import MAX_NESTING, Record, Records, cell_items, cell_text, is_frame, iter_records

_SURROGATE = re.compile("[\ud800-\udfff]")


def plain_table(records: Records) -> tuple[list[str], list[Record]]:
    """The field names in the order first seen, and flat rows that hold only Python's own types."""
    rows = [{_plain(name): _plain(cell) for name, cell in record.items()} for record in iter_records(records)]
    names = dict.fromkeys(name for row in rows for name in row)
    if not rows and is_frame(records):
        return [str(name) for name in records], rows
    return list(names), rows


def written_text(cell: Any) -> str:
    """A plain cell where only text can be held. A list becomes JSON, which the readers take for that list."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, dt.date | dt.time):
        return cell.isoformat()
    if isinstance(cell, list | dict | bool):
        return as_json(cell)
    return "" if cell is None else str(cell)


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False, default=written_text)


def shared_type(cells: list[Any]) -> type:
    """The one type that holds all these plain cells with no loss; `str` if there is none."""
    filled = [cell for cell in cells if cell is not None]
    kinds = set(map(type, filled))
    if int in kinds and kinds <= {int, float}:
        exact = 2**53 if float in kinds else 2**63
        return (float if float in kinds else int) if all(abs(n) < exact for n in filled if type(n) is int) else str
    if kinds == {dt.datetime} and len({cell.tzinfo is None for cell in filled}) > 1:
        return str
    return kinds.pop() if len(kinds) == 1 else str


def _plain(cell: Any, depth: int = 0) -> Any:
    if isinstance(cell, str):
        return str(cell) if cell.isascii() else _SURROGATE.sub("\ufffd", cell)
    if cell is None or type(cell) in (int, bool, dt.date, dt.datetime, dt.time):
        return cell
    if depth > MAX_NESTING:
        raise DataProError(f"A value is nested more than {MAX_NESTING} levels deep. Flatten it.")
    if isinstance(cell, Mapping):
        return {_plain(str(name)): _plain(inner, depth + 1) for name, inner in cell.items()}
    if (items := cell_items(cell)) is not None:
        return [_plain(item, depth + 1) for item in items]
    if not (text := cell_text(cell)):
        return None
    if isinstance(cell, float | Decimal):
        return text if not math.isfinite(cell) else cell if isinstance(cell, Decimal) else float(cell)
    if hasattr(cell, "to_pydatetime"):
        return cell.to_pydatetime(warn=False)
    return _plain(cell.item()) if getattr(getattr(cell, "dtype", None), "kind", "?") in "biuf" else text
