"""The fetcher: retries and redirects, each step of them polite and inside the source's territory."""

import math
import random
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self
from urllib.parse import urlencode, urljoin

import requests
import urllib3
from requests.adapters import BaseAdapter
from requests.cookies import RequestsCookieJar

from datapro.pages.endings import cut_off
from datapro.secrets import remember, resolve, secrets_in
from datapro.sources.fetching.addresses import Origin, Resolver, Territory, look_up, normalise, without_userinfo
from datapro.sources.fetching.cache import PageCache
from datapro.sources.fetching.cookies import borrowed, new_jar
from datapro.sources.fetching.credentials import Credentials
from datapro.sources.fetching.options import FetchOptions
from datapro.sources.fetching.pacing import pace_of
from datapro.sources.fetching.replies import (
    AddressRefused,
    FetchFailed,
    Reply,
    TooManyRedirects,
    Unreachable,
    as_page,
    cut_off_cause,
)
from datapro.sources.fetching.robots import ROBOTS_BYTES, Robots
from datapro.sources.fetching.transport import Egress, Transport
from datapro.store.database import Store

if TYPE_CHECKING:
    from datapro.sources.fetching.rendering import Load

FormData = Mapping[str, str | Sequence[str]] | Sequence[tuple[str, str | bytes]]

# About the pace of a person who clicks through a site.
_DEFAULT_DELAY = 1.0
_REDIRECTS = frozenset({301, 302, 303, 307, 308})
# With these the server says that it did nothing, so even a POST can be sent again.
_TURNED_AWAY = frozenset({429, 503})
_PASSING_TROUBLE = _TURNED_AWAY | {408, 500, 502, 504, 520, 521, 522, 523, 524}


@dataclass(frozen=True)
class _Call:
    method: str
    url: str
    body: bytes | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    for_robots: bool = False
    # What a page loads while it is rendered. It is not spaced out, since a browser asks for those together.
    for_page: bool = False
    # The login page or its form, whose redirects no crawl confines.
    for_login: bool = False
    # Asked for by a script on another site's page, which gets none of the source's rights.
    for_stranger: bool = False
    is_conditional: bool = False
    # The cookies of one rendered page, in place of the source's.
    jar: RequestsCookieJar | None = None


