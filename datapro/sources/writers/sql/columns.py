"""A field's column: its name, its type when it is made, and the form in which cells are sent to it."""

import datetime as dt
import hashlib
import re
from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import Any

from datapro.rows import ABSENT, RowsRefused
from datapro.sources.writers.cells import EXACT_IN_64_BITS, CellTypes, are_all_text, written_text
from datapro.verification.table.table import match_headers

# PostgreSQL cuts a longer name short, and two such names could then be one.
_NAME_BYTES = 63
# Every table of PostgreSQL has these.
_SYSTEM_COLUMNS = frozenset({"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"})
_ZERO_FRACTION = re.compile(r"(?<=\d)\.0+$")

_SHARED_TYPES: dict[type, str] = {bool: "boolean", int: "bigint", dt.date: "date"}
# SQLite has no exact type for a decimal but text.
_SQLITE_TYPES = _SHARED_TYPES | {float: "double", bytes: "blob", dt.datetime: "datetime", dt.time: "time"}
_POSTGRESQL_TYPES = _SHARED_TYPES | {
    float: "double precision",
    Decimal: "numeric",
    bytes: "bytea",
    dt.datetime: "timestamp without time zone",
    dt.time: "time without time zone",
    dt.timedelta: "interval",
}


def storable(name: str) -> str:
    """The name, or for one that is empty or too long, its start and a hash of the whole."""
    encoded = name.replace("\0", "\ufffd").encode()
    if 0 < len(encoded) <= _NAME_BYTES:
        return encoded.decode()
    return f"{encoded[: _NAME_BYTES - 9].decode(errors='ignore')}_{hashlib.sha256(encoded).hexdigest()[:8]}"


def match_columns(fields: Sequence[str], present: Collection[str], *, is_sqlite: bool) -> dict[str, str]:
    """Each field's column: the one of that name, else one that the check would take for that field, else a new one.

    A name that starts with an underscore, such as `_run`, is never taken for another.
    """
    wanted = {field: storable(field) for field in fields}
    if not is_sqlite:
        wanted = {field: f"{name}_" if name in _SYSTEM_COLUMNS else name for field, name in wanted.items()}
    plain = ([name for name in names if name[0] != "_"] for names in (present, wanted.values()))
    alike = {name: column for column, name in match_headers(*plain).items()}
    columns = {field: alike.get(name, name) for field, name in wanted.items()}
    if is_sqlite:
        spelled = {_lower(column): column for column in present}
        columns = {field: spelled.get(_lower(column), column) for field, column in columns.items()}
    seen: dict[str, str] = {}
    for field, column in columns.items():
        if (other := seen.setdefault(_lower(column) if is_sqlite else column, field)) != field:
            raise RowsRefused(f"The fields {other!r} and {field!r} would be one column in this database. Rename one.")
    return columns


def new_type(types: CellTypes, *, is_sqlite: bool) -> str:
    spelled = (_SQLITE_TYPES if is_sqlite else _POSTGRESQL_TYPES).get(types.shared, "text")
    return spelled.replace("without", "with") if True in types.zoned else spelled


def holds_text(column_type: str) -> bool:
    return bool(re.search("char|clob|text", column_type)) and not column_type.endswith("[]")


def sent_cells(cells: list[Any], column_type: str, *, is_sqlite: bool) -> list[Any]:
    """SQLite keeps what it gets. PostgreSQL gets text, which it reads as the column's own type."""
    if holds_text(column_type):
        if are_all_text(cells) and "\0" not in "".join(cells):
            return cells
        return [None if cell is None or cell is ABSENT else _text(cell) for cell in cells]
    send = _for_sqlite if is_sqlite else _as_bytea if column_type == "bytea" else _text
    if not is_sqlite and column_type in ("smallint", "integer", "bigint"):
        send = _as_whole
    return [None if cell is None or cell is ABSENT or cell == "" else send(cell) for cell in cells]


def _text(cell: Any) -> str:
    return written_text(cell).replace("\0", "\ufffd")  # PostgreSQL's text cannot hold a NUL


def _for_sqlite(cell: Any) -> Any:
    is_native = type(cell) in (bool, float, bytes) or (type(cell) is int and abs(cell) < EXACT_IN_64_BITS)
    return cell if is_native else _text(cell)


def _as_whole(cell: Any) -> str:
    return str(cell) if type(cell) is int else _ZERO_FRACTION.sub("", _text(cell))


def _as_bytea(cell: Any) -> str:
    return f"\\x{(cell if isinstance(cell, bytes) else written_text(cell).encode()).hex()}"


def _lower(name: str) -> str:
    return name.encode().lower().decode()  # SQLite folds only ASCII
