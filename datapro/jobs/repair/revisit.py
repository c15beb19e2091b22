"""Fetching pages that gave good rows before, for a repair that meets too few known items.

They are evidence only. Nothing of them is stored or published.
"""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from datapro.errors import DataProError
from datapro.jobs.batches import extract, frame
from datapro.jobs.examples import pair_with_pages
from datapro.jobs.pages import fetch_pages, open_fetcher
from datapro.jobs.run.holding import trusted_rows
from datapro.jobs.run.judge import require_baseline
from datapro.maintenance.result import RepairResult
from datapro.pages.diagnosis import Diagnosis
from datapro.pages.page import Page
from datapro.records import ORIGIN_FIELDS, Record, cell_text
from datapro.sampling import spread
from datapro.secrets import redact
from datapro.sources.config.model import Source, is_web_address
from datapro.sources.project import Project
from datapro.store import runs, versions
from datapro.verification.baseline.items import FEWEST_ITEMS
from datapro.verification.runs import Run
from datapro.wording import counted
from datapro.wrappers.induction.induce import induce
from datapro.wrappers.wrapper import Wrapper

_MOST_PAGES = 20  # are asked for; some will be gone, and an item on sale should be among the rest
_ENOUGH_ROWS = 60  # so a few pages of a list will do
_FAILURES_IN_A_ROW = 4  # after so many the site is left alone
_RUNS = 5  # good ones whose addresses are drawn on; one run of a feed may have few
_NOTE = " Few of the items are known, so"

Examples = Sequence[tuple[Page, list[Record]]]


@dataclass(frozen=True)
class Revisit:
    asked: Sequence[str] = ()
    pages: Sequence[Page] = ()  # those that show a known item in a new design

    def noted_in(self, result: RepairResult) -> RepairResult:
        """The result, with what was fetched at the end of its diagnosis."""
        if not self.asked:
            return result
        example = redact(self.pages[0].url or "" if self.pages else self.asked[0])
        outcome = (
            f"The repair was also proved on {len(self.pages)} of them, which will not be published."
            if self.pages
            else "None shows a known item in the new design."
        )
        note = f"{_NOTE} DataPro asked for {counted(len(self.asked), 'page')} of earlier runs, such as {example} ."
        reason = f"{result.diagnosis.reason.partition(_NOTE)[0]}{note} {outcome}"
        return replace(result, diagnosis=Diagnosis(result.diagnosis.kind, reason))


def revisit(project: Project, name: str, result: RepairResult, pages: Sequence[Page], examples: Examples) -> Revisit:
    """Further pages to prove a repair on, if those that it was found on show too few known items."""
    source, profile = project.source(name), require_baseline(project, name).profile
    if not _fetches_all_pages(source) or all(field.status == "kept" for field in result.fields.values()):
        return Revisit()
    if not result.proposal.fields:  # the pages are blocked, or of another kind
        return Revisit()
    known, _ = profile.whole.items.recognised(Run(extract(result.proposal, pages)).table)
    if len(known) >= FEWEST_ITEMS or not (earlier := _earlier_rows(project, name, pages, examples)):
        return Revisit()
    old = _old_wrapper(project, name, examples)
    asked, shown, failures = [], [], 0
    # The addresses are not named to the fetcher as the user's own, so they get no rights that a crawled link lacks.
    with open_fetcher(project, source) as fetcher, fetcher.confined(lambda _redirect: False):
        for url in spread(list(earlier), min(_MOST_PAGES, source.crawl.max_pages if source.crawl else _MOST_PAGES)):
            asked.append(url)
            loaded = fetch_pages(fetcher, [url])
            failures = failures + 1 if loaded.failed else 0
            shown += [
                page
                for page in loaded.pages
                if page.url == url
                and pair_with_pages(frame(earlier[url]), [page])
                and _fields_read(old, page) <= _fields_read(result.proposal, page)  # or it has kept the old design
            ]
            if failures >= _FAILURES_IN_A_ROW or sum(len(earlier[page.url or ""]) for page in shown) >= _ENOUGH_ROWS:
                break
    return Revisit(asked, shown)


def _fetches_all_pages(source: Source) -> bool:
    """A saved page has an address too, but its site was never given to DataPro to fetch."""
    has_saved_hubs_as_pages = source.crawl is not None and bool(source.crawl.saved) and not source.crawl.like
    return source.is_fetched and all(map(is_web_address, source.pages)) and not has_saved_hubs_as_pages


def _earlier_rows(project: Project, name: str, pages: Sequence[Page], examples: Examples) -> dict[str, list[Record]]:
    """Good rows by their page's address, on the hosts of `pages` and not among them.

    An external scraper's `_url` is scraped text. Only the pages that DataPro fetched beside its runs count.
    """
    at_hand = {page.url or "" for page in pages}
    hosts = {urlsplit(url).netloc for url in at_hand}

    def wanted(rows: Mapping[str, list[Record]]) -> dict[str, list[Record]]:
        return {url: rows[url] for url in rows if url not in at_hand and urlsplit(url).netloc in hosts}

    if project.source(name).is_external:
        return wanted({page.url: rows for page, rows in examples if page.url})
    earlier: dict[str, list[Record]] = {}
    with project.store.reading() as db:
        for good in runs.recent_good(db, name, _RUNS):
            by_address: dict[str, list[Record]] = {}
            for row in rows.records() if len(earlier) < _MOST_PAGES and (rows := trusted_rows(db, good)) else ():
                record = {field: cell for field, cell in row.items() if field not in ORIGIN_FIELDS}
                by_address.setdefault(cell_text(row.get("_url")), []).append(record)
            earlier |= {url: found for url, found in wanted(by_address).items() if url not in earlier}
    return earlier


def _old_wrapper(project: Project, name: str, examples: Examples) -> Wrapper | None:
    with project.store.reading() as db:
        current = versions.wrapper(db, name)
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of fields that get no rule
            return current.wrapper if current else induce(examples)
    except DataProError:
        return None


def _fields_read(wrapper: Wrapper | None, page: Page) -> int:
    return len({field for row in (wrapper.extract(page) if wrapper else ()) for field in row if cell_text(row[field])})
