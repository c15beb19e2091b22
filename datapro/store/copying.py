"""Copying a whole store into a new one on PostgreSQL."""

from sqlalchemy import func, select

from datapro.errors import DataProError
from datapro.store import ids
from datapro.store.database import Store
from datapro.store.schema import metadata

# A row may hold megabytes of pages or records.
_ROWS_AT_A_TIME = 50


def copy_tables(old: Store, new: Store) -> dict[str, int]:
    """In one transaction on each side. Gives the number of rows in each table."""
    counts = {}
    with old.reading() as origin, new.writing() as copy:
        if any(copy.execute(select(1).select_from(table).limit(1)).first() for table in metadata.sorted_tables):
            raise DataProError(f"{new.name} holds a store already, and was left untouched. Name an empty database.")
        for table in metadata.sorted_tables:
            for rows in origin.execute(select(table).execution_options(yield_per=_ROWS_AT_A_TIME)).partitions():
                copy.execute(table.insert(), [row._asdict() for row in rows])
            if table.autoincrement_column is not None and (last := ids.last_given(origin, table)):
                ids.go_on_from(copy, table, last)
            counts[table.name] = copy.execute(select(func.count()).select_from(table)).scalar_one()
    return counts
