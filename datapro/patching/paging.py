"""A scraper's link to the next page. No value of it is known from before, so the page's own marks decide."""

import re
from collections.abc import Iterator
from itertools import islice

from datapro.pages.page import Page
from datapro.pages.paging import ARROWS, CURRENT, NAMED_NEXT, SAYS_NEXT, links_onward, next_links
from datapro.pages.text import Element, text_of
from datapro.patching.candidates import Selection
from datapro.wrappers.induction.selectors import NAMED, PLAIN, steps_of


def next_page(page: Page) -> str | None:
    return next(iter(next_pages(page)), None)


def next_pages(page: Page) -> list[str]:
    addresses = links_onward(page)
    return [addresses[link] for link in next_links(page)]


def last_page(page: Page) -> str | None:
    """The highest page that is linked by its number."""
    links = [(text_of(link), url) for link, url in links_onward(page).items()]
    form = re.sub(r"\d+", "", next_page(page) or "")
    pages = [(int(text), url) for text, url in links if text.isdecimal() and re.sub(r"\d+", "", url) == form]
    return max(pages)[1] if pages else None


def is_telling(target: Selection) -> bool:
    """Whether a selector goes by a mark. One that goes by position takes another link on the last page."""
    return bool(NAMED_NEXT.search(target.css))


def pager_targets(link: Element) -> Iterator[Selection]:
    """The marks of a link that induction has no selector for: its title, its text, and the page number before it."""
    if link.tag != "a":
        return
    for name in ("title", "aria-label"):
        if found := NAMED_NEXT.search(link.get(name, "")):
            yield Selection(NAMED + 0.3, f'a[{name}*="{found[0]}"]', [link])
    outers = [step.css for outer in islice(link.iterancestors(), 4) for step in steps_of(outer) if step.cost < PLAIN]
    says = SAYS_NEXT.fullmatch(text := text_of(link))
    own = [(PLAIN - 0.6, f'a:contains("{says[1] if says else text}")')] if says or text in ARROWS else []
    for item, inner in ((link, ""), (link.getparent(), " a")):
        before = None if item is None else next(item.itersiblings("*", preceding=True), None)
        marks = [name for name in (before.get("class", "").split() if before is not None else ()) if name.isalpha()]
        own += [
            (PLAIN, f".{mark} + {item.tag!s}{inner}") for mark in marks if CURRENT.search(mark) and item is not None
        ]
        if before is not None and before.tag in ("b", "strong") and text_of(before).isdecimal() and not inner:
            own.append((PLAIN + 0.2, f"{before.tag!s} + a"))
    for cost, css in own:
        yield from (Selection(cost + 0.1 * n, f"{outer} {css}", [link]) for n, outer in enumerate(outers))
        yield Selection(cost + 1.0, css, [link])
