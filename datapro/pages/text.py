"""The text of an element as a reader sees it: in lines, without scripts, with white space collapsed."""

import html
import re
import unicodedata
from collections.abc import Container
from typing import TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element

BLOCKS = frozenset(
    {"address", "article", "aside", "blockquote", "body", "br", "caption", "center", "dd", "details", "div", "dl"}
    | {"dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header"}
    | {"hr", "legend", "li", "main", "nav", "ol", "option", "p", "pre", "section", "summary", "table", "tbody"}
    | {"td", "tfoot", "th", "thead", "title", "tr", "ul"}
)
MAX_TEXT = 30_000  # characters; an element with more is a part of the page, not a value
UNREAD = frozenset({"script", "style", "template", "noscript", "svg", "iframe"})

_BREAK = "\0"  # never in a parsed page
_TAG = re.compile(r"</?([a-zA-Z][a-zA-Z0-9]*)(?:\s[^<>]*)?/?>")
_ENTITY = re.compile(r"&(?:#\d+|#x[\da-fA-F]+|[a-zA-Z]\w+);")


def squeeze(text: str) -> str:
    """The text with each run of white space as one space, and none at its ends."""
    return " ".join(text.split())


def squash(text: str) -> str:
    """A text without what scrapers and pages disagree about: spacing, and compatibility forms such as ligatures."""
    return "".join((text if text.isascii() else unicodedata.normalize("NFKC", text)).split())


def text_of(element: Element, omit: Container[Element] = ()) -> str:
    """All the text inside an element, on one line."""
    if not len(element):
        return " ".join((element.text or "").split())
    return " ".join(_marked(element, omit).replace(_BREAK, " ").split())


def lines_of(element: Element, omit: Container[Element] = ()) -> list[str]:
    """The text inside an element, parted at each <br> and block."""
    return [line for part in _marked(element, omit).split(_BREAK) if (line := squeeze(part))]


def has_markup(text: str) -> bool:
    return ("<" in text and bool(_TAG.search(text))) or ("&" in text and bool(_ENTITY.search(text)))


def markup_lines(text: str) -> list[str]:
    """The lines of a string that holds HTML or line breaks, as JSON values and attributes often do."""
    for _ in range(2):  # templates often escape twice
        if has_markup(text):
            text = _TAG.sub(lambda tag: "\n" if tag[1].lower() in BLOCKS else "", text)
            text = _ENTITY.sub(lambda entity: html.unescape(entity[0][:40]), text)
    return [line for part in text.split("\n") if (line := squeeze(part))]


def _marked(element: Element, omit: Container[Element]) -> str:
    parts = [element.text or ""]
    stack = [(iter(element), "")]
    while stack:
        children, closing = stack[-1]
        for child in children:
            edge = _BREAK if child.tag in BLOCKS else ""
            after = edge + (child.tail or "")
            if child.tag not in UNREAD and child not in omit:
                parts.append(edge + (child.text or ""))
                if len(child):
                    stack.append((iter(child), after))
                    break
            parts.append(after)
        else:
            parts.append(closing)
            stack.pop()
    return "".join(parts)
