"""A Dask scheduler and workers in processes of their own."""

import json
import os
import sqlite3
import sys
from contextlib import ExitStack, closing

from datapro.jobs.learn import learn_source
from datapro.jobs.run.record import record_error
from tests.flows import reading
from tests.loopback import free_port
from tests.processes import PATIENCE, eventually, running
from tests.projects import DATAPRO, configure, stored, teas, write_csv

ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def test_when_a_worker_is_killed_each_source_has_one_result(tmp_path, prefect, prefect_url, postgres_url, site):
    scrapers = {
        "collecting": "[ -e started ] || { touch started; sleep 600; }; cat good.csv",
        "published": "cat good.csv",
        "held": "cat bad.csv",
        "waiting": "cat good.csv",
    }
    folder, port = tmp_path / "dasked", str(free_port())
    write_csv(folder / "good.csv", teas())
    write_csv(folder / "bad.csv", teas(price=""))
    project = configure(folder, {name: {"file": "good.csv"} for name in scrapers}, store=postgres_url)
    for name in scrapers:
        learn_source(project, name)
    target = {"mode": "incremental", "publish": {"sql": "sqlite:///out.db"}}
    sources = {name: {"command": ["sh", "-c", scraper]} | target for name, scraper in scrapers.items()}
    project = configure(folder, sources, store=postgres_url, workers=3, alerts=f"{site.url}/hook")
    site.pages["*"] = "ok"
    record_error(project, "published", "It was down.")  # so that it has an alert to send
    address = f"tcp://127.0.0.1:{port}"

    def outputs(name):
        return [run.output for run in stored(project, name).runs if run.kind == "run" and run.status != "error"]

    with ExitStack() as stack:

        def start(name, *command):
            settings = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(tmp_path)}
            return stack.enter_context(running(command, tmp_path / f"{name}.log", cwd=tmp_path, env=settings))

        def start_worker(name):
            options = ["--no-nanny", "--nthreads", "3", *ON_LOOPBACK]
            return start(name, sys.executable, "-m", "distributed.cli.dask_worker", address, *options)

        start("scheduler", sys.executable, "-m", "distributed.cli.dask_scheduler", "--port", port, *ON_LOOPBACK)
        doomed = start_worker("doomed")
        with ExitStack() as stalled:  # these two stop at their alerts, when all else is done
            for name in ("published", "held"):
                stalled.enter_context(project.store.lock(f"alerts of {name}"))
            command = start("run", *DATAPRO, "run", "--dask", address, "--project", folder, "--json")
            eventually((folder / "started").exists, while_alive=command)
            start_worker("survivor")
            eventually(lambda: outputs("published") + outputs("held") == ["published", "held"], while_alive=command)
            doomed.kill()
        assert command.wait(PATIENCE) == 1

    log = (tmp_path / "run.log").read_text()
    reports = json.JSONDecoder().raw_decode(log, log.index("{"))[0]["sources"]
    assert [(report["status"], report["fault"]) for report in reports] == [
        (status, None) for status in ("pass", "pass", "fail", "pass")
    ]
    assert [outputs(name) for name in scrapers] == [["published"], ["published"], ["held"], ["published"]]
    with closing(sqlite3.connect(folder / "out.db")) as db:
        tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")} & scrapers.keys()
        rows = {name: db.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in tables}
    assert rows == {"collecting": 60, "published": 60, "waiting": 60}
    assert reading.states(prefect_url, "datapro-fleet", project) == ["BadData"]
    alerts = sorted((alert["source"], alert["event"]) for alert in (json.loads(one.body) for one in site.requests))
    assert alerts == [("held", "opened"), ("published", "closed"), ("published", "opened")]
