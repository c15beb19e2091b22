"""Pages kept on disk, so that the next run may ask whether they have changed. Losing them costs only bytes."""

import gzip
import hashlib
import json
import os
import time
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from threading import get_ident

from datapro.documents import DocumentFormat
from datapro.errors import DataProError
from datapro.secrets import harmless_headers, hide_known, without_credentials
from datapro.sources.fetching.replies import Reply

_FORMAT = DocumentFormat("cached-page", 1)
# For all of a project's sources. Zipped, that is some ten thousand pages.
MOST_BYTES = 200_000_000
# A monthly source still finds its pages, and those of a source that is gone do not stay.
_UNUSED_SECONDS = 35 * 86_400
# A page may change again and keep so fresh a date (RFC 9110, 8.8.2.2).
_SETTLED_SECONDS = 60


class PageCache:
    """`asker` is all that may make the site answer differently, such as the user who signs in."""

    def __init__(self, folder: Path, asker: str) -> None:
        self._folder, self._asker = folder, asker
        self._has_written = False

    def fetched(self, url: str, send: Callable[[Mapping[str, str]], Reply]) -> Reply:
        """The reply to `send`, which takes the conditions as headers, or the kept one if that is still right."""
        path = self._folder / hashlib.sha256(f"{self._asker} {url}".encode()).hexdigest()[:32]
        conditions, kept = _read(path, url)
        reply = send(conditions)
        with suppress(OSError):  # a full disk is no reason to fail a fetch
            if reply.status == 304 and kept:
                with suppress(OSError):
                    path.touch()
                return kept
            if (conditions := _conditions(reply)) and hide_known(reply.body) == reply.body:
                self._write(path, conditions, reply)
            elif kept and reply.status < 500:
                path.unlink()
        return reply

    def prune(self) -> None:
        """Keep the pages that were used last."""
        if not self._has_written:
            return
        with suppress(OSError):
            size, files = 0, [(path.stat(), path) for path in self._folder.iterdir()]
            for stat, path in sorted(files, key=lambda file: -file[0].st_mtime):
                size += stat.st_size
                if size > MOST_BYTES or stat.st_mtime < time.time() - _UNUSED_SECONDS:
                    path.unlink(missing_ok=True)

    def _write(self, path: Path, conditions: Mapping[str, str], reply: Reply) -> None:
        headers = harmless_headers(reply.headers) | {"link": reply.headers.get("link", "")}  # it names the next page
        head = json.dumps(_FORMAT.stamp({"conditions": conditions, "headers": headers}))
        if without_credentials(head) != head:
            return
        self._has_written = True
        self._folder.mkdir(exist_ok=True)
        scratch = path.with_suffix(f".{os.getpid()}-{get_ident()}")
        scratch.write_bytes(gzip.compress(head.encode() + b"\n" + reply.body, compresslevel=3))
        scratch.replace(path)


def _read(path: Path, url: str) -> tuple[Mapping[str, str], Reply | None]:
    try:
        head, _, body = gzip.decompress(path.read_bytes()).partition(b"\n")
        return _FORMAT.parse(
            json.loads(head), lambda kept: (kept["conditions"], Reply(url, 200, kept["headers"], body))
        )
    except (OSError, EOFError, ValueError, zlib.error, DataProError):
        return {}, None


def _conditions(reply: Reply) -> dict[str, str]:
    headers = reply.headers
    if reply.status != 200 or "no-store" in headers.get("cache-control", "") or headers.get("vary") == "*":
        return {}
    if (tag := headers.get("etag", "")) and tag.isprintable():
        return {"If-None-Match": tag}
    with suppress(KeyError, TypeError, ValueError):
        age = parsedate_to_datetime(headers["date"]) - parsedate_to_datetime(headers["last-modified"])
        if age.total_seconds() >= _SETTLED_SECONDS and headers["last-modified"].isprintable():
            return {"If-Modified-Since": headers["last-modified"]}
    return {}
