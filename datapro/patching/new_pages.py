"""The new pages on which a kind's selectors are proved: those of the failed run, and a few that it did not reach."""

from collections.abc import Callable, Sequence

from datapro.pages.page import Page
from datapro.patching.outline import PageKind
from datapro.patching.paging import last_page, next_page
from datapro.secrets import MASK
from datapro.tracing.writer import SAMPLE_PAGES

Fetch = Callable[[Sequence[str]], list[Page]]  # gives the pages that arrive

_ENOUGH = 0.75  # of the good run's sample; a run that came to so many pages leaves nothing to fetch
_FOLLOWED = 5  # pages of a list


def with_unreached(kind: PageKind, reached: Sequence[Page], links: Sequence[str], fetch: Fetch) -> list[Page]:
    """`links` lead to pages of this kind today. Those of the good run come first, since their items are known."""
    if len(reached) >= _ENOUGH * len(kind.pages):
        return list(reached)
    old = [page.url for page in kind.pages if page.url and not page.was_posted and MASK not in page.url]
    if links and set(old).isdisjoint(links):
        old = old[:2]  # the addresses may have changed
    wanted = dict.fromkeys(
        [*(url for url in old if url in links), *links, *old] if len(links) < SAMPLE_PAGES else [*old, *links]
    )
    return _added(reached, fetch([url for url in wanted if url not in _urls(reached)][: SAMPLE_PAGES - len(reached)]))


def with_following(reached: Sequence[Page], fetch: Fetch) -> list[Page]:
    """A few more pages of a list, and its last, where the link to the next must not be found."""
    pages = list(reached)
    for step in range(_FOLLOWED):
        if not pages or not all(map(next_page, pages)):
            break
        onward = [next_page(page) for page in reversed(pages)]
        urls = [last_page(pages[-1]), *onward] if step >= _FOLLOWED // 2 else onward
        pages = _added(pages, fetch([url for url in urls if url and url not in _urls(pages)][:1]))
    return pages


def _urls(pages: Sequence[Page]) -> set[str | None]:
    return {page.url for page in pages}


def _added(pages: Sequence[Page], more: Sequence[Page]) -> list[Page]:
    """Several addresses may redirect to one."""
    return [*pages, *{page.url: page for page in more if page.url not in _urls(pages)}.values()]
