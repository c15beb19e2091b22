"""Learning to follow a link, from example rows that mix the fields of a list with those of its detail pages."""

import copy
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from datapro.jobs.details import Details
from datapro.jobs.examples import PageWords, homes_of
from datapro.pages.page import Page
from datapro.pages.text import squash
from datapro.records import ORIGIN_FIELDS, Record, cell_text
from datapro.urls.selection import is_safe_to_try
from datapro.wording import counted
from datapro.wrappers.induction.induce import induce_levels
from datapro.wrappers.induction.links import links_to_try
from datapro.wrappers.induction.nested import Pairs, gives, rows_of
from datapro.wrappers.levels import Level
from datapro.wrappers.template import read_designs
from datapro.wrappers.wrapper import Wrapper

_TRIED_LINKS = 5  # of one row; an item's own page is seldom further down the likeliest
_FOLLOWED_EXAMPLES = 8  # induction learns from no more pages
_FRUITLESS_EXAMPLES = 2  # the first one's page may be down
_LINK_NAMES = ("url", "link", "detail_url", "followed_url")


@dataclass(frozen=True, eq=False)
class _Item:
    """An example, and its row in a list."""

    example: Record
    page: Page
    given: frozenset[str]  # the fields whose values the list's rules give for it
    links: Sequence[str]

    @property
    def lacking(self) -> Record:
        return {name: cell for name, cell in self.example.items() if cell_text(cell) and name not in self.given}


def induce_following(
    rows: Sequence[Record], pages: Sequence[Page], names: Mapping[str, Page], details: Details
) -> tuple[Wrapper, list[str]] | None:
    """The wrapper and what it does not give. None unless the rows' links lead to values that the list lacks."""
    items = _items(rows, pages, names)
    if not (links := _links_to_lacking(items, pages, details)):
        return None
    fields = list(dict.fromkeys(name for item in items for name in item.example))
    link = next((name for name in fields if all(one.example.get(name) == links[one] for one in links)), None)
    link = link or next(name for name in (*_LINK_NAMES, "_".join(fields) + "_url") if name not in fields)
    behind = [(details.pages[links[item]], [item.example]) for item in links]
    tried, _ = induce_levels(_only(behind, set(fields) - {link}), lenient=True)
    on_list = Counter(name for item in links for name in item.given)
    on_detail = Counter(name for page, (one,) in behind for name in _given(one, next(iter(tried.extract(page)), {})))
    if not any(on_detail[name] > on_list[name] for name in fields):
        return None
    anywhere = {name for item in items for name in item.given}
    moved = {name for name in fields if name != link and (on_detail[name] > on_list[name] or name not in anywhere)}
    listed = _by_page((one.page, one.example | ({link: links[one]} if one in links else {})) for one in items)

    def induced(detail_fields: set[str]) -> tuple[Wrapper, list[str]]:
        top, doubts = induce_levels(_only(listed, {*fields, link} - detail_fields), as_rows=True)
        detail, further = induce_levels(_only(behind, detail_fields))
        return _joined(top, link, detail), doubts + further

    wrapper, doubts = induced(moved)
    on_both = {name for name in tried.fields if name not in moved and on_detail[name] == on_list[name]}
    cut = {name for name in on_both if _needs_a_cut(wrapper, name) and not _needs_a_cut(tried, name)}
    if cut := cut | _cut_in_lists(wrapper, tried, on_both, pages, details):
        wrapper, doubts = induced(moved | cut)
    if unused := len(rows) - len(items):
        doubts.append(f"{unused} of the {counted(len(rows), 'example row')} were on no page, and were not used.")
    return wrapper, doubts


