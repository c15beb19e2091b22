"""Taking out of a CSV file or a sheet the rows and columns that are not data.

Rows are picked with masks, a column at a time, so that a large table is never held twice.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from datapro.sources.limits import TableUnreadable

Column: TypeAlias = "pd.Series[Any]"
Mask: TypeAlias = NDArray[np.bool_]

# A few rows of empty cells are spacing. More are records that a broken scraper left blank, and must be seen.
_MOST_SPACER_ROWS = 3
_MOST_SPACER_SHARE = 0.1
# So many numbers below a unit show that it is not itself one of the column's values.
_ROWS_BELOW_UNITS = 10

_TOTAL = re.compile(r"(?i)(?:grand )?(?:totals?|totale|totaal|sum|summe|suma|somme|gesamt|итого|合计|合計):?")
_UNIT = re.compile(r"[(\[]\D{1,12}[)\]]|\D{1,6}")
_NOTES = "datapro.notes"


def tidy_table(names: Sequence[str], columns: list[Column]) -> pd.DataFrame:
    """The table without empty rows, repeats of its header, a row of units or of totals, and unused columns."""
    notes = []
    spacers = _spacer_rows(columns)
    if spacers.sum() > _MOST_SPACER_ROWS:
        notes.append(f"{spacers.sum():,} empty rows were left out.")
    _drop(columns, spacers | _repeated_headers(columns, names))
    if _starts_with_units(columns):
        notes.append("The row below the column names was taken for their units, and left out.")
        columns = [column.iloc[1:] for column in columns]
    if _ends_in_totals(columns):
        columns = [column.iloc[:-1] for column in columns]
    kept = [
        (name or f"column {place + 1}", column.reset_index(drop=True))
        for place, (name, column) in enumerate(zip(names, columns, strict=True))
        if name or not _is_padding(column, place)
    ]
    check_distinct([name for name, _ in kept], advice="Rename one, or set read.header_row to the row of names.")
    frame = pd.DataFrame(dict(kept), copy=False)
    if notes:
        frame.attrs[_NOTES] = notes
    return frame


def add_note(table: pd.DataFrame, note: str) -> None:
    table.attrs[_NOTES] = [*notes_on(table), note]


def notes_on(table: pd.DataFrame) -> list[str]:
    """What the user should know of the reading: a guessed encoding, and rows left out that may have been records."""
    return list(table.attrs.get(_NOTES, ()))


def check_distinct(names: Sequence[str], *, advice: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise TableUnreadable(f"{count} columns are named {name[:60]!r}. {advice}")


def _drop(columns: list[Column], rows: Mask) -> None:
    if rows.any():
        for place, column in enumerate(columns):
            columns[place] = column[~rows]


def _rows_where_all(columns: Sequence[Column], holds: Callable[[Column], Mask]) -> Mask:
    rows = holds(columns[0])
    for column in columns[1:]:
        if rows.any():
            rows[rows] = holds(column[rows])
    return rows


def _is_blank(column: Column) -> Mask:
    text = column.astype(str)
    return np.array(column.isna() | (text == "") | text.str.isspace(), dtype=bool)


def _spacer_rows(columns: Sequence[Column]) -> Mask:
    """The empty rows at the end, which a spreadsheet adds in any number, and those before them if they are few."""
    blank = _rows_where_all(columns, _is_blank)
    if blank.all() and len(blank) > _MOST_SPACER_ROWS:  # a scraper that has lost every field, not a run with no rows
        return ~blank
    trailing = np.logical_and.accumulate(blank[::-1])[::-1]
    few = blank.sum() - trailing.sum() <= max(_MOST_SPACER_ROWS, _MOST_SPACER_SHARE * len(blank))
    return blank if few else trailing


def _repeated_headers(columns: Sequence[Column], names: Sequence[str]) -> Mask:
    """A scraper that appends to its file writes the header again each time, and not always in the same order."""
    repeats = np.zeros(len(columns[0]), dtype=bool)
    if len(names) < 2:
        return repeats
    spellings = [f"{mark}{name}" for name in names for mark in ("", "\ufeff", " ")]
    suspects = _rows_where_all(columns, lambda column: np.array(column.astype(str).isin(spellings), dtype=bool))
    for row, *cells in zip(np.flatnonzero(suspects), *(column[suspects] for column in columns), strict=True):
        found = [str(cell).lstrip("\ufeff ") for cell in cells]
        repeats[row] = found == list(names)
        if not repeats[row] and all(names) and sorted(found) == sorted(names):
            raise TableUnreadable(
                f"after {row:,} rows the column names come again in another order, as when a run is appended to the "
                "file of the last. Overwrite the file each time (in Scrapy, -O), or write JSON Lines."
            )
    return repeats


def _numbers(column: Column) -> "pd.Series[float]":
    return pd.to_numeric(column.astype(str).str.replace(",", "."), errors="coerce")


def _starts_with_units(columns: Sequence[Column]) -> bool:
    """Whether the first row holds only short words such as "kg", above some but not all columns, each of numbers."""
    tops = [column.iloc[: _ROWS_BELOW_UNITS + 1] for column in columns]
    if len(tops[0]) <= _ROWS_BELOW_UNITS:
        return False
    filled = [top for top in tops if not _is_blank(top)[0]]
    return 0 < len(filled) < len(tops) and all(
        _UNIT.fullmatch(str(top.iloc[0]).strip()) and _numbers(top.iloc[1:]).notna().all() for top in filled
    )


def _ends_in_totals(columns: Sequence[Column]) -> bool:
    """A label alone is not proof, since a product may be called Total: a number must also be its column's sum."""
    if len(columns[0]) < 3 or not any(_TOTAL.fullmatch(str(column.iloc[-1]).strip()) for column in columns):
        return False
    return any(
        numbers.iloc[-1] and abs(numbers.iloc[:-1].sum() - numbers.iloc[-1]) < 0.01
        for numbers in map(_numbers, columns)
    )


def _is_padding(column: Column, place: int) -> bool:
    """Whether an unnamed column is empty, or the row numbers that pandas and R write first."""
    return bool(_is_blank(column).all() or (place == 0 and column.astype(str).str.isdecimal().all()))
