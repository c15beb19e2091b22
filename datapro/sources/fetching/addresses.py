"""Where a source may go, and which hosts may see its credentials."""

import ipaddress
import socket
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple
from urllib.parse import urlsplit, urlunsplit

import requests

from datapro.sources.fetching.replies import AddressRefused, FetchFailed, Unreachable

Resolver = Callable[[str], Sequence[str]]

_DEFAULT_PORTS = {"http": 80, "https": 443}
# IPv6 ranges whose last 32 bits are an IPv4 address that the packets end up at.
_IPV4_CARRIERS = tuple(map(ipaddress.IPv6Network, ("::ffff:0:0/96", "64:ff9b::/96", "::/96")))


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int

    @classmethod
    def of(cls, normal_url: str) -> "Origin":
        parts = urlsplit(normal_url)
        return cls(parts.scheme, parts.hostname or "", parts.port or _DEFAULT_PORTS[parts.scheme])

    @property
    def is_this_machine(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def covers(self, other: "Origin") -> bool:
        """Whether `other` is this origin, or its upgrade to HTTPS."""
        return other == self or (self == ("http", other.host, 80) and other == ("https", self.host, 443))


def normalise(url: str) -> str:
    """The URL as it will be sent, so that the host that is checked is the host that is called."""
    if not url.strip().lower().startswith(("http://", "https://")):
        raise AddressRefused.at(url, "only http:// and https:// URLs are fetched.")
    request = requests.PreparedRequest()
    try:
        request.prepare_url(url.strip(), None)
        normal = str(request.url).partition("#")[0]
        Origin.of(normal).host.encode("idna")
    except (requests.RequestException, ValueError):
        raise FetchFailed.at(url, "it is not a valid URL. Check its host and port.") from None
    return normal


def without_userinfo(normal_url: str) -> str:
    parts = urlsplit(normal_url)
    return urlunsplit(parts._replace(netloc=parts.netloc.rpartition("@")[2])) if "@" in parts.netloc else normal_url


def look_up(host: str) -> list[str]:
    """The addresses of a host, in the order that the system prefers."""
    return list(dict.fromkeys(str(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)))


def is_public(address: str) -> bool:
    parsed = ipaddress.ip_address(address)
    if isinstance(parsed, ipaddress.IPv6Address):
        if parsed.is_site_local:
            return False
        if any(parsed in carrier for carrier in _IPV4_CARRIERS):
            parsed = ipaddress.IPv4Address(parsed.packed[-4:])
        else:
            parsed = parsed.sixtofour or parsed
    return parsed.is_global and not parsed.is_multicast


class Territory:
    """The origins that the user named. Only they get credentials, and only they may be private."""

    def __init__(
        self, normal_urls: Iterable[str], *, trusted_hosts: Iterable[str], allow_private: bool, resolver: Resolver
    ) -> None:
        self._origins = {Origin.of(url) for url in normal_urls}
        for host in trusted_hosts:
            urls = [host] if "://" in host else [f"{scheme}://{host}" for scheme in _DEFAULT_PORTS]
            self._origins.update(Origin.of(normalise(url)) for url in urls)
        self._allow_private = allow_private
        self._resolver = resolver

    def owns(self, origin: Origin) -> bool:
        return any(own.covers(origin) for own in self._origins)

    def owns_page(self, url: str) -> bool:
        try:
            return self.owns(Origin.of(normalise(url)))
        except FetchFailed:
            return False

    def approved_addresses(self, normal_url: str, *, proxied: bool, for_stranger: bool) -> Sequence[str]:
        """The addresses to connect to, all public; or none, when whatever the name resolves to will do."""
        origin = Origin.of(normal_url)
        if self._allow_private or (self.owns(origin) and not for_stranger):
            return ()
        try:
            addresses = [str(ipaddress.ip_address(origin.host))]
        except ValueError:
            addresses = self._look_up(origin.host)
        if not addresses and not proxied:  # behind a proxy, outside names often resolve only there
            raise Unreachable.at(normal_url, f"the name {origin.host} was not found. Check the URL and the network.")
        if not all(map(is_public, addresses)):
            raise AddressRefused.at(
                normal_url,
                "it is a private address, and not the source's own. "
                "If that is meant, add the host to fetch.trusted_hosts or set fetch.allow_private.",
            )
        return () if proxied else addresses

    def _look_up(self, host: str) -> list[str]:
        try:
            return list(self._resolver(host))
        except OSError:
            return []
