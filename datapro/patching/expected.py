"""What each column should give on the new pages. Repair finds that, with the columns as its fields."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from datapro.errors import DataProError
from datapro.maintenance.repair import repair
from datapro.maintenance.result import SAFE, FieldRepair, RepairResult
from datapro.pages.page import Page
from datapro.pages.text import Element, squash, text_of
from datapro.patching.columns import SiteColumn, SiteTable
from datapro.patching.gaps import advert_classes, live_amounts, still_shows, stray_classes
from datapro.patching.mentions import bare
from datapro.patching.readings import OldUnit
from datapro.patching.same_links import read_from, same_links
from datapro.patterns.kinds import NUMBER_KINDS
from datapro.patterns.prototype import Prototype
from datapro.patterns.types.links import to_url
from datapro.records import Record, cell_values
from datapro.verification.profile import Profile, learn
from datapro.wording import counted
from datapro.wrappers.extract import first_element, read_column
from datapro.wrappers.rules import Rule

NewUnit = tuple[int, int | None]  # a new page, and a row on it
Cells = Mapping[NewUnit, list[str]]

_FEWEST_KNOWN = 3  # items; fewer may agree by chance
MOSTLY = 0.7  # of known items keep a value from one run to the next
_CODE = 8  # characters; shorter numbers are prices and counts, which other items have by chance
_CUT_SHORT = 0.1  # of the values; a place that says more of more items holds something else too
_LINK_TEXT = "title"
_BY_FORMAT = "the values fit the old ones in format, name and place"
_REPEATED = "The rows that were found repeat their items."
_MISSING = FieldRepair("not found", 0.0, ())


@dataclass(frozen=True)
class RightValues:
    """Values for a column. A unit that it does not mention must only fit the prototype."""

    cells: Cells
    basis: str
    is_found: bool = True  # by repair, and not just what the known items had
    elements: frozenset[Element] = frozenset()  # those that repair read
    amounts: Mapping[NewUnit, frozenset[float]] = field(default_factory=dict)  # one of which a unit must give


@dataclass(eq=False)
class ColumnOutlook:
    answers: list[RightValues] = field(default_factory=list)  # any of them will do; the best first
    known: Cells = field(default_factory=dict)  # what the items that were there before had
    olds: Mapping[NewUnit, OldUnit] = field(default_factory=dict)
    guess: Cells = field(default_factory=dict)  # repair's best, sure or not
    fair: Cells = field(default_factory=dict)  # of the next page: each link that leads to it
    prototype: Prototype | None = None
    is_amount: bool = False
    is_gone: bool = False
    doubt: str = ""  # why there is no answer
    rule: str | None = None  # repair's own rule, in words

    def kept(self, cells: Cells) -> int:
        """How many known items keep their value."""
        return sum(is_same(cells.get(unit, []), old) for unit, old in self.known.items())


@dataclass(frozen=True)
class TableOutlook:
    expectations: Mapping[SiteColumn, ColumnOutlook]
    rows: Sequence[int] = ()  # how many each page has, if that is sure
    key: SiteColumn | None = None  # the column that tells the rows apart
    had_strays: bool = False  # the scraper used to pass over some matches that were no rows
    stray_classes: Sequence[str] = ()  # of what stands among the new rows


def is_same(one: Sequence[str], other: Sequence[str]) -> bool:
    return one == other or list(map(squash, one)) == list(map(squash, other))


def expect(table: SiteTable, old_pages: Sequence[Page], pages: Sequence[Page]) -> TableOutlook:
    names = _names(table)
    old = _old_records(table, names, old_pages)
    try:
        repaired = _Repaired.of(table, old, old_pages, pages)
    except DataProError as error:
        return TableOutlook({column: ColumnOutlook(doubt=str(error)) for column in table.columns})
    outlooks = {column: repaired.outlook(column, name) for column, name in names.items()}
    if table.is_spread:
        is_zipped = len(outlooks) > 1
        return TableOutlook({column: _by_page(one, len(pages), is_zipped) for column, one in outlooks.items()})
    sure = [column for column, one in outlooks.items() if any(answer.is_found for answer in one.answers)]
    key = max(sure, key=lambda column: _variety(outlooks[column].guess.values()), default=None)
    counts = Counter(page for page, _ in repaired.new)
    calls = table.rows.children if table.rows else ()
    had_strays = any((n, path) not in old for site in calls for n in site.results for path in site.results[n])
    return TableOutlook(outlooks, [counts[n] for n in range(len(pages))], key, had_strays, repaired.stray_classes)


@dataclass(frozen=True)
class _Repaired:
    """One repair of a table."""

    result: RepairResult
    profile: Profile
    old: Mapping[OldUnit, Mapping[str, Any]]
    old_pages: Sequence[Page]
    pages: Sequence[Page]
    has_rows: bool

    @classmethod
    def of(
        cls, table: SiteTable, old: Mapping[OldUnit, dict[str, Any]], old_pages: Sequence[Page], pages: Sequence[Page]
    ) -> "_Repaired":
        def attempt(names: Sequence[str]) -> "_Repaired":
            records = {unit: {name: record[name] for name in names} for unit, record in old.items()}
            examples = [(page, [r for (at, _), r in records.items() if at == n]) for n, page in enumerate(old_pages)]
            result = repair(learn(list(records.values())), pages, examples=[pair for pair in examples if pair[1]])
            return cls(result, profile, old, old_pages, pages, table.rows is not None or table.is_spread)

        profile = learn(list(old.values()))
        first = attempt(profile.fields)
        usual = [name for name, column in profile.columns.items() if column.blank_share < 1 - MOSTLY]
        # A field that few items had, and that is now gone, can lead the choice of rows astray.
        return attempt(usual) if first.repeats_items and 0 < len(usual) < len(profile.fields) else first

    @cached_property
    def _extracted(self) -> dict[NewUnit, tuple[Any, dict[str, Any]]]:
        templates = self.result.proposal.templates
        found = [next(filter(None, (one.read(page) for one in templates)), []) for page in self.pages]
        if self.has_rows:
            found = [[pair for pair in pairs if not self._is_advert(*pair)] for pairs in found]
            return {(n, row): pair for n, pairs in enumerate(found) for row, pair in enumerate(pairs)}
        is_one_each = all(len(pairs) <= 1 for pairs in found)
        return {(n, None): pairs[0] if pairs and is_one_each else (None, {}) for n, pairs in enumerate(found)}

    @property
    def stray_classes(self) -> list[str]:
        return stray_classes(row for row, _ in self._extracted.values()) if self.has_rows else []

    def _is_advert(self, row: Any, record: Mapping[str, Any]) -> bool:
        usual = (name for name in record if not self.profile.columns[name].blank_share)
        return bool(advert_classes(row)) and not all(cell_values(record[name]) for name in usual)

    @cached_property
    def new(self) -> dict[NewUnit, dict[str, Any]]:
        return {unit: record for unit, (_, record) in self._extracted.items()}

    @cached_property
    def repeats_items(self) -> bool:
        """Whether a field that told the rows apart no longer does, so that these are not the scraper's rows."""

        def variety(records: Mapping[Any, Mapping[str, Any]], name: str) -> float:
            return _variety(cell_values(record.get(name)) for record in records.values()) / max(1, len(records))

        sure = (name for name, found in self.result.fields.items() if found.status in SAFE)
        return self.has_rows and any(variety(self.new, name) < MOSTLY < 0.9 < variety(self.old, name) for name in sure)

    @cached_property
    def _olds(self) -> dict[NewUnit, OldUnit]:
        olds = _recognise(self.old, self.new)
        units: dict[str | None, OldUnit] = {page.url: (n, ()) for n, page in enumerate(self.old_pages) if page.url}
        same = {(n, None): units[page.url] for n, page in enumerate(self.pages) if units.get(page.url) in self.old}
        return olds if self.has_rows else {**same, **olds}  # type: ignore[dict-item]

    def outlook(self, column: SiteColumn, name: str) -> ColumnOutlook:
        found, learned = self.result.fields.get(name, _MISSING), self.profile.columns[name]
        guess = {unit: cell_values(record.get(name)) for unit, record in self.new.items()}
        olds = self._olds
        known = {unit: cell_values(self.old[old][name]) for unit, old in olds.items()}
        outlook = ColumnOutlook([], known, olds, guess, prototype=learned.prototype, rule=found.new_rule)
        outlook.is_amount = learned.kind in NUMBER_KINDS
        kept, has_known = outlook.kept(guess), len(known) >= _FEWEST_KNOWN and any(known.values())
        is_sure = found.status in SAFE and any(guess.values()) and not self.repeats_items
        if kept <= MOSTLY * len(known):
            outlook.answers += self._same_links(column, name, known)
        # Where the clean-up is not known to its end, only text that is just like the old text is safe to give it.
        values = [value for cell in guess.values() for value in cell]
        is_like_old = has_known and kept >= MOSTLY * len(known) and all(map(learned.prototype.matches, values))
        is_clear = column.is_understood and not any(reading.is_partial for reading in column.readings)
        if is_sure and (is_clear or (has_known and kept == len(known)) or (is_like_old and len(column.fields) < 2)):
            basis = f"{kept:,} of {counted(len(known), 'known item')} keep their value" if kept else _BY_FORMAT
            elements = self._elements(self.result.proposed.rules[name])
            answer = self._without_gaps(RightValues(guess, basis, elements=elements), name)
            outlook.answers += self._with_other_spellings(answer, name) if is_clear else [answer]
        # Where amounts differ, one that did not move may be the price before a sale.
        may_have_moved = outlook.is_amount and any(guess.values()) and kept < len(known)
        if has_known and (_variety(known.values()) > 1 or kept == len(known)) and not may_have_moved:
            as_before = RightValues(known, f"all {len(known):,} known items keep their value", is_found=False)
            outlook.answers.insert(0 if kept < len(known) else len(outlook.answers), as_before)
        if not self.result.proposal.fields:
            outlook.doubt = f"Its values were not found on the new pages. {self.result.diagnosis.reason}"
        elif found.status == "not found":
            outlook.doubt, outlook.is_gone = "Its values were not found on the new pages.", True
        elif not is_sure:
            outlook.doubt = (
                f"Its values were not found for sure. {_REPEATED if self.repeats_items else found.reasons[0]}"
            )
        elif not any(answer.is_found for answer in outlook.answers):
            outlook.doubt = "DataPro cannot follow what the scraper does with its text, and that text is not as before."
        return outlook

    def _without_gaps(self, answer: RightValues, name: str) -> RightValues:
        learned, cells, amounts = self.profile.columns[name], dict(answer.cells), {}
        for unit in [unit for unit, cell in cells.items() if not cell and not learned.blank_share]:
            row = self._extracted[unit][0]
            old = cell_values(self.old[self._olds[unit]][name]) if unit in self._olds else []
            if self.has_rows and learned.kind in NUMBER_KINDS and (live := live_amounts(row)):
                amounts[unit] = live
                del cells[unit]
            elif still_shows(row, old):
                cells[unit] = old
        return replace(answer, cells=cells, amounts=amounts)

    def _with_other_spellings(self, answer: RightValues, name: str) -> list[RightValues]:
        """A page may have a text in several places, with other quotation marks, or cut short. The fullest is right."""
        rows = {unit: row for unit, (row, _) in self._extracted.items() if row is not None}
        usual, answers = {unit: bare(" ".join(answer.cells.get(unit, []))) for unit in rows}, {0: [answer]}
        for one in self.result.candidates.get(name, ()) if self.profile.columns[name].kind == "text" else ():
            cells = {u: cell_values(read_column(one.keys, [row], self.pages[u[0]])[0]) for u, row in rows.items()}
            texts = {unit: bare(" ".join(cell)) for unit, cell in cells.items()}
            fuller = [unit for unit in rows if texts[unit] != usual[unit]]
            # What is added to a known item's value, or to several in the same words, is a badge.
            added = {texts[u][len(usual[u]) :] for u in fuller if usual[u] and texts[u].startswith(usual[u])}
            is_whole = len(added) == len(fuller) <= _CUT_SHORT * len(rows) and self._olds.keys().isdisjoint(fuller)
            is_new = all(cells != other.cells for alike in answers.values() for other in alike)
            if is_whole and is_new and cells.keys() == answer.cells.keys():
                spelt = replace(answer, cells=cells, elements=self._elements(one.keys))
                answers.setdefault(len(fuller), []).append(spelt)
        return [one for count in sorted(answers, reverse=True) for one in answers[count]]

    def _elements(self, rule: Rule) -> frozenset[Element]:
        rows = ((row, self.pages[page]) for (page, _), (row, _) in self._extracted.items() if row is not None)
        return frozenset(one for row, page in rows if (one := first_element(rule, row, page)) is not None)

    def _same_links(self, column: SiteColumn, name: str, known: Cells) -> list[RightValues]:
        sure = [one for one, found in self.result.fields.items() if found.status in SAFE and one != name]
        texts = [one for one in sure if self.profile.columns[one].kind == "text"]
        if self.profile.columns[name].kind != "url" or not column.is_understood or not sure or self.repeats_items:
            return []
        (page, _), cell = next((unit, cell) for unit, cell in column.old.items() if cell)
        rows = {unit: row for unit, (row, _) in self._extracted.items() if row is not None}
        titles = {unit: cell_values([record.get(one) for one in texts]) for unit, record in self.new.items()}
        holders = read_from(str(cell[0]), self.old_pages[page])
        cells = same_links(self.result.candidates.get(name, ()), self.pages, rows, known, titles, holders)
        return [RightValues(cells, "the addresses are new, and each is its own item's")] if cells else []


