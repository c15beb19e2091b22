"""Running a project's deployments from this process."""

import asyncio
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, cast
from uuid import UUID

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import StateType
from prefect.deployments.runner import RunnerDeployment
from prefect.events import DeploymentEventTrigger
from prefect.exceptions import ObjectNotFound, TerminationSignal
from prefect.runner import Runner
from prefect.schedules import Cron, Interval
from prefect.types.entrypoint import EntrypointType
from prefect.utilities.importtools import import_object

from datapro.jobs.status import fleet_status
from datapro.sources.config.file import ConfigInvalid, read_config_text
from datapro.sources.project import CONFIG_NAME, Project
from datapro_flows import names
from datapro_flows.crashes import recover_deployments, start_unless_waiting
from datapro_flows.environment import RUN_HEARTBEATS
from datapro_flows.flow_runs import find_runs
from datapro_flows.housekeeping import source_deployments
from datapro_flows.lifeline import lifeline
from datapro_flows.plans import INTERVALS_FROM, Plan, plan_deployments
from datapro_flows.servers import require_answer

_SECONDS_BETWEEN_LOOKS = 2  # at datapro.yaml; a change counts at the second look, so a half-saved file does not


def serve(project: Project, tell: Callable[[str], None], warn: Callable[[str], None]) -> None:
    """Until the process is told to stop, which pauses the schedules. Each run is a process of its own."""
    # One more than the workers, so that sources which hang leave room for the watch and for maintenance.
    # The runner's own pause would fail on a deployment that has been deleted.
    served, stopped = _Served(Runner(limit=project.config.workers + 1, pause_on_shutdown=False)), threading.Event()
    served.bring_up_to_date(project, is_restart=True)
    os.environ.update(RUN_HEARTBEATS)
    follower = threading.Thread(target=_follow_config, args=(project, served, stopped, tell, warn), daemon=True)
    with lifeline(project.state_folder / "lifeline.lock"), suppress(KeyboardInterrupt, TerminationSignal):
        follower.start()
        try:
            asyncio.run(served.runner.start())
        except Exception:
            require_answer()  # the usual cause, in plain words
            raise
        finally:
            stopped.set()
            follower.join()
            with suppress(Exception):  # the server may be what has gone
                served.pause()


@dataclass
class _Served:
    """The runner's deployments by their full names, each with its id and with the plan and time zone it was made of."""

    runner: Runner
    ids: dict[str, UUID] = field(default_factory=dict)
    made_of: dict[str, tuple[Plan, str]] = field(default_factory=dict)

    def bring_up_to_date(self, project: Project, *, is_restart: bool = False) -> list[str]:
        """Says what has changed. The rest is left alone, so a deployment that the user has paused stays so."""
        wanted = {_full_name(plan): (plan, project.config.timezone) for plan in plan_deployments(project)}
        with get_client(sync_client=True) as client:
            # A work pool's are not ours, and neither are those of a project of the same name in another folder.
            present = {
                one.id: one.name
                for one in source_deployments(client, project)
                if not one.work_pool_name and one.parameters.get("project") == str(project.root)
            }
            changed = [
                name
                for name, (plan, _) in wanted.items()
                if self.made_of.get(name) != wanted[name]
                or ("source" in plan.parameters and self.ids[name] not in present)
            ]
            for name in changed:
                self.ids[name] = cast(UUID, self.runner.add_deployment(_deployment(project, wanted[name][0])))
            ids, gone = {name: self.ids[name] for name in wanted}, [name for name in self.ids if name not in wanted]
            for deployment_id in {*present, *self.ids.values()} - set(ids.values()):
                with suppress(ObjectNotFound):
                    client.delete_deployment(deployment_id)
            self.ids, self.made_of = ids, wanted
            if is_restart:
                _shorten_backlog(client, list(ids.values()))
                recover_deployments(client, project, is_restart=True)
            _start_what_is_owed(client, project, ids, changed)
        return [*(f"Now serving {name}." for name in changed), *(f"No longer serving {name}." for name in gone)]

    def pause(self) -> None:
        with get_client(sync_client=True) as client:
            for deployment_id in self.ids.values():
                with suppress(ObjectNotFound):
                    client.pause_deployment(deployment_id)


def _follow_config(
    project: Project,
    served: _Served,
    stopped: threading.Event,
    tell: Callable[[str], None],
    warn: Callable[[str], None],
) -> None:
    """Whatever goes wrong, the deployments stay as they were."""
    seen: str | None = None
    followed = told = None
    while not stopped.wait(_SECONDS_BETWEEN_LOOKS):
        before, seen = seen, None
        try:
            seen = read_config_text(project.root / CONFIG_NAME)
            if seen == before != followed:
                for change in served.bring_up_to_date(Project(project.root)):
                    tell(change)
                followed, told = seen, None
        except Exception as error:
            followed = seen if isinstance(error, ConfigInvalid) else followed  # anything else is tried again
            if (fault := str(error) or repr(error)) != told:
                warn(f"The schedules stay as they were. {(told := fault)}")


def _full_name(plan: Plan) -> str:
    return f"{import_object(plan.entrypoint).name}/{plan.name}"


def _shorten_backlog(client: SyncPrefectClient, ids: Sequence[UUID]) -> None:
    """Where schedules were not paused, as after a crash, one run takes the place of a deployment's late ones."""
    late = find_runs(
        client, [StateType.SCHEDULED], deployment_id={"any_": ids}, expected_start_time={"before_": datetime.now(UTC)}
    )
    for deployment_id in {run.deployment_id for run in late if run.auto_scheduled and run.deployment_id}:
        client.pause_deployment(deployment_id)  # which deletes them in one request, however many they are
        client.resume_deployment(deployment_id)
        start_unless_waiting(client, deployment_id, {})


def _start_what_is_owed(
    client: SyncPrefectClient, project: Project, ids: Mapping[str, UUID], new: Sequence[str]
) -> None:
    """The runs that fell due while nothing served them, and the repairs that a stop may have cut short."""
    for source in fleet_status(project) if new else ():
        full_name = f"{names.VERIFY}/{names.source_deployment(project.name, source.name)}"
        verify = ids[full_name] if full_name in new else None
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
