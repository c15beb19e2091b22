"""The links of a hub page, and the one that leads to its next page."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from cssselect import SelectorError
from lxml.cssselect import CSSSelector
from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding

from datapro.errors import DataProError
from datapro.pages.page import Page
from datapro.pages.text import Element
from datapro.urls.parse import absolute, parse

_NEXT_WORDS = re.compile(
    r"(?:go to )?(?:the )?(?:next|older|(?:more|load more|show more)(?= results))(?: \d+)?"
    r"(?: (?:page|results?|posts|entries|items))?"
    r"|weiter|nächste(?: seite)?|(?:page )?suivante?|(?:página )?siguiente|(?:pagina )?successiva|próxima(?: página)?"
    r"|volgende(?: pagina)?|następna|nästa|далее|следующая|次へ|次のページ|下一页|下一頁|다음"
)
_NEXT_CLASS = re.compile(r"(?:^|[\s_-])next(?:[-_]?(?:page|link))?(?:\s|$)", re.IGNORECASE)
_ARROWS = ("›", ">", "→", "»", ">>")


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
    return list(dict.fromkeys(url for _, url in _anchors(page, "a", "area")))


def compile_selector(css: str) -> CSSSelector:
    try:
        return CSSSelector(css, translator="html")
    except SelectorError as error:
        raise DataProError(f"The pagination selector {css!r} is not CSS ({error}). Write it like 'a.next'.") from error


def next_page(page: Page, *, number: int, selector: CSSSelector | None = None) -> str | None:
    """The link to the page after this one, which is page `number` of its list."""
    here = parse(page.url)
    if isinstance(page.data, dict):
        holders = [page.data, *(value for value in page.data.values() if isinstance(value, dict))]
        found = (holder.get(name) for holder in holders for name in ("next", "next_page_url", "next_url"))
        return next(
            (
                absolute(link, page.url)
                for link in found
                if isinstance(link, str) and link.startswith(("/", "?", "http"))
            ),
            None,
        )
    anchors = [(anchor, url) for anchor, url in _anchors(page, "a", "link") if url != page.url]
    if selector is not None:
        chosen = {inner for element in selector(page.root) for inner in element.iter("a", "link")}
        return next((url for anchor, url in anchors if anchor in chosen), None)
    ranked = [
        (rank, url) for anchor, url in anchors if (rank := _rank(anchor, number)) is not None and parse(url) != here
    ]
    # A bare number or arrow could be anything, so it has to lead to an address like this page's.
    stem = re.sub(r"(?:page|index)?[-_/]?\d*(?:\.\w+)?/?$", "", (page.url or "").partition("?")[0][-300:])
    ranked = [(rank, url) for rank, url in ranked if rank < 3 or stem in url]
    return min(ranked, key=lambda pair: pair[0])[1] if ranked else None


def _rank(anchor: Element, number: int) -> int | None:
    """How plainly the link says that it is the next page: 0 is plainest."""
    if "next" in anchor.get("rel", "").lower().split():
        return 0
    if anchor.tag != "a":
        return None
    text = " ".join("".join(map(str, anchor.itertext())).split()).lower()
    labels = (
        text,
        anchor.get("aria-label", ""),
        anchor.get("title", ""),
        *(i.get("alt", "") for i in anchor.iter("img")),
    )
    if any(_NEXT_WORDS.fullmatch(label.lower().strip(" ›>→»")) for label in labels):
        return 1
    parent = anchor.getparent()
    if any(element is not None and _NEXT_CLASS.search(element.get("class", "")) for element in (anchor, parent)):
        return 2
    return 3 if text == str(number + 1) else 4 + _ARROWS.index(text) if text in _ARROWS else None


def _anchors(page: Page, *tags: str) -> Iterator[tuple[Element, str]]:
    base, encoding = base_of(page), page_encoding(page)
    for anchor in page.root.iter(*tags):
        href = anchor.get("href")
        if href is None or href.lstrip().startswith("#"):
            continue
        if encoding != "utf-8" and not href.isascii():
            path, mark, query = href.partition("?")
            href = (
                path
                + mark
                + "".join(c if c.isascii() else quote(c, encoding=encoding, errors="xmlcharrefreplace") for c in query)
            )
        if url := absolute(href, base):
            yield anchor, url


def _links_in_json(data: object) -> Iterator[str]:
    waiting = [data]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting += reversed(value.values() if isinstance(value, dict) else value)
        elif isinstance(value, str) and value.startswith(("http://", "https://", "/")):
            yield value
