"""The pages in a HAR or WARC file, without the pictures, scripts and redirects around them."""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from datapro.errors import DataProError
from datapro.pages.page import MAX_SIZE
from datapro.secrets import hide_known, secrets_in
from datapro.sources.capture.folder import Entry
from datapro.sources.codings import BodyCutOff, BodyUnreadable, decode_kept_page
from datapro.sources.compression import DAMAGE, decompressed

# A HAR is one JSON document, parsed whole at several times its size. Browsers export far less.
MAX_HAR_BYTES = 1_000_000_000

_NOT_MODIFIED = 304
_CHUNK_START = re.compile(rb"(?:\r?\n)?([\da-fA-F]{1,8})[ \t]*(?:;[^\n]*|\r?)\n")
_RANGE = re.compile(r"bytes (\d{1,20})-(\d{1,20})/(\d{1,20})")


class ArchiveUnreadable(DataProError):
    """A HAR or WARC file is cut off, or is not one."""


class Archived(NamedTuple):
    """A reply that was kept. It has a `body`, or else a `fault`: a clause that says why it has none."""

    entry: Entry
    body: str | bytes = b""
    fault: str = ""
    digest: str | None = None  # by which other records may refer to this body
    same_as: tuple[str, ...] = ()  # the digest or URL of a reply that has the body which this one lacks


def unpacked(entry: Entry, body: str | bytes, *, as_sent: bool = False) -> Archived:
    """The reply with its body decompressed. With `as_sent` it may still be in chunks, and its length is checked."""
    headers = {name.lower(): str(value) for name, value in entry.headers.items()}
    part = _RANGE.match(headers.get("content-range", ""))
    if entry.status == 206 and part and int(part[2]) + 1 - int(part[1]) < int(part[3]):
        return Archived(entry, fault="only a range of it was asked for")
    if isinstance(body, str) or len(body) > MAX_SIZE:
        return Archived(entry, body)
    try:
        sent = _unframed(body, headers) if as_sent else body
        return Archived(entry, decode_kept_page(sent, headers.get("content-encoding", "")))
    except BodyUnreadable as error:
        return Archived(entry, fault=str(error))


def _unframed(body: bytes, headers: Mapping[str, str]) -> bytes:
    # Some tools join the chunks, or decompress the body, and keep the headers as they were.
    if "chunked" in headers.get("transfer-encoding", "").lower():
        return _joined_chunks(body) if _CHUNK_START.match(body) else body
    length = headers.get("content-length", "")
    if "content-encoding" not in headers and re.fullmatch("[0-9]{1,20}", length) and 0 < len(body) < int(length):
        raise BodyCutOff(f"it is cut off after {len(body):,} of {int(length):,} bytes")
    return body


def _joined_chunks(body: bytes) -> bytes:
    chunks: list[bytes] = []
    place = 0
    while start := _CHUNK_START.match(body, place):
        if not (size := int(start[1], 16)):
            return b"".join(chunks)
        place = start.end() + size
        chunks.append(body[start.end() : place])
    raise BodyCutOff("it is cut off before its last chunk")


def read_har(path: Path) -> Iterator[Archived]:
    try:
        with path.open("rb") as packed, decompressed(packed) as file:
            if len(content := file.read(MAX_HAR_BYTES + 1)) > MAX_HAR_BYTES:
                raise ArchiveUnreadable(f"{path} is over the limit of {MAX_HAR_BYTES:,} bytes. Export fewer pages.")
        for exchange in json.loads(content)["log"]["entries"]:
            if reply := _har_reply(exchange, path.parent):
                yield reply
    except (AttributeError, LookupError, TypeError, RecursionError, *DAMAGE) as error:
        raise ArchiveUnreadable(
            f"{path} is cut off, or is not a HAR file ({type(error).__name__}: {error}). Export it again."
        ) from None


