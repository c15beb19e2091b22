"""Politeness and bounds, against real servers on loopback."""

import datetime as dt
import gzip
import socket
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from email.utils import format_datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from datapro.sources.fetching import addresses, pacing
from datapro.sources.fetching.fetcher import Fetcher
from datapro.sources.fetching.options import FetchOptions
from datapro.sources.fetching.replies import FetchFailed, RobotsRefused, Unreachable


def fetcher_for(url, **options):
    return Fetcher(FetchOptions(**{"backoff": 0, "robots": False, **options}), own_urls=[url])


def in_turn(*replies):
    waiting = list(replies)
    return lambda _: waiting.pop(0)


def paths(site):
    return [request.path for request in site.requests]


@contextmanager
def raw_server(answer, tls=None):
    """A server on loopback that hands each connection to `answer`, for replies that break HTTP."""
    listener = socket.create_server(("127.0.0.1", 0))

    def serve():
        while listener.fileno() >= 0:
            with suppress(OSError), listener.accept()[0] as plain:
                connection = tls.wrap_socket(plain, server_side=True) if tls else plain
                with connection:
                    connection.recv(65536)
                    answer(connection)

    threading.Thread(target=serve, daemon=True).start()
    with listener:
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def clock(monkeypatch):
    """Time that passes only by waiting. Gives the waits."""

    class Clock(list):
        sleep = list.append

        def monotonic(self):
            return sum(self)

    waits = Clock()
    monkeypatch.setattr(pacing, "time", waits)
    monkeypatch.setattr("datapro.sources.fetching.fetcher.time", waits)
    start = pacing.HostPace.__init__

    def with_clock(pace, name):
        start(pace, name)
        pace._changed.wait = waits.sleep

    monkeypatch.setattr(pacing.HostPace, "__init__", with_clock)
    return waits


def test_a_reply_of_any_status_is_returned_with_where_it_ended(site):
    site.pages |= {"/": (301, "", {"Location": "/thé".encode().decode("latin-1")}), "/th%C3%A9": (404, "gone")}
    reply = fetcher_for(site.url).get(site.url)
    assert (reply.url, reply.status, reply.body, reply.media_type) == (
        f"{site.url}/th%C3%A9",
        404,
        b"gone",
        "text/html",
    )
    assert site.requests[0].headers["User-Agent"] == "DataPro"


def test_passing_trouble_is_retried_with_doubling_waits(site, clock):
    site.pages["/"] = in_turn((502, ""), (500, ""), (503, ""), "tea")
    assert fetcher_for(site.url, retries=3, backoff=2).get(site.url).body == b"tea"
    assert all(least <= wait <= 1.25 * least for wait, least in zip(clock, (2, 4, 8), strict=True))


@pytest.mark.parametrize(("status", "gets", "posts"), [(500, 3, 1), (429, 3, 3), (403, 1, 1), (404, 1, 1)])
def test_retries_end_and_a_form_is_sent_again_only_if_it_was_turned_away(site, status, gets, posts):
    site.pages["/"] = (status, "")
    fetcher = fetcher_for(site.url)
    assert fetcher.get(site.url).status == fetcher.post(site.url, {"q": "tea"}).status == status
    assert [request.method for request in site.requests] == ["GET"] * gets + ["POST"] * posts


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_waited_for(site, clock, as_date):
    later = format_datetime(dt.datetime.now(dt.UTC) + dt.timedelta(seconds=90), usegmt=True)
    site.pages["/"] = in_turn((429, "", {"Retry-After": later if as_date else "90"}), "tea")
    assert fetcher_for(site.url).get(site.url).ok
    assert 60 < sum(clock) <= 90


def test_a_very_long_retry_after_ends_the_fetch_and_spares_the_host(site):
    site.pages["/"] = (503, "", {"Retry-After": "3600"})
    assert fetcher_for(site.url).get(site.url).status == 503
    with pytest.raises(FetchFailed, match=r"asked for a pause.*max_wait"):
        fetcher_for(site.url).get(site.url)
    assert len(site.requests) == 1


def test_requests_are_spaced_by_the_longer_of_the_delay_and_the_crawl_delay(site, clock):
    site.pages |= {"/robots.txt": "User-agent: *\nCrawl-delay: 7", "*": "tea"}
    for options, wait in (({"delay": 3}, 3), ({"delay": 3, "robots": True}, 7)):
        fetcher = fetcher_for(site.url, **options)
        fetcher.get(site.url)
        before = sum(clock)
        fetcher.get(site.url)
        assert sum(clock) - before == wait


def test_the_limit_for_a_host_holds_across_fetchers(site):
    under_way, seen = [], []
    together = threading.Barrier(2, timeout=20)

    def page(_):
        under_way.append(1)
        seen.append(len(under_way))
        together.wait()
        time.sleep(0.02)
        under_way.pop()
        return "tea"

    site.pages["*"] = page
    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(lambda _: fetcher_for(site.url, max_per_host=2).get(site.url).ok, range(6)))
    assert max(seen) == 2


def test_robots_txt_is_read_once_and_obeyed_through_redirects(site):
    rules = "\ufeffUser-agent: *\nDisallow: /\n\nUser-agent: DataPro\nDisallow: /cart"
    site.pages |= {"/robots.txt": rules, "/go": (302, "", {"Location": "/cart/1"}), "*": "tea"}
    fetcher = fetcher_for(site.url, robots=True)
    assert fetcher.get(f"{site.url}/tea").ok
    for path in ("/cart", "/go"):
        with pytest.raises(RobotsRefused, match=r"robots\.txt forbids it"):
            fetcher.get(site.url + path)
    assert paths(site) == ["/robots.txt", "/tea", "/go"]


