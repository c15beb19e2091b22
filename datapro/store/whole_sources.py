"""All that the store has of a source, across its tables."""

from sqlalchemy import Column, Connection, select

from datapro.store.schema import metadata, sources

# The other tables hang on a run, and go where it goes.
_NAMES: list[Column[str]] = [sources.c.name, *(one.c.source for one in metadata.sorted_tables if "source" in one.c)]


def names(db: Connection) -> set[str]:
    return {name for column in _NAMES for name in db.scalars(select(column).distinct())}


def rename(db: Connection, old: str, new: str) -> None:
    for column in _NAMES:
        db.execute(column.table.update().where(column == old).values({column: new}))


def delete(db: Connection, name: str) -> None:
    for column in reversed(_NAMES):
        db.execute(column.table.delete().where(column == name))
