"""Storing a judged run, with all that follows from it, in one transaction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from datapro.jobs.batches import Batch
from datapro.jobs.incidents import close_incident, open_incident
from datapro.jobs.run.holding import hold_suspects
from datapro.sampling import spread
from datapro.sources.config.model import Source
from datapro.sources.project import Project
from datapro.store import contents, exports, repairs, retention, runs, traces, versions
from datapro.store.incidents import Trouble
from datapro.store.runs import Kind, Output, StoredRun
from datapro.store.versions import Baseline, WrapperVersion
from datapro.verification.teaching import is_acceptable
from datapro.verification.verdict import Verdict

if TYPE_CHECKING:
    from datapro.patching.trace import Trace

# Enough old pages to learn where each field was, and little to store with each good run.
EXAMPLE_PAGES = 10
# One run that is too small to judge is chance. After so many in a row, output is being held and nobody knows.
INCONCLUSIVE_RUNS = 3
# The user still has a good file that was checked or learned. Storing a larger one would take longer than its check.
SMALL_FILE_ROWS = 50_000


@dataclass(frozen=True)
class Outcome:
    """A stored run. One that could not be checked has no verdict."""

    run: StoredRun
    verdict: Verdict | None = None
    fault: str | None = None  # why the run could not be checked, or not be published

    @property
    def gravity(self) -> tuple[bool, int]:
        return self.fault is not None, ("pass", "inconclusive", "error", "fail").index(self.run.status)


def describe_run(
    project: Project, name: str, kind: Kind, batch: Batch, verdict: Verdict, baseline: Baseline | None
) -> StoredRun:
    """The run as it stands before it is stored."""
    return StoredRun(
        source=name,
        at=batch.at or project.now(),
        kind=kind,
        status=verdict.status,
        summary=verdict.summary,
        notes=list(batch.notes),
        baseline_version=baseline.version if baseline else None,
        origin=batch.origin,
        rows=len(batch.records),
        pages=batch.page_count,
    )


def record_run(
    project: Project,
    name: str,
    kind: Kind,
    batch: Batch,
    verdict: Verdict,
    *,
    baseline: Baseline,
    wrapper: WrapperVersion | None = None,
    after_error: bool = False,
) -> StoredRun:
    """`wrapper` is the version that extracted the rows, if one did. The caller holds the source's lock.

    `after_error` says that an earlier export is still unreadable, which this run does not mend.
    """
    mended = (Trouble.OVERDUE,) if after_error else (Trouble.CANNOT_CHECK, Trouble.OVERDUE)
    followed = baseline.profile.updated(batch.run) if verdict.ok else None
    notes = list(batch.notes)
    incident = None
    with project.store.writing() as db:
        if followed is not None:
            versions.follow_drift(db, baseline, followed)
            if wrapper and wrapper.on_trial:
                versions.end_trial(db, wrapper)
                notes.append(f"This run confirms the repair that made wrapper {wrapper.version}.")
            close_incident(project, db, name, verdict.summary, Trouble.BAD_DATA, *mended)
        elif verdict.status == "fail":
            if wrapper and wrapper.on_trial:
                versions.roll_back_wrapper(db, wrapper)
                repairs.mark_rolled_back(db, name, wrapper.version)
                notes.append(f"The first run after the repair failed, so wrapper {wrapper.version} was rolled back.")
            incident = open_incident(project, db, name, Trouble.BAD_DATA, verdict.summary)
        elif _stays_inconclusive(db, name):
            summary = f"The last {INCONCLUSIVE_RUNS} runs could not be judged. {verdict.summary}"
            incident = open_incident(project, db, name, Trouble.CANNOT_CHECK, summary)
        else:
            close_incident(project, db, name, verdict.summary, *mended)
        run = replace(
            describe_run(project, name, kind, batch, verdict, baseline),
            notes=notes,
            wrapper_version=wrapper.version if wrapper else None,
            incident_id=incident.id if incident else None,
            output=output_of(project.source(name), verdict.status, publishes=kind == Kind.RUN),
        )
        run = runs.add(db, run, verdict)
        exports.remember(db, name, batch.exports)
        if kind == Kind.RUN and run.output != Output.HELD:
            run = hold_suspects(project, db, run, verdict, batch.records)
        if kind == Kind.RUN or is_worth_keeping(batch) or not verdict.ok or has_news(verdict):
            keep_contents(db, run, batch)
        prune(project, db, name)
    return run


def has_news(verdict: Verdict | None) -> bool:
    """Whether a run that passed has something that the baseline takes in only when it is accepted."""
    return verdict is not None and any(map(is_acceptable, verdict.findings))


def _stays_inconclusive(db: Connection, name: str) -> bool:
    """Whether the runs before this one were inconclusive too."""
    earlier = [run.status for run in runs.recent(db, name) if run.status != "error"][: INCONCLUSIVE_RUNS - 1]
    return earlier == ["inconclusive"] * (INCONCLUSIVE_RUNS - 1)


def record_error(
    project: Project,
    name: str,
    fault: str,
    notes: Sequence[str] = (),
    trace: "Trace | None" = None,
    *,
    kind: Kind = Kind.RUN,
) -> StoredRun:
    with project.store.writing() as db:
        incident = open_incident(project, db, name, Trouble.CANNOT_CHECK, fault)
        run = StoredRun(
            source=name,
            at=project.now(),
            kind=kind,
            status="error",
            summary=fault,
            notes=list(notes),
            incident_id=incident.id,
        )
        run = runs.add(db, run)
        traces.keep(db, run.id, trace)
        prune(project, db, name)
    return run


def output_of(source: Source, status: str, *, publishes: bool) -> Output:
    target = source.publish if publishes else None
    if target and (status == "pass" or (status == "inconclusive" and target.inconclusive)):
        return Output.PENDING
    return Output.NONE if status == "pass" else Output.HELD


def is_worth_keeping(batch: Batch) -> bool:
    """Of good data that is not published."""
    return bool(batch.pages or batch.trace) or len(batch.records) <= SMALL_FILE_ROWS


def keep_contents(db: Connection, run: StoredRun, batch: Batch) -> None:
    """A held run keeps all its pages, to be extracted again. A good one keeps a few, to repair from."""
    contents.keep_rows(db, run.id, batch.records)
    traces.keep(db, run.id, batch.trace)
    pages, details = batch.pages, list(batch.details.items())
    if run.status == "pass":
        pages, details = spread(pages, EXAMPLE_PAGES), spread(details, EXAMPLE_PAGES)
    contents.keep_pages(db, run.id, pages)
    contents.keep_details(db, run.id, dict(details))


def prune(project: Project, db: Connection, name: str) -> None:
    keep = project.config.retention
    retention.prune(db, name, keep_runs=keep.runs, keep_good=keep.good, keep_held=keep.held, keep_repairs=keep.repairs)