@pytest.mark.parametrize(
    "robots", [(404, ""), (403, ""), (302, "", {"Location": "/robots.txt"}), b"\xff" * 900_000], ids=range(4)
)
def test_a_missing_or_senseless_robots_txt_allows_everything(site, robots):
    site.pages |= {"/robots.txt": robots, "*": "tea"}
    assert fetcher_for(site.url, robots=True, max_bytes=1000).get(f"{site.url}/tea").ok


def test_while_robots_txt_fails_only_the_users_own_urls_are_fetched(site):
    site.pages |= {"/robots.txt": (500, ""), "*": "tea"}
    fetcher = fetcher_for(site.url, robots=True)
    assert fetcher.get(site.url).ok
    with pytest.raises(FetchFailed, match=r"robots\.txt answered 500"):
        fetcher.get(f"{site.url}/link")


def test_a_robots_txt_that_could_not_be_read_is_not_taken_for_none(site):
    site.pages |= {"/robots.txt": (200, b"not gzip", {"Content-Encoding": "gzip"}), "*": "tea"}
    with pytest.raises(Unreachable):
        fetcher_for(site.url, robots=True).get(f"{site.url}/link")
    assert "/link" not in paths(site)


def test_redirects_are_capped(site):
    site.pages["/"] = (302, "", {"Location": "/"})
    with pytest.raises(FetchFailed, match="redirects more than 3 times"):
        fetcher_for(site.url, max_redirects=3).get(site.url)
    assert len(site.requests) == 4


@pytest.mark.parametrize(("status", "method", "body"), [(303, "GET", b""), (307, "POST", b"q=th%E9&q=tea")])
def test_a_redirected_form(site, status, method, body):
    site.pages |= {"/": (status, "", {"Location": "/next"}), "/next": "tea"}
    fetcher_for(site.url).post(site.url, [("q", b"th\xe9"), ("q", "tea")])
    assert (site.requests[1].method, site.requests[1].body) == (method, body)


@pytest.mark.parametrize("zipped", [False, True])
def test_size_is_capped_after_decompression(site, zipped):
    def page(size):
        return (200, gzip.compress(b"a" * size), {"Content-Encoding": "gzip"}) if zipped else b"a" * size

    site.pages |= {"/fits": page(100_000), "/large": page(100_001)}
    fetcher = fetcher_for(site.url, max_bytes=100_000)
    assert len(fetcher.get(f"{site.url}/fits").body) == 100_000
    with pytest.raises(FetchFailed, match=r"larger than 100,000 bytes"):
        fetcher.get(f"{site.url}/large")


def drip(start):
    def answer(connection):
        connection.sendall(start)
        while True:
            connection.sendall(b"a")
            time.sleep(0.02)

    return answer


@pytest.mark.parametrize(
    ("answer", "options", "message"),
    [
        (drip(b"HTTP/1.1 200 OK\r\n\r\n"), {"deadline": 0.3}, "took more than 0.3 s"),
        (drip(b"HTTP/1.1 200 OK\r\nServer: "), {"deadline": 0.3}, "took more than 0.3 s"),
        (lambda connection: connection.recv(1), {"timeout": 0.1}, "no answer came in 0.1 s"),
        (lambda connection: connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\ntea"), {}, "broke off"),
        (lambda connection: connection.sendall(b"\x1b[2Jnot HTTP\r\n"), {}, r"\\x1b.*server is up"),
        (lambda connection: None, {}, "closed connection"),
    ],
)
def test_a_server_that_misbehaves_gives_a_clear_error(answer, options, message):
    with raw_server(answer) as port, pytest.raises(FetchFailed, match=message):
        fetcher_for(url := f"http://127.0.0.1:{port}/", retries=0, **options).get(url)


def test_a_server_that_is_down_is_unreachable():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{bound.getsockname()[1]}/tea"
        with pytest.raises(Unreachable, match=r"/tea: Connection refused\. Check the URL"):
            fetcher_for(url, robots=True).get(url)


def test_a_proxy_gets_the_request_and_its_own_login(site):
    site.pages["*"] = "tea"
    assert fetcher_for("http://shop.test/", proxy=site.url.replace("//", "//ann:pa55word@")).get("http://shop.test/").ok
    assert paths(site) == ["http://shop.test/"]
    assert site.requests[0].headers["Proxy-Authorization"] == "Basic YW5uOnBhNTV3b3Jk"


@pytest.fixture
def certificate(tmp_path):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=shop.test")
    now, day = dt.datetime.now(dt.UTC), dt.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("shop.test")]), False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (path := tmp_path / "shop.pem").write_bytes(signed.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    return str(path)


def test_the_address_that_was_checked_is_the_one_called_and_tls_checks_the_name(certificate, monkeypatch):
    """The name is known to the fetcher's resolver alone, so a second look-up would fail."""
    monkeypatch.setattr(addresses, "is_public", lambda _: True)
    real = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest: real(host, *rest) if host == "127.0.0.1" else [])
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)

    def get(host, **options):
        fetcher = Fetcher(FetchOptions(robots=False, delay=0, **options), resolver=lambda _: ["127.0.0.1"])
        return fetcher.get(f"https://{host}:{port}/")

    with raw_server(lambda to: to.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\ntea"), tls) as port:
        assert get("shop.test", ca_bundle=certificate).body == b"tea"
        with pytest.raises(FetchFailed, match=r"TLS failed.*ca_bundle"):
            get("shop.test")
        with pytest.raises(FetchFailed, match=r"TLS failed.*mismatch"):
            get("other.test", ca_bundle=certificate)
