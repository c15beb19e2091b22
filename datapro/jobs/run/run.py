"""Checking one run against a source's baseline."""

import logging
from dataclasses import replace

from datapro.errors import DataProError
from datapro.jobs.batches import Batch
from datapro.jobs.run.canaries import check_canaries
from datapro.jobs.run.collect import collect, extracts_itself, require_complete, wrapper_in_use
from datapro.jobs.run.judge import Verify, findings_of_pages, judge, require_baseline, with_findings
from datapro.jobs.run.kept_pages import with_fresh_examples, with_pages
from datapro.jobs.run.publish import publish_pending
from datapro.jobs.run.record import Outcome, describe_run, record_error, record_run
from datapro.secrets import redact
from datapro.sources.project import Project
from datapro.store import incidents, runs
from datapro.store.database import StoreUnusable
from datapro.store.runs import Kind

logger = logging.getLogger(__name__)


def require_runnable(project: Project, name: str) -> None:
    require_baseline(project, name)
    with project.lock(name):
        require_complete(name, project.source(name), wrapper_in_use(project, name))


def check_batch(project: Project, name: str, batch: Batch | None, *, dry_run: bool = False) -> Outcome:
    """Check and record data that the caller has, or else what the source gives now. It is never published."""
    source = project.source(name)
    with project.lock(name):
        baseline = require_baseline(project, name)
        if batch is None:
            # An external scraper is judged on its own output, since that is what the caller goes on to use.
            batch = collect(project, name, None if source.is_external else wrapper_in_use(project, name))
        else:
            batch = replace(batch, at=project.now(), findings=check_canaries(source, batch.records, None))
        verdict = judge(project, name, baseline.profile, batch)
        if dry_run:
            return Outcome(describe_run(project, name, Kind.CHECK, batch, verdict, baseline), verdict)
        batch = with_fresh_examples(project, name, batch, may_fetch=False) if verdict.ok else batch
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
            verdict = judge(project, name, baseline.profile, batch, verify)
            if extractor is None and source.has_pages and (verdict.status == "fail" or batch.records.empty):
                batch = with_pages(project, name, batch)
                unread = findings_of_pages(project, name, baseline.profile, batch, verdict)
                verdict = with_findings(unread, verdict, source.tuning)
            elif verdict.ok:
                batch = with_fresh_examples(project, name, batch, may_fetch=True)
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
            from datapro.jobs.run.recover import recover_with_current_wrapper

            recover_with_current_wrapper(project, name)
        unpublished = publish_pending(project, name)
        with project.store.reading() as db:
            return Outcome(runs.get(db, name, run.id) or run, verdict, unpublished)
