"""The links of a hub page."""

from collections.abc import Iterator
from urllib.parse import quote

from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding

from datapro.pages.lookups import remembered
from datapro.pages.page import Page
from datapro.pages.text import Element
from datapro.urls.parse import absolute


def page_encoding(page: Page) -> str:
    """The encoding in which a browser writes the queries and forms of this page."""
    header = http_content_type_encoding(page.headers.get("content-type"))
    name = header or html_body_declared_encoding(page.text) or "utf-8"
    return "utf-8" if name.startswith("utf-16") else name


def base_of(page: Page) -> str | None:
    """What the page's relative links are resolved against."""
    declared = page.root.find(".//base[@href]")
    return (absolute(declared.get("href"), page.url) if declared is not None else None) or page.url


def stated_address(page: Page) -> str | None:
    """The address that a page gives for itself."""
    stated = page.root.xpath("//link[@rel='canonical']/@href | //meta[@property='og:url']/@content")
    return next(filter(None, (absolute(str(href), base_of(page)) for href in stated)), None)


def links_of(page: Page) -> list[str]:
    """Each http(s) URL that the page links to, once, in page order. For a JSON reply, its strings that are links."""
    if page.data is not None:
        return list(dict.fromkeys(filter(None, (absolute(text, page.url) for text in _links_in_json(page.data)))))
    return list(dict.fromkeys(filter(None, (target_of(anchor, page) for anchor in page.root.iter("a", "area")))))


def target_of(anchor: Element, page: Page) -> str | None:
    """What a browser would request for a link of the page."""
    href = anchor.get("href")
    if href is None or href.lstrip().startswith("#"):
        return None
    base, encoding = remembered(page, "links", lambda: (base_of(page), page_encoding(page)))
    if encoding != "utf-8" and not href.isascii():
        path, mark, query = href.partition("?")
        query = "".join(c if c.isascii() else quote(c, encoding=encoding, errors="xmlcharrefreplace") for c in query)
        href = path + mark + query
    return absolute(href, base)


def _links_in_json(data: object) -> Iterator[str]:
    waiting = [data]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting += reversed(value.values() if isinstance(value, dict) else value)
        elif is_link_in_json(value):
            yield str(value)


def is_link_in_json(value: object) -> bool:
    return isinstance(value, str) and value.startswith(("http://", "https://", "/"))
