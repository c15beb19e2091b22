"""Reading a page through BeautifulSoup. A node is a tag, or a string that an XPath or a label gave."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from bs4 import BeautifulSoup
from bs4.element import Tag

from datapro.pages.embedded import assignments, parse_json, things_by_type
from datapro.pages.text import Element, squeeze
from datapro.wrappers.export.runtime.documents import join_base, parse_tree, tidy
from datapro.wrappers.export.runtime.soup_text import leading_text, lines_of, text_of
from datapro.wrappers.export.runtime.values import between, nearest_before, plain_lines


def parse_html(text: str) -> BeautifulSoup:
    return BeautifulSoup(tidy(text).decode(), "lxml", multi_valued_attributes=None)


def base_url(page: Tag, url: str) -> str:
    """What relative links are resolved against."""
    base = page.select_one("html > head > base[href]")
    return join_base(url, str(base["href"]) if base else "")


def select(tags: Iterable[Tag], css: str) -> list[Tag]:
    """Like `Tag.select` on each tag, but the tag itself may match too."""
    return [found for tag in tags for found in ([tag] if tag.css.match(css) else []) + tag.select(css)]


class XPath:
    """BeautifulSoup has no XPath, so this runs it on lxml's tree of the same page and gives back the soup's tags."""

    def __init__(self, page: Tag, text: str) -> None:
        root = parse_tree(text)
        self._tags = dict(zip(root.iter(), page.find_all(True) or [page], strict=False))
        self._elements = {id(page): root} | {id(tag): element for element, tag in self._tags.items()}

    def __call__(self, tags: Iterable[Tag], path: str) -> list[Any]:
        found: list[Any] = []
        for tag in tags:
            result = self._elements[id(tag)].xpath(path, namespaces={"re": "http://exslt.org/regular-expressions"})
            found += result if isinstance(result, list) else [result]
        return [self._tags[node] if isinstance(node, Element) else node for node in found]


def elements(nodes: Iterable[Any]) -> list[Tag]:
    return [node for node in nodes if isinstance(node, Tag)]


def children(tag: Tag) -> list[Tag]:
    return tag.find_all(True, recursive=False)


def texts(nodes: Iterable[Tag | str], *, omit: Callable[[Tag], list[Tag]] | None = None) -> Iterator[str]:
    """The text of each node that has some."""
    for node in nodes:
        if text := squeeze(node) if isinstance(node, str) else text_of(node, omit(node) if omit else ()):
            yield text


def attributes(nodes: Iterable[Tag | str], name: str) -> Iterator[str]:
    """An attribute of each node that has it."""
    return filter(None, (squeeze(_attribute(node, name)) for node in nodes))


def _attribute(node: Tag | str, name: str) -> str:
    return node if isinstance(node, str) else str(node.get(name, ""))


def lines(
    nodes: Iterable[Tag | str],
    *,
    attr: str = "",
    omit: Callable[[Tag], list[Tag]] | None = None,
    split: Callable[[str], list[str]] = plain_lines,
) -> Iterator[str]:
    """The lines of each node's text, or of an attribute."""
    for node in nodes:
        if attr or isinstance(node, str):
            yield from split(_attribute(node, attr))
        else:
            yield from lines_of(node, omit(node) if omit else ())


def json_in(nodes: Iterable[Tag | str], *, attr: str = "") -> list[Any]:
    """The JSON that each node holds."""
    return [parse_json(_raw(node, attr)) for node in nodes]


def assigned(nodes: Iterable[Tag | str], variable: str, *, attr: str = "") -> list[Any]:
    """What each script assigns to a variable."""
    found = []
    for node in nodes:
        text = _raw(node, attr)
        if isinstance(node, str):
            found.append(parse_json(text))
        elif variable in text:
            found.append(assignments(text).get(variable))
    return found


def _raw(node: Tag | str, attr: str) -> str:
    return _attribute(node, attr) if attr or isinstance(node, str) else leading_text(node.contents)


def json_ld(page: Tag) -> dict[str, list[dict[str, Any]]]:
    return things_by_type(script.get_text() for script in page.select('script[type*="ld+json" i]'))


def above(nodes: Iterable[Tag], rows: list[Tag], page: Tag, read: Callable[..., Iterable[Any]]) -> list[list[Any]]:
    """For each row, the values of the nearest tag above it that has any."""
    positions = _positions(page)
    placed = [(positions[id(node)], values) for node in nodes if (values := list(read([node])))]
    return nearest_before([positions[id(row)] for row in rows], placed)


def below(nodes: Iterable[Tag], rows: list[Tag], page: Tag, read: Callable[..., Iterable[Any]]) -> list[list[Any]]:
    """For each row, the values of the tags from it down to the next row."""
    if not rows:
        return []
    positions = _positions(page)
    # The last row ends with the tag that holds all the rows, so that it does not take in the footer.
    around = {id(parent) for parent in rows[0].parents}
    holder = next((parent for parent in rows[-1].parents if id(parent) in around), page)
    end = positions[id(holder)] + len(holder.find_all(True)) + 1
    edges = [*(positions[id(row)] for row in rows), end]
    return between(edges, [(positions[id(node)], list(read([node]))) for node in nodes])


def _positions(page: Tag) -> dict[int, int]:
    return {id(tag): n for n, tag in enumerate([page, *page.find_all(True)])}
