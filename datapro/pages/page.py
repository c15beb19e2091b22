"""One fetched page: its source, where it came from, and its parsed form."""

import gzip
import json
import os
import re
import zlib
from collections.abc import Mapping
from functools import cached_property
from numbers import Integral
from pathlib import Path
from types import MappingProxyType
from typing import Any
from urllib.parse import urljoin

from frostwork.encoding import autodetect_encoding
from lxml import etree
from w3lib.encoding import html_to_unicode, read_bom

from datapro.errors import DataProError
from datapro.pages.binary import binary_kind
from datapro.pages.implied_tags import close_implied_tags
from datapro.pages.text import Element

MAX_SIZE = 32_000_000  # bytes or characters; a parsed page takes ten to twenty times its size in memory
MAX_DEPTH = 2000  # nested elements; the parser gives up at 2,048, and real pages with unclosed tags pass 1,000

JSON_START = re.compile(r"""\s*(?:\)\]\}',?|while\(1\);|for ?\(;;\);)?\s*(?=[{\[])""")
_EARLY_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_TOO_DEEP = etree.XPath("boolean(" + "/*" * (MAX_DEPTH + 1) + ")")


class PageUnreadable(DataProError):
    """The content is not an HTML or JSON page, or is past a limit of size or depth."""


class Page:
    """An HTML or JSON page, parsed when first read.

    Bytes are decoded as a browser decodes them. `encoding` outranks everything but a byte-order mark.
    `url` is where the page came from: relative links are resolved against it.
    """

    def __init__(
        self,
        content: str | bytes,
        *,
        url: str | None = None,
        status: int | None = None,
        headers: Mapping[str, str] | None = None,
        encoding: str | None = None,
    ) -> None:
        if not isinstance(url, str | None) or not isinstance(status, Integral | None):
            raise PageUnreadable("A page's url is text and its status a whole number, such as 200. Convert them.")
        self._url = url
        self._status = status
        self._headers = MappingProxyType({str(name).lower(): str(value) for name, value in (headers or {}).items()})
        if not isinstance(content, str | bytes):
            raise PageUnreadable(
                f"A page is made from text or bytes, not from {type(content).__name__}. For a file, use Page.from_file."
            )
        if len(content) > MAX_SIZE:
            raise PageUnreadable(f"{self._name} is over the limit of {MAX_SIZE // 10**6} MB. Fetch it in parts.")
        wide = isinstance(content, bytes) and re.match(r"utf.?(16|32)", encoding or "", re.IGNORECASE)
        if not wide and (kind := binary_kind(content)):
            raise PageUnreadable(f"{self._name} is {kind}, not HTML or JSON. Give the page that holds the data.")
        if isinstance(content, bytes) and encoding and (wide or not read_bom(content)[0]):
            try:
                content = content.decode(encoding, "replace")
            except (LookupError, UnicodeError) as error:
                raise PageUnreadable(f"{encoding!r} is not a text encoding. Leave it out to detect one.") from error
        elif isinstance(content, bytes):
            _, content = html_to_unicode(self._headers.get("content-type"), content, url=url)
        self._text = content.removeprefix("\ufeff")

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], *, url: str | None = None, encoding: str | None = None) -> "Page":
        """A saved page, gzipped or not. Give `url` so that its relative links can be resolved."""
        try:
            with Path(path).open("rb") as file:
                zipped = file.peek(2).startswith(b"\x1f\x8b")
                body = gzip.GzipFile(fileobj=file).read(MAX_SIZE + 1) if zipped else file.read(MAX_SIZE + 1)
        except (OSError, EOFError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise PageUnreadable(f"Cannot read {path}: {cause}. Check the path, or save the page again.") from error
        # A script that saves a page's text writes UTF-8, and leaves the meta tag that names the old encoding.
        if not encoding and not body.isascii() and autodetect_encoding(body) == "UTF-8":
            encoding = "utf-8"
        try:
            return cls(body, url=url, encoding=encoding)
        except PageUnreadable as error:
            raise PageUnreadable(f"{path}: {error}") from error

    @property
    def url(self) -> str | None:
        return self._url

    @property
    def status(self) -> int | None:
        """The HTTP status, when known."""
        return self._status

    @property
    def headers(self) -> Mapping[str, str]:
        """The response headers, with names in lower case."""
        return self._headers

    @property
    def text(self) -> str:
        """The decoded source."""
        return self._text

    def __repr__(self) -> str:
        return f"<Page {self._name}, {len(self._text):,} characters>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Task runners copy their arguments, and a parsed tree cannot be copied that way.
        return _rebuild, (self._text, self._url, self._status, dict(self._headers))

    @property
    def _name(self) -> str:
        # The query and the user part of a URL may hold secrets.
        return re.sub(r"(?<=//)[^/]*@|[?#].*", "", self._url) if self._url else "The page"

    @cached_property
    def data(self) -> Any:
        """The value of a JSON reply; None for any other page."""
        start = JSON_START.match(self._text)
        if not start:
            return None
        try:
            return json.loads(self._text[start.end() :], strict=False)
        except RecursionError:
            raise self._too_deep() from None
        except ValueError:
            return None

    @cached_property
    def root(self) -> Element:
        """The HTML tree; an empty one for a JSON reply."""
        source = "" if self.data is not None else self._text
        # Browsers read on after a stray </html>, and the parser does not.
        source = _EARLY_END.sub("", source).replace("\0", "")
        root = _parse(source)
        if _TOO_DEEP(root) and _TOO_DEEP(root := _parse(close_implied_tags(source))):
            raise self._too_deep()
        return root

    @cached_property
    def base_url(self) -> str:
        """What relative links are resolved against."""
        base = self.root.find("head/base[@href]")
        try:
            return urljoin(self._url or "", "" if base is None else base.get("href", "").strip())
        except ValueError:
            return self._url or ""

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """Parsed scripts and table grids, shared by every rule that reads this page."""
        return {}

    def _too_deep(self) -> PageUnreadable:
        return PageUnreadable(f"{self._name} is nested past the limit of {MAX_DEPTH} levels. Give a simpler page.")


def _parse(source: str) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
    root = etree.fromstring(source.encode("utf-8", "replace"), parser) if source.strip() else None
    return etree.Element("html") if root is None else root


def _rebuild(text: str, url: str | None, status: int | None, headers: Mapping[str, str]) -> Page:
    return Page(text, url=url, status=status, headers=headers)
