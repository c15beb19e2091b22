"""Running a page's scripts in Chromium. The browser has no network of its own: the fetcher makes each request."""

import asyncio
import base64
import json
import logging
import shutil
import threading
import time
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from requests.cookies import RequestsCookieJar
from w3lib.encoding import html_to_unicode

from datapro.errors import DataProError, import_extra
from datapro.sources.fetching import shadow_dom
from datapro.sources.fetching.addresses import Origin, normalise, without_userinfo
from datapro.sources.fetching.cookies import CookieMirror
from datapro.sources.fetching.credentials import Credentials
from datapro.sources.fetching.growing import Grower, ListIncomplete, Traffic
from datapro.sources.fetching.options import FetchOptions
from datapro.sources.fetching.replies import FetchFailed, Reply
from datapro.urls.parse import shown_url

logger = logging.getLogger(__name__)

# A heavy page makes a few hundred requests once its pictures and fonts are left out.
_MOST_REQUESTS = 500
# Loading more stops at this share of a page's requests, bytes and time, so that what it has loaded is kept.
_FOR_LOADING = 0.9
# Scripts and styles are fetched once for all of a run's pages, up to this size in all.
_CACHE_BYTES = 50_000_000
_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_NO_NETWORK = ("--host-resolver-rules=MAP * ~NOTFOUND", "--force-webrtc-ip-handling-policy=disable_non_proxied_udp")
_NOT_NEEDED = frozenset({"font", "media", "ping", "manifest", "eventsource", "texttrack"})
# Every picture loads as this one pixel. If it failed, a page's script might put a placeholder in its `src`.
_PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
# Headers that the fetcher alone deals with: those of the connection, and cookies.
_THE_FETCHERS = frozenset(
    {"accept-encoding", "connection", "content-encoding", "content-length", "host", "transfer-encoding"}
    | {"cookie", "set-cookie"}
)

Result = TypeVar("Result")


class Load(NamedTuple):
    """A request that a page makes. `asked_by` is the URL of the document that makes it."""

    method: str
    url: str
    body: bytes | None
    headers: Mapping[str, str]
    asked_by: str
    replaces_page: bool


@dataclass
class _Visit:
    """One page in the browser. `document` is the reply that it shows, which a script may replace with another."""

    document: Reply
    load: Callable[[Load], Reply]
    cookies: CookieMirror
    delay: float
    traffic: Traffic = field(default_factory=Traffic)
    shown: set[str] = field(default_factory=set)  # the URLs of the documents that its frames were given
    awaited: dict[Any, Reply] = field(default_factory=dict)  # by frame, a reply in hand that it is about to ask for
    requests: int = 0
    bytes: int = 0
    failures: list[FetchFailed] = field(default_factory=list)
    fatal: FetchFailed | None = None


class BrowserMissing(DataProError):
    """Chromium could not be started."""