def rules_for(fields: Sequence[str], records: Sequence[Record], pages: Sequence[Page]) -> dict[str, str | None]:
    """Repair's sure rules for fields of the output that no one call stands for."""
    try:
        profile = learn(records)
        found = repair(profile, pages, fields=[name for name in fields if name in profile.fields]).fields
    except DataProError:
        return {}
    return {name: one.new_rule for name, one in found.items() if one.status in SAFE}


def _variety(cells: Iterable[Sequence[str]]) -> int:
    return len(set(map(tuple, cells)))


def _names(table: SiteTable) -> dict[SiteColumn, str]:
    """The field's own name where there is one, since a page often calls the value the same."""
    names: dict[SiteColumn, str] = {}
    for column in table.columns:
        name = column.fields[0].rpartition(".")[2] if column.fields else "url" if column.leads_to else "value"
        names[column] = f"{name} {len(names)}" if name in names.values() else name
    return names


def _old_records(
    table: SiteTable, names: Mapping[SiteColumn, str], pages: Sequence[Page]
) -> dict[OldUnit, dict[str, Any]]:
    records: dict[OldUnit, dict[str, Any]] = {}
    for column, name in names.items():
        is_list = any(len(cell) > 1 for cell in column.old.values()) or not all(
            r.is_single or r.joint is not None for r in column.readings
        )
        for (page, path), cell in column.old.items():
            values: dict[OldUnit, Any]
            if table.is_spread:
                values = {
                    (page, (n,)): value for n, value in enumerate(dict.fromkeys(cell) if column.leads_to else cell)
                }
            else:
                values = {(page, path): cell if is_list else cell[0]} if cell else {}
            for unit, value in values.items():
                records.setdefault(unit, dict.fromkeys(names.values()))[name] = value
    if (table.rows or table.is_spread) and all(column.readings[0].gives_links for column in names):
        # Addresses may change with the design, and then only a link's words tell that it is the same item's.
        texts, name = list(map(_link_texts, pages)), next(iter(names.values()))
        for (page, _), record in records.items():
            record.setdefault(_LINK_TEXT, texts[page].get(str(record[name])))
    return dict(sorted(records.items()))


