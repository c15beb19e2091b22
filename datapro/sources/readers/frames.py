"""DataFrames built a batch of rows at a time, with every value left as it was."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import pandas as pd

from datapro.records import flatten
from datapro.rows import ABSENT
from datapro.sources.limits import MAX_CELL_CHARACTERS, TableUnreadable, cell_too_long
from datapro.verification.table.table import MAX_FIELDS

# Rows are held as Python objects only until this many cells are in hand.
BATCH_CELLS = 100_000


def check_width(columns: int) -> None:
    if columns > MAX_FIELDS:
        raise TableUnreadable(
            f"it has more than {MAX_FIELDS:,} columns. Give each record a row, with the same fields in each."
        )


def column_of(cells: Sequence[Any], kinds: set[type]) -> "pd.Series[Any]":
    """Cells of one plain type get pandas' compact form. Any mix stays objects, so 1 and None never become floats."""
    if len(kinds) == 1 and kinds <= {str, int, float, bool}:
        try:
            return pd.Series(cells)
        except (UnicodeEncodeError, OverflowError):  # half of a surrogate pair, or a number of hundreds of digits
            pass
    return pd.Series(cells, dtype=object)


def joined(parts: Sequence["pd.Series[Any]"]) -> "pd.Series[Any]":
    """The parts of one column, end to end."""
    if len({part.dtype for part in parts}) > 1:
        parts = [part.astype(object) for part in parts]
    return pd.concat(parts, ignore_index=True) if parts else pd.Series([], dtype=object)


class RecordFrame:
    """Collects batches of records into one table, in which nested objects are dotted fields.

    With `nested` they stay whole, and a field that a record lacks is told from one that is null.
    """

    def __init__(self, *, nested: bool = False) -> None:
        self._nested, self._missing = nested, ABSENT if nested else None
        self._parts: dict[str, list[pd.Series[Any]]] = {}
        self._rows = 0

    def add(self, records: Sequence[Mapping[str, Any]]) -> None:
        names = dict.fromkeys(chain(self._parts, chain.from_iterable(records)))
        check_width(len(names))
        columns = {}
        for name in names:
            cells = [record.get(name, self._missing) for record in records]
            kinds = set(map(type, cells))
            if dict in kinds and not self._nested:
                return self.add([flatten(record) for record in records])
            if str in kinds and _longest_text(cells, kinds) > MAX_CELL_CHARACTERS:
                raise cell_too_long(f"the field {name!r}")
            columns[name] = column_of(cells, kinds)
        for name, column in columns.items() if records else ():
            if name not in self._parts:
                self._parts[name] = [pd.Series([self._missing] * self._rows, dtype=object)] if self._rows else []
            self._parts[name].append(column)
        self._rows += len(records)
        return None

    def finish(self) -> pd.DataFrame:
        # JSON can spell half of a surrogate pair, which pandas refuses in a name.
        columns = {name.encode(errors="replace").decode(): joined(self._parts.pop(name)) for name in list(self._parts)}
        return pd.DataFrame(columns, index=pd.RangeIndex(self._rows), copy=False)


def _longest_text(cells: Sequence[Any], kinds: set[type]) -> int:
    return max(map(len, cells if len(kinds) == 1 else [cell for cell in cells if type(cell) is str]))
