"""One column as its distinct texts and their counts, in an order that depends on the texts alone."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from datapro.records import cell_text
from datapro.secrets import without_credentials
from datapro.verification.table.hashing import (
    Hashes,
    are_plain_numbers,
    arrow_strings,
    cell_keys,
    cells_at,
    find_hashes,
    text_keys,
)

Counts: TypeAlias = NDArray[np.int64]

SAMPLE_ROWS = 600
"""Formats are judged on this many rows. The smallest reported fault, 3% of rows, puts about 18 in the sample."""

HALF = np.uint64(32)  # half a cell's key is enough to compare
_PROBED_CELLS = 2000  # if these all differ, so do most, and looking for equal cells costs more than it saves

# "NA" is absent on purpose: it is Namibia, and North America.
_MISSING_WORDS = ("n/a", "n.a.", "#n/a", "null", "none", "nan", "nil", "undefined")
_DASHES = ("-", "--", "---", "–", "—")
BLANK_TEXTS = frozenset(
    {"", "NaN", "NaT", "<NA>", "\\N", "\u200b", "\ufeff", *_DASHES}
    | {spell(word) for word in _MISSING_WORDS for spell in (str.lower, str.upper, str.capitalize)}
)
_BLANK_OF_KEY = dict(zip(text_keys(sorted(BLANK_TEXTS)).tolist(), sorted(BLANK_TEXTS), strict=True))
_BLANK_KEYS = np.sort(text_keys(list(BLANK_TEXTS)))
EMPTY_KEY = text_keys([""])[0]


def systematic_sample(counts: Counts, size: int) -> tuple[NDArray[np.intp], Counts]:
    """Evenly spaced picks from things that occur `counts` times: their positions, and how often each was picked."""
    total = int(counts.sum())
    if total <= size:
        return np.arange(len(counts)), counts
    steps = (2 * np.arange(size) + 1) * total // (2 * size)
    return np.unique(np.searchsorted(np.cumsum(counts), steps, side="right"), return_counts=True)


@dataclass(frozen=True, eq=False)
class Column:
    """The distinct filled values of a column, sorted by their keys. `cells` are as given, and `cell_keys` theirs.

    `markers` are the texts such as `N/A` that stand in blank cells, with their counts.
    """

    rows: int
    keys: Hashes
    counts: Counts
    cells: Any
    cell_keys: Hashes
    markers: Mapping[str, int]

    @classmethod
    def from_counts(cls, value_counts: Mapping[str, int], rows: int) -> "Column":
        """From each text's count. Rows that the counts leave out are blank."""
        cells, counts = list(value_counts), np.array(list(value_counts.values()), dtype=np.int64)
        return cls._merged(cells, cell_keys(cells), counts, max(rows, int(counts.sum())))

    @classmethod
    def from_cells(cls, cells: "Sequence[Any] | pd.Series[Any]") -> tuple["Column", Hashes]:
        """The column, and the key of each row's cell. Every blank cell has `EMPTY_KEY`."""
        if isinstance(cells, pd.Series) and _hardly_repeats(cells):
            if arrow_strings(cells) is None and not are_plain_numbers(cells):
                cells = cells.to_numpy(dtype=object, na_value="").tolist()
            keys = cell_keys(cells)
            distinct_keys, counts = np.unique(keys, return_counts=True)
            blanks = _positions_in(distinct_keys, _BLANK_KEYS)
            markers = _markers(distinct_keys[blanks], counts[blanks])
            if len(blanks):
                keys[np.isin(keys, distinct_keys[blanks])] = EMPTY_KEY
                distinct_keys, counts = np.delete(distinct_keys, blanks), np.delete(counts, blanks)
            return cls(len(keys), distinct_keys, counts, cells, keys, markers), keys
        codes, distinct = _factorize(cells)
        keys = cell_keys(distinct)
        counts = np.bincount(codes + 1, minlength=len(keys) + 1)[1:]
        row_keys = np.append(np.where(np.isin(keys, _BLANK_KEYS), EMPTY_KEY, keys), EMPTY_KEY)[codes]
        return cls._merged(distinct, keys, counts, len(codes)), row_keys

    @classmethod
    def _merged(cls, cells: Any, keys: Hashes, counts: Counts, rows: int) -> "Column":
        distinct, inverse = np.unique(keys, return_inverse=True)
        merged = np.bincount(inverse, counts, len(distinct)).astype(np.int64)
        blanks = _positions_in(distinct, _BLANK_KEYS)
        markers = _markers(distinct[blanks], merged[blanks])
        merged[blanks] = 0
        return cls(rows, distinct[merged > 0], merged[merged > 0], cells, keys, markers)

    @cached_property
    def filled(self) -> int:
        return int(self.counts.sum())

    @property
    def dashes(self) -> int:
        return sum(self.markers.get(dash, 0) for dash in _DASHES)

    def having(self, keys: Hashes) -> Hashes:
        """Those of the keys that a filled cell has."""
        return self.keys[_positions_in(self.keys, keys)]

    def has_halves(self, halves: Hashes) -> NDArray[np.bool_]:
        """Whether each is the upper half of a filled cell's key."""
        if not len(self.keys):
            return np.zeros(len(halves), dtype=np.bool_)
        nearest = self.keys[np.minimum(np.searchsorted(self.keys, halves << HALF), len(self.keys) - 1)]
        return np.asarray(nearest >> HALF == halves)

    def without(self, row_keys: Hashes) -> "Column":
        """The column less some of its rows, given by their cells' keys."""
        counts = self.counts - np.bincount(_positions_in(self.keys, row_keys), minlength=len(self.keys))
        return replace(self, rows=self.rows - len(row_keys), keys=self.keys[counts > 0], counts=counts[counts > 0])

    def texts_of(self, keys: Hashes) -> list[str]:
        """The texts that have these keys, without any secret that a URL holds; empty for a blank."""
        filled = keys != EMPTY_KEY
        texts = map(cell_text, cells_at(self.cells, find_hashes(keys[filled], self.cell_keys)))
        safe = (without_credentials(text) if "=" in text or "@" in text else text for text in texts)
        return [next(safe) if has_text else "" for has_text in filled.tolist()]

    @cached_property
    def sample(self) -> dict[str, int]:
        """Up to `SAMPLE_ROWS` filled values with their counts. A hash chooses them, so row order cannot."""
        positions, counts = systematic_sample(self.counts, SAMPLE_ROWS)
        sample: dict[str, int] = {}
        for text, count in zip(self.texts_of(self.keys[positions]), counts.tolist(), strict=True):
            sample[text] = sample.get(text, 0) + count
        return sample

    @cached_property
    def commonest(self) -> tuple[str, int]:
        """The most frequent filled value and its count."""
        if not self.filled:
            return "", 0
        position = int(self.counts.argmax())
        return self.texts_of(self.keys[[position]])[0], int(self.counts[position])


