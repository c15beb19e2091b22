"""Example records, put in the form in which they are compared with a page."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from datapro.errors import DataProError
from datapro.pages.page import Page
from datapro.pages.text import squash, text_of
from datapro.records import ORIGIN_FIELDS, Record, cell_items, cell_text, cell_values, iter_records
from datapro.wrappers.induction.transforms import Target

Example = dict[str, list[str]]  # a field that the record does not mention is absent; an empty one has no texts


class ExamplesUnusable(DataProError):
    """The examples are malformed, or their values are not on their pages."""


@dataclass(frozen=True)
class Examples:
    """Pages, the records that each holds, and the values that each field's rule must give."""

    pages: list[Page]
    records: list[list[Example]]
    targets: dict[str, Target]

    def only(self, numbers: Sequence[int]) -> "Examples":
        return Examples([self.pages[n] for n in numbers], [self.records[n] for n in numbers], self.targets)

    def shows(self, name: str) -> bool:
        """Whether one of a field's first values appears anywhere on the pages, in their text or their source."""
        needles = [squash(value) for value in self.targets[name].values[:5]]
        texts = (squash(text) for page in self.pages for text in (text_of(page.root), page.text))
        return any(needle in text for text in texts for needle in needles)


def example_pairs(pairs: Iterable[tuple[Page, Any]]) -> list[tuple[Page, list[Record]]]:
    """Each page with its records as flat dicts, without the fields that say where they came from."""
    checked = []
    for pair in pairs:
        if not (isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[0], Page)):
            raise ExamplesUnusable("Each example must be a pair of a Page and its records: [(page, records), ...].")
        rows = [
            {name: cell for name, cell in record.items() if name not in ORIGIN_FIELDS}
            for record in iter_records([pair[1]] if isinstance(pair[1], dict) else pair[1])
        ]
        checked.append((pair[0], rows))
    return checked


def read_examples(pairs: Iterable[tuple[Page, Any]]) -> Examples:
    pages, records = [], []
    cells: dict[str, list[Any]] = {}
    for page, rows in example_pairs(pairs):
        for row in rows:
            for name, cell in row.items():
                cells.setdefault(name, []).append(cell)
        texts = [{name: cell_values(cell, as_written=True) for name, cell in row.items()} for row in rows]
        if filled := [row for row in texts if any(row.values())]:
            pages.append(page)
            records.append(filled)
    targets = {name: target for name, column in cells.items() if (target := _target(column)).values}
    return Examples(pages, records, targets)


def _target(cells: list[Any]) -> Target:
    cells = cells[:: 1 + len(cells) // 400]
    lists = [cell_items(cell) for cell in cells]
    items = [item for cell, listed in zip(cells, lists, strict=True) for item in ([cell] if listed is None else listed)]
    types = {type(item) for item in items if cell_text(item)}
    python_type = float if any(issubclass(kind, float) for kind in types) else types.pop() if len(types) == 1 else None
    values = [text for cell in cells for text in cell_values(cell, as_written=True)]
    return Target(values, many=any(listed is not None for listed in lists), python_type=python_type)


def comparable(value: Any, target: Target) -> str:
    return cell_text(value) if target.is_number or not isinstance(value, str) else squash(value)


def agreement(got: Sequence[str], wanted: Sequence[str]) -> float:
    """The F1 of two lists of comparable texts."""
    if got == wanted:
        return 1.0
    if len(got) < 2 and len(wanted) < 2:
        return 0.0
    return 2 * (Counter(got) & Counter(wanted)).total() / (len(got) + len(wanted))
