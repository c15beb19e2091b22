"""Pairs of fields of which one is never below the other, as a closing and an opening date."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from datapro.patterns.kinds import NUMBER_KINDS
from datapro.patterns.types.date_notation import read_date
from datapro.patterns.types.quantities import read_quantity
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.table.table import Table

_COMPARED_ROWS = 100
_MOST_FIELDS = 30  # every pair is stored
_FEWEST_ROWS = 15  # of unequal values; fewer may all lean one way by chance
_STRAY = 0.05  # of the unequal rows may go the other way
_FEWEST_VALUES = 3  # with fewer, a field is a fact about the whole run, and one event can move it


@dataclass(frozen=True)
class Order:
    """`high` was above `low` in the latest good run, in which they had these means."""

    high: str
    low: str
    high_mean: float
    low_mean: float

    @classmethod
    def from_dict(cls, body: Mapping[str, Any]) -> "Order":
        return cls(str(body["high"]), str(body["low"]), float(body["high_mean"]), float(body["low_mean"]))


def orders_in(table: Table, fields: Mapping[str, FieldProfile], content: Sequence[str]) -> list[Order]:
    """The orders that hold in a run, judged on rows that are chosen by their `content` fields."""
    sizes = _sizes(table, fields, content)
    orders = []
    for high, low in permutations(sizes, 2):
        if fields[high].kind == fields[low].kind:
            above, below = int((sizes[high] > sizes[low]).sum()), int((sizes[high] < sizes[low]).sum())
            if above >= _FEWEST_ROWS and below <= _STRAY * above:
                orders.append(Order(high, low, *(float(np.nanmean(sizes[name])) for name in (high, low))))
    return orders


def reversed_shares(
    orders: Iterable[Order], table: Table, fields: Mapping[str, FieldProfile], content: Sequence[str]
) -> dict[Order, float]:
    """For each order of two dates, the share of the rows that go against it."""
    dated = [order for order in orders if fields[order.high].kind == "date"]
    sizes = _sizes(table, fields, content) if dated and table.rows >= _FEWEST_ROWS else {}
    return {one: float((sizes[one.high] < sizes[one.low]).mean()) for one in dated if {one.high, one.low} <= set(sizes)}


def lasting(before: Iterable[Order], now: Iterable[Order]) -> tuple[Order, ...]:
    """The orders that still hold. One that broke in a good run was a coincidence."""
    pairs = {(order.high, order.low) for order in before}
    return tuple(order for order in now if (order.high, order.low) in pairs)


def _sizes(table: Table, fields: Mapping[str, FieldProfile], content: Sequence[str]) -> dict[str, NDArray[np.float64]]:
    kinds = {name: field.kind for name, field in sorted(fields.items()) if name in table.columns}
    kinds = {name: kind for name, kind in kinds.items() if not (fields[name].is_list or fields[name].gauge)}
    kinds = {name: kind for name, kind in kinds.items() if kind in ("date", *NUMBER_KINDS) and name in content}
    names = [name for name, kind in kinds.items() if list(kinds.values()).count(kind) > 1][:_MOST_FIELDS]
    rows = table.records(table.sample_positions(content, _COMPARED_ROWS), names) if names and table.rows else []
    varied = (name for name in names if len({row[name] for row in rows} - {""}) >= _FEWEST_VALUES)
    return {name: np.array([size_of(row[name], kinds[name]) for row in rows]) for name in varied}


def size_of(text: str, kind: str) -> float:
    """A number, or a date as one. It is NaN for anything else."""
    if kind == "date":
        date = read_date(text)
        return (date.day[0] * 12 + date.day[1]) * 31 + date.day[2] if date and date.day else math.nan
    quantity = read_quantity(text)
    if quantity is None or quantity.size > 1e100:  # so that a mean stays finite
        return math.nan
    return -quantity.size if quantity.is_negative else quantity.size
