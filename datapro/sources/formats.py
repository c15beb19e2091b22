"""The file formats of tables. Reading, writing, `read.format` and the command's help all follow this list."""

import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class TableFormat:
    """Its functions are named and not imported, so that settings and help load neither pandas nor an extra."""

    name: str
    suffixes: tuple[str, ...]  # the usual one first
    reader: str  # takes the file and its ReadOptions, and gives a DataFrame
    writer: str  # takes a binary file and Rows
    magic: bytes | None = None  # a pattern for how a binary format starts; without one, the reader is given text

    @property
    def read(self) -> "Callable[..., pd.DataFrame]":
        return _function(self.reader)

    @property
    def write(self) -> Callable[..., None]:
        return _function(self.writer)


FORMATS = {
    each.name: each
    for each in (
        TableFormat("csv", (".csv",), "readers.delimited:read_csv", "writers.texts:write_csv"),
        TableFormat("tsv", (".tsv", ".tab"), "readers.delimited:read_tsv", "writers.texts:write_tsv"),
        TableFormat("json", (".json",), "readers.json_records:read_json", "writers.texts:write_json"),
        TableFormat(
            "jsonl",
            (".jsonl", ".ndjson", ".jl", ".jsonlines"),
            "readers.json_records:read_json_lines",
            "writers.texts:write_json_lines",
        ),
        TableFormat(
            "parquet", (".parquet",), "readers.parquet:read_parquet", "writers.parquet:write_parquet", rb"PAR1[\0-\x1f]"
        ),
        TableFormat(
            "xlsx", (".xlsx",), "readers.workbooks:read_workbook", "writers.workbooks:write_workbook", rb"PK\x03\x04"
        ),
    )
}


def format_by_name(file_name: str) -> TableFormat | None:
    suffix = PurePath(file_name).suffix.lower()
    return next((each for each in FORMATS.values() if suffix in each.suffixes), None)


def binary_format(head: bytes, stated: str | None) -> TableFormat | None:
    """The binary format that is stated, or that a file with these first bytes is in."""
    binary = (each for each in FORMATS.values() if each.magic)
    return next((each for each in binary if each.name == stated or re.match(each.magic or b"", head)), None)


def usual_suffixes() -> str:
    """`.csv, .tsv or .json`, for messages."""
    *others, last = (each.suffixes[0] for each in FORMATS.values())
    return f"{', '.join(others)} or {last}"


def _function(name: str) -> Callable[..., Any]:
    function: Callable[..., Any] = pkgutil.resolve_name(f"{__package__}.{name}")
    return function
