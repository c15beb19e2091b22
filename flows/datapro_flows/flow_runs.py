"""Finding flow runs in Prefect, and ending them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import DeploymentFilter, FlowFilter, FlowRunFilter
from prefect.client.schemas.objects import FlowRun, State, StateType
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import ObjectNotFound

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


def end_run(client: SyncPrefectClient, run: FlowRun, state: State[Any], *, force: bool = False) -> None:
    """It may have been deleted since it was found, as scheduled runs are when their deployment is paused."""
    with suppress(ObjectNotFound):
        client.set_flow_run_state(run.id, state, force=force)
