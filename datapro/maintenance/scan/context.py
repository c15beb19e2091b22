"""An element's context: its ancestors' names, the words before it, and the part of the page that it is in."""

import re
from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from lxml import etree

from datapro.maintenance.scan.similarity import TOO_SHORT
from datapro.pages.lookups import positions_of
from datapro.pages.page import Page
from datapro.pages.text import Element
from datapro.wrappers.induction.locations import element_names
from datapro.wrappers.induction.page_index import PageIndex
from datapro.wrappers.induction.selectors import steps_of, vocabulary, words_of

_ASIDE_TAGS = frozenset({"nav", "footer", "aside", "button", "select", "dialog"})
_ASIDE_WORDS = vocabulary(
    "nav navigation navbar menu footer sidebar aside related recommended recommendations similar comment comments "
    "breadcrumb breadcrumbs share social newsletter promo banner advert cookie modal carousel popular "
    "trending pagination"
)
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
_HIDDEN_CLASS = re.compile(r"(?:^|\s)(?:hidden|hide|sr-only|visually-?hidden|screen-reader-text|d-none)(?:\s|$)")
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_LINKS_AN_ITEM: Any = etree.XPath("boolean((.//a[.//img or .//h2 or .//h3] | (.//h2 | .//h3 | .//h4)/a)/@href)")
_NEAR = 3  # ancestors whose names still describe the element itself
_FAR = 9  # ancestors whose names are read at all
_SIBLINGS_BEFORE = 3  # searched for a label, past empty ones such as icons
_LONGEST_LABEL = 60  # characters; a longer text before a value is prose
_NAME_LENGTH = 200  # characters of a text that are searched for the site's name


class Region(NamedTuple):
    """The part of the page that an element is in, going by its ancestors."""

    aside: bool = False
    main: bool = False
    hidden: bool = False
    heading: str = ""


class Surroundings:
    """The context of one page's elements, cached."""

    def __init__(self, page_index: PageIndex) -> None:
        self._page_index = page_index
        self._regions: dict[Element, Region] = {}
        self._cards: dict[Element, bool] = {}

    @classmethod
    def of(cls, pages: Iterable[Page]) -> dict[Element, "Surroundings"]:
        """Those of each page, by its root."""
        return {page.root: cls(PageIndex.of(page)) for page in pages}

    @cached_property
    def title(self) -> str:
        """The page's title and first heading, squashed and in lower case."""
        found = (next(self._page_index.page.root.iter(tag), None) for tag in ("title", "h1"))
        return "\n".join(self._page_index.squashed(element) for element in found if element is not None).lower()

    @cached_property
    def site_names(self) -> list[str]:
        """What the site calls itself, as `letters_of` gives it."""
        page = self._page_index.page
        metas = (meta for meta in page.root.iter("meta") if meta.get("property") == "og:site_name")
        host = re.match(r"\w+://(?:www\.)?([\w-]+)", page.url or "")
        names = [*(meta.get("content", "") for meta in metas), host[1] if host else ""]
        return [letters for name in names if len(letters := letters_of(name)) > TOO_SHORT]

    def position(self, element: Element) -> float:
        """How far down the page it is, from 0 to 1."""
        positions = positions_of(self._page_index.page)
        return positions.get(element, 0) / len(positions)

    def region(self, element: Element) -> Region:
        chain, region = [], Region()
        for node in (element, *element.iterancestors()):
            if node in self._regions:
                region = self._regions[node]
                break
            chain.append(node)
        for node in reversed(chain):
            region = self._regions[node] = self._within(region, node)
        return region

    def _within(self, outer: Region, node: Element) -> Region:
        main = node.tag in ("main", "article")
        # Themes put words such as `with-sidebar` on the wrappers of the whole page.
        is_wrapper = node.tag in ("html", "body") or node in self._page_index.titled
        part = not (is_wrapper or self._page_index.is_too_long(node))
        aside = node.tag in _ASIDE_TAGS or any(_ASIDE_WORDS & words_of(name) for name in element_names(node))
        hidden = (
            node.get("hidden") is not None
            or bool(_HIDDEN_STYLE.search(node.get("style", "")))
            or bool(_HIDDEN_CLASS.search(node.get("class", "")))
        )
        return Region(
            aside=(outer.aside and node.tag != "main") or (aside and part),
            main=outer.main or main,
            hidden=outer.hidden or hidden,
            heading=str(node.tag) if node.tag in _HEADINGS else outer.heading,
        )

    def is_in_teaser(self, element: Element) -> bool:
        """Whether it is in one of several linked cards, such as those of related items."""
        for card in islice(element.iterancestors(), _FAR):
            if card in self._page_index.titled:
                break
            if card not in self._cards:
                self._cards[card] = _is_card(card)
            if self._cards[card]:
                return True
        return False

    def words_before(self, element: Element) -> str:
        """The short text just before an element, which may be its label or its heading."""
        for node in (element, *list(element.iterancestors())[:_NEAR]):
            previous, parent = node.getprevious(), node.getparent()
            for _ in range(_SIBLINGS_BEFORE):
                if previous is None:
                    break
                if text := (previous.tail or "").strip() or self._page_index.text(previous):
                    return text if len(text) <= _LONGEST_LABEL else ""
                previous = previous.getprevious()
            if parent is not None and (text := (parent.text or "").strip()):
                return text if len(text) <= _LONGEST_LABEL else ""
        return ""


def _is_card(element: Element) -> bool:
    kind = steps_of(element)[:2]
    beside = (one for one in (element.getprevious(), element.getnext()) if one is not None)
    return bool(_LINKS_AN_ITEM(element)) and any(steps_of(one)[:2] == kind and _LINKS_AN_ITEM(one) for one in beside)


def outer_names(element: Element) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names of an element's nearest ancestors, and of those further up."""
    near: list[str] = []
    far: list[str] = []
    for height, ancestor in enumerate(element.iterancestors()):
        if height >= _FAR or ancestor.tag == "body":
            break
        (near if height < _NEAR else far).extend(element_names(ancestor))
    return tuple(near), tuple(far)


def letters_of(text: str) -> str:
    return re.sub(r"\W+", "", text[:_NAME_LENGTH].lower())
