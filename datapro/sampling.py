"""Small operations on sequences, such as the even samples that keep the cost of a search apart from a page's size."""

from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")


def spread(items: Sequence[Item], limit: int) -> list[Item]:
    """At most `limit` items, evenly spaced from the first to the last."""
    if len(items) <= limit:
        return list(items)
    return [items[n * (len(items) - 1) // max(1, limit - 1)] for n in range(limit)]


def mean(numbers: Sequence[float]) -> float:
    """As `statistics.fmean`, which takes five times as long on the short lists of a scan."""
    return sum(numbers) / len(numbers)


def shared_start(sequences: Sequence[Sequence[object]]) -> int:
    """How many items all the sequences begin with."""
    columns = enumerate(zip(*sequences, strict=False))
    return next((n for n, column in columns if len(set(column)) > 1), min(map(len, sequences)))
