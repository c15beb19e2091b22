"""xlsx workbooks."""

import datetime as dt
import re
from decimal import Decimal
from typing import IO, Any

from datapro.errors import import_extra
from datapro.rows import ABSENT, Rows, RowsRefused
from datapro.sources.formulas import disarm
from datapro.sources.writers.cells import written_text

# A spreadsheet's own limits.
_SHEET_ROWS = 1_048_575
_SHEET_COLUMNS = 16_384
_SHEET_CELL_CHARACTERS = 32_767
_SHEET_DIGITS = 15
_SHEET_MICROSECONDS = 1000

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_workbook(stream: IO[bytes], rows: Rows) -> None:
    openpyxl = import_extra("openpyxl", extra="xlsx", needed_for="Writing xlsx")
    if rows.count > _SHEET_ROWS or len(rows.names) > _SHEET_COLUMNS:
        raise RowsRefused(f"a sheet holds at most {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("data")

    def sheet_cell(value: Any) -> Any:
        if not isinstance(value, str | Decimal):
            return value
        cell = openpyxl.cell.WriteOnlyCell(sheet, value)
        if isinstance(value, Decimal):
            places = len(f"{value:f}".partition(".")[2])
            cell.number_format = f"0.{'0' * places}" if places else "General"
        else:
            cell.data_type = "s"  # or openpyxl would make a formula of "=..." and an error of "#N/A"
            if disarm(value) != value:
                cell.quotePrefix = True  # so that it stays text when someone edits it
        return cell

    try:
        sheet.append([sheet_cell(_sheet_value(name, name)) for name in rows.names])
        for chunk in rows.chunks():
            for row in zip(*chunk.values(), strict=True):
                sheet.append([sheet_cell(_sheet_value(cell, name)) for name, cell in zip(chunk, row, strict=True)])
    finally:
        book.save(stream)  # also after an error, since only this removes the sheet's scratch file


def _sheet_value(cell: Any, name: str) -> Any:
    """The cell itself if a sheet holds it exactly, or else its text."""
    if cell is None or cell is ABSENT:
        return None
    if type(cell) is bool or _is_exact_number(cell) or _is_exact_time(cell):
        return cell
    text = _NOT_IN_XML.sub(lambda char: f"_x{ord(char[0]):04X}_", written_text(cell))
    if len(text) > _SHEET_CELL_CHARACTERS:
        raise RowsRefused(f"{name[:60]!r} has a value of more than the {_SHEET_CELL_CHARACTERS:,} characters of a cell")
    return text


def _is_exact_number(cell: Any) -> bool:
    if type(cell) not in (int, float, Decimal) or not abs(cell) < 10**_SHEET_DIGITS:
        return False
    return bool((Decimal if type(cell) is Decimal else float)(f"{float(cell):.{_SHEET_DIGITS}g}") == cell)


def _is_exact_time(cell: Any) -> bool:
    if type(cell) is dt.timedelta:
        return cell.days >= 0 and not cell.microseconds
    if type(cell) not in (dt.date, dt.datetime, dt.time) or getattr(cell, "tzinfo", None):
        return False
    return getattr(cell, "year", dt.MAXYEAR) > 1900 and not getattr(cell, "microsecond", 0) % _SHEET_MICROSECONDS
