"""Reading a page through BeautifulSoup. A node is a tag, or a string that an XPath or a label gave."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from bs4 import BeautifulSoup, Tag

from datapro.pages.embedded import assignments, parse_json
from datapro.pages.json_ld import things_by_type
from datapro.pages.states import states_by_name
from datapro.pages.text import Element, squeeze
from datapro.patterns.types.links import to_url
from datapro.wrappers.export.runtime.documents import parse_html, tidy
from datapro.wrappers.export.runtime.soup_text import leading_text, raw_text, text_of
from datapro.wrappers.export.runtime.values import Splitter, between, nearest_before, plain_lines

_NAMESPACES = {"re": "http://exslt.org/regular-expressions"}
Omit: TypeAlias = str | Callable[[Tag], list[Tag]]  # a selector, or a search that no selector of soup's can make


def parse_soup(text: str) -> BeautifulSoup:
    page = BeautifulSoup(tidy(text), "lxml", multi_valued_attributes=None)
    for tag in page.find_all("template"):
        tag.name = "noscript"  # its text is not read either, but `select` looks inside it
    return page


def base_url(page: BeautifulSoup, url: str) -> str:
    """What relative links are resolved against."""
    base = page.select_one(":root > head > base[href]")
    return (base and to_url(str(base["href"]).strip(), base=url)) or url


def select(tags: Iterable[Tag], css: str) -> list[Tag]:
    """Like `Tag.select` on each tag, but the tag itself may match too."""
    return [found for tag in tags for found in ([tag] if tag.css.match(css) else []) + tag.select(css)]


class XPath:
    """BeautifulSoup has no XPath, so this runs it on lxml's tree of the same page and gives back the soup's tags."""

    def __init__(self, page: Tag, text: str) -> None:
        root = parse_html(text)
        self._tags = dict(zip(root.iter(), page.find_all(True) or [page], strict=False))
        self._elements = {id(page): root} | {id(tag): element for element, tag in self._tags.items()}

    def __call__(self, tags: Iterable[Tag], path: str) -> list[Any]:
        found: list[Any] = []
        for tag in tags:
            element = self._elements.get(id(tag))
            result = tag if element is None else element.xpath(path, namespaces=_NAMESPACES)
            found += result if isinstance(result, list) else [result]
        return [self._tags[node] if isinstance(node, Element) else node for node in found]


def elements(nodes: Iterable[Any]) -> list[Tag]:
    return [node for node in nodes if isinstance(node, Tag)]


def texts(nodes: Iterable[Tag | str]) -> Iterator[str]:
    """The text of each node that has some."""
    return filter(None, map(text_of, nodes))


def texts_without(nodes: Iterable[Tag | str], omit: Omit) -> Iterator[str]:
    """The text of each node, without that of the descendants that match."""
    return filter(None, (text_of(node, _omitted(node, omit)) for node in nodes))


def _omitted(node: Tag | str, omit: Omit) -> set[int]:
    if isinstance(node, str) or not omit:
        return set()
    return {id(tag) for tag in (node.select(omit) if isinstance(omit, str) else omit(node))}


def attributes(nodes: Iterable[Tag | str], name: str) -> Iterator[str]:
    """An attribute of each node that has it."""
    return filter(None, (squeeze(_attribute(node, name)) for node in nodes))


def _attribute(node: Tag | str, name: str) -> str:
    return node if isinstance(node, str) else str(node.get(name, ""))


def lines(nodes: Iterable[Tag | str], attr: str = "", omit: Omit = "", split: Splitter = plain_lines) -> Iterator[str]:
    """The lines of each node's text, or of an attribute."""
    for node in nodes:
        if attr or isinstance(node, str):
            yield from split(_attribute(node, attr))
        else:
            yield from filter(None, map(squeeze, raw_text(node, _omitted(node, omit)).split("\0")))


def scripts(nodes: Iterable[Tag | str]) -> Iterator[Tag | str]:
    for node in nodes:
        yield from [node] if isinstance(node, str) else select([node], "script")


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


def states_of(page: Tag) -> dict[str, list[Any]]:
    return states_by_name((str(script.get("id", "")), script.get_text()) for script in page.select("script"))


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
