"""The deployments of a source that is renamed or removed."""

from contextlib import suppress

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.filters import FlowFilter
from prefect.client.schemas.responses import DeploymentResponse
from prefect.exceptions import ObjectNotFound
from prefect.settings import get_current_settings

from datapro.sources.project import Project
from datapro_flows import names
from datapro_flows.servers import require_answer

_CARRIED_OVER = (
    "entrypoint",
    "path",
    "pull_steps",
    "work_pool_name",
    "work_queue_name",
    "job_variables",
    "parameter_openapi_schema",
    "tags",
    "description",
    "paused",
)


def has_users_server() -> bool:
    """Raises if it does not answer. On a server of its own, `datapro serve` sees to the deployments."""
    return bool(get_current_settings().api.url and require_answer())


def source_deployments(client: SyncPrefectClient, project: Project) -> list[DeploymentResponse]:
    """Those of the project's sources, present and past."""
    flows, found = FlowFilter.model_validate({"name": {"any_": [names.VERIFY, names.URLS]}}), list[DeploymentResponse]()
    while page := client.read_deployments(flow_filter=flows, offset=len(found)):
        found += page
    return [one for one in found if one.name == names.source_deployment(project.name, one.parameters.get("source", ""))]


def move_deployments(project: Project, old: str, new: str | None) -> int:
    """Delete a source's deployments, and count them. Those of a work pool go on under the new name, if it has one."""
    with get_client(sync_client=True) as client:
        own = [one for one in source_deployments(client, project) if one.parameters.get("source") == old]
        for one in own:
            if new and one.work_pool_name:
                client.create_deployment(
                    one.flow_id,
                    names.source_deployment(project.name, new),
                    parameters=one.parameters | {"source": new},
                    schedules=[
                        DeploymentScheduleCreate(schedule=it.schedule, active=it.active) for it in one.schedules
                    ],
                    **{setting: getattr(one, setting) for setting in _CARRIED_OVER},
                )
            with suppress(ObjectNotFound):
                client.delete_deployment(one.id)
    return len(own)
