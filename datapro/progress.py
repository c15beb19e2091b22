"""How far long work has come. The engine counts; whoever calls it may show the count."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

Item = TypeVar("Item")
Display = Callable[[Iterable[Any], str, int | None], Iterable[Any]]

_displays: list[Display] = []  # for the whole process, since the work is spread over threads


def counting(items: Iterable[Item], label: str, total: int | None) -> Iterable[Item]:
    """The same items."""
    return _displays[-1](items, label, total) if _displays else items


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    _displays.append(display)
    try:
        yield
    finally:
        _displays.remove(display)
