"""`datapro.pages.text` for BeautifulSoup's tree. Differential tests hold the two together."""

from collections.abc import Iterable
from itertools import takewhile

from bs4.element import PageElement, PreformattedString, Tag

from datapro.pages.text import BLOCKS, UNREAD, squeeze


def text_of(tag: Tag, omit: Iterable[Tag] = ()) -> str:
    """All the text inside a tag, on one line."""
    return " ".join(lines_of(tag, omit))


def lines_of(tag: Tag, omit: Iterable[Tag] = ()) -> list[str]:
    """The text inside a tag, without scripts and comments, parted at each <br> and block."""
    omitted = {id(inner) for inner in omit}  # tags compare by content
    parts: list[str] = []
    stack: list[PageElement | str] = [*reversed(tag.contents)]
    while stack:
        node = stack.pop()
        if isinstance(node, Tag):
            edge = "\0" if node.name in BLOCKS else ""
            inside = [] if node.name in UNREAD or id(node) in omitted else node.contents
            stack += [edge, *reversed(inside), edge]
        elif not isinstance(node, PreformattedString):
            parts.append(str(node))
    return [line for part in "".join(parts).split("\0") if (line := squeeze(part))]


def leading_text(nodes: Iterable[PageElement]) -> str:
    """The text among the nodes up to the first tag, without comments."""
    run = takewhile(lambda node: not isinstance(node, Tag), nodes)
    return "".join(str(node) for node in run if not isinstance(node, PreformattedString))
