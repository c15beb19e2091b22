"""The folder of pages as runs come and go, and as writers meet or die."""

import itertools
import multiprocessing
import os
import shutil
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from datapro.errors import DataProError
from datapro.jobs.reports import folder
from datapro.jobs.reports.history import History
from datapro.sources.project import Project
from datapro.store import schema, sources
from datapro_expectations.reports import (
    build_reports,
    write_fleet_page,
    write_repair_page,
    write_run_page,
    write_url_page,
)
from tests.expectations.reports.pages import assert_tidy, files, reachable, text, texts
from tests.expectations.reports.projects import break_and_repair, check, learn, new_project, run
from tests.expectations.shop import products
from tests.projects import datapro, stored

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="each new process would import GX again")


@pytest.fixture
def project(tmp_path):
    project = new_project(tmp_path / "project", {"shop": {"file": "shop.json"}}, retention={"runs": 3})
    learn(project, "shop")
    return project


def forked(work, *arguments):
    def work_and_leave():
        work(*arguments)
        os._exit(0)  # without the exit handlers of earlier tests, whose threads a fork does not have

    process = multiprocessing.get_context("fork").Process(target=work_and_leave)
    process.start()
    return process


def report_a_run(project, name, seed):
    write_run_page(project, name, check(project, name, seed=seed).id)
    write_fleet_page(project)


def versions(project):
    return {path.relative_to(project.docs_folder).as_posix(): path.stat().st_ino for path in files(project.docs_folder)}


def test_pages_of_pruned_runs_go(project):
    for seed in range(1, 6):
        run(project, "shop", products(seed=seed))
        reachable(project.docs_folder / "index.html")
        write_fleet_page(project)
        assert_tidy(project.docs_folder)
    kept = {f"{one.id}{ending}" for one in stored(project, "shop").runs for ending in (".html", ".json")}
    assert len(kept) == 6
    assert {path.name for path in files(project.docs_folder / "validations")} == kept


def test_a_repair_outlives_its_run_without_a_dead_link(project):
    page = write_repair_page(project, "shop", break_and_repair(project, "shop").id)
    assert "Failed run" in text(page)
    for seed in range(1, 5):
        report_a_run(project, "shop", seed)
    assert_tidy(project.docs_folder)
    assert "Failed run" not in text(page)


def test_a_run_touches_only_its_own_pages(project, monkeypatch):
    learn(project, "other")
    report_a_run(project, "other", 1)
    report_a_run(project, "shop", 1)
    before, read, original = versions(project), set(), History.read
    monkeypatch.setattr(History, "read", lambda project, name: read.add(name) or original(project, name))
    page = run(project, "shop", products(seed=2))
    write_fleet_page(project)
    changed = {path for path, version in versions(project).items() if before.get(path) != version}
    own = f"validations/shop/{page.stem}"
    lists = {"index.html", "index.json", "sources/shop.html", "sources/shop.css"}
    assert changed == lists | {f"{own}.html", f"{own}.json", f"validations/shop/{int(page.stem) - 1}.html"}
    assert read == {"shop"}


def test_a_command_looks_at_no_other_source_and_keeps_what_gx_drew(project, monkeypatch):
    learn(project, "other")
    page = run(project, "shop", products(seed=1))
    drawn, asked, original = texts(page, ".gx"), set(), sources.state
    monkeypatch.setattr(sources, "state", lambda db, name: asked.add(name) or original(db, name))
    assert datapro("check", "shop", "--project", project.root).exit_code == 0
    assert (asked, texts(page, "[rel=next]")) == ({"shop"}, ["Next run →"])
    assert texts(page, ".gx") == drawn != []
    assert_tidy(project.docs_folder)

    baseline = project.docs_folder / "expectations/shop.html"
    datapro("learn", "shop", "--project", project.root)
    assert ("Baseline 2" in text(baseline), texts(baseline, ".gx")) == (True, [])
    build_reports(project)
    assert texts(baseline, ".gx")


def test_a_command_whose_pages_cannot_be_written_says_so_and_stands(project):
    report_a_run(project, "shop", 1)
    shutil.rmtree(project.docs_folder / "sources")
    (project.docs_folder / "sources").write_text("a file in its place")
    done = datapro("mute", "shop", "1d", "--project", project.root)
    assert (done.exit_code, "The reports may be out of date" in done.stderr) == (0, True)
    assert stored(project, "shop").state.muted_until


def test_runs_checked_without_gx_get_their_pages_with_the_index(project):
    report_a_run(project, "shop", 1)
    failed = check(project, "shop", fault="swapped")
    write_fleet_page(project)
    assert_tidy(project.docs_folder)
    assert texts(project.docs_folder / f"validations/shop/{failed.id}.html", "h1") == [failed.summary]


