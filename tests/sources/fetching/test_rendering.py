"""Rendering in a real Chromium. Every host here is a mock, or a server of the test's own on loopback."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from datapro.errors import DataProError
from datapro.sources.fetching.fetcher import Fetcher
from datapro.sources.fetching.options import FetchOptions
from datapro.sources.fetching.replies import AddressRefused, FetchFailed
from tests.loopback import serve_site
from tests.sources.fetching.mock_web import MockWeb, redirect

SHOP = "http://shop.test/"
JSON = {"Content-Type": "application/json"}
SCRIPT = {"Content-Type": "text/javascript"}
APP = '<div id="app"></div><img src="/tea.jpg" onerror="this.src=\'/none.gif\'"><script src="/app.js"></script>'
FILL = """
fetch("/api", {method: "POST", body: "q=tea", headers: {"X-Form": document.cookie}}).then(r => r.json())
    .then(item => { app.innerHTML = `<b class="price">${item.price}</b>` })
"""


def rendering(url, **options):
    return Fetcher(FetchOptions(render=True, retries=0, **options), own_urls=[url])


@pytest.fixture(scope="module")
def shared():
    """One browser for the tests that need no options of their own."""
    with serve_site() as site, rendering(site.url, headers={"X-Api-Key": "k3y-of-the-shop"}) as fetcher:
        yield site, fetcher


@pytest.fixture
def shop(shared):
    site, fetcher = shared
    site.requests.clear()
    site.pages |= {
        "/app.js": (200, FILL, SCRIPT),
        "/api": (200, '{"price": "4,20 €"}', JSON),
        "/item": (200, APP, {"Set-Cookie": "form=f0rm"}),
    }
    return site, fetcher


def test_scripts_run_with_the_sources_credentials_from_any_thread(shop):
    site, fetcher = shop
    fetcher.get(f"{site.url}/item")
    with ThreadPoolExecutor(2) as pool:
        replies = list(pool.map(fetcher.get, [f"{site.url}/item?n={n}" for n in range(2)]))
    assert all('<b class="price">4,20 €</b></div><img src="/tea.jpg"' in reply.body.decode() for reply in replies)
    api = next(request for request in site.requests if request.path == "/api")
    headers = {name.lower(): value for name, value in api.headers.items()}
    assert (api.body, headers["x-api-key"], headers["x-form"]) == (b"q=tea", "k3y-of-the-shop", "form=f0rm")
    asked = [request.path for request in site.requests]
    assert (asked.count("/item"), asked.count("/app.js"), asked.count("/tea.jpg")) == (1, 1, 0)


def test_what_is_not_a_good_html_page_is_left_as_it_came(shop):
    site, fetcher = shop
    assert fetcher.get(f"{site.url}/api").body.decode() == '{"price": "4,20 €"}'
    assert fetcher.get(f"{site.url}/missing").body == b"Not found"


def test_a_scripts_redirect_is_followed_and_an_old_encoding_is_read(shop):
    site, fetcher = shop
    site.pages["/old"] = "<script>location = '/new'</script>"
    site.pages["/new"] = (200, "<p>чай</p>".encode("cp1251"), {"Content-Type": "text/html; charset=windows-1251"})
    reply = fetcher.get(f"{site.url}/old")
    assert (reply.url, "<p>чай</p>" in reply.body.decode()) == (f"{site.url}/new", True)


def test_what_a_page_asks_for_passes_the_guards_and_the_browser_has_no_way_out_of_its_own(site, caplog):
    """The guards are on a mock transport. `site` only shows that the browser did not go round it."""
    reach = f"""<p>tea</p><iframe src="{site.url}/frame"></iframe><img src="{site.url}/img">
        <link rel="prefetch" href="{site.url}/prefetch"><script>
        fetch("{site.url}/fetch"); fetch("/hop"); navigator.sendBeacon("{site.url}/beacon");
        new WebSocket("{site.url.replace("http", "ws")}/socket"); window.open("{site.url}/window");
        new Worker(URL.createObjectURL(new Blob(['fetch("{site.url}/worker")'])));
        </script>"""
    stranger = "http://other.test/"
    pages = {
        SHOP: reach,
        f"{SHOP}leave": f"<script>location = '{site.url}'</script>",
        stranger: f"<script>fetch('{SHOP}account')</script>",
    }
    web = MockWeb({url: (200, html.encode(), {"Content-Type": "text/html"}) for url, html in pages.items()})
    web.pages[f"{SHOP}hop"] = redirect(site.url)
    with web.fetcher(SHOP, render=True, headers={"X-Api-Key": "k3y-of-the-shop"}) as fetcher:
        assert b"<p>tea</p>" in fetcher.get(SHOP).body
        with pytest.raises(AddressRefused, match="private address"):
            fetcher.get(f"{SHOP}leave")
        fetcher.get(stranger)
    assert (set(web.hosts), site.requests) == ({"shop.test", "other.test"}, [])
    assert "rendered without" in caplog.text
    with_key = {request.url: "X-Api-Key" in request.headers for request in web.sent}
    assert (with_key[f"{SHOP}hop"], with_key[f"{SHOP}account"]) == (True, False)


def test_waiting_for_a_selector_and_the_bounds_on_it(site):
    site.pages |= {
        "/late": "<body><script>setTimeout(() => document.body.innerHTML = '<b class=price>4</b>', 900)</script>",
        "/redesigned": "<i>4</i>",
    }
    with rendering(site.url, wait_for=".price", timeout=4) as fetcher, ThreadPoolExecutor(2) as pool:
        late, redesigned = (pool.submit(fetcher.get, site.url + path) for path in ("/late", "/redesigned"))
        assert b'<b class="price">4</b>' in late.result().body
        assert b"<i>4</i>" in redesigned.result().body


def test_a_script_that_never_ends_is_cut_off(site):
    site.pages["/"] = "<script>while (true) {}</script>"
    with rendering(site.url, deadline=2) as fetcher, pytest.raises(FetchFailed, match="did not render in 2 s"):
        fetcher.get(site.url)


def test_a_missing_browser_is_named(site, tmp_path):
    site.pages["/"] = "<p>tea</p>"
    with (
        rendering(site.url, browser=str(tmp_path / "none")) as fetcher,
        pytest.raises(DataProError, match="playwright install"),
    ):
        fetcher.get(site.url)
