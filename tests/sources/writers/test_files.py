import csv
import datetime as dt
import errno
import os
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datapro import rows
from datapro.errors import DataProError
from datapro.records import cell_text, iter_records
from datapro.sources.formulas import disarm, restore
from datapro.sources.readers.tables import read_table
from tests.sources.writers.writing import write_records

NAMES = ["a.csv", "a.tsv", "a.CSV.gz", "a.json", "a.jsonl", "a.jsonl.gz", "a.parquet", "a.xlsx"]
FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "＝1", "+49 30 1234", "'=1", '="012"']
RECORDS = [
    {"zip": "01069", "id": 2**70, "price": 0.1 + 0.2, "tags": ["a", "b"], "offer": {"cost": Decimal("4.15")}},
    {"zip": "NA", "id": 1, "price": float("nan"), "tags": [1, "b", {"c": None}], "day": dt.date(1850, 3, 5)},
    {"zip": 'a,"b"\n\tc', "id": np.int64(-5), "at": dt.datetime(2024, 3, 5, 6, tzinfo=dt.UTC), "fresh": np.True_},
    {"zip": "\0\x1b_x000A_é\ud800", "price": float("inf"), "day": pd.Timestamp("2024-03-05"), "fresh": pd.NA},
]


def texts(records):
    return [{name: text for name, cell in row.items() if (text := cell_text(cell))} for row in iter_records(records)]


@pytest.mark.parametrize("name", NAMES)
def test_every_value_comes_back(tmp_path, name):
    records = [*RECORDS, *({"zip": formula, "=name": "x"} for formula in FORMULAS)]
    write_records(records, tmp_path / "new" / name)
    assert texts(read_table(tmp_path / "new" / name)) == texts(records)


@pytest.mark.parametrize("name", NAMES)
def test_a_table_with_no_rows_is_read_as_one(tmp_path, name):
    write_records(pd.DataFrame(columns=["name", "price"]), tmp_path / name)
    assert read_table(tmp_path / name).empty


@given(st.lists(st.text(max_size=8) | st.integers() | st.floats() | st.booleans(), max_size=4), st.sampled_from(NAMES))
def test_any_plain_value_comes_back(tmp_path, cells, name):
    records = [{"key": f"k{number}", "value": cell} for number, cell in enumerate(["x", *cells])]
    write_records(records, tmp_path / name)
    assert texts(read_table(tmp_path / name)) == texts(records)


def test_csv_keeps_formulas_as_text_and_leaves_numbers_alone(tmp_path):
    numbers = ["-5", "+1.5", "-1,200.50", "-3%", "-"]
    write_records([{"=name": value} for value in FORMULAS + numbers], tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="", encoding="utf-8") as file:
        assert [cell for (cell,) in csv.reader(file)] == [f"'{text}" for text in ["=name", *FORMULAS]] + numbers


@given(st.text("'=+-@ \t1a\"", max_size=6))
def test_disarming_can_be_undone(text):
    assert restore(disarm(text)) == text


def test_a_workbook_keeps_formulas_and_errors_as_text_and_numbers_as_numbers(tmp_path):
    write_records([{"=name": value} for value in [*FORMULAS, "#N/A", -5]], tmp_path / "a.xlsx")
    cells = [(cell.data_type, cell.value) for (cell,) in openpyxl.load_workbook(tmp_path / "a.xlsx").active]
    assert cells == [*(("s", text) for text in ["=name", *FORMULAS, "#N/A"]), ("n", -5)]


TYPED = {
    "day": dt.date(2024, 3, 5),
    "at": dt.datetime.fromisoformat("2024-03-05T06:30"),
    "opens": dt.time(9, 15),
    "price": Decimal("4.10"),
    "cups": 2,
    "fresh": True,
}


def test_a_workbook_keeps_dates_and_decimals_as_its_own_types(tmp_path):
    write_records([TYPED], tmp_path / "a.xlsx")
    cells = dict(zip(TYPED, openpyxl.load_workbook(tmp_path / "a.xlsx").active[2], strict=True))
    assert [cell.data_type for cell in cells.values()] == ["d", "d", "d", "n", "n", "b"]
    assert (cells["price"].value, cells["price"].number_format) == (4.1, "0.00")
    assert read_table(tmp_path / "a.xlsx").to_dict("records") == [TYPED | {"price": 4.1}]


def test_parquet_keeps_each_type_also_where_a_later_chunk_first_shows_it(tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "CHUNK_ROWS", 1)
    full = TYPED | {"hash": b"\xff\0", "zoned": dt.datetime(2024, 3, 5, tzinfo=dt.UTC), "sizes": [1, 2]}
    records = [dict.fromkeys(full), full, full | {"price": Decimal("1234.567")}]
    write_records(records, tmp_path / "a.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "a.parquet").to_pylist() == records


@pytest.mark.parametrize("name", NAMES)
def test_a_full_disk_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch, name):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / name).write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(DataProError, match="No space left"):
        write_records(RECORDS, path)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def endless():
    (inner := []).append(inner)
    return inner


@pytest.mark.parametrize(
    ("name", "cell", "cause"),
    [
        ("a.txt", "x", "Cannot tell a format"),
        ("a.xlsx.gz", "x", "Cannot tell a format"),
        ("a.xlsx", "x" * 40_000, "'text' has a value of more than the 32,767 characters"),
        ("a.json", endless(), "nested more than 64"),
    ],
    ids=range(4),
)
def test_what_a_format_cannot_hold_is_refused_and_never_cut(tmp_path, name, cell, cause):
    (path := tmp_path / name).write_text("old")
    with pytest.raises(DataProError, match=cause):
        write_records([{"text": cell}], path)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]
