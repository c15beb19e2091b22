"""Rendered pages beside the same pages in plain Chromium, which reaches the test's server by itself."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from datapro.pages.page import Page
from datapro.pages.text import text_of
from datapro.sources.fetching.replies import FetchFailed
from tests.loopback import serve_site
from tests.sources.fetching.test_rendering import rendering

CONFIGURED = {"currency": "EUR"}
TOOLS = """<script>
const sorted = cookies => cookies.split("; ").sort().join("; ");
const show = (...texts) => { document.body.innerHTML = `<p id=done>${texts.join(" | ")}</p>` };
const ask = async (path, headers) => (await fetch(path, {headers})).text();
const notes = [];  // the cookies that a script sees, and those that the server gets
const note = async () => notes.push(sorted(document.cookie), sorted(await ask("/echo")));
const report = async () => { await note(); show(...notes) };
</script>"""


def script(code, **headers):
    return 200, f"<body>{TOOLS}<script>(async () => {{ {code} }})()</script>", headers


def setting(cookie, body=""):
    return 200, body, {"Set-Cookie": cookie}


def sent_cookies(request):
    return request.headers.get("Cookie", "").encode("latin-1")


def guarded(request):
    token = {name.lower(): value for name, value in request.headers.items()}["x-xsrf-token"]
    return "4.50" if f"xsrf={token}".encode() in sent_cookies(request) else (403, "forged")


XSRF = 'await ask("/guarded", {"X-XSRF-Token": document.cookie.match(/xsrf=(\\w+)/)?.[1]})'
CARD = """<body><tea-card><b slot=price>4.50</b>Sencha &lt;1&gt;<i slot=none>unshown</i></tea-card><script>
customElements.define("tea-card", class extends HTMLElement { constructor() { super();
    this.attachShadow({mode: "open"}).innerHTML = `<style>b {}</style><h2><slot></slot></h2>
        <p id=done>$<tea-price><slot name=price></slot></tea-price> <slot name=stock>In stock</slot></p>` } });
customElements.define("tea-price", class extends HTMLElement { constructor() { super();
    this.attachShadow({mode: "closed"}).innerHTML = "<slot></slot> each" } });
</script>"""
DECLARED = "<body><div><template shadowrootmode=closed><p id=done>$<slot></slot></p></template>4.50</div>"
SHARED = {
    "/echo": sent_cookies,
    "/guarded": guarded,
    "/token": setting("xsrf=t0k3n"),
    "/hidden": setting("session=s3ss10n; httponly"),
    "/dollars": setting("currency=USD"),
    "/forget": setting("shop=; Max-Age=0"),
    "/hop": (302, "", {"Location": "/new/place?q=1#/teas", "Set-Cookie": "hop=1"}),
    "/new/place": script('show(location.pathname + location.hash, await ask("price"), sorted(document.cookie))'),
    "/new/price": "4.50",
}
ARRIVED = "/new/place#/teas | 4.50 | currency=EUR; hop=1"
# The first page, and the text that it comes to show.
CASES = {
    "cookies of replies": (
        script('await note(); await ask("/hidden"); await ask("/dollars"); await report()'),
        "currency=EUR | currency=EUR | currency=USD | currency=USD; session=s3ss10n",
    ),
    "tokens": (
        script(f'const first = {XSRF}; await ask("/token"); show(first, {XSRF})', **{"Set-Cookie": "xsrf=f1rst"}),
        "4.50 | 4.50",
    ),
    "cookies of scripts": (
        script(
            """document.cookie = "shop=чай"; document.cookie = "currency=GBP"; document.cookie = "seen=1"; await note();
            document.cookie = "seen=; Max-Age=0"; await ask("/forget"); await report()""",
            **{"Set-Cookie": "shop=1"},
        ),
        "currency=GBP; seen=1; shop=чай | currency=GBP; seen=1; shop=чай | currency=GBP | currency=GBP",
    ),
    "server's redirect": (SHARED["/hop"], ARRIVED),
    "script's redirect": (script('location = "/hop"'), ARRIVED),
    "history": (script('history.replaceState(0, "", "/new/tea?id=2"); show(await ask("price"))'), "4.50"),
    "shadow": (CARD, "Sencha <1> $4.50 each In stock"),
    "declared shadow": (DECLARED, "$4.50"),
}


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        own = Path(playwright.chromium.executable_path).exists()
        yield playwright.chromium.launch(executable_path=None if own else shutil.which("chromium")).new_page()


@pytest.fixture(scope="module")
def shared():
    with serve_site(SHARED) as site:
        site.url = site.url.replace("127.0.0.1", "localhost")  # a name without a dot, which cookie jars respell
        with rendering(site.url, cookies=CONFIGURED, wait_for="#done", timeout=10) as fetcher:
            yield site, fetcher


@pytest.fixture
def shop(shared):
    shared[1]._jar.clear()
    return shared


def text(reply):
    return text_of(Page(reply.body).root.find("body"))


def shown_by(tab):
    """The text in Chromium's accessibility tree, which reaches into closed shadow roots."""
    tree = tab.context.new_cdp_session(tab).send("Accessibility.getFullAXTree")
    nodes = {node["nodeId"]: node for node in tree["nodes"]}

    def of(node):
        if node["role"]["value"] == "StaticText":
            return node["name"]["value"]
        return "".join(of(nodes[child]) for child in node["childIds"])

    return of(next(iter(nodes.values())))


