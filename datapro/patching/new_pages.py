"""The new pages on which a kind's selectors are proved: those of the failed run, and a few that it did not reach."""

import re
from collections.abc import Iterable, Sequence
from typing import Protocol
from urllib.parse import urldefrag

from datapro.pages.page import Page
from datapro.patching.outline import PageKind
from datapro.patching.paging import last_page, next_page
from datapro.patterns.types.links import to_url
from datapro.sampling import spread
from datapro.secrets import MASK
from datapro.tracing.writer import SAMPLE_PAGES

_ENOUGH = 0.75  # of the good run's sample; a run that came to so many pages needs only some that are known
_FOLLOWED = 5  # pages of a list
_TRIED = 3  # old addresses; if none of them still answers, the addresses have changed
_OWN_PART = re.compile(r"(?<=/)[^/?=]+(?=/?$)|(?<=[/=])[^/?&=]*\d[^/?&=]*(?=[/?&]|$)")


class LiveSite(Protocol):
    def fetch(self, urls: Sequence[str]) -> list[Page]:
        """The pages that arrive."""

    def sitemap(self, url: str) -> list[str]:
        """The addresses in the sitemap of this page's site."""


def with_unreached(kind: PageKind, reached: Sequence[Page], links: Sequence[str], site: LiveSite) -> list[Page]:
    """Those of the good run come first, since their items are known. `links` lead to pages of this kind today."""
    pages, asked = list(reached), _urls(reached)

    def is_short() -> bool:
        return len(pages) < _ENOUGH * len(kind.pages)

    def add(urls: Sequence[str]) -> bool:
        wanted = spread([url for url in dict.fromkeys(urls) if url not in asked], max(0, SAMPLE_PAGES - len(pages)))
        asked.update(wanted)
        fetched = site.fetch(wanted) if wanted else []
        pages[:] = _added(pages, fetched)
        return bool(fetched)

    old = [page.url for page in kind.pages if page.url and not page.was_posted and MASK not in page.url]
    is_sample = len(kind.pages) >= SAMPLE_PAGES  # so the two runs may have kept other pages
    if is_sample and not is_short() and len(asked.intersection(old)) < _TRIED and _forms(old) & _forms(asked):
        pages = _added(pages, site.fetch([url for url in old if url not in asked][: SAMPLE_PAGES // 2]))
    if is_short():
        is_linked = not links or bool(_forms(old) & _forms(links))
        if is_linked and (add([url for url in old if url not in asked][:_TRIED]) or not asked.isdisjoint(old[_TRIED:])):
            add(old)
        add(links)
    if is_short() and pages and (url := pages[0].url) and not links:  # as when the scraper crashed on its first page
        linked = (to_url(href, base=page.base_url) for page in pages for href in page.root.xpath("//a/@href"))
        others = [*site.sitemap(url), *(urldefrag(link).url for link in linked if link)]
        add([other for other in others if _form(other) == _form(url)])
    return pages


def with_following(reached: Sequence[Page], site: LiveSite) -> list[Page]:
    """A few more pages of a list, and its last, where the link to the next must not be found."""
    pages = list(reached)
    for step in range(_FOLLOWED):
        if not pages or not all(map(next_page, pages)):
            break
        onward = [next_page(page) for page in reversed(pages)]
        urls = [last_page(pages[-1]), *onward] if step >= _FOLLOWED // 2 else onward
        pages = _added(pages, site.fetch([url for url in urls if url and url not in _urls(pages)][:1]))
    return pages


def _forms(urls: Iterable[str | None]) -> set[str]:
    return {_form(url) for url in urls if url}


def _form(url: str) -> str:
    """An address without what tells one item from another: its last name, and whatever has a digit."""
    scheme, _, rest = url.partition("//")
    host, slash, path = rest.partition("/")
    return f"{scheme}//{host}{_OWN_PART.sub('*', slash + path)}"


def _urls(pages: Sequence[Page]) -> set[str | None]:
    return {page.url for page in pages}


def _added(pages: Sequence[Page], more: Sequence[Page]) -> list[Page]:
    """Several addresses may lead to one page."""
    texts = {page.text for page in pages}
    new = {page.url: page for page in more if page.url not in _urls(pages) and page.text not in texts}
    return [*pages, *{page.text: page for page in new.values()}.values()]
