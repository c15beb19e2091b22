"""What is kept of a Scrapy crawl while it runs: every item on disk, and a sample of the pages in memory."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from datapro.records import cell_text
from datapro.secrets import redact, secrets_in
from datapro.sources.capture.folder import Entry, start_capture, write_page
from datapro.sources.capture.sampling import Sample, name_of
from datapro.sources.codings import BodyUnreadable, decode_kept_page

if TYPE_CHECKING:
    from scrapy.http import Response

ITEMS_FILE = "items.jsonl"
UNSERIALIZED = "_unserialized"  # holds an item's own values of the fields that have a serializer
PAGES_FOLDER = "pages"

# With these two, the samples of a spider with very large pages still fit in memory. Usual ones take a few megabytes.
_LARGEST_PAGE = 5_000_000
_MOST_CALLBACKS = 10
_GONE = (404, 410)


class Part:
    """The items of one source, and a sample of the pages that gave them."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self.folder = folder
        self.items = 0
        self.file = (folder / ITEMS_FILE).open("w", encoding="ascii", buffering=1 << 16)
        self.with_items: Sample[Response] = Sample()
        self._encode = json.JSONEncoder(default=_plain, skipkeys=True).encode
        self._last: tuple[Response | None, str] = (None, "")

    def add_item(self, item: Mapping[str, Any], response: "Response | None") -> None:
        """The item is written at once, since a spider may fill the same object again."""
        if response is not self._last[0]:
            self._last = (response, "" if response is None else _address(response))
            if response is not None:
                _offer(self.with_items, response, self._last[1])
        self.file.write(f"{self._encode({**item, '_url': self._last[1]})}\n")
        self.items += 1


class Recording:
    """One crawl's items and pages, by source, in a folder that only this user can read."""

    def __init__(self, folder: Path, sources: Iterable[str]) -> None:
        self.parts = {name: Part(folder / str(number)) for number, name in enumerate(dict.fromkeys(sources))}
        self._by_callback: dict[Hashable, Sample[Response]] = defaultdict(Sample)
        self._counts: Counter[Hashable] = Counter()

    def add_response(self, response: "Response", callback: Hashable) -> None:
        if callback in self._counts or len(self._counts) < _MOST_CALLBACKS:
            self._counts[callback] += 1
            _offer(self._by_callback[callback], response, _address(response))

    def finish(self) -> set[str]:
        """Write the pages beside the items. Gives the credentials that they were fetched with."""
        self.close()
        return {secret for part in self.parts.values() for secret in self._write_pages(part)}

    def close(self) -> None:
        for part in self.parts.values():
            part.file.close()

    def _write_pages(self, part: Part) -> set[str]:
        start_capture(pages := part.folder / PAGES_FOLDER)
        secrets: set[str] = set()
        for name, response in self._telling_pages(part.with_items.kept).items():
            sent = _headers(response.request.headers if response.request else {})
            secrets |= (own := secrets_in(response.url, [*sent.items(), *_headers(response.headers).items()]))
            entry = _entry(response, _address(response))
            with suppress(BodyUnreadable):  # Scrapy leaves a body compressed when COMPRESSION_ENABLED is off
                body = decode_kept_page(response.body, entry.headers.get("content-encoding", ""))
                write_page(pages, name, body, entry, secrets=own)
        return secrets

    def _telling_pages(self, fruitful: "dict[str, Response]") -> "dict[str, Response]":
        """The pages that gave items, and those like them that gave none. Listings that only lead to them are left out.

        With no items at all, the pages that should have given them are taken to be the most common kind.
        """
        if fruitful:
            kinds = set(map(_kind, fruitful.values()))
            sampled = (pair for sample in self._by_callback.values() for pair in sample.kept.items())
            return fruitful | {name: page for name, page in sampled if _kind(page) in kinds}
        for callback, _ in reversed(sorted(self._counts.items(), key=lambda pair: pair[1])):  # noqa: C413 (of two equals, the later)
            if kept := self._by_callback[callback].kept:
                usual = Counter(map(_kind, kept.values())).most_common(1)[0][0]
                return {name: page for name, page in kept.items() if _kind(page) == usual}
        return {}


def serialized(fields: Mapping[str, Any], serializers: Mapping[str, Callable[[Any], Any]]) -> dict[str, Any]:
    """An item's fields as its feeds have them."""
    own = {name: fields[name] for name in serializers if name in fields}
    written = {**fields, UNSERIALIZED: own}
    for name, value in own.items():
        with suppress(Exception):  # a feed would say so, and without one nothing calls it
            written[name] = serializers[name](value)
    return written


def callback_of(request: Any) -> Hashable:
    """Which code reads a request's page. A CrawlSpider has one callback for all its rules."""
    callback = request.callback
    return getattr(getattr(callback, "func", callback), "__qualname__", "parse"), repr(request.meta.get("rule"))


def _offer(sample: "Sample[Response]", response: "Response", address: str) -> None:
    name = name_of(address)
    if not sample.wants(name) or response.status in _GONE or not 0 < len(response.body) <= _LARGEST_PAGE:
        return
    if _entry(response, address).is_page:
        sample.keep(name, response.replace())  # a copy, without the tree that the spider parses


def _address(response: "Response") -> str:
    """The URL without secrets. Pages that differ only in what was posted get a fragment each."""
    posted = response.request.body if response.request else b""
    return f"{redact(response.url)}#{name_of('', posted)}" if posted else redact(response.url)


def _entry(response: "Response", address: str) -> Entry:
    headers = _headers(response.headers)
    if type(response).__name__ in ("HtmlResponse", "JsonResponse"):  # as Scrapy told it, whatever the server said
        headers["content-type"] = "text/html" if type(response).__name__ == "HtmlResponse" else "application/json"
    return Entry(address, response.status, headers, getattr(response, "encoding", None))


def _headers(headers: Any) -> dict[str, str]:
    return {name.decode("latin-1").lower(): b"; ".join(values).decode("latin-1") for name, values in headers.items()}


def _kind(response: "Response") -> Hashable:
    """What pages of one template have in common: their callback, and the outline of their path."""
    *folders, _ = urlsplit(response.url).path.strip("/").split("/")
    first = re.sub(r".*[\d-].*", "*", folders[0]) if folders else ""
    return callback_of(response.request) if response.request else None, len(folders), first


def _plain(value: Any) -> Any:
    """What JSON has no form for: an item inside an item, a set, a date."""
    from itemadapter import ItemAdapter

    if ItemAdapter.is_item(value):
        return dict(ItemAdapter(value))
    return sorted(value, key=cell_text) if isinstance(value, set | frozenset) else cell_text(value)
