"""Tables written to a file, whole or not at all."""

import csv
import datetime as dt
import gzip
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from datapro.errors import DataProError, import_extra
from datapro.files import replacing
from datapro.records import Record, Records
from datapro.sources.formats import format_by_name, usual_suffixes
from datapro.sources.formulas import disarm
from datapro.sources.writers.cells import as_json, plain_table, shared_type, written_text

# A spreadsheet's own limits.
_SHEET_ROWS = 1_048_575
_SHEET_COLUMNS = 16_384
_SHEET_CELL_CHARACTERS = 32_767
_SHEET_DIGITS = 15

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class _DoesNotFit(Exception):
    """The format cannot hold the table."""


def write_table(records: Records, path: str | os.PathLike[str]) -> None:
    """Write in the format that the name ends in. A text format may have .gz after it."""
    name = Path(path).name.lower()
    chosen = format_by_name(name.removesuffix(".gz"))
    if chosen is None or (chosen.magic and name.endswith(".gz")):
        raise DataProError(f"Cannot tell a format from the name {path}. End it in {usual_suffixes()}.")
    names, rows = plain_table(records)
    with replacing(path) as scratch, scratch.open("wb") as file:
        stream: Any = gzip.GzipFile("", fileobj=file, mode="wb", mtime=0) if name.endswith(".gz") else file
        try:
            with stream:
                chosen.write(stream, names, rows)
        except _DoesNotFit as error:
            raise DataProError(f"Cannot write {path}: {error}. Write CSV, JSON Lines or Parquet instead.") from None


@contextmanager
def _text_on(stream: IO[bytes]) -> Iterator[io.TextIOWrapper]:
    text = io.TextIOWrapper(stream, encoding="utf-8", newline="")
    yield text
    text.detach()


def write_csv(stream: IO[bytes], names: list[str], rows: list[Record], delimiter: str = ",") -> None:
    with _text_on(stream) as text:
        writer = csv.writer(text, delimiter=delimiter)
        writer.writerow(map(disarm, names))
        writer.writerows([disarm(written_text(row.get(name))) for name in names] for row in rows)


def write_tsv(stream: IO[bytes], names: list[str], rows: list[Record]) -> None:
    write_csv(stream, names, rows, "\t")


def write_json(stream: IO[bytes], names: list[str], rows: list[Record]) -> None:
    with _text_on(stream) as text:
        text.write("[")
        text.writelines(f"{',' if number else ''}\n{as_json(row)}" for number, row in enumerate(rows))
        text.write("\n]\n")


def write_json_lines(stream: IO[bytes], names: list[str], rows: list[Record]) -> None:
    with _text_on(stream) as text:
        text.writelines(f"{as_json(row)}\n" for row in rows)


def write_parquet(stream: IO[bytes], names: list[str], rows: list[Record]) -> None:
    arrow = import_extra("pyarrow", extra="parquet", needed_for="Writing Parquet")
    parquet = import_extra("pyarrow.parquet", extra="parquet", needed_for="Writing Parquet")

    def column(cells: list[Any]) -> Any:
        kind = shared_type(cells)
        inner = shared_type([item for cell in cells for item in cell or ()]) if kind is list else kind
        if inner not in (dict, list) and (kind is not str):
            try:
                return arrow.array(cells)
            except (arrow.ArrowException, OverflowError):  # lists of mixed items, or decimals of too many digits
                pass
        return arrow.array([None if cell is None else written_text(cell) for cell in cells], type=arrow.string())

    parquet.write_table(arrow.table({name: column([row.get(name) for row in rows]) for name in names}), stream)


def write_workbook(stream: IO[bytes], names: list[str], rows: list[Record]) -> None:
    openpyxl = import_extra("openpyxl", extra="xlsx", needed_for="Writing xlsx")
    if len(rows) > _SHEET_ROWS or len(names) > _SHEET_COLUMNS:
        raise _DoesNotFit(f"a sheet holds at most {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns")
    values = [[_sheet_value(name, name) for name in names]]
    values += [[_sheet_value(row.get(name), name) for name in names] for row in rows]
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("data")

    def text_cell(text: str) -> Any:
        cell = openpyxl.cell.WriteOnlyCell(sheet, text)
        cell.data_type = "s"  # or openpyxl would make a formula of "=..." and an error of "#N/A"
        if disarm(text) != text:
            cell.quotePrefix = True  # so that it stays text when someone edits it
        return cell

    for row in values:
        sheet.append([text_cell(value) if isinstance(value, str) else value for value in row])
    book.save(stream)


def _sheet_value(cell: Any, name: str) -> Any:
    """The cell itself if a sheet holds it exactly, or else its text."""
    if cell is None or type(cell) is bool:
        return cell
    if type(cell) in (int, float) and abs(cell) < 10**_SHEET_DIGITS and float(f"{cell:.{_SHEET_DIGITS}g}") == cell:
        return cell
    if isinstance(cell, dt.date) and cell.year > 1900 and not getattr(cell, "tzinfo", None):
        return written_text(cell) if getattr(cell, "microsecond", 0) else cell
    text = _NOT_IN_XML.sub(lambda char: f"_x{ord(char[0]):04X}_", written_text(cell))
    if len(text) > _SHEET_CELL_CHARACTERS:
        raise _DoesNotFit(f"{name[:60]!r} has a value of more than the {_SHEET_CELL_CHARACTERS:,} characters of a cell")
    return text
