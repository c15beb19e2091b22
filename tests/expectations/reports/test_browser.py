"""The pages in a real Chromium, opened from their folder."""

from datetime import timedelta

import great_expectations as gx
import pytest
from playwright.sync_api import expect

import datapro
from datapro.jobs.reports.site import Reports
from datapro_expectations import build_suite, offline_site
from tests.expectations.contexts import as_batch, checkpoint_of
from tests.expectations.reports.pages import reachable
from tests.expectations.reports.projects import HOSTILE, HOSTILE_FIELD, check, learn, new_project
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
        assert self.page.locator("main script, img, iframe:not([sandbox='']), #planted").count() == 0, path
        for frame in self.page.frames[1:]:
            assert frame.locator("script, img, iframe, #planted").count() == 0, path
        return "".join(frame.inner_text("body") for frame in self.page.frames)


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
    assert page.locator("iframe").count() == 2
    page.click(".facts a")
    page.click("text=see current")
    page.click("nav >> text=shop")
    assert page.inner_text("h1") == "shop"
    page.click("nav >> text=Fleet")
    assert page.url == fleet.docs_link()


def test_finding_sources_and_stepping_through_runs(tab, fleet):
    page, names = tab.page, tab.page.locator(".fleet .name:visible")
    page.goto(fleet.docs_link())
    page.get_by_label("Order").select_option("By name")
    assert names.all_inner_texts() == sorted(fleet.config.sources)
    page.get_by_label("State").select_option("Not learned")
    assert names.all_inner_texts() == ["links", "unlearned"]
    page.get_by_label("State").select_option("All")
    page.get_by_label("Find a source").press_sequentially("BOO")
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    page.click(".incidents a")
    assert page.inner_text("h1").startswith("Failed: ")
    page.click("[rel=next]")
    assert page.locator("[rel=next]").count() == 0
    page.click("[rel=prev]")
    assert page.inner_text("h1").startswith("Failed: ")


def test_ten_failed_fields_open_with_a_summary(tab, tmp_path):
    rows = [{f"price {n}": row["price"] for n in range(10)} | {"sku": row["sku"]} for row in products()]
    learn(project := new_project(tmp_path), "shop", rows)
    run = check(project, "shop", [dict.fromkeys(row, "Ask us") | {"sku": row["sku"]} for row in rows])
    tab.page.set_viewport_size(PHONE)
    tab.page.goto(Reports(project).write_run("shop", run.id).as_uri())
    assert tab.page.evaluate("document.documentElement.scrollHeight") < 4 * PHONE["height"]
    tab.page.click(".brief-list >> text=price 7")
    assert tab.page.inner_text(".field[open] h3") == "price 7"


def test_a_page_says_when_it_is_older_than_the_schedule_allows(browser, tmp_path):
    learn(project := new_project(tmp_path, {"shop": {"file": "x", "schedule": "every 1d", "grace": "1h"}}), "shop")
    first = Reports(project).write_run("shop", check(project, "shop").id)
    project.now.advance(days=3)
    check(project, "shop", seed=2)
    pages = [Reports(project).write_fleet(), first, project.docs_folder / "expectations/shop.html"]
    page = browser.new_page()
    for hours, is_stale in ((24, False), (26, True)):
        page.clock.set_fixed_time(project.now() + timedelta(hours=hours))
        for path in pages:
            page.goto(path.as_uri())
            assert page.is_visible("#stale") == is_stale, path
    assert "Written 2 Mar 2026" in page.inner_text("nav")
    assert "due at 6 Mar 2026, 06:20" in page.inner_text("#stale")


def test_without_scripts_and_in_the_dark(browser, fleet):
    page = browser.new_page(java_script_enabled=False, color_scheme="dark")
    page.goto(fleet.docs_link())
    assert (page.locator(".fleet .name:visible").count(), page.is_visible(".find")) == (7, False)
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 20, 28)")
    page.goto((fleet.docs_folder / "repairs/shop/1.html").as_uri())
    page.locator(".field[open] .candidate:not(.chosen) > summary").first.click()
    assert "--pick" in page.inner_text(".candidate[open] .command code")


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
