"""Logs: tables with a row for each moment, and a field for each thing that is counted or measured, a gauge.

One gauge may stand still all day, or show a state such as `closed`. What one has done, the others may do.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from datapro.patterns.types.quantities import read_quantity
from datapro.verification.table.column import Column
from datapro.verification.table.hashing import text_keys
from datapro.verification.table.table import Table

FEWEST_READINGS = 10  # fewer may be equal by chance
_FEWEST_GAUGES = 3
_MOSTLY = 0.8  # of the other fields are gauges, and of the rows have a time of their own
_SPELL = 0.05  # of the rows; a word in fewer is a stray
_MOST_STATES = 8  # with more, the words are text
_TIME_OF_DAY = re.compile(r"\d:\d\d")
_STATE = re.compile(r"\D{1,24}")


@dataclass(frozen=True)
class Gauge:
    """What any gauge of a log has done in a good run."""

    states: frozenset[str] = frozenset()
    has_rested: bool = False
    has_gaps: bool = False

    def readings(self, column: Column) -> Column:
        """The column without the rows that show a state."""
        is_state = np.isin(column.keys, text_keys(sorted(self.states | self.new_states(column))))
        return column.without(np.repeat(column.keys[is_state], column.counts[is_state])) if is_state.any() else column

    def new_states(self, column: Column) -> set[str]:
        """Once a log has states, any word that a gauge shows for a while is one more."""
        if not 0 < len(self.states) < _MOST_STATES:
            return set()
        least = max(FEWEST_READINGS, _SPELL * sum(column.sample.values()))
        return {word for word in _words(column) - self.states if column.sample[word] >= least}

    def having_seen(self, columns: Collection[Column], *, takes_states: bool) -> "Gauge":
        """With `takes_states`, for a run that a person chose, every word is a state."""
        states = self.states.union(*map(_words if takes_states else self.new_states, columns))
        return Gauge(
            states if len(states) <= _MOST_STATES else self.states,
            self.has_rested or any(len(one.keys) == 1 and one.filled >= FEWEST_READINGS for one in columns),
            self.has_gaps or any(one.filled < one.rows / 2 for one in columns),
        )

    def to_dict(self) -> dict[str, Any]:
        return {"states": sorted(self.states), "has_rested": self.has_rested, "has_gaps": self.has_gaps}

    @classmethod
    def from_dict(cls, body: Mapping[str, Any]) -> "Gauge":
        return cls(frozenset(map(str, body["states"])), bool(body["has_rested"]), bool(body["has_gaps"]))


def find_gauges(tables: Sequence[Table], names: Iterable[str]) -> dict[str, Gauge]:
    """None, unless these good runs are of a log."""
    columns = {name: [table.column(name) for table in tables] for name in names}
    others = {name: own for name, own in columns.items() if not all(map(_is_clock, own))}
    if len(others) == len(columns) or len(others) < _FEWEST_GAUGES:
        return {}
    words = {name: set().union(*map(_words, own)) for name, own in others.items()}
    rest = {name: {text for one in own for text in one.sample} - words[name] for name, own in others.items()}
    counted = [name for name in others if rest[name] and all(map(_is_plain_number, rest[name]))]
    states = set().union(*(words[name] for name in counted))
    gauges = [name for name in others if name in counted or (not rest[name] and words[name] <= states)]
    if len(counted) < _FEWEST_GAUGES or len(gauges) < _MOSTLY * len(others) or len(states) > _MOST_STATES:
        return {}
    return dict.fromkeys(gauges, Gauge().having_seen([one for n in gauges for one in others[n]], takes_states=True))


def _is_clock(column: Column) -> bool:
    is_distinct = len(column.keys) >= max(FEWEST_READINGS, _MOSTLY * column.rows)
    return is_distinct and all(map(_TIME_OF_DAY.search, column.sample))


def _words(column: Column) -> set[str]:
    return set(filter(_STATE.fullmatch, column.sample))


def _is_plain_number(text: str) -> bool:
    quantity = read_quantity(text)
    return quantity is not None and quantity.notation == "N"
