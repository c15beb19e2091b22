"""Which values a column that exists would refuse or change, and which wider type would hold them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import sqlalchemy as sa

from datapro.sources.databases import sql_state
from datapro.sources.writers.cells import EXACT_IN_64_BITS, EXACT_IN_A_FLOAT
from datapro.sources.writers.sql.statements import VALUE, Session

# So few are stray values, such as "n/a", and no reason to take a column's type from those who query it. The check
# lets about as many pass. More mean that the field has changed.
_STRAY_SHARE = 0.05
_STRAY_CELLS = 3
_VALUES_AT_A_TIME = 20_000

_PADDED_CODE = re.compile(r"0\d+")
_NUMBER = re.compile(r"\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,9})?\s*", re.ASCII)
_WHOLE_NUMBER = re.compile(r"[-+]?\d{1,19}", re.ASCII)

_ZONED = "timestamp with time zone"
_WIDER = {
    "smallint": ("bigint", "numeric"),
    "integer": ("bigint", "numeric"),
    "bigint": ("numeric",),
    "double precision": ("numeric",),
    "date": ("timestamp without time zone", _ZONED),
    "timestamp without time zone": (_ZONED,),
}
# For each family of PostgreSQL's types, the one in which a change would show.
_WIDEST = {
    "(?:smallint|integer|bigint|numeric|real|double)": "numeric",
    "(?:date|timestamp)": _ZONED,
    "time": "time with time zone",
    "character": "text",
}
# A precision is the user's own choice, since no column is made with one.
_ROUNDS = re.compile(r"real|(?:numeric|timestamp|time)\(")
_BAD_VALUE = ("22", "23")  # the classes of errors of data and of constraints


@dataclass(frozen=True)
class ColumnFit:
    """The type that a column needs, and the values as sent that even this type does not hold."""

    column_type: str
    unfit: frozenset[Any] = frozenset()
    rounded: int = 0


def best_fit(session: Session, column_type: str, values: Counter[Any]) -> ColumnFit:
    """The narrowest type that leaves the fewest values out, or text if that leaves out more than stray ones."""
    allowed = max(_STRAY_SHARE * values.total(), min(_STRAY_CELLS, (values.total() - 1) // 2))
    fits = []
    for candidate in (column_type, *(() if session.is_sqlite else _WIDER.get(column_type, ()))):
        if fit := _try(session, candidate, values, allowed):
            fits.append(fit)
            if not fit.unfit:
                break
    return min(fits, key=lambda fit: len(fit.unfit), default=ColumnFit("text"))


def _try(session: Session, column_type: str, values: Counter[Any], allowed: float) -> ColumnFit | None:
    unfit, count, rounded = set(), 0, 0
    for value, is_rounded in (_sqlite_misfits if session.is_sqlite else _misfits)(session, column_type, list(values)):
        if is_rounded:
            rounded += values[value]
        elif value not in unfit:
            unfit.add(value)
            if (count := count + values[value]) > allowed:
                return None
    return ColumnFit(column_type, frozenset(unfit), rounded)


def _sqlite_misfits(_: Session, column_type: str, values: list[Any]) -> Iterator[tuple[Any, bool]]:
    """SQLite refuses nothing, but in most columns it turns text that looks like a number into one."""
    is_real = "int" not in column_type and bool(re.search("real|floa|doub", column_type))
    for value in values if column_type and "blob" not in column_type else ():
        if type(value) is int and is_real and abs(value) > EXACT_IN_A_FLOAT:
            yield value, False
        elif type(value) is str and _NUMBER.fullmatch(value):
            is_whole = not is_real and _WHOLE_NUMBER.fullmatch(value) and abs(int(value)) < EXACT_IN_64_BITS
            if _PADDED_CODE.fullmatch(value) or not (is_whole or Decimal(repr(float(value))) == Decimal(value)):
                yield value, False


def _misfits(session: Session, column_type: str, values: list[str]) -> Iterator[tuple[str, bool]]:
    """PostgreSQL itself says what it cannot read, or reads as something else."""
    is_array = column_type.endswith("[]")
    widest = next((wide for family, wide in _WIDEST.items() if re.match(family, column_type) and not is_array), None)
    if widest == "numeric":
        yield from ((value, False) for value in values if _PADDED_CODE.fullmatch(value))
    cast = f"v::{column_type}::text"
    differs = f"{cast}::{widest} <> v::{widest}" if widest else f"{cast} IS NULL"
    query = f"SELECT v FROM unnest({VALUE}::text[]) v WHERE {differs}"
    waiting = [values[start : start + _VALUES_AT_A_TIME] for start in range(0, len(values), _VALUES_AT_A_TIME)]
    while waiting:
        some = waiting.pop()
        try:
            with session.connection.begin_nested():
                changed = session.run(query, some)
        except sa.exc.DBAPIError as error:
            if not sql_state(error).startswith(_BAD_VALUE):
                raise
            if len(some) == 1:
                yield some[0], False
            else:
                waiting += [some[: len(some) // 2], some[len(some) // 2 :]]
        else:
            yield from ((value, bool(_ROUNDS.match(column_type))) for (value,) in changed)
