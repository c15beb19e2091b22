"""A table from a SQL query."""

import pandas as pd

from datapro.sources.databases import transaction
from datapro.sources.limits import TableUnreadable
from datapro.sources.readers.frames import BATCH_CELLS, RecordFrame
from datapro.sources.readers.tidying import check_distinct


def read_query(url: str, query: str, *, nested: bool = False) -> pd.DataFrame:
    """The rows of a query, run in a read-only transaction. `url` is SQLAlchemy's, and may hold `${NAME}`."""
    with transaction(url, read_only=True) as connection:
        # With no parameters, a colon or a percent sign in the query is only text.
        result = connection.exec_driver_sql(query, execution_options={"no_parameters": True})
        try:
            if not result.returns_rows:
                raise TableUnreadable("it gives no table. Write a SELECT.")
            names = list(result.keys())
            check_distinct(names, advice="Rename one with AS.")
            frame = RecordFrame(nested=nested)
            for rows in result.partitions(BATCH_CELLS // max(len(names), 1) + 1):
                frame.add([dict(zip(names, row, strict=True)) for row in rows])
        except TableUnreadable as error:
            raise TableUnreadable(f"Cannot read the query's result: {error}") from None
    table = frame.finish()
    return table if len(table) else pd.DataFrame(columns=names)
