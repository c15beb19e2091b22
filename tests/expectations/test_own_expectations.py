"""A source's own expectations, on scraped text."""

from datetime import date

import pandas as pd
import pytest

import datapro
from datapro.jobs.run.expectations import Declared
from datapro_expectations.checkpoints import run_checkpoint, unmet_expectations
from datapro_expectations.own.readings import CellReading, from_days
from tests.expectations.shop import FAULTS, products

pytestmark = pytest.mark.filterwarnings("ignore:.*deprecated as of GX Core")  # a row condition as a string

ROWS = [
    {"price": "$1,234.50", "was": "$1,300", "size": "12", "day": "25/03/2025", "new": "True", "geo": {"lat": "52.5"}},
    {"price": "$9.00", "was": "$10.00", "size": "4.0", "day": "02/04/2025", "new": "False", "geo": {"lat": "-3.1"}},
    {"price": "Call us", "was": "", "size": "N/A", "day": "soon", "new": "maybe", "geo": {"lat": "48"}},
    {"price": "$20.00", "was": "$19.00", "size": "12", "day": "31/03/2025 18:30", "new": "", "geo": {"lat": None}},
]
RANGE, SET, REGEX = (f"expect_column_values_to_{end}" for end in ("be_between", "be_in_set", "match_regex"))
DEAR = {"type": "comparison", "column": {"name": "price"}, "operator": ">", "parameter": 15}

# Each with the rows that it finds at fault, or with None where it holds.
CASES = [
    (RANGE, {"column": "price", "min_value": 5, "max_value": 1000}, [0, 2]),
    (RANGE, {"column": "Price", "min_value": 10}, [1, 2]),
    (RANGE, {"column": "price", "min_value": 0, "mostly": 0.75}, None),
    (RANGE, {"column": "size", "min_value": 4, "max_value": 12}, None),
    (RANGE, {"column": "geo.lat", "min_value": 47.2, "max_value": 55.1}, [1]),
    (RANGE, {"column": "day", "min_value": date(2025, 3, 1), "max_value": "2025-03-31"}, [1, 2]),
    (RANGE, {"column": "size", "max_value": 5, "row_condition": DEAR}, [0, 3]),
    (RANGE, {"column": "size", "max_value": 5, "row_condition": "price < 15", "condition_parser": "pandas"}, None),
    (SET, {"column": "size", "value_set": [4, 12]}, None),
    (SET, {"column": "price", "value_set": [9, 20]}, [0, 2]),
    (SET, {"column": "new", "value_set": [True, False]}, [2]),
    ("ExpectColumnValuesToNotBeInSet", {"column": "size", "value_set": ["N/A"]}, [2]),
    (REGEX, {"column": "size", "regex": r"^\d+\.0$"}, [0, 2, 3]),
    (REGEX, {"column": "price", "regex": r"^\$"}, [2]),
    ("expect_column_values_to_not_be_null", {"column": "size"}, [2]),
    ("expect_column_values_to_be_unique", {"column": "size"}, [0, 3]),
    ("expect_column_pair_values_a_to_be_greater_than_b", {"column_A": "was", "column_B": "price"}, [3]),
    ("expect_compound_columns_to_be_unique", {"column_list": ["size", "price"]}, None),
    ("expect_column_mean_to_be_between", {"column": "size", "min_value": 9, "max_value": 10}, None),
    ("expect_column_max_to_be_between", {"column": "day", "max_value": "2025-04-01"}, []),
    ("expect_column_distinct_values_to_be_in_set", {"column": "new", "value_set": ["true", "false", "maybe"]}, None),
    ("expect_table_columns_to_match_set", {"column_set": list(ROWS[0])}, None),
    ("expect_table_row_count_to_be_between", {"min_value": 5}, []),
    ("expect_column_distinct_values_to_be_in_set", {"column": "new", "value_set": [True, False]}, []),
    ("expect_column_proportion_of_unique_values_to_be_between", {"column": "new", "min_value": 0.9}, None),
]


def declared(kind, **arguments):
    return Declared("here", kind, arguments)


def checked(profile, rows, *expectations, **tuning):
    return run_checkpoint(profile, datapro.Run(rows), name="shop", tuning=tuning, expectations=expectations)


