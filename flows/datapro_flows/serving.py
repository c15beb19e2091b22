"""Running a project's deployments from this process."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, cast
from uuid import UUID

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import StateType
from prefect.deployments.runner import RunnerDeployment
from prefect.events import DeploymentEventTrigger
from prefect.exceptions import TerminationSignal
from prefect.runner import Runner
from prefect.schedules import Cron, Interval
from prefect.types.entrypoint import EntrypointType
from prefect.utilities.importtools import import_object

from datapro.jobs.status import fleet_status
from datapro.sources.project import Project
from datapro_flows import names
from datapro_flows.crashes import recover_deployments, start_unless_waiting
from datapro_flows.environment import RUN_HEARTBEATS
from datapro_flows.flow_runs import find_runs
from datapro_flows.lifeline import lifeline
from datapro_flows.plans import INTERVALS_FROM, Plan
from datapro_flows.servers import require_answer


def serve(project: Project, plans: Sequence[Plan]) -> None:
    """Until the process is told to stop, which pauses the schedules. Each run is a process of its own."""
    # One more than the workers, so that sources which hang leave room for the watch and for maintenance.
    runner = Runner(limit=project.config.workers + 1, pause_on_shutdown=True)
    deployments = [_deployment(project, plan) for plan in plans]
    ids = {one.full_name: cast(UUID, runner.add_deployment(one)) for one in deployments}
    with get_client(sync_client=True) as client:
        _shorten_backlog(client, list(ids.values()))
        recover_deployments(client, project, is_restart=True)
        _start_what_is_owed(client, project, ids)
    os.environ.update(RUN_HEARTBEATS)
    with lifeline(project.state_folder / "lifeline.lock"), suppress(KeyboardInterrupt, TerminationSignal):
        try:
            asyncio.run(runner.start())
        except Exception:
            require_answer()  # the usual cause, in plain words
            raise


def _shorten_backlog(client: SyncPrefectClient, ids: Sequence[UUID]) -> None:
    """Where schedules were not paused, as after a crash, one run takes the place of a deployment's late ones."""
    late = find_runs(
        client, [StateType.SCHEDULED], deployment_id={"any_": ids}, expected_start_time={"before_": datetime.now(UTC)}
    )
    for deployment_id in {run.deployment_id for run in late if run.auto_scheduled and run.deployment_id}:
        client.pause_deployment(deployment_id)  # which deletes them in one request, however many they are
        client.resume_deployment(deployment_id)
        start_unless_waiting(client, deployment_id, {})


def _start_what_is_owed(client: SyncPrefectClient, project: Project, ids: Mapping[str, UUID]) -> None:
    """The runs that fell due while nothing served them, and the repairs that a stop may have cut short."""
    for source in fleet_status(project):
        verify = ids.get(f"{names.VERIFY}/{names.source_deployment(project.name, source.name)}")
        if verify and source.due_at and source.due_at <= project.now():
            start_unless_waiting(client, verify, {})
        elif verify and source.state == "failing" and not source.proposal:
            start_unless_waiting(client, ids[f"{names.MAINTAIN}/{project.name}"], {"source": source.name})


def _deployment(project: Project, plan: Plan) -> RunnerDeployment:
    schedule = None
    if plan.schedule and plan.schedule.interval:
        schedule = Interval(plan.schedule.interval, anchor_date=INTERVALS_FROM, timezone="UTC")
    elif plan.schedule and plan.schedule.cron:
        schedule = Cron(plan.schedule.cron, timezone=project.config.timezone)
    flow: Any = import_object(plan.entrypoint)
    deployment: RunnerDeployment = flow.to_deployment(
        plan.name,
        parameters=plan.parameters,
        schedules=[schedule] if schedule else [],
        triggers=[DeploymentEventTrigger(**trigger) for trigger in plan.triggers],
        concurrency_limit=None,  # it takes away the limit that an earlier version set, whose slot may be stuck
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    return deployment
