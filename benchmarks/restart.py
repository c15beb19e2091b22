"""Seconds from a restart until a source and the watch, both killed mid-run, have each completed a run."""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import requests

from datapro_flows import server_process
from tests.flows import reading
from tests.flows.test_deployments import pool_template
from tests.loopback import free_port
from tests.processes import eventually, isolated, kill_with_children, running
from tests.projects import configure, teas, write_csv

WAYS = ("serve", "own-server", "pool")
FLOWS = {"datapro-verify": "shop-teas", "datapro-watch": "shop"}
SCRAPER = ["sh", "-c", "[ -e first ] || { touch first; sleep 600; }; cat teas.csv"]


def measure(way: str, home: Path, before: str) -> dict[str, float]:
    """The source is daily, so that no next run hides the wait. `before` is the Python of all up to the kill."""
    project = configure(home / "shop", {"teas": {"command": SCRAPER, "schedule": "daily"}})
    port = str(free_port())
    url, alone = f"http://127.0.0.1:{port}/api", isolated(home)
    settings = alone if way == "serve" else alone | {"PREFECT_API_URL": url}

    def call(*command: object) -> None:
        subprocess.run(list(map(str, command)), cwd=project.root, env=settings, check=True, stdout=subprocess.DEVNULL)

    def deployment(flow: str) -> str | None:
        with suppress(requests.ConnectionError):
            return requests.get(f"{url}/deployments/name/{flow}/{FLOWS[flow]}", timeout=60).json().get("id")

    def start(python: str, stack: ExitStack, *, deploys: bool) -> list[subprocess.Popen]:
        started = []
        if way != "serve":
            command = [python, "-m", server_process.__name__, port, home / "start.lock"]
            log = home / "server.log"
            started.append(stack.enter_context(running(command, log, cwd=home, env=alone, stdin=subprocess.PIPE)))
            eventually(lambda: server_process.READY in log.read_text().split())
        command = [python, "-m", "datapro_cli", "serve", "--port", port]
        if way == "pool":
            command = [python, "-m", "prefect", "worker", "start", "--pool", "datapro", "--limit", "5"]
            if not deployment("datapro-watch"):
                reading.ask(url, "work_pools/", name="datapro", type="process", base_job_template=pool_template())
            if deploys:
                call(python, "-m", "datapro_cli", "deployments", "--pool", "datapro", "--force")
                call(python, "-m", "prefect", "--no-prompt", "deploy", "--all")
        return [*started, stack.enter_context(running(command, home / "runs.log", cwd=project.root, env=settings))]

    call(before, "-m", "datapro_cli", "learn", "teas", write_csv(project.root / "teas.csv", teas()))
    with ExitStack() as stack:
        processes = start(before, stack, deploys=True)
        eventually(lambda: deployment("datapro-watch"))
        reading.ask(url, f"deployments/{deployment('datapro-verify')}/create_flow_run")
        eventually((project.root / "first").exists)
        watch = reading.ask(url, f"deployments/{deployment('datapro-watch')}/create_flow_run")["id"]
        eventually(lambda: requests.get(f"{url}/flow_runs/{watch}", timeout=60).json()["state_type"] != "SCHEDULED")
        done = {flow: reading.states(url, flow, project).count("Completed") for flow in FLOWS}
        kill_with_children(*processes)
    restarted, seconds = time.monotonic(), {}

    def all_completed() -> bool:
        for flow in FLOWS.keys() - seconds.keys():
            if deployment(flow) and reading.states(url, flow, project).count("Completed") > done[flow]:
                seconds[flow] = round(time.monotonic() - restarted)
        return len(seconds) == len(FLOWS)

    with ExitStack() as stack:
        processes = start(sys.executable, stack, deploys=before != sys.executable)
        try:
            eventually(all_completed)
        finally:
            print(way, {flow: reading.states(url, flow, project) for flow in FLOWS})
            kill_with_children(*processes)
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--way", choices=WAYS, action="append")
    parser.add_argument("--before", default=sys.executable, metavar="PYTHON", help="of an earlier DataPro")
    arguments = parser.parse_args()
    for way in arguments.way or WAYS:
        with tempfile.TemporaryDirectory() as home:
            print(way, measure(way, Path(home).resolve(), arguments.before), flush=True)
