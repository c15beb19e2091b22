"""Sitemaps in each form that sitemaps.org allows: XML, an index, a feed or plain text, gzipped or not."""

import io
import re
from typing import NamedTuple

from lxml import etree

from datapro.errors import DataProError
from datapro.sources.compression import DAMAGE, decompressed
from datapro.urls.parse import absolute, shown_url

MAX_BYTES = 52_428_800  # the protocol's own limit, after decompression

_NAMED_IN_ROBOTS = re.compile(r"^[ \t]*sitemap[ \t]*:[ \t]*(\S+)", re.IGNORECASE | re.MULTILINE)
_PAGE_LOCATIONS = "/*/*[local-name()='url']/*[local-name()='loc']/text() | /rss/channel/item/link/text()"
_ENTRY_LINKS = "/*/*[local-name()='entry']/*[local-name()='link'][not(@rel) or @rel='alternate']/@href"
_SITEMAP_LOCATIONS = "/*/*[local-name()='sitemap']/*[local-name()='loc']/text()"


class Sitemap(NamedTuple):
    pages: list[str]
    sitemaps: list[str]


def read_sitemap(body: bytes, url: str) -> Sitemap:
    """The pages and the further sitemaps that a file lists. A robots.txt counts as an index."""
    body = _unzipped(body, url).removeprefix(b"\xef\xbb\xbf").strip()
    if body.startswith(b"<"):
        # Real sitemaps have stray bytes and bare ampersands. Entities stay unread: they could name local files.
        parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True)
        if b"<![CDATA[" not in body:
            body = re.sub(rb"&(?!#?\w+;)", b"&amp;", body)
        try:
            root = etree.fromstring(body, parser)
        except etree.XMLSyntaxError:
            root = None
        pages, sitemaps = (
            ([], []) if root is None else map(root.xpath, (f"{_PAGE_LOCATIONS} | {_ENTRY_LINKS}", _SITEMAP_LOCATIONS))
        )
        known = root is not None and str(root.tag).endswith(("urlset", "sitemapindex"))
    else:
        text = body.decode(errors="replace")
        pages = [line for line in text.splitlines() if line.lstrip().startswith(("http://", "https://"))]
        sitemaps, known = _NAMED_IN_ROBOTS.findall(text), False
    if not (pages or sitemaps or known):
        raise DataProError(
            f"{shown_url(url)} is not a sitemap, and names none. Check the address, or give it as a start URL."
        )
    return Sitemap(
        *([*dict.fromkeys(filter(None, (absolute(str(link), url) for link in links)))] for links in (pages, sitemaps))
    )


def _unzipped(body: bytes, url: str) -> bytes:
    try:
        body = decompressed(io.BytesIO(body)).read(MAX_BYTES + 1)
    except (*DAMAGE, OSError) as error:
        raise DataProError(f"The sitemap {shown_url(url)} is cut off or damaged ({error}). Try again later.") from error
    if len(body) > MAX_BYTES:
        raise DataProError(f"The sitemap {shown_url(url)} is over the limit of 50 MB. Use other hubs.")
    return body
