"""The link to the next page. No value of it is known from before, so it is told by how the page marks it."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from urllib.parse import urldefrag, urlsplit

from datapro.pages.page import Page
from datapro.pages.text import Element, text_of
from datapro.patching.candidates import Selection
from datapro.patterns.types.links import to_url
from datapro.wrappers.induction.selectors import NAMED, PLAIN, steps_of

_NEXT = "next|older|weiter|nächste|suivante?|siguiente|próxim[ao]|successiv[ao]|volgende|nästa|далее|след|次|下一"
_NAMED_NEXT = re.compile(rf"(?i:(?<![a-z])(?:{_NEXT})(?![a-z]))|Next")
_SAYS_NEXT = re.compile(rf"\W*((?:{_NEXT})\w*)(?: \w+)?\W*", re.IGNORECASE)
_ARROWS = (">", "›", "→", "❯", "⟩", "»", ">>")  # the double ones may lead to the last page, so they come last
_CURRENT = re.compile(r"(?i)(?<!non)(?<!un)(?<!in)(?:current|active|selected)")
_NAMING = ("rel", "class", "id", "title", "aria-label")
_PAGER_HEIGHT = 3  # ancestors of a page's number, one of which holds the others


def next_page(page: Page) -> str | None:
    return next(iter(next_pages(page)), None)


def next_pages(page: Page) -> list[str]:
    """The addresses that the page marks so, that with the most marks first. Several may lead to the same page."""
    links = {link: url for link in page.root.iter("a", "link") if (url := _onward(link, page))}
    numbered = {link: int(text) for link in links if (text := text_of(link)).isdecimal() and len(text) < 7}
    counted = {links[link] for link, number in numbered.items() if _follows_current(link, number)}
    named = [{url for one, url in links.items() if one.tag == tag and _is_named_next(one)} for tag in ("a", "link")]
    arrows = [{url for link, url in links.items() if text_of(link) == arrow} for arrow in _ARROWS]
    marks = [urls for urls in (named[0], counted, *arrows[:-2], named[1]) if len(urls) == 1]
    votes = Counter(url for urls in marks or [urls for urls in arrows if len(urls) == 1][:1] for url in urls)
    return [url for url, _ in votes.most_common()]


def last_page(page: Page) -> str | None:
    """The highest page that is linked by its number."""
    links = [(text_of(link), url) for link in page.root.iter("a") if (url := _onward(link, page))]
    form = re.sub(r"\d+", "", next_page(page) or "")
    pages = [(int(text), url) for text, url in links if text.isdecimal() and re.sub(r"\d+", "", url) == form]
    return max(pages)[1] if pages else None


def is_telling(target: Selection) -> bool:
    """Whether a selector goes by a mark. One that goes by position takes another link on the last page."""
    return bool(_NAMED_NEXT.search(target.css))


def pager_targets(link: Element) -> Iterator[Selection]:
    """The marks of a link that induction has no selector for: its title, its text, and the page number before it."""
    if link.tag != "a":
        return
    for name in ("title", "aria-label"):
        if found := _NAMED_NEXT.search(link.get(name, "")):
            yield Selection(NAMED + 0.3, f'a[{name}*="{found[0]}"]', [link])
    outers = [step.css for outer in islice(link.iterancestors(), 4) for step in steps_of(outer) if step.cost < PLAIN]
    says = _SAYS_NEXT.fullmatch(text := text_of(link))
    own = [(PLAIN - 0.6, f'a:contains("{says[1] if says else text}")')] if says or text in _ARROWS else []
    for item, inner in ((link, ""), (link.getparent(), " a")):
        before = None if item is None else next(item.itersiblings("*", preceding=True), None)
        marks = [name for name in (before.get("class", "").split() if before is not None else ()) if name.isalpha()]
        own += [
            (PLAIN, f".{mark} + {item.tag!s}{inner}") for mark in marks if _CURRENT.search(mark) and item is not None
        ]
    for cost, css in own:
        yield from (Selection(cost + 0.1 * n, f"{outer} {css}", [link]) for n, outer in enumerate(outers))
        yield Selection(cost + 1.0, css, [link])


def _onward(link: Element, page: Page) -> str | None:
    href = link.get("href", "").strip()
    url = to_url(href, base=page.base_url) if href and not href.startswith("#") else None
    is_onward = url and urldefrag(url).url != page.url and urlsplit(url).netloc == urlsplit(page.base_url).netloc
    return url if is_onward and re.search(r"\d|cursor|after", href) else None


def _is_named_next(link: Element) -> bool:
    parent = link.getparent()
    marked = [link, *link[:2], *([parent] if parent is not None and len(parent) == 1 else [])]
    names = (element.get(name, "") for element in marked for name in _NAMING)
    return any(len(name) < 80 and _NAMED_NEXT.search(name) for name in names) or bool(
        _SAYS_NEXT.fullmatch(text_of(link))
    )


def _follows_current(link: Element, number: int) -> bool:
    """The page that is shown is the number in the pager that is marked, or that is no link."""
    for pager in islice(link.iterancestors(), _PAGER_HEIGHT):
        for item in (one for one in islice(pager.iter("*"), 100) if text_of(one) == str(number - 1)):
            is_link = any(one.get("href") for one in (*item.iter("a"), *item.iterancestors("a")))
            if _CURRENT.search(item.get("class", "")) or item.get("aria-current") or not is_link:
                return True
    return False
