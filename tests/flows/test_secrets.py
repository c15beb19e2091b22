"""A careless site echoes every secret that it is sent. None may reach what DataPro stores, logs or sends."""

import json
import sqlite3
import zlib
from contextlib import closing

from datapro.jobs.batches import frame
from datapro.jobs.induce import induce_from_examples
from datapro_cli.demo.shop import Shop, second_design
from tests.flows import reading
from tests.loopback import serve_site
from tests.processes import eventually
from tests.projects import configure, datapro

SECRETS = {
    "SHOP_TOKEN": "tok-Zq81LmXa77pQ",
    "SHOP_COOKIE": "ck9Hh2Vv40TtRr13",
    "SHOP_KEY": "ky55Nn0BbWw28Ee6",
    "HOOK_TOKEN": "hk3Jj7Dd19UuYy42",
}
IN_THE_CONFIG = "pw6Ss4Gg83OoIi71"
IN_A_BLOCK = "bl2Ff8Kk65AaCc90"


def contents_of_store(path):
    with closing(sqlite3.connect(path)) as db:
        for (table,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            for row in db.execute(f"SELECT * FROM {table}"):
                yield from (zlib.decompress(cell).decode() if isinstance(cell, bytes) else str(cell) for cell in row)


def test_no_secret_is_stored_logged_reported_or_sent(tmp_path, prefect, prefect_url, site, monkeypatch):
    from prefect.blocks.system import Secret

    for name, value in SECRETS.items():
        monkeypatch.setenv(name, value)
    Secret(value=IN_A_BLOCK).save("shop-login", overwrite=True)
    shop, outage = Shop(), []

    def echoing(request):
        status, page = shop.reply(request.path.partition("?")[0])
        sent = " ".join(request.headers.get(name, "") for name in ("Authorization", "Cookie", "X-Login"))
        page = page.replace("<main>", f'<a href="{request.path}">You sent {sent}</a><main>')
        return outage[0] if outage else status, page, {"Set-Cookie": f"session={SECRETS['SHOP_COOKIE']}"}

    with serve_site({"*": "ok"}) as hook:
        site.pages["*"] = echoing
        fetch = {"headers": {"Authorization": "Bearer ${SHOP_TOKEN}"}, "cookies": {"session": "${SHOP_COOKIE}"}}
        source = {
            "pages": [f"{site.url}{path}?k=${{SHOP_KEY}}&password={IN_THE_CONFIG}" for path in shop.page_urls],
            "fetch": fetch | {"retries": 0},
            "repair": {"policy": "apply"},
            "publish": {"file": "teas.csv"},
        }
        folder, alerts = tmp_path / "secretive", [hook.url + "/${HOOK_TOKEN}", "http://127.0.0.1:1/${HOOK_TOKEN}"]
        project = configure(folder, {"teas": source}, alerts=alerts)
        induce_from_examples(project, "teas", frame([tea.record for tea in shop.teas[:3]]))
        source["fetch"]["headers"]["X-Login"] = "${prefect:shop-login}"
        configure(folder, {"teas": source}, alerts=alerts)

        runs = [datapro("run", "--project", folder)]
        shop.design = second_design
        runs.append(datapro("run", "--project", folder))
        outage.append(500)
        runs.append(datapro("run", "--project", folder, "--json"))

    assert [run.exit_code for run in runs] == [0, 1, 2]
    assert "is applied" in runs[1].stdout
    assert site.requests[-1].headers["X-Login"] == IN_A_BLOCK
    assert SECRETS["SHOP_KEY"] in site.requests[-1].path
    flow_runs = reading.flow_runs(prefect_url, "datapro-verify", project)
    of_the_runs = {"flow_run_id": {"any_": [run["id"] for run in flow_runs]}}
    places = {
        "terminal": [run.output for run in runs],
        "store": list(contents_of_store(project.state_folder / "store.db")),
        "reports": [path.read_text() for path in project.docs_folder.rglob("*") if path.is_file()],
        "published": (folder / "teas.csv").read_text(),
        "alerts": [request.body.decode() for request in hook.requests],
        "states": flow_runs,
        "tasks": [reading.task_runs(prefect_url, run, 4) for run in flow_runs],
        "artifacts": reading.artifacts(prefect_url, project),
        "events": eventually(lambda: reading.events(prefect_url, project)),
        "logs": eventually(lambda: reading.ask(prefect_url, "logs/filter", logs=of_the_runs)),
    }
    assert all(places.values())
    assert "You sent" in json.dumps(places["store"])
    secrets = [*SECRETS.values(), IN_THE_CONFIG, IN_A_BLOCK]
    assert [(place, one) for place, held in places.items() for one in secrets if one in json.dumps(held)] == []
