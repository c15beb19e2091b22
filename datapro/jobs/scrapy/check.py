"""The check at the end of a crawl. It runs in a process of its own, so that nothing in it can harm the crawl.

It reads one job as JSON from standard input, and prints the result for each source as JSON.
"""

import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from datapro.errors import explained
from datapro.jobs.alerts import send_alerts
from datapro.jobs.batches import Batch
from datapro.jobs.reports.upkeep import update_reports
from datapro.jobs.run.judge import NotLearned, require_baseline
from datapro.jobs.run.run import check_batch
from datapro.jobs.scrapy.recording import ITEMS_FILE, PAGES_FOLDER, UNSERIALIZED
from datapro.jobs.scrapy.telling import report_of
from datapro.patching.trace import Trace
from datapro.patterns.prototype import Prototype
from datapro.records import cell_items
from datapro.secrets import hide_known, redact_all, remember
from datapro.sources.capture.folder import read_entries
from datapro.sources.project import Project
from datapro.sources.readers.tables import read_table
from datapro.sources.saved_pages import read_pages
from datapro.sources.traces import TURNED_OFF, read_trace
from datapro.store.runs import SCRAPY_ORIGIN
from datapro.verification.profile import Profile
from datapro.verification.verdict import Verdict
from datapro.wording import listed, printable

_COMPARED_ROWS = 100  # enough to tell which of two ways to write a field the baseline has
# Most services set the first. Jenkins, Azure Pipelines, TeamCity and CodeBuild each have their own.
_CI_VARIABLES = ("CI", "JENKINS_URL", "TF_BUILD", "TEAMCITY_VERSION", "CODEBUILD_BUILD_ID")


