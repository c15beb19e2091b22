"""The headers, cookies and logins that go with a request, by where it is going."""

import base64
import re
from collections.abc import Iterable, Mapping
from urllib.parse import unquote, urlsplit

import requests
from requests.cookies import RequestsCookieJar
from requests.structures import CaseInsensitiveDict

from datapro.errors import DataProError
from datapro.secrets import remember, resolve, secrets_in
from datapro.sources.codings import ACCEPTED
from datapro.sources.fetching.addresses import Origin, Territory, without_userinfo
from datapro.sources.fetching.cookies import ScriptCookie
from datapro.sources.fetching.options import FetchOptions

# Any other header that the user sets could be a credential.
_HEADERS_FOR_ANY_HOST = frozenset({"user-agent", "accept", "accept-language"})
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[\t\x20-\x7e\x80-\xff]*")


class Credentials:
    def __init__(self, options: FetchOptions, territory: Territory, *, own_urls: Iterable[str]) -> None:
        self._territory = territory
        self._headers = CaseInsensitiveDict(
            _resolved({"User-Agent": options.user_agent, **options.headers}, setting="fetch.headers")
        )
        self._cookies = _resolved(options.cookies, setting="fetch.cookies")
        self._cookies = _split_cookies(self._headers.pop("Cookie", "")) | self._cookies
        remember(*secrets_in(headers=[*self._headers.items(), ("cookie", _joined(self._cookies))]))
        self._logins: dict[Origin, str] = {}
        for url in own_urls:
            remember(*secrets_in(url))
            if login := _basic_login(url):
                self._logins[Origin.of(url)] = login

    @property
    def user_agent(self) -> str:
        return self._headers["User-Agent"]

    def cookies_for_scripts(self, document_urls: Iterable[str]) -> list[ScriptCookie]:
        """The configured cookies that the scripts of these documents may read.

        A browser shares a cookie among all of a host's ports and schemes, so each document of the host must be own.
        """
        urls = list(document_urls)
        hosts = {Origin.of(url).host for url in urls}
        hosts -= {Origin.of(url).host for url in urls if not self._territory.owns_page(url)}
        return [ScriptCookie(name, value, host) for host in hosts for name, value in self._cookies.items()]

    def prepare(
        self,
        method: str,
        url: str,
        *,
        body: bytes | None,
        headers: Mapping[str, str],
        jar: RequestsCookieJar,
        for_stranger: bool,
    ) -> requests.PreparedRequest:
        """The request, with what its destination may see."""
        origin = Origin.of(url)
        own = self._territory.owns(origin) and not for_stranger
        sent = requests.utils.default_headers()
        sent.update({"Accept-Encoding": ACCEPTED, **headers})
        sent.update(
            {name: text for name, text in self._headers.items() if own or name.lower() in _HEADERS_FOR_ANY_HOST}
        )
        if own and (login := next((login for known, login in self._logins.items() if known.covers(origin)), None)):
            sent["Authorization"] = login
        sent.update({name: text for name, text in headers.items() if name.lower() == "content-type"})
        request = requests.Request(method, without_userinfo(url), sent, data=body, cookies=jar).prepare()
        if own and self._cookies:  # those that the site has set since take the place of the configured ones
            newer = str(request.headers.get("Cookie", ""))
            kept = {name: value for name, value in self._cookies.items() if name not in _split_cookies(newer)}
            request.headers["Cookie"] = "; ".join(filter(None, (_joined(kept), newer)))
        return request


def _resolved(pairs: Mapping[str, str], *, setting: str) -> dict[str, str]:
    resolved = {name: resolve(value).strip() for name, value in pairs.items()}
    for name, value in resolved.items():
        if not _HEADER_NAME.fullmatch(name) or not _HEADER_VALUE.fullmatch(value):
            raise DataProError(
                f"{name!r} under {setting} holds a line break or another character that HTTP forbids there. Remove it."
            )
    return resolved


def _joined(cookies: Mapping[str, str]) -> str:
    return "; ".join(f"{name}={value}" for name, value in cookies.items())


def _split_cookies(header: str) -> dict[str, str]:
    return {
        name.strip(): value for name, equals, value in (pair.partition("=") for pair in header.split(";")) if equals
    }


def _basic_login(url: str) -> str | None:
    parts = urlsplit(url)
    if parts.username is None:
        return None
    password = unquote(parts.password or "")
    encoded = base64.b64encode(f"{unquote(parts.username)}:{password}".encode()).decode()
    remember(password, encoded)
    return f"Basic {encoded}"
