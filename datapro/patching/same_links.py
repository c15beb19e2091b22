"""Links and pictures whose addresses have changed, told by what the scraper read them from and by whose they are.

Repair doubts these, as a page offers each in several forms. The scraper's own call says which form it wants.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from datapro.maintenance.result import Candidate
from datapro.pages.page import Page
from datapro.pages.text import Element, text_of
from datapro.patching.mentions import bare
from datapro.patterns.types.links import to_url
from datapro.records import cell_values
from datapro.wrappers.extract import first_element, read_column

_TOKEN = re.compile(r"[^\W_]{5,}")
_ADDRESS = re.compile(r"href|src|data-[\w-]*(?:src|url|image|original)")
_FEWEST, _NEARLY_ALL = 3, 0.9  # items, and their share, that must show a link to be theirs

Unit = tuple[int, int | None]


def read_from(link: str, page: Page) -> set[tuple[str, str]]:
    """The tags and attributes that hold a link."""
    pairs = ((element, name, value) for element in page.root.iter("*") for name, value in element.items())
    tail = link[-3:]
    return {
        (str(e.tag), name)
        for e, name, value in pairs
        if tail in value and to_url(value.strip(), base=page.base_url) == link
    }


def same_links(
    candidates: Sequence[Candidate],
    pages: Sequence[Page],
    rows: Mapping[Unit, object],
    known: Mapping[Unit, list[str]],
    titles: Mapping[Unit, list[str]],
    old_holders: set[tuple[str, str]],
) -> dict[Unit, list[str]] | None:
    """The values of repair's best candidate that are each item's own, and that stand in the same kind of place."""
    found = []
    for candidate in candidates:
        rule = candidate.keys
        cells = {unit: cell_values(read_column(rule, [row], pages[unit[0]])[0]) for unit, row in rows.items()}
        elements = {unit: first_element(rule, row, pages[unit[0]]) for unit, row in rows.items()}
        is_own = len(set(map(tuple, cells.values()))) >= _NEARLY_ALL * len(cells)  # and no placeholder
        is_alike = any((attribute == "href") == (rule.attr == "href") for _, attribute in old_holders)
        is_plain = rule.attr and _ADDRESS.fullmatch(rule.attr) and not rule.where
        if is_plain and is_own and is_alike and (_name_the_same_files(known, cells) or _are_titled(elements, titles)):
            tags = {str(element.tag) for element in elements.values() if element is not None}
            found.append((not all((tag, rule.attr) in old_holders for tag in tags), cells))
    return min(found, key=lambda pair: pair[0])[1] if found else None


def _name_the_same_files(old: Mapping[Unit, list[str]], new: Mapping[Unit, list[str]]) -> bool:
    """Whether each item's address keeps a word or number that no other item's had."""
    tokens = {unit: set(_TOKEN.findall(" ".join(cell))) for unit, cell in old.items() if cell}
    counts = Counter(token for own in tokens.values() for token in own)
    rare = {unit: {token for token in own if counts[token] == 1} for unit, own in tokens.items()}
    telling = {unit: own for unit, own in rare.items() if own}
    kept = sum(not own.isdisjoint(_TOKEN.findall(" ".join(new.get(unit, [])))) for unit, own in telling.items())
    return kept >= max(_FEWEST, _NEARLY_ALL * len(telling), len(tokens) / 2)


def _are_titled(elements: Mapping[Unit, Element | None], titles: Mapping[Unit, list[str]]) -> bool:
    """Whether each is the link that has its item's title, or the picture that is called so."""

    def is_titled(element: Element | None, titles: Sequence[str]) -> bool:
        inner = () if element is None else element.iter("*")
        words = bare(" ".join(f"{text_of(one)} {one.get('alt', '')} {one.get('title', '')}" for one in inner))
        return any(title in words for title in filter(None, map(bare, titles)))

    titled = sum(is_titled(element, titles[unit]) for unit, element in elements.items())
    return titled >= max(_FEWEST, _NEARLY_ALL * len(elements))