def check_crawl(job: dict[str, Any], name: str, earlier: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """One source's stats to set, and under `report` the text to log. `earlier` has those of the crawl's others."""
    project = Project.find(job["project"], or_new=True)
    project.source_or_new(name)
    batch = _read_batch(Path(job["sources"][name]), job["troubles"])
    trace, faults = _read_trace(job, project.root)
    result = _check(job, project, name, replace(batch, trace=trace), earlier)
    return result | {"report": "\n".join([report_of(result), *faults, *update_reports(project)])}


def _read_trace(job: dict[str, Any], root: Path) -> tuple[Trace | None, list[str]]:
    """A spider that reads JSON has no trace, and needs no note of that."""
    if not job["trace"]:
        return None, []
    trace, notes = read_trace(Path(job["trace"]["folder"]), root, job["trace"]["code"])
    return trace and replace(trace, sources=list(job["sources"])), [one for one in notes if one.startswith(TURNED_OFF)]


def _check(
    job: dict[str, Any], project: Project, name: str, batch: Batch, earlier: Mapping[str, Mapping[str, Any]]
) -> dict[str, Any]:
    if job["learn"]:
        return _learn(project, name, _in_known_form(batch, None))
    if name not in project.config.sources:
        return _without_baseline(job, project, name, batch)
    try:
        outcome = check_batch(project, name, _in_known_form(batch, lambda: require_baseline(project, name).profile))
    except NotLearned:
        return _without_baseline(job, project, name, batch)
    verdict = outcome.verdict
    assert verdict is not None
    result: dict[str, Any] = {
        "status": verdict.status,
        "summary": verdict.summary,
        "run": outcome.run.id,
        "suspect_rows": len(verdict.suspect_rows),
        "report": "\n".join([_told(verdict), *(batch.notes if verdict.status == "fail" else ())]),
    }
    if verdict.status == "fail":
        result["failed_fields"] = verdict.failed_fields
        patched, told = _patch(project, name, earlier)
        suggested = _suggest(project, name, outcome.run.id, result["report"], is_empty=not verdict.rows)
        # A diff takes the place of the selectors that repair suggests.
        report = "\n".join([result["report"] if patched else suggested["report"], *told])
        result |= suggested | patched | {"report": report}
    result["report"] = "\n".join([result["report"], *send_alerts(project, name)])
    return result


def _read_batch(folder: Path, troubles: Sequence[str]) -> Batch:
    items, masked = folder / ITEMS_FILE, folder / f"masked-{ITEMS_FILE}"
    with items.open("rb") as spool, masked.open("wb") as copy:
        while lines := spool.readlines(1 << 20):
            copy.write(hide_known(b"".join(lines)))
    records = read_table(masked)
    pages = read_pages(folder / PAGES_FOLDER) if read_entries(folder / PAGES_FOLDER) else []
    return Batch(records, pages, origin=SCRAPY_ORIGIN, notes=troubles)


def _in_known_form(batch: Batch, baseline: Callable[[], Profile] | None) -> Batch:
    """Fields are as the feeds have them, unless the baseline has them as they are before their serializers."""
    own = [name for name in batch.records.columns if name.partition(".")[0] == UNSERIALIZED]
    if not own:
        return batch
    records, prototypes = batch.records.drop(columns=own), baseline().prototypes if baseline else {}
    for column in own:
        name, cells = column.partition(".")[2], batch.records[column]
        if name in prototypes and _fitting(prototypes[name], cells) > _fitting(prototypes[name], records.get(name, ())):
            records[name] = cells
    return replace(batch, records=records)


def _fitting(prototype: Prototype, cells: Iterable[Any]) -> int:
    some = islice(cells, _COMPARED_ROWS)
    return sum(prototype.matches(cell) and prototype.is_list == (cell_items(cell) is not None) for cell in some)


def _told(verdict: Verdict) -> str:
    if verdict.status == "fail" and not verdict.rows:
        return "Failed: no items were scraped."
    return str(verdict)


def _without_baseline(job: dict[str, Any], project: Project, name: str, batch: Batch) -> dict[str, Any]:
    """In CI nobody looks at a first crawl, and where baselines are committed, every crawl could be taken for one."""
    is_ci = any(os.environ.get(variable, "").lower() not in ("", "0", "false") for variable in _CI_VARIABLES)
    expects_files = is_ci and any(source.baseline_file for source in project.config.sources.values())
    is_unused = batch.records.empty and len(job["sources"]) > 1 and name not in project.config.sources
    if (job["auto_learn"] and not expects_files) or is_unused:  # nothing is learned from an item class without items
        return _learn(project, name, _in_known_form(batch, None))
    file = project.source_or_new(name).baseline_file
    lack = f"{file} is not there" if file else f"{name} has no baseline"
    rule = "In CI nothing is learned unasked" if expects_files else "DATAPRO_AUTO_LEARN is off"
    commit = f", and commit {file or 'its `baseline_file:`'}" if file or expects_files else ""
    advice = f"Learn a good crawl with -s DATAPRO_LEARN=1{commit}."
    return {"status": "error", "summary": f"The crawl was not checked: {lack}. {rule}. {advice}"}


def _learn(project: Project, name: str, batch: Batch) -> dict[str, Any]:
    from datapro.jobs.learn import learn_source

    if troubles := [*batch.notes, *(["It gave no items."] if batch.records.empty else [])]:
        summary = f"Nothing was learned, because this crawl is not a good one. {' '.join(troubles)}"
        return {"status": "skipped", "summary": summary}
    learned = learn_source(project, name, [replace(batch, at=project.now())])
    place = project.source(name).baseline_file or project.root
    report = (
        f"{learned.summary} Later crawls are checked against this one, which is kept in {place}. "
        "If it was not a good one, crawl again with -s DATAPRO_LEARN=1."
    )
    return {"status": "learned", "summary": learned.summary, "report": report}


def _patch(project: Project, name: str, earlier: Mapping[str, Mapping[str, Any]]) -> tuple[dict[str, str], list[str]]:
    """The stat with the diff, if there is one, and the lines to log."""
    from datapro.jobs.patch.make import maintain_code

    if first := next((other for other, result in earlier.items() if "patch" in result), None):
        return {"patch": earlier[first]["patch"]}, [f"The patch for {first} is for the whole spider."]
    try:
        kept = maintain_code(project, name)
    except Exception as error:
        return {}, [f"No patch was made. {explained(error)}"]
    if kept is None or not any(one.new or one.rule for one in kept.patch.selectors):  # repair's diagnosis says why
        return {}, []
    lines = list(map(printable, kept.patch.account()))
    if not kept.patch.diff:
        return {}, lines
    step = f"{kept.patch.summary} Apply it in {project.root}: datapro export patch {name} | git apply"
    return {"patch": kept.patch.diff}, [*lines, kept.patch.diff.rstrip(), step]


def _suggest(project: Project, name: str, run_id: int, report: str, *, is_empty: bool) -> dict[str, Any]:
    """Look for the data in the crawl's pages. The verdict stands whatever happens here."""
    from datapro.jobs.repair.find import maintain, pages_at_hand
    from datapro.pages.diagnosis import EMPTY, OTHER_KIND
    from datapro.wrappers.export import export_wrapper

    try:
        done = maintain(project, name, run_id)
        if done.attempt is None:
            return {"repair": done.summary, "report": f"{report}\n{done.summary}"}
        result = done.attempt.result
        found: dict[str, Any] = {"repair": done.attempt.repair.summary, "report": f"{report}\n{result}"}
        if is_empty and result.diagnosis.kind in (EMPTY, OTHER_KIND):  # no field is there, so a guess is idle
            return found | {"report": f"{report}\n{result.diagnosis.reason}"}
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
    job, results = json.load(sys.stdin), dict[str, Any]()
    remember(*job["secrets"])
    for name in job["sources"]:
        try:
            results[name] = redact_all(check_crawl(job, name, results))
        except Exception as error:
            results[name] = redact_all({"status": "error", "summary": explained(error)})
    print(json.dumps(results))
