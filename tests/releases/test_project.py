"""A project that a release left in the middle of an incident goes on, on SQLite and on PostgreSQL."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import select, text

from datapro.jobs.run.run import run_source
from datapro.sources.project import Project
from datapro.store import schema
from tests.projects import datapro, read_csv
from tests.releases import invented
from tests.releases.verdicts import assert_as_released


@pytest.fixture(params=["sqlite", "postgresql"])
def expected(request, release, monkeypatch, site):
    """What the release said of its project, which is now the current folder."""
    project = release.files / "project"
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres_url")
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute((release.files / "postgresql.sql").read_text(encoding="utf-8"))
        (project / ".datapro/store.db").unlink()
        with (project / "datapro.yaml").open("a", encoding="utf-8") as settings:
            settings.write(f"store: {url}\n")
    site.pages["/alerts"] = "ok"
    monkeypatch.setenv("ALERT_URL", f"{site.url}/alerts")
    monkeypatch.delenv("DATAPRO_PROJECT", raising=False)
    monkeypatch.chdir(project)
    return release.read("expected.json")[request.param]


def told(*args):
    done = datapro(*args, "--json")
    assert done.exit_code in (0, 1), done.output
    return json.loads(done.stdout)


def holds(now, then):
    """Whether JSON has all that it had. Later releases may add keys."""
    if isinstance(then, dict):
        return isinstance(now, dict) and all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def table(name):
    with closing(sqlite3.connect("warehouse.db")) as db:
        return db.execute(f"SELECT name, code, origin, price FROM {name}").fetchall()


def test_the_store_is_migrated_to_the_revision_that_the_manual_names(expected):
    with Project.find().store.reading() as db:
        revision = db.scalar(text(f"SELECT version_num FROM {schema.VERSION_TABLE}"))
        assert db.execute(select(schema.traces)).all() == []
    assert revision == schema.REVISION
    assert f"Alembic revision `{revision}`" in (Path(__file__).parents[2] / "docs/formats.md").read_text("utf-8")


def test_the_history_is_whole(expected):
    for name, released in expected["history"].items():
        (source,), (then,) = told("status", name)["sources"], released["sources"]
        del then["state"], then["due_at"]  # these follow the clock
        assert holds(source, then), name
    assert told("explain", "teas")["failed_fields"] == ["price"]
    assert datapro("export", "data", "feed").stdout.count("\n") == 20
    assert datapro("rollback", "baseline", "exports").exit_code == 0


def test_the_baseline_gives_the_same_verdicts(expected, release):
    for name, rows in release.read("runs.json").items():
        (release.files / "later.json").write_text(json.dumps(rows))
        verdict = told("check", "exports", release.files / "later.json", "--dry-run")
        assert_as_released(verdict, expected["checks"][name], name)


def test_the_waiting_repair_is_finished(expected, release, site):
    project, truth = Project.find(), invented.listed(invented.teas(6))
    assert datapro("accept", "repair", "teas").exit_code == 0
    published = max(project.root.glob("out/*.csv"), key=lambda path: int(path.stem.partition("-")[2]))
    assert read_csv(published) == truth
    assert table("teas") == [tuple(row.values()) for row in truth]
    assert [json.loads(request.body)["event"] for request in site.requests] == ["opened", "repair_ready", "closed"]

    outcome = run_source(project, "teas")
    assert outcome.run.notes == ["This run confirms the repair that made wrapper 2."]
    assert told("status", "teas")["sources"][0]["incident"] is None


def test_a_new_repair_is_found_from_the_stored_pages(expected):
    assert datapro("repair", "teas", "--decline").exit_code == 0
    assert datapro("repair", "teas", "--apply").exit_code == 0
    assert table("teas") == [tuple(row.values()) for row in invented.listed(invented.teas(6))]


def test_an_incremental_source_adds_to_its_table(expected, release):
    before, rows = table("feed"), invented.listed(invented.teas(300, 20))
    (release.files / "project/feed.json").write_text(json.dumps(rows))
    assert run_source(Project.find(), "feed").verdict.ok
    assert table("feed") == before + [tuple(row.values()) for row in rows]


def test_the_capture_folder_the_hubs_and_the_url_classes_open(expected):
    assert (told("check", "written")["status"], told("check", "written")["rows"]) == ("pass", 48)
    assert datapro("urls", "classify", "classes", "https://shop.example/tea/900").stdout.startswith("tea ")
    assert "48 of them would be fetched" in datapro("urls", "learn", "classes").stdout


def test_the_reports_are_written_again(expected, release):
    pages = list((release.files / "project/.datapro/docs").rglob("*.html"))
    for page in pages:
        page.unlink()
    assert datapro("docs").exit_code == 0
    assert [page.name for page in pages if "cannot be shown" in page.read_text(encoding="utf-8")] == []
    assert "Expectation Suite" in (release.files / "project/.datapro/docs/validations/teas/4.html").read_text("utf-8")
