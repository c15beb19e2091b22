"""Going through one list, page by page, to its end or its budget."""

import json
from typing import Any

import jmespath
from requests.utils import parse_header_links
from w3lib.url import add_or_replace_parameter, url_query_parameter

from datapro.errors import DataProError
from datapro.pages.page import Page
from datapro.pages.paging import cursor_in_json, envelope, next_in_json, next_links, says_it_is_last
from datapro.pages.text import text_of
from datapro.sources.config.pagination import PaginationOptions
from datapro.urls.links import links_of, target_of
from datapro.urls.parse import Address, absolute, parse, shown_url
from datapro.wording import counted, printable, shortened

# An API that filters after it pages may give a few empty pages. One that gives more has ended.
_EMPTY_IN_A_ROW = 3


class PaginationUnfit(DataProError):
    """`pagination:` does not fit the list, so its later pages would be missing."""


class Pager:
    """Give `read` each page as it came, with its secrets. `following` is then the one to fetch, or None at the end."""

    def __init__(self, options: PaginationOptions, notes: list[str]) -> None:
        self.following: str | None = None
        self.guesses = bool(options.offset or options.number)  # at an address that the site has not given
        self._options, self._notes = options, notes
        self._addresses: set[Address | None] = set()
        self._marks: list[int] = []
        self._count = self._empty = 0
        self._name = ""
        self._items_at = options.items
        self._finds_link = not (options.selector or options.link)

    def read(self, page: Page, link_header: str = "") -> bool:
        """False for a page that adds nothing to the list: one that is empty, or that was read before."""
        asked, self.following = self.following, None
        self._count += 1
        self._name = self._name or printable(shortened(shown_url(page.url or ""), 200))
        items = self._items(page.data)
        mark = _mark(page) if items is None else hash(json.dumps(items))
        self._empty = self._empty + 1 if items == [] else 0
        if mark in self._marks and not self._empty:
            # Past the last page, some lists show it again and again. At the second, the paging may have no effect.
            if self._count == 2 or mark != self._marks[-1] or self._options.cursor:
                self._tell(f"gave the same page again at page {self._count}, and was left there")
            return False
        self._marks.append(mark)
        self._addresses |= {parse(page.url), parse(asked)} - {None}
        following = self._next(page, items, link_header) if self._empty < _EMPTY_IN_A_ROW else None
        if following and parse(following) in self._addresses:
            if not self._empty:
                self._tell(
                    f"leads back to a page already read after {counted(self._count, 'page')}, and was left there"
                )
        elif following and self._count >= self._options.max_pages:
            self._tell(f"goes on after {counted(self._count, 'page')}. For more, raise pagination.max_pages")
        else:
            self.following = following
        return self._count == 1 or not self._empty

    def _tell(self, what: str) -> None:
        self._notes.append(f"The list at {self._name} {what}.")

    def _items(self, data: Any) -> list[Any] | None:
        """The first page says where they are, since on the last another list may be longer."""
        if data is None:
            return None
        if self._count == 1 and self._items_at is None:
            lists = [((), data)] if isinstance(data, list) else envelope(data)
            sizes = {path: _size(value) for path, value in lists if isinstance(value, list)}
            self._items_at = _spelled(max(sizes, key=sizes.__getitem__)) if sizes else None
        found = _search(self._items_at, data) if self._items_at else None
        return found if isinstance(found, list) else None

    def _next(self, page: Page, items: list[Any] | None, link_header: str) -> str | None:
        options, url = self._options, page.url or ""
        if page.data is None and (options.cursor or options.offset or options.number):
            raise PaginationUnfit(f"{self._name} is not JSON. For HTML, set pagination to true or to a CSS selector.")
        if says_it_is_last(page.data):
            return None
        if counter := options.offset or options.number:
            return self._counted_on(url, counter, items)
        if options.cursor and options.parameter:
            cursor = _search(options.cursor, page.data)
            if type(cursor) in (str, int) and cursor not in ("", 0):
                return add_or_replace_parameter(url, options.parameter, str(cursor))
            return self._found_instead(page, link_header, options.cursor)
        if self._finds_link:
            return self._found(page, link_header)
        return self._named(page) or self._found_instead(page, link_header, options.selector or options.link)

    def _counted_on(self, url: str, parameter: str, items: list[Any] | None) -> str | None:
        if items is None and self._count == 1:
            raise PaginationUnfit(f"No list of items was found in {self._name} . Give its path as pagination.items.")
        if not items:
            return None
        first, step = (0, len(items)) if self._options.offset else (1, 1)
        given = url_query_parameter(url, parameter) or ""
        return add_or_replace_parameter(url, parameter, str((int(given) if given.isdecimal() else first) + step))

    def _named(self, page: Page) -> str | None:
        if self._options.link:
            link = _search(self._options.link, page.data)
            return absolute(link, page.url) if link else None
        chosen = page.root.cssselect(self._options.selector or "", translator="html")
        targets = (target_of(link, page) for element in chosen for link in element.iter("a", "link"))
        return next((url for url in targets if url and url != page.url), None)

    def _found_instead(self, page: Page, link_header: str, setting: str | None) -> str | None:
        """A setting that finds nothing even on the first page is out of date. Later, the list has ended."""
        if self._count > 1 and not self._finds_link:
            return None
        found = self._found(page, link_header)
        if found and self._count == 1:
            self._finds_link = True
            self._tell(f"has nothing at {setting!r}, so its next link was followed instead. Update `pagination:`")
        return found

    def _found(self, page: Page, link_header: str) -> str | None:
        stated = (link["url"] for link in parse_header_links(link_header) if "next" in link.get("rel", "").split())
        if page.data is None:
            on_page = (target_of(link, page) for link in next_links(page))
            return next(filter(None, on_page), None) or absolute(next(stated, None), page.url)
        found = absolute(next_in_json(page.data) or next(stated, None), page.url)
        if not found and self._count == 1 and (path := cursor_in_json(page.data)):
            hint = f"pagination: {{cursor: {printable(_spelled(path))}, parameter: NAME}}"
            self._tell(f"has no next link, and seems to go on by a cursor. Set `{hint}`, with its name in the URL")
        return found


def _mark(page: Page) -> int:
    """Equal for pages that show the same text and link to the same places, apart from their pagers."""
    here = (page.url or "").partition("?")[0]
    text = page.text if page.data is not None else text_of(page.root)
    return hash((text, *(link for link in links_of(page) if link.partition("?")[0] != here)))


def _size(values: list[Any]) -> tuple[bool, int]:
    """Items are objects or arrays. A list of words names columns or tags."""
    return not values or isinstance(values[0], dict | list), len(json.dumps(values))


def _spelled(path: tuple[str, ...]) -> str:
    return ".".join(key if key.isascii() and key.isidentifier() else json.dumps(key) for key in path) or "@"


def _search(path: str, data: Any) -> Any:
    try:
        return jmespath.search(path, data)
    except jmespath.exceptions.JMESPathError:  # a function met a value of another type
        return None