def test_building_restores_restyles_and_forgets(project, monkeypatch):
    learn(project, "other")
    report_a_run(project, "other", 1)
    page = run(project, "shop", products(seed=1))
    whole, baseline = text(page), project.docs_folder / "expectations/shop.html"
    page.unlink()
    monkeypatch.setattr(folder, "edition", lambda: "newer")
    build_reports(new_project(project.root, {"shop": {"file": "shop.json"}}))
    assert_tidy(project.docs_folder)
    assert text(page) == whole
    assert " newer" in baseline.read_text(encoding="utf-8")[:256]
    assert not list(project.docs_folder.rglob("other*"))


@pytest.mark.parametrize("damage", ["", "[]", '{"results": [{"expectation_config": {"type": "unknown"}}]}'])
def test_a_damaged_gx_result_is_left_out(project, damage):
    page = run(project, "shop", products(seed=1))
    page.with_suffix(".json").write_text(damage)
    page.unlink()
    build_reports(project)
    assert texts(page, "h1") == ["Passed: 60 rows checked."]
    assert not texts(page, ".gx")


def test_a_damaged_verdict_costs_only_its_own_page(project):
    damaged, later = check(project, "shop"), check(project, "shop", seed=2)
    with project.store.writing() as db:
        db.execute(schema.runs.update().where(schema.runs.c.id == damaged.id).values(verdict={"format": "other"}))
    assert texts(write_run_page(project, "shop", later.id), "h1") == [later.summary]
    assert texts(write_run_page(project, "shop", damaged.id), "h1") == [f"Run {damaged.id} cannot be shown."]
    assert_tidy(project.docs_folder)


@pytest.mark.parametrize(
    ("write", "arguments", "message"),
    [
        (write_run_page, ("shop", 99), "has no run 99 of shop"),
        (write_repair_page, ("shop", 99), "has no repair 99 of shop"),
        (write_url_page, ("shop",), "has no URL classes yet"),
        (write_run_page, ("../shop", 1), "has no source '../shop'"),
    ],
)
def test_what_is_not_there_is_refused(project, write, arguments, message):
    with pytest.raises(DataProError, match=message):
        write(project, *arguments)


def test_a_folder_that_cannot_be_written_is_named(project):
    project.docs_folder.write_text("a file in its place")
    with pytest.raises(DataProError, match=r"Cannot write .*docs"):
        write_fleet_page(project)


@needs_fork
def test_twenty_writers_at_once(tmp_path, either_store):
    project, names = new_project(tmp_path, retention={"runs": 3}, **either_store), ["a", "b", "c", "d"]
    for name in names:
        learn(project, name, [{"price": row["price"]} for row in products()])

    def write(name, seed):
        own = Project(tmp_path, now=project.now)
        checked = check(own, name, [{"price": row["price"]} for row in products(seed=seed)])
        with suppress(DataProError):  # the others may have pruned it already
            write_run_page(own, name, checked.id)
        write_fleet_page(own)

    writers = [forked(write, names[number % 4], number) for number in range(20)]
    assert [writer.join(120) or writer.exitcode for writer in writers] == [0] * 20
    assert_tidy(project.docs_folder)
    assert len(files(project.docs_folder / "validations")) == 12
    assert texts(project.docs_folder / "index.html", "h1") == ["All 4 sources are healthy."]


@needs_fork
def test_a_writer_killed_at_any_step(project, tmp_path):
    for seed in (1, 2, 3):
        report_a_run(project, "shop", seed)
    shutil.copytree(project.docs_folder, tmp_path / "before")
    latest = check(project, "shop", seed=4)

    def write_until(fatal_step):
        steps = itertools.count()

        def dying(change):
            def step(*arguments):
                if next(steps) == fatal_step:
                    os.kill(os.getpid(), signal.SIGKILL)
                return change(*arguments)

            return step

        Path.replace, Path.unlink = dying(Path.replace), dying(Path.unlink)
        write_run_page(project, "shop", latest.id)
        write_fleet_page(project)

    for fatal_step in itertools.count():
        shutil.rmtree(project.docs_folder)
        shutil.copytree(tmp_path / "before", project.docs_folder)
        (writer := forked(write_until, fatal_step)).join(60)
        if writer.exitcode == 0:
            break
        assert writer.exitcode == -signal.SIGKILL
        reachable(project.docs_folder / "index.html")
        build_reports(project)
        assert_tidy(project.docs_folder)
    assert fatal_step == 8  # three runs' pages, two files each of the source and the index, and one deletion
