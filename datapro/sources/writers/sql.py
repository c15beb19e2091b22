"""Tables written to a database in one transaction."""

import datetime as dt
import hashlib
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, Literal

import sqlalchemy as sa

from datapro.errors import DataProError
from datapro.records import Records
from datapro.sources.databases import transaction
from datapro.sources.writers.cells import plain_table, shared_type, written_text

# PostgreSQL cuts a longer name short, and two such names could then be one.
_NAME_BYTES = 63
_ROWS_PER_INSERT = 5_000

_SQL_TYPES: dict[type, sa.types.TypeEngine[Any]] = {
    bool: sa.Boolean(),
    int: sa.BigInteger(),
    float: sa.Double(),
    dt.date: sa.Date(),
}


def write_sql(
    records: Records, url: str, table: str, *, mode: Literal["replace", "append"], batch: tuple[str, Any] | None = None
) -> None:
    """Replace a table's rows or add to them. The table, and columns that it lacks, are made.

    A table that exists is never dropped, so its indexes, views and grants stay.
    `batch` is a column and a value that mark these rows. Earlier rows with that mark go, so a repeat adds nothing.
    """
    if mode not in ("replace", "append"):
        raise DataProError(f"The mode {mode!r} is unknown. Use replace or append.")
    names, rows = plain_table(records)
    fields = {name: [row.get(name) for row in rows] for name in names}
    if batch:
        fields[batch[0]] = [batch[1]] * len(rows)
    with transaction(url, read_only=False) as connection:
        target = _Target(connection, table)
        columns = target.make_room(fields, samples={batch[0]: [batch[1]]} if batch else {})
        if not columns and not target.exists:
            return
        if mode == "replace":
            target.delete()
        elif batch:
            target.delete(columns[batch[0]], batch[1])
        target.insert([columns[name] for name in fields], list(fields.values()))


class _Target:
    """One table. Names reach the database only quoted, and values only as parameters."""

    def __init__(self, connection: sa.Connection, table: str) -> None:
        self._connection = connection
        self._sqlite = connection.dialect.name == "sqlite"
        if not self._sqlite and connection.dialect.name != "postgresql":
            raise DataProError(
                f"Tables are written to SQLite or PostgreSQL, not {connection.dialect.name}. Use a file."
            )
        schema, _, name = ("", "", table) if self._sqlite else table.rpartition(".")
        self._schema, self._name = schema or None, _storable(name)
        self._quoted = ".".join(self._quote(part) for part in (schema, self._name) if part)
        self._marker = "?" if self._sqlite else "%s"
        if not self._sqlite:  # writers take turns, or two could both create the table, or both keep their rows
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(sa.func.hashtext(self._name))))
        self.exists = sa.inspect(connection).has_table(self._name, self._schema)

    def make_room(self, fields: dict[str, list[Any]], *, samples: dict[str, list[Any]]) -> dict[str, str]:
        """Create, add or widen columns as these fields need, and give each field's column."""
        present = self._column_types()
        columns = _match_columns(list(fields), list(present), fold_case=self._sqlite)
        added = []
        for name, column in columns.items():
            cells = samples.get(name, fields[name])
            if column not in present:
                added.append(f"{self._quote(column)} {self._spell(_sql_type(cells))}")
            elif isinstance(present[column], sa.Integer | sa.Numeric | sa.Float) and (code := _padded_code(cells)):
                raise DataProError(
                    f"The column {column!r} of {self._name} holds numbers, so {code!r} would lose its leading zeros. "
                    "Nothing was changed. Change the column's type to text."
                )
            elif not self._sqlite and isinstance(present[column], sa.Integer) and _has_fractions(cells):
                # PostgreSQL would round them in silence.
                self._run(f"ALTER TABLE {self._quoted} ALTER {self._quote(column)} TYPE NUMERIC")
        if added and not self.exists:
            self._run(f"CREATE TABLE {self._quoted} ({', '.join(added)})")
        for definition in added if self.exists else ():
            self._run(f"ALTER TABLE {self._quoted} ADD COLUMN {definition}")
        return columns

    def delete(self, column: str | None = None, value: Any = None) -> None:
        if column is None:
            self._run(f"DELETE FROM {self._quoted}")
        else:
            self._run(
                f"DELETE FROM {self._quoted} WHERE {self._quote(column)} = {self._marker}", [(self._bind(value),)]
            )

    def insert(self, columns: Sequence[str], cells: Sequence[list[Any]]) -> None:
        names, markers = ", ".join(map(self._quote, columns)), ", ".join([self._marker] * len(columns))
        present = self._column_types()
        binders = [self._binder(present[column]) for column in columns]
        for start in range(0, len(cells[0]) if cells else 0, _ROWS_PER_INSERT):
            parts = (
                map(bind, part[start : start + _ROWS_PER_INSERT]) for bind, part in zip(binders, cells, strict=True)
            )
            self._run(f"INSERT INTO {self._quoted} ({names}) VALUES ({markers})", list(zip(*parts, strict=True)))

    def _binder(self, column_type: Any) -> Callable[[Any], Any]:
        if isinstance(column_type, sa.String):
            return _bind_text
        return lambda cell: None if cell == "" else self._bind(cell)

    def _bind(self, cell: Any) -> Any:
        """PostgreSQL reads text as the column's own type, and refuses what does not fit. SQLite keeps what it gets."""
        native = type(cell) in (bool, float) or (type(cell) is int and abs(cell) < 2**63)
        return cell if self._sqlite and native else _bind_text(int(cell) if _is_whole_float(cell) else cell)

    def _column_types(self) -> dict[str, Any]:
        inspector = sa.inspect(self._connection)
        if not inspector.has_table(self._name, self._schema):
            return {}
        return {column["name"]: column["type"] for column in inspector.get_columns(self._name, self._schema)}

    def _spell(self, sql_type: sa.types.TypeEngine[Any]) -> str:
        return sql_type.compile(self._connection.dialect)

    def _quote(self, name: str) -> str:
        return self._connection.dialect.identifier_preparer.quote_identifier(name)

    def _run(self, statement: str, parameters: list[tuple[Any, ...]] | None = None) -> None:
        self._connection.exec_driver_sql(statement, parameters)


