"""Checking one run against a source's baseline, step by step."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from datapro.errors import DataProError, explained
from datapro.jobs.batches import Batch
from datapro.jobs.run.canaries import check_canaries
from datapro.jobs.run.collect import collect, extracts_itself, may_collect_again, require_complete, wrapper_in_use
from datapro.jobs.run.expectations import require_valid_expectations
from datapro.jobs.run.exports import ExportQueue
from datapro.jobs.run.judge import Verify, findings_of_pages, judge, require_baseline, with_findings
from datapro.jobs.run.kept_pages import with_fresh_examples, with_pages
from datapro.jobs.run.outputs import ScraperFailed
from datapro.jobs.run.publish import has_pending, publish_pending
from datapro.jobs.run.record import Outcome, describe_run, record_error, record_run
from datapro.secrets import redact
from datapro.sources.limits import TableEmpty
from datapro.sources.project import Project
from datapro.steps import StepEnding, run_step
from datapro.store import incidents, runs
from datapro.store.database import StoreUnusable
from datapro.store.runs import Kind, Output, StoredRun
from datapro.store.versions import Baseline, WrapperVersion
from datapro.verification.verdict import Verdict
from datapro.wording import counted

if TYPE_CHECKING:
    from datapro.patching.trace import Trace

logger = logging.getLogger(__name__)


def require_runnable(project: Project, name: str) -> None:
    require_baseline(project, name)
    require_valid_expectations(project, name)
    with project.lock(name):
        require_complete(name, project.source(name), wrapper_in_use(project, name))


def check_batch(
    project: Project,
    name: str,
    batch: Batch | None,
    *,
    dry_run: bool = False,
    on_verdict: Callable[[Batch, Verdict], None] = lambda _batch, _verdict: None,
) -> Outcome:
    """Check and record data that the caller has, or else what the source gives now. It is never published."""
    source = project.source(name)
    with project.lock(name):
        baseline = require_baseline(project, name)
        if batch is None:
            require_valid_expectations(project, name)
            # An external scraper is judged on its own output, since that is what the caller goes on to use.
            current = None if source.is_external else wrapper_in_use(project, name)
            require_complete(name, source, current)
            try:
                batch = _collect(project, name, current)
            except DataProError as error:
                if dry_run or isinstance(error, StoreUnusable):
                    raise
                return _unchecked(project, name, Kind.CHECK, error)
        else:
            batch = replace(batch, at=project.now(), findings=check_canaries(project, source, batch.records, None))
        verdict = _checkpoint(project, name, baseline, batch, None)
        on_verdict(batch, verdict)
        batch = _with_what_broke(project, name, batch, verdict)
        if dry_run:
            return Outcome(describe_run(project, name, Kind.CHECK, batch, verdict, baseline), verdict)
        batch = with_fresh_examples(project, name, batch, may_fetch=False) if verdict.ok else batch
        return Outcome(_record(project, name, Kind.CHECK, batch, verdict, baseline), verdict)


def run_source(project: Project, name: str, verify: Verify | None = None) -> Outcome:
    """The main job. Where it makes several runs, this gives the last of those that went worst."""
    return max(reversed(list(each_run(project, name, verify))), key=lambda outcome: outcome.gravity)


def each_run(project: Project, name: str, verify: Verify | None = None) -> Iterator[Outcome]:
    """Collect, judge, record, and publish what passed, all under the source's lock.

    That makes one run, or one for each new export of an incremental source. Whatever stops one from being checked is
    recorded and given, so that the others, and a fleet, go on.
    """
    queue, after_error = ExportQueue(project, name), False
    with project.lock(name):
        while True:
            outcome = _published(project, name, _checked(project, name, verify, queue, after_error=after_error))
            after_error |= outcome.verdict is None
            if not queue.advance():
                break
            yield outcome
    yield outcome


def _checked(project: Project, name: str, verify: Verify | None, queue: ExportQueue, *, after_error: bool) -> Outcome:
    """The rows are let go when this returns, so that publishing does not hold them twice."""
    source = project.source(name)
    baseline, current = require_baseline(project, name), wrapper_in_use(project, name)
    require_complete(name, source, current)
    extractor = current if extracts_itself(source, current) else None
    try:
        require_valid_expectations(project, name)
        batch = _collect(project, name, current, queue)
        verdict = _checkpoint(project, name, baseline, batch, verify)
        if extractor is None and source.has_pages:
            batch, verdict = _keep_pages(project, name, baseline, batch, verdict)
    except StoreUnusable:
        raise
    except Exception as error:
        logger.debug("%s could not be checked", name, exc_info=True)
        return _unchecked(project, name, Kind.RUN, error)
    batch = _with_what_broke(project, name, batch, verdict)
    with project.store.reading() as db:
        was_in_trouble = incidents.current(db, name) is not None
    run = _record(project, name, Kind.RUN, batch, verdict, baseline, extractor, after_error=after_error)
    if verdict.ok and extractor and (was_in_trouble or extractor.on_trial):  # a crash may have cut a repair short
        from datapro.jobs.run.recover import recover_with_current_wrapper

        recover_with_current_wrapper(project, name)
    return Outcome(run, verdict)


def _unchecked(project: Project, name: str, kind: Kind, error: Exception) -> Outcome:
    fault = redact(explained(error))
    trace, notes = (error.trace, error.notes) if isinstance(error, ScraperFailed) else (None, ())
    broken = _what_broke(project, name, trace)
    if broken and isinstance(error.__cause__, TableEmpty):  # the reader's advice is for a day without rows
        fault = "The scraper gave no rows."
    notes = [*notes, *broken]
    run = run_step("record", lambda: record_error(project, name, fault, notes, trace, kind=kind), ending=_kept)
    return Outcome(run, fault=fault)


def _with_what_broke(project: Project, name: str, batch: Batch, verdict: Verdict) -> Batch:
    return batch if verdict.ok else replace(batch, notes=[*batch.notes, *_what_broke(project, name, batch.trace)])


def _what_broke(project: Project, name: str, trace: "Trace | None") -> list[str]:
    """The run is recorded whatever happens here."""
    if trace is None:
        return []
    from datapro.jobs.run.tracing import what_broke

    try:
        return what_broke(project, name, trace)
    except Exception as error:
        return [redact(f"The trace could not be compared with the last good one. {explained(error)}")]


def _published(project: Project, name: str, outcome: Outcome) -> Outcome:
    """What waits goes out, whatever became of this run."""
    is_due = outcome.run.status == "pass" or has_pending(project, name)
    unpublished = publish_pending(project, name) if is_due else None
    with project.store.reading() as db:
        run = runs.get(db, name, outcome.run.id) or outcome.run
    return Outcome(run, outcome.verdict, outcome.fault or unpublished)


def _collect(project: Project, name: str, current: WrapperVersion | None, queue: ExportQueue | None = None) -> Batch:
    return run_step(
        "collect",
        lambda: collect(project, name, current, queue),
        ending=lambda batch: StepEnding(f"{counted(len(batch.records), 'row')} from {batch.origin}."),
        retry_if=may_collect_again(project.source(name), current),
    )


def _checkpoint(project: Project, name: str, baseline: Baseline, batch: Batch, verify: Verify | None) -> Verdict:
    """Not retried: the same rows get the same verdict."""
    return run_step("checkpoint", lambda: judge(project, name, baseline.profile, batch, verify), ending=_judged)


def _keep_pages(
    project: Project, name: str, baseline: Baseline, batch: Batch, verdict: Verdict
) -> tuple[Batch, Verdict]:
    """An external scraper's pages, to repair from. They also tell a broken scraper from a day without rows."""

    def work() -> tuple[Batch, Verdict]:
        if verdict.status != "fail" and not batch.records.empty:
            return with_fresh_examples(project, name, batch, may_fetch=True) if verdict.ok else batch, verdict
        paged = with_pages(project, name, batch)
        unread = findings_of_pages(project, name, baseline.profile, paged, verdict)
        return paged, with_findings(unread, verdict, project.source(name).tuning)

    def ending(result: tuple[Batch, Verdict]) -> StepEnding:
        pages, amended = result[0].pages, result[1]
        if amended.status != verdict.status:
            return _judged(amended)
        return StepEnding(f"{counted(len(pages), 'page')} to repair from.", "done" if pages else "skipped")

    return run_step("keep-pages", work, ending=ending)


def _record(
    project: Project,
    name: str,
    kind: Kind,
    batch: Batch,
    verdict: Verdict,
    baseline: Baseline,
    wrapper: WrapperVersion | None = None,
    *,
    after_error: bool = False,
) -> StoredRun:
    """Not retried: after a commit whose answer was lost, the run would be stored and learned from twice."""
    return run_step(
        "record",
        lambda: record_run(
            project, name, kind, batch, verdict, baseline=baseline, wrapper=wrapper, after_error=after_error
        ),
        ending=_kept,
    )


def _judged(verdict: Verdict) -> StepEnding:
    if verdict.status == "fail":
        return StepEnding(verdict.summary, "bad data")
    return StepEnding(verdict.summary, "done" if verdict.ok else "inconclusive")


def _kept(run: StoredRun) -> StepEnding:
    return StepEnding(f"It is run {run.id}{', and its rows are held' if run.output == Output.HELD else ''}.")
