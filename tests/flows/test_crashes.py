"""Runs whose process is killed, and runs that only seem so."""

import os
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from uuid import uuid4

import psutil
import pytest

from datapro_flows import names
from datapro_flows.environment import SILENCE
from tests.flows import reading
from tests.processes import eventually, running
from tests.projects import DATAPRO, configure, datapro, external


@pytest.fixture
def later(monkeypatch):
    """Stops the clock that dead runs are judged by, at so long after now."""

    def move(period=timedelta(hours=1)):
        moment = datetime.now(UTC) + period
        monkeypatch.setattr("datapro_flows.crashes.datetime", SimpleNamespace(now=lambda _zone: moment))

    return move


@pytest.fixture
def project(tmp_path):
    return external(tmp_path / f"p{uuid4().hex}")


def deploy(prefect, project, flow=names.VERIFY, **options):
    is_sources = flow == names.VERIFY
    return prefect.create_deployment(
        prefect.create_flow_from_name(flow),
        names.source_deployment(project.name, "teas") if is_sources else project.name,
        parameters={"project": str(project.root)} | ({"source": "teas"} if is_sources else {}),
        **options,
    )


def left(prefect, deployment, state="RUNNING", **parameters):
    """A flow run without a process."""
    run = prefect.create_flow_run_from_deployment(deployment, parameters=parameters)
    url = str(prefect.api_url).rstrip("/")
    reading.ask(url, f"flow_runs/{run.id}/set_state", state={"type": state}, force=True)
    return prefect.read_flow_run(run.id)


def states(prefect, deployment):
    url, wanted = str(prefect.api_url).rstrip("/"), {"id": {"any_": [str(deployment)]}}
    return sorted(run["state_name"] for run in reading.ask(url, "flow_runs/filter", deployments=wanted))


def recover(prefect, project, **options):
    from datapro_flows.crashes import recover_deployments

    return [run.id for run in recover_deployments(prefect, project, **options)]


def test_serve_resumes_a_project_that_was_stuck_and_its_run_ends_when_it_is_killed(project, tmp_path, prefect):
    from prefect.client.schemas.objects import ConcurrencyOptions
    from prefect.states import Pending

    source = {"command": ["sh", "-c", "touch started; sleep 600"]}
    project = configure(project.root, {"teas": source})
    limit = {"concurrency_limit": 1, "concurrency_options": ConcurrencyOptions(collision_strategy="CANCEL_NEW")}
    deployment = deploy(prefect, project, **limit)
    for _ in range(2):
        prefect.set_flow_run_state(prefect.create_flow_run_from_deployment(deployment).id, Pending())
    assert states(prefect, deployment) == ["Cancelled", "Pending"]  # the one slot is taken

    options = {"cwd": project.root, "env": os.environ | {"PREFECT_RUNNER_POLL_FREQUENCY": "1"}}
    with running([*DATAPRO, "serve"], tmp_path / "serve.log", **options) as serve:
        eventually((project.root / "started").exists, while_alive=serve)
        assert recover(prefect, project, is_restart=True) == []
        children = psutil.Process(serve.pid).children(recursive=True)
        serve.kill()
        eventually(lambda: all(map(has_ended, children)))
    assert len(recover(prefect, project, is_restart=True)) == 1
    assert states(prefect, deployment) == ["Cancelled", "Crashed", "Crashed", "Scheduled"]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("flow", [names.VERIFY, names.WATCH])
def test_the_watch_ends_dead_runs_and_starts_their_job_once(project, prefect, later, flow):
    from datapro_flows.watching import watch

    deployment = deploy(prefect, project, flow)
    left(prefect, deployment)
    left(prefect, deployment, "PENDING")
    later()
    watch(str(project.root))
    assert recover(prefect, project) == []
    assert states(prefect, deployment) == ["Crashed", "Crashed", "Scheduled"]


