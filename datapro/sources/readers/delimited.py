"""CSV and its relatives.

The csv module does the splitting. pandas' reader would pad a row that is cut short and end a cell at a NUL, in silence.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, TextIO

import pandas as pd

from datapro.sources.formulas import restore
from datapro.sources.limits import MAX_CELL_CHARACTERS, TableUnreadable, cell_too_long
from datapro.sources.readers.frames import BATCH_CELLS, check_width, joined
from datapro.sources.readers.headers import TOP_ROWS, TopRow, find_header, rows_before_data
from datapro.sources.readers.options import ReadOptions
from datapro.sources.readers.tidying import tidy_table

_DELIMITERS = ",\t;|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_MAY_BE_DISARMED = re.compile("\0['=]")


class _StrayQuote(TableUnreadable):
    """Text follows a closing quote, so the file may follow other rules of quoting."""


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    quote: str
    escape: str | None = None

    def split(self, text: TextIO, *, strict: bool, padded: bool) -> Any:
        text.seek(0)
        return csv.reader(
            text,
            delimiter=self.delimiter,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape,
            skipinitialspace=padded,
            strict=strict,
        )


def read_csv(text: TextIO, options: ReadOptions) -> pd.DataFrame:
    return _read_delimited(text, options, usual_delimiter=",")


def read_tsv(text: TextIO, options: ReadOptions) -> pd.DataFrame:
    return _read_delimited(text, options, usual_delimiter="\t")


def _read_delimited(text: TextIO, options: ReadOptions, *, usual_delimiter: str) -> pd.DataFrame:
    """Every cell as text. `usual_delimiter` is the one that the file's name suggests."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    dialect = _Dialect(options.delimiter or _find_delimiter(text, options, usual_delimiter), options.quote)
    try:
        return _read(text, dialect, options)
    except _StrayQuote:
        # Some writers escape a quote with a backslash, and some never quote at all.
        for other in (replace(dialect, escape="\\"), replace(dialect, quote="")):
            with suppress(TableUnreadable):
                frame = _read(text, other, options)
                if not any(dialect.quote in name for name in frame.columns):
                    return frame
        raise


def _top_rows(text: TextIO, dialect: _Dialect, options: ReadOptions) -> list[TopRow]:
    reader = dialect.split(text, strict=False, padded=dialect.delimiter != " ")
    top: list[TopRow] = []
    with suppress(csv.Error):  # the full reading meets it again, and says where
        for line, cells in _numbered(reader):
            hint = line == 1 and _EXCEL_HINT.fullmatch(dialect.delimiter.join(cells))
            if line >= (options.header_row or 1) and not hint and any(map(str.strip, cells)):
                top.append(TopRow(line, [cell.strip().lstrip("\ufeff") for cell in cells]))
            if len(top) == TOP_ROWS:
                break
    return top


def _numbered(reader: Any) -> Iterator[tuple[int, list[str]]]:
    line = 1
    for cells in reader:
        yield line, cells
        line = reader.line_num + 1


def _find_delimiter(text: TextIO, options: ReadOptions, usual: str) -> str:
    """The delimiter that splits the header, and most rows below it into as many fields."""
    text.seek(0)
    if hint := _EXCEL_HINT.fullmatch(text.readline(20)):
        return hint[1]
    fits = {}
    for delimiter in _DELIMITERS.replace(options.quote or '"', ""):
        top = _top_rows(text, _Dialect(delimiter, options.quote), options)
        header = find_header(top, options)
        if header and len(header.cells) > 1:
            widths = Counter(len(row.cells) for row in top if row.number >= header.number)
            fits[delimiter] = (widths[len(header.cells)] / widths.total(), -header.number, len(header.cells))
    best = [delimiter for delimiter, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        raise TableUnreadable(
            f"from line {-fits[best[0]][1]} on, {best[0]!r} and {best[1]!r} split it equally well. Set read.delimiter."
        )
    return best[0] if best else usual


def _read(text: TextIO, dialect: _Dialect, options: ReadOptions) -> pd.DataFrame:
    top = _top_rows(text, dialect, options)
    header = find_header(top, options)
    if header is None:
        for _ in _batches(text, dialect, after_line=0, width=0, padded=False) if not options.header_row else ():
            pass  # raises what stopped the first rows from being read
        raise TableUnreadable("it has no row of column names. Check the export, and read.header_row if it is set.")
    after_line = rows_before_data(header, top, options)
    names = list(options.columns or map(restore, header.cells))
    check_width(len(names))
    text.seek(0)
    header_line = next(islice(text, header.number - 1, None))
    padded = dialect.delimiter != " " and 0 < header_line.count(f"{dialect.delimiter} ") >= len(header.filled) - 1

    parts: list[list[pd.Series[Any]]] = [[] for _ in names]
    for cells in _batches(text, dialect, after_line=after_line, width=len(names), padded=padded):
        for place, part in enumerate(parts):
            part.append(_column(cells[place :: len(names)]))
    return tidy_table(names, [joined(parts.pop(0)) for _ in names])


def _column(cells: list[str]) -> "pd.Series[Any]":
    if _MAY_BE_DISARMED.search("\0" + "\0".join(cells)):
        cells = list(map(restore, cells))
    column = pd.Series(cells, dtype=str)
    if getattr(column.dtype, "storage", None) == "pyarrow":
        return column
    shared: dict[str, str] = {}  # one object for each distinct text, as pandas' own reader keeps
    return pd.Series(list(map(shared.setdefault, cells, cells)), dtype=str)


def _batches(text: TextIO, dialect: _Dialect, *, after_line: int, width: int, padded: bool) -> Iterator[list[str]]:
    """The cells of the data rows, row after row in flat lists."""
    reader = dialect.split(text, strict=True, padded=padded)
    try:
        while reader.line_num < after_line:
            next(reader)
        while True:
            cells: list[str] = []
            start = reader.line_num
            for row in islice(reader, BATCH_CELLS // max(width, 1) + 1):
                cells += row if len(row) == width else _fitted(row, width, reader)
            if reader.line_num == start:
                return
            yield cells
    except csv.Error as error:
        raise _explained(error, text, dialect, padded) from None


def _fitted(row: list[str], width: int, reader: Any) -> list[str]:
    if not any(map(str.strip, row)):
        return []
    if len(row) > width and not any(map(str.strip, row[width:])):
        return row[:width]
    count = f"line {reader.line_num} has {len(row)} field{'s' * (len(row) != 1)} where the header has {width}"
    if len(row) > width:
        raise TableUnreadable(f"{count}. Quote each value that holds the delimiter, or set read.delimiter.")
    raise TableUnreadable(
        f"{count}. The file is cut off there, or the line is a note, or a value has a line break and no quotes. "
        "Export it again, or mend that line."
    )


def _explained(error: csv.Error, text: TextIO, dialect: _Dialect, padded: bool) -> TableUnreadable:
    """The error, with the line on which its row starts."""
    reader = dialect.split(text, strict=True, padded=padded)
    line = 1
    with suppress(csv.Error):
        for _ in reader:
            line = reader.line_num + 1
    if "field limit" in str(error):
        return cell_too_long(f"line {line}")
    if "end of data" in str(error):
        return TableUnreadable(
            f"a quote that opens in line {line} is never closed, so the file may be cut off. "
            'Export it again, or set read.quote to "" if its values are not quoted.'
        )
    return _StrayQuote(f"line {line} has text after a closing quote. Double each quote inside a quoted value.")