def _items(rows: Sequence[Record], pages: Sequence[Page], names: Mapping[str, Page]) -> list[_Item]:
    """The examples that are rows of a list. Their pages are found by the fields that the pages show."""
    vocabularies = list(map(PageWords, pages))
    shown = Counter(name for row in rows for name in row if any(one.shows(row[name]) for one in vocabularies))
    telling = {name for name, count in shown.items() if 2 * count >= len(rows)} | ORIGIN_FIELDS
    homes = homes_of([{name: row[name] for name in row if name in telling} for row in rows], pages, names)
    examples = [{name: cell for name, cell in row.items() if name not in ORIGIN_FIELDS} for row in rows]
    pairs = _by_page((home, example) for home, example in zip(homes, examples, strict=True) if home)
    wrapper, _ = induce_levels(pairs, as_rows=True, lenient=True)
    items = []
    for page, some in pairs:
        records, others = wrapper.extract(page), [row for row, _ in read_designs(wrapper.templates, page)]
        for example, row, place in rows_of(wrapper, page, some) if len(others) > 1 else ():
            links = links_to_try(row, page, example, [other for other in others if other is not row])
            items.append(_Item(example, page, _given(example, records[place]), links))
    return items


def _links_to_lacking(items: Sequence[_Item], pages: Sequence[Page], details: Details) -> dict[_Item, str]:
    """For each example, the link to a page that shows what its row lacks. No link that may do something is tried."""
    links: dict[_Item, str] = {}
    place = 0
    for tried, item in enumerate(sorted(items, key=lambda one: -len(one.lacking))[:_FOLLOWED_EXAMPLES]):
        if not links and (tried == _FRUITLESS_EXAMPLES or not item.lacking):
            break
        named = [item.page.url or "", *map(cell_text, item.example.values())]
        safe = [link for link in item.links if is_safe_to_try(link, named)][:_TRIED_LINKS]
        for link in dict.fromkeys([*safe[place : place + 1], *safe]):
            page = details.open([link], pages).get(link)
            if page and page not in (item.page, *map(details.pages.get, links.values())) and _holds(page, item):
                links[item], place = link, safe.index(link)
                break
    return links


def _holds(page: Page, item: _Item) -> bool:
    vocabulary, cells = PageWords(page), (item.lacking or item.example).values()
    return 2 * sum(map(vocabulary.shows, cells)) >= len(cells)


def _needs_a_cut(wrapper: Wrapper, name: str) -> bool:
    """A value that is cut from a link or a sentence is less safe than one with an element of its own."""
    return any(rule.regex or rule.split for one in wrapper.templates if (rule := one.rules.get(name)))


def _cut_in_lists(
    wrapper: Wrapper, tried: Wrapper, fields: set[str], pages: Sequence[Page], details: Details
) -> set[str]:
    """The fields that a list cuts short in some row. The examples may all have been short ones."""
    lists, behind = details.follow(wrapper, pages)
    cut = set()
    for record in (record for page in lists for record in wrapper.extract(copy.copy(page))) if fields else ():
        if page := behind.get(record[wrapper.link or ""]):
            whole = next(iter(tried.extract(copy.copy(page))), {})
            cut |= {name for name in fields if _is_cut(cell_text(record.get(name)), cell_text(whole.get(name)))}
    return cut


def _is_cut(short: str, whole: str) -> bool:
    head, rest = (squash(text).rstrip(".…") for text in (short, whole))
    return short.endswith(("…", "...")) and rest.startswith(head) and rest != head


def _given(example: Record, record: Record) -> frozenset[str]:
    return frozenset(name for name, cell in example.items() if cell_text(cell) and gives(record.get(name), cell))


def _joined(top: Wrapper, link: str, detail: Wrapper) -> Wrapper:
    behind = {Level(True, level.nested): templates for level, templates in detail.levels.items()}
    return Wrapper.of_levels({**top.levels, **behind}, link)


def _only(pairs: Pairs, fields: set[str]) -> Pairs:
    return [(page, [{name: row[name] for name in row if name in fields} for row in rows]) for page, rows in pairs]


def _by_page(homes: Iterable[tuple[Page, Record]]) -> Pairs:
    pairs: dict[Page, list[Record]] = {}
    for page, record in homes:
        pairs.setdefault(page, []).append(record)
    return list(pairs.items())
