"""The steps that work on texts and JSON values, whatever library parsed the page."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

import jmespath
from jmespath.exceptions import JMESPathTypeError

from datapro.pages.embedded import json_text
from datapro.pages.text import markup_lines, squeeze
from datapro.wrappers.extract import flatten, is_blank

Splitter: TypeAlias = Callable[[str], list[str]]


def query(documents: Iterable[Any], path: str) -> list[Any]:
    """What a JMESPath finds in each document, as one flat list."""
    found = []
    for document in documents:
        try:
            found.append(None if document is None else jmespath.search(path, document))
        except (JMESPathTypeError, TypeError):
            continue  # the data has another type than the path expects, so the value is missing
    return flatten(found)


def strings(values: Iterable[Any]) -> Iterator[str]:
    """Each JSON string, number and boolean as text."""
    return filter(None, (squeeze(json_text(value)) for value in values))


def plain_lines(text: str) -> list[str]:
    return [line for part in text.split("\n") if (line := squeeze(part))]


def string_lines(values: Iterable[Any], split: Splitter = plain_lines) -> Iterator[str]:
    """The lines of each JSON value."""
    return (line for value in values for line in split(json_text(value)))


def without_markup(found: Iterable[str]) -> Iterator[str]:
    return filter(None, (" ".join(markup_lines(text)) for text in found))


def or_else(nodes: Any, others: Any) -> Any:
    return nodes if len(nodes) else others


def first(values: Iterable[Any]) -> Any:
    return next(iter(values), None)


def nth(values: Iterable[Any], index: int) -> Any:
    every = list(values)
    return every[index] if -len(every) <= index < len(every) else None


def joined(values: Iterable[Any], separator: str) -> str | None:
    return separator.join(map(str, values)) or None


def first_filled(*cells: Any) -> Any:
    """Like `or`, but zero is a value."""
    return next((cell for cell in cells if not is_blank(cell)), cells[-1])


def nearest_before(starts: list[int], placed: list[tuple[int, list[Any]]]) -> list[list[Any]]:
    """For each position, the values that were last placed before it."""
    places = [place for place, _ in placed]
    return [placed[n - 1][1] if (n := bisect_left(places, start)) else [] for start in starts]


def between(edges: list[int], placed: list[tuple[int, list[Any]]]) -> list[list[Any]]:
    """For each position but the last, the values that are placed from it up to the next."""
    places = [place for place, _ in placed]
    cuts = [bisect_left(places, edge) for edge in edges]
    return [[value for _, values in placed[cuts[n] : cuts[n + 1]] for value in values] for n in range(len(cuts) - 1)]
