"""Running a project's deployments from this process."""

from collections.abc import Sequence
from typing import Any

import prefect
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import RunnerDeployment
from prefect.events import DeploymentEventTrigger
from prefect.schedules import Cron, Interval
from prefect.types.entrypoint import EntrypointType
from prefect.utilities.importtools import import_object

from datapro.sources.project import Project
from datapro_flows.plans import Plan

_ONE_AT_A_TIME = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)


def serve(project: Project, plans: Sequence[Plan]) -> None:
    """Until the process is told to stop, which pauses the schedules. Each run is a process of its own."""
    # One more than the workers, so that sources which hang leave room for the watch and for maintenance.
    limit = project.config.workers + 1
    prefect.serve(*(_deployment(project, plan) for plan in plans), limit=limit, print_starting_message=False)


def _deployment(project: Project, plan: Plan) -> RunnerDeployment:
    schedule = None
    if plan.schedule and plan.schedule.interval:
        schedule = Interval(plan.schedule.interval)
    elif plan.schedule and plan.schedule.cron:
        schedule = Cron(plan.schedule.cron, timezone=project.config.timezone)
    flow: Any = import_object(plan.entrypoint)
    deployment: RunnerDeployment = flow.to_deployment(
        plan.name,
        parameters=plan.parameters,
        schedules=[schedule] if schedule else [],
        triggers=[DeploymentEventTrigger(**trigger) for trigger in plan.triggers],
        concurrency_limit=_ONE_AT_A_TIME if plan.one_at_a_time else None,
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    return deployment
