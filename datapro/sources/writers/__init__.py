"""Tables written to a file or a database, whole or not at all."""

from datapro.sources.writers.files import write_table
from datapro.sources.writers.sql import write_sql

__all__ = ["write_sql", "write_table"]
