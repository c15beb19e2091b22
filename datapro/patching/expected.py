"""What each column should give on the new pages. Repair finds that, with the columns as its fields."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from datapro.errors import DataProError
from datapro.maintenance.repair import repair
from datapro.maintenance.result import SAFE, RepairResult
from datapro.pages.page import Page
from datapro.pages.text import squash, text_of
from datapro.patching.columns import SiteColumn, SiteTable
from datapro.patching.readings import OldUnit
from datapro.patterns.kinds import NUMBER_KINDS
from datapro.patterns.prototype import Prototype
from datapro.patterns.types.links import to_url
from datapro.records import cell_values
from datapro.verification.profile import Profile, learn
from datapro.wording import counted

NewUnit = tuple[int, int | None]  # a new page, and a row on it
Cells = Mapping[NewUnit, list[str]]

_FEWEST_KNOWN = 3  # items; fewer may agree by chance
MOSTLY = 0.7  # of known items keep a value from one run to the next
_LINK_TEXT = "title"


@dataclass(frozen=True)
class RightValues:
    """Values for a column. A unit that it does not mention must only fit the prototype."""

    cells: Cells
    basis: str
    is_found: bool = True  # by repair, and not just what the known items had


@dataclass
class ColumnOutlook:
    answers: list[RightValues] = field(default_factory=list)  # any of them will do; the best first
    known: Cells = field(default_factory=dict)  # what the items that were there before had
    olds: Mapping[NewUnit, OldUnit] = field(default_factory=dict)
    guess: Cells = field(default_factory=dict)  # repair's best, sure or not
    prototype: Prototype | None = None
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


def is_same(one: Sequence[str], other: Sequence[str]) -> bool:
    return one == other or list(map(squash, one)) == list(map(squash, other))


def expect(table: SiteTable, old_pages: Sequence[Page], pages: Sequence[Page]) -> TableOutlook:
    names = _names(table)
    old = _old_records(table, names, old_pages)
    examples = [(page, [row for (at, _), row in old.items() if at == n]) for n, page in enumerate(old_pages)]
    try:
        profile = learn(list(old.values()))
        result = repair(profile, pages, examples=[pair for pair in examples if pair[1]])
    except DataProError as error:
        return TableOutlook({column: ColumnOutlook(doubt=str(error)) for column in table.columns})
    has_rows = table.rows is not None or table.is_spread
    new = _new_records(result, pages, has_rows=has_rows)
    olds = _recognise(old, new)
    if not has_rows:
        addresses = {page.url: (n, ()) for n, page in enumerate(old_pages) if page.url and (n, ()) in old}
        olds = {(n, None): addresses[page.url] for n, page in enumerate(pages) if page.url in addresses} | olds
    expectations = {
        column: _expectation(column, name, profile, result, new, {u: old[o] for u, o in olds.items()})
        for column, name in names.items()
    }
    for expectation in expectations.values():
        expectation.olds = olds
    counts = Counter(page for page, _ in new)
    sure = [column for column, name in names.items() if name in result.fields and result.fields[name].status in SAFE]
    key = max(sure, key=lambda column: len({tuple(cell) for cell in expectations[column].guess.values()}), default=None)
    if table.is_spread:
        return TableOutlook({column: _by_page(one, len(pages)) for column, one in expectations.items()})
    matched = {
        (n, path)
        for site in (table.rows.children if table.rows else ())
        for n in site.results
        for path in site.results[n]
    }
    return TableOutlook(
        expectations, [counts[n] for n in range(len(pages))] if key else (), key, bool(matched - old.keys())
    )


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


def _new_records(result: RepairResult, pages: Sequence[Page], *, has_rows: bool) -> dict[NewUnit, dict[str, Any]]:
    found = [result.proposal.extract(page) if result.proposal.fields else [] for page in pages]
    if has_rows:
        return {(n, row): record for n, records in enumerate(found) for row, record in enumerate(records)}
    is_one_each = all(len(records) <= 1 for records in found)
    return {(n, None): records[0] if records and is_one_each else {} for n, records in enumerate(found)}


def _recognise(
    old: Mapping[OldUnit, Mapping[str, Any]], new: Mapping[NewUnit, Mapping[str, Any]]
) -> dict[NewUnit, OldUnit]:
    """The items that were there before, by the field that tells most of them apart."""

    def by_value(records: Mapping[Any, Mapping[str, Any]], name: str) -> dict[str, Any]:
        keys = {unit: squash(" ".join(cell_values(record.get(name)))) for unit, record in records.items()}
        counts = Counter(keys.values())
        unique = {key: unit for unit, key in keys.items() if counts[key] == 1 and any(map(str.isalpha, key))}
        return unique if len(unique) >= MOSTLY * len(records) else {}

    best: dict[NewUnit, OldUnit] = {}
    for name in next(iter(old.values())):
        before = by_value(old, name)
        best = max(best, {unit: before[key] for key, unit in by_value(new, name).items() if key in before}, key=len)
    return best


def _expectation(
    column: SiteColumn,
    name: str,
    profile: Profile,
    result: RepairResult,
    new: Mapping[NewUnit, Mapping[str, Any]],
    before: Mapping[NewUnit, Mapping[str, Any]],
) -> ColumnOutlook:
    found, learned = result.fields[name], profile.columns[name]
    guess = {unit: cell_values(record.get(name)) for unit, record in new.items()}
    known = {unit: cell_values(record[name]) for unit, record in before.items()}
    outlook = ColumnOutlook([], known, {}, guess, learned.prototype, rule=found.new_rule)
    kept, varied = outlook.kept(guess), len({tuple(cell) for cell in known.values()}) > 1
    has_known = len(known) >= _FEWEST_KNOWN and any(known.values())
    is_sure = found.status in SAFE and any(guess.values())
    if is_sure and (column.is_understood or (has_known and kept == len(known))):
        basis = f"{kept:,} of {counted(len(known), 'known item')} keep their value" if known else ""
        # A space that the scraper's way of reading used to leave out must stay out.
        cells = {
            unit: known[unit] if is_same(cell, known.get(unit, [])) and cell else cell for unit, cell in guess.items()
        }
        outlook.answers.append(
            RightValues(cells, basis or "no item was there before, so the values were found by their format and place")
        )
    # Where amounts differ, one that did not move may be the price before a sale.
    may_have_moved = learned.kind in NUMBER_KINDS and any(guess.values()) and kept < len(known)
    if has_known and (varied or kept == len(known)) and not may_have_moved:
        as_before = RightValues(known, f"all {len(known):,} known items keep their value", is_found=False)
        outlook.answers.insert(0 if kept < len(known) else len(outlook.answers), as_before)
    if not result.proposal.fields:
        outlook.doubt = f"Its values were not found on the new pages. {result.diagnosis.reason}"
    elif found.status == "not found":
        outlook.doubt = "Its values were not found on the new pages."
    elif not is_sure:
        outlook.doubt = f"Its values were not found for sure. {found.reasons[0]}"
    elif not outlook.answers:
        outlook.doubt = "DataPro cannot follow what the scraper does with its text, and that text is not as before."
    return outlook


def _by_page(outlook: ColumnOutlook, pages: int) -> ColumnOutlook:
    """For a call that gives a whole column of each page's rows at once."""

    def joined(cells: Cells) -> Cells:
        return {(n, None): [text for (at, _), cell in cells.items() if at == n for text in cell] for n in range(pages)}

    whole = [
        RightValues(joined(one.cells), one.basis) for one in outlook.answers if one.cells.keys() == outlook.guess.keys()
    ]
    return ColumnOutlook(whole, {}, {}, joined(outlook.guess), outlook.prototype, outlook.doubt, outlook.rule)
