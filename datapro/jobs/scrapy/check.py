"""The check at the end of a crawl. It runs in a process of its own, so that nothing in it can harm the crawl.

It reads one job as JSON from standard input, and prints its result as JSON.
"""

import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from datapro.errors import explained
from datapro.jobs.alerts import send_alerts
from datapro.jobs.batches import Batch
from datapro.jobs.run.judge import NotLearned
from datapro.jobs.run.run import check_batch
from datapro.jobs.scrapy.recording import ITEMS_FILE, PAGES_FOLDER
from datapro.secrets import hide_known, redact_all, remember
from datapro.sources.capture.folder import read_entries
from datapro.sources.project import Project
from datapro.sources.readers.tables import read_table
from datapro.sources.saved_pages import read_pages
from datapro.wording import listed


def check_crawl(job: dict[str, Any]) -> dict[str, Any]:
    """The stats to set, and under `report` the text to log."""
    remember(*job["secrets"])
    project, name = Project.find(job["project"], or_new=True), job["source"]
    project.source_or_new(name)
    batch = _read_batch(Path(job["folder"]), job["troubles"])
    if job["learn"] or name not in project.config.sources:
        return _learn(project, name, batch)
    try:
        outcome = check_batch(project, name, batch)
    except NotLearned:
        return _learn(project, name, batch)
    verdict = outcome.verdict
    assert verdict is not None
    result: dict[str, Any] = {
        "status": verdict.status,
        "summary": verdict.summary,
        "run": outcome.run.id,
        "suspect_rows": len(verdict.suspect_rows),
        "report": str(verdict),
    }
    if verdict.status == "fail":
        result["failed_fields"] = verdict.failed_fields
        result |= _suggest(project, name, outcome.run.id, result["report"])
    result["report"] = "\n".join([result["report"], *send_alerts(project, name)])
    return result


def _read_batch(folder: Path, troubles: Sequence[str]) -> Batch:
    items, masked = folder / ITEMS_FILE, folder / f"masked-{ITEMS_FILE}"
    with items.open("rb") as spool, masked.open("wb") as copy:
        while lines := spool.readlines(1 << 20):
            copy.write(hide_known(b"".join(lines)))
    records = read_table(masked)
    pages = read_pages(folder / PAGES_FOLDER) if read_entries(folder / PAGES_FOLDER) else []
    return Batch(records, pages, origin="a Scrapy crawl", notes=troubles)


def _learn(project: Project, name: str, batch: Batch) -> dict[str, Any]:
    from datapro.jobs.learn import learn_source

    if troubles := [*batch.notes, *(["It gave no items."] if batch.records.empty else [])]:
        summary = f"Nothing was learned, because this crawl is not a good one. {' '.join(troubles)}"
        return {"status": "skipped", "summary": summary}
    learned = learn_source(project, name, [replace(batch, at=project.now())])
    report = (
        f"{learned.summary} Later crawls are checked against this one, which is kept in {project.root}. "
        "If it was not a good one, crawl again with -s DATAPRO_LEARN=1."
    )
    return {"status": "learned", "summary": learned.summary, "report": report}


def _suggest(project: Project, name: str, run_id: int, report: str) -> dict[str, Any]:
    """Look for the data in the crawl's pages. The verdict stands whatever happens here."""
    from datapro.jobs.repair.find import maintain, pages_at_hand
    from datapro.wrappers.export import export_wrapper

    try:
        done = maintain(project, name, run_id)
        if done.attempt is None:
            return {"repair": done.summary, "report": f"{report}\n{done.summary}"}
        result = done.attempt.result
        found: dict[str, Any] = {"repair": done.attempt.repair.summary, "report": f"{report}\n{result}"}
        if any(field.status in ("repaired", "unsure") for field in result.fields.values()):
            selectors = export_wrapper(result.proposal, "selectors", pages_at_hand(project, name))
            unsure = [field for field, outcome in result.fields.items() if outcome.status == "unsure"]
            caution = f" Those for {listed(unsure)} are not proven: look at their values first." if unsure else ""
            found |= {"selectors": selectors, "unsure_fields": unsure}
            found["report"] += f"\n\nSelectors for the spider.{caution}\n{selectors.rstrip()}"
    except Exception as error:
        return {"report": f"{report}\nNo repair was tried. {explained(error)}"}
    return found


def main() -> None:
    try:
        result = check_crawl(json.load(sys.stdin))
    except Exception as error:
        result = {"status": "error", "summary": explained(error)}
    print(json.dumps(redact_all(result)))
