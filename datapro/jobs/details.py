"""Following the links of a list's rows to their detail pages."""

import copy
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache, partial

from datapro.jobs.pages import PagesUnavailable, fetch_each, open_fetcher
from datapro.pages.page import Page
from datapro.sampling import spread
from datapro.secrets import redact
from datapro.sources.config.model import is_web_address
from datapro.sources.fetching.fetcher import Fetcher
from datapro.sources.project import Project
from datapro.store import contents, versions
from datapro.urls.parse import parse
from datapro.urls.selection import is_safe_to_try
from datapro.wrappers.wrapper import Wrapper

# A few items are always gone or down. With more than this share, the fault is the link's or the site's.
_MOST_LOST = 0.2
_TRIED_LINKS = 10  # if none of so many has a page, the rest are not asked for


@dataclass
class Details:
    """Detail pages by their link, and why each other link has none. What was asked for once is not asked for again.

    `fetcher` is None where the lists were saved: their site was never given to DataPro to fetch.
    """

    fetcher: Callable[[], Fetcher] | None
    threads: int = 1
    most_lost: float = _MOST_LOST
    good_links: Callable[[], Sequence[str]] = tuple  # some that the baseline has; without any, the rule is the user's
    pages: dict[str, Page] = field(default_factory=dict)
    lost: dict[str, str] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # those of `lost` that a later try may get

    def open(self, links: Sequence[str], lists: Sequence[Page]) -> dict[str, Page]:
        """The pages behind links that stand on `lists`."""
        listed = {page.url: page for page in lists}
        # Rows may link to another host than the list's, as an API's do. A lone stranger is an advertisement.
        hosts = {*map(_host, listed), *(host for host, _ in Counter(map(_host, links)).most_common(1))} - {None}
        are_buttons = self._are_buttons(links)
        wanted = []
        for link in dict.fromkeys(link for link in links if self._is_open(link)):
            if self.fetcher is None and (saved := listed.get(link) or listed.get(_address(link))):
                self.pages[link] = saved
            elif self.fetcher is None:
                self.lost[link] = "its page was not saved"
            elif _host(link) not in hosts:
                self.lost[link] = "its link leads off the site" if _host(link) else "its link is not a web address"
            elif are_buttons:
                self.lost[link] = "its link leads to a file, or looks as if it did something"
            else:
                wanted.append(link)
        self._fetch(wanted[:_TRIED_LINKS], listed)
        if any(link in self.pages for link in links):
            self._fetch(wanted[_TRIED_LINKS:], listed)
        self.lost |= {link: "its page was not asked for" for link in wanted[_TRIED_LINKS:] if self._is_open(link)}
        return {link: self.pages[link] for link in links if link in self.pages}

    def follow(self, wrapper: Wrapper, pages: Sequence[Page]) -> tuple[Sequence[Page], dict[str, Page]]:
        """The lists among the pages, and the detail pages of their rows. Saved pages are of both kinds."""
        if not wrapper.link:
            return pages, {}
        links = list(dict.fromkeys(link for page in pages for link in wrapper.links(copy.copy(page))))
        found = self.open(links, pages)
        failed = [self.failures[link] for link in links if link in self.failures]
        if self.are_many(len(failed), len(links)):
            raise PagesUnavailable(f"{len(failed)} of {len(links)} detail pages did not arrive. The first: {failed[0]}")
        behind = set(found.values())
        return [page for page in pages if page not in behind], found

    def are_many(self, lost: int, links: int) -> bool:
        return lost > max(1, self.most_lost * links)

    def _are_buttons(self, links: Sequence[str]) -> bool:
        """One item may be named "delete". If most links newly are, their rule has slipped."""
        odd = [link for link in links if _host(link) and not is_safe_to_try(link)]
        if 2 * len(odd) <= len(links) or not (good := self.good_links()):
            return False
        return 2 * sum(not is_safe_to_try(link, good) for link in odd) > len(links)

    def _is_open(self, link: str) -> bool:
        return link not in self.pages and link not in self.lost

    def _fetch(self, links: Sequence[str], lists: Mapping[str | None, Page]) -> None:
        if not links or self.fetcher is None:
            return
        addresses = list(dict.fromkeys(map(_address, links)))
        outcomes = dict(zip(addresses, fetch_each(self.fetcher(), addresses, threads=self.threads), strict=True))
        for link in links:
            loaded = outcomes[_address(link)]
            if loaded.failed:
                self.lost[link], self.failures[link] = "its page did not arrive", loaded.failed[0]
            elif loaded.gone:
                self.lost[link] = "its page does not exist"
            elif (url := loaded.pages[0].url or "") != link and (url in lists or _is_home(url)):
                self.lost[link] = f"its link redirects to {redact(url)}"  # as shops do for an item that is gone
            else:
                self.pages[link] = loaded.pages[0]


@contextmanager
def open_details(
    project: Project, name: str, places: Sequence[str] = (), *, run_id: int | None = None, is_guarded: bool = True
) -> Iterator[Details]:
    """For the source's pages, or those at `places`. A stored run lends its detail pages, and keeps the new ones."""
    source, urls = project.source_or_new(name), [place for place in places if is_web_address(place)]
    with ExitStack() as stack:

        @cache
        def fetcher() -> Fetcher:
            return stack.enter_context(open_fetcher(project, source, urls))

        may_fetch = bool(urls) if places else source.is_fetched
        details = Details(
            fetcher if may_fetch else None, source.fetch.max_per_host, max(_MOST_LOST, source.max_failed_pages)
        )
        if is_guarded:
            details.good_links = partial(_good_links, project, name)
        if run_id is None:
            yield details
            return
        with project.store.reading() as db:
            details.pages = contents.details(db, run_id)
        kept = set(details.pages)
        try:
            yield details
        finally:
            if fetched := {link: page for link, page in details.pages.items() if link not in kept}:
                with project.store.writing() as db:
                    contents.keep_details(db, run_id, fetched)


def _good_links(project: Project, name: str) -> Sequence[str]:
    with project.store.reading() as db:
        baseline, current = versions.baseline(db, name), versions.wrapper(db, name)
    column = baseline.profile.columns.get(current.wrapper.link or "") if baseline and current else None
    return spread(column.values, _TRIED_LINKS) if column else ()


def _host(url: str | None) -> str | None:
    address = parse(url)
    return address.host if address else None


def _address(link: str) -> str:
    """A fragment that a script reads as a route tells pages apart. Any other only names a place in one."""
    address, _, fragment = link.partition("#")
    return link if fragment.startswith(("/", "!")) else address


def _is_home(url: str) -> bool:
    return url.rstrip("/").count("/") == len("//") and "?" not in url
