"""Publishing the rows of runs that passed."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from datapro.errors import DataProError
from datapro.jobs.incidents import close_incident, open_incident
from datapro.jobs.run.deadline import Deadline, TimedOut
from datapro.rows import RowsRefused
from datapro.sources.config.publish import Publish
from datapro.sources.project import Project
from datapro.steps import StepEnding, run_step
from datapro.store import held_rows, runs
from datapro.store.database import StoreUnusable
from datapro.store.incidents import Trouble
from datapro.store.runs import Output, StoredRun
from datapro.wording import counted

if TYPE_CHECKING:
    from datapro.jobs.run.publishing.delivery import Delivery


@dataclass
class _Fault:
    run: StoredRun
    error: DataProError


class NotPublished(DataProError):
    """Runs passed, and a target did not take them."""

    def __init__(self, faults: list[_Fault], waiting: int) -> None:
        told = {type(fault.error): fault for fault in reversed(faults)}.values()
        lines = [f"Run {fault.run.id} passed and is kept, but was not published. {fault.error}" for fault in told]
        super().__init__(" ".join([*lines, *([f"{waiting} runs wait."] if waiting > 1 else [])]))
        self.may_pass = any(not isinstance(fault.error, RowsRefused | TimedOut) for fault in faults)


def has_pending(project: Project, name: str) -> bool:
    with project.store.reading() as db:
        return bool(runs.with_output(db, name, Output.PENDING))


def publish_pending(project: Project, name: str) -> str | None:
    """Publish what has passed and is not yet out, oldest first. Returns what went wrong, if anything did.

    A run is marked only after it is out, and publishing it again changes nothing. So a crash loses no run, and a retry
    is safe. The caller holds the source's lock.
    """
    source = project.source(name)
    deadline = Deadline("Writing to its target", source.timeout.total_seconds())
    try:
        run_step(
            "publish",
            lambda: _publish_all(project, name, deadline),
            ending=lambda ending: ending,
            retry_if=lambda error: isinstance(error, NotPublished) and error.may_pass,
            is_idle=source.publish is None,
        )
    except NotPublished as error:
        with project.store.writing() as db:
            open_incident(project, db, name, Trouble.CANNOT_PUBLISH, str(error))
        return str(error)
    return None


def _publish_all(project: Project, name: str, deadline: Deadline) -> StepEnding:
    from datapro.jobs.run.publishing.delivery import Delivery
    from datapro.jobs.run.publishing.to_file import forget_snapshots

    target = project.source(name).publish
    if target is None:
        return StepEnding("The source has no `publish:`.", "skipped")
    with project.store.reading() as db:
        pending = runs.with_output(db, name, Output.PENDING)
        good = [*pending, *runs.with_output(db, name, Output.PUBLISHED)]
    faults: list[_Fault] = []
    down: set[str] = set()
    waiting = 0
    for run in pending:
        delivery = Delivery(project, run, [other for other in good if other.order > run.order], deadline)
        output = _publish(delivery, target, faults, down)
        waiting += output == Output.PENDING
        with project.store.writing() as db:
            runs.add_notes(db, run, delivery.notes)
            held_rows.mark_published(db, run.id, before=min(delivery.repeated, default=0))
            runs.set_output(db, run.id, output)
            if run is pending[-1] and not waiting:
                close_incident(project, db, name, f"Run {run.id} is published.", Trouble.CANNOT_PUBLISH)
    if waiting:
        raise NotPublished(faults, waiting)
    forget_snapshots(project, name)
    return StepEnding(f"Published {counted(len(pending), 'run')}.")


def _publish(delivery: "Delivery", target: Publish, faults: list[_Fault], down: set[str]) -> Output:
    """Each target is tried on its own. One that is down gets no later run, but one that refuses these rows does."""
    from datapro.jobs.run.publishing.to_file import publish_file
    from datapro.jobs.run.publishing.to_table import publish_table

    ways = {}
    if target.file:
        ways["file"] = partial(publish_file, delivery, target.file)
    if target.sql:
        ways["sql"] = partial(publish_table, delivery, target, target.sql)
    results: list[bool] = []
    for way in [way for way in ways if way not in down]:
        try:
            results.append(delivery.deadline.run(ways[way]))
        except StoreUnusable:
            raise
        except DataProError as error:
            faults.append(_Fault(delivery.run, error))
            down.update([] if isinstance(error, RowsRefused) else [way])
    if len(results) < len(ways):
        return Output.PENDING
    return Output.PUBLISHED if any(results) else Output.REPLACED
