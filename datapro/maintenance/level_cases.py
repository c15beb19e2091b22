"""Each level of a wrapper as a repair of its own: with its own table of good rows, its pages and its old examples."""

import copy
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from datapro.pages.page import Page
from datapro.records import ORIGIN_FIELDS, Record, cell_objects, cell_text
from datapro.verification.profile import Profile, learn
from datapro.verification.table.table import ADDRESS
from datapro.wrappers.induction.nested import Pairs, nested_examples
from datapro.wrappers.levels import DETAIL, TOP, Level, row_as_page
from datapro.wrappers.template import read_designs
from datapro.wrappers.wrapper import Wrapper

_FEWEST_PARENTS = 3  # that are known to have had nested rows; with fewer, all are searched


@dataclass(frozen=True)
class LevelCase:
    """What a flat repair needs."""

    level: Level
    profile: Profile
    pages: Sequence[Page]
    examples: Pairs
    wrapper: Wrapper


@dataclass(frozen=True)
class Parent:
    """The page or row in which a level's rules act for one item, and that item's last good row if it is known."""

    page: Page
    old: Record | None


@dataclass(frozen=True)
class GoodRun:
    """A wrapper with what it gave while it worked: whole rows, some of their lists, and some of their detail pages."""

    profile: Profile
    wrapper: Wrapper
    rows: Sequence[Record]
    lists: Pairs
    details: Mapping[str, Page]

    def case(self, level: Level, parents: Sequence[Parent], also: Sequence[str] = ()) -> LevelCase | None:
        """None if the level has no good values to look for. `also` are fields of another level."""
        pages = [parent.page for parent in parents]
        if level.nested:
            rows = [inner for row in self.rows for inner in cell_objects(row.get(level.nested))]
            # Many items have none, and the search looks at only a few pages.
            filled = [one.page for one in parents if one.old and cell_objects(one.old.get(level.nested))]
            pages = filled if len(filled) >= _FEWEST_PARENTS else pages
            examples = nested_examples(self.wrapper.at(TOP), self._pairs(level), level)
        else:
            names = self._names(level)
            rows = [_only(row, [*names, *also]) | origin for row, origin in self._origins(level, parents)]
            examples = [(page, [_only(row, names) for row in found]) for page, found in self._pairs(level)]
        rows = [row for row in rows if any(cell_text(row[name]) for name in row if name not in ORIGIN_FIELDS)]
        if not rows:
            return None
        profile = learn(rows) if level.nested else self._narrowed(rows)
        return LevelCase(level, profile, list(dict.fromkeys(pages)), examples, self.wrapper.at(level))

    def known(self, records: Sequence[Record]) -> list[Record | None]:
        """The good row of each of today's. They are matched by their link, or by whichever field matches more."""
        best: list[Record | None] = [None] * len(records)
        for name in dict.fromkeys(filter(None, (self.wrapper.link, *self._names(TOP)))):
            old, new = _by_unique(self.rows, name), _by_unique(records, name)
            found = [old.get(text) if (text := cell_text(record.get(name))) in new else None for record in records]
            best = max(best, found, key=lambda rows: sum(row is not None for row in rows))
        return best

    def rows_on(self, pages: Iterable[Page], wrapper: Wrapper) -> Iterator[tuple[Record, Page | None]]:
        """Today's rows by a repaired first level, each with itself as a page if rows are nested in it."""
        is_parent = any(level.nested and not level.is_detail for level in self.wrapper.levels)
        for page in map(copy.copy, pages):
            if not wrapper.fields and not self.wrapper.describe_rows():
                yield {}, page
            for row, record in read_designs(wrapper.templates, page):
                yield record, row_as_page(row, page) if is_parent else None

    def _names(self, level: Level) -> list[str]:
        """A field that has no rule is looked for on the first page."""
        elsewhere = {one.nested for one in self.wrapper.levels} | set(self.wrapper.detail_fields)
        names = self.wrapper.at(DETAIL).fields if level.is_detail else set(self.profile.fields) - elsewhere
        return [name for name in self.profile.fields if name in names]

    def _pairs(self, level: Level) -> Pairs:
        if not level.is_detail:
            return self.lists
        by_link = {row.get(self.wrapper.link or ""): row for row in self.rows}
        return [(page, [by_link[link]]) for link, page in self.details.items() if link in by_link]

    def _origins(self, level: Level, parents: Sequence[Parent]) -> Iterator[tuple[Record, Record]]:
        """A detail page's item is known by the address that it has today, whatever became of its link."""
        today = {id(parent.old): parent.page.url for parent in parents}
        for row in self.rows:
            if level.is_detail:
                yield row, {ADDRESS: today.get(id(row)) or row.get(self.wrapper.link or "")}
            else:
                yield row, _only(row, ORIGIN_FIELDS & row.keys())

    def _narrowed(self, rows: Sequence[Record]) -> Profile:
        """The baseline's own fields and their history of change, with the items of one level."""
        key = self.profile.key if set(self.profile.key) <= rows[0].keys() else ()
        learned = learn(rows, key=key)
        movements = {name: past for name, past in self.profile.whole.items.movements.items() if name in learned.fields}
        whole = replace(learned.whole, items=replace(learned.whole.items, movements=movements))
        return Profile({name: self.profile.columns[name] for name in learned.fields}, whole, learned.sample_rows)


def _only(row: Record, names: Iterable[str]) -> Record:
    return {name: row.get(name) for name in names}


def _by_unique(rows: Sequence[Record], name: str) -> dict[str, Record]:
    texts = [cell_text(row.get(name)) for row in rows]
    counts = Counter(texts)
    return {text: row for text, row in zip(texts, rows, strict=True) if text and counts[text] == 1}