def test_the_watch_waits_for_a_run_that_was_killed_a_moment_ago(project, prefect, later, monkeypatch):
    from datapro_flows.watching import watch

    deployment = deploy(prefect, project)
    left(prefect, deployment)
    assert recover(prefect, project) == []
    monkeypatch.setattr("datapro_flows.crashes.time", SimpleNamespace(monotonic=lambda: 0, sleep=lambda _: later()))
    watch(str(project.root))
    assert states(prefect, deployment) == ["Crashed", "Scheduled"]


@pytest.mark.parametrize("flow, is_paused", [(names.VERIFY, True), (names.LEARN, False)])
def test_a_paused_deployment_and_learning_are_not_started_again(project, prefect, later, flow, is_paused):
    deployment = deploy(prefect, project, flow, paused=is_paused)
    run = left(prefect, deployment)
    later()
    assert (recover(prefect, project), states(prefect, deployment)) == ([run.id], ["Crashed"])


def test_a_run_with_any_sign_of_life_is_left_alone(project, tmp_path, prefect, prefect_url, later):
    from prefect.events import emit_event

    deployment = deploy(prefect, project)
    left(prefect, deployment, "PENDING")
    left(prefect, deployment, project=str(tmp_path))  # another project's, with another store
    silent, beating = left(prefect, deployment), f"prefect.flow-run.{left(prefect, deployment).id}"
    later(SILENCE)
    left(prefect, deployment)
    emit_event("prefect.flow-run.heartbeat", resource={"prefect.resource.id": beating})
    heard = {"event": {"name": ["prefect.flow-run.heartbeat"]}, "resource": {"id": [beating]}}
    eventually(lambda: reading.ask(prefect_url, "events/filter", filter=heard)["events"])
    with project.lock("teas"):  # all that a run of an earlier version holds
        assert recover(prefect, project) == []
    assert recover(prefect, project) == [silent.id]


def test_a_silent_run_is_known_by_its_lock_and_the_next_is_dropped(tmp_path, prefect, either_store, monkeypatch):
    from concurrent.futures import ThreadPoolExecutor
    from contextvars import copy_context

    from prefect.flow_engine import run_flow

    from datapro_flows import watching

    project = external(tmp_path / f"p{uuid4().hex}", config=either_store)
    deployment, seen = deploy(prefect, project, names.WATCH), []
    outside = copy_context()

    def start():
        run = prefect.create_flow_run_from_deployment(deployment)
        return run_flow(watching.watch, flow_run=run, parameters=run.parameters, return_type="state").name

    def meanwhile(_project):
        with ThreadPoolExecutor() as pool:
            seen.extend([recover(prefect, project, is_restart=True), pool.submit(outside.run, start).result()])
        return [], []

    monkeypatch.setattr(watching, "watch_fleet", meanwhile)
    assert (start(), seen) == ("Completed", [[], "Cancelled"])


def test_a_run_stands_in_for_the_late_ones_even_if_they_are_deleted_meanwhile(project, prefect, monkeypatch):
    from prefect.flow_engine import run_flow

    from datapro_flows import presence, watching

    deployment = deploy(prefect, project, names.WATCH)
    run, deleted, late = (prefect.create_flow_run_from_deployment(deployment) for _ in range(3))
    prefect.delete_flow_run(deleted.id)
    found = [one.model_copy(update={"auto_scheduled": True}) for one in (deleted, late)]
    monkeypatch.setattr(presence, "find_runs", lambda *_, **__: found)
    run_flow(watching.watch, flow_run=run, parameters=run.parameters)
    assert states(prefect, deployment) == ["Cancelled", "Completed"]


def test_the_next_command_ends_the_flow_run_of_one_that_was_killed(project, prefect, prefect_url, later):
    from prefect.states import Running

    from datapro_flows import verify

    prefect.create_flow_run(verify, parameters={"source": "teas", "project": str(project.root)}, state=Running())
    later()
    assert datapro("run", "--project", project.root).exit_code == 0
    assert reading.states(prefect_url, names.VERIFY, project) == ["Crashed", "Completed"]
