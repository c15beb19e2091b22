"""The links of a row that may lead to its item's own page."""

from collections.abc import Iterator, Sequence
from typing import Any

from datapro.pages.embedded import objects_in
from datapro.pages.page import Page
from datapro.pages.text import Element, squash, text_of
from datapro.patterns.types.links import is_link, to_url
from datapro.records import Record, cell_values

_SHORTEST_VALUE = 4  # a shorter value is in a link's words by chance


def links_to_try(row: Any, page: Page, example: Record, other_rows: Sequence[Any]) -> list[str]:
    """The likeliest first: one that the example has, then one whose words it has. Other rows have other links."""
    holders = {parent for other in other_rows if isinstance(other, Element) for parent in other.iterancestors()}
    while isinstance(row, Element) and (parent := row.getparent()) is not None and parent not in holders:
        row = parent  # the fields that were found may all stand in one part of the item
    shared = {link for other in other_rows for link, _ in _links(other, page)}
    values = {squash(text) for cell in example.values() for text in cell_values(cell, as_written=True)}

    def doubt(found: tuple[str, str]) -> tuple[bool, bool, bool]:
        link, words = found
        is_named = words in values or any(len(value) >= _SHORTEST_VALUE and value in words for value in values)
        return link not in values, link in shared, not is_named

    return list(dict.fromkeys(link for link, _ in sorted(_links(row, page), key=doubt)))


def _links(row: Any, page: Page) -> Iterator[tuple[str, str]]:
    """Each with its words."""
    if isinstance(row, Element):
        written = [(anchor.get("href", "").strip(), squash(text_of(anchor))) for anchor in row.iter("a")]
    else:
        texts = (value for one in objects_in(row) for value in one.values() if isinstance(value, str))
        written = [(text, "") for text in texts if is_link(text)]
    for text, words in written:
        if text and not text.startswith("#") and (link := to_url(text, base=page.base_url)):
            yield link, words