def test_each_compares_what_the_user_means():
    profile, run = datapro.learn(ROWS), datapro.Run(pd.DataFrame(ROWS, index=list("wxyz")).assign(_page=1))
    expectations = [declared(kind, **arguments, description=str(at)) for at, (kind, arguments, _) in enumerate(CASES)]
    findings = unmet_expectations(profile, run, expectations)
    failed = {int(one.expected): one for one in findings if one.severity == "critical"}
    found = [profile.offending_rows(failed[at], run) if at in failed else None for at in range(len(CASES))]
    assert found == [rows for *_, rows in CASES]
    assert (failed[1].field, failed[0].examples, failed[16].examples) == (
        "price",
        ("$1,234.50", "Call us"),
        ("$19.00 | $20.00",),
    )
    assert failed[19].found == "it found 2025-04-02"
    assert failed[23].found == 'it also found ["maybe"]'
    assert sorted((one.found, one.examples) for one in findings if one.severity == "warning") == [
        ("it could not read a date in 1 row", ("soon",)),
        ("it could not read a number in 1 row", ("Call us",)),
    ]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12", 12, 1.5, " ", None, "-"], [12, 12, 1.5, None, None, None]),
        (["-$5.00", "1.2K", "1’234.50 CHF", "2 for $5", True], [-5, 1200, 1234.5, None, None]),
        (["1.250 €", "8,40 €", "1,250 €"], [1250, 8.4, 1.25]),
        (["1.250", "8.40", "1,250"], [1.25, 8.4, 1250]),
    ],
)
def test_numbers_are_read_as_their_column_writes_them(cells, values):
    assert CellReading("number").read(cells)[0] == values


@pytest.mark.parametrize(
    ("cell", "known", "day"),
    [("03/04/2025", [], "2025-03-04"), ("03/04/2025", ["25/03/2025"], "2025-04-03"), ("3.4.2025", [], "2025-04-03")],
)
def test_dates_are_read_as_their_column_writes_them(cell, known, day):
    assert from_days(CellReading("day").read([cell], known)[0][0]) == day


def test_they_count_in_the_verdict_and_the_result_by_their_severity(profile):
    cheap = declared(RANGE, column="price", max_value=90)
    stocked = declared(SET, column="stock", value_set=["In stock"], severity="warning")
    rows = products(seed=1)
    verdict, validation = checked(profile, rows, cheap, stocked, cheap)
    dear = sum(float(row["price"][1:]) > 90 for row in rows)
    assert verdict.summary == "Failed: unmet expectation in price (60 rows checked)."
    assert (
        verdict.findings[0].message
        == f"Expect column values to be between (max_value 90): {dear} of 60 rows are unexpected."
    )
    assert [(one.field, one.severity) for one in verdict.findings] == [("price", "critical"), ("stock", "warning")]
    assert (validation.statistics["evaluated_expectations"], validation.statistics["unsuccessful_expectations"]) == (
        10,
        2,
    )
    assert checked(profile, rows, cheap, stocked, fields={"price": {"allow": "unmet_expectation"}})[0].ok


def test_a_column_that_is_gone_is_bad_data_and_an_empty_run_is_left_to_the_baseline(profile):
    mean = declared("expect_column_mean_to_be_between", column="price", min_value=1)
    (gone,) = unmet_expectations(profile, datapro.Run(FAULTS["price gone"](products())), [mean])
    assert (gone.severity, gone.found) == ("critical", "there is no column price")
    assert unmet_expectations(profile, datapro.Run([]), [mean]) == []


def test_one_that_raises_is_no_pass_and_does_not_hide_bad_data(profile):
    raising = declared(REGEX, column="sku", regex="-", row_condition="nonsense > 1", condition_parser="pandas")
    with pytest.raises(datapro.DataProError, match=r"here: expect_\w+ raised an exception.*nonsense"):
        checked(profile, products(seed=1), raising)
    verdict, _ = checked(profile, FAULTS["blank price"](products(seed=1)), raising)
    assert [(one.code, one.severity) for one in verdict.findings] == [
        ("blank_values", "critical"),
        ("unmet_expectation", "warning"),
    ]


@pytest.mark.parametrize(
    ("kind", "arguments", "message"),
    [
        ("expect_column_values_to_be_betwen", {}, f"Did you mean {RANGE}?"),
        ("range", {}, "Use a type from its gallery"),
        (RANGE, {"column": "price", "min_val": 0}, "has no argument min_val. Did you mean min_value?"),
        (RANGE, {"column": "price", "min": 0}, "It takes .*min_value"),
        (RANGE, {"min_value": 0}, "lacks column"),
        (RANGE, {"column": "price"}, "min_value and max_value"),
        (RANGE, {"column": "price", "min_value": "$5"}, "needs a plain number or a date as min_value"),
        (RANGE, {"column": "price", "min_value": 0, "mostly": 95}, "refuses this mostly"),
        (RANGE, {"column": "price", "min_value": {"$PARAMETER": "low"}}, "no suite parameters"),
        (RANGE, {"column": "prise", "min_value": 0}, "Did you mean 'price'?"),
        (RANGE, {"column": "title", "min_value": 0}, "compares numbers, and title holds values such as"),
        (RANGE, {"column": "added", "min_value": 2024}, "compares numbers, and added holds values such as"),
        (REGEX, {"column": "sku", "regex": "(A"}, "is not a regular expression"),
        ("expect_column_values_to_be_of_type", {"column": "price", "type_": "float"}, "have no types"),
        ("expect_column_values_to_match_like_pattern", {"column": "sku", "like_pattern": "A%"}, "SQL"),
    ],
)
def test_a_mistake_is_an_error_that_names_it(profile, kind, arguments, message):
    with pytest.raises(datapro.DataProError, match=f"^here: .*{message}"):
        checked(profile, products(), declared(kind, **arguments))
