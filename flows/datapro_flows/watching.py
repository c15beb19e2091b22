"""The watch: what no run would notice, because no run takes place."""

from prefect import flow, get_client, get_run_logger
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import StateType
from prefect.states import Cancelled

from datapro.jobs.watch import watch_fleet
from datapro.sources.project import Project
from datapro.store import repairs
from datapro_flows import names
from datapro_flows.common import open_project
from datapro_flows.crashes import end_dead_commands, end_dead_tasks, recover_deployments, wait_for_silence
from datapro_flows.flow_runs import end_run, find_runs
from datapro_flows.presence import present


@flow(name=names.WATCH, persist_result=False)
@present(one_at_a_time=True)
def watch(project: str = ".") -> list[str]:
    """Notice overdue sources and dead runs, and send the heartbeat and the alerts that wait. Returns those sources."""
    opened, logger = open_project(project), get_run_logger()
    overdue, warnings = watch_fleet(opened)
    with get_client(sync_client=True) as client:
        wait_for_silence(client, opened)
        dead = recover_deployments(client, opened) + end_dead_commands(client, opened)
        warnings += [f"The process of the flow run {run.name} is gone." for run in dead]
        end_dead_tasks(client)
        _end_decided_approvals(client, opened)
    if overdue:
        from datapro_flows import pages  # only then is GX worth loading

        pages.write_fleet_page(opened, warnings)
    for warning in (*(f"{name} is overdue." for name in overdue), *warnings):
        logger.warning(warning)
    return overdue


def _end_decided_approvals(client: SyncPrefectClient, project: Project) -> None:
    """Those whose repair was decided on the command line, or is outdated."""
    for run in find_runs(client, [StateType.PAUSED], flows=[names.APPROVE], deployments=[project.name]):
        with project.store.reading() as db:
            proposal = repairs.proposal(db, run.parameters["source"])
        if proposal is None or proposal.id != run.parameters["repair"]:
            end_run(client, run, Cancelled(message="The repair no longer waits."), force=True)
