import csv
import datetime as dt
import errno
import os
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datapro.errors import DataProError
from datapro.records import cell_text, iter_records
from datapro.sources.formulas import disarm, restore
from datapro.sources.readers.tables import read_table
from datapro.sources.writers import write_table

NAMES = ["a.csv", "a.tsv", "a.CSV.gz", "a.json", "a.jsonl", "a.jsonl.gz", "a.parquet", "a.xlsx"]
FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "＝1", "+49 30 1234", "'=1", '="012"']
RECORDS = [
    {"zip": "01069", "id": 2**70, "price": 0.1 + 0.2, "tags": ["a", "b"], "offer": {"cost": Decimal("4.10")}},
    {"zip": "NA", "id": 1, "price": float("nan"), "tags": [1, "b", {"c": None}], "day": dt.date(1850, 3, 5)},
    {"zip": 'a,"b"\n\tc', "id": np.int64(-5), "at": dt.datetime(2024, 3, 5, 6, tzinfo=dt.UTC), "fresh": np.True_},
    {"zip": "\0\x1b_x000A_é\ud800", "price": float("inf"), "day": pd.Timestamp("2024-03-05"), "fresh": pd.NA},
]


def texts(records):
    return [{name: text for name, cell in row.items() if (text := cell_text(cell))} for row in iter_records(records)]


@pytest.mark.parametrize("name", NAMES)
def test_every_value_comes_back(tmp_path, name):
    records = [*RECORDS, *({"zip": formula, "=name": "x"} for formula in FORMULAS)]
    write_table(records, tmp_path / "new" / name)
    assert texts(read_table(tmp_path / "new" / name)) == texts(records)


@pytest.mark.parametrize("name", NAMES)
def test_a_table_with_no_rows_is_read_as_one(tmp_path, name):
    write_table(pd.DataFrame(columns=["name", "price"]), tmp_path / name)
    assert read_table(tmp_path / name).empty


@given(st.lists(st.text(max_size=8) | st.integers() | st.floats() | st.booleans(), max_size=4), st.sampled_from(NAMES))
def test_any_plain_value_comes_back(tmp_path, cells, name):
    records = [{"key": f"k{number}", "value": cell} for number, cell in enumerate(["x", *cells])]
    write_table(records, tmp_path / name)
    assert texts(read_table(tmp_path / name)) == texts(records)


def test_csv_keeps_formulas_as_text_and_leaves_numbers_alone(tmp_path):
    numbers = ["-5", "+1.5", "-1,200.50", "-3%", "-"]
    write_table([{"=name": value} for value in FORMULAS + numbers], tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="", encoding="utf-8") as file:
        assert [cell for (cell,) in csv.reader(file)] == [f"'{text}" for text in ["=name", *FORMULAS]] + numbers


@given(st.text("'=+-@ \t1a\"", max_size=6))
def test_disarming_can_be_undone(text):
    assert restore(disarm(text)) == text


def test_a_workbook_keeps_formulas_and_errors_as_text_and_numbers_as_numbers(tmp_path):
    write_table([{"=name": value} for value in [*FORMULAS, "#N/A", -5]], tmp_path / "a.xlsx")
    cells = [(cell.data_type, cell.value) for (cell,) in openpyxl.load_workbook(tmp_path / "a.xlsx").active]
    assert cells == [*(("s", text) for text in ["=name", *FORMULAS, "#N/A"]), ("n", -5)]


@pytest.mark.parametrize("name", NAMES)
def test_a_full_disk_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch, name):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / name).write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(DataProError, match="No space left"):
        write_table(RECORDS, path)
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
        write_table([{"text": cell}], path)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]
