"""One column as its distinct texts and their counts, in an order that depends on the texts alone."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from datapro.records import cell_text, cell_texts
from datapro.sources.secrets import redact

Keys: TypeAlias = NDArray[np.uint64]
Counts: TypeAlias = NDArray[np.int64]
ValueCounts: TypeAlias = "pd.Series[int] | Mapping[Any, int] | Iterable[tuple[Any, int]]"

SAMPLE_ROWS = 1000
"""Formats are judged on this many rows. The smallest fault that is reported, 3% of rows, puts about 30 in the sample."""

_CHUNK = 50_000  # texts made at a time, so that a large column is never held twice

# "NA" is absent on purpose: it is Namibia, and North America.
_MISSING_WORDS = ("n/a", "n.a.", "#n/a", "null", "none", "nan", "nil", "undefined", "-", "--", "---", "–", "—")
BLANK_TEXTS = frozenset(
    {"", "NaN", "NaT", "<NA>", "\\N", "\u200b", "\ufeff"}
    | {spell(word) for word in _MISSING_WORDS for spell in (str.lower, str.upper, str.capitalize)}
)


def text_keys(texts: Sequence[str]) -> Keys:
    """A 64-bit hash of each text, the same in every process."""
    return pd.util.hash_array(np.array(texts, dtype=object), categorize=False)


_BLANK_KEYS = text_keys(sorted(BLANK_TEXTS))
EMPTY_KEY = text_keys([""])[0]


def is_blank(keys: Keys) -> NDArray[np.bool_]:
    """Which of these keys stand for a missing value."""
    return np.isin(keys, _BLANK_KEYS)


def systematic_sample(counts: Counts, size: int) -> tuple[NDArray[np.intp], Counts]:
    """Evenly spaced picks from things that occur `counts` times: their positions, and how often each was picked."""
    total = int(counts.sum())
    if total <= size:
        return np.arange(len(counts)), counts
    steps = (2 * np.arange(size) + 1) * total // (2 * size)
    return np.unique(np.searchsorted(np.cumsum(counts), steps, side="right"), return_counts=True)


@dataclass(frozen=True, eq=False)
class Column:
    """The filled values of a column, sorted by their keys. `cells[origins[i]]` is a cell whose text has `keys[i]`."""

    rows: int
    keys: Keys
    counts: Counts
    cells: Any
    origins: NDArray[np.intp]

    @classmethod
    def from_counts(cls, value_counts: ValueCounts, rows: int) -> "Column":
        """From each cell's count. Rows that the counts leave out are blank."""
        cells: Any
        if isinstance(value_counts, pd.Series):
            cells, counts = value_counts.index, value_counts.to_numpy(dtype=np.int64)
        else:
            pairs = list(value_counts.items() if isinstance(value_counts, Mapping) else value_counts)
            cells, counts = [cell for cell, _ in pairs], np.array([count for _, count in pairs], dtype=np.int64)
        return cls._merged(cells, _cell_keys(cells), counts, max(rows, int(counts.sum())))

    @classmethod
    def from_cells(cls, cells: "Sequence[Any] | pd.Series[Any]") -> tuple["Column", Keys]:
        """The column, and the key of each row's cell. Every blank cell has `EMPTY_KEY`."""
        codes, distinct = _factorize(cells)
        keys = _cell_keys(distinct)
        counts = np.bincount(codes + 1, minlength=len(keys) + 1)[1:]
        row_keys = np.append(np.where(is_blank(keys), EMPTY_KEY, keys), EMPTY_KEY)[codes]
        return cls._merged(distinct, keys, counts, len(codes)), row_keys

    @classmethod
    def _merged(cls, cells: Any, keys: Keys, counts: Counts, rows: int) -> "Column":
        order = np.flatnonzero(~is_blank(keys) & (counts > 0))
        order = order[np.argsort(keys[order])]
        keys = keys[order]
        firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
        merged = np.add.reduceat(counts[order], firsts) if len(firsts) else counts[:0]
        return cls(rows, keys[firsts], merged, cells, order[firsts])

    @cached_property
    def filled(self) -> int:
        return int(self.counts.sum())

    def texts(self, positions: Iterable[int]) -> list[str]:
        """The texts at these positions among the distinct values, without any secret that a URL holds."""
        origins = self.origins[np.fromiter(positions, dtype=np.intp)]
        if isinstance(self.cells, list):
            cells = [self.cells[origin] for origin in origins]
        else:
            cells = _as_list(self.cells.take(origins))
        return [redact(text) if "=" in text or "@" in text else text for text in cell_texts(cells)]

    def texts_of(self, keys: Keys) -> list[str]:
        """The texts that have these keys; empty for a blank."""
        filled = keys != EMPTY_KEY
        texts = iter(self.texts(np.searchsorted(self.keys, keys[filled])))
        return [next(texts) if has_text else "" for has_text in filled]

    @cached_property
    def sample(self) -> dict[str, int]:
        """Up to `SAMPLE_ROWS` filled values with their counts. A hash chooses them, so row order cannot."""
        positions, counts = systematic_sample(self.counts, SAMPLE_ROWS)
        sample: dict[str, int] = {}
        for text, count in zip(self.texts(positions), counts.tolist(), strict=True):
            sample[text] = sample.get(text, 0) + count
        return sample

    @cached_property
    def commonest(self) -> tuple[str, int]:
        """The most frequent filled value and its count."""
        if not self.filled:
            return "", 0
        position = int(self.counts.argmax())
        return self.texts([position])[0], int(self.counts[position])


def _factorize(cells: "Sequence[Any] | pd.Series[Any]") -> tuple[NDArray[np.intp], Any]:
    """Each row's position among the distinct cells, -1 for a null, and those cells."""
    if isinstance(cells, pd.Series):
        if _is_typed(cells.dtype):
            return pd.factorize(cells)
        cells = cells.tolist()
    # Not pandas: it takes 1 and True for one value, ends a string at a NUL, and cannot hash a list.
    positions: dict[str, int] = {}
    codes = [positions.setdefault(cell if type(cell) is str else cell_text(cell), len(positions)) for cell in cells]
    return np.array(codes, dtype=np.intp), list(positions)


def _is_typed(dtype: Any) -> bool:
    if isinstance(dtype, pd.StringDtype):
        return bool(dtype.storage != "python")
    return isinstance(dtype, pd.CategoricalDtype) or dtype.kind in "biufMmU"


def _cell_keys(cells: Any) -> Keys:
    chunks = [text_keys(cell_texts(_as_list(cells[at : at + _CHUNK]))) for at in range(0, len(cells), _CHUNK)]
    return np.concatenate(chunks) if chunks else np.empty(0, dtype=np.uint64)


def _as_list(cells: Any) -> list[Any]:
    if isinstance(cells, list):
        return cells
    if cells.dtype.kind == "f" and cells.dtype.itemsize < 8:  # widened to a Python float, 1.1 would gain digits
        return list(cells.to_numpy(dtype=f"f{cells.dtype.itemsize}", na_value=np.nan))
    return cells.to_numpy(dtype=object).tolist()  # type: ignore[no-any-return]
