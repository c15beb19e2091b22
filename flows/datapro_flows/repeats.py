"""Dask runs a task again when it loses the worker, however far the task had come. A source is still collected once."""

from prefect.context import FlowRunContext
from prefect.task_runners import ThreadPoolTaskRunner

from datapro.errors import DataProError
from datapro.jobs.explain import find_run
from datapro.jobs.run.publish import has_pending, publish_pending
from datapro.jobs.run.record import Outcome
from datapro.sources.project import Project
from datapro.store import runs
from datapro.store.runs import Kind


def last_run_id(project: Project, source: str) -> int | None:
    """For a task that is about to be submitted. None on threads, which repeat nothing."""
    context = FlowRunContext.get()
    if context is None or isinstance(context.task_runner, ThreadPoolTaskRunner):
        return None
    try:
        with project.store.reading() as db:
            return max((run.id for run in runs.recent(db, source)), default=0)
    except DataProError:  # the task reports a store that is unusable
        return None


def finish_recorded(project: Project, source: str, after: int | None) -> Outcome | None:
    """The run that an earlier try recorded, if there is one. It is published, if it was not yet."""
    if after is None:
        return None
    with project.store.reading() as db:
        recorded = [run for run in runs.recent(db, source) if run.id > after and run.kind == Kind.RUN]
    if not recorded:
        return None
    with project.lock(source):
        unpublished = publish_pending(project, source) if has_pending(project, source) else None
    newest_or_bad = min(recorded, key=lambda run: run.status == "pass")
    run, verdict = find_run(project, source, newest_or_bad.id)
    return Outcome(run, verdict, run.summary if run.status == "error" else unpublished)
