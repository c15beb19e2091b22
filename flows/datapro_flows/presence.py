"""The store's locks tell which flow runs are alive, and keep runs from piling up.

They end with their process. A slot of Prefect's concurrency limits outlives a crash, and then blocks every later run.
"""

import functools
import inspect
import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from typing import Any, ParamSpec, TypeVar
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.context import FlowRunContext
from prefect.states import Cancelled

from datapro.errors import DataProError
from datapro.sources.project import Project
from datapro.store.database import LockTaken
from datapro_flows.common import open_project
from datapro_flows.flow_runs import end_run, find_runs
from datapro_flows.lifeline import end_with_serve
from datapro_flows.outcomes import RunDropped

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def present(*, one_at_a_time: bool = False) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """For the function of a flow with a `project`. While it runs, `holds_lock` is true of it.

    With `one_at_a_time`, a deployment's run is dropped if one with the same parameters is at work. Else it stands in
    for those that are late.
    """

    def decorate(work: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        @functools.wraps(work)
        def attend(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Any:
            context = FlowRunContext.get()
            if not (context and context.flow_run and context.flow and context.flow.fn is attend):  # called as `.fn`
                return work(*args, **kwargs)
            run, given = context.flow_run, inspect.signature(work).bind(*args, **kwargs).arguments
            project = open_project(given.get("project", "."))
            with ExitStack() as held:
                for lock in _life_locks(run.id):
                    if held.enter_context(_trying(project, lock)):
                        break
                if run.deployment_id:
                    end_with_serve()
                if run.deployment_id and one_at_a_time:
                    if not held.enter_context(_trying(project, f"turn of {job_of(run)}")):
                        dropped = RunDropped("The run before it is still at work.")
                        return Cancelled(message=str(dropped), data=dropped)
                    _drop_late_runs(run)
                return work(*args, **kwargs)

        return attend

    return decorate


def holds_lock(project: Project, run: FlowRun) -> bool:
    """Whether it may. Its source's lock counts too, since a run that an earlier version started holds no other."""
    source = run.parameters.get("source")
    locks = [project.bare_lock(source, wait=False)] if source else []
    locks += [project.store.lock(name, wait=False) for name in _life_locks(run.id)]
    try:
        for lock in locks:
            with lock:
                pass
    except LockTaken:
        return True
    return False


def job_of(run: FlowRun) -> str:
    """Equal for runs that do the same work."""
    return f"{run.deployment_id} {json.dumps(run.parameters, sort_keys=True)}"


def _life_locks(run: UUID) -> list[str]:
    """A run holds the first that is free. On SQLite each name leaves a file, so all runs share 4,096 names."""
    return [f"flow run {digits}" for digits in (run.hex[-3:], run.hex[-6:-3])]


@contextmanager
def _trying(project: Project, lock: str) -> Iterator[bool]:
    """False if another process holds it. A store that cannot be used is left for the flow itself to report."""
    held, is_free = ExitStack(), True
    try:
        held.enter_context(project.store.lock(lock, wait=False))
    except DataProError as error:
        is_free = not isinstance(error, LockTaken)
    try:
        yield is_free
    finally:
        with suppress(DataProError):
            held.close()


def _drop_late_runs(run: FlowRun) -> None:
    with get_client(sync_client=True) as client:
        late = find_runs(
            client,
            [StateType.SCHEDULED, StateType.PENDING],
            deployment_id={"any_": [run.deployment_id]},
            expected_start_time={"before_": datetime.now(UTC)},
        )
        for other in late:
            if other.auto_scheduled and job_of(other) == job_of(run):
                end_run(client, other, Cancelled(message="One run stands in for all that are late."))
