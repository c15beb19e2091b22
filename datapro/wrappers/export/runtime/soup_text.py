"""`datapro.pages.text` for BeautifulSoup's tree. Differential tests hold the two together."""

from collections.abc import Container, Iterable
from itertools import takewhile

from bs4 import Comment, Tag
from bs4.element import PageElement

from datapro.pages.text import BLOCKS, UNREAD, squeeze


def raw_text(node: PageElement | str, omit: Container[int] = ()) -> str:
    """The text that a reader sees in a node, with a NUL at each <br> and around each block."""
    parts: list[str] = []
    stack: list[PageElement | str] = [*reversed(node.contents)] if isinstance(node, Tag) else [node]
    while stack:
        node = stack.pop()
        if isinstance(node, Tag):
            edge = "\0" if node.name in BLOCKS else ""
            inside = [] if node.name in UNREAD or id(node) in omit else node.contents
            stack += [edge, *reversed(inside), edge]
        elif not isinstance(node, Comment):
            parts.append(str(node))
    return "".join(parts)


def text_of(node: Tag | str, omit: Container[int] = ()) -> str:
    return squeeze(raw_text(node, omit).replace("\0", " "))


def leading_text(nodes: Iterable[PageElement]) -> str:
    """The text among the nodes up to the first tag, without comments."""
    run = takewhile(lambda node: not isinstance(node, Tag), nodes)
    return "".join(str(node) for node in run if not isinstance(node, Comment))