class Renderer:
    """One browser, started when first needed. Playwright is bound to one thread, so it gets a thread of its own."""

    def __init__(self, options: FetchOptions, credentials: Credentials) -> None:
        self._api = import_extra("playwright.async_api", extra="playwright", needed_for="fetch.render")
        self._options = options
        self._credentials = credentials
        self._cache: dict[str, Reply] = {}
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._playwright: Any = None
        self._browser: Any = None

    def render(self, document: Reply, load: Callable[[Load], Reply], jar: RequestsCookieJar, *, delay: float) -> Reply:
        """The reply as the browser has it once the page has settled. `load` must keep its cookies in `jar`.

        `delay` is left before each click or scroll.
        """
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=_run_until_stopped, args=(self._loop,), daemon=True).start()
            if self._browser is None or not self._browser.is_connected():
                self._wait_for(self._launch())
        return self._wait_for(self._visit(_Visit(document, load, CookieMirror(jar), delay)))

    def close(self) -> None:
        with self._lock:
            if self._loop:
                self._wait_for(self._stop())
                self._loop.call_soon_threadsafe(self._loop.stop)
            self._loop = self._playwright = self._browser = None

    def _wait_for(self, work: Coroutine[Any, Any, Result]) -> Result:
        assert self._loop
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _launch(self) -> None:
        self._playwright = self._playwright or await self._api.async_playwright().start()
        chromium = self._playwright.chromium
        path = self._options.browser
        if path is None and not Path(chromium.executable_path).exists():
            path = next(filter(None, map(shutil.which, _BROWSERS)), None)
        for sandbox in (True, False):  # most containers do not allow Chromium's sandbox
            try:
                self._browser = await chromium.launch(executable_path=path, args=_NO_NETWORK, chromium_sandbox=sandbox)
                return
            except self._api.Error as error:
                cause = _first_line(error)
        raise BrowserMissing(
            f"Cannot start Chromium ({cause}). Run `playwright install chromium`, or set fetch.browser."
        )

    async def _stop(self) -> None:
        with suppress(self._api.Error):
            if self._browser:
                await self._browser.close()
        if self._playwright:
            await self._playwright.stop()

    async def _visit(self, visit: _Visit) -> Reply:
        url, deadline = visit.document.url, self._options.deadline
        context, until = None, time.monotonic() + _FOR_LOADING * deadline
        try:
            async with asyncio.timeout(deadline):
                context = await self._browser.new_context(
                    user_agent=self._credentials.user_agent, service_workers="block", accept_downloads=False
                )
                page = await self._opened(context, visit)
                grower = Grower(page, self._options, visit.traffic, until=until, delay=visit.delay)
                await self._settle(page, grower, visit)
                await grower.dismiss()
                cut_short = await grower.load_all() if self._options.load_more else None
                rendered, location = await shadow_dom.content_of(page), page.url
                await self._share_cookies(context, visit)
        except ListIncomplete as error:
            raise visit.fatal or FetchFailed.at(url, str(error)) from None
        except TimeoutError:
            raise FetchFailed.at(url, f"it did not render in {deadline:g} s. Raise fetch.deadline.") from None
        except self._api.Error as error:
            cause = f"the browser failed ({_first_line(error)}). Check the page, and fetch.wait_for if it is set."
            raise visit.fatal or FetchFailed.at(url, cause) from None
        finally:
            if context:
                with suppress(self._api.Error):
                    await context.close()
        if visit.fatal:
            raise visit.fatal
        if not visit.document.is_html:  # a script has led to JSON, which the browser wraps in a page of its own
            return visit.document
        if len(body := rendered.encode(errors="replace")) > self._options.max_bytes:
            raise FetchFailed.at(
                url, f"it renders to more than {self._options.max_bytes:,} bytes. Raise fetch.max_bytes."
            )
        if visit.failures:
            logger.warning("A page was rendered without %d of its requests. %s", len(visit.failures), visit.failures[0])
        headers = {**visit.document.headers, "content-type": "text/html; charset=utf-8"}
        notes = (f"The list at {shown_url(url)[:300]} {cut_short}",) if cut_short else ()
        return replace(visit.document, url=_address(location, visit.document), headers=headers, body=body, notes=notes)

    async def _opened(self, context: Any, visit: _Visit) -> Any:
        context.set_default_timeout(self._options.timeout * 1000)
        await context.add_init_script(shadow_dom.OPEN_ROOTS)
        page = await context.new_page()
        await context.route("**/*", lambda route: self._answer(route, page, visit))
        visit.awaited[page.main_frame] = visit.document
        await page.goto(_with_fragment(visit.document), wait_until="commit")
        return page

    async def _settle(self, page: Any, grower: Grower, visit: _Visit) -> None:
        # A redesign may take the selector away. The page is still wanted then, to be repaired from.
        with suppress(self._api.TimeoutError):
            if self._options.wait_for:
                if self._options.dismiss:  # the data may come only once the banner is gone
                    banners = page.locator(f"css={', '.join(self._options.dismiss)}").locator("visible=true")
                    await banners.or_(page.locator(f"css={self._options.wait_for}")).first.wait_for(state="attached")
                    await grower.dismiss()
                await page.wait_for_selector(f"css={self._options.wait_for}", state="attached")
                await page.wait_for_load_state("domcontentloaded")
                return
        try:
            await page.wait_for_load_state("networkidle")
        except self._api.TimeoutError:
            advice = "Set fetch.wait_for to a selector of its data, or raise fetch.timeout."
            raise FetchFailed.at(visit.document.url, f"it never stops making requests. {advice}") from None

    async def _share_cookies(self, context: Any, visit: _Visit) -> None:
        await visit.cookies.agree(context, lambda: self._credentials.cookies_for_scripts(visit.shown), self._api.Error)

    async def _answer(self, route: Any, page: Any, visit: _Visit) -> None:
        request, reply = route.request, None
        visit.traffic.under_way += 1
        with suppress(self._api.Error):  # a window that the page opens has no frame yet
            if request.resource_type == "image":
                reply = Reply(request.url, 200, {"content-type": "image/gif"}, _PIXEL)
            elif request.resource_type not in _NOT_NEEDED:
                reply = await self._reply_to(request, page, visit)
        with suppress(self._api.Error):  # the page was closed meanwhile
            await (route.fulfill(**_for_browser(reply, request.resource_type)) if reply else route.abort("aborted"))
        visit.traffic.under_way -= 1

    async def _reply_to(self, request: Any, page: Any, visit: _Visit) -> Reply | None:
        visit.requests += 1
        is_navigation = request.is_navigation_request()
        if is_navigation and visit.traffic.stays and request.frame == page.main_frame:
            visit.traffic.tried_to_leave = True
            return None
        if not is_navigation and request.url in self._cache:
            return self._cache[request.url]
        reply = visit.awaited.pop(request.frame, None) if is_navigation else None
        if reply is None or not _is_of_origin(request.url, reply):
            if (reply := await self._fetched(request, page, visit)) is None:
                return None
            if is_navigation and reply.url != without_userinfo(normalise(request.url)):
                visit.awaited[request.frame] = reply
                return _forwarding(request.url, reply)
        if is_navigation:
            visit.shown.add(reply.url)
            is_shown = (reply.is_page and reply.status != 204) or not reply.ok  # after a download the page stays
            visit.document = reply if is_shown and request.frame == page.main_frame else visit.document
        await self._share_cookies(page.context, visit)
        return reply

    async def _fetched(self, request: Any, page: Any, visit: _Visit) -> Reply | None:
        if visit.requests > _MOST_REQUESTS or visit.bytes > self._options.max_bytes:
            limits = f"{_MOST_REQUESTS} requests or {self._options.max_bytes:,} bytes"
            visit.fatal = FetchFailed.at(visit.document.url, f"it loads more than {limits}. Set fetch.wait_for.")
            return None
        frame = request.frame
        asker = frame.parent_frame if frame.parent_frame and frame.url in ("", "about:blank") else frame
        asked_by = visit.document.url if asker == page.main_frame else asker.url
        headers = _end_to_end(await request.all_headers())
        replaces_page = request.is_navigation_request() and frame == page.main_frame
        load = Load(request.method, request.url, request.post_data_buffer, headers, asked_by, replaces_page)
        await self._share_cookies(page.context, visit)
        is_own_data = request.resource_type in ("xhr", "fetch") and _is_of_origin(request.url, visit.document)
        try:
            reply = await asyncio.to_thread(visit.load, load)
        except FetchFailed as error:
            visit.failures.append(error)
            if is_own_data:
                visit.traffic.failure = f"a request failed ({error.cause.rstrip('.')})"
            visit.fatal = error if replaces_page else visit.fatal
            return None
        visit.bytes += len(reply.body)
        used = max(visit.requests / _MOST_REQUESTS, visit.bytes / self._options.max_bytes)
        visit.traffic.is_spent = used > _FOR_LOADING
        if is_own_data and not reply.ok and reply.status not in (404, 410):  # those are how some lists end
            visit.traffic.failure = f"{shown_url(reply.url)[:300]} answered {reply.status}"
        is_asset = request.resource_type in ("script", "stylesheet") and reply.ok
        if is_asset and sum(len(kept.body) for kept in (reply, *self._cache.values())) <= _CACHE_BYTES:
            self._cache[request.url] = reply
        return reply


