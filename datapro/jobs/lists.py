"""Fetching every page of the lists that start at a source's URLs."""

from collections.abc import Iterator, Sequence
from itertools import islice

from datapro.jobs.pages import Loaded, PagesUnavailable, fetch_page
from datapro.pages.page import Page
from datapro.progress import counting
from datapro.secrets import resolve
from datapro.sources.config.pagination import PaginationOptions
from datapro.sources.crawl.pager import Pager
from datapro.sources.fetching.fetcher import Fetcher
from datapro.sources.fetching.replies import Reply
from datapro.urls.parse import Address, parse, shown_url


def fetch_lists(
    fetcher: Fetcher, urls: Sequence[str], options: PaginationOptions, *, limit: int | None, lenient: bool
) -> Loaded:
    """A page that fails takes the rest of its list with it, so only with `lenient` may one."""
    loaded = Loaded()
    read: set[Address | None] = set()
    fetched = (one for url in urls for one in _pages_of(fetcher, url, Pager(options, loaded.notes), read))
    for one in counting(islice(fetched, limit), "Fetching", None):
        if one.failed and not lenient:
            raise PagesUnavailable(f"A list could not be read to its end, so rows would be missing. {one.failed[0]}")
        loaded.add(one)
    return loaded


def _pages_of(fetcher: Fetcher, start: str, pager: Pager, read: set[Address | None]) -> Iterator[Loaded]:
    """`read` is shared by all the lists, since one may start in the middle of another."""
    hosts: set[str | None] = set()

    def is_new(reply: Reply) -> bool:
        is_known = (address := parse(reply.url)) in read
        read.add(address)
        hosts.add(address and address.host)
        return pager.read(Page(reply.body, url=reply.url, headers=reply.headers), reply.headers.get("link", "")) and (
            not is_known
        )

    if parse(resolve(start)) not in read:
        yield fetch_page(fetcher, start, is_new)
    while (url := pager.following) and (address := parse(url)) and address not in read:
        if address.host not in hosts and not fetcher.owns(url):
            yield Loaded(failed=[f"Its next page is {shown_url(url)} . Add that host to fetch.trusted_hosts."])
            return
        loaded = fetch_page(fetcher, url, is_new)
        if loaded.gone and not pager.guesses:
            loaded = Loaded(notes=[f"A list ends at a link to {shown_url(url)} , which does not exist."])
        yield Loaded() if loaded.gone else loaded
        if pager.following == url:  # it did not arrive
            return
