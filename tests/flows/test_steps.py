"""What Prefect sees of a job: its tasks, their edges and their retries."""

import json
import sys

import pytest

import datapro_flows
from datapro.jobs import alerts, channels
from datapro.jobs.run import collect, publish
from datapro.jobs.run.publishing import to_file
from datapro.jobs.run.run import run_source
from datapro.store.database import LockTaken
from datapro_cli.demo.shop import second_design
from tests.flows import reading
from tests.processes import eventually
from tests.projects import configure, external, managed, published, stored

PUBLISH = {"file": "out/{run}.csv"}


@pytest.fixture
def tasks_of(prefect, prefect_url):
    def run(flow, project, count):
        flow("teas", str(project.root), return_state=True)
        return reading.task_runs(prefect_url, reading.flow_runs(prefect_url, flow.name, project)[-1], count)

    return run


def graph(tasks):
    return [(task["name"], task["state_name"], *task["after"]) for task in tasks]


def tries(tasks):
    return {task["name"].removesuffix("-teas"): task["run_count"] for task in tasks}


def failing_at_first(monkeypatch, module, name, fault):
    real, calls = getattr(module, name), []

    def once(*args):
        calls.append(args)
        if len(calls) == 1:
            raise fault
        return real(*args)

    monkeypatch.setattr(module, name, once)


def test_a_good_run_is_six_tasks_and_prefect_gets_none_of_its_rows(tmp_path, tasks_of, prefect_url):
    from prefect.settings import temporary_settings

    project, results = external(tmp_path, publish=PUBLISH), tmp_path / "results"
    with temporary_settings({"PREFECT_RESULTS_PERSIST_BY_DEFAULT": True, "PREFECT_LOCAL_STORAGE_PATH": results}):
        tasks = tasks_of(datapro_flows.verify, project, 6)
    assert graph(tasks) == [
        ("collect-teas", "Completed"),
        ("checkpoint-teas", "Completed", "collect-teas"),
        ("record-teas", "Completed", "checkpoint-teas"),
        ("publish-teas", "Completed", "record-teas"),
        ("alert-teas", "Skipped", "publish-teas"),
        ("report-teas", "Completed", "publish-teas"),
    ]
    assert [task["empirical_policy"]["retries"] for task in tasks] == [2, 0, 0, 2, 2, 2]
    assert tasks[0]["state"]["message"] == "60 rows from teas.csv."
    assert published(project)[0][0]["name"] not in json.dumps(tasks)
    assert [(task["cache_key"], task["state"]["data"]) for task in tasks] == [(None, None)] * 6
    assert not list(results.glob("*"))


def test_maintenance_shows_its_search(tmp_path, shop, tasks_of):
    project = managed(tmp_path, shop, repair={"policy": "apply"})
    shop.design = second_design
    run_source(project, "teas")
    tasks = tasks_of(datapro_flows.maintain, project, 8)
    assert graph(tasks) == [
        ("diagnose-teas", "Completed"),
        ("scan-and-cluster-teas", "Completed", "diagnose-teas"),
        ("rank-teas", "Completed", "scan-and-cluster-teas"),
        ("prove-teas", "Completed", "rank-teas"),
        ("propose-teas", "Completed", "prove-teas"),
        ("apply-teas", "Completed", "propose-teas"),
        ("alert-teas", "Skipped", "apply-teas"),
        ("report-teas", "Completed", "apply-teas"),
    ]
    assert published(project) == [[tea.record for tea in shop.teas]]


def test_a_blip_in_reading_or_publishing_is_retried_under_the_lock_and_opens_no_incident(
    tmp_path, tasks_of, monkeypatch
):
    project, real = external(tmp_path, publish=PUBLISH), to_file.publish_file

    def under_the_lock(*args):
        with pytest.raises(LockTaken), project.lock("teas", wait=False):
            pass
        return real(*args)

    monkeypatch.setattr(to_file, "publish_file", under_the_lock)
    failing_at_first(monkeypatch, to_file, "publish_file", publish.DataProError("The connection was lost."))
    failing_at_first(monkeypatch, collect, "read_output", collect.DataProError("The file is cut short."))
    tasks = tasks_of(datapro_flows.verify, project, 6)
    assert tries(tasks) == {"collect": 2, "checkpoint": 1, "record": 1, "publish": 2, "alert": 1, "report": 1}
    assert ([run.status for run in stored(project).runs], stored(project).incidents) == (["pass", "pass"], [])
    assert len(published(project)) == 1


def test_a_command_runs_once_and_its_alert_is_retried_until_it_is_out(tmp_path, site, tasks_of, monkeypatch):
    site.pages["*"] = "ok"
    external(tmp_path)
    command = [sys.executable, "-c", "open('calls', 'a').write('x'); raise SystemExit(3)"]
    project = configure(tmp_path, {"teas": {"command": command}}, alerts=[site.url])
    failing_at_first(monkeypatch, alerts, "deliver", channels.AlertFailed("It is down."))
    tasks = tasks_of(datapro_flows.verify, project, 4)
    assert graph(tasks) == [
        ("collect-teas", "Failed"),
        ("record-teas", "Completed", "collect-teas"),
        ("alert-teas", "Completed", "record-teas"),
        ("report-teas", "Completed", "record-teas"),
    ]
    assert ((tmp_path / "calls").read_text(), tries(tasks)["alert"], len(site.requests)) == ("x", 2, 1)


def test_a_crash_is_not_retried_and_its_traceback_holds_no_secret(tmp_path, tasks_of, prefect_url, monkeypatch):
    project = external(tmp_path)
    address = "https://bob:" + "hunter2hunter2@shop.example/"
    failing_at_first(monkeypatch, collect, "read_output", KeyError(address))
    tasks = tasks_of(datapro_flows.verify, project, 4)
    assert (tries(tasks)["collect"], stored(project).runs[0].status) == (1, "error")
    of_the_task = {"task_run_id": {"any_": [tasks[0]["id"]]}}
    logs = eventually(lambda: len(seen := reading.ask(prefect_url, "logs/filter", logs=of_the_task)) > 1 and seen)
    assert [log["message"].split()[0] for log in logs] == ["Traceback", "Finished"]
    assert "hunter2" not in json.dumps([tasks, logs])
