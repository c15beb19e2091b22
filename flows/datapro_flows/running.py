"""One run of the main job, with a Prefect server for as long as it takes."""

import importlib
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from datapro.errors import DataProError, import_extra
from datapro.sources.project import Project
from datapro_flows.environment import QUIET_CONSOLE
from datapro_flows.outcomes import SourceReport
from datapro_flows.server_process import HOST
from datapro_flows.servers import prefect_server

LOCAL_CLUSTER = "local"


@contextmanager
def quiet_prefect(project: Project) -> Iterator[None]:
    """Prefect, ready to run flows, with its log kept off the screen. GX loads while a new server starts."""
    for name, value in QUIET_CONSOLE.items():
        os.environ.setdefault(name, value)
    with prefect_server(project, meanwhile=lambda: importlib.import_module("datapro_expectations.checkpoints")):
        yield


def run_sources(project: Project, sources: Sequence[str], *, dask: str | None = None) -> Sequence[SourceReport]:
    """Inside `quiet_prefect`. `dask` is the address of a scheduler, or "local" for a cluster on this machine."""
    from prefect import get_client

    from datapro_flows.common import open_project
    from datapro_flows.crashes import end_dead_commands
    from datapro_flows.verification import fleet, reports_of, verify

    with get_client(sync_client=True) as client, suppress(DataProError):  # the flow reports a store that is unusable
        end_dead_commands(client, open_project(str(project.root)))  # under cron there is no watch to do it
    if len(sources) == 1 and not dask:
        return reports_of(verify(sources[0], str(project.root), return_state=True))
    runner = _dask_runner(dask, project.config.workers) if dask else _thread_runner(project.config.workers)
    return reports_of(fleet.with_options(task_runner=runner)(list(sources), str(project.root), return_state=True))


def _thread_runner(workers: int) -> Any:
    from prefect.task_runners import ThreadPoolTaskRunner

    return ThreadPoolTaskRunner(max_workers=workers)


def _dask_runner(address: str, workers: int) -> Any:
    runner = import_extra("prefect_dask", extra="dask", needed_for="--dask").DaskTaskRunner
    if address != LOCAL_CLUSTER:
        return runner(address=address)
    processes = min(workers, os.cpu_count() or 1)
    # Dask would open its dashboards on every interface.
    on_loopback = {"host": HOST, "dashboard_address": f"{HOST}:0", "worker_dashboard_address": f"{HOST}:0"}
    return runner(cluster_kwargs={"n_workers": processes, "threads_per_worker": -(-workers // processes)} | on_loopback)
