"""From a page's text to its JSON value or its lxml tree."""

import json
import re
from typing import Any

from lxml import etree

from datapro.pages.page import JSON_START
from datapro.pages.text import Element


def parse_reply(text: str) -> Any:
    """The value of a JSON reply; None for any other page."""
    text = text.removeprefix("\ufeff")
    start = JSON_START.match(text)
    try:
        return json.loads(text[start.end() :], strict=False) if start else None
    except ValueError:
        return None


def tidy(text: str) -> str:
    """Browsers read on after a stray </html>, and lxml does not."""
    return re.sub(r"(?i)</(body|html)\s*>|\0", "", text)


def parse_html(text: str) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    root = etree.HTML(tidy(text).encode(errors="replace"), parser)
    return etree.Element("html") if root is None else root
