"""Receipts in the database of the table, written in the same transaction as its rows."""

from dataclasses import astuple

from datapro.sources.writers.receipts import RECEIPT, Receipt
from datapro.sources.writers.sql.statements import VALUE, identifiers
from datapro.sources.writers.sql.table import SqlTable

NAME = "_datapro_receipts"
_COLUMNS = "source, collected, number, origin, row_count, digest"
_DEFINITION = """(
    position bigint NOT NULL, version integer NOT NULL, target text NOT NULL, source text NOT NULL,
    collected text NOT NULL, number bigint NOT NULL, origin text NOT NULL, row_count bigint NOT NULL,
    digest text NOT NULL, PRIMARY KEY (target, position)
)"""


class ReceiptTable:
    def __init__(self, table: SqlTable) -> None:
        self._table, self._session = table, table.session
        self._name = ".".join(identifiers(part) for part in (table.schema, NAME) if part)
        self._target = table.name.lower() if table.session.is_sqlite else table.name

    def prepare(self) -> bool:
        """Make the table of receipts if it is missing. False where the user's rights do not reach that far."""
        session = self._session
        exists = bool(session.column_types(self._name))
        if not session.is_sqlite and not self._is_allowed(exists=exists):
            return False
        if not exists:
            session.take_turns(NAME)
            session.run(f"CREATE TABLE IF NOT EXISTS {self._name} {_DEFINITION}")
        if not self._table.exists:  # it was dropped, to start afresh
            session.run(f"DELETE FROM {self._name} WHERE target = {VALUE}", self._target)
        return True

    def _is_allowed(self, *, exists: bool) -> bool:
        if exists:
            rights = (f"has_table_privilege({VALUE}, '{right}')" for right in ("SELECT", "INSERT", "DELETE"))
            return bool(self._session.one(f"SELECT {' AND '.join(rights)}", *[self._name] * 3))
        query = f"SELECT has_schema_privilege(coalesce({VALUE}, current_schema())::text, 'CREATE')"
        return bool(self._session.one(query, self._table.schema))

    def read(self, source: str) -> list[Receipt]:
        query = f"SELECT version, {_COLUMNS} FROM {self._name} WHERE target = {VALUE} AND source = {VALUE}"
        return [
            RECEIPT.parse(RECEIPT.stamp({"version": version, "values": values}), lambda body: Receipt(*body["values"]))
            for version, *values in self._session.run(f"{query} ORDER BY position", self._target, source)
        ]

    def add(self, receipt: Receipt) -> None:
        last = self._session.one(f"SELECT max(position) FROM {self._name} WHERE target = {VALUE}", self._target)
        values = ((last or 0) + 1, RECEIPT.version, self._target, *astuple(receipt)[:-1])
        statement = f"INSERT INTO {self._name} (position, version, target, {_COLUMNS}) VALUES"
        self._session.run(f"{statement} ({', '.join(VALUE * len(values))})", *values)

    def confirm(self, receipt: Receipt) -> None:
        """The commit of the rows has done so."""
