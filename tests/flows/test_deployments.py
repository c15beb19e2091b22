"""Schedules, the trigger and approval, on `datapro serve` and on a work pool."""

import json
import os
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import requests

from datapro_cli.demo.shop import second_design
from datapro_flows.plans import prefect_yaml
from tests.browser import page_reader
from tests.flows import reading
from tests.loopback import free_port
from tests.processes import PATIENCE, eventually, isolated, running
from tests.projects import DATAPRO, Clock, datapro, managed, published, stored

PREFECT = [sys.executable, "-m", "prefect"]


def test_serve_runs_a_schedule_and_its_failure_triggers_a_repair_that_waits_for_approval(tmp_path, shop):
    learned = Clock(datetime.now(UTC) - timedelta(days=8))  # so that one run is due, and the next is far off
    settings = {"schedule": "every 7d", "grace": "30d", "repair": {"policy": "approve"}}
    project = managed(tmp_path / "served", shop, now=learned, **settings)
    shop.design = second_design
    port, log = free_port(), tmp_path / "serve.log"
    url = f"http://127.0.0.1:{port}/api"
    settings = isolated(tmp_path) | {"PREFECT_RUNNER_POLL_FREQUENCY": "1"}
    command = [*DATAPRO, "serve", "--port", str(port)]
    with running(command, log, cwd=project.root, env=settings) as serve, page_reader() as read:

        def reaches(flow, state):
            eventually(lambda: state in reading.states(url, flow, project), while_alive=serve)
            return next(run for run in reading.flow_runs(url, flow, project) if run["state_name"] == state)

        eventually(lambda: "Reports:" in log.read_text(), while_alive=serve)
        reaches("datapro-verify", "BadData")
        assert reaches("datapro-maintain", "Completed")["created_by"]["type"] == "AUTOMATION"
        waiting = reaches("datapro-approve", "Suspended")
        assert ([repair.state for repair in stored(project).repairs], published(project)) == (["proposed"], [])
        index, repair_page = project.docs_folder / "index.html", project.docs_folder / "repairs/teas/1.html"
        assert read(index, ".fleet .pill, .trouble a") == ["Failing", "Repair 1 waits for a decision"]
        assert read(repair_page, ".hero .pill") == ["Proposed"]

        reading.ask(url, f"flow_runs/{waiting['id']}/resume", run_input={"apply": True})
        reaches("datapro-approve", "Completed")
        assert [repair.state for repair in stored(project).repairs] == ["applied"]
        assert published(project)[0] == [tea.record for tea in shop.teas]
        assert read(index, ".fleet .pill, .trouble a") == ["OK"]
        assert read(repair_page, ".hero .pill, .hero h1 + p") == ["Applied", "This repair is in use."]

        coming = {"flows": {"name": {"any_": ["datapro-verify"]}}}
        eventually(lambda: any(run["auto_scheduled"] for run in reading.ask(url, "flow_runs/filter", **coming)))

        config = project.root / "datapro.yaml"
        written = json.loads(config.read_text())
        config.write_text("sources: [")
        eventually(lambda: "The schedules stay as they were" in log.read_text(), while_alive=serve)
        written["sources"] = {"cups": {"file": "cups.csv", "schedule": "0 6 29 2 *"}}
        config.write_text(json.dumps(written))
        eventually(lambda: "No longer serving datapro-verify/served-teas" in log.read_text(), while_alive=serve)
        (cups,) = reading.ask(url, "deployments/filter", **coming)
        assert (cups["name"], cups["schedules"][0]["schedule"]["cron"]) == ("served-cups", "0 6 29 2 *")
        eventually(lambda: reading.ask(url, "deployments/filter", **coming)[0]["last_polled"], while_alive=serve)

        assert requests.get(f"http://127.0.0.1:{port}/", timeout=60).ok
        second = datapro("serve", "--project", project.root)
        assert (second.exit_code, "Another process" in second.stderr) == (2, True)
        assert "Traceback" not in log.read_text()  # before the stop, which may cut a watch short
        serve.send_signal(signal.SIGTERM)
        assert serve.wait(PATIENCE) == 0


def test_a_worker_runs_the_written_deployments(tmp_path, shop, prefect, prefect_url):
    project = managed(tmp_path / "pooled", shop, repair={"policy": "apply"})
    shop.design = second_design
    assert datapro("deployments", "--pool", "scrapers", "--project", project.root).exit_code == 0
    template = pool_template()
    reading.ask(prefect_url, "work_pools/", name="scrapers", type="process", base_job_template=template)
    subprocess.run([*PREFECT, "--no-prompt", "deploy", "--all"], cwd=project.root, check=True, timeout=PATIENCE)
    deployment = prefect.read_deployment_by_name("datapro-verify/pooled-teas")
    prefect.create_flow_run_from_deployment(deployment.id)

    command = [*PREFECT, "worker", "start", "--pool", "scrapers", "--type", "process"]
    settings = os.environ | {"PREFECT_WORKER_QUERY_SECONDS": "1"}
    with running(command, tmp_path / "worker.log", cwd=tmp_path, env=settings) as worker:
        eventually(lambda: "Completed" in reading.states(prefect_url, "datapro-maintain", project), while_alive=worker)
    watches = reading.flow_runs(prefect_url, "datapro-watch", project)
    assert "datapro-watch-pooled-start" in [run["created_by"]["display_value"] for run in watches]
    assert reading.states(prefect_url, "datapro-verify", project) == ["BadData"]
    assert published(project) == [[tea.record for tea in shop.teas]]

    def deployed():
        found = reading.ask(prefect_url, "deployments/filter", deployments={"name": {"like_": "pooled-"}})
        return [(one["name"], one["parameters"]["source"], one["work_pool_name"], one["entrypoint"]) for one in found]

    assert datapro("rename", "teas", "leaves", "--project", project.root).exit_code == 0
    assert deployed() == [("pooled-leaves", "leaves", "scrapers", deployment.entrypoint)]
    assert datapro("remove", "leaves", "--yes", "--project", project.root).exit_code == 0
    assert deployed() == []


def pool_template():
    """`prefect work-pool create` would have the server look for this on the internet first."""
    from prefect.workers.process import ProcessWorker

    return ProcessWorker.get_default_base_job_template()


def test_the_example_prefect_yaml_is_what_the_command_writes():
    from datapro.sources.project import Project

    folder = Path(__file__).parents[2] / "deployments"
    written = prefect_yaml(Project(folder), pool="datapro", folder="/srv/scrapers")
    assert (folder / "prefect.yaml").read_text() == written
