"""Cookie jars, and keeping a browser's cookies the same as a jar's. Only a jar decides what a request carries."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from typing import Any, NamedTuple, Self, TypeVar

from requests.cookies import RequestsCookieJar, create_cookie

from datapro.sources.fetching.addresses import Origin

_Key = tuple[str, str, str]  # domain, path and name
Value = TypeVar("Value")


class _AsInBrowsers(DefaultCookiePolicy):
    def return_ok_secure(self, cookie: Cookie, request: Any) -> bool:
        return super().return_ok_secure(cookie, request) or Origin.of(request.get_full_url()).is_this_machine


def new_jar() -> RequestsCookieJar:
    # A cookie without a Domain goes back to its own host alone.
    return RequestsCookieJar(_AsInBrowsers(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain))


@contextmanager
def borrowed(shared: RequestsCookieJar) -> Iterator[RequestsCookieJar]:
    """A copy for one page, whose changes go back at the end. Pages open at once would replace each other's tokens."""
    jar = shared.copy()
    before = _contents(jar)
    try:
        yield jar
    finally:
        for key, cookie in _changes(before, _contents(jar)).items():
            _put(shared, key, cookie)


class ScriptCookie(NamedTuple):
    """A cookie as a browser has it. Its text is as in a header, one character for each byte."""

    name: str
    value: str
    domain: str
    path: str = "/"
    expires: float = -1
    secure: bool = False
    http_only: bool = False
    cross_site: bool = False

    @property
    def key(self) -> _Key:
        return self.domain, self.path, self.name

    @classmethod
    def from_jar(cls, cookie: Cookie) -> Self:
        # The jar adds ".local" to a host without a dot, and keeps attributes in the case that the server wrote.
        host = cookie.domain.removesuffix(".local")
        domain = cookie.domain if "." in host.lstrip(".") else host.lstrip(".")
        rest = {name.lower(): str(value).lower() for name, value in vars(cookie)["_rest"].items()}
        cross_site = cookie.secure and rest.get("samesite") == "none"
        known = (cookie.name, cookie.value or "", domain, cookie.path, cookie.expires or -1, cookie.secure)
        return cls(*known, "httponly" in rest, cross_site)

    def for_jar(self) -> Cookie:
        rest = {"HttpOnly": ""} if self.http_only else {}
        cookie: Cookie = create_cookie(  # type: ignore[no-untyped-call]
            self.name,
            self.value,
            domain=self.domain if "." in self.domain else f"{self.domain}.local",
            path=self.path,
            expires=self.expires if self.expires > 0 else None,
            secure=self.secure,
            rest=rest | ({"SameSite": "None"} if self.cross_site else {}),
        )
        cookie.domain_specified = self.domain.startswith(".")
        return cookie

    @classmethod
    def from_browser(cls, cookie: Mapping[str, Any]) -> Self:
        name, value = (cookie[part].encode(errors="replace").decode("latin-1") for part in ("name", "value"))
        known = (cookie[part] for part in ("domain", "path", "expires", "secure", "httpOnly"))
        return cls._make((name, value, *known, cookie["secure"] and cookie["sameSite"] == "None"))

    def for_browser(self) -> dict[str, Any]:
        name, value = (text.encode("latin-1").decode(errors="replace") for text in (self.name, self.value))
        known = {"name": name, "value": value, "domain": self.domain, "path": self.path, "secure": self.secure}
        known |= {"expires": min(self.expires, _LAST_SECOND), "httpOnly": self.http_only}
        return known | ({"sameSite": "None"} if self.cross_site else {})


# The end of the year 9999, past which Playwright refuses a cookie.
_LAST_SECOND = 253_402_300_799


class CookieMirror:
    """Carries what scripts set into a jar, and what replies set into the browser."""

    def __init__(self, jar: RequestsCookieJar) -> None:
        self._jar = jar
        self._lock = asyncio.Lock()
        self._in_browser: dict[_Key, ScriptCookie] = {}  # both as they were after the last call
        self._given: dict[_Key, ScriptCookie] = {}

    async def agree(
        self, context: Any, configured: Callable[[], Iterable[ScriptCookie]], refusal: type[Exception]
    ) -> None:
        """`configured` gives cookies that scripts may read, and that stay out of the jar unless one changes them."""
        async with self._lock:
            in_browser = await _read(context)
            for key, cookie in _changes(self._in_browser, in_browser).items():
                in_jar = (cookie or self._in_browser[key]).for_jar()
                _put(self._jar, (in_jar.domain, in_jar.path, in_jar.name), in_jar if cookie else None)
                if cookie:
                    self._given[key] = ScriptCookie.from_jar(in_jar)
            kept = [ScriptCookie.from_jar(cookie) for cookie in _contents(self._jar).values()]
            replaced = {(cookie.domain.lstrip("."), cookie.path, cookie.name) for cookie in kept}
            wanted = {cookie.key: cookie for cookie in configured() if cookie.key not in replaced}
            wanted |= {cookie.key: cookie for cookie in kept}
            changes = _changes(self._given, wanted)
            for key, cookie in changes.items():
                with suppress(refusal):  # a cookie that breaks a browser's rules is still sent, as without rendering
                    await context.add_cookies([(cookie or self._given[key]._replace(expires=1)).for_browser()])
            if changes:
                in_browser = {key: cookie for key, cookie in in_browser.items() if key not in changes}
                in_browser |= {key: cookie for key, cookie in (await _read(context)).items() if key in changes}
            self._in_browser, self._given = in_browser, wanted


async def _read(context: Any) -> dict[_Key, ScriptCookie]:
    return {cookie.key: cookie for cookie in map(ScriptCookie.from_browser, await context.cookies()) if cookie.name}


def _contents(jar: RequestsCookieJar) -> dict[_Key, Cookie]:
    cookies: CookieJar = jar
    return {(cookie.domain, cookie.path, cookie.name): cookie for cookie in cookies}


def _changes(before: Mapping[_Key, Value], after: Mapping[_Key, Value]) -> dict[_Key, Value | None]:
    """What is new or different, and None for what is gone."""
    return {key: after.get(key) for key in {**before, **after} if before.get(key) != after.get(key)}


def _put(jar: RequestsCookieJar, key: _Key, cookie: Cookie | None) -> None:
    if cookie:
        CookieJar.set_cookie(jar, cookie)  # requests' own would take escaped quotes out of the value
    else:
        with suppress(KeyError):
            jar.clear(*key)
