"""Tables written to a file, whole or not at all."""

import gzip
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from datapro.errors import DataProError
from datapro.files import replacing, settle
from datapro.rows import Rows, RowsRefused
from datapro.sources.formats import format_by_name, usual_suffixes

_GZIP_LEVEL = 6  # the gzip program's own; Python's 9 is far slower, and saves little


def write_table(rows: Rows, path: str | os.PathLike[str], before_rename: Callable[[], None] = lambda: None) -> None:
    """Write in the format that the name ends in. A text format may have .gz after it."""
    name = Path(path).name.lower()
    chosen = format_by_name(name.removesuffix(".gz"))
    if chosen is None or (chosen.magic and name.endswith(".gz")):
        raise DataProError(f"Cannot tell a format from the name {path}. End it in {usual_suffixes()}.")
    with replacing(path, before_rename) as scratch, scratch.open("wb") as file:
        stream: Any = gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0) if name.endswith(".gz") else file
        try:
            with stream:
                chosen.write(stream, rows)
        except RowsRefused as error:
            raise RowsRefused(f"Cannot write {path}: {error}. Write CSV, JSON Lines or Parquet instead.") from None
    settle(Path(path))
