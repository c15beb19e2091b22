"""A scraper's readings as tables, in which each is a field that repair can look for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from datapro.patching.outline import CallSite, PageKind
from datapro.patching.readings import OldUnit, OutputValues, SiteReading
from datapro.patterns.types.links import is_absolute


@dataclass(eq=False)
class SiteColumn:
    """One field. Where the scraper has several readings for it, the first that gives a value counts."""

    readings: list[SiteReading]
    leads_to: PageKind | None = None  # of links that the scraper follows
    is_next_page: bool = False

    @property
    def fields(self) -> tuple[str, ...]:
        return self.readings[0].fields

    @property
    def is_understood(self) -> bool:
        return all(reading.is_understood for reading in self.readings)

    @cached_property
    def old(self) -> dict[OldUnit, list[Any]]:
        cells: dict[OldUnit, list[Any]] = {}
        for reading in self.readings:
            cells |= {unit: cell for unit, cell in reading.old.items() if not cells.get(unit)}
        return cells

    @property
    def lengths(self) -> tuple[int, ...] | None:
        """Of a page's list on each page. Lists of the same lengths are likely to be paired by position."""
        lengths = tuple(map(len, self.old.values()))
        return lengths if self.readings[0].rows is None and max(lengths) > 1 and not self.is_next_page else None

    def won_before(self, reading: SiteReading) -> set[OldUnit]:
        """The units in which an earlier reading gave the value, and the scraper made this one's call all the same."""
        earlier = self.readings[: self.readings.index(reading)]
        own = [site for site in reading.site.chain if not any(site in one.site.chain for one in earlier)]
        depth = len(reading.rows.chain) if reading.rows else 0
        called = {(page, path[:depth]) for site in own for page in site.results for path in site.results[page]}
        return {unit for one in earlier for unit, cell in one.old.items() if cell} & called

    @property
    def purposes(self) -> tuple[str, ...]:
        """What it feeds, in words."""
        if self.is_next_page:
            return ("the next page",)
        return ("the links to follow",) if self.leads_to else tuple(f"`{name}`" for name in self.fields)


@dataclass(eq=False)
class SiteTable:
    """Columns with the same units: pages, the matches of `rows`, or the items of lists that are of one length."""

    rows: CallSite | None
    is_spread: bool = False
    columns: list[SiteColumn] = field(default_factory=list)


def tables_of(
    kind: PageKind, readings: Sequence[SiteReading], output: OutputValues, kinds: Sequence[PageKind]
) -> list[SiteTable]:
    columns: list[SiteColumn] = []
    for reading in readings:
        if earlier := next((column for column in columns if _is_fallback(reading, column)), None):
            earlier.readings.append(reading)
        else:
            columns.append(SiteColumn([reading]))
    tables: dict[Any, SiteTable] = {}
    for column in columns:
        first = column.readings[0]
        column.leads_to = _target_of(first, kind, kinds)
        is_one_link = first.rows is None and all(len(set(cell)) <= 1 for cell in column.old.values())
        column.is_next_page = column.leads_to is kind and is_one_link and _leads_on(column, kind)
        if column.leads_to is kind and not column.is_next_page and (is_one_link or column.fields):
            column.leads_to = None
        is_spread = column.lengths is not None and column.is_understood and output.lists.isdisjoint(column.fields)
        key = column.lengths if is_spread else "next" if column.is_next_page else first.rows
        tables.setdefault(key, SiteTable(first.rows, is_spread)).columns.append(column)
    return list(tables.values())


def _is_fallback(reading: SiteReading, column: SiteColumn) -> bool:
    first = column.readings[0]
    is_same_field = reading.is_understood and bool(reading.fields) and reading.fields == first.fields
    overlaps = any(cell and one.old.get(unit) for unit, cell in reading.old.items() for one in column.readings)
    return is_same_field and reading.rows is first.rows and not overlaps


def _leads_on(column: SiteColumn, kind: PageKind) -> bool:
    """A page's link to itself does not, nor one that is the same on every page."""
    links = {page: cell[0] for (page, _), cell in column.old.items() if cell}
    return len(set(links.values())) == len(links) and all(kind.pages[page].url != link for page, link in links.items())


def _target_of(reading: SiteReading, own: PageKind, kinds: Sequence[PageKind]) -> PageKind | None:
    """The kind of page that links lead to. The sample may hold none of those pages, so their form counts too."""
    links = set(reading.old_values)
    if not all(map(is_absolute, links)):
        return None
    forms = set(map(_form, links))

    def evidence(kind: PageKind) -> tuple[int, int]:
        urls = {page.url for page in kind.pages if page.url}
        is_plausible = not reading.fields or (kind is not own and len(links) > len(own.pages))
        return len(urls & links), is_plausible * sum(_form(url) in forms for url in urls)

    best = max(kinds, key=evidence)
    return best if any(evidence(best)) else None


def _form(url: str) -> object:
    parts = urlsplit(url)
    *folders, last = parts.path.strip("/").split("/")
    is_picture = last.lower().endswith((".jpg", ".jpeg", ".png", ".gif", ".webp"))
    return parts.netloc, len(folders), *folders[:1], is_picture, frozenset(dict(parse_qsl(parts.query)))
