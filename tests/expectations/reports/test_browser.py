"""The pages in a real Chromium, opened from their folder."""

import great_expectations as gx
import pytest

import datapro
from datapro_expectations import build_suite, offline_site
from tests.expectations.contexts import as_batch, checkpoint_of
from tests.expectations.reports.pages import reachable
from tests.expectations.reports.projects import HOSTILE, HOSTILE_FIELD
from tests.expectations.shop import products

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}
OPEN_ALL = "document.querySelectorAll('details').forEach(part => part.open = true)"
# Wide tables and drawings may scroll in a box of their own. Nothing else may reach past the screen's edge.
OVERFLOWING = """[...document.querySelectorAll('body *')]
    .filter(e => !e.parentElement.closest('.scroll, svg') && e.getBoundingClientRect().right > innerWidth + 1)
    .map(e => e.outerHTML.slice(0, 120))"""
SHOWN_AS_TEXT = HOSTILE[HOSTILE.index("{{") : -1] + "\\u202e"


class Tab:
    """A tab that notes whatever goes wrong. A request for anything but a file is noted and never sent."""

    def __init__(self, browser):
        self.faults, self.page = [], browser.new_page(viewport=DESKTOP)
        self.page.route(lambda url: not url.startswith("file:"), self._refuse)
        self.page.on("console", lambda message: self.faults.append(message.text))
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))

    def _refuse(self, route):
        self.faults.append(route.request.url)
        route.abort()

    def inspect(self, path):
        """The page's text with every part open, once it has proved sound at both widths."""
        self.page.goto(path.as_uri())
        self.page.evaluate(OPEN_ALL)
        for size in (PHONE, DESKTOP):
            self.page.set_viewport_size(size)
            assert self.page.evaluate(OVERFLOWING) == [], path
            assert self.page.evaluate("document.documentElement.scrollWidth") <= size["width"], path
        assert self.faults == [], path
        assert self.page.locator("script, img, iframe, #planted").count() == 0, path
        return self.page.inner_text("body")


@pytest.fixture(scope="module")
def tab(browser):
    return Tab(browser)


def test_the_tab_notices_faults(browser, site, tmp_path):
    page = tmp_path / "remote.html"
    page.write_text(f'<link rel="stylesheet" href="{site.url}/style.css">')
    with pytest.raises(AssertionError, match=r"remote\.html"):
        (own := Tab(browser)).inspect(page)
    assert f"{site.url}/style.css" in own.faults
    assert not site.requests


def test_every_page_of_a_fleet(tab, fleet):
    pages = reachable(fleet.docs_folder / "index.html")
    kinds = {page.relative_to(fleet.docs_folder).parts[0] for page in pages}
    assert kinds == {"index.html", "sources", "validations", "repairs", "expectations", "urls"}
    for page in pages:
        assert "Data Docs" in tab.inspect(page)


def test_clicking_from_the_fleet_to_a_repair_and_back(tab, fleet):
    page = tab.page
    page.goto(fleet.docs_link())
    page.click("#source-shop .history a")
    assert page.inner_text("h1").startswith("Failed: ")
    page.click("text=Repair 1")
    assert page.inner_text("h1").startswith("Layout changed")
    page.click(".facts a")
    page.click("text=see current")
    page.click("nav >> text=shop")
    assert page.inner_text("h1") == "shop"
    page.click("nav >> text=Fleet")
    assert page.url == fleet.docs_link()


def test_scraped_text_stays_text(tab, hostile):
    folder, shown = hostile.docs_folder, {}
    for page in reachable(folder / "index.html"):
        kind = page.relative_to(folder).parts[0]
        shown[kind] = shown.get(kind, "") + tab.inspect(page)
    assert "1337" not in "".join(shown.values()).split()
    for kind in ("index.html", "sources", "validations", "repairs", "expectations"):
        assert SHOWN_AS_TEXT in shown[kind], kind
    for kind in ("sources", "validations", "repairs", "expectations"):
        assert HOSTILE_FIELD in shown[kind], kind
    assert "<script>" in shown["urls"]


def test_an_offline_site_in_a_users_own_project(tab, tmp_path):
    context = gx.get_context(project_root_dir=tmp_path, mode="file")
    context.update_data_docs_site("local_site", offline_site("uncommitted/data_docs/local_site"))
    suite = build_suite(datapro.learn([row | {HOSTILE_FIELD: row["sku"]} for row in products()]), "shop.daily")
    suite.add_expectation(
        gx.expectations.ExpectColumnValuesToBeInSet(column="stock", value_set=["In stock", HOSTILE_FIELD])
    )
    checkpoint = checkpoint_of(context, suite, actions=[gx.checkpoint.UpdateDataDocsAction(name="docs")])
    checkpoint.run(batch_parameters=as_batch([row | {HOSTILE_FIELD: None, "stock": HOSTILE} for row in products()]))

    pages = reachable(tmp_path / "gx/uncommitted/data_docs/local_site/index.html")
    (suite_text, index_text, result_text) = map(tab.inspect, sorted(pages))
    assert "shop.daily" in index_text
    assert HOSTILE_FIELD in suite_text
    assert "Values must match their prototype." in suite_text
    assert "Sampled Unexpected Values" in result_text
    assert HOSTILE[:-1] in result_text
    assert "60 of 60 rows are blank" in result_text
