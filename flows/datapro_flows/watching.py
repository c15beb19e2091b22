"""The watch: what no run would notice, because no run takes place."""

from prefect import flow, get_client, get_run_logger
from prefect.client.schemas.filters import (
    DeploymentFilter,
    DeploymentFilterName,
    FlowFilter,
    FlowFilterName,
    FlowRunFilter,
    FlowRunFilterState,
    FlowRunFilterStateType,
)
from prefect.client.schemas.objects import StateType
from prefect.states import Cancelled

from datapro.jobs.watch import watch_fleet
from datapro.sources.project import Project
from datapro.store import repairs
from datapro_flows import names
from datapro_flows.common import open_project


@flow(name=names.WATCH, persist_result=False)
def watch(project: str = ".") -> list[str]:
    """Open an incident for each source that is overdue, and send the alerts that have failed. Returns those sources."""
    opened, logger = open_project(project), get_run_logger()
    overdue, warnings = watch_fleet(opened)
    _end_decided_approvals(opened)
    if overdue:
        from datapro_flows import pages  # only then is GX worth loading

        pages.write_fleet_page(opened, warnings)
    for warning in (*(f"{name} is overdue." for name in overdue), *warnings):
        logger.warning(warning)
    return overdue


def _end_decided_approvals(project: Project) -> None:
    """Those whose repair was decided on the command line, or is outdated."""
    with get_client(sync_client=True) as client:
        paused = client.read_flow_runs(
            flow_filter=FlowFilter(name=FlowFilterName(any_=[names.APPROVE])),
            deployment_filter=DeploymentFilter(name=DeploymentFilterName(any_=[project.name])),
            flow_run_filter=FlowRunFilter(
                state=FlowRunFilterState(type=FlowRunFilterStateType(any_=[StateType.PAUSED]))
            ),
        )
        for run in paused:
            with project.store.reading() as db:
                proposal = repairs.proposal(db, run.parameters["source"])
            if proposal is None or proposal.id != run.parameters["repair"]:
                client.set_flow_run_state(run.id, Cancelled(message="The repair no longer waits."), force=True)
