"""Parquet."""

from typing import IO, Any

import pandas as pd

from datapro.errors import import_extra
from datapro.sources.limits import TableUnreadable, out_of_memory
from datapro.sources.readers.options import ReadOptions
from datapro.sources.readers.tidying import check_distinct


def read_parquet(stream: IO[bytes], options: ReadOptions) -> pd.DataFrame:
    arrow = import_extra("pyarrow", extra="parquet", needed_for="Reading Parquet")
    parquet = import_extra("pyarrow.parquet", extra="parquet", needed_for="Reading Parquet")
    from datapro.sources.readers.parquet_size import check_cells, check_size

    try:
        check_size(stream, options.max_bytes)
        whole = table = parquet.ParquetFile(stream).read()
        while any(arrow.types.is_struct(field.type) for field in table.schema):
            table = table.flatten()
        check_cells(table)
        table = whole if options.nested else table
        check_distinct(table.column_names, advice="Rename one.")
        names = [name for name in table.column_names if not name.startswith("__index_level_")]
        return pd.DataFrame({name: _column(table[name], arrow.types) for name in names}, copy=False)
    except MemoryError:
        raise out_of_memory() from None
    except (arrow.ArrowException, OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0][:120]
        raise TableUnreadable(f"it is cut off, or not Parquet ({cause!r}). Export or copy it again.") from None


def _column(column: Any, types: Any) -> "pd.Series[Any]":
    if types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if types.is_float32(column.type):  # through its shortest spelling, or 2.45 would widen to 2.4500000477
        column = column.cast("string").cast("float64")
    # pandas would turn lists into arrays, and whole numbers beside a null into floats.
    if types.is_nested(column.type) or (types.is_integer(column.type) and column.null_count):
        return pd.Series(column.to_pylist(), dtype=object)
    return pd.Series(column.to_pandas())
