"""Keeping pages from a scraper that is written with requests, httpx or Playwright."""

import inspect
import logging
import os
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from datapro.errors import DataProError
from datapro.pages.page import MAX_SIZE
from datapro.secrets import redact, secrets_in, without_credentials
from datapro.sources.capture.folder import Entry, remove_page, start_capture, write_page
from datapro.sources.capture.sampling import SAMPLE_PAGES, Sample, name_of
from datapro.sources.codings import decode_kept_page

logger = logging.getLogger("datapro.capture")

Session = TypeVar("Session")


class _Seen(NamedTuple):
    """A page in any library's form. Its body is read only if the sample wants it."""

    entry: Entry
    read: Callable[[], str | bytes]
    sent: Iterable[tuple[str, str]] = ()


class Capture:
    """Keeps a sample of a scraper's pages in a folder, for `datapro repair` to find the data in.

    The folder's earlier capture is replaced. Trouble with the disk or with a page is logged once and never raised, so
    the scraper goes on. Threads may share one capture; each process needs its own folder.
    """

    def __init__(self, folder: str | os.PathLike[str], *, max_pages: int = SAMPLE_PAGES) -> None:
        if max_pages < 1:
            raise DataProError(f"max_pages must be 1 or more, not {max_pages!r}.")
        self._folder = Path(folder).expanduser().absolute()
        self._sample: Sample[int] = Sample(max_pages)
        self._lock = threading.Lock()
        self._warned = self._started = False
        try:
            start_capture(self._folder)
            self._started = True
        except (OSError, DataProError) as error:
            self._warn(error)

    def watch(self, session: Session) -> Session:
        """Capture the HTML and JSON that a `requests.Session` gets, and return it. Streamed replies are left alone."""
        hooks = getattr(session, "hooks", None)
        if not isinstance(hooks, dict):
            raise DataProError(
                f"watch takes a requests.Session, not a {type(session).__name__}. Give each page to add."
            )

        def on_response(response: Any, **sending: Any) -> None:
            if not sending.get("stream") and _from_response(response).entry.is_page:
                _ = response.content  # a reply that breaks off is the scraper's error, which `add` would swallow
                self.add(response)

        hooks.setdefault("response", []).append(on_response)
        return session

    def add(self, page: Any, *, url: str | None = None) -> None:
        """Offer a response of requests, httpx or Playwright, a Playwright page, or text or bytes with its `url`."""
        try:
            if self._started:
                seen = _recognise(page)
                self._offer(seen._replace(entry=replace(seen.entry, url=url)) if url else seen)
        except Exception as error:
            self._warn(error)

    def _offer(self, seen: _Seen) -> None:
        entry = seen.entry
        address = without_credentials(entry.url or "")
        name = name_of(address)
        if address and not self._sample.wants(name):
            return
        body = seen.read()
        if isinstance(body, str):
            body, entry = body.encode(errors="replace"), replace(entry, encoding="utf-8")
        else:  # a client leaves a compression that it does not know
            body = decode_kept_page(body, entry.headers.get("content-encoding", ""))
        if not body.strip() or len(body) > MAX_SIZE:
            return
        secrets = secrets_in(entry.url or "", [*seen.sent, *entry.headers.items()])
        with self._lock:
            if not address or self._sample.kept.get(name, hash(body)) != hash(body):  # as when paging by form or click
                name = name_of(address, body)
            if self._sample.wants(name):
                write_page(self._folder, name, body, entry, secrets=secrets)
                if dropped := self._sample.keep(name, hash(body)):
                    remove_page(self._folder, dropped)

    def _warn(self, error: Exception) -> None:
        level, self._warned = logging.DEBUG if self._warned else logging.WARNING, True
        logger.log(level, "DataPro could not capture into %s: %s", self._folder, redact(str(error)))


def _recognise(page: Any) -> _Seen:
    if isinstance(page, str | bytes):
        return _Seen(Entry(), lambda: page)
    if hasattr(page, "status_code"):
        return _from_response(page)
    read = getattr(page, "content", None) or getattr(page, "body", None)
    if inspect.iscoroutinefunction(read):
        raise DataProError("With Playwright's async API, write capture.add(await page.content(), url=page.url).")
    if not callable(read):
        raise DataProError(f"A {type(page).__name__} is not a page. Give its text, with url=.")
    if hasattr(page, "context"):
        cookies = page.context.cookies([page.url]) if page.url.startswith("http") else []
        return _Seen(Entry(page.url), read, [("cookie", f"{cookie['name']}={cookie['value']}") for cookie in cookies])
    sent = page.request.all_headers().items() if hasattr(page, "request") else ()
    return _Seen(Entry(page.url, page.status, page.headers), read, sent)


def _from_response(response: Any) -> _Seen:
    headers = {name.lower(): value for name, value in response.headers.items()}
    sent = getattr(response.request, "headers", {}).items()
    return _Seen(Entry(str(response.url or "") or None, response.status_code, headers), lambda: response.content, sent)
