"""From a reply's bytes to its text, its JSON value or its lxml tree."""

import json
from typing import Any
from urllib.parse import urljoin

from lxml import etree

from datapro.pages.page import _EARLY_END, _JSON_START
from datapro.pages.text import Element


def source_of(body: bytes, response: Any) -> str:
    """The page's text. Bytes that are sound UTF-8 are read so, whatever the server says."""
    try:
        return body.decode() if b"\x1b" not in body else str(response.text)  # ISO 2022 passes for UTF-8
    except UnicodeDecodeError:
        return str(response.text)


def parse_reply(text: str) -> Any:
    """The value of a JSON reply; None for any other page."""
    text = text.removeprefix("\ufeff")
    start = _JSON_START.match(text)
    try:
        return json.loads(text[start.end() :], strict=False) if start else None
    except ValueError:
        return None


def tidy(text: str) -> bytes:
    """The source as the parser needs it: browsers read on after a stray </html>, and lxml does not."""
    return _EARLY_END.sub("", text.removeprefix("\ufeff")).replace("\0", "").encode("utf-8", "replace")


def parse_tree(text: str) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(tidy(text) or b"<html/>", parser)
    return etree.Element("html") if root is None else root


def join_base(url: str, href: str) -> str:
    try:
        return urljoin(url, href.strip())
    except ValueError:
        return url
