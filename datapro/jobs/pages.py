"""Getting a source's pages, from disk and over HTTP, and telling the pages that did not really arrive."""

import copy
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from datapro.errors import DataProError
from datapro.pages.diagnosis import diagnose_page
from datapro.pages.page import Page, PageUnreadable
from datapro.progress import counting
from datapro.secrets import harmless_headers, hide_known, redact, without_credentials
from datapro.sources.config.model import Source, is_web_address
from datapro.sources.fetching.fetcher import Fetcher
from datapro.sources.fetching.replies import FetchFailed, Reply
from datapro.sources.project import CONFIG_NAME, Project
from datapro.store import hosts

GONE = (404, 410)
# A site that fails this many requests in a row is down or has shut us out, and more requests do not help.
FAILURES_IN_A_ROW = 10
# Items come and go, so some dead links are normal. When half are dead, the addresses have changed.
MOST_GONE = 0.5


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


def open_fetcher(project: Project, source: Source, also: Sequence[str] = ()) -> Fetcher:
    """A fetcher that knows every address that the user wrote for this source."""
    own = [*also, *filter(is_web_address, source.pages), *(canary.url for canary in source.canaries)]
    own += [source.url] if source.url else []
    own += source.crawl.own_urls if source.crawl else ()
    store = project.store if (project.root / CONFIG_NAME).exists() else None  # outside a project, leave nothing
    cache = project.state_folder / "pages" if store else None
    return Fetcher(source.fetch, own_urls=own, seconds=source.timeout.total_seconds(), store=store, cache=cache)


def allow_login_again(project: Project, name: str) -> bool:
    """Forget that the source's site refused its login. False if it had not."""
    if (login := project.source(name).fetch.login) is None:
        raise DataProError(f"{name} does not sign in. Give it `fetch.login` in datapro.yaml.")
    with project.store.writing() as db:
        return hosts.forget_refusals(db, login.page)


def fetch_pages(fetcher: Fetcher, urls: Sequence[str], *, threads: int = 1, deadline: float | None = None) -> Loaded:
    loaded = Loaded()
    for one in fetch_each(fetcher, urls, threads=threads, deadline=deadline):
        loaded.add(one)
    return loaded


def fetch_each(
    fetcher: Fetcher, urls: Sequence[str], *, threads: int = 1, deadline: float | None = None
) -> Iterator[Loaded]:
    """What became of each URL, in their order."""
    in_a_row = 0
    pool = ThreadPoolExecutor(threads)
    try:
        fetched = pool.map(lambda url: fetch_page(fetcher, url), urls)
        for number, one in enumerate(counting(fetched, "Fetching", len(urls)), 1):
            yield one
            in_a_row = in_a_row + 1 if one.failed else 0
            if in_a_row >= FAILURES_IN_A_ROW:
                raise PagesUnavailable(f"{in_a_row} pages in a row did not arrive. The last: {one.failed[0]}")
            if deadline is not None and time.monotonic() > deadline and number < len(urls):
                raise PagesUnavailable(
                    f"Time ran out after {number} of {len(urls)} pages. Raise the source's `timeout:`."
                )
    finally:
        pool.shutdown(cancel_futures=True)


def fetch_page(fetcher: Fetcher, url: str, is_new: Callable[[Reply], bool] = lambda _: True) -> Loaded:
    """`is_new` sees the reply of a real page, before its secrets are masked, and may turn it down."""
    try:
        reply = fetcher.get(url, conditional=True)
        if reply.status in GONE:
            return Loaded(gone=[redact(url)])
        if not reply.ok:
            raise FetchFailed.at(url, f"the server answered {reply.status}. Check the page in a browser, or try later.")
        headers = harmless_headers(reply.headers)
        page = Page(hide_known(reply.body), url=without_credentials(reply.url), status=reply.status, headers=headers)
    except (FetchFailed, PageUnreadable) as error:
        return Loaded(failed=[str(error)])
    loaded = admit(page, redact(url))
    loaded.notes += reply.notes
    return loaded if loaded.failed or is_new(reply) else Loaded()


def admit(page: Page, called: str) -> Loaded:
    """A robot check or an error page is a failed fetch, whatever its status, and no row is taken from it."""
    try:
        diagnosis = diagnose_page(copy.copy(page))  # the copy's parsed tree is not kept
    except PageUnreadable as error:
        return Loaded(failed=[str(error)])
    if diagnosis is None:
        return Loaded(pages=[page])
    return Loaded(failed=[f"{called} is not the real page ({diagnosis.kind}). {diagnosis.reason}"])
