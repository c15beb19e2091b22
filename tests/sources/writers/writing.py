import pandas as pd

from datapro.jobs.batches import frame
from datapro.rows import Rows
from datapro.sources.databases import transaction
from datapro.sources.writers.files import write_table
from datapro.sources.writers.sql.statements import Session
from datapro.sources.writers.sql.table import SqlTable


def rows_of(records):
    return Rows.of(records if isinstance(records, pd.DataFrame) else frame(records))


def write_records(records, path):
    write_table(rows_of(records), path)


def write_sql(records, url, *, run=None, key=None, newer=()):
    """To the table `teas`: in place of its rows, or as a numbered run. Gives the notes."""
    with transaction(url, read_only=False) as connection:
        table = SqlTable(Session(connection), "teas")
        if key:
            table.upsert(rows_of(records), run, key, newer=newer)
        elif run:
            table.append(rows_of(records), run)
        else:
            table.replace(rows_of(records))
    return table.notes
