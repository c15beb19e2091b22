"""An array of numbers spelled as `cell_text` spells each, without making a string of each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_MOST_DECIMALS = 7  # enough for prices and coordinates
_MOST_DIGITS = 1e15  # up to here, two decimals are never the same float, so the shortest spelling is the plain one
_LEAST_PLAIN = 1e-4  # Python writes a smaller float with an exponent


def spelled_numbers(numbers: NDArray[Any]) -> tuple[NDArray[np.uint8], NDArray[np.int64]] | None:
    """The texts run together in ASCII, and the offset of each and of the end. None unless all are short decimals."""
    is_null = np.isnan(numbers)
    if (scaled := _scaled(np.where(is_null, 0, numbers) if is_null.any() else numbers)) is None:
        return None
    left, decimals = scaled
    width = max(len(str(left.max())), decimals + 1) + 2  # with a sign and a point
    point = width - 1 - decimals
    characters, is_written = np.empty((width, len(left)), dtype=np.uint8), np.empty((width, len(left)), dtype=bool)
    has_fraction = np.zeros(len(left), dtype=bool)
    for place in range(width - 1, 0, -1):
        if place == point:
            characters[place], is_written[place] = ord("."), has_fraction
            continue
        above = left // 10
        digits = left - above * 10
        characters[place] = digits + ord("0")
        if place > point:
            has_fraction |= digits != 0
        is_written[place] = has_fraction if place > point else place == point - 1 or left != 0
        left = above
    characters[0], is_written[0] = ord("-"), numbers < 0
    is_written &= ~is_null
    return characters.T[is_written.T], np.append(0, np.cumsum(is_written.sum(axis=0, dtype=np.uint8), dtype=np.int64))


def _scaled(numbers: NDArray[Any]) -> tuple[NDArray[np.int64], int] | None:
    """The sizes as whole numbers of their last decimal place, and how many places that is."""
    if not -_MOST_DIGITS < numbers.min() <= numbers.max() < _MOST_DIGITS:
        return None
    if numbers.dtype.kind != "f":
        return np.abs(numbers.astype(np.int64)), 0
    sizes = np.abs(numbers)
    if ((sizes > 0) & (sizes < _LEAST_PLAIN)).any():
        return None
    for decimals in range(_MOST_DECIMALS + 1):
        whole = np.rint(sizes * 10**decimals)
        if whole.max() < _MOST_DIGITS and np.array_equal(whole / 10**decimals, sizes):
            return whole.astype(np.int64), decimals
    return None
