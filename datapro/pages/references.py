"""Turning data whose parts refer to each other into plain JSON, with a bound on the work."""

from collections import deque
from collections.abc import Callable
from typing import Any

_VALUES_PER_CHARACTER = 5  # of the source; a few references to references can spell billions of values
_MOST_VALUES = 1_000_000
_CHARACTERS_PER_VALUE = 100  # a long text counts as many values, since each reference to it is read anew
_DEEPEST = 40  # levels, where data has a dozen


def unfold(root: Any, follow: Callable[[Any], Any], size: int, *, keep_cut: bool = False) -> Any:
    """A copy in which each value is replaced by what `follow` makes of it. `size` is the length of the source.

    An object inside itself is cut off, and so are the deepest ones when there are too many. It becomes None, or with
    `keep_cut` stays as `follow` gave it.
    """
    left = min(_VALUES_PER_CHARACTER * size, _MOST_VALUES)
    top = [root]
    queue: deque[tuple[Any, tuple[Any, ...]]] = deque([(top, ())])
    while queue:
        copy, above = queue.popleft()
        for key in copy if isinstance(copy, dict) else range(len(copy)):
            value = copy[key] = follow(copy[key])
            if isinstance(value, str) and (weight := len(value) // _CHARACTERS_PER_VALUE):
                left -= weight
                copy[key] = value if left >= 0 or keep_cut else None
            if not isinstance(value, dict | list):
                continue
            if len(value) <= left and len(above) < _DEEPEST and not any(value is outer for outer in above):
                left -= len(value)
                copy[key] = value.copy()
                queue.append((copy[key], (*above, value)))
            elif not keep_cut:
                copy[key] = None
    return top[0]
