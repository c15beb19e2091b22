"""Looking at a user's database, on SQLite or PostgreSQL."""

from datapro.sources.databases import transaction
from datapro.sources.writers.sql.statements import Session


def execute(url, *statements):
    """The rows of the last statement."""
    with transaction(url, read_only=False) as connection:
        return [list(map(tuple, Session(connection).run(statement))) for statement in statements][-1]


def column_types(url, table="teas"):
    with transaction(url, read_only=True) as connection:
        return Session(connection).column_types(table)
