"""Capturing from real requests and Playwright, up to a repair."""

import gzip
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import parsel
import pytest
import requests
from click.testing import CliRunner
from playwright.sync_api import sync_playwright

from datapro import Capture
from datapro.sources.saved_pages import read_pages, read_saved_pages
from datapro_cli.main import main
from tests.projects import datapro, write_csv
from tests.sources.capture.tea_shop import SELECTORS, shop_pages

JSON = {"Content-Type": "application/json"}


def everything_in(folder):
    return b"".join(
        (gzip.decompress if file.suffix == ".gz" else bytes)(file.read_bytes()) for file in folder.iterdir()
    )


def test_a_requests_scraper_gets_from_its_first_run_to_a_repair(site, tmp_path, monkeypatch):
    def scrape(design):
        site.pages = shop_pages(design)
        with Capture("pages").watch(requests.Session()) as session:
            pages = [parsel.Selector(session.get(f"{site.url}/tea/{number}").text) for number in range(60)]
        rows = [{field: page.css(f"{css}::text").get() for field, css in SELECTORS} for page in pages]
        write_csv(tmp_path / "teas.csv", rows)
        return {page.url for page in read_pages("pages")}

    monkeypatch.chdir(tmp_path)
    sampled = scrape("old")
    assert datapro("learn", "teas", "teas.csv", "--pages", "pages").exit_code == 0
    assert scrape("new price") == sampled
    assert len(sampled) == 20
    assert datapro("check", "teas").exit_code == 1
    repair = datapro("repair", "teas").output
    assert "price: repaired" in repair
    assert ".amount" in repair


def test_only_pages_are_kept_and_no_credential(site, tmp_path):
    echo = "<p>k3y-of-the-shop c00kie-of-the-shop t0ken-in-the-url</p>"
    site.pages |= {
        "/item": (200, echo, {"Set-Cookie": "session=c00kie-of-the-shop"}),
        "/api": (200, "{}", JSON),
        "/hop": (302, "Moved", {"Location": "/api"}),
        "/wall": (403, "<p>Robots, go home</p>"),
        "/tea.png": (200, b"png", {"Content-Type": "image/png"}),
        "/large": "<p>Streamed</p>",
    }
    with Capture(tmp_path).watch(requests.Session()) as session:
        session.headers["X-Api-Key"] = "k3y-of-the-shop"
        assert session.get(f"{site.url}/item?token=t0ken-in-the-url").text == echo
        for path in ("/hop", "/wall", "/tea.png"):
            session.get(site.url + path)
        assert session.get(f"{site.url}/large", stream=True).raw.read() == b"<p>Streamed</p>"
    kept = [(page.url.removeprefix(site.url), page.status) for page in read_pages(tmp_path)]
    assert kept == [("/item?token=***", 200), ("/api", 200), ("/wall", 403)]
    assert not any(secret in everything_in(tmp_path) for secret in (b"k3y-", b"c00kie-", b"t0ken-"))


def test_a_reply_that_breaks_off_still_raises_in_the_scraper(site, tmp_path):
    site.pages["/"] = (200, "<p>Te", {"Content-Length": 100})
    with Capture(tmp_path).watch(requests.Session()) as session, pytest.raises(requests.RequestException):
        session.get(site.url)


def test_playwright_gives_rendered_pages_the_json_behind_them_and_a_har(site, tmp_path):
    script = "fetch('/api').then(reply => reply.json()).then(tea => app.innerHTML = `<b>${tea.price}</b>`)"
    page = f"<p id=app></p><i>c00kie-of-the-shop</i><script>{script}</script>"
    site.pages |= {"/": (200, page, {"Set-Cookie": "sid=c00kie-of-the-shop"}), "/api": (200, '{"price": 4}', JSON)}
    capture = Capture(tmp_path / "pages")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
        browser.new_context(record_har_path=tmp_path / "visit.har") as context,
    ):
        tab = context.new_page()
        with tab.expect_response("**/api") as api:
            tab.goto(site.url)
        tab.wait_for_selector("b")
        capture.add(tab)
        capture.add(api.value)
    rendered, data = read_saved_pages(tmp_path / "pages")
    assert "<b>4</b></p><i>***</i>" in rendered.page.text
    assert (data.page.url, json.loads(data.page.text)) == (f"{site.url}/api", {"price": 4})
    archived = {page.url: page.text for page in read_pages(tmp_path / "visit.har")}
    assert archived[f"{site.url}/"] == page.replace("c00kie-of-the-shop", "***")
    assert archived[f"{site.url}/api"] == '{"price": 4}'


def test_the_sample_does_not_depend_on_order_or_threads(tmp_path):
    def sample(numbers, threads):
        capture = Capture(tmp_path, max_pages=5)
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda number: capture.add(f"<p>{number}</p>", url=f"https://shop.test/{number}"), numbers))
        assert len(list(tmp_path.iterdir())) == 1 + 2 * 5
        return {page.url for page in read_pages(tmp_path)}

    assert sample(range(100), 1) == sample(range(99, -1, -1), 4)


def test_pages_that_share_a_url_are_all_kept_and_text_keeps_its_letters(tmp_path):
    capture = Capture(tmp_path)
    pages = [f'<meta charset="cp1251"><p>Thé {number}</p>' for number in range(3)]
    for page in [*pages, pages[1]]:
        capture.add(page, url="https://shop.test/search")
    assert sorted(page.text for page in read_pages(tmp_path)) == pages


@pytest.mark.parametrize("trouble", ["other files", "a file", "removed", "no page"])
def test_trouble_is_logged_once_and_never_raised(tmp_path, caplog, trouble):
    (mine := tmp_path / "notes.txt").write_text("mine")
    capture = Capture({"other files": tmp_path, "a file": mine}.get(trouble, tmp_path / "pages"))
    if trouble == "removed":
        shutil.rmtree(tmp_path / "pages")
    for number in range(3):
        capture.add(number if trouble == "no page" else f"<p>{number}</p>")
    assert [record.levelname for record in caplog.records] == ["WARNING"]
    assert mine.read_text() == "mine"


def test_a_requests_scraper_gets_a_repair_from_its_captured_pages(site, tmp_path, monkeypatch):
    def scrape(design):
        site.pages = shop_pages(design)
        with Capture("captured").watch(requests.Session()) as session:
            session.trust_env = False
            pages = [parsel.Selector(session.get(f"{site.url}/tea/{number}").text) for number in range(60)]
        rows = [{field: page.css(f"{css}::text").get() for field, css in SELECTORS} for page in pages]
        (tmp_path / "today.json").write_text(json.dumps(rows))

    def datapro(*arguments):
        return CliRunner().invoke(main, arguments)

    monkeypatch.chdir(tmp_path)
    scrape("old")
    assert datapro("learn", "shop", "today.json", "--pages", "captured").exit_code == 0
    scrape("new price")
    assert datapro("check", "shop", "today.json").exit_code == 1
    assert "new rule  span.amount" in datapro("repair", "shop").output
