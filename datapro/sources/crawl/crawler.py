"""Gathering hubs from start URLs, a search form, sitemaps and saved pages. The fetcher keeps the crawl polite."""

import copy
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from datapro.errors import DataProError
from datapro.pages.diagnosis import diagnose_page
from datapro.pages.page import Page, PageUnreadable
from datapro.secrets import harmless_headers, resolve
from datapro.sources.config.crawl import CrawlOptions, SearchOptions
from datapro.sources.crawl.forms import SearchForm, find_form
from datapro.sources.crawl.keywords import Vocabulary
from datapro.sources.crawl.pager import Pager
from datapro.sources.crawl.recall import ListMarks, Recall, seek_hub
from datapro.sources.crawl.site import Site
from datapro.sources.crawl.sitemaps import read_sitemap
from datapro.sources.fetching.fetcher import Fetcher
from datapro.sources.fetching.replies import AddressRefused, FetchFailed, LoginFailed, Reply, RobotsRefused
from datapro.sources.forms import FormUnusable
from datapro.sources.saved_pages import read_saved_pages
from datapro.urls.hubs import Crawl, Hub, is_saved_crawl
from datapro.urls.links import base_of, links_of, stated_address
from datapro.urls.parse import Address, parse, shown_url
from datapro.urls.rows import markup_of, placed_links

# After this many searches in a row that found nothing new, the site's own words have shown all that they can.
_FRUITLESS_SEARCHES = 8
# With words of its own choosing, the crawler gives each a tenth of the budget, so that the hubs are varied.
_OWN_SEARCHES = 10
# A run that knows its searches spends this share of its requests, and at least one, on trying other words.
_EXPLORING = 0.02
# It searches on in full when they find less than this share of the usual links.
_SHORTFALL = 0.9
# When so many lost hubs were not found, the others are not sought.
_SEEKS_IN_VAIN = 2
_MARKUP_HUBS = 3  # show the frame that all of a site's pages have
# So many failures in a row mean that the site is down or refuses the crawl. Asking on would be rude.
_FAILURES_IN_A_ROW = 5
# What frameworks answer to a form whose one-time token is spent.
_TOKEN_SPENT = frozenset({400, 403, 419, 422})
_WAY_OUT = "Put its new address in crawl.start, or take it out."


class NoHubs(DataProError):
    """Not one hub could be fetched."""


@dataclass(frozen=True)
class _Listing:
    """A page of a list, not yet requested. The pager has read those before it."""

    url: str
    pager: Pager | None = None
    word: str = ""


def crawl_hubs(options: CrawlOptions, fetcher: Fetcher, *, folder: Path = Path()) -> Crawl:
    """Gather hubs within the budget. `folder` is where relative paths of saved pages start."""
    return Crawler(options, fetcher, Site(options), Recall()).run(folder)


