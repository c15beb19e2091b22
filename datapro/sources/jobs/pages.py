"""Getting a source's pages, from disk and over HTTP, and telling the pages that did not really arrive."""

import copy
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from datapro.errors import DataProError
from datapro.maintenance.diagnosis import diagnose_page
from datapro.pages.page import Page, PageUnreadable
from datapro.sources.config.model import Source, is_web_address
from datapro.sources.fetching.fetcher import Fetcher
from datapro.sources.fetching.replies import FetchFailed
from datapro.sources.progress import counting
from datapro.sources.project import Project
from datapro.sources.saved_pages import read_pages
from datapro.sources.secrets import harmless_headers, hide_known, redact

GONE = (404, 410)
# Items come and go, so some dead links are normal. When half are dead, the addresses have changed.
MOST_GONE = 0.5
# A site that fails this many requests in a row is down or has shut us out, and more requests do not help.
FAILURES_IN_A_ROW = 10


class PagesUnavailable(DataProError):
    """Too few of a source's pages arrived for a run to mean anything."""


@dataclass
class Loaded:
    """The pages that arrived, the URLs that no longer exist, and why each of the others failed."""

    pages: list[Page] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, other: "Loaded") -> None:
        self.pages += other.pages
        self.gone += other.gone
        self.failed += other.failed
        self.notes += other.notes


def open_fetcher(source: Source, also: Sequence[str] = ()) -> Fetcher:
    """A fetcher that knows every address that the user wrote for this source."""
    own = [*also, *filter(is_web_address, source.pages), *(canary.url for canary in source.canaries)]
    own += [source.url] if source.url else []
    own += source.crawl.own_urls if source.crawl else ()
    return Fetcher(source.fetch, own_urls=own, seconds=source.timeout.total_seconds())


def gather_pages(
    project: Project, name: str, places: Sequence[str] = (), *, limit: int | None = None, lenient: bool = False
) -> Loaded:
    """The source's pages, or those at `places`. With a limit, only that many are fetched.

    With `lenient` one real page is enough, as it is to learn rules from.
    """
    source = project.source_or_new(name)
    crawl = None if places else source.crawl
    places = places or source.pages
    if not places and not crawl:
        raise PagesUnavailable(
            f"{name} has no pages. List URLs or a folder under its `pages:` in datapro.yaml, or name them here: "
            f"`datapro repair {name} PAGES`."
        )
    deadline = time.monotonic() + source.timeout.total_seconds()
    loaded = Loaded()
    for place in places:
        for page in () if is_web_address(place) else read_pages(project.path(place)):
            loaded.add(_admit(page, page.url or f"A page in {place}"))
    urls = [place for place in places if is_web_address(place)]
    if urls or crawl:
        with open_fetcher(source, urls) as fetcher:

            def load(wanted: Sequence[str]) -> Loaded:
                return fetch_pages(fetcher, wanted[:limit], threads=source.fetch.max_per_host, deadline=deadline)

            loaded.add(load(urls))
            if crawl:
                from datapro.sources.jobs.urls import crawl_pages

                loaded.add(crawl_pages(project, name, fetcher, load))
    _require_enough(loaded, 1.0 if lenient else source.max_failed_pages)
    if not loaded.pages and not (crawl and source.mode == "incremental"):  # there, a day without new links is normal
        raise PagesUnavailable("No page was found. Check `pages:` and `crawl:` in datapro.yaml.")
    return loaded


def fetch_pages(fetcher: Fetcher, urls: Sequence[str], *, threads: int = 1, deadline: float | None = None) -> Loaded:
    loaded = Loaded()
    in_a_row = 0
    pool = ThreadPoolExecutor(threads)
    try:
        fetched = pool.map(lambda url: _fetch_page(fetcher, url), urls)
        for number, one in enumerate(counting(fetched, "Fetching", len(urls)), 1):
            loaded.add(one)
            in_a_row = in_a_row + 1 if one.failed else 0
            if in_a_row >= FAILURES_IN_A_ROW:
                raise PagesUnavailable(f"{in_a_row} pages in a row did not arrive. The last: {one.failed[0]}")
            if deadline is not None and time.monotonic() > deadline and number < len(urls):
                raise PagesUnavailable(
                    f"Time ran out after {number} of {len(urls)} pages. Raise the source's `timeout:`."
                )
    finally:
        pool.shutdown(cancel_futures=True)
    return loaded


def _fetch_page(fetcher: Fetcher, url: str) -> Loaded:
    try:
        reply = fetcher.get(url)
        if reply.status in GONE:
            return Loaded(gone=[redact(url)])
        if not reply.ok:
            raise FetchFailed.at(url, f"the server answered {reply.status}. Check the page in a browser, or try later.")
        headers = harmless_headers(reply.headers)
        page = Page(hide_known(reply.body), url=redact(reply.url), status=reply.status, headers=headers)
    except (FetchFailed, PageUnreadable) as error:
        return Loaded(failed=[str(error)])
    return _admit(page, redact(url))


def _admit(page: Page, called: str) -> Loaded:
    """A robot check or an error page is a failed fetch, whatever its status, and no row is taken from it."""
    try:
        diagnosis = diagnose_page(copy.copy(page))  # the copy's parsed tree is not kept
    except PageUnreadable as error:
        return Loaded(failed=[str(error)])
    if diagnosis is None:
        return Loaded(pages=[page])
    return Loaded(failed=[f"{called} is not the real page ({diagnosis.kind}). {diagnosis.reason}"])


def _require_enough(loaded: Loaded, max_failed: float) -> None:
    total = len(loaded.pages) + len(loaded.gone) + len(loaded.failed)
    if loaded.failed:
        told = f"{len(loaded.failed)} of {total} pages did not arrive. The first: " if total > 1 else ""
        if not loaded.pages or len(loaded.failed) > max_failed * total:
            raise PagesUnavailable(told + loaded.failed[0])
        loaded.notes.append(told + loaded.failed[0])
    if loaded.gone:
        told = f"{len(loaded.gone)} of {total} pages no longer exist, such as {loaded.gone[0]}"
        if len(loaded.gone) >= MOST_GONE * total:
            raise PagesUnavailable(f"{told} . Update `pages:` in datapro.yaml, or let `crawl:` find them.")
        loaded.notes.append(told)
