"""What past runs say of the table as a whole: its size, its repeats, and how often it changes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from statistics import median
from typing import Any

import numpy as np

from datapro.patterns.types.quantities import read_quantity
from datapro.verification.baseline.gauges import FEWEST_READINGS
from datapro.verification.runs import Run, pages_of
from datapro.verification.table.column import Column
from datapro.verification.table.hashing import Hashes
from datapro.verification.table.table import Table

_ANCHOR_RUNS = 5  # the first runs fix the size that later runs may not creep far below
_RECENT_RUNS = 60
_LEVELLED_FIELDS = 40  # each is stored with every run
_LEVELLED_VALUES = 100


@dataclass(frozen=True)
class Repeats:
    """Of `rows` rows, `extra` repeat an earlier one, and `pairs` pairs are equal."""

    rows: int
    extra: int
    pairs: int

    @classmethod
    def among(cls, keys: Hashes) -> "Repeats":
        return cls.counted(np.unique(keys, return_counts=True)[1])

    @classmethod
    def counted(cls, counts: Any) -> "Repeats":
        rows = int(counts.sum())
        return cls(rows, rows - len(counts), int((counts * (counts - 1) // 2).sum()))

    @property
    def share(self) -> float:
        return self.extra / self.rows if self.rows else 0.0


@dataclass(frozen=True)
class RunSummary:
    """`fingerprint` is equal for runs with the same rows, in any order.

    A field's level is None where all rows have one value or none, the logarithm of the median for numbers, and else 0.
    """

    rows: int
    pages: int | None
    at: str | None
    fingerprint: str
    repeats: Repeats
    repeated_keys: int
    levels: Mapping[str, float | None] = field(default_factory=dict, compare=False)

    def to_dict(self) -> dict[str, Any]:
        body = vars(self) | {"repeats": asdict(self.repeats), "levels": dict(self.levels)}
        return {name: value for name, value in body.items() if value != {}}

    @classmethod
    def from_dict(cls, body: Mapping[str, Any]) -> "RunSummary":
        pages = None if body["pages"] is None else int(body["pages"])
        repeats = Repeats(*(int(body["repeats"][name]) for name in ("rows", "extra", "pairs")))
        if min(body["rows"], pages or 0) < 0:
            raise ValueError("a negative count")
        levels = {name: None if level is None else float(level) for name, level in body.get("levels", {}).items()}
        return cls(
            int(body["rows"]), pages, body["at"], body["fingerprint"], repeats, int(body["repeated_keys"]), levels
        )


@dataclass(frozen=True)
class Cadence:
    """The first runs and the latest ones, with counts over all runs that outlive both lists.

    `still` is the number of runs since the rows last changed, and `longest_still` the longest such spell that ended.
    """

    anchor: tuple[RunSummary, ...] = ()
    recent: tuple[RunSummary, ...] = ()
    runs: int = 0
    changes: int = 0
    still: int = 0
    longest_still: int = 0

    @classmethod
    def of(cls, runs: Sequence[RunSummary]) -> "Cadence":
        cadence = cls()
        for run in runs:
            cadence = cadence.after(run)
        return replace(cadence, anchor=tuple(runs[-_RECENT_RUNS:]), recent=())

    @property
    def history(self) -> tuple[RunSummary, ...]:
        return self.anchor + self.recent

    @property
    def since_accepted(self) -> tuple[RunSummary, ...]:
        """The last accepted run, and those that followed it."""
        return tuple(self.history[max(at for at, run in enumerate(self.history) if run == self.anchor[-1]) :])

    def after(self, run: RunSummary) -> "Cadence":
        if len(self.anchor) < _ANCHOR_RUNS:
            grown = replace(self, anchor=(*self.anchor, run), runs=self.runs + 1)
        else:
            grown = replace(self, recent=(*self.recent, run)[-_RECENT_RUNS:], runs=self.runs + 1)
        if not self.history:
            return grown
        if run.fingerprint == self.history[-1].fingerprint:
            return replace(grown, still=self.still + 1)
        return replace(grown, changes=self.changes + 1, still=0, longest_still=max(self.longest_still, self.still))

    def accepting(self, run: RunSummary) -> "Cadence":
        """With a run that a person accepted, which joins the anchor and is the latest too."""
        after = self if self.history[-1:] == (run,) else self.after(run)
        return replace(after, anchor=(*self.anchor, run)[-_RECENT_RUNS:], recent=self.recent and after.recent)

    def to_dict(self) -> dict[str, Any]:
        runs = {name: [run.to_dict() for run in getattr(self, name)] for name in ("anchor", "recent")}
        return vars(self) | runs

    @classmethod
    def from_dict(cls, body: Mapping[str, Any]) -> "Cadence":
        anchor, recent = (tuple(map(RunSummary.from_dict, body[name])) for name in ("anchor", "recent"))
        if not anchor:
            raise ValueError("no accepted run")
        return cls(anchor, recent, *(int(body[name]) for name in ("runs", "changes", "still", "longest_still")))


def summarise(run: Run, table: Table, content: Sequence[str], key: Sequence[str]) -> RunSummary:
    """What is kept of a run as a whole."""
    distinct, counts = np.unique(filled_keys(table.row_keys(content)), return_counts=True)
    repeated_keys = _repeated_keys(table, key)
    at = run.at.isoformat() if run.at else None
    levelled = sorted(content)[:_LEVELLED_FIELDS] if table.rows >= FEWEST_READINGS else ()
    levels = {name: _level(table.column(name)) for name in levelled}
    fingerprint = f"{int(distinct.sum()):016x}"
    return RunSummary(table.rows, pages_of(run), at, fingerprint, Repeats.counted(counts), repeated_keys, levels)


def _repeated_keys(table: Table, key: Sequence[str]) -> int:
    if len(key) == 1:  # its column has counted them
        return table.column(key[0]).filled - len(table.column(key[0]).keys)
    return Repeats.among(filled_keys(table.row_keys(key))).extra if key else 0


def _level(column: Column) -> float | None:
    if len(column.keys) <= 1:
        return None
    if not any(map(read_quantity, islice(column.sample, FEWEST_READINGS))):
        return 0.0
    quantities = filter(None, map(read_quantity, islice(column.sample, _LEVELLED_VALUES)))
    return round(median([math.log10(one.size) for one in quantities if 0 < one.size < math.inf] or [0.0]), 2)


def filled_keys(row_keys: Hashes) -> Hashes:
    return row_keys.compress(row_keys != 0)
