"""The link to a list's next page, told by how the page marks it and by where it leads."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from datapro.pages.page import Page
from datapro.pages.text import Element, text_of
from datapro.patterns.types.links import to_url

_NEXT = (
    "next|older|weiter|nächste|suivante?|siguiente|próxim[ao]|successiv[ao]|volgende|następna|nästa"
    "|далее|следующая|след|次へ|次のページ|次|下一[页頁]|다음"
)
_PAGE = "page|pagina|página|seite|results?|posts|entries|items|products|articles|страница"
NAMED_NEXT = re.compile(rf"(?i:(?<![a-z])(?:{_NEXT})(?![a-z]))|Next")
# "Next day delivery" is no pager, so only a count and a word for the page may stand beside the word.
SAYS_NEXT = re.compile(
    rf"\W*(?:go to )?(?:the )?(?:(?:{_PAGE}) )?({_NEXT}|(?:load|show) more|more(?= results))"
    rf"(?: \d+)?(?: (?:{_PAGE}))?\W*",
    re.IGNORECASE,
)
ARROWS = (">", "›", "→", "❯", "⟩", "»", ">>")  # the double ones may lead to the last page, so they come last
CURRENT = re.compile(r"(?i)(?<!non)(?<!un)(?<!in)(?:current|active|selected)")
_NAMING = ("class", "id", "title", "aria-label")
_PAGER_HEIGHT = 3  # ancestors of a page's number, one of which holds the others

_PAGE_PARAMETER = re.compile(r"(?:.*[_\[-](?<!per[_-]))?(?:paged?|pg|pagina|seite)[_-]?(?:n[or]|num(?:ber)?)?\]?", re.I)
_PAGE_IN_PATH = re.compile(r"[/_-](?:page|pagina|seite)[/_-]?(\d{1,6})(?=(?:\.\w+|/)?$)", re.IGNORECASE)
_NEXT_KEY = re.compile(r"(?:@odata\.)?next[_-]?(?:page)?[_-]?(?:ur[li]|link|href)?", re.IGNORECASE)
_CURSOR_KEY = re.compile(r"(?:next|end)[_-]?(?:page)?[_-]?(?:cursor|token|offset)?|cursor|after", re.IGNORECASE)
_MORE_KEY = re.compile(r"has[_-]?(?:more|next[_-]?(?:page)?)", re.IGNORECASE)
_ENVELOPE_DEPTH = 4  # GraphQL's data.shop.products.pageInfo is the deepest that is common


class _Position(NamedTuple):
    """An address as a list and a page of it. The number is None where the address has none."""

    path: str
    query: frozenset[tuple[str, str]]
    number: int | None

    @classmethod
    def of(cls, url: str) -> "_Position":
        parts = urlsplit(url)
        query = parse_qsl(parts.query)
        paged = [pair for pair in query if _PAGE_PARAMETER.fullmatch(pair[0]) and re.fullmatch(r"\d{1,6}", pair[1])]
        numbers = [value for _, value in paged] + _PAGE_IN_PATH.findall(parts.path)
        path = _PAGE_IN_PATH.sub("", parts.path).rstrip("/")
        return cls(path, frozenset(query).difference(paged), int(numbers[0]) if numbers else None)

    def is_before(self, other: "_Position") -> bool:
        return other == (self.path, self.query, (1 if self.number is None else self.number) + 1)


def next_links(page: Page) -> list[Element]:
    """The links that an HTML page marks as its next, that with the most marks first. Several may lead to one page."""
    here = _Position.of(page.url or "")
    links = {link: url for link, url in links_onward(page).items() if not _is_disabled(link)}
    there = {url: _Position.of(url) for url in links.values()}
    texts = {link: text_of(link) for link in links}
    # A class, a number or an arrow could be a filter's or a carousel's, so it must lead to an address like a page's.
    akin = [link for link, url in links.items() if _may_follow(here, there[url], page.url)]
    stated = [link for link in links if "next" in link.get("rel", "").lower().split()]
    said = [link for link in links if link.tag == "a" and any(map(SAYS_NEXT.fullmatch, _labels(link, texts[link])))]
    doubtful = [
        [link for link in akin if link.tag == "a" and _is_named_next(link)],
        [link for link in akin if _is_number(texts[link]) and _follows_current(link, int(texts[link]), page)],
        [link for link in akin if here.is_before(there[links[link]]) or _counts_on(page, links[link], texts[link])],
    ]
    arrows = [[link for link in akin if texts[link] == arrow] for arrow in ARROWS]

    def agreeing(marks: list[list[Element]]) -> list[list[Element]]:
        return [marked for marked in marks if len({links[link] for link in marked}) == 1]

    marks = [said, *agreeing([*doubtful, *arrows[:-2]]), stated]
    by_url: dict[str, list[Element]] = defaultdict(list)
    votes: Counter[str] = Counter()
    for marked in marks if any(marks) else agreeing(arrows)[:1]:
        votes.update(dict.fromkeys(map(links.__getitem__, marked), 1))
        for link in marked:
            by_url[links[link]].append(link)
    return [by_url[url][0] for url, _ in votes.most_common()]


def links_onward(page: Page) -> dict[Element, str]:
    """The page's links to other pages of its host, with their addresses."""
    found, base = {}, page.base_url
    for link in page.root.iter("a", "link"):
        href = link.get("href", "").strip()
        url = to_url(href, base=base) if href and not href.startswith("#") else None
        if url and url.partition("#")[0] != page.url and _host(url) in (_host(base), _host(page.url or base)):
            found[link] = url
    return found


