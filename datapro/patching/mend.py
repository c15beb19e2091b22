"""From a good trace and a failed one to a patch, one kind of page after another."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from datapro.maintenance.evidence import example_values
from datapro.pages.diagnosis import commonest, diagnose_page
from datapro.pages.page import Page
from datapro.patching.columns import SiteColumn, SiteTable
from datapro.patching.compare import how_it_matches
from datapro.patching.diffs import unified_diff
from datapro.patching.expected import Cells, ColumnOutlook, RightValues, TableOutlook, expect, rules_for
from datapro.patching.literals import Edits, edits_for, rewritten
from datapro.patching.new_pages import LiveSite, with_following, with_unreached
from datapro.patching.outline import CallSite, PageKind, sort_pages
from datapro.patching.paging import next_page, next_pages
from datapro.patching.replay import CallFails, ParsedPage, make_call, matches_in
from datapro.patching.result import BrokenSelector, Patch
from datapro.patching.scraper import TracedScraper
from datapro.patching.search import SelectorSearch, Solution
from datapro.patching.trace import Ask, Trace, TracedPage, digest_of
from datapro.patching.upshot import Upshot
from datapro.records import cell_values
from datapro.secrets import redact
from datapro.wording import EXAMPLES, counted, listed

_NO_SELECTOR = "Its values are on the new pages, but no selector gives them to the scraper's own code as it is."
_NO_VALUES = "No value was seen to be read from its matches, so nothing tells which elements they are now."
_UNFETCHED = "The link that is marked as that to the next page could not be fetched."
_HALF = "It works together with a selector that is left out, and half a change may give values that only look right."
_NO_NEXT = "No link on the new pages is marked as that to the next page."


@dataclass(frozen=True)
class _Mended:
    """One kind of page."""

    pages: Sequence[ParsedPage]
    outlooks: Mapping[SiteColumn, ColumnOutlook]
    solution: Solution

    def is_right(self, column: SiteColumn) -> bool:
        return all(reading in self.solution.given for reading in column.readings)

    def is_whole(self, column: SiteColumn) -> bool:
        """Whether it is right, and so is each one that feeds its field too, or is paired with it."""
        fellows = [column, *(one for one in self.outlooks if one.lengths and one.lengths == column.lengths)]
        # What a call feeds is only a guess where its clean-up is not understood.
        others = (one for one in self.outlooks if one.is_understood or not column.is_understood)
        fellows += (one for one in others if one.fields and one.fields == column.fields)
        return all(map(self.is_right, fellows))

    def values(self, column: SiteColumn) -> list[str]:
        given = (self.solution.given[reading] for reading in column.readings)
        return [value for one in given for cell in one.cells.values() for value in cell]

    def pages_matched(self, site: CallSite, *, as_it_was: bool) -> int:
        asks = {one: ask for one, ask in self.solution.asks.items() if not (as_it_was and one is site)}
        count = 0
        for page in self.pages:
            nodes = [page.top]
            with suppress(CallFails):
                for one in site.chain:
                    results = [make_call(asks.get(one, one.ask), node) for node in nodes]
                    nodes = [match for result in results for match in matches_in(result)]
                count += any(not isinstance(node, str) or node for node in nodes)
        return count


def make_patch(
    source: str, scraper: TracedScraper, failed: Trace, site: LiveSite, failed_fields: Collection[str] = ()
) -> Patch:
    """Without `failed_fields`, as after a crash, any field may be at fault."""
    reached, links = sort_pages(scraper.kinds, failed), defaultdict[PageKind, list[str]](list)
    misled, notes = set[PageKind](), list[str]()
    changes: dict[CallSite, tuple[Ask, BrokenSelector]] = {}
    left_out: list[BrokenSelector] = []
    upshot = Upshot(scraper.records)
    for kind in _in_crawling_order(scraper):
        pages = [_as_page(page) for page in reached[kind] if kind not in misled or page.url in links[kind]]
        diagnoses = [diagnose_page(page) for page in pages]
        if (diagnosis := commonest(diagnoses)) and not links[kind]:
            notes.append(f"The pages that {kind.roots[0].place} reads cannot be searched: {diagnosis.reason}")
            continue
        pages = [page for page, fault in zip(pages, diagnoses, strict=True) if fault is None]
        if any(column.is_next_page for table in scraper.tables[kind] for column in table.columns):
            pages = with_following(pages or with_unreached(kind, [], links[kind], site), site)
        if not (pages := with_unreached(kind, pages, links[kind], site)):
            notes.append(f"The run did not come to {kind.roots[0].place}, and none of its pages could be fetched.")
            continue
        mended = _mend(scraper, kind, pages)
        for one, (ask, broken) in _changes(scraper, mended).items():
            if not any(map(mended.is_whole, scraper.columns_of(one))):
                left_out.append(replace(broken, reason=_HALF))
            else:
                changes[one] = ask, broken
        left_out += _unmended(scraper, kind, mended)
        upshot.add_addresses(kind, pages)
        for column, outlook in mended.outlooks.items():
            upshot.add(column, outlook, mended.values(column) if mended.is_right(column) else None)
        for column in filter(mended.is_right, mended.outlooks):
            if column.leads_to and column.leads_to is not kind:
                links[column.leads_to] += mended.values(column)
                misled |= {column.leads_to} if changes.keys() & column.readings[0].site.chain else set()
    if unfed := [name for name in scraper.unfed() if not failed_fields or name.partition(".")[0] in failed_fields]:
        notes.append(f"No traced selector feeds {listed(f'`{name}`' for name in unfed)}, so more may need mending.")
    patch = _written(scraper, changes, left_out, notes)
    return replace(patch, afterwards=upshot.advice(source)) if patch.diff else patch


def _in_crawling_order(scraper: TracedScraper) -> list[PageKind]:
    """Each kind after those that link to it, as far as that can be."""
    targets = {
        kind: {column.leads_to for table in tables for column in table.columns} - {kind}
        for kind, tables in scraper.tables.items()
        if tables
    }
    order = []
    while targets:
        order.append(min(targets, key=lambda kind: sum(kind in others for others in targets.values())))
        del targets[order[-1]]
    return order


def _as_page(page: TracedPage) -> Page:
    return Page(page.text, url=page.url, status=page.status)


def _mend(scraper: TracedScraper, kind: PageKind, pages: Sequence[Page]) -> _Mended:
    old_pages, parsed = list(map(_as_page, kind.pages)), [ParsedPage(page, kind.pages[0].parsing) for page in pages]
    tables = {
        table: _paging(table, pages) if table.columns[0].is_next_page else expect(table, old_pages, parsed)
        for table in scraper.tables[kind]
    }
    outlooks = {column: one for table in tables.values() for column, one in table.expectations.items()}
    rows = {table.rows: outlook for table, outlook in tables.items() if table.rows}
    search = SelectorSearch(parsed, outlooks, rows, scraper.freedom, scraper.can_write)
    return _Mended(parsed, outlooks, search.solve(kind.roots))


def _paging(table: SiteTable, pages: Sequence[Page]) -> TableOutlook:
    cells: Cells = {(n, None): cell_values(next_page(page)) for n, page in enumerate(pages)}
    count = sum(map(bool, cells.values()))
    outlook = ColumnOutlook(
        guess=cells,
        fair={(n, None): next_pages(page) for n, page in enumerate(pages)},
        doubt=_UNFETCHED if count else _NO_NEXT,
    )
    basis = "it leads to the page that is marked as the next" + ", and to none from the last" * (count < len(pages))
    if count and len(pages) > 1:
        outlook.answers.append(RightValues(cells, basis))
    return TableOutlook(dict.fromkeys(table.columns, outlook))


def _broken(scraper: TracedScraper, mended: _Mended, site: CallSite) -> BrokenSelector:
    matched, pages = mended.pages_matched(site, as_it_was=True), len(mended.pages)
    is_as_often = 2 * matched * len(site.results) > site.pages_matched * pages
    fault = "still matches, but not as before" if is_as_often else how_it_matches(site, matched, pages)
    return BrokenSelector(scraper.place_of(site), str(site.ask), fault, scraper.feeds(site))


def _changes(scraper: TracedScraper, mended: _Mended) -> dict[CallSite, tuple[Ask, BrokenSelector]]:
    """Those that a proved reading depends on."""
    changes = {}
    for site, ask in mended.solution.asks.items():
        right = [column for column in scraper.columns_of(site) if mended.is_right(column)]
        readings = ((c, one) for c in right or scraper.columns_of(site) for one in c.readings if site in one.site.chain)
        given = ((column, mended.solution.given.get(reading)) for column, reading in readings)
        answers = [(column, one.answer) for column, one in given if one and one.answer]
        if answers and ask != site.ask:
            column, answer = answers[0]
            rows = (
                f"{counted(len(answer.cells) + len(answer.amounts), 'row')} of "
                if column.readings[0].rows and answer.is_found
                else ""
            )
            proof = f"It was run on {rows}{counted(len(mended.pages), 'page')}: {answer.basis}."
            values = (
                example_values(list(dict.fromkeys(map(redact, mended.values(column)))))[:EXAMPLES]
                if len(right) == 1
                else ()
            )
            changes[site] = ask, replace(_broken(scraper, mended, site), new=str(ask), reason=proof, values=values)
    return changes


def _unmended(scraper: TracedScraper, kind: PageKind, mended: _Mended) -> Iterator[BrokenSelector]:
    """For each column that is not right, the first of its calls that finds nothing, or else the last of its own."""
    blamed: dict[CallSite, list[SiteColumn]] = {}
    for column in (column for column in mended.outlooks if not mended.is_right(column)):
        reading = next(reading for reading in column.readings if reading not in mended.solution.given)
        searches = [site for site in reading.site.chain if site.ask.is_search]
        dead = [site for site in searches if not mended.pages_matched(site, as_it_was=False)]
        own = [site for site in searches if scraper.freedom(site)[0]][-1:]
        for site in [*dead, *own, *searches][:1]:
            blamed.setdefault(site, []).append(column)
    for site, columns in blamed.items():
        outlooks = [mended.outlooks[column] for column in columns]
        feeds = tuple(dict.fromkeys(purpose for column in columns for purpose in column.purposes))
        found = [one for one in outlooks if any(answer.is_found for answer in one.answers)]
        reason = scraper.obstacle(site) if found else None
        if not reason and len(feeds) > 1 and not any(child.ask.is_search for child in site.children):
            reason = f"It serves several fields, and no one selector gives {listed(feeds)}. Give each its own."
        reason = reason or (_NO_SELECTOR if found else outlooks[0].doubt or _NO_SELECTOR)
        fields = [name for column in columns for name in column.fields]
        rules = {c.fields[0]: o.rule for c, o in zip(columns, outlooks, strict=True) if c.fields and o in found}
        rules = (
            rules if len(rules) == len(fields) or len(fields) < 2 else rules_for(fields, scraper.records, mended.pages)
        )
        told = "; ".join(f"{name}: {rule}" for name, rule in rules.items() if rule)
        yield replace(_broken(scraper, mended, site), feeds=feeds, rule=told or None, reason=reason)
    # A call whose matches are only counted or tested has no column.
    accounted = {one for column in mended.outlooks for reading in column.readings for one in reading.site.chain}
    for site in (site for site in kind.sites if site.ask.is_search and site not in accounted):
        is_first = site.parent is None or (site.parent in accounted and site.parent not in blamed)
        if is_first and 2 * site.pages_matched > len(site.results) and not mended.pages_matched(site, as_it_was=True):
            yield replace(_broken(scraper, mended, site), reason=_NO_VALUES)


def _written(
    scraper: TracedScraper,
    changes: Mapping[CallSite, tuple[Ask, BrokenSelector]],
    left_out: Sequence[BrokenSelector],
    notes: Sequence[str],
) -> Patch:
    changes = {site: change for site, change in changes.items() if not scraper.has_already(site, change[0])}

    def obstacle(site: CallSite) -> str | None:
        if any(one not in changes or changes[one][0] != changes[site][0] for one in scraper.sharers(site)):
            return "Its string serves several calls, and they no longer need the same selector. Give each its own."
        if blocked := next((one for one in site.chain[:-1] if one in changes and obstacle(one)), None):
            return scraper.obstacle(site) or f"It needs the change at {scraper.place_of(blocked)}, which is left out."
        return scraper.obstacle(site)

    selectors, edits = list(left_out), Edits()
    for site, (ask, broken) in changes.items():
        reason = obstacle(site)
        selectors.append(replace(broken, reason=reason) if reason else replace(broken, is_patched=True))
        for spot in () if reason else scraper.spots_of(site):
            edits.update(edits_for(site.ask, ask, spot))
    files = sorted({scraper.code.home(node) for node in edits}, key=lambda file: file.name)
    sources = scraper.code.sources
    diff = "".join(unified_diff(file.name, sources[file.name], rewritten(file.module, edits)) for file in files)
    once = {(one.place, one.old, one.feeds, one.new): one for one in selectors}.values()
    ordered = sorted(once, key=lambda one: (one.place.rpartition(":")[0], one.place.rpartition(":")[2].zfill(9)))
    return Patch(diff, tuple(ordered), tuple(notes), {file.name: digest_of(sources[file.name]) for file in files})