def _link_texts(page: Page) -> dict[str | None, str]:
    links = sorted(((text_of(link), link.get("href", "")) for link in page.root.iter("a")), key=lambda p: len(p[0]))
    return {to_url(href.strip(), base=page.base_url): text for text, href in links}


def _recognise(
    old: Mapping[OldUnit, Mapping[str, Any]], new: Mapping[NewUnit, Mapping[str, Any]]
) -> dict[NewUnit, OldUnit]:
    """The items that were there before, by the field that tells most of them apart."""

    def by_value(records: Mapping[Any, Mapping[str, Any]], name: str) -> dict[str, Any]:
        keys = {unit: squash(" ".join(cell_values(record.get(name)))) for unit, record in records.items()}
        counts = Counter(keys.values())
        unique = {
            key: unit
            for unit, key in keys.items()
            if counts[key] == 1 and (len(key) >= _CODE or any(map(str.isalpha, key)))
        }
        return unique if len(unique) >= MOSTLY * len(records) else {}

    best: dict[NewUnit, OldUnit] = {}
    for name in next(iter(old.values())):
        before = by_value(old, name)
        best = max(best, {unit: before[key] for key, unit in by_value(new, name).items() if key in before}, key=len)
    return best


def _by_page(outlook: ColumnOutlook, pages: int, is_zipped: bool) -> ColumnOutlook:
    """For a call that gives a whole column of each page's rows at once. Beside others, a gap would shift the rest."""

    def joined(cells: Cells) -> Cells:
        return {(n, None): [text for (at, _), cell in cells.items() if at == n for text in cell] for n in range(pages)}

    answers = (one for one in outlook.answers if one.cells.keys() == outlook.guess.keys())
    whole = [RightValues(joined(one.cells), one.basis) for one in answers if all(one.cells.values()) or not is_zipped]
    return replace(outlook, answers=whole, known={}, olds={}, guess=joined(outlook.guess))