def _run_until_stopped(loop: asyncio.AbstractEventLoop) -> None:
    with asyncio.Runner(loop_factory=lambda: loop) as runner:  # which cancels what is left, and closes the loop
        runner.get_loop().run_forever()


def _forwarding(url: str, target: Reply) -> Reply:
    """A page that sends its frame on to where the redirects ended. Playwright hides the request after a real one."""
    quoted = json.dumps(_with_fragment(target)).replace("<", "\\u003c")
    return Reply(url, 200, {"content-type": "text/html"}, f"<script>location.replace({quoted})</script>".encode())


def _with_fragment(reply: Reply) -> str:
    return f"{reply.url}#{reply.fragment}" if reply.fragment else reply.url


def _is_of_origin(url: str, reply: Reply) -> bool:
    try:
        return Origin.of(normalise(url)) == Origin.of(reply.url)
    except FetchFailed:
        return False


def _address(location: str, document: Reply) -> str:
    """Where the browser is, since a script may change that with no request. Like any reply's URL it has no fragment."""
    return without_userinfo(normalise(location)) if _is_of_origin(location, document) else document.url


def _for_browser(reply: Reply, resource_type: str) -> dict[str, Any]:
    headers, body = _end_to_end(reply.headers), reply.body
    if resource_type == "document" and reply.is_html:  # decoded as it would be without rendering
        body = shadow_dom.with_open_roots(html_to_unicode(headers["content-type"], body, url=reply.url)[1]).encode()
        headers["content-type"] = f"{reply.media_type}; charset=utf-8"
    return {"status": reply.status, "headers": headers, "body": body}


def _end_to_end(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: text for name, text in headers.items() if name not in _THE_FETCHERS and name[:1] != ":"}


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200].rstrip(".")