def next_in_json(data: Any) -> str | None:
    """The link that a JSON reply gives beside its items."""
    for path, value in envelope(data):
        name = path[-2] if path[-1] in ("href", "url") and len(path) > 1 else path[-1]
        if _NEXT_KEY.fullmatch(name) and isinstance(value, str) and re.match(r"https?://|/[\w-]+[/?.]|/?\?", value):
            return value
    return None


def cursor_in_json(data: Any) -> tuple[str, ...] | None:
    """The keys that lead to what looks like a cursor."""
    return next((path for path, value in envelope(data) if _CURSOR_KEY.fullmatch(path[-1]) and value), None)


def says_it_is_last(data: Any) -> bool:
    return any(value is False and _MORE_KEY.fullmatch(path[-1]) for path, value in envelope(data))


def envelope(data: Any) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The values of a JSON reply that are in none of its lists, each with its keys, the outermost first."""
    level: list[tuple[tuple[str, ...], Any]] = [((), data)]
    for _ in range(_ENVELOPE_DEPTH + 1):
        objects = [(path, value) for path, value in level if isinstance(value, Mapping)]
        level = [((*path, key), inner) for path, value in objects for key, inner in value.items()]
        yield from (entry for entry in level if not isinstance(entry[1], Mapping))


def _host(url: str) -> str:
    return "".join(url.split("/")[2:3]).lower().removeprefix("www.") if "//" in url[:8] else ""


def _may_follow(here: _Position, there: _Position, url: str | None) -> bool:
    if there.number is not None:
        return here.number is None or there.number > here.number
    if here.number is not None:  # a filter starts the list again, and so drops the page's number
        return False
    stem = re.sub(r"(?:index)?[-_/]?\d*(?:\.\w+)?$", "", here.path[-300:])
    return not url or (stem in there.path and bool(there.query or re.search(r"\d", there.path)))


def _counts_on(page: Page, url: str, text: str) -> bool:
    """Whether the address is this page's with its number one higher, and that number is the link's text."""
    if not _is_number(text) or not page.url:
        return False
    before = re.sub(rf"(?<!\d){int(text)}(?=\D*$)", str(int(text) - 1), url)
    return before == page.url or (text == "2" and re.sub(r"[?&]p=2$", "", url) == page.url)


def _is_number(text: str) -> bool:
    return text.isdecimal() and len(text) < 7


def _labels(link: Element, text: str) -> list[str]:
    return [text, link.get("aria-label", ""), link.get("title", ""), *(img.get("alt", "") for img in link.iter("img"))]


def _with_own_parent(link: Element) -> list[Element]:
    parent = link.getparent()
    return [link, *([parent] if parent is not None and len(parent) == 1 else [])]


def _is_disabled(link: Element) -> bool:
    return any(
        "disabled" in one.get("class", "").split() or one.get("aria-disabled") == "true"
        for one in _with_own_parent(link)
    )


def _is_named_next(link: Element) -> bool:
    names = (element.get(name, "") for element in (*_with_own_parent(link), *link[:2]) for name in _NAMING)
    return any(len(name) < 80 and NAMED_NEXT.search(name) for name in names)


def _follows_current(link: Element, number: int, page: Page) -> bool:
    """The page that is shown is the number in the pager that is marked, or that leads nowhere else."""
    for pager in islice(link.iterancestors(), _PAGER_HEIGHT):
        for item in (one for one in islice(pager.iter("*"), 100) if text_of(one) == str(number - 1)):
            hrefs = filter(None, (one.get("href") for one in (*item.iter("a"), *item.iterancestors("a"))))
            is_link = any(to_url(href, base=page.base_url) != page.url for href in hrefs)
            if CURRENT.search(item.get("class", "")) or item.get("aria-current") or not is_link:
                return True
    return False
