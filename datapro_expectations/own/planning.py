"""What each expectation needs of its columns. GX compares cells as they are, and a CSV file's are all text."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from great_expectations.expectations.expectation import Expectation

from datapro.patterns.kinds import NUMBER_KINDS
from datapro.records import cell_text
from datapro.verification.profile import Profile
from datapro.verification.table.table import match_headers
from datapro_expectations.own.readings import CellReading, as_days

_OF_THE_TABLE = re.compile("^expect_table_|column_to_exist")
_RANGES = re.compile("column_(values|min|max)_to_be_between")
_ARITHMETIC = re.compile("_(mean|median|stdev|sum|quantile_values|z_scores)_|outliers")
_ORDERS = re.compile("greater_than_b|creasing|kl_divergence")
_BOUNDS = ("min_value", "max_value")
_COLUMNS = ("column", "column_A", "column_B")


@dataclass(frozen=True)
class ReadingPlan:
    """`arguments` are those that suit the readings. `columns` are judged; any other column is in the row condition."""

    arguments: dict[str, Any]
    columns: tuple[str, ...]
    readings: dict[str, CellReading]


def plan_for(expectation: Expectation, profile: Profile) -> ReadingPlan:
    """One that is about the table's shape reads no column."""
    name, arguments = expectation.expectation_type, dict(expectation.configuration.kwargs)
    if _OF_THE_TABLE.search(name):
        columns: tuple[str, ...] = ()
    else:
        columns = (*(arguments[key] for key in _COLUMNS if key in arguments), *arguments.get("column_list", ()))
    readings = dict(_condition_readings(arguments.get("row_condition"), profile))
    readings |= {column: _reading(name, arguments, column, profile) for column in columns}
    for key in _BOUNDS:
        if isinstance(arguments.get(key), date):
            arguments[key] = as_days(arguments[key])
    if "value_set" in arguments and readings[columns[0]].kind == "text":
        arguments["value_set"] = list(map(cell_text, arguments["value_set"]))
    if "value_pairs_set" in arguments:
        arguments["value_pairs_set"] = [tuple(map(cell_text, pair)) for pair in arguments["value_pairs_set"]]
    return ReadingPlan(arguments, columns, readings)


def learned_name(column: str, profile: Profile) -> str | None:
    """The baseline's spelling of a column."""
    return match_headers([column], profile.fields).get(column)


def _reading(name: str, arguments: Mapping[str, Any], column: str, profile: Profile) -> CellReading:
    if _ARITHMETIC.search(name):
        return CellReading("number")
    if _RANGES.search(name):
        bounds = [arguments.get(key) for key in _BOUNDS]
        beyond = None  # what is no number is in no range, and GX counts it if it is past a bound
        if name == "expect_column_values_to_be_between":
            beyond = -math.inf if bounds[1] is None else math.inf
        if any(isinstance(bound, date) for bound in bounds):
            return CellReading("moment" if any(isinstance(bound, datetime) for bound in bounds) else "day", beyond)
        return CellReading("number", beyond)
    if _ORDERS.search(name):
        return _as_learned(column, profile)
    if members := arguments.get("value_set"):
        beyond = math.inf if name.startswith("expect_column_values") else None
        return CellReading("number", beyond) if all(map(_is_number, members)) else CellReading("text")
    if "null" in name:
        return CellReading("filled")
    return CellReading("written" if re.search("regex|length|format|parseable|json", name) else "text")


def _as_learned(column: str, profile: Profile) -> CellReading:
    field = learned_name(column, profile)
    kind = profile.columns[field].kind if field else None
    return CellReading("number" if kind in NUMBER_KINDS else "moment" if kind == "date" else "text")


def _condition_readings(condition: Any, profile: Profile) -> Iterator[tuple[str, CellReading]]:
    """A condition is a pandas query, or GX's structure of comparisons."""
    if isinstance(condition, str):
        for field in profile.fields:
            if re.search(rf"(?<!\w){re.escape(field)}(?!\w)", condition):
                yield field, CellReading("number" if profile.columns[field].kind in NUMBER_KINDS else "text")
    elif condition:
        for part in [*condition.get("conditions", ()), condition.get("pass_through_filter")]:
            yield from _condition_readings(part, profile)
        columns = [condition[key]["name"] for key in ("column", "other_column") if key in condition]
        if "parameter" in condition:
            given = condition["parameter"]
            are_numbers = all(map(_is_number, given if isinstance(given, list) else [given]))
            yield columns[0], CellReading("number" if are_numbers else "text")
        else:
            yield from ((one, _as_learned(one, profile) if columns[1:] else CellReading("filled")) for one in columns)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