def _markers(keys: Hashes, counts: Counts) -> dict[str, int]:
    pairs = zip(keys.tolist(), counts.tolist(), strict=True)
    return {_BLANK_OF_KEY[key]: count for key, count in pairs if count and key != EMPTY_KEY}


def _factorize(cells: "Sequence[Any] | pd.Series[Any]") -> tuple[NDArray[np.intp], Any]:
    """Each row's position among the distinct cells, -1 for a null, and those cells."""
    if isinstance(cells, pd.Series):
        if _is_typed(cells.dtype):
            return pd.factorize(cells)
        if holds_only_strings(cells):
            # With a None among them, pandas compares Python strings and not C strings, which end at a NUL.
            codes, distinct = pd.factorize(np.append(np.asarray(cells, dtype=object), np.array([None])))
            return codes[:-1], distinct.tolist()
        cells = cells.tolist()
    # Not pandas: it takes 1 and True for one value, and cannot hash a list.
    positions: dict[str, int] = {}
    found = [positions.setdefault(cell if type(cell) is str else cell_text(cell), len(positions)) for cell in cells]
    return np.array(found, dtype=np.intp), list(positions)


def holds_only_strings(cells: "pd.Series[Any]") -> bool:
    """Whether each cell is a string or null."""
    return pd.api.types.infer_dtype(cells, skipna=True) == "string"


def _is_typed(dtype: Any) -> bool:
    if isinstance(dtype, pd.StringDtype):
        return bool(dtype.storage != "python")
    return isinstance(dtype, pd.CategoricalDtype) or dtype.kind in "biufMmU"


def _hardly_repeats(cells: "pd.Series[Any]") -> bool:
    if len(cells) < 10 * _PROBED_CELLS or not (are_plain_numbers(cells) or holds_only_strings(cells)):
        return False
    probe = cells_at(cells, np.arange(_PROBED_CELLS) * (len(cells) // _PROBED_CELLS))
    counts = Counter(cell for cell in probe if not pd.isna(cell))
    # Values are counted and not cells: one stand-in in many rows leaves the others as different as they were.
    repeated = sum(count > 1 for count in counts.values())
    return repeated <= 0.01 * len(counts) and 2 * len(counts) >= counts.total()


def _positions_in(sorted_keys: Hashes, wanted: Hashes) -> NDArray[np.intp]:
    """The positions of those wanted keys that are there."""
    positions = np.searchsorted(sorted_keys, wanted)
    positions, wanted = positions[positions < len(sorted_keys)], wanted[positions < len(sorted_keys)]
    return positions.compress(sorted_keys[positions] == wanted)