def _bind_text(cell: Any) -> str | None:
    return None if cell is None else written_text(cell).replace("\0", "\ufffd")  # PostgreSQL's text cannot hold a NUL


def _is_whole_float(cell: Any) -> bool:
    return type(cell) is float and cell.is_integer()


def _padded_code(cells: list[Any]) -> str | None:
    return next(
        (cell for cell in cells if type(cell) is str and len(cell) > 1 and cell[0] == "0" and cell.isdigit()), None
    )


def _has_fractions(cells: list[Any]) -> bool:
    return any(type(cell) in (float, Decimal) and cell % 1 for cell in cells)


def _sql_type(cells: list[Any]) -> sa.types.TypeEngine[Any]:
    kind = shared_type(cells)
    if kind is dt.datetime:
        return sa.DateTime(timezone=any(cell and cell.tzinfo for cell in cells))
    return sa.Numeric() if kind is Decimal else _SQL_TYPES.get(kind, sa.Text())


def _storable(name: str) -> str:
    """The name, or for one that is empty or too long, its start and a hash of the whole."""
    encoded = name.replace("\0", "\ufffd").encode()
    if 0 < len(encoded) <= _NAME_BYTES:
        return encoded.decode()
    return f"{encoded[: _NAME_BYTES - 9].decode(errors='ignore')}_{hashlib.sha256(encoded).hexdigest()[:8]}"


def _match_columns(fields: list[str], present: list[str], *, fold_case: bool) -> dict[str, str]:
    """Each field's column: the one of that name, else one that differs in case alone, else a new one."""
    wanted = {field: _storable(field) for field in fields}
    spare = {_lower(column): column for column in present if column not in wanted.values()}
    columns = {field: name if name in present else spare.pop(_lower(name), name) for field, name in wanted.items()}
    seen: dict[str, str] = {}
    for field, column in columns.items():
        if (other := seen.setdefault(_lower(column) if fold_case else column, field)) != field:
            raise DataProError(f"The fields {other!r} and {field!r} would be one column in this database. Rename one.")
    return columns


def _lower(name: str) -> str:
    return name.encode().lower().decode()  # SQLite folds only ASCII
