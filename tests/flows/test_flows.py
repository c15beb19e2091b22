import html
import json
import runpy
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from datapro import DataProError
from datapro.jobs.learn import learn_source
from datapro_cli.demo.shop import second_design
from tests.expectations.reports import pages
from tests.flows import reading
from tests.loopback import serve_site
from tests.patching.shop import LIST_SCRAPER, OLD, Scraper, show
from tests.processes import eventually
from tests.project.test_docs import ON_PREFECT, blocks
from tests.projects import Clock, configure, datapro, external, managed, published, stored, teas, write_csv


def run(project, *args):
    done = datapro("run", *args, "--project", project.root, "--json")
    return done.exit_code, {report["source"]: report for report in json.loads(done.stdout)["sources"]}


def test_a_run_leaves_a_page_an_artifact_and_an_event(tmp_path, prefect, prefect_url):
    project = external(tmp_path / "leaves")
    status, reports = run(project)
    assert (status, reports["teas"]["status"], reports["teas"]["warnings"]) == (0, "pass", [])
    assert "60 rows" in Path(urlsplit(reports["teas"]["page"]).path).read_text()

    write_csv(project.root / "teas.csv", teas(price="![x](http://tracker.test/x.png) <b>|"))
    status, reports = run(project)
    assert (status, reports["teas"]["failed_fields"]) == (1, ["price"])
    assert "No repair was tried" in reports["teas"]["maintenance"]["summary"]
    assert reading.states(prefect_url, "datapro-verify", project) == ["Completed", "BadData"]
    artifact = reading.artifacts(prefect_url, project)["datapro-leaves-teas"]
    assert reports["teas"]["page"] in artifact
    assert r"\!\[x\]\(http" in artifact
    assert "<b>" not in artifact
    passed, failed = eventually(lambda: len(seen := reading.events(prefect_url, project)) == 2 and seen)
    assert (passed["event"], failed["event"]) == ("datapro.verification.passed", "datapro.verification.failed")
    assert failed["payload"]["fields"] == ["price"]


def test_each_new_export_gets_its_page_and_the_worst_gives_the_status(tmp_path, prefect):
    source = {"file": "in/*.jsonl", "mode": "incremental", "publish": {"file": "out/{run}.csv"}}
    project = configure(tmp_path / "exports", {"teas": source})
    (project.root / "in").mkdir()
    halved = [teas(120)[0] | {"name": "Smoky Tea \ud83d"}, *teas(121, 59)]
    for number, rows in enumerate([teas(), teas(60, price="\ud83d"), teas(180, name=""), halved]):
        (project.root / f"in/{number}.jsonl").write_text("\n".join(map(json.dumps, rows)))
        if not number:
            learn_source(project, "teas")
    status, reports = run(project)
    assert (status, reports["teas"]["run"]) == (1, 3)
    assert reports["teas"]["warnings"] == ["Run 2: Failed: garbled text in price (60 rows checked)."]
    assert stored(project).runs[0].notes == ["It is new export 3 of 3, each with its own run."]
    assert sorted(page.stem for page in project.docs_folder.glob("validations/teas/*.html")) == ["2", "3", "4"]
    assert [rows[0]["name"] for rows in published(project)] == ["Smoky Tea \ufffd"]


def test_without_a_deployment_a_failed_run_starts_maintenance_itself(tmp_path, prefect, shop):
    project = managed(tmp_path / "direct", shop)
    shop.design = second_design
    done = datapro("run", "--project", project.root)
    assert done.exit_code == 1
    assert "price: repaired" in done.stdout
    assert "To review it: datapro repair teas" in done.stdout
    assert published(project) == []


def test_a_scraper_that_crashes_on_a_redesign_gets_a_patch_everywhere(tmp_path, prefect, prefect_url, site):
    with serve_site({"*": "ok"}) as hook:
        code = LIST_SCRAPER.replace('price::text").get()', 'price::text").get().strip()')
        scraper = Scraper.learned(tmp_path, site, code, config={"alerts": hook.url, "name": "patched"})
        show(site, OLD | {"card": OLD["card"].replace('"price"', '"amount"')}, 2)
        status, reports = run(scraper.project)

    line, done = '+        price = tea.css("span.amount::text").get().strip()', reports["teas"]["maintenance"]
    assert (status, done["summary"], done["warnings"]) == (2, "A patch mends 1 of 1 broken selector.", [])
    assert line in json.loads(hook.requests[-1].body)["message"]
    assert line in reading.artifacts(prefect_url, scraper.project)["datapro-patched-teas-patch"]
    assert line in html.unescape(Path(urlsplit(done["page"]).path).read_text())


