"""Views of some pages: each page as one record, or as rows. A view knows its units and the locations in them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from datapro.pages.json_contents import CELLS, contents_of
from datapro.pages.page import Page
from datapro.pages.text import Element, squeeze
from datapro.wrappers.extract import whole_page
from datapro.wrappers.induction.json_locations import json_locations, page_contents, spell, spell_arrays
from datapro.wrappers.induction.locations import (
    ElementLocations,
    Location,
    Unit,
    column_locations,
    label_locations,
    tail_locations,
)
from datapro.wrappers.induction.outside_rows import Beside
from datapro.wrappers.induction.page_index import PageIndex, RuleKeys
from datapro.wrappers.rules import Rule

_NEVER_ROWS = frozenset({"html", "head", "body", "meta", "link", "script", "style", "option", "br", "th", "input"})


@dataclass(frozen=True, eq=False)
class RowSet:
    """Things on the pages that repeat, and the rule that finds them."""

    keys: RuleKeys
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
        self._html = [Unit(page, page.root) for page in pages]
        self._locations: dict[bool, list[Location]] = {}
        self._summaries: dict[int, tuple[str, list[str]]] = {}

    @classmethod
    def of(cls, pages: Sequence[Page]) -> "PageView":
        """The view of these pages, made once."""
        key = (cls, *pages)
        if key not in pages[0].memo:
            pages[0].memo[key] = cls(pages)
        view: PageView = pages[0].memo[key]
        return view

    @cached_property
    def elements(self) -> ElementLocations:
        return ElementLocations(self._html, in_rows=False)

    def locations(self, *, many: bool) -> list[Location]:
        if many not in self._locations:
            self._locations[many] = [
                *(self.elements.lists() if many else self.elements.singles()),
                *label_locations(self._html, many=many),
                *json_locations(self.units, many=many, in_rows=False),
            ]
        return self._locations[many]

    def row_sets(self, *, fewest: int = 2) -> Iterator[RowSet]:
        """Everything that could be the rows of these pages."""
        groups = self.elements.groups
        for members, selectors in self.elements.distinct:
            if len(members) >= fewest and groups.elements[members[0]].tag not in _NEVER_ROWS:
                best = selectors[0]
                units = [Unit(self.pages[groups.scope_of[m]], groups.elements[m]) for m in members]
                yield RowSet((("css", best.css),), best.cost, units)
        found: defaultdict[RuleKeys, list[Unit]] = defaultdict(list)
        for page in self.pages:
            for document, contents in page_contents(page):
                linked = bool(document.keys) and document.keys[0][0] == "ld"
                if linked:
                    found[document.keys].append(Unit(page, document.value))
                for path, objects in contents.objects.items():
                    if all(isinstance(item, dict) for item in objects):
                        keys = (*document.keys, ("json", spell(path, linked=linked)))
                        found[keys] += [Unit(page, item) for item in objects]
                    else:
                        keys = (*document.keys, ("json", spell_arrays(path)))
                        found[keys] += [Unit(page, {CELLS: item}) for item in objects]
        yield from (RowSet(keys, 1.0, units) for keys, units in found.items() if len(units) >= fewest)

    def summary(self, unit: Unit) -> tuple[str, list[str]]:
        """A row's text, and its links and other attribute values."""
        key = id(unit.node)
        if key not in self._summaries:
            if isinstance(unit.node, Element):
                page_index = PageIndex.of(unit.page)
                text = page_index.text(unit.node)
                inner = [element for element, _ in zip(unit.node.iter(), range(80), strict=False)]
                others = [
                    value
                    for element in inner
                    if element.attrib
                    for keys, value in page_index.values_of(element).items()
                    if keys and keys[0][0] == "attr"
                ]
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
        self._locations: dict[bool, list[Location]] = {}

    @cached_property
    def _elements(self) -> ElementLocations:
        return ElementLocations(self.units, in_rows=True)

    def locations(self, *, many: bool) -> list[Location]:
        if many not in self._locations:
            if self.rows.is_json:
                found = list(json_locations(self.units, many=many, in_rows=True))
            else:
                found = [
                    *column_locations(self.units, many=many),
                    *(self._elements.lists() if many else self._elements.singles()),
                    *label_locations(self.units, many=many),
                    *tail_locations(self.units),
                ]
            self._locations[many] = _merged(found)
        return self._locations[many]

    def locations_beside(self, wanted: Callable[[str], bool], *, many: bool) -> Iterator[Location]:
        """Locations outside the rows: headings above them, and the siblings after each. `wanted` screens the texts."""
        if not self.rows.is_json:
            yield from self._beside.locations(wanted, many=many)

    @cached_property
    def _beside(self) -> Beside:
        return Beside(self.whole.elements, self.rows.units, self.units)


View = PageView | RowView


@contextmanager
def forgetting(pages: Sequence[Page]) -> Iterator[None]:
    """Clear the pages' caches on exit. They are many times the size of the pages, which callers keep."""
    try:
        yield
    finally:
        for page in pages:
            page.memo.clear()


def _merged(locations: list[Location]) -> list[Location]:
    """Merge the locations that give the same texts, keeping the locators and names of all of them."""
    found: dict[Any, Location] = {}
    for location in locations:
        key = (location.source == "attribute", *map(tuple, location.cells))
        first = found.setdefault(key, location)
        if first is not location:
            first.locators = sorted({*first.locators, *location.locators}, key=lambda a: (a.cost, str(a.keys)))[:12]
            first.names = tuple(dict.fromkeys((*first.names, *location.names)))
            first.matches = min(first.matches, location.matches)
    return list(found.values())
