"""Asking Prefect about flow runs."""

from collections.abc import Sequence
from typing import Any

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import DeploymentFilter, FlowFilter, FlowRunFilter
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.client.schemas.sorting import FlowRunSort

from datapro_flows import names

UNDER_WAY = (StateType.PENDING, StateType.RUNNING)


def find_runs(
    client: SyncPrefectClient,
    states: Sequence[StateType],
    *,
    flows: Sequence[str] = names.FLOWS,
    deployments: Sequence[str] | None = None,
    **conditions: Any,
) -> list[FlowRun]:
    """All of them, though the server gives a page at a time. `conditions` are those of a `FlowRunFilter`."""
    found: list[FlowRun] = []
    while page := client.read_flow_runs(
        flow_filter=FlowFilter.model_validate({"name": {"any_": flows}}),
        deployment_filter=DeploymentFilter.model_validate({"name": {"any_": deployments}}) if deployments else None,
        flow_run_filter=FlowRunFilter.model_validate({"state": {"type": {"any_": states}}} | conditions),
        sort=FlowRunSort.ID_DESC,
        offset=len(found),
    ):
        found += page
    return found
