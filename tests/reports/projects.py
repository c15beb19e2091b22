"""Projects with a past, made by the jobs that the commands call."""

import json
from datetime import UTC, datetime, timedelta
from html import escape

from datapro.pages.page import Page
from datapro.sources.jobs.batches import Batch, frame
from datapro.sources.jobs.checking import check_batch, run_source
from datapro.sources.jobs.learning import learn_source
from datapro.sources.project import Project
from datapro_expectations.checkpoints import run_checkpoint
from datapro_expectations.reports import write_run_page
from tests.expectations.shop import FAULTS, products


class Clock:
    def __init__(self):
        self.time = datetime(2026, 3, 2, 6, tzinfo=UTC)

    def __call__(self):
        return self.time

    def advance(self, **duration):
        self.time += timedelta(**duration)


def new_project(folder, config=None):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "datapro.yaml").write_text(json.dumps(config or {}), encoding="utf-8")
    return Project(folder, now=Clock())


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

    def checkpoint(profile, batch):
        nonlocal validation
        verdict, validation = run_checkpoint(profile, batch, name=name, tuning=project.source(name).tuning)
        return verdict

    stored = run_source(project, name, checkpoint).run
    return write_run_page(project, name, stored.id, validation)


def listing(rows, *, redesigned=False):
    """The rows as list pages of ten, in either of two designs."""
    tag, prefix = ("div", "product-") if redesigned else ("span", "")

    def item(row):
        cells = (
            f'<{tag} class="{prefix}{escape(name)}">{escape(cell)}</{tag}>' for name, cell in row.items() if name != "link"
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
