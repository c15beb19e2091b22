"""Finding the row of column names among titles and notes, in a CSV file or a sheet."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from datapro.sources.limits import TableUnreadable
from datapro.sources.readers.options import ReadOptions

# Titles and export details take a few rows. This many also hold enough data rows to judge them by.
TOP_ROWS = 60
_ROWS_TO_JUDGE_BY = 10

_VALUE = re.compile(r"[-+$€£¥]?\s?\d[\d\s.,:/T-]*[%€Z]?|https?://\S+")
# A year or a size can name a column. A price, a link or a number with a leading zero does not.
_NEVER_A_NAME = re.compile(r"[-+$€£¥]?\d+[.,]\d\d+|[$€£¥]\s?\d[\d.,]*|https?://\S+|0\d{2,}|\d{5,}")
_NOTE = re.compile(r"# .*|.*:")


class TopRow(NamedTuple):
    """One of a table's first rows: its line or row number, and its cells as stripped text."""

    number: int
    cells: Sequence[str]

    @property
    def filled(self) -> set[int]:
        return {place for place, cell in enumerate(self.cells) if cell}

    @property
    def could_be_names(self) -> bool:
        names = [cell for cell in self.cells if cell]
        return len(set(names)) == len(names) and not any(map(_VALUE.fullmatch, names))


def find_header(top: Sequence[TopRow], options: ReadOptions) -> TopRow | None:
    """The row at which the table starts. With `columns` and no `header_row`, that is already a row of data."""
    return next(iter(top), None) if options.header_row or options.columns else _likeliest_header(top)


def rows_before_data(header: TopRow, top: Sequence[TopRow], options: ReadOptions) -> int:
    """The number of the last row that is not data. Raises where a header that was only guessed looks like data."""
    if options.header_row:
        return header.number
    if options.columns:
        return header.number - 1
    _require_names(header, top)
    return header.number


def _likeliest_header(top: Sequence[TopRow]) -> TopRow | None:
    """The first row, unless it and those after it are sparse notes above a row of names. None if all are empty."""
    rows = [row for row in top if row.filled]
    for place, row in enumerate(rows):
        if _stands_above_names(row, rows[place + 1 :]):
            continue
        above = rows[:place]
        sparse = all(len(note.filled) <= max(2, (len(row.filled) + 1) // 2) for note in above)
        return row if above and sparse and row.could_be_names and _titled(above, row, rows[place + 1 :]) else rows[0]
    return None


def _require_names(header: TopRow, top: Sequence[TopRow]) -> None:
    """Refuse a table that starts with data, since its first record would be lost."""
    below = [row.cells for row in top if row.number > header.number]
    for place, cell in enumerate(header.cells):
        beneath = [cells[place] for cells in below if place < len(cells) and cells[place]]
        if _NEVER_A_NAME.fullmatch(cell) and all(map(_VALUE.fullmatch, beneath)):
            raise TableUnreadable(
                f"row {header.number} holds {cell[:60]!r}, which looks like a value and not a column's name. "
                "Add a row of names or set read.columns; if those are the names, set read.header_row."
            )


def _stands_above_names(row: TopRow, later: Sequence[TopRow]) -> bool:
    if not later:
        return False
    if _NOTE.fullmatch(row.cells[0]) and len(row.filled) <= 2 and not _NOTE.fullmatch(later[-1].cells[0]):
        return not all(_NOTE.fullmatch(row.cells[place]) for place in row.filled) or len(row.filled) == 1
    if len(row.filled) == 1 and len(later[0].filled) > 1 and later[0].could_be_names:
        return True
    named = row.filled | {0}  # pandas writes its index first, with no name
    judges = later[-_ROWS_TO_JUDGE_BY:]
    return 2 * sum(not other.filled <= named for other in judges) > len(judges)


def _titled(above: Sequence[TopRow], names: TopRow, below: Sequence[TopRow]) -> bool:
    """One bare word right above rows of text is more likely the name of the only column than a title."""
    bare_word = len(above) == 1 and len(above[0].cells) == 1 and " " not in above[0].cells[0]
    if not bare_word or names.number > above[0].number + 1:
        return True
    return any(_VALUE.fullmatch(cell) for row in below for cell in row.cells)