def _har_reply(exchange: Mapping[str, Any], folder: Path) -> Archived | None:
    request, response = exchange["request"], exchange.get("response") or {}
    saved = response.get("content") or {}
    headers = _by_name((header["name"], header["value"]) for header in response.get("headers") or ())
    status = int(response.get("status") or 0)
    # A browser exports the body that it took from its cache. A 304's own headers may give no type, or a wrong one.
    from_cache = status == _NOT_MODIFIED or bool(exchange.get("_fromCache"))
    if "content-type" not in headers or (status == _NOT_MODIFIED and "/" in (saved.get("mimeType") or "")):
        headers["content-type"] = saved.get("mimeType") or ""
    entry = Entry(request["url"], 200 if status == _NOT_MODIFIED else status, headers)
    if request.get("method") in ("HEAD", "OPTIONS"):
        return None
    if entry.is_page and (body := _har_body(saved, folder)):
        sent = [*(request.get("headers") or ()), *(response.get("headers") or ())]
        secrets = secrets_in(entry.url or "", ((header["name"], header["value"]) for header in sent))
        return _masked(unpacked(entry, body), secrets)
    if from_cache:
        return Archived(entry, fault="it came from a cache, and its content was not saved", same_as=(request["url"],))
    # JSON without content is mostly the answer to a page's trackers.
    if entry.is_page and status == 200 and "html" in headers["content-type"] and saved.get("size") not in (0, None):
        return Archived(entry, fault="its content was not saved", same_as=(request["url"],))
    return None


def _by_name(headers: Iterable[tuple[str, str]]) -> dict[str, str]:
    named: dict[str, str] = {}
    for written, value in headers:
        name = written.lower()
        named[name] = f"{named[name]}, {value}" if name == "content-encoding" and name in named else value
    return named


def _masked(reply: Archived, secrets: Iterable[str]) -> Archived:
    return reply._replace(body=hide_known(reply.body, secrets))  # type: ignore[type-var]


def _har_body(saved: Mapping[str, Any], folder: Path) -> str | bytes | None:
    if attached := saved.get("_file"):  # Playwright can keep each body in a file beside the HAR
        return read_body(folder / Path(attached).name)
    text: str | None = saved.get("text")
    return base64.b64decode(text) if text and saved.get("encoding") == "base64" else text


def read_warc(path: Path) -> Iterator[Archived]:
    # A request holds the credentials that its page may repeat. Some tools write it before the page, and some after.
    for before, record, after in _with_neighbours(_warc_records(path)):
        if record.reply:
            yield _masked(record.reply, before.secrets | record.secrets | after.secrets)


class _Record(NamedTuple):
    reply: Archived | None = None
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
                reply = _warc_reply(record)
                while record.raw_stream.read(1 << 20):
                    pass
                if getattr(record.raw_stream, "limit", 0):
                    raise EOFError("a record is shorter than it says")
                url = record.rec_headers.get_header("WARC-Target-URI") or ""
                headers = record.http_headers.headers if record.http_headers else ()
                yield _Record(reply, frozenset(secrets_in(url, headers)))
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


def _warc_reply(record: Any) -> Archived | None:
    header = record.rec_headers.get_header
    if (entry := _warc_entry(record)) is None:
        return None
    if record.rec_type == "revisit" or entry.status == _NOT_MODIFIED:
        names = (header("WARC-Payload-Digest"), header("WARC-Refers-To-Target-URI"), entry.url)
        entry = replace(entry, status=200) if entry.status == _NOT_MODIFIED else entry
        fault = "it repeats a reply that is in none of these files"
        return Archived(entry, fault=fault, same_as=tuple(filter(None, names)))
    if not entry.is_page:
        return None
    if header("WARC-Truncated") or header("WARC-Segment-Number"):
        return Archived(entry, fault="its record holds only a part of it")
    reply = unpacked(entry, record.raw_stream.read(MAX_SIZE + 1), as_sent=True)
    return reply._replace(digest=header("WARC-Payload-Digest")) if reply.body or reply.fault else None


def _warc_entry(record: Any) -> Entry | None:
    url = record.rec_headers.get_header("WARC-Target-URI") or ""
    if not url.startswith(("http:", "https:")) or record.rec_type not in ("resource", "response", "revisit"):
        return None
    if record.rec_type == "resource":
        return Entry(url, None, {"content-type": record.content_type or ""})
    if not record.http_headers or not record.http_headers.get_statuscode().isdigit():
        return Entry(url) if record.rec_type == "revisit" else None
    return Entry(url, int(record.http_headers.get_statuscode()), _by_name(record.http_headers.headers))


def read_body(path: Path) -> bytes:
    """A page's bytes, gzipped or not, read no further than is needed to see that there are too many."""
    try:
        with path.open("rb") as packed, decompressed(packed) as file:
            return file.read(MAX_SIZE + 1)
    except DAMAGE as error:
        raise ArchiveUnreadable(f"{path} is cut off or damaged ({error}). Capture the page again.") from None
