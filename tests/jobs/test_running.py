"""The main job on external sources."""

import json
import os
import sqlite3
import sys
from contextlib import closing

import pytest

from datapro import DataProError
from datapro.jobs.batches import Batch, frame
from datapro.jobs.learn import accept_baseline, learn_source, roll_back_baseline
from datapro.jobs.repair.find import maintain
from datapro.jobs.run.judge import require_baseline
from datapro.jobs.run.run import check_batch, run_source
from datapro.store import contents
from tests.loopback import free_port
from tests.projects import Clock, configure, external, published, read_csv, stored, teas, write_csv

PUBLISH = {"file": "out/{run}.csv"}


def run_with(project, rows):
    write_csv(project.root / "teas.csv", rows)
    return run_source(project, "teas")


def test_only_runs_that_pass_are_published_and_one_incident_spans_the_rest(tmp_path, either_store):
    project = external(tmp_path, config=either_store, publish=PUBLISH)
    batches = [teas(60), teas(120, price=""), teas(180, price="Sold out"), teas(240)]
    outcomes = [run_with(project, rows) for rows in batches]
    assert [(one.run.status, one.run.output) for one in outcomes] == [
        ("pass", "published"),
        ("fail", "held"),
        ("fail", "held"),
        ("pass", "published"),
    ]
    assert published(project) == [batches[0], batches[3]]
    (incident,) = stored(project).incidents
    assert incident.closed_at and [one.run.incident_id for one in outcomes[1:3]] == [incident.id] * 2


def test_the_baseline_follows_only_runs_that_pass(tmp_path):
    project = external(tmp_path)
    learned = require_baseline(project, "teas").profile.to_dict()
    run_with(project, teas(60, price=""))
    assert require_baseline(project, "teas").profile.to_dict() == learned
    run_with(project, teas(120))
    assert require_baseline(project, "teas").profile.to_dict() != learned


def python(code):
    return [sys.executable, "-c", code]


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ({"file": "gone/*.csv"}, "No file matches gone/*.csv"),
        ({"file": "empty.csv"}, "it is empty"),
        ({"url": "SITE/500"}, "500"),
        ({"url": "SITE/login"}, "it is HTML"),
        ({"url": "DOWN/teas.csv"}, "127.0.0.1"),
        ({"command": python("raise SystemExit('no luck')")}, "exited with status 1 (no luck)"),
        ({"command": python("import time; time.sleep(60)"), "timeout": "0.3s"}, "was stopped after 0.3 s"),
        ({"command": python("pass"), "file": "teas.csv"}, "ended without writing teas.csv"),
        ({"command": "no-such-scraper --all"}, "Cannot start no-such-scraper"),
        ({"command": "scrape | head"}, "For a pipe, write"),
        ({"sql": {"url": "sqlite:///gone.db", "query": "SELECT * FROM teas"}}, "gone.db"),
        ({"url": "SITE/?key=${NO_SUCH_VARIABLE}"}, "NO_SUCH_VARIABLE"),
    ],
)
def test_data_that_cannot_be_had_is_not_bad_data(tmp_path, site, source, told):
    before = require_baseline(external(tmp_path), "teas")
    (tmp_path / "empty.csv").touch()
    os.utime(tmp_path / "teas.csv", (0, 0))
    site.pages |= {"/500": (500, "Oops"), "/login": "<html><body>Log in</body></html>"}
    written = json.dumps(source).replace("SITE", site.url).replace("DOWN", f"http://127.0.0.1:{free_port()}")
    project = configure(tmp_path, {"teas": json.loads(written) | {"fetch": {"retries": 0}, "publish": PUBLISH}})

    outcome = run_source(project, "teas")
    assert (outcome.run.status, outcome.verdict) == ("error", None)
    assert told in outcome.fault
    assert maintain(project, "teas").attempt is None
    assert require_baseline(project, "teas") == before
    assert [incident.kind for incident in stored(project).incidents] == ["cannot check"]
    assert published(project) == []


def test_a_url_a_command_and_a_query_are_read_like_a_file(tmp_path, site):
    rows = teas(60)
    external(tmp_path)
    site.pages["/teas"] = (200, json.dumps({"items": rows}), {"Content-Type": "application/json"})
    with closing(sqlite3.connect(tmp_path / "scraped.db")) as db:
        frame(rows).to_sql("teas", db, index=False)
    places = [
        {"url": f"{site.url}/teas"},
        {"command": python(f"print({json.dumps(rows)!r})")},
        {"sql": {"url": "sqlite:///scraped.db", "query": "SELECT * FROM teas"}},
    ]
    for place in places:
        project = configure(tmp_path, {"teas": place | {"publish": PUBLISH}})
        assert run_source(project, "teas").run.status == "pass"
    assert published(project) == [rows] * 3


def test_a_run_that_cannot_be_published_goes_out_with_the_next(tmp_path):
    project = external(tmp_path, publish=PUBLISH)
    (tmp_path / "out").touch()
    first = run_with(project, teas(60))
    assert (first.run.status, first.run.output) == ("pass", "pending")
    assert "was not published" in first.fault
    assert stored(project).incidents[0].kind == "cannot publish"

    (tmp_path / "out").unlink()
    assert run_with(project, teas(120)).fault is None
    assert published(project) == [teas(60), teas(120)]
    assert stored(project).incidents[0].closed_at


