"""The pages in a HAR or WARC file, without the pictures, scripts and redirects around them."""

import base64
import json
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from datapro.errors import DataProError
from datapro.pages.page import MAX_SIZE
from datapro.secrets import hide_known, secrets_in
from datapro.sources.capture.folder import Entry
from datapro.sources.compression import DAMAGE, decompressed

# A HAR is one JSON document, parsed whole at several times its size. Browsers export far less.
MAX_HAR_BYTES = 1_000_000_000


class ArchiveUnreadable(DataProError):
    """A HAR or WARC file is cut off, or is not one."""


def read_har(path: Path) -> Iterator[tuple[str | bytes, Entry]]:
    try:
        with path.open("rb") as packed, decompressed(packed) as file:
            if len(content := file.read(MAX_HAR_BYTES + 1)) > MAX_HAR_BYTES:
                raise ArchiveUnreadable(f"{path} is over the limit of {MAX_HAR_BYTES:,} bytes. Export fewer pages.")
        for exchange in json.loads(content)["log"]["entries"]:
            response = exchange.get("response") or {}
            saved = response.get("content") or {}
            headers = {header["name"].lower(): header["value"] for header in response.get("headers") or ()}
            headers.setdefault("content-type", saved.get("mimeType") or "")
            entry = Entry(exchange["request"]["url"], int(response.get("status") or 0), headers)
            if entry.is_page and (body := _har_body(saved, path.parent)):
                sent = [*(exchange["request"].get("headers") or ()), *(response.get("headers") or ())]
                secrets = secrets_in(entry.url or "", ((header["name"], header["value"]) for header in sent))
                yield hide_known(body, secrets), entry  # type: ignore[type-var]
    except (AttributeError, LookupError, TypeError, RecursionError, *DAMAGE) as error:
        raise ArchiveUnreadable(
            f"{path} is cut off, or is not a HAR file ({type(error).__name__}: {error}). Export it again."
        ) from None


def _har_body(saved: Mapping[str, Any], folder: Path) -> str | bytes | None:
    if attached := saved.get("_file"):  # Playwright can keep each body in a file beside the HAR
        return read_body(folder / Path(attached).name)
    text: str | None = saved.get("text")
    return base64.b64decode(text) if text and saved.get("encoding") == "base64" else text


def read_warc(path: Path) -> Iterator[tuple[str | bytes, Entry]]:
    # A request holds the credentials that its page may repeat. Some tools write it before the page, and some after.
    for before, record, after in _with_neighbours(_warc_records(path)):
        if record.entry and record.body:
            yield hide_known(record.body, before.secrets | record.secrets | after.secrets), record.entry


class _Record(NamedTuple):
    entry: Entry | None = None
    body: bytes = b""
    secrets: frozenset[str] = frozenset()


def _with_neighbours(records: Iterator[_Record]) -> Iterator[tuple[_Record, _Record, _Record]]:
    before = current = _Record()
    for after in chain(records, [_Record()]):
        yield before, current, after
        before, current = current, after


def _warc_records(path: Path) -> Iterator[_Record]:
    from warcio.archiveiterator import WARCIterator  # type: ignore[import-untyped]
    from warcio.exceptions import ArchiveLoadFailed  # type: ignore[import-untyped]
    from warcio.statusandheaders import StatusAndHeadersParserException  # type: ignore[import-untyped]

    try:
        with path.open("rb") as packed, decompressed(packed) as file:
            for record in WARCIterator(_Strict(file)):
                entry = _warc_entry(record)
                body = record.content_stream().read(MAX_SIZE + 1) if entry and entry.is_page else b""
                while record.raw_stream.read(1 << 20):
                    pass
                if getattr(record.raw_stream, "limit", 0):
                    raise EOFError("a record is shorter than it says")
                if not record.rec_headers.get_header("WARC-Truncated"):
                    url = record.rec_headers.get_header("WARC-Target-URI") or ""
                    headers = record.http_headers.headers if record.http_headers else ()
                    yield _Record(entry, body, frozenset(secrets_in(url, headers)))
    except (ArchiveLoadFailed, StatusAndHeadersParserException, AttributeError, *DAMAGE) as error:
        cause = " ".join(str(error).split())[:100]
        raise ArchiveUnreadable(f"{path} is cut off, or is not a WARC file ({cause!r}). Copy it again.") from None


class _Strict:
    """warcio takes an EOFError for the archive's proper end, and gzip raises one for a file that is cut off."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.tell = file.tell

    def read(self, size: int = -1) -> bytes:
        try:
            return self._file.read(size)
        except EOFError as error:
            raise ValueError(error) from None


def _warc_entry(record: Any) -> Entry | None:
    url = record.rec_headers.get_header("WARC-Target-URI") or ""
    if not url.startswith(("http:", "https:")):
        return None
    if record.rec_type == "resource":
        return Entry(url, None, {"content-type": record.content_type or ""})
    if record.rec_type != "response" or not record.http_headers or not record.http_headers.get_statuscode().isdigit():
        return None
    headers = {name.lower(): value for name, value in record.http_headers.headers}
    return Entry(url, int(record.http_headers.get_statuscode()), headers)


def read_body(path: Path) -> bytes:
    """A page's bytes, gzipped or not, read no further than is needed to see that there are too many."""
    try:
        with path.open("rb") as packed, decompressed(packed) as file:
            return file.read(MAX_SIZE + 1)
    except DAMAGE as error:
        raise ArchiveUnreadable(f"{path} is cut off or damaged ({error}). Capture the page again.") from None
