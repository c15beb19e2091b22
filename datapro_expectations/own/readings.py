"""Scraped cells as the numbers, dates or texts that an expectation compares."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, Literal

from datapro.patterns.types.date_notation import read_date
from datapro.patterns.types.dates import find_date
from datapro.patterns.types.numbers import to_number
from datapro.patterns.types.quantities import read_quantity
from datapro.records import cell_text
from datapro.verification.table.column import BLANK_TEXTS

_DAY = timedelta(days=1)
_FIRST_DAY = datetime.fromordinal(1)
_VOTERS = 1000  # distinct values that settle a column's decimal mark, or the order of its days and months


@dataclass(frozen=True)
class CellReading:
    """How an expectation takes a column.

    `written` is the text as it came, `text` is without the differences that file formats make, and `filled` also has
    N/A and its like as nulls. A `day` or a `moment` is a number of days, since GX cannot compare dates of all kinds.
    A cell that holds no such number or date becomes `unreadable`.
    """

    kind: Literal["written", "text", "filled", "number", "day", "moment"]
    unreadable: float | None = None

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("number", "day", "moment")

    @property
    def noun(self) -> str:
        return "number" if self.kind == "number" else "date"

    def read(self, cells: Sequence[Any], known: Iterable[str] = ()) -> tuple[list[Any], list[int]]:
        """A value for each cell, and the positions of the unreadable ones. `known` are earlier values of the field."""
        written = [cell if type(cell) is str else cell_text(cell) for cell in cells]
        texts = {value: cell_text(value) for value in set(written)}
        if self.kind == "written":
            return [value if texts[value] else None for value in written], []
        if self.kind != "text":
            texts = {value: "" if text in BLANK_TEXTS else text for value, text in texts.items()}
        if not self.is_numeric:
            return [texts[value] or None for value in written], []
        voters = [*known, *sorted(texts.values())[:: len(texts) // _VOTERS + 1]]
        convert = _number_reader(voters) if self.kind == "number" else _date_reader(voters, self.kind == "day")
        values = {value: convert(text) for value, text in texts.items() if text}
        unread = {value for value, number in values.items() if number is None}
        values |= dict.fromkeys(unread, self.unreadable)
        return list(map(values.get, written)), [at for at, value in enumerate(written) if value in unread]


def as_days(when: date) -> float:
    """The time as it is written, in whatever zone."""
    moment = when.replace(tzinfo=None) if isinstance(when, datetime) else datetime.fromordinal(when.toordinal())
    return (moment - _FIRST_DAY) / _DAY


def from_days(days: float) -> str:
    return (_FIRST_DAY + timedelta(seconds=round(days * _DAY.total_seconds()))).isoformat(" ").removesuffix(" 00:00:00")


def _number_reader(voters: Sequence[str]) -> Callable[[str], float | None]:
    """`1.250` and `1,250` are read as the column's other values suggest."""
    quantities = list(filter(None, map(read_quantity, voters)))
    marks = Counter("comma" if one.grouping == "points" else one.decimal_mark for one in quantities)

    def read(text: str) -> float | None:
        if (quantity := read_quantity(text)) is None:
            return None
        size = quantity.size
        if marks["comma"] > marks["point"] and not quantity.decimal_mark and (usual := to_number(text)):
            size = (to_number(text, decimal=",") or 0.0) * (size / usual)  # with any multiple, as in 1,250K
        return math.copysign(size, -1 if quantity.is_negative else 1)

    return read


def _date_reader(voters: Sequence[str], whole_days: bool) -> Callable[[str], float | None]:
    """`03/04/2025` is read as the column's other values suggest. Where none does, points mean that the day is first."""
    orders = Counter(reading.order for text in voters if not text[:4].isdecimal() and (reading := read_date(text)))
    lead = orders["day before the month"] - orders["month before the day"]

    def read(text: str) -> float | None:
        found = find_date(text, dayfirst=lead > 0 or (lead == 0 and text.count(".") >= 2))
        return None if found is None else as_days(found.when.date() if whole_days else found.when)

    return read
