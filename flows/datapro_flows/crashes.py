"""Ending the flow runs whose process is gone, and having their work done again."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowFilter, FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import TERMINAL_STATES, FlowRun, StateType
from prefect.events.filters import EventFilter
from prefect.states import Crashed

from datapro.sources.project import Project
from datapro_flows import names
from datapro_flows.environment import SILENCE
from datapro_flows.flow_runs import UNDER_WAY, end_run, find_runs
from datapro_flows.plans import plan_deployments
from datapro_flows.presence import holds_lock, job_of

_TIME_TO_START = timedelta(minutes=10)  # a pending run has no lock and no heartbeat yet; a process starts in seconds
_COMMANDS_SILENCE = timedelta(minutes=5)  # outside a deployment, Prefect sends a heartbeat every three minutes
_TIME_TO_RECORD = timedelta(minutes=1)  # the server hears of tasks through a queue
_SECONDS_BETWEEN_LOOKS = 3
_GONE = "Its process is gone."


def recover_deployments(client: SyncPrefectClient, project: Project, *, is_restart: bool = False) -> list[FlowRun]:
    """Mark the dead runs of the project's deployments as crashed, and start each job again. Gives the dead runs.

    The runs of `datapro serve` end with it, so at its restart there is no silence to wait for.
    """
    deployments = [plan.name for plan in plan_deployments(project)]
    runs = find_runs(client, UNDER_WAY, deployments=deployments)
    dead = _end_dead(client, project, runs, None if is_restart else SILENCE)
    for run in {job_of(run): run for run in dead}.values():
        # What a source gives now need not be what the user meant it to learn.
        if run.deployment_id and client.read_flow(run.flow_id).name != names.LEARN:
            start_unless_waiting(client, run.deployment_id, run.parameters)
    return dead


def wait_for_silence(client: SyncPrefectClient, project: Project) -> None:
    """Wait while a run without its lock was heard of too lately to count as dead, but no longer than that can last.

    After a quick restart no other watch may come for minutes: the server can forget the heartbeat that it was timing.
    """
    deployments = [plan.name for plan in plan_deployments(project)]
    deadline = time.monotonic() + SILENCE.total_seconds()
    while time.monotonic() < deadline and any(
        _is_of(project, run) and not holds_lock(project, run) and _was_heard(client, run, SILENCE)
        for run in find_runs(client, [StateType.RUNNING], deployments=deployments)
    ):
        time.sleep(_SECONDS_BETWEEN_LOOKS)


def end_dead_commands(client: SyncPrefectClient, project: Project) -> list[FlowRun]:
    """Those of a `datapro run` that was killed. Whoever started it decides whether to start it again."""
    runs = find_runs(client, [StateType.RUNNING], deployment_id={"is_null_": True})
    return _end_dead(client, project, runs, _COMMANDS_SILENCE)


def end_dead_tasks(client: SyncPrefectClient) -> None:
    """Those that still seem to run when their flow run has ended, as after a crash or the loss of a Dask worker."""
    ended = {"state": {"type": {"any_": TERMINAL_STATES}}, "end_time": {"before_": datetime.now(UTC) - _TIME_TO_RECORD}}
    for task in client.read_task_runs(
        flow_filter=FlowFilter.model_validate({"name": {"any_": names.FLOWS}}),
        flow_run_filter=FlowRunFilter.model_validate(ended),
        task_run_filter=TaskRunFilter.model_validate({"state": {"type": {"any_": [StateType.RUNNING]}}}),
    ):
        client.set_task_run_state(task.id, Crashed(message=_GONE), force=True)


def start_unless_waiting(client: SyncPrefectClient, deployment_id: UUID, parameters: dict[str, object]) -> None:
    """Start a run, unless the user has paused the deployment, or the same job is due or under way."""
    deployment = client.read_deployment(deployment_id)
    if deployment.paused or (deployment.schedules and not any(one.active for one in deployment.schedules)):
        return
    coming = find_runs(
        client,
        [StateType.SCHEDULED, *UNDER_WAY],
        deployment_id={"any_": [deployment_id]},
        expected_start_time={"before_": datetime.now(UTC)},
    )
    if not any(parameters.items() <= run.parameters.items() for run in coming):
        client.create_flow_run_from_deployment(deployment_id, parameters=parameters)


def _end_dead(
    client: SyncPrefectClient, project: Project, runs: Sequence[FlowRun], silence: timedelta | None
) -> list[FlowRun]:
    """One sign is not enough: a live run is silent while the server is down, and loses its lock with the store."""
    dead = [
        run
        for run in runs
        if _is_of(project, run)
        and not holds_lock(project, run)
        and not (silence and _was_heard(client, run, silence))
        and _is_as_found(client, run)
    ]
    for run in dead:
        # From an earlier version. Once its limit is taken away, Prefect refuses to end a run that still has a lease.
        if lease := run.state and run.state.state_details.deployment_concurrency_lease_id:
            client.release_concurrency_slots_with_lease(lease)
        end_run(client, run, Crashed(message=_GONE), force=True)
    return dead


def _is_as_found(client: SyncPrefectClient, run: FlowRun) -> bool:
    """It may have ended meanwhile, or have been deleted."""
    return any(now.state_id == run.state_id for now in find_runs(client, UNDER_WAY, id={"any_": [run.id]}))


def _is_of(project: Project, run: FlowRun) -> bool:
    """A relative path says nothing, since the run's working folder is unknown."""
    folder = Path(run.parameters.get("project", "."))
    return folder.is_absolute() and folder.resolve() == project.root


def _was_heard(client: SyncPrefectClient, run: FlowRun, within: timedelta) -> bool:
    since = datetime.now(UTC) - (_TIME_TO_START if run.state_type == StateType.PENDING else within)
    heartbeats = {
        "event": {"name": ["prefect.flow-run.heartbeat"]},
        "resource": {"id": [f"prefect.flow-run.{run.id}"]},
        "occurred": {"since": since},
    }
    if run.state and run.state.timestamp > since:
        return True
    return bool(client.read_events(EventFilter.model_validate(heartbeats), limit=1).events)
