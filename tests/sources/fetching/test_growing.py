"""Lists that grow in a real Chromium."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from datapro import DataProError, Page
from datapro.jobs.pages import fetch_page
from datapro.sources.fetching import growing
from datapro.sources.fetching.fetcher import Fetcher
from datapro.sources.fetching.options import FetchOptions
from tests.loopback import serve_site
from tests.projects import configure

LIST = """<!doctype html><h1>Teas</h1><style>li {height: 200px}</style><ul id=teas></ul>%s<script>
let n = 0;
async function more(replace) {
    const reply = await fetch(`/rows${location.pathname}?n=${n++}`);
    if (!reply.ok) return teas.insertAdjacentHTML("afterend", "<p>Sorry.</p>"), onward.remove();
    const rows = await reply.text();
    if (!rows) return window.onward?.remove();
    teas.innerHTML = (replace ? "" : teas.innerHTML) + rows;
}
if (!window.agree) more();
</script>"""
BUTTON = "<button id=onward onclick='more()'>Load more</button>"
WATCHER = "new IntersectionObserver(seen => seen[0].isIntersecting && teas.children.length && more()).observe(end)"
WHOLE = {
    "/words": f"{BUTTON}<button>Show more</button>",
    "/named": "<i id=onward class=on onclick='more()'>+</i>",
    "/scroll": f"<p id=end>End</p><footer style='height: 1500px'></footer><script>{WATCHER}</script>",
    "/banner": f"{BUTTON}<dialog open><button id=agree onclick='parentNode.remove(); more()'>Fine</button></dialog>",
}
BROKEN = {
    "/endless": BUTTON,
    "/failing": BUTTON,
    "/replacing": BUTTON.replace("more()", "more(true)"),
    "/leaving": "<a class=on href='/words'>On</a>",
}


def rows(request):
    path, _, n = request.path.removeprefix("/rows").partition("?n=")
    if path == "/failing" and n == "1":
        return 500, "Down"
    return "".join(f"<li>Tea {n}.{row}</li>" for row in range(5)) if int(n) < 3 or path == "/endless" else ""


@pytest.fixture(scope="module")
def loaded():
    """All the pages, through one browser."""
    pages = {path: LIST % markup for path, markup in (WHOLE | BROKEN).items()}
    options = FetchOptions(render=True, retries=0, wait_for="li", dismiss="#agree", load_more=".on", max_loads=5)
    with (
        pytest.MonkeyPatch.context() as patch,
        serve_site({**pages, "/robots.txt": "", "*": rows}) as site,
        Fetcher(options, own_urls=[site.url]) as fetcher,
        ThreadPoolExecutor(4) as pool,
    ):
        patch.setattr(growing, "PATIENCE", 0.8)
        return dict(zip(pages, pool.map(lambda path: fetch_page(fetcher, site.url + path), pages), strict=True))


def teas(page: Page):
    return [row.text for row in page.root.iter("li")]


@pytest.mark.parametrize("path", WHOLE)
def test_a_list_is_loaded_to_its_end(loaded, path):
    assert (loaded[path].failed, loaded[path].notes) == ([], [])
    assert teas(page := loaded[path].pages[0]) == [f"Tea {n}.{row}" for n in range(3) for row in range(5)]
    assert page.root.find(".//dialog") is None


def test_a_list_that_never_ends_is_kept_at_the_budget_with_a_note(loaded):
    assert len(teas(loaded["/endless"].pages[0])) == 30
    assert "still growing after 5 loads. For more, raise fetch.max_loads" in loaded["/endless"].notes[0]


@pytest.mark.parametrize(
    ("path", "said"),
    [("/failing", "answered 500"), ("/replacing", "take the place of the old"), ("/leaving", "leads to another page")],
)
def test_a_list_that_cannot_be_had_whole_fails_its_page(loaded, path, said):
    assert loaded[path].pages == []
    assert said in loaded[path].failed[0]


@pytest.mark.parametrize(
    ("fetch", "said"), [({"load_more": True}, "add `render: true`"), ({"render": True, "load_more": "a["}, "not a CSS")]
)
def test_settings_that_cannot_work_are_refused(tmp_path, fetch, said):
    with pytest.raises(DataProError, match=said):
        configure(tmp_path, {"teas": {"fetch": fetch}})
