import datetime as dt
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import datapro
from datapro.records import RecordsInvalid, cell_text, cell_values, iter_records
from datapro.verification.table.hashing import cell_keys, text_keys
from tests.verification.shop import products


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("", [None, " \n", float("nan"), pd.NA, pd.NaT, [], [None], {}, Decimal("NaN")]),
        ("1", [1, 1.0, "1.0", np.int8(1), np.float32(1), Decimal(1), b"1"]),
        ("007", ["007", " 007 "]),
        ("true", [True, "TRUE", "True", np.True_]),
        ("café au lait", ["cafe\u0301\u00a0 au\nlait"]),
        ("2024-03-05", [dt.date(2024, 3, 5), pd.Timestamp("2024-03-05"), "2024-03-05 00:00:00"]),
        ("2024-03-05T10:00:00+00:00", [dt.datetime(2024, 3, 5, 10, tzinfo=dt.UTC), "2024-03-05T10:00:00.000Z"]),
        ('["a", "1"]', [["a", 1], ("a", None, 1.0), "['a', 1]", '["a",1]', np.array(["a", "1"])]),
    ],
)
def test_every_spelling_of_a_value_has_one_text(text, cells):
    assert [cell_text(cell) for cell in cells] == [text] * len(cells)


def test_the_values_of_a_cell():
    assert [cell_values(cell) for cell in (None, "a", ["a", "", 2], "[sic]")] == [[], ["a"], ["a", "2"], ["[sic]"]]
    assert cell_values("4.0", as_written=True) == ["4.0"]


def test_rows_may_be_dataclasses_and_nested():
    @dataclass
    class Item:
        name: str
        offer: dict

    assert list(iter_records([Item("Mug", {"price": {"net": 4}})])) == [{"name": "Mug", "offer.price.net": 4}]


def circular():
    record = {}
    record["self"] = record
    return [record]


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ("rows.csv", "Read a file first"),
        ({"a": 1}, "put a single record in a list"),
        (None, "not of type NoneType"),
        ([{"a": 1}, 5], "Row 2 is of type int"),
        (circular(), "nested more than 64 levels"),
        ([{str(n): 1 for n in range(5001)}], "more than 5,000 fields"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "'a' occurs more than once"),
    ],
)
def test_what_is_not_a_table_is_refused(records, message):
    with pytest.raises(RecordsInvalid, match=message):
        datapro.learn(records)


STRINGS = st.text() | st.text(" .0-:T[]{}\"'éЯ東\u0301\u00a0") | st.sampled_from(["TRUE", "4.0", "2024-03-05 00:00:00"])


@given(STRINGS)
def test_a_text_is_its_own_text(string):
    assert cell_text(cell_text(string)) == cell_text(string)


@given(st.lists(STRINGS))
def test_keys_hashed_in_bulk_are_those_of_the_cell_texts(strings):
    expected = text_keys(list(map(cell_text, strings))).tolist()
    assert cell_keys(strings).tolist() == expected
    assert cell_keys(pd.Series(strings, dtype="string")).tolist() == expected


@given(
    st.lists(st.integers(-(2**63), 2**63 - 1))
    | st.lists(st.integers(-(10**6), 10**6))
    | st.lists(st.floats())
    | st.lists(st.builds(lambda n, places: n / 10**places, st.integers(-(10**9), 10**9), st.integers(0, 7)))
    | st.lists(st.sampled_from([0.0, -0.0, float("nan"), 0.0001, 0.00001, -0.5, 100.0, 19.9, 99999999999999.9]))
)
@settings(max_examples=300)
def test_numbers_hashed_in_bulk_have_the_keys_of_their_texts(numbers):
    assert cell_keys(pd.Series(numbers)).tolist() == text_keys(list(map(cell_text, numbers))).tolist()


@pytest.mark.parametrize("dtype", [object, "string[python]"])
def test_python_strings_in_a_frame_read_as_they_do_in_dicts(dtype):
    cells = ["a\0b", "a\0c", "\ud800", None, " a", "a", "x {y}", '{"inner": 1}']
    frame = pd.DataFrame({"text": pd.Series(cells, dtype=dtype), "full": pd.Series(cells[:2] * 4, dtype=dtype)})
    rows = [{"text": cell, "full": cells[at % 2]} for at, cell in enumerate(cells)]
    assert datapro.learn(frame).to_dict() == datapro.learn(rows).to_dict()


def test_the_hash_that_saved_profiles_depend_on_does_not_change():
    assert text_keys(["", "Café au lait, 250 ml"]).tolist() == [15452995758062724585, 2868303195804193795]


@pytest.mark.parametrize("dtype", [object, "string"])
def test_a_large_distinct_column_reads_the_same_from_a_frame_and_from_dicts(dtype):
    rows = [
        {
            "code": f"A-{n}" if n % 50 else ["-", "N/A", None][n % 3],
            "price": row["price"],
            "size": n / 8 if n % 70 else None,
        }
        for n, row in enumerate(products(100) * 250)
    ]
    assert datapro.learn(pd.DataFrame(rows).astype({"code": dtype})).to_dict() == datapro.learn(rows).to_dict()