class Crawler:
    """One crawl. After it, `lists`, `moved` and `words` hold what the next may recall."""

    def __init__(self, options: CrawlOptions, fetcher: Fetcher, site: Site, recall: Recall) -> None:
        self.options, self.fetcher, self.site, self.recall = options, fetcher, site, recall
        starts = set(map(shown_url, options.start))
        self.lists = {url: marks for url, marks in recall.lists.items() if url in starts}
        self.moved = {url: now for url, now in recall.moved.items() if url in starts}
        self.words: list[str] = []
        self.markup: set[str] = set()
        self.wanted: set[Address | None] = set()
        self.hubs: list[Hub] = []
        self.problems: list[str] = []
        self.remarks: list[str] = []
        self.requests = self.failures = self.in_a_row = self.seeks_in_vain = 0
        self.cut_short = False
        self.visited: set[Address | None] = set()
        self.found: set[Address] = set()
        self.waiting: deque[_Listing] = deque()
        self.vocabulary: Vocabulary | None = None

    def run(self, folder: Path) -> Crawl:
        with self.fetcher.confined(self.site.holds):
            self._gather(folder)
        if not self.hubs:
            raise NoHubs(f"No hub could be read. {self._why_empty()}")
        told = (self.problems, self.failures, self.cut_short, self.remarks)
        return Crawl(self.hubs, self.requests, *told, frozenset(self.markup))

    def _gather(self, folder: Path) -> None:
        for written in self.options.saved:
            self._read_saved(folder / Path(written).expanduser())
        for url in self.options.start:
            self._start(url)
        self._read_sitemaps()
        if self.options.search:
            self._search(self.options.search)
        self._read_waiting()

    def _read_waiting(self) -> None:
        while self.waiting:  # the lists take turns, so that an endless one cannot starve the others
            self._visit(self.waiting.popleft())

    def _why_empty(self) -> str:
        if self.problems:
            return " ".join(self.problems[:2])
        if self.cut_short:
            return "Raise max_hubs."
        if self.options.search:
            return "No search gave a page of results. Give keywords that the site knows."
        return "The sitemaps are empty. Give start URLs instead."

    def _may_request(self) -> bool:
        self.cut_short |= self.requests >= self.options.max_hubs
        return not self.cut_short and self.in_a_row < _FAILURES_IN_A_ROW

    def _request(self, url: str, data: list[tuple[str, bytes]] | None = None, *, conditional: bool = True) -> Reply:
        self.requests += 1
        reply = self.fetcher.get(url, conditional=conditional) if data is None else self.fetcher.post(url, data)
        if url in self.options.own_urls:
            self.site.add(reply.url)
        return reply

    def _fail(self, error: DataProError) -> None:
        if isinstance(error, LoginFailed):
            raise error
        self.problems.append(str(error))
        if not isinstance(error, RobotsRefused | AddressRefused):
            self.failures += 1
            self.in_a_row += not isinstance(error, _Missing)

    def _start(self, written: str) -> None:
        """Read a list's first page, wherever it is by now."""
        name = shown_url(written)
        url, known = self.moved.get(name, written), self.lists.get(name)
        address = parse(resolve(url) if url == written else url)
        if address in self.visited or not self._may_request():
            return
        try:
            reply = self._request(url)
            is_lost = known is not None and _is_lost(reply, address, known)
            if is_lost and known and (now := self._seek(resolve(written), known)):
                reply, is_lost = self._request(now), False
                self.moved[name] = shown_url(now)
            if is_lost and not reply.ok:
                raise _Missing(f"The list at {name} is gone, and was not found elsewhere on the site. {_WAY_OUT}")
            if is_lost:
                self.remarks.append(
                    f"The list at {name} now leads to another page, {shown_url(reply.url)} . {_WAY_OUT}"
                )
            if parse(reply.url) not in self.visited:
                page = self._read_list(reply, _Listing(url))
                if not is_lost:
                    self.lists[name] = ListMarks.of(page)
        except DataProError as error:
            self._fail(error)
        self.visited.add(address)

    def _seek(self, lost: str, known: ListMarks) -> str | None:
        """The search has a budget of its own."""
        others = {parse(url) for url in (*map(resolve, self.options.start), *self.moved.values())} - {parse(lost)}

        def fetch(url: str) -> Page | None:
            try:
                return _real(_page(self.fetcher.get(url)))
            except (FetchFailed, PageUnreadable):
                return None

        def may_be_hub(url: str) -> bool:
            return self.site.holds(url) and parse(url) not in others and not self.recall.is_wanted(url)

        if self.seeks_in_vain >= _SEEKS_IN_VAIN:
            return None
        found = seek_hub(lost, known, fetch, may_be_hub)
        self.seeks_in_vain += found is None
        return found

    def _visit(self, listing: _Listing) -> None:
        address = parse(listing.url)
        if address in self.visited or not self._may_request():
            return
        try:
            reply = self._request(listing.url)
            if parse(reply.url) not in self.visited:
                self._read_list(reply, listing)
        except _Missing:
            pass  # a search that found nothing, or the end of a list
        except DataProError as error:
            self._fail(error)
        self.visited.add(address)

    def _read_list(self, reply: Reply, listing: _Listing) -> Page:
        """Keep a page of a list, and have the next one wait."""
        page, pager = _real(_page(reply)), listing.pager
        self.remarks += reply.notes
        if pager is None and self.options.pagination:
            pager = Pager(self.options.pagination, self.remarks)
        if pager is None or pager.read(page, reply.headers.get("link", "")):
            self._keep(page, listing.word)
        if pager and pager.following and self.site.holds(pager.following):
            self.waiting.append(_Listing(pager.following, pager, listing.word))
        return page

    def _keep(self, page: Page, word: str = "") -> None:
        links = tuple(filter(self.site.holds, links_of(page)))
        if self.options.like:
            self.hubs.append(Hub(page.url or "", links, rows=placed_links(page), word=word))
            self.markup |= markup_of(page) if len(self.hubs) <= _MARKUP_HUBS else set()
            self.wanted.update(map(parse, filter(self.recall.is_wanted, links)))
        else:
            self.hubs.append(Hub(page.url or "", links, page=copy.copy(page)))
        self.in_a_row = 0
        self.visited.add(here := parse(page.url))
        # Links that only page or sort this list are no find.
        addresses = [address for link in links if (address := parse(link))]
        own = {name for name, _ in here.query} if here else set()
        self.found.update(
            a for a in addresses if not (here and a.segments == here.segments and own <= dict(a.query).keys())
        )
        if self.vocabulary:
            self.vocabulary.read(page)

    def _read_saved(self, where: Path) -> None:
        for saved in read_saved_pages(where):
            if is_saved_crawl(saved.page.data):
                self._take_over(Crawl.from_dict(saved.page.data))
                continue
            url = saved.page.url or stated_address(saved.page) or base_of(saved.page) or self.options.saved_from
            if not url:
                raise DataProError(
                    f"{saved.path} does not say where it was saved from, so its links cannot be resolved. "
                    "Give that address as saved_from."
                )
            self.site.add(url)
            self._keep(Page(saved.page.text, url=url))

    def _take_over(self, earlier: Crawl) -> None:
        for hub in earlier.hubs:
            self.site.add(hub.url)
        self.hubs += (replace(hub, links=tuple(filter(self.site.holds, hub.links))) for hub in earlier.hubs)

    def _read_sitemaps(self) -> None:
        waiting, seen = deque(self.options.sitemap), set(self.options.sitemap)
        while waiting and self._may_request():
            try:
                reply = _checked(self._request(waiting.popleft()))
                sitemap = read_sitemap(reply.body, reply.url)
            except DataProError as error:
                self._fail(error)
                continue
            self.in_a_row = 0
            further = [url for url in sitemap.sitemaps if url not in seen]
            seen.update(further)
            waiting += filter(self.site.holds, further)
            if links := tuple(filter(self.site.holds, sitemap.pages)):
                self.hubs.append(Hub(reply.url, links, is_sitemap=True))
            elif (listed := [*sitemap.pages, *further]) and not any(map(self.site.holds, listed)):
                self.problems.append(
                    f"{shown_url(reply.url)} lists only other hosts, as in {shown_url(listed[0])}. Add them to hosts."
                )

    def _read_form(self, search: SearchOptions) -> SearchForm:
        page = _page(self._request(search.page, conditional=False))  # its token must be fresh
        if self.vocabulary:
            self.vocabulary.read(page)
        form = find_form(page, selector=search.form, field=search.field)
        if not self.site.holds(form.action):
            raise FormUnusable(
                f"The search form is sent to {shown_url(form.action)}, which is another site. If that is meant, add "
                "its host to hosts."
            )
        return form

    def _search(self, search: SearchOptions) -> None:
        if not self._may_request():
            return
        self.vocabulary = None if search.keywords else Vocabulary([*self.recall.searches, *self.recall.spent_words])
        form = self._read_form(search)
        share = max(1, (self.options.max_hubs - self.requests) // (len(search.keywords) or _OWN_SEARCHES))
        for keyword in search.keywords or self._own_keywords():
            if not self._may_request():
                return
            others, self.waiting, known = self.waiting, deque(), len(self.wanted)
            try:
                form = self._submit(form, keyword, search)
                if self.recall.searches and keyword not in self.recall.searches and len(self.wanted) == known:
                    self.waiting.clear()  # a word that is only tried gets one page to show something new
                # Some sites keep the query in the session, so a list is paged before the next one is asked for.
                self._page_on(share - 1)
            except _Missing:
                continue
            except DataProError as error:
                self._fail(error)
                if isinstance(error, RobotsRefused):
                    return
            finally:
                others += () if form.is_post and not _holds_keyword(self.waiting, keyword) else self.waiting
                self.waiting = others

    def _page_on(self, pages: int) -> None:
        for _ in range(pages):
            if self.waiting:
                self._visit(self.waiting.popleft())

    def _submit(self, form: SearchForm, keyword: str, search: SearchOptions) -> SearchForm:
        """Search once. Gives the form for the next search, whose hidden fields may be new."""
        if not form.is_post:
            self._visit(_Listing(form.url(keyword), word=keyword))
            return form
        reply = self._request(form.action, form.data(keyword))
        if reply.status in _TOKEN_SPENT and self.requests + 2 <= self.options.max_hubs:
            form = self._read_form(search)
            reply = self._request(form.action, form.data(keyword))
        # The same addresses now page through other results.
        self.visited.clear()
        page = self._read_list(reply, _Listing(form.action, word=keyword))
        try:
            fresh = find_form(page, selector=search.form, field=form.field)
        except FormUnusable:
            return form
        return fresh if (fresh.action, fresh.is_post) == (form.action, True) else form

    def _own_keywords(self) -> Iterator[str]:
        """The searches that found pages last time, and then new words until they stop finding more."""
        yield from self.recall.searches
        patience, finds = _FRUITLESS_SEARCHES, self.wanted if self.recall.searches else self.found
        is_whole = False
        if self.recall.searches:
            self._read_waiting()
            if is_whole := len(self.wanted) >= _SHORTFALL * self.recall.usual:
                patience = max(1, int(_EXPLORING * (self.requests + len(self.wanted))))
        fruitless = 0
        while fruitless < patience and self.vocabulary and (keyword := self.vocabulary.take()):
            before = len(finds)
            yield keyword
            self.words.append(keyword)
            fruitless = fruitless + 1 if len(finds) == before else fruitless if is_whole else 0


class _Missing(FetchFailed):
    """The server says that there is no such page."""


def _is_lost(reply: Reply, asked: Address | None, known: ListMarks) -> bool:
    """Sites also send a dead address to a page above it, with a status that says that all is well."""
    if not reply.ok:
        return reply.status in (404, 410)
    ended = parse(reply.url)
    is_above = asked and ended and ended != asked and asked.segments[: len(ended.segments)] == ended.segments
    return bool(is_above) and known.heading != ListMarks.of(_page(reply)).heading


def _holds_keyword(listings: deque[_Listing], keyword: str) -> bool:
    return all(keyword in listing.url for listing in listings)


def _checked(reply: Reply) -> Reply:
    if not reply.ok:
        kind = _Missing if reply.status in (404, 410) else FetchFailed
        raise kind(f"Cannot fetch {shown_url(reply.url)[:300]}: the server answered with status {reply.status}.")
    return reply


def _page(reply: Reply) -> Page:
    return Page(_checked(reply).body, url=reply.url, status=reply.status, headers=harmless_headers(reply.headers))


def _real(page: Page) -> Page:
    """Nothing is learned from a robot check, an error page or an empty shell, whatever its status."""
    if diagnosis := diagnose_page(page):
        raise FetchFailed(f"{shown_url(page.url or '')[:300]} is not the real page ({diagnosis}). {diagnosis.reason}")
    return page
