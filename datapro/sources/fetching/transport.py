"""One request and its reply: to an approved address, within a deadline and a size."""

import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import requests
import urllib3
from requests.adapters import BaseAdapter, HTTPAdapter
from requests.cookies import RequestsCookieJar, extract_cookies_to_jar
from urllib3.connection import HTTPConnection, HTTPSConnection

from datapro.sources.codings import BodyCutOff, BodyUnreadable, decode_body
from datapro.sources.fetching.options import FetchOptions
from datapro.sources.fetching.replies import FetchFailed, Reply, Unreachable

_CHUNK_BYTES = 65_536


@dataclass(frozen=True)
class Egress:
    """How a request gets out: through a proxy, to addresses that were checked, or else wherever its name leads."""

    proxy: str | None
    addresses: Sequence[str]


class _Exchange:
    """What a connection must know of the request that is using it."""

    def __init__(self, addresses: Sequence[str]) -> None:
        self.addresses = addresses
        self.overdue = False
        self._socket: Any = None

    def watch(self, connected: Any) -> None:
        self._socket = getattr(connected, "socket", connected)  # TLS inside a proxy's TLS wraps the socket
        if self.overdue:
            self.cut_off()

    def cut_off(self) -> None:
        """Wake the thread that is reading. A socket's own timeout starts again with every byte that drips in."""
        self.overdue = True
        if isinstance(self._socket, socket.socket):
            with suppress(OSError):
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)


_exchange: ContextVar[_Exchange] = ContextVar("exchange")


class _GuardedConnection(HTTPConnection):
    def _new_conn(self) -> socket.socket:
        """Connect to the addresses that were checked, since a second look-up could give a private one."""
        name = self._dns_host
        *others, last = _exchange.get().addresses or [name]
        try:
            for self._dns_host in others:
                with suppress(urllib3.exceptions.ConnectTimeoutError):
                    return super()._new_conn()
            self._dns_host = last
            return super()._new_conn()
        finally:
            self._dns_host = name

    def getresponse(self) -> urllib3.HTTPResponse:  # type: ignore[override]
        _exchange.get().watch(self.sock)
        return super().getresponse()


class _GuardedTlsConnection(_GuardedConnection, HTTPSConnection):
    pass


class _GuardedAdapter(HTTPAdapter):
    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        guarded = {HTTPConnection: _GuardedConnection, HTTPSConnection: _GuardedTlsConnection}
        pool.ConnectionCls = guarded.get(pool.ConnectionCls, pool.ConnectionCls)
        return pool


class Transport:
    """Sends prepared requests as they are: it follows no redirect and tries nothing twice."""

    def __init__(self, options: FetchOptions, *, adapter: BaseAdapter | None) -> None:
        self._options = options
        self._adapter = adapter or _GuardedAdapter()
        settings = requests.Session().merge_environment_settings("", {}, None, options.ca_bundle, None)
        self._verify = settings["verify"] or True

    def close(self) -> None:
        self._adapter.close()

    def send(
        self, request: requests.PreparedRequest, route: Egress, jar: RequestsCookieJar, *, keep_bytes: int | None = None
    ) -> Reply:
        """The reply, read whole; or with `keep_bytes`, about that much of it. Its cookies go into `jar`."""
        url = str(request.url)
        with (
            self._explaining(url),
            self._within_deadline(url, route),
            self._adapter.send(
                request,
                stream=True,
                timeout=min(self._options.timeout, self._options.deadline),
                verify=self._verify,
                proxies={"all": route.proxy} if route.proxy else {},
            ) as response,
        ):
            extract_cookies_to_jar(jar, request, response.raw)  # type: ignore[no-untyped-call]
            headers = {name.lower(): value for name, value in response.headers.items()}
            return Reply(url, response.status_code, headers, self._read(url, response, keep_bytes))

    def _read(self, url: str, response: requests.Response, keep_bytes: int | None) -> bytes:
        limit = keep_bytes or self._options.max_bytes
        too_large = FetchFailed.at(url, f"the reply is larger than {limit:,} bytes. Raise fetch.max_bytes to allow it.")
        if keep_bytes is None and (getattr(response.raw, "length_remaining", None) or 0) > limit:
            raise too_large
        sent = bytearray()
        for chunk in response.raw.stream(_CHUNK_BYTES, decode_content=False):
            sent += chunk
            if len(sent) > limit:
                if keep_bytes is None:
                    raise too_large
                break
        body = decode_body(bytes(sent), response.headers.get("content-encoding", ""), max_bytes=limit)
        if keep_bytes is None and len(body) > limit:
            raise too_large
        return body

    @contextmanager
    def _within_deadline(self, url: str, route: Egress) -> Iterator[None]:
        exchange = _Exchange(route.addresses)
        token = _exchange.set(exchange)
        timer = threading.Timer(self._options.deadline, exchange.cut_off)
        timer.daemon = True
        timer.start()
        try:
            yield
        except (OSError, urllib3.exceptions.HTTPError, BodyCutOff):
            if not exchange.overdue:
                raise
        finally:
            timer.cancel()
            _exchange.reset(token)
        if exchange.overdue:  # even with no error: a reply without a length looks whole when it is cut off
            raise FetchFailed.at(
                url, f"the reply took more than {self._options.deadline:g} s. Try later, or raise fetch.deadline."
            )

    @contextmanager
    def _explaining(self, url: str) -> Iterator[None]:
        """Put the library's error in plain words, and drop it: its text may quote a credential."""
        errors = requests.exceptions
        try:
            yield
        except (errors.SSLError, urllib3.exceptions.SSLError) as error:
            advice = "If the site has its own authority, set fetch.ca_bundle."
            raise FetchFailed.at(url, f"TLS failed ({_root_cause(error)}). {advice}") from None
        except errors.ProxyError as error:
            raise Unreachable.at(url, f"the proxy failed ({_root_cause(error)}). Check fetch.proxy.") from None
        except BodyCutOff as error:
            raise Unreachable.at(url, f"{error}. Try later.") from None
        except BodyUnreadable as error:
            advice = "Try later, or ask for another with Accept-Encoding in fetch.headers."
            raise FetchFailed.at(url, f"{error}. {advice}") from None
        except urllib3.exceptions.ProtocolError:
            raise Unreachable.at(url, "the reply broke off before its end. Try later.") from None
        except (errors.ConnectionError, errors.Timeout, urllib3.exceptions.HTTPError) as error:
            cause = _root_cause(error)
            if "timed out" in cause:
                raise Unreachable.at(
                    url, f"no answer came in {self._options.timeout:g} s. Try later, or raise fetch.timeout."
                ) from None
            raise Unreachable.at(url, f"{cause}. Check the URL, and that the server is up.") from None
        except (OSError, ValueError) as error:
            raise FetchFailed.at(url, f"{_root_cause(error)}. Check the settings under fetch.") from None


def _root_cause(error: BaseException) -> str:
    while deeper := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        error = deeper
    text = str(getattr(error, "verify_message", None) or getattr(error, "strerror", None) or error)
    return (text if text.isprintable() else ascii(text))[:200].rstrip(".")