@pytest.mark.parametrize("case", CASES)
def test_a_page_ends_as_it_does_in_chromium(tab, shop, case):
    site, fetcher = shop
    site.pages["/start"], expected = CASES[case]
    reply = fetcher.get(f"{site.url}/start")
    tab.context.clear_cookies()
    tab.context.add_cookies([{"name": name, "value": value, "url": site.url} for name, value in CONFIGURED.items()])
    tab.goto(f"{site.url}/start")
    if "shadow" not in case:
        tab.wait_for_selector("#done")
    assert shown_by(tab).replace(" ", "") == expected.replace(" ", "")
    assert (text(reply), reply.url) == (expected, tab.url.partition("#")[0])


def test_a_scripts_cookie_lasts_to_the_next_page_and_a_fragment_reaches_its_script(shop):
    site, fetcher = shop
    site.pages["/choose"] = script("document.cookie = `shop=${location.hash.slice(1)}`; show()")
    fetcher.get(f"{site.url}/choose#berlin")
    site.pages["/plain"] = lambda request: (200, sent_cookies(request), {"Content-Type": "text/plain"})
    assert fetcher.get(f"{site.url}/plain").body == b"currency=EUR; shop=berlin"


def test_pages_that_are_open_at_once_keep_their_own_tokens(shop):
    site, fetcher = shop
    both = threading.Barrier(2, timeout=20)

    def form(request):
        both.wait()
        return script(
            f'show(await ask("/guarded", {{"X-XSRF-Token": "{request.path[-1]}"}}))',
            **{"Set-Cookie": f"xsrf={request.path[-1]}"},
        )

    site.pages["/form"] = form
    with ThreadPoolExecutor(2) as pool:
        assert [text(reply) for reply in pool.map(fetcher.get, [f"{site.url}/form?{n}" for n in "ab"])] == ["4.50"] * 2


def test_a_cut_page_is_refused_before_the_browser_mends_it(shop):
    site, fetcher = shop
    site.pages["/cut"] = "<p id=done><b>$1"
    with pytest.raises(FetchFailed, match="cut off inside <b>"):
        fetcher.get(f"{site.url}/cut")


def test_another_port_of_the_host_neither_reads_nor_gets_the_configured_cookies(site):
    with serve_site({"/": script("report()"), "/echo": sent_cookies}) as stranger:
        stranger.pages["/frame"] = "<script>parent.postMessage(`[${document.cookie}]`, '*')</script>"
        frame = f"<iframe src={stranger.url}/frame></iframe>"
        site.pages |= {
            "/away": (302, "", {"Location": stranger.url}),
            "/leave": script('location = "/away"'),
            "/framing": f"{TOOLS}<script>onmessage = got => show(got.data)</script>{frame}",
        }
        with rendering(site.url, cookies=CONFIGURED, allow_private=True, wait_for="#done") as fetcher:
            assert [text(fetcher.get(site.url + path)) for path in ("/leave", "/framing")] == ["|", "[]"]
    assert not any(map(sent_cookies, stranger.requests))
