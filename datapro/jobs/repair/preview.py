"""The rows that a repair would publish, beside the last good ones. Only missing detail pages are fetched."""

from dataclasses import dataclass

import pandas as pd

from datapro.jobs.batches import extract
from datapro.jobs.details import open_details
from datapro.jobs.repair.apply import managed_fields
from datapro.jobs.repair.find import Attempt, failed_run
from datapro.jobs.run.holding import trusted_rows
from datapro.jobs.run.judge import require_baseline
from datapro.jobs.run.recover import extract_again, held_with_pages
from datapro.sources.project import Project
from datapro.store import contents, runs, versions
from datapro.store.runs import StoredRun
from datapro.verification.diff import Diff, diff_tables
from datapro.verification.settings import Settings
from datapro.verification.table.table import as_table
from datapro.verification.verdict import Verdict


@dataclass(frozen=True)
class RepairPreview:
    """Where no run is held, nothing would be published yet, and the rows are those of the pages at hand."""

    diff: Diff
    good: StoredRun | None  # the run that they are compared with
    held: StoredRun | None
    verdict: Verdict | None  # on the held run, with the repair


def preview_repair(project: Project, attempt: Attempt, *, may_fetch: bool = True) -> RepairPreview | None:
    """None if there are no pages at hand. Without `may_fetch`, rows whose detail page is not stored are left out."""
    name, wrapper = attempt.repair.source, attempt.result.proposal
    source, failed = project.source(name), failed_run(project, name)
    with project.store.reading() as db:
        good, current = runs.latest_good(db, name), versions.wrapper(db, name)
        stored = contents.pages(db, failed.id) if failed else []
        details = contents.details(db, failed.id) if failed and not may_fetch else {}
    managed = managed_fields(project, name, attempt.result, attempt.repair, current)
    lacks_details = not may_fetch and any(link not in details for page in stored for link in wrapper.links(page))
    held, verdict = None, None
    if failed and (managed or source.is_managed) and failed in held_with_pages(project, name) and not lacks_details:
        recovery = extract_again(project, failed, wrapper, managed, on_trial=True)
        records, held, verdict = recovery.records, failed, recovery.verdict
    elif not (pages := attempt.pages or stored):
        return None
    elif lacks_details:
        records = extract(wrapper, pages, details)
        records = records[records[wrapper.link or ""].isin(details)]
    else:
        run_id = failed.id if failed and not attempt.places else None
        with open_details(project, name, attempt.places, run_id=run_id) as behind:
            records = extract(wrapper, *behind.follow(wrapper, pages))
    return RepairPreview(compared_with(project, name, good, records), good, held, verdict)


def compared_with(project: Project, name: str, good: StoredRun | None, records: pd.DataFrame) -> Diff:
    source = project.source(name)
    with project.store.reading() as db:
        old = trusted_rows(db, good) if good else None
    before, after = as_table(old.to_frame() if old else pd.DataFrame()), as_table(records)
    key = source.key or require_baseline(project, name).profile.whole.items.key
    if not all(table.renamed(key).has(field) for table in (before, after) for field in key):
        key = ()
    return diff_tables(before, after, key, Settings(ignore=source.ignore))
