"""The extension in a real Scrapy, which crawls a shop on loopback."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import parsel
import pytest

from datapro.jobs.batches import Batch, frame
from datapro.jobs.diff import compare_runs
from datapro.jobs.learn import learn_source
from datapro.jobs.run.outputs import read_file
from datapro.jobs.run.run import check_batch
from datapro.sources.project import Project
from datapro.store import contents, runs
from tests.projects import configure
from tests.sources.capture.tea_shop import item_page, shop_pages, teas

ASYNCIO = "twisted.internet.asyncioreactor.AsyncioSelectorReactor"
SELECT = "twisted.internet.selectreactor.SelectReactor"


@contextmanager
def scrapy_process(reactor):
    command = [sys.executable, "-m", "tests.sources.capture.spiders", reactor]
    root = Path(__file__).parents[3]
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def run(job):
            print(json.dumps(job), file=process.stdin, flush=True)
            result = json.loads(process.stdout.readline())
            return result["stats"], result["log"]

        yield run


@pytest.fixture(scope="module")
def scrapy():
    with scrapy_process(ASYNCIO) as run:
        yield run


@pytest.fixture
def crawl(scrapy, site, tmp_path):
    def crawl(design="old", spider="Teas", *, pages=None, arguments=None, run=scrapy, ci="", **settings):
        site.pages = shop_pages(design) | (pages or {})
        settings = {"DATAPRO_PROJECT": str(tmp_path), **settings}
        return run({"url": site.url, "spider": spider, "settings": settings, "arguments": arguments or {}, "ci": ci})

    return crawl


def suggested(stats):
    return dict(re.findall(r"^(\w+)\n  css +(.+)$", stats["datapro/selectors"], re.MULTILINE))


def kept(project, source):
    with Project(project).store.reading() as db:
        run = runs.latest_examples(db, source)
        return contents.rows(db, run.id), contents.pages(db, run.id)


def test_a_redesign_is_caught_and_the_suggested_selectors_mend_the_spider(crawl, tmp_path):
    stats, log = crawl()
    assert (stats["datapro/status"], stats["datapro/source"], stats["datapro/items"]) == ("learned", "tea-shop", 60)
    assert log.startswith("WARNING Learned from 60 rows.")

    stats, log = crawl("new price")
    assert (stats["datapro/status"], stats["datapro/failed_fields"]) == ("fail", ["price"])
    assert (stats["finish_reason"], stats["item_scraped_count"]) == ("finished", 60)
    assert log.startswith("ERROR Failed: ")
    selectors = suggested(stats)
    assert selectors["price"] in log
    for tea in teas():
        page = parsel.Selector(item_page(tea, "new price"))
        assert {field: page.css(css).xpath("string()").get() for field, css in selectors.items()} == tea

    stats, _ = crawl("new")  # a second redesign, while the first repair still waits
    page = parsel.Selector(item_page(teas()[0], "new"))
    assert page.css(suggested(stats)["price"]).xpath("string()").get() == teas()[0]["price"]

    stats, log = crawl("new price", arguments={"selectors": list(selectors.items())})
    assert (stats["datapro/status"], log) == ("pass", "INFO Passed: 60 rows checked.")
    rows, pages = kept(tmp_path, "tea-shop")
    assert len(rows) == 60
    assert 0 < len(pages) <= 20
    assert all("/tea/" in page.url for page in pages)


def test_known_items_and_suspect_rows_are_judged_as_by_check(crawl):
    def priced(price, every):
        return {f"/tea/{n}": item_page(tea | {"price": price(tea)}) for n, tea in enumerate(teas()) if n % every == 0}

    crawl()
    stats, _ = crawl(pages=priced(lambda _: "Add to basket", 30))
    assert (stats["datapro/status"], stats["datapro/suspect_rows"]) == ("pass", 2)
    stats, _ = crawl(pages=priced(lambda tea: f"${float(tea['price'][1:]) * 4:.2f}", 4))
    assert stats["datapro/summary"] == "Failed: items changed in price (60 rows checked)."


def test_a_spider_that_raises_on_every_page_still_gets_selectors_and_a_block_gets_none(crawl):
    crawl(spider="Brittle")
    wall = (403, "<html><title>Just a moment...</title><h1>Checking your browser</h1></html>")
    stats, _ = crawl("new", "Brittle")
    assert (stats["datapro/status"], stats["datapro/items"]) == ("fail", 0)
    page = parsel.Selector(item_page(teas()[0], "new"))
    assert page.css(suggested(stats)["price"]).xpath("string()").get() == teas()[0]["price"]
    assert re.findall(r"^\w+$", stats["datapro/selectors"], re.MULTILINE) == ["name", "price", "sku"]

    crawl(spider="Brittle", DATAPRO_SOURCE="walled")
    stats, _ = crawl(spider="Brittle", pages={f"/tea/{n}": wall for n in range(60)}, DATAPRO_SOURCE="walled")
    assert stats["datapro/status"] == "fail"
    assert stats["datapro/repair"].startswith("Blocked")
    assert "datapro/selectors" not in stats


def test_each_item_class_is_a_source_and_its_feeds_pass_and_an_empty_crawl_says_so_once(crawl, tmp_path):
    pages = {
        f"/tea/{n}": item_page(tea).replace("</main>", f'<b class="stars">{n % 5 + 1} stars</b></main>')
        for n, tea in enumerate(teas())
    }
    classes = {"__main__.Product": "teas", "__main__.Review": "%(name)s-reviews"}
    feeds = {str(tmp_path / f"teas.{kind}"): {"format": kind, "item_classes": [*classes][:1]} for kind in ("csv", "jl")}
    stats, _ = crawl(spider="Reviewed", pages=pages, DATAPRO_ITEM_CLASSES=classes, FEEDS=feeds)
    assert (stats["datapro/status"], stats["datapro/items"], stats["datapro/teas/items"]) == ("learned", 120, 60)
    assert list(kept(tmp_path, "tea-shop-reviews")[0]) == ["sku", "stars", "_url"]

    project = Project(tmp_path)
    for feed in feeds:
        batch = read_file(project.source("teas"), feed)
        assert check_batch(project, "teas", batch).verdict.summary == "Passed: 60 rows checked."
        assert compare_runs(project, "teas", 1, batch, key=["sku"]).diff.unchanged == 60

    project.add_source("tea-shop-reviews", {"repair": {"max_attempts": 0}})
    stats, log = crawl(spider="Reviewed", pages=pages, arguments={"stars": ".gone"}, DATAPRO_ITEM_CLASSES=classes)
    statuses = [stats[f"datapro/{name}status"] for name in ("", "teas/", "tea-shop-reviews/")]
    assert statuses == ["fail", "pass", "fail"]
    assert "ERROR tea-shop-reviews: Failed: no items were scraped." in log

    _, log = crawl(spider="Reviewed", pages={"/": "<p>Closed</p>"}, DATAPRO_ITEM_CLASSES=classes)
    assert log.splitlines()[:2] == [
        "ERROR teas and tea-shop-reviews: Failed: no items were scraped.",
        "teas: 5 of 5 fields are not on these pages. Check for a redirect or a wrong URL.",
    ]
    assert len(log.splitlines()) == 3, log


def test_a_baseline_of_unserialized_fields_still_holds(crawl, tmp_path):
    rows = [
        {"name": tea["name"], "price": float(tea["price"][1:]), "sku": [tea["sku"]], "words": tea["name"].split()}
        for tea in teas()
    ]
    learn_source(Project.find(tmp_path, or_new=True), "tea-shop", [Batch(frame(rows))])
    stats, _ = crawl(spider="Reviewed")
    assert stats["datapro/status"] == "pass"


def test_nothing_is_learned_from_a_crawl_with_errors(crawl, tmp_path):
    stats, _ = crawl(spider="Brittle", pages={f"/tea/{n}": "<p>Sold out</p>" for n in range(20)})
    assert stats["datapro/status"] == "skipped"
    assert "raised an error on 20 of its pages" in stats["datapro/summary"]
    assert not (tmp_path / "datapro.yaml").exists()


def test_nothing_is_learned_unasked_if_it_is_told_so_or_in_ci_with_baseline_files(crawl, tmp_path):
    stats, _ = crawl(DATAPRO_AUTO_LEARN=False)
    assert (stats["datapro/status"], list(tmp_path.iterdir())) == ("error", [])

    configure(tmp_path, {"tea-shop": {"baseline_file": "teas.json", "repair": {"max_attempts": 0}}})
    _, log = crawl("new price", ci="true")
    assert log.startswith("ERROR The crawl was not checked: teas.json is not there. In CI nothing is learned unasked.")
    assert crawl(ci="true", DATAPRO_LEARN=True)[0]["datapro/status"] == "learned"
    shutil.rmtree(tmp_path / ".datapro")
    assert crawl("new price", ci="true")[0]["datapro/failed_fields"] == ["price"]


def test_items_of_any_type_are_recorded_without_secrets_under_twisteds_own_reactor(crawl, tmp_path):
    def echo(request):
        return item_page(teas()[int(request.path[5:])]).replace("</h1>", f" {request.headers['X-Api-Key']}</h1>")

    with scrapy_process(SELECT) as run:
        stats, _ = crawl(
            spider="Typed",
            run=run,
            pages={f"/tea/{n}": echo for n in range(60)},
            arguments={"shop": "North"},
            DEFAULT_REQUEST_HEADERS={"X-Api-Key": "k3y-of-the-shop"},
            DATAPRO_SOURCE="teas-%(shop)s",
            DATAPRO_ITEM_CLASSES=["__main__.Tea"],
        )
    assert stats["datapro/status"] == "learned"
    rows, pages = kept(tmp_path, "teas-north")
    assert sorted(zip(rows["name"], rows["offer.price"], strict=True)) == sorted(
        (f"{tea['name']} ***", tea["price"][1:]) for tea in teas()
    )
    assert (rows["seen"][0], rows["tags"][0]) == ("2024-03-05", ["tea"])
    assert pages
    assert not any("k3y-of" in page.text for page in pages)


@pytest.mark.parametrize(
    ("spider", "settings", "status", "cause"),
    [
        ("Teas", {"CLOSESPIDER_ITEMCOUNT": 5}, "skipped", "ended early (closespider_itemcount)"),
        ("Teas", {"DATAPRO_TIMEOUT": 0.01}, "error", "Raise DATAPRO_TIMEOUT"),
        ("Teas", {"DATAPRO_SOURCE": "%(shop)s"}, "error", "DATAPRO_SOURCE cannot be filled in"),
        ("Teas", {"DATAPRO_ITEM_CLASSES": ["no.Such"]}, "error", "could not be recorded: No module named 'no'"),
        ("Circular", {}, "error", "could not be recorded: Circular reference"),
        ("Teas", {}, "error", "datapro.yaml"),
    ],
)
def test_whatever_goes_wrong_the_crawl_is_whole(crawl, tmp_path, spider, settings, status, cause):
    (tmp_path / "datapro.yaml").write_text("sources: [")
    stats, log = crawl(spider=spider, **settings)
    assert stats["datapro/status"] == status
    assert cause in stats["datapro/summary"]
    assert cause in log
    assert status == "skipped" or (stats["finish_reason"], stats["item_scraped_count"]) == ("finished", 60)


def test_it_can_be_turned_off(crawl):
    stats, log = crawl(DATAPRO_ENABLED=False)
    assert (log, [name for name in stats if name.startswith("datapro")]) == ("", [])
