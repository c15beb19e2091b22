"""Reading a page through parsel's selectors. They wrap lxml elements, so the engine's own functions do the work."""

from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any

from parsel import Selector, SelectorList

from datapro.pages.embedded import assignments, parse_json
from datapro.pages.json_ld import linked_data
from datapro.pages.labels import find_label
from datapro.pages.states import page_states
from datapro.pages.tables import Grid, table_of
from datapro.pages.text import BLOCKS, UNREAD, Element, squeeze
from datapro.patterns.types.links import to_url
from datapro.wrappers.export.runtime.values import Splitter, between, nearest_before, plain_lines
from datapro.wrappers.extract import end_of_run


def base_url(page: Selector, url: str) -> str:
    """What relative links are resolved against."""
    return to_url(page.xpath("head/base/@href").get("").strip(), base=url) or url


def elements(nodes: Iterable[Selector]) -> list[Selector]:
    return [node for node in nodes if isinstance(node.root, Element)]


def results(nodes: Iterable[Selector]) -> list[Any]:
    """The number or boolean that an XPath gave."""
    return [node.root for node in nodes]


def raw_text(node: Element | str, omit: Container[Element] = ()) -> str:
    """The text that a reader sees in a node, with a NUL at each <br> and around each block."""
    parts: list[str] = []
    stack: list[Element | str] = [node] if isinstance(node, str) else [*reversed(node), node.text or ""]
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            parts.append(node)
        else:
            edge = "\0" if node.tag in BLOCKS else ""
            inside: list[Any] = [] if node.tag in UNREAD or node in omit else [*reversed(node), node.text or ""]
            stack += [node.tail or "", edge, *inside, edge]
    return "".join(parts)


def text_of(node: Element | str, omit: Container[Element] = ()) -> str:
    return squeeze(raw_text(node, omit).replace("\0", " "))


def texts(nodes: Iterable[Selector]) -> Iterator[str]:
    """The text of each node that has some."""
    return filter(None, (text_of(node.root) for node in nodes))


def texts_without(nodes: Iterable[Selector], css: str) -> Iterator[str]:
    """The text of each node, without that of the descendants that match."""
    return filter(None, (text_of(node.root, _omitted(node, css)) for node in nodes))


def _omitted(node: Selector, css: str) -> set[Element]:
    return {inner.root for inner in node.css(css)} if css and not isinstance(node.root, str) else set()


def attributes(nodes: Iterable[Selector], name: str) -> Iterator[str]:
    """An attribute of each node that has it."""
    return filter(None, (squeeze(_attribute(node, name)) for node in nodes))


def _attribute(node: Selector, name: str) -> str:
    return node.root if isinstance(node.root, str) else node.root.get(name, "")


def lines(nodes: Iterable[Selector], attr: str = "", omit: str = "", split: Splitter = plain_lines) -> Iterator[str]:
    """The lines of each node's text, or of an attribute."""
    for node in nodes:
        if attr or isinstance(node.root, str):
            yield from split(_attribute(node, attr))
        else:
            yield from filter(None, map(squeeze, raw_text(node.root, _omitted(node, omit)).split("\0")))


def scripts(nodes: Iterable[Selector]) -> Iterator[Selector]:
    for node in nodes:
        yield from [node] if isinstance(node.root, str) else node.css("script")


def json_in(nodes: Iterable[Selector], *, attr: str = "") -> list[Any]:
    """The JSON that each node holds."""
    return [parse_json(_raw(node, attr)) for node in nodes]


def assigned(nodes: Iterable[Selector], variable: str, *, attr: str = "") -> list[Any]:
    """What each script assigns to a variable."""
    found = []
    for node in nodes:
        text = _raw(node, attr)
        if isinstance(node.root, str):
            found.append(parse_json(text))
        elif variable in text:
            found.append(assignments(text).get(variable))
    return found


def _raw(node: Selector, attr: str) -> str:
    return _attribute(node, attr) if attr or isinstance(node.root, str) else node.root.text or ""


def json_ld(page: Selector) -> dict[str, list[dict[str, Any]]]:
    return linked_data(page.root)


def states_of(page: Selector) -> dict[str, list[Any]]:
    return page_states(page.root)


def labelled(scopes: Iterable[Selector], label: str) -> Iterator[Selector]:
    """What follows a label: the element that holds it, or else its text."""
    for scope in scopes:
        if found := find_label(scope.root, label):
            whole = len(found.elements) == 1 and text_of(found.elements[0]) == found.text
            yield Selector(root=found.elements[0] if whole else found.text, type="html")


def labelled_elements(scopes: Iterable[Selector], label: str) -> SelectorList[Selector]:
    """The elements that follow a label."""
    found = filter(None, (find_label(scope.root, label) for scope in scopes))
    return SelectorList(Selector(root=element, type="html") for each in found for element in each.elements)


class Tables:
    """The cells of a page's tables, by row and column."""

    def __init__(self) -> None:
        self._grids: dict[Element, Grid] = {}

    def cell(self, row: Selector, column: str | int) -> SelectorList[Selector]:
        table = table_of(row.root)
        if table is None:
            return SelectorList()
        if table not in self._grids:
            self._grids[table] = Grid(table)
        cell = self._grids[table].cell(row.root, column)
        return SelectorList([] if cell is None else [Selector(root=cell, type="html")])


def above(
    nodes: Iterable[Selector], rows: list[Selector], page: Selector, read: Callable[..., Iterable[Any]]
) -> list[list[Any]]:
    """For each row, the values of the nearest node above it that has any."""
    positions = {element: n for n, element in enumerate(page.root.iter())}
    placed = [(positions[node.root], values) for node in nodes if (values := list(read([node])))]
    return nearest_before([positions[row.root] for row in rows], placed)


def below(
    nodes: Iterable[Selector], rows: list[Selector], page: Selector, read: Callable[..., Iterable[Any]]
) -> list[list[Any]]:
    """For each row, the values of the nodes from it down to the next row."""
    if not rows:
        return []
    positions = {element: n for n, element in enumerate(page.root.iter())}
    starts = [row.root for row in rows]
    edges = [*(positions[start] for start in starts), end_of_run(starts, positions)]
    return between(edges, [(positions[node.root], list(read([node]))) for node in nodes])
