"""Even samples, so that the cost of a search does not grow with the page."""

from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")


def spread(items: Sequence[Item], limit: int) -> list[Item]:
    """At most `limit` items, evenly spaced from the first to the last."""
    if len(items) <= limit:
        return list(items)
    return [items[n * (len(items) - 1) // max(1, limit - 1)] for n in range(limit)]
