"""Checking one run against a source's baseline."""

import logging
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from datapro.errors import DataProError
from datapro.sources.config.model import Source
from datapro.sources.jobs.batches import Batch
from datapro.sources.jobs.canaries import check_canaries
from datapro.sources.jobs.collecting import collect, extracts_itself, require_complete, wrapper_in_use
from datapro.sources.jobs.publishing import publish_pending
from datapro.sources.jobs.recording import EXAMPLE_PAGES, Outcome, describe_run, record_error, record_run
from datapro.sources.project import Project
from datapro.sources.secrets import redact
from datapro.store import incidents, runs, versions
from datapro.store.database import StoreUnusable
from datapro.store.runs import Kind
from datapro.store.versions import Baseline
from datapro.verification.profile import Profile
from datapro.verification.runs import Run
from datapro.verification.settings import Settings
from datapro.verification.verdicts import Finding, Verdict

# An external source's pages are fetched only for repair, so fresh examples once a week spare the site.
EXAMPLES_LAST = timedelta(days=7)

Verify = Callable[[Profile, Run], Verdict]

logger = logging.getLogger(__name__)


class NotLearned(DataProError):
    """The source has no baseline yet."""


def require_baseline(project: Project, name: str) -> Baseline:
    project.source(name)
    with project.store.reading() as db:
        baseline = versions.baseline(db, name)
    if baseline is None:
        raise NotLearned(f"{name} has no baseline yet. Learn one from good output: `datapro learn {name} [FILES]`.")
    return baseline


def require_runnable(project: Project, name: str) -> None:
    require_baseline(project, name)
    with project.lock(name):
        require_complete(name, project.source(name), wrapper_in_use(project, name))


def judge(source: Source, profile: Profile, batch: Batch, verify: Verify | None = None) -> Verdict:
    """The profile's verdict on the rows, with the findings that need more than the rows."""
    verdict = verify(profile, batch.run) if verify else profile.verify(batch.run, **source.tuning)
    further = list(batch.findings)
    if batch.pages and batch.records.empty and verdict.status != "fail":
        from datapro.maintenance.diagnosis import holds_rows

        if holds_rows(profile, batch.pages):
            message = "No rows were extracted, but the pages still hold rows like those learned."
            further.append(Finding("rows_unread", None, "critical", message, "the rows on the pages", "no rows"))
    if not further:
        return verdict
    further = Settings(**source.tuning).applied(further)
    return Verdict([*verdict.findings, *further], verdict.rows, verdict.evidence, verdict.method)


def check_batch(project: Project, name: str, batch: Batch | None, *, dry_run: bool = False) -> Outcome:
    """Check and record data that the caller has, or else what the source gives now. It is never published."""
    source = project.source(name)
    with project.lock(name):
        baseline = require_baseline(project, name)
        if batch is None:
            batch = collect(project, name, wrapper_in_use(project, name))
        else:
            batch = replace(batch, at=project.now(), findings=check_canaries(source, batch.records, None))
        verdict = judge(source, baseline.profile, batch)
        if dry_run:
            return Outcome(describe_run(project, name, Kind.CHECK, batch, verdict, baseline), verdict)
        return Outcome(record_run(project, name, Kind.CHECK, batch, verdict, baseline=baseline), verdict)


def run_source(project: Project, name: str, verify: Verify | None = None) -> Outcome:
    """The main job: collect, judge, record, and publish what passed.

    Whatever stops the source from being checked is recorded and returned, so that a fleet goes on.
    """
    source = project.source(name)
    with project.lock(name):
        baseline, current = require_baseline(project, name), wrapper_in_use(project, name)
        require_complete(name, source, current)
        extractor = current if extracts_itself(source, current) else None
        try:
            batch = collect(project, name, current)
            verdict = judge(source, baseline.profile, batch, verify)
            if extractor is None and source.has_pages:
                batch, verdict = _with_pages_for_repair(project, name, baseline.profile, batch, verdict)
        except StoreUnusable:
            raise
        except Exception as error:
            fault = redact(str(error) if isinstance(error, DataProError) else f"DataPro crashed: {error!r}")
            logger.debug("%s could not be checked", name, exc_info=True)
            return Outcome(record_error(project, name, fault), fault=fault)
        with project.store.reading() as db:
            was_in_trouble = incidents.current(db, name) is not None
        run = record_run(project, name, Kind.RUN, batch, verdict, baseline=baseline, wrapper=extractor)
        if verdict.ok and extractor and (was_in_trouble or extractor.on_trial):  # a crash may have cut a repair short
            from datapro.sources.jobs.recovering import recover_with_current_wrapper

            recover_with_current_wrapper(project, name)
        unpublished = publish_pending(project, name)
        with project.store.reading() as db:
            return Outcome(runs.get(db, name, run.id) or run, verdict, unpublished)


def _with_pages_for_repair(
    project: Project, name: str, profile: Profile, batch: Batch, verdict: Verdict
) -> tuple[Batch, Verdict]:
    """Add an external source's pages: all of them to a failed run, and now and then a few to a good one."""
    from datapro.sources.jobs.pages import gather_pages

    is_sample = verdict.status != "fail" and not batch.records.empty
    if is_sample:
        with project.store.reading() as db:
            examples = runs.latest_examples(db, name)
        if not verdict.ok or (examples and project.now() - examples.at < EXAMPLES_LAST):
            return batch, verdict
    try:
        loaded = gather_pages(project, name, limit=EXAMPLE_PAGES if is_sample else None)
    except StoreUnusable:
        raise
    except DataProError as error:
        return replace(batch, notes=[*batch.notes, f"Its pages were not kept. {error}"]), verdict
    batch = replace(batch, pages=loaded.pages)
    if batch.records.empty:
        verdict = judge(project.source(name), profile, batch, lambda *_: Verdict(verdict.findings, 0, verdict.evidence))
    return batch, verdict