@pytest.mark.parametrize(("mode", "kept"), [("snapshot", teas(180)), ("incremental", teas(60) + teas(180))])
def test_a_table_is_replaced_by_a_snapshot_and_added_to_by_an_increment(tmp_path, mode, kept):
    project = external(tmp_path, mode=mode, publish={"sql": "sqlite:///good.db"})
    for rows in (teas(60), teas(120, price=""), teas(180)):
        run_with(project, rows)
    with closing(sqlite3.connect(tmp_path / "good.db")) as db:
        assert [code for (code,) in db.execute("SELECT code FROM teas")] == [row["code"] for row in kept]


def test_a_check_publishes_nothing_and_a_dry_run_records_nothing(tmp_path):
    project = external(tmp_path, publish=PUBLISH)
    before = stored(project)
    assert check_batch(project, "teas", Batch(frame(teas(60, price=""))), dry_run=True).run.status == "fail"
    assert stored(project) == before
    assert check_batch(project, "teas", Batch(frame(teas(60)))).run.status == "pass"
    assert published(project) == []


def test_accepting_a_held_run_publishes_it_and_can_be_undone(tmp_path):
    def in_euros(first):
        return [row | {"price": f"{row['price'][1:].replace('.', ',')} €"} for row in teas(first)]

    project = external(tmp_path, publish={"file": "good.csv"})
    with pytest.raises(DataProError, match="nothing to accept"):
        accept_baseline(project, "teas")
    assert run_with(project, in_euros(60)).run.status == "fail"
    accept_baseline(project, "teas")
    assert read_csv(tmp_path / "good.csv") == in_euros(60)
    assert run_with(project, in_euros(120)).run.status == "pass"
    assert roll_back_baseline(project, "teas") == 1
    assert run_with(project, in_euros(180)).run.status == "fail"
    with pytest.raises(DataProError, match="no earlier baseline"):
        roll_back_baseline(project, "teas")


def test_a_file_unlike_the_rest_is_not_learned_from(tmp_path):
    project = configure(tmp_path, {"teas": {"file": "*.csv"}})
    for day, rows in enumerate([teas(0), teas(60, price=""), teas(120), teas(180)]):
        write_csv(tmp_path / f"{day}.csv", rows)
    assert list(learn_source(project, "teas").left_out) == ["1.csv"]
    assert check_batch(project, "teas", Batch(frame(teas(240, price="")))).run.status == "fail"


def test_a_canary_catches_a_wrong_value_of_the_right_format(tmp_path):
    known = teas(7, 1)[0]
    canary = {"url": "https://shop.test/7", "values": {"code": known["code"], "price": known["price"]}}
    project = external(tmp_path, canaries=[canary])
    assert run_with(project, teas(1)).run.status == "pass"
    dearer = [row | {"price": f"${float(row['price'][1:]) * 1.2:.2f}"} for row in teas(2)]
    assert [finding.code for finding in run_with(project, dearer).verdict.findings] == ["canary_failed"]


def test_a_new_field_and_suspect_rows_of_a_passing_run_can_be_accepted(tmp_path):
    project = external(tmp_path, publish=PUBLISH)
    rows = [teas()[0] | {"price": "Ask us", "shelf": "A"}, *teas(1, 59, shelf="B")]
    assert run_with(project, rows).run.summary == "Passed: 60 rows checked, with 1 suspect row and 1 warning."
    accept_baseline(project, "teas")
    assert published(project) == [rows]
    assert run_with(project, rows).run.summary == "Passed: 60 rows checked, with 1 suspect row."
    accept_baseline(project, "teas")
    assert run_with(project, rows).verdict.suspect_rows == []
    with pytest.raises(DataProError, match="nothing to accept"):
        accept_baseline(project, "teas")


def test_an_edited_key_or_mode_takes_effect_or_is_refused(tmp_path):
    external(tmp_path)

    def edited(**settings):
        return configure(tmp_path, {"teas": {"file": "teas.csv", **settings}})

    assert "repeated_keys" in [finding.code for finding in run_with(edited(key="origin"), teas(5)).verdict.findings]
    assert require_baseline(edited(mode="incremental"), "teas").profile.mode == "incremental"
    with pytest.raises(DataProError, match="The key 'sku' is not a field"):
        run_source(edited(key="sku"), "teas")


def test_retention_levels_off_and_spares_baselines_and_the_open_incident(tmp_path):
    project = external(tmp_path, config={"retention": {"runs": 3, "held": 2}}, now=Clock())
    learn_source(project, "teas")
    good = [run_with(project, teas(60 * day)).run for day in range(1, 6)]
    bad = [run_with(project, teas(60 * day, price="")).run for day in range(6, 12)]
    kept = stored(project)
    assert [run.id for run in kept.runs] == [run.id for run in (bad[5], bad[4], bad[3], bad[0], good[4], good[3])]
    with project.store.reading() as db:
        assert [contents.rows(db, run.id) is not None for run in kept.runs] == [True, True, False, True, True, True]
    assert kept.incidents[0].closed_at is None
    assert roll_back_baseline(project, "teas") == 1
