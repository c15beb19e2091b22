"""xlsx workbooks."""

import datetime as dt
import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import pandas as pd

from datapro.errors import DataProError, import_extra
from datapro.sources.limits import MAX_CELL_CHARACTERS, TableUnreadable, cell_too_long, out_of_memory, too_large
from datapro.sources.readers.frames import check_width, column_of
from datapro.sources.readers.headers import TOP_ROWS, TopRow, find_header, rows_before_data
from datapro.sources.readers.options import ReadOptions
from datapro.sources.readers.tidying import tidy_table

# How a workbook spells a character that XML cannot hold.
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")
_SHOWS_TIME = re.compile(r"(?i)h\]?:|:s|am/pm")
_ZERO_PADDED = re.compile(r"00+")
# A file leaves out its empty cells, and a table holds them. Each counts as much as a short cell takes in the file.
_CELL_BYTES = 32
_LAST_ROW = 1_048_576  # of a sheet in Excel


def read_workbook(stream: IO[bytes], options: ReadOptions) -> pd.DataFrame:
    openpyxl = import_extra("openpyxl", extra="xlsx", needed_for="Reading xlsx")
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles that openpyxl drops
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
            return _read_sheet(_choose_sheet(book.worksheets, options), options)
    except DataProError:
        raise
    except MemoryError:
        raise out_of_memory() from None
    except Exception as error:  # openpyxl lets through whatever the damaged part makes its parsers raise
        raise TableUnreadable(
            f"it is damaged, or not an xlsx workbook ({type(error).__name__}). Save it again as xlsx or CSV."
        ) from error


def _choose_sheet(sheets: list[Any], options: ReadOptions) -> Any:
    if options.sheet is not None:
        by_name = {str(number): sheet for number, sheet in enumerate(sheets, 1)}
        by_name |= {sheet.title.strip().casefold(): sheet for sheet in sheets}
        if (chosen := by_name.get(options.sheet.strip().casefold())) is None:
            raise TableUnreadable(f"it has no sheet {options.sheet!r}. Set read.sheet to one of {_titles(sheets)}.")
        return chosen
    tops = {sheet: top for sheet in sheets if sheet.sheet_state == "visible" and (top := _top_rows(sheet, options))}
    # Notes have one column, or a line or two.
    tables = [sheet for sheet, top in tops.items() if sum(len(row.filled) > 1 for row in top) > 1] or list(tops)
    if len(tables) > 1:
        raise TableUnreadable(f"it has tables on the sheets {_titles(tables)}. Set read.sheet to the one to read.")
    return tables[0] if tables else sheets[0]


def _titles(sheets: list[Any]) -> str:
    return ", ".join(repr(sheet.title) for sheet in sheets)


def _rows(sheet: Any, options: ReadOptions) -> Iterator[tuple[int, list[Any]]]:
    """Each row, while the table is within the limits. A text that the file holds once may fill any number of cells."""
    sheet.reset_dimensions()  # some writers state them wrongly
    width = characters = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        if not row and number > _LAST_ROW:  # openpyxl makes up every row before one that is numbered in the billions
            raise TableUnreadable(f"it has a row numbered past {_LAST_ROW:,}. Save it again as xlsx or CSV.")
        cells = [_value(cell) for cell in row]
        lengths = [len(cell) for cell in cells if type(cell) is str]
        if max(lengths, default=0) > MAX_CELL_CHARACTERS:
            raise cell_too_long(f"row {number}")
        width, characters = max(width, len(cells)), characters + sum(lengths)
        if max(characters, number * width * _CELL_BYTES) > options.max_bytes:
            raise too_large(options.max_bytes)
        yield number, cells


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED.sub(lambda escape: chr(int(escape[1], 16)), value) if "_x" in value else value
    if type(value) is dt.datetime and value.time() == dt.time.min and not _SHOWS_TIME.search(cell.number_format):
        return value.date()
    if type(value) is int and _ZERO_PADDED.fullmatch(cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    return value


def _top_rows(sheet: Any, options: ReadOptions) -> list[TopRow]:
    rows = (
        TopRow(number, ["" if cell is None else str(cell).strip() for cell in cells])
        for number, cells in _rows(sheet, options)
        if number >= (options.header_row or 1)
    )
    return list(islice((row for row in rows if row.filled), TOP_ROWS))


def _read_sheet(sheet: Any, options: ReadOptions) -> pd.DataFrame:
    top = _top_rows(sheet, options)
    header = find_header(top, options)
    if header is None:
        raise TableUnreadable(f"the sheet {sheet.title!r} is empty. Check the export, or set read.sheet.")
    after_row = rows_before_data(header, top, options)
    rows = [cells for number, cells in _rows(sheet, options) if number > after_row]
    names = list(options.columns or header.cells)
    names += [""] * (max(map(len, rows), default=0) - len(names))
    check_width(len(names))
    columns = [[cells[place] if place < len(cells) else None for cells in rows] for place in range(len(names))]
    return tidy_table(names, [column_of(cells, set(map(type, cells))) for cells in columns])