@pytest.mark.parametrize("where", [[], ["--dask", "local"]], ids=["threads", "dask"])
def test_sources_that_hang_crash_or_return_garbage_leave_the_others_alone(tmp_path, prefect, prefect_url, where):
    # It ends by itself once the last source is out, which shows that the last source did not wait for it.
    waits = "import os, time\nwhile not os.path.exists('last.csv'): time.sleep(0.1)\nraise SystemExit(7)"
    sources = {
        "stuck": {"command": [sys.executable, "-c", waits], "timeout": "5m"},
        "hangs": {"command": [sys.executable, "-c", "import time; time.sleep(600)"], "timeout": "1s"},
        "crashes": {"command": [sys.executable, "-c", "1 / 0"]},
        "garbage": {"file": "garbage.csv"},
        "bad": {"file": "bad.csv"},
        "last": {"file": "good.csv", "publish": {"file": "last.csv"}},
    }
    folder = tmp_path / f"fleet{len(where)}"
    project = configure(folder, {name: {"file": "good.csv"} for name in sources}, workers=2)
    write_csv(folder / "good.csv", teas())
    for name in sources:
        learn_source(project, name)
    configure(folder, sources, workers=2)
    write_csv(folder / "bad.csv", teas(price=""))
    (folder / "garbage.csv").write_bytes(bytes(range(256)) * 9)

    status, reports = run(project, *where)
    assert status == 2
    assert [report["status"] for report in reports.values()] == ["error"] * 4 + ["fail", "pass"]
    assert "status 7" in reports["stuck"]["fault"]
    assert "stopped after 1 s" in reports["hangs"]["fault"]
    assert "ZeroDivisionError" in reports["crashes"]["fault"]
    (fleet,) = reading.flow_runs(prefect_url, "datapro-fleet", project)
    assert (fleet["state_type"], fleet["state_name"]) == ("FAILED", "CannotCheck")
    assert fleet["state"]["message"] == (
        "Of 6 sources, bad returned bad data; stuck, hangs, crashes and garbage could not be checked or published."
    )
    tasks = {task["name"]: task for task in reading.task_runs(prefect_url, fleet, 27)}
    of_bad = [(name, task["state_name"]) for name, task in tasks.items() if name.endswith("-bad")]
    assert of_bad[:4] == [
        ("verify-bad", "BadData"),
        ("collect-bad", "Completed"),  # not rolled back by the failure beside it
        ("checkpoint-bad", "BadData"),
        ("record-bad", "Completed"),
    ]
    assert tasks["publish-last"]["after"] == ["record-last"]
    assert [tasks[f"collect-{name}"]["run_count"] for name in ("stuck", "hangs", "crashes", "garbage")] == [1, 1, 1, 3]


def test_the_learn_flow_makes_a_baseline(tmp_path, prefect):
    from datapro_flows import learn

    project = external(tmp_path)
    write_csv(tmp_path / "later.csv", teas(100, 70))
    assert learn("teas", str(tmp_path), ["later.csv"]) == 2
    assert stored(project).runs[0].rows == 70


def test_check_records_stops_a_users_own_flow_on_bad_data(tmp_path, prefect):
    from prefect import flow

    from datapro_flows import check_records

    external(tmp_path)
    loaded = []

    @flow
    def pipeline(price: str | None = None):
        rows = teas(60, price=price) if price else teas(60)
        check_records(rows, "teas", str(tmp_path))
        loaded.append(len(rows))

    pipeline()
    with pytest.raises(DataProError, match="price"):
        pipeline("Sold out")
    assert loaded == [60]


def test_the_watch_opens_an_incident_for_a_source_that_is_overdue(tmp_path, prefect):
    from datapro_flows.watching import watch

    project = external(tmp_path, now=Clock(datetime.now(UTC) - timedelta(days=3)), schedule="daily")
    assert watch(str(tmp_path)) == ["teas"]
    assert [incident.kind for incident in stored(project).incidents] == ["overdue"]
    assert "A run was due" in (project.docs_folder / "index.html").read_text()


def test_the_manuals_flow_runs(tmp_path, prefect, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    datapro("learn", "shop", write_csv(tmp_path / "good.csv", teas()))
    write_csv(tmp_path / "today.csv", teas(20))
    (tmp_path / "example.py").write_text("\n".join(blocks(ON_PREFECT, "python")))
    runpy.run_path("example.py")
    assert "Passed: 60 rows" in capsys.readouterr().out


def test_a_sources_own_expectations_are_in_its_report_as_text(tmp_path, prefect):
    known = {"type": "expect_column_values_to_not_match_regex", "column": "name", "regex": "<img"}
    mean = {"type": "expect_column_mean_to_be_between", "column": "price", "max_value": 40, "description": "<i>Cheap"}
    project, rows = external(tmp_path, expectations=[known, mean]), teas(20)
    rows[3]["name"] = "<img src=//x.test/?token=s3cr3tvalue>"
    write_csv(tmp_path / "teas.csv", rows)
    status, reports = run(project)
    assert (status, reports["teas"]["failed_fields"], reports["teas"]["warnings"]) == (1, ["name"], [])
    page = Path(urlsplit(reports["teas"]["page"]).path)
    ours, in_gx = pages.text(page).split("The checkpoint's result in Great Expectations")
    assert ("Unmet expectation." in ours, "<img src=" in ours, "accept baseline" in ours) == (True, True, False)
    assert all(words in in_gx for words in ("must not match", "1 unexpected values found", "<img src=", "<i>Cheap"))
    assert not pages.parsed(page).xpath("//img")
    assert "s3cr3tvalue" not in page.read_text() + page.with_suffix(".json").read_text()
