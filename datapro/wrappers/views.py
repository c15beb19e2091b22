"""Views of some pages: each page as one record, or as rows. A view knows its units and the places in them."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeVar

from datapro.pages.page import Page
from datapro.pages.text import Element, squeeze
from datapro.wrappers.hooks import PLAIN
from datapro.wrappers.json_places import contents_of, json_places, page_contents, spell
from datapro.wrappers.outline import OWN_TEXT, TEXT, Outline, Reading, Selector
from datapro.wrappers.places import (
    Address,
    ElementPlaces,
    Place,
    Unit,
    column_places,
    element_names,
    label_places,
    tail_places,
)
from datapro.wrappers.rules import Rule
from datapro.wrappers.running import end_of_run, positions_of, whole_page

Item = TypeVar("Item")

_NEVER_ROWS = frozenset({"html", "head", "body", "meta", "link", "script", "style", "option", "br", "th", "input"})
_MAX_HEADING = 200  # characters


def spread(items: Sequence[Item], limit: int) -> list[Item]:
    """At most `limit` items, evenly spaced from the first to the last."""
    if len(items) <= limit:
        return list(items)
    return [items[n * (len(items) - 1) // max(1, limit - 1)] for n in range(limit)]


@dataclass(frozen=True, eq=False)
class RowSet:
    """Things on the pages that repeat, and the rule that finds them."""

    keys: Reading
    cost: float
    units: list[Unit]

    @property
    def rule(self) -> Rule:
        return Rule(**dict(self.keys))  # type: ignore[arg-type]

    @property
    def is_json(self) -> bool:
        return not isinstance(self.units[0].node, Element)


class PageView:
    """Each page as one record."""

    rows: RowSet | None = None

    def __init__(self, pages: Sequence[Page]) -> None:
        self.pages = pages
        self.units = [Unit(page, whole_page(page)) for page in pages]
        self._html = [Unit(page, page._root) for page in pages]
        self._places: dict[bool, list[Place]] = {}
        self._summaries: dict[int, tuple[str, list[str]]] = {}

    @classmethod
    def of(cls, pages: Sequence[Page]) -> "PageView":
        """The view of these pages, made once."""
        key = (cls, *pages)
        if key not in pages[0]._memo:
            pages[0]._memo[key] = cls(pages)
        view: PageView = pages[0]._memo[key]
        return view

    @cached_property
    def elements(self) -> ElementPlaces:
        return ElementPlaces(self._html, in_rows=False)

    def places(self, *, many: bool) -> list[Place]:
        if many not in self._places:
            self._places[many] = [
                *(self.elements.lists() if many else self.elements.singles()),
                *label_places(self._html, many=many),
                *json_places(self.units, many=many, in_rows=False),
            ]
        return self._places[many]

    def row_sets(self, *, fewest: int = 2) -> Iterator[RowSet]:
        """Everything that could be the rows of these pages."""
        groups = self.elements.groups
        for members, selectors in self.elements.distinct:
            if len(members) >= fewest and groups.elements[members[0]].tag not in _NEVER_ROWS:
                best = selectors[0]
                units = [Unit(self.pages[groups.scope_of[m]], groups.elements[m]) for m in members]
                yield RowSet((("css", best.css),), best.cost, units)
        found: defaultdict[Reading, list[Unit]] = defaultdict(list)
        for page in self.pages:
            for document, contents in page_contents(page):
                linked = bool(document.keys) and document.keys[0][0] == "ld"
                if linked:
                    found[document.keys].append(Unit(page, document.value))
                for path, objects in contents.objects.items():
                    # Rows that are arrays are wrapped, since a list in a path's result is read as several rows.
                    if all(isinstance(item, dict) for item in objects):
                        keys = (*document.keys, ("json", spell(path, linked=linked)))
                        found[keys] += [Unit(page, item) for item in objects]
                    else:
                        keys = (*document.keys, ("json", spell(path).removeprefix("@") + "[*].{cells: @}"))
                        found[keys] += [Unit(page, {"cells": item}) for item in objects]
        yield from (RowSet(keys, 1.0, units) for keys, units in found.items() if len(units) >= fewest)

    def summary(self, unit: Unit) -> tuple[str, list[str]]:
        """All that a row says: its text, and its links and other attributes."""
        key = id(unit.node)
        if key not in self._summaries:
            if isinstance(unit.node, Element):
                outline = Outline.of(unit.page)
                text = outline.text(unit.node)
                inner = [element for element, _ in zip(unit.node.iter(), range(80), strict=False)]
                others = [v for e in inner if e.attrib for r, v in outline.readings(e).items() if r and r[0][0] == "attr"]
            else:
                others = [squeeze(text) for texts in contents_of(unit.node).scalars.values() for text in texts[:20]]
                text = " | ".join(others)
            self._summaries[key] = (text, others)
        return self._summaries[key]


class RowView:
    """Some of the rows of a row set, each as one record."""

    def __init__(self, whole: PageView, rows: RowSet, units: Sequence[Unit]) -> None:
        self.whole = whole
        self.rows = rows
        self.units = list(units)
        self._places: dict[bool, list[Place]] = {}

    @cached_property
    def _elements(self) -> ElementPlaces:
        return ElementPlaces(self.units, in_rows=True)

    def places(self, *, many: bool) -> list[Place]:
        if many not in self._places:
            if self.rows.is_json:
                found = list(json_places(self.units, many=many, in_rows=True))
            else:
                found = [
                    *column_places(self.units, many=many),
                    *(self._elements.lists() if many else self._elements.singles()),
                    *label_places(self.units, many=many),
                    *tail_places(self.units),
                ]
            self._places[many] = _merged(found)
        return self._places[many]

    def places_beside(self, wanted: Callable[[str], bool], *, many: bool) -> Iterator[Place]:
        """Places outside the rows: headings above them, and what runs on below each. `wanted` screens their texts."""
        if self.rows.is_json:
            return
        pages = self.whole.pages
        for elements, selectors in self._outside:
            readings = Outline.of(pages[elements[0][0]]).readings(elements[0][1])
            for reading in (r for r in readings if r in (TEXT, OWN_TEXT) or r[0][1] in ("href", "src", "datetime")):
                sample = (Outline.of(pages[n]).readings(element).get(reading) for n, element in spread(elements, 4))
                if any(text and wanted(text) for text in sample):
                    yield from self._beside(elements, selectors, reading, many=many)

    @cached_property
    def _starts(self) -> list[list[int]]:
        """For each page, where each of its rows starts, and then where the last one ends."""
        starts = []
        for page in self.whole.pages:
            rows, positions = [unit.node for unit in self.rows.units if unit.page is page], positions_of(page)
            starts.append([*(positions[row] for row in rows), end_of_run(rows, positions)] if rows else [])
        return starts

    @cached_property
    def _outside(self) -> list[tuple[list[tuple[int, Element]], list[Selector]]]:
        """The groups that lie mostly outside the rows, and that start before the rows end."""
        groups, pages = self.whole.elements.groups, self.whole.pages
        inside = {element for unit in self.rows.units for element in unit.node.iter()}
        found = []
        for members, selectors in self.whole.elements.distinct:
            page, first = groups.scope_of[members[0]], groups.elements[members[0]]
            if not self._starts[page] or positions_of(pages[page])[first] >= self._starts[page][-1]:
                continue
            if first.tag not in _NEVER_ROWS - {"th"} and not all(groups.elements[m] in inside for m in members[:8]):
                found.append(([(groups.scope_of[m], groups.elements[m]) for m in members], selectors))
        return found

    def _beside(
        self, elements: list[tuple[int, Element]], selectors: list[Selector], reading: Reading, *, many: bool
    ) -> Iterator[Place]:
        pages = self.whole.pages
        read: list[list[tuple[int, str, Element]]] = [[] for _ in pages]
        for n, element in elements:
            if text := Outline.of(pages[n]).readings(element).get(reading):
                read[n].append((positions_of(pages[n])[element], text, element))
        above, below = [], []
        for unit in self.units:
            n = next(n for n, page in enumerate(pages) if page is unit.page)
            start = positions_of(unit.page)[unit.node]
            end = self._starts[n][bisect_left(self._starts[n], start) + 1]
            first, stop = bisect_left(read[n], (start,)), bisect_left(read[n], (end,))
            above.append(read[n][max(0, first - 4) : first][::-1])
            below.append(read[n][first:stop][: 400 if many else 4])
        best = selectors[:3]
        for where, cells in (("above", above), ("below", below)):
            nearest = [found[0] for found in cells if found]
            if 2 * len(nearest) <= len(cells):
                continue
            if where == "above":
                # A heading is short, and one that changes with every row is a part of the row before.
                changes = sum(one[0] != other[0] for one, other in pairwise(nearest))
                same_rows = len(self.rows.units) == len(self.units) and changes == len(cells) - 1 > 3
                if many or len(nearest[0][1]) > _MAX_HEADING or (same_rows and len(nearest) < len(cells)):
                    continue
            addresses = [
                Address(s.cost + PLAIN - 1, (("where", where), ("css", s.css), *reading), s.name) for s in best
            ]
            texts = [[text for _, text, _ in found] for found in cells]
            source = "text" if reading in (TEXT, OWN_TEXT) else "attribute"
            matches = len(elements) / len(self.rows.units)
            yield Place(source, addresses, texts, element_names(nearest[0][2]), nearest[0][2], matches=matches)


View = PageView | RowView


@contextmanager
def forgetting(pages: Sequence[Page]) -> Iterator[None]:
    """Drop what was worked out about the pages afterwards. It is many times their size, and callers keep pages."""
    try:
        yield
    finally:
        for page in pages:
            page._memo.clear()


def _merged(places: list[Place]) -> list[Place]:
    """One place for each different content, with the addresses and names of all that share it."""
    found: dict[Any, Place] = {}
    for place in places:
        key = (place.source == "attribute", *map(tuple, place.cells))
        first = found.setdefault(key, place)
        if first is not place:
            first.addresses = sorted({*first.addresses, *place.addresses}, key=lambda a: (a.cost, str(a.keys)))[:12]
            first.names = tuple(dict.fromkeys((*first.names, *place.names)))
            first.matches = min(first.matches, place.matches)
    return list(found.values())