class Fetcher:
    """Fetches for one source during one run. Threads may share it.

    `own_urls` are the URLs that the user wrote. Their hosts get the credentials and may be private, and only in
    them is `${NAME}` expanded. `adapter` and `resolver` take the place of the network and of DNS. Processes that
    give the same `store` keep one pace. `cache` is the folder for the pages of conditional requests.
    """

    def __init__(
        self,
        options: FetchOptions | None = None,
        *,
        own_urls: Iterable[str] = (),
        adapter: BaseAdapter | None = None,
        resolver: Resolver = look_up,
        seconds: float = math.inf,
        store: Store | None = None,
        cache: Path | None = None,
    ) -> None:
        self._store = store
        self._until = time.monotonic() + seconds  # after this it starts no fetch
        self._options = options = options or FetchOptions()
        own_urls = [*own_urls, *([options.login.page] if options.login else [])]
        self._own_urls = {written: resolve(written) for written in own_urls}
        normal_urls = [normalise(url) for url in self._own_urls.values()]
        self._named = set(map(without_userinfo, normal_urls))
        self._territory = Territory(
            self._named, trusted_hosts=options.trusted_hosts, allow_private=options.allow_private, resolver=resolver
        )
        self._credentials = Credentials(options, self._territory, own_urls=normal_urls)
        self._proxy = resolve(options.proxy) if options.proxy else None
        self._jar = new_jar()
        self._transport = Transport(options, adapter=adapter)
        self._robots = Robots(
            lambda url: self._follow(_Call("GET", url, for_robots=True)),
            user_agent=self._credentials.user_agent,
            max_wait=options.max_wait,
        )
        self._allows: Callable[[str], bool] | None = None
        asker = options.model_dump_json(include={"user_agent", "headers", "cookies", "login"})
        self._cache = PageCache(cache, resolve(asker)) if cache and options.conditional else None
        self._renderer = None
        if options.render:
            from datapro.sources.fetching.rendering import Renderer

            self._renderer = Renderer(options, self._credentials)
        self._login = None
        if options.login:
            from datapro.sources.fetching.login import Login

            page = _Call("GET", self._own_urls[options.login.page], for_login=True)
            self._login = Login(
                options.login,
                self._territory,
                store,
                open_page=lambda in_browser: self._rendered(page) if in_browser else self._follow(page),
                submit=self._send_login,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._renderer:
            self._renderer.close()
        if self._cache:
            self._cache.prune()
        self._transport.close()

    @contextmanager
    def confined(self, allows: Callable[[str], bool]) -> Iterator[None]:
        """Meanwhile, in every thread, refuse a redirect to a URL that `allows` turns down.

        The URLs that the user wrote, robots.txt and the parts of a rendered page may still redirect anywhere.
        """
        before, self._allows = self._allows, allows
        try:
            yield
        finally:
            self._allows = before

    def owns(self, url: str) -> bool:
        """Whether the URL is on one of the source's own hosts."""
        return self._territory.owns_page(url)

    def get(self, url: str, *, conditional: bool = False) -> Reply:
        """The reply, whatever its status once the retries are spent. With no reply, raise FetchFailed.

        With `conditional`, a page that the site says is unchanged comes from the cache.
        """
        return self._fetch(_Call("GET", url, is_conditional=conditional))

    def post(self, url: str, data: FormData) -> Reply:
        """Submit a form, with the outcomes of `get`."""
        return self._fetch(_posted(url, data))

    def _fetch(self, call: _Call) -> Reply:
        if time.monotonic() > self._until:
            raise FetchFailed.at(call.url, "time has run out. Raise the source's `timeout:`.")
        call = replace(call, url=self._own_urls.get(call.url, call.url))
        return self._login.signed_in(lambda: self._rendered(call)) if self._login else self._rendered(call)

    def _send_login(self, url: str, data: FormData, page_url: str) -> Reply:
        call = _posted(url, data)
        came_from = {"Referer": page_url, "Origin": urljoin(page_url, "/")[:-1]}  # defences against forgery ask
        reply = self._follow(replace(call, headers={**call.headers, **came_from}, for_login=True))
        remember(*secrets_in(headers=[("cookie", f"{cookie.name}={cookie.value}") for cookie in self._jar]))
        return reply

    def _rendered(self, call: _Call) -> Reply:
        if self._renderer is None:
            return self._follow(call)
        url = without_userinfo(normalise(call.url))
        with borrowed(self._jar) as jar:
            reply = self._follow(replace(call, jar=jar))
            if not (reply.ok and reply.is_html and as_page(reply)):
                return reply
            delay = (
                self._delay_before(replace(call, url=reply.url), named_by_user=True) if self._options.load_more else 0
            )
            return self._renderer.render(reply, lambda load: self._load(load, url, jar), jar, delay=delay)

    def _load(self, load: "Load", first_url: str, jar: RequestsCookieJar) -> Reply:
        if load.replaces_page:  # a script's redirect
            self._check_confinement(first_url, load.url)
        stranger = not self._territory.owns_page(load.asked_by)
        call = _Call(load.method, load.url, load.body, load.headers, for_stranger=stranger, jar=jar)
        return self._follow(replace(call, for_page=not load.replaces_page))

    def _check_confinement(self, first_url: str, target: str) -> None:
        allows = self._allows
        if allows and first_url not in self._named and not allows(target):
            if self._login and self._login.is_at(target):  # the session has ended
                return
            raise AddressRefused.at(
                first_url,
                f"it redirects off the site, to {Origin.of(normalise(target)).host}. Add that to crawl.hosts.",
            )

    def _follow(self, call: _Call) -> Reply:
        fragment = call.url.strip().partition("#")[2]
        call = first = replace(call, url=without_userinfo(normalise(call.url)))
        for _ in range(self._options.max_redirects + 1):
            reply = self._try_cached(call, named_by_user=first.url in self._named)
            if reply.status not in _REDIRECTS or "location" not in reply.headers:
                return replace(reply, fragment=fragment, is_redirected=call is not first)
            fragment = reply.headers["location"].partition("#")[2] or fragment
            call = self._redirected(call, reply)
            if not (call.for_robots or call.for_page or call.for_login):
                self._check_confinement(first.url, call.url)
        raise TooManyRedirects.at(
            first.url,
            f"it redirects more than {self._options.max_redirects} times. "
            "Check whether it needs a login, or raise fetch.max_redirects.",
        )

    def _redirected(self, call: _Call, reply: Reply) -> _Call:
        location = reply.headers["location"]
        with suppress(UnicodeError):  # headers are read as Latin-1, and servers write them in UTF-8
            location = location.encode("latin-1").decode()
        with suppress(ValueError):  # `normalise` names the fault
            location = urljoin(call.url, location)
        target = without_userinfo(normalise(location))
        same_host = Origin.of(call.url).covers(Origin.of(target))
        if not same_host:  # a page's script may have set a token
            kept = {name: text for name, text in call.headers.items() if name.lower() == "content-type"}
            call = replace(call, headers=kept)
        if call.body is None or reply.status not in (307, 308):
            kept = {name: text for name, text in call.headers.items() if name.lower() != "content-type"}
            return replace(call, method="GET", url=target, body=None, headers=kept)
        if not same_host and not self._territory.owns(Origin.of(target)):
            raise AddressRefused.at(
                target,
                "a redirect would send the form to another host. If that is meant, add it to fetch.trusted_hosts.",
            )
        return replace(call, url=target)

    def _try_cached(self, call: _Call, *, named_by_user: bool) -> Reply:
        def send(conditions: Mapping[str, str]) -> Reply:
            asking = replace(call, headers={**call.headers, **conditions})
            return self._try_repeatedly(asking, named_by_user=named_by_user)

        return self._cache.fetched(call.url, send) if self._cache and call.is_conditional else send({})

    def _try_repeatedly(self, call: _Call, *, named_by_user: bool) -> Reply:
        options = self._options
        repeatable = call.method == "GET"
        delay = self._delay_before(call, named_by_user=named_by_user)
        for attempt in range(0 if call.for_login and not repeatable else options.retries):
            try:
                reply = self._send(call, delay)
            except Unreachable:
                if not repeatable:
                    raise
            else:
                worth_retrying = reply.status in (_PASSING_TROUBLE if repeatable else _TURNED_AWAY)
                if not worth_retrying or _retry_after(reply) > options.max_wait:
                    return reply
            # The jitter keeps sources that failed together from coming back together.
            time.sleep(min(options.backoff * 2**attempt * random.uniform(1, 1.25), options.max_wait))
        return self._send(call, delay)

    def _delay_before(self, call: _Call, *, named_by_user: bool) -> float:
        """The time to leave after the last request to the host. Refuses what robots.txt forbids."""
        delay = self._options.delay
        if delay is None:
            delay = 0 if Origin.of(call.url).is_this_machine else _DEFAULT_DELAY
        if self._options.robots and not call.for_robots:
            with suppress(Unreachable):  # a private address is refused as such, not through its robots.txt
                self._route(call)
            delay = max(delay, self._robots.admit(call.url, named_by_user=named_by_user))
        return 0 if call.for_page else delay

    def _route(self, call: _Call) -> Egress:
        url = call.url
        proxy = self._proxy or requests.utils.select_proxy(url, requests.utils.get_environ_proxies(url))
        if not self._proxy and Origin.of(url).is_this_machine:  # a proxy would take it for its own machine
            proxy = None
        return Egress(
            proxy, self._territory.approved_addresses(url, proxied=bool(proxy), for_stranger=call.for_stranger)
        )

    def _send(self, call: _Call, delay: float) -> Reply:
        route = self._route(call)
        jar = self._jar if call.jar is None else call.jar
        pace = pace_of(Origin.of(call.url))
        options, store = self._options, self._store
        with pace.turn(call.url, delay=delay, at_once=options.max_per_host, max_wait=options.max_wait, store=store):
            request = self._credentials.prepare(
                call.method, call.url, body=call.body, headers=call.headers, jar=jar, for_stranger=call.for_stranger
            )
            reply = self._transport.send(request, route, jar, keep_bytes=ROBOTS_BYTES if call.for_robots else None)
            pace.pause(_retry_after(reply), store)
        # Here, since another try may bring it whole, and since a browser would close its tags and hide the cut.
        must_be_whole = reply.ok and reply.is_page and not call.for_robots and not self._options.allow_cut_pages
        if must_be_whole and (page := as_page(reply)) and (where := cut_off(page)):
            raise Unreachable.at(call.url, cut_off_cause(where))
        return reply


def _posted(url: str, data: FormData) -> _Call:
    body = urlencode(data, doseq=True).encode()
    return _Call("POST", url, body, {"Content-Type": "application/x-www-form-urlencoded"})


def _retry_after(reply: Reply) -> float:
    if reply.status not in _TURNED_AWAY or "retry-after" not in reply.headers:
        return 0
    try:
        return urllib3.Retry().parse_retry_after(reply.headers["retry-after"])
    except (urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        return 0
