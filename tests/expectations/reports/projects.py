"""Projects with a past, made by the jobs that the commands call."""

import json
from html import escape

from datapro.jobs.batches import Batch, frame
from datapro.jobs.crawl.learn import learn_model
from datapro.jobs.learn import learn_source
from datapro.jobs.repair.find import repair_source
from datapro.jobs.run.run import check_batch, run_source
from datapro.pages.page import Page
from datapro_expectations.checkpoints import run_checkpoint
from datapro_expectations.reports import write_fleet_page, write_run_page, write_url_page
from tests.expectations.shop import FAULTS, products
from tests.projects import Clock, configure

# Markup, a script, template syntax of Jinja and of GX, a remote image and a reversal of the text's direction.
HOSTILE = (
    """</td></code><script>document.title='ran'</script><img src="http://127.0.0.1:9/x">{{ 7*191 }}$column\u202e"""
)
HOSTILE_FIELD = "<i id=planted>it's</i>{% x %}"


def new_project(folder, sources=None, **config):
    return configure(folder, sources or {}, now=Clock(), **config)


def learn(project, name, rows=None, pages=()):
    learn_source(project, name, [Batch(frame(rows or products()), pages)])


def check(project, name, rows=None, *, fault="none", seed=1, pages=()):
    """As `datapro check` does, without GX and without writing a page."""
    project.now.advance(minutes=10)
    rows = products(seed=seed) if rows is None else rows
    return check_batch(project, name, Batch(frame(FAULTS[fault](rows)), pages, origin="today.csv")).run


def run(project, name, rows=None):
    """As the flow does: the source's file through a checkpoint, then the run's page."""
    project.now.advance(minutes=10)
    if rows is not None:
        project.path(project.source(name).file).write_text(json.dumps(rows), encoding="utf-8")
    validation = None

    def checkpoint(profile, batch, expectations):
        nonlocal validation
        verdict, validation = run_checkpoint(
            profile, batch, name=name, tuning=project.source(name).tuning, expectations=expectations
        )
        return verdict

    stored = run_source(project, name, checkpoint).run
    return write_run_page(project, name, stored.id, validation)


def listing(rows, *, redesigned=False):
    """The rows as list pages of ten, in either of two designs."""
    tag, prefix = ("div", "product-") if redesigned else ("span", "")

    def item(row):
        cells = (
            f'<{tag} class="{prefix}{escape(name)}">{escape(cell)}</{tag}>'
            for name, cell in row.items()
            if name != "link"
        )
        return f'<li class="item">{" ".join(cells)} <a href="{escape(row["link"])}">View</a></li>'

    return [
        Page(
            f"<html><body><h1>Shop</h1><ul>{''.join(map(item, rows[start : start + 10]))}</ul></body></html>",
            url=f"https://shop.example/all?page={start // 10 + 1}",
        )
        for start in range(0, len(rows), 10)
    ]


def save_hubs(folder, extra_links=()):
    """Saved hub pages for a source's `crawl:`, which is returned."""
    (folder / "hubs").mkdir(parents=True, exist_ok=True)
    for hub in range(12):
        links = ["/", "/about", "/basket", *(f"/aisle/{aisle}" for aisle in ("kitchen", "garden", "study", "hall"))]
        links += [f"/p/{100_000 + hub * 10 + number}" for number in range(10)]
        links += [f"/p/{100_000 + hub * 10 + number}/reviews" for number in range(4)]
        links += [f"/all?page={hub + 1}", f"/all?page={hub + 2}", *extra_links]
        anchors = "".join(f'<a href="{escape(link)}">link</a>' for link in links)
        (folder / "hubs" / f"{hub}.html").write_text(f"<html><body>{anchors}</body></html>", encoding="utf-8")
    example = "https://shop.example/p/100001"
    return {"saved": "hubs", "saved_from": "https://shop.example/", "names": {"product": example}}


def break_and_repair(project, name, rows=None, later=None):
    """A redesign, after which the scraper gives no prices. Returns the repair that is proposed."""
    rows, later = rows or products(30), later or products(15) + products(15, seed=2)
    learn(project, name, rows, listing(rows))
    check(project, name, later, fault="blank price", pages=listing(later, redesigned=True))
    return repair_source(project, name).repair


def fleet_with_a_past(folder):
    """A source in each state, with every kind of page."""
    sources = {name: {"file": f"{name}.json"} for name in ("books", "down", "shop", "tiny", "unlearned", "waiting")}
    project = new_project(folder, sources | {"links": {"crawl": save_hubs(folder)}})
    for name in ("books", "down", "tiny", "waiting"):
        learn(project, name)
    for seed, fault in enumerate(["none", "new field", "price is a note", "none"], 1):
        run(project, "books", FAULTS[fault](products(60 + seed, seed=seed)))
    run(project, "down")
    run(project, "tiny", products(3, seed=1))
    break_and_repair(project, "shop")
    learn_model(project, "links")
    write_url_page(project, "links")
    write_fleet_page(project)
    return project


def hostile_project(folder):
    """Text that must stay text, wherever data can reach a page, and words too long for any screen."""

    def spoiled(rows):
        return [row | {HOSTILE_FIELD: f"{row['sku']} {HOSTILE}", "x" * 150: row["sku"] * 40} for row in rows]

    crawl = save_hubs(folder, [f"/{HOSTILE_FIELD}/{'y' * 200}", "/<script>/a?<b>=1"])
    project = new_project(folder, {"shop": {"file": "shop.json"}, "links": {"crawl": crawl}, "odd": {"file": HOSTILE}})
    learn(project, "shop", spoiled(products(30)))
    run(project, "shop", [row | {"stock": HOSTILE, HOSTILE: "new"} for row in spoiled(products(30, seed=1))])
    run(project, "shop", [row | {HOSTILE_FIELD: None} for row in spoiled(products(30, seed=1))])
    break_and_repair(project, "shop", spoiled(products(30)), spoiled(products(15) + products(15, seed=2)))
    learn(project, "odd")
    run(project, "odd")
    learn_model(project, "links")
    write_url_page(project, "links")
    write_fleet_page(project)
    return project
