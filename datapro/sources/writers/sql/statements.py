"""SQL as text. Names reach the database only quoted, and values only as parameters."""

from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from datapro.errors import DataProError

VALUE = "\0"
"""Stands for a parameter in a statement. No name can hold it, as one can hold `?` or `%s`."""


def identifiers(*names: str) -> str:
    return ", ".join('"{}"'.format(name.replace('"', '""')) for name in names)


class Session:
    """An open transaction."""

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        self.is_sqlite = connection.dialect.name == "sqlite"
        if not self.is_sqlite and connection.dialect.name != "postgresql":
            raise DataProError(
                f"Tables are written to SQLite or PostgreSQL, not {connection.dialect.name}. Use a file."
            )

    def run(self, statement: str, *values: Any) -> list[Any]:
        result = self.connection.exec_driver_sql(self._for_driver(statement), [values] if values else None)
        return list(result) if result.returns_rows else []

    def one(self, statement: str, *values: Any) -> Any:
        return self.run(statement, *values)[0][0]

    def take_turns(self, name: str) -> None:
        """Wait for other writers, or two could both create a table, or both keep their rows. SQLite has only one."""
        if not self.is_sqlite:
            self.run(f"SELECT pg_advisory_xact_lock(hashtext({VALUE}))", name)

    def column_types(self, table: str) -> dict[str, str]:
        """Each column's type as the database spells it. A table that is not there has none."""
        if self.is_sqlite:
            return {name: declared.lower() for _, name, declared, *_ in self.run(f"PRAGMA table_info({table})")}
        query = (
            "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute "
            f"WHERE attrelid = to_regclass({VALUE}) AND attnum > 0 AND NOT attisdropped ORDER BY attnum"
        )
        return dict(self.run(query, table))

    def insert(self, table: str, columns: Sequence[str], chunks: Iterable[list[tuple[Any, ...]]]) -> None:
        statement = f"INSERT INTO {table} ({identifiers(*columns)}) VALUES ({', '.join(VALUE * len(columns))})"
        copies = self._takes_copy(table)
        for rows in filter(None, chunks):
            if copies:
                self._copy(f"COPY {table} ({identifiers(*columns)}) FROM STDIN", rows)
            else:
                self.connection.exec_driver_sql(self._for_driver(statement), rows)

    def _takes_copy(self, table: str) -> bool:
        """COPY is many times quicker, but passes rules by, and is refused by views and under row security."""
        plain = "relkind IN ('r', 'p') AND NOT relhasrules AND NOT relrowsecurity"
        query = f"SELECT {plain} FROM pg_class WHERE oid = to_regclass({VALUE})"
        return self.connection.dialect.driver == "psycopg" and bool(self.one(query, table))

    def _copy(self, statement: str, rows: list[tuple[Any, ...]]) -> None:
        driver: Any = self.connection.dialect.dbapi
        cursor: Any = self.connection.connection.cursor()
        try:
            with cursor, cursor.copy(statement) as copy:
                for row in rows:
                    copy.write_row(row)
        except driver.Error as error:
            raise sa.exc.DBAPIError.instance(statement, None, error, driver.Error) from None

    def _for_driver(self, statement: str) -> str:
        return statement.replace(VALUE, "?") if self.is_sqlite else statement.replace("%", "%%").replace(VALUE, "%s")
