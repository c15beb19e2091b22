"""A table that rows are published to. One that exists is never dropped, so its indexes, views and grants stay."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from datapro.rows import Chunk, Rows, RowsRefused, length_of
from datapro.sources.writers.cells import CellTypes, as_json, cell_types
from datapro.sources.writers.sql.columns import holds_text, match_columns, new_type, sent_cells, storable
from datapro.sources.writers.sql.fitting import ColumnFit, best_fit
from datapro.sources.writers.sql.statements import VALUE, Session, identifiers
from datapro.sources.writers.sql.views import without_views
from datapro.wording import counted, shortened

RUN = "_run"
SOURCE = "_datapro_source"
UNFIT = "_unfit"
_STAGE, _POSITION = "_datapro_stage", "_datapro_position"


@dataclass
class _Load:
    """Rows for which the table has been made ready."""

    rows: Rows
    columns: dict[str, str]  # of each field
    marks: dict[str, Any]  # columns that have one value in all the rows
    unfit: dict[str, frozenset[Any]] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [*self.columns.values(), *self.marks, *([UNFIT] if self.unfit else [])]


class SqlTable:
    """`notes` gathers what the user should know of the changes made to it."""

    def __init__(self, session: Session, name: str) -> None:
        schema, _, own = ("", "", name) if session.is_sqlite else name.rpartition(".")
        self.session, self.schema, self.name = session, schema or None, storable(own)
        self.notes: list[str] = []
        self._table = ".".join(identifiers(part) for part in (schema, self.name) if part)
        self._source: str | None = None
        session.take_turns(self.name)
        self._types = session.column_types(self._table)

    @property
    def exists(self) -> bool:
        return bool(self._types)

    @property
    def is_shared(self) -> bool:
        return SOURCE in self._types

    def share(self, source: str, *, of_snapshot: str | None, of_increments: str | None) -> None:
        """Mark this source's rows, and touch no others. The rows that have no mark get that of their owner."""
        self._source = source
        if not self.exists:
            return
        self._add_columns({SOURCE: "text"})
        number = RUN if RUN in self._types else "NULL"
        for owner, which in ((of_snapshot, f"{number} IS NULL"), (of_increments, f"{number} IS NOT NULL")):
            if owner:
                self.session.run(
                    f"UPDATE {self._table} SET {SOURCE} = {VALUE} WHERE {SOURCE} IS NULL AND {which}", owner
                )

    def highest_number(self) -> int:
        query = f"SELECT max(CAST({RUN} AS bigint)) FROM {self._table}"
        return (self.session.one(query) or 0) if RUN in self._types else 0

    def has_number(self, number: int) -> bool:
        return RUN in self._types and bool(self.session.run(f"SELECT 1 FROM {self._table} WHERE {_is(number)} LIMIT 1"))

    def remove_number(self, number: int) -> None:
        if RUN in self._types:
            self.session.run(f"DELETE FROM {self._table} WHERE {_is(number)}")

    def replace(self, rows: Rows) -> None:
        load = self._make_room(rows, {})
        if self._source and self.exists:
            self.session.run(f"DELETE FROM {self._table} WHERE {SOURCE} = {VALUE}", self._source)
        elif self.exists:
            self.session.run(f"DELETE FROM {self._table}")
        self._insert(self._table, load)

    def append(self, rows: Rows, number: int) -> None:
        self._insert(self._table, self._make_room(rows.without(RUN), {RUN: number}))

    def upsert(self, rows: Rows, number: int, key: Sequence[str], *, newer: Collection[int]) -> None:
        """Update the row with each key, or add one. Rows from `newer` runs stay, and one without its key is added."""
        if not rows.count:
            return
        is_new = not self.exists
        load = self._make_room(rows.without(RUN), {RUN: number})
        keys = self._key_columns(load, key)
        if is_new:
            self.session.run(
                f"CREATE INDEX {identifiers(storable(f'{self.name}_by_key'))} ON {self._table} ({identifiers(*keys)})"
            )
        self._stage(load, keys)
        run, names, is_same = self.session.run, identifiers(*load.names), self._same_key(keys, "old")
        changes = [f"{identifiers(name)} = new.{identifiers(name)}" for name in load.names]
        changes += [f"{UNFIT} = NULL"] if UNFIT in self._types and UNFIT not in load.names else []
        is_newer = " OR ".join(["FALSE", *(_is(other, "old.") for other in newer)])
        run(
            f"UPDATE {self._table} AS old SET {', '.join(changes)} FROM {_STAGE} new "
            f"WHERE {is_same} AND ({is_newer}) IS NOT TRUE"
        )
        run(
            f"INSERT INTO {self._table} ({names}) SELECT {names} FROM {_STAGE} WHERE {_POSITION} IN ("
            f"SELECT {_POSITION} FROM {_STAGE} EXCEPT SELECT {_POSITION} FROM {_STAGE} new JOIN {self._table} old "
            f"ON {is_same}) ORDER BY {_POSITION}"
        )
        run(f"DROP TABLE {_STAGE}")

    def _key_columns(self, load: _Load, key: Sequence[str]) -> list[str]:
        columns = match_columns(key, load.columns.values(), is_sqlite=self.session.is_sqlite)
        for name, column in columns.items():
            if column not in load.columns.values():
                raise RowsRefused(f"It has no column {name!r} to upsert by. Check the source's `key:`.")
        return list(columns.values())

    def _stage(self, load: _Load, keys: list[str]) -> None:
        """The rows in a temporary table. Of those with one key, the last."""
        run = self.session.run
        run(f"CREATE TEMP TABLE {_STAGE} AS SELECT {identifiers(*load.names)} FROM {self._table} WHERE FALSE")
        if self.session.is_sqlite:
            run(f"ALTER TABLE {_STAGE} ADD {_POSITION} integer")
        else:
            run(f"ALTER TABLE {_STAGE} ADD {_POSITION} bigserial")
        self._insert(_STAGE, load)
        if self.session.is_sqlite:
            run(f"UPDATE {_STAGE} SET {_POSITION} = rowid")
        run(f"CREATE INDEX {_STAGE}_by_key ON {_STAGE} ({identifiers(*keys)})")
        run(f"ANALYZE {_STAGE}")
        is_later = f"{self._same_key(keys, 'later')} AND later.{_POSITION} > new.{_POSITION}"
        run(f"DELETE FROM {_STAGE} AS new WHERE EXISTS (SELECT 1 FROM {_STAGE} later WHERE {is_later})")

    def _same_key(self, keys: list[str], other: str) -> str:
        names = map(identifiers, [*keys, *([SOURCE] if self._source else [])])
        return " AND ".join(f"{other}.{name} = new.{name} AND CAST(new.{name} AS text) <> ''" for name in names)

    def _make_room(self, rows: Rows, marks: dict[str, Any]) -> _Load:
        """Create the table, or add and widen columns, as these rows need."""
        is_sqlite = self.session.is_sqlite
        if self._source:
            rows, marks = rows.without(SOURCE), marks | {SOURCE: self._source}
        load = _Load(rows, match_columns(rows.names, self._types, is_sqlite=is_sqlite), marks)
        present = {name: self._types.get(column, "") for name, column in load.columns.items()}
        types = cell_types(rows, (name for name, spelled in present.items() if not self._holds_any_text(spelled)))
        needed = {name: new_type(found, is_sqlite=is_sqlite) for name, found in types.items()}
        doubtful = [name for name in needed if load.columns[name] in self._types and needed[name] != present[name]]
        added = {load.columns[name]: spelled for name, spelled in needed.items()}
        added |= {name: new_type(CellTypes({type(value)}), is_sqlite=is_sqlite) for name, value in marks.items()}
        self._add_columns(added)
        for name, values in self._distinct_values(load, doubtful).items():
            self._fit(load, name, values)
        return load

    def _holds_any_text(self, column_type: str) -> bool:
        return holds_text(column_type) and (self.session.is_sqlite or "(" not in column_type)

    def _distinct_values(self, load: _Load, names: list[str]) -> dict[str, Counter[Any]]:
        values = {name: Counter[Any]() for name in names}
        for chunk in load.rows.chunks() if names else ():
            for name in names:
                values[name].update(self._sent(load, chunk, name))
                del values[name][None]
        return values

    def _fit(self, load: _Load, name: str, values: Counter[Any]) -> None:
        column = load.columns[name]
        before, where = self._types[column], f"{column!r} of {self.name}"
        fit = best_fit(self.session, before, values)
        if fit.column_type != before:
            self._widen(column, fit)
            self.notes.append(f"The column {where} was widened from {before} to {fit.column_type}.")
        if fit.rounded:
            self.notes.append(f"The column {where} is {before}, which rounds {counted(fit.rounded, 'value')}.")
        if fit.unfit:
            self._add_columns({UNFIT: "text"})
            load.rows = load.rows.without(UNFIT)
            load.columns.pop(UNFIT, None)
            load.unfit[name] = fit.unfit
            count, example = sum(values[value] for value in fit.unfit), shortened(min(map(str, fit.unfit)), 40)
            self.notes.append(
                f"The column {where} is {fit.column_type}, and cannot hold {counted(count, 'value')}, such as "
                f"{example!r}. Each is NULL there, and kept in its row's {UNFIT}."
            )

    def _widen(self, column: str, fit: ColumnFit) -> None:
        if self.session.is_sqlite:
            raise RowsRefused(
                f"The column {column!r} of {self.name} holds numbers, so many values would lose leading zeros or "
                "digits. Nothing was changed. Change the column's type to text."
            )
        with without_views(self.session, self._table, column):
            change = f"TYPE {fit.column_type} USING {identifiers(column)}::text::{fit.column_type}"
            self.session.run(f"ALTER TABLE {self._table} ALTER {identifiers(column)} {change}")
        self._types[column] = fit.column_type

    def _add_columns(self, types: Mapping[str, str]) -> None:
        added = [f"{identifiers(name)} {spelled.upper()}" for name, spelled in types.items() if name not in self._types]
        if added and not self.exists:
            self.session.run(f"CREATE TABLE {self._table} ({', '.join(added)})")
        for definition in added if self.exists else ():
            self.session.run(f"ALTER TABLE {self._table} ADD COLUMN {definition}")
        self._types = {**types, **self._types}

    def _insert(self, table: str, load: _Load) -> None:
        if load.rows.count:
            self.session.insert(table, load.names, (list(self._lines(load, chunk)) for chunk in load.rows.chunks()))

    def _lines(self, load: _Load, chunk: Chunk) -> Iterator[tuple[Any, ...]]:
        count = length_of(chunk)
        sent = {name: self._sent(load, chunk, name) for name in load.columns}
        marks = [[value] * count for value in load.marks.values()]
        if load.unfit:
            kept: list[dict[str, Any]] = [{} for _ in range(count)]
            for name, unfit in load.unfit.items():
                for at in (at for at, value in enumerate(sent[name]) if value in unfit):
                    kept[at][load.columns[name]] = chunk[name][at]
                sent[name] = [None if value in unfit else value for value in sent[name]]
            marks.append([as_json(cells) if cells else None for cells in kept])
        return zip(*sent.values(), *marks, strict=True)

    def _sent(self, load: _Load, chunk: Chunk, name: str) -> list[Any]:
        return sent_cells(chunk[name], self._types[load.columns[name]], is_sqlite=self.session.is_sqlite)


def _is(number: int, table: str = "") -> str:
    return f"{table}{RUN} = '{number:d}'"
