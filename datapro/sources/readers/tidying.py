"""Taking out of a CSV file or a sheet the rows and columns that are not data."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from datapro.sources.readers.limits import TableUnreadable

# A few rows of empty cells are spacing. More are records that a broken scraper left blank, and must be seen.
_MOST_SPACER_ROWS = 3
_MOST_SPACER_SHARE = 0.1

_TOTAL = re.compile(r"(?i)(?:grand )?(?:totals?|totale|totaal|sum|summe|suma|somme|gesamt|итого|合计|合計):?")


def tidy_table(names: Sequence[str], columns: Sequence["pd.Series[Any]"]) -> pd.DataFrame:
    """The table without empty rows, repeats of its header, a row of totals, or columns with no name and no use."""
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    frame = frame.drop(index=[*_spacer_rows(frame), *_repeated_headers(frame, names)], errors="ignore")
    if _ends_in_totals(frame):
        frame = frame.iloc[:-1]
    kept = {place: name for place, name in enumerate(names) if name or not _is_padding(frame[place], place)}
    named = {place: name or f"column {place + 1}" for place, name in kept.items()}
    check_distinct(list(named.values()), advice="Rename one, or set read.header_row if the names are in another row.")
    return frame[list(named)].rename(columns=named).reset_index(drop=True)


def check_distinct(names: Sequence[str], *, advice: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise TableUnreadable(f"{count} columns are named {name[:60]!r}. {advice}")


def _is_blank(column: "pd.Series[Any]") -> "np.ndarray[Any, np.dtype[np.bool_]]":
    return np.asarray(column.isna() | (column.astype(str).str.strip() == ""), dtype=bool)


def _spacer_rows(frame: pd.DataFrame) -> list[int]:
    rows = np.arange(len(frame))
    for place in frame:
        rows = rows[_is_blank(frame[place] if len(rows) == len(frame) else frame[place].iloc[rows])]
    trailing = rows[rows == np.arange(len(frame) - len(rows), len(frame))]
    spacing = len(rows) - len(trailing) <= max(_MOST_SPACER_ROWS, _MOST_SPACER_SHARE * len(frame))
    return list(rows if spacing else trailing)


def _repeated_headers(frame: pd.DataFrame, names: Sequence[str]) -> list[int]:
    """A scraper that appends to its file writes the header again each time."""
    if len(names) < 2:
        return []
    rows = frame[frame[len(names) - 1] == names[-1]]
    for place, name in enumerate(names):
        rows = rows[rows[place].astype(str).str.strip("\ufeff ") == name] if len(rows) else rows
    return list(rows.index)


def _ends_in_totals(frame: pd.DataFrame) -> bool:
    """A label alone is not proof, since a product may be called Total: a number must also be its column's sum."""
    if len(frame) < 3 or not any(_TOTAL.fullmatch(str(cell).strip()) for cell in frame.iloc[-1]):
        return False
    for place in frame:
        numbers = pd.to_numeric(frame[place].astype(str), errors="coerce")
        if numbers.iloc[-1] and abs(numbers.iloc[:-1].sum() - numbers.iloc[-1]) < 0.01:
            return True
    return False


def _is_padding(column: "pd.Series[Any]", place: int) -> bool:
    """Whether an unnamed column is empty, or the row numbers that pandas and R write first."""
    return bool(_is_blank(column).all() or (place == 0 and column.astype(str).str.isdecimal().all()))
