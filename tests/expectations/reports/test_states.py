"""`status` and the pages after rollbacks, imports and edits by hand."""

import json
import shlex

import pytest

from datapro.jobs.batches import Batch, frame
from datapro.jobs.learn import learn_source
from datapro.jobs.reports.site import Reports
from datapro.jobs.reports.wording import label
from datapro.jobs.run.run import run_source
from datapro.store import runs
from datapro_cli.demo.own_scraper import learn_scraper
from datapro_cli.demo.shop import second_design
from tests.expectations.reports.pages import texts
from tests.projects import configure, datapro, external, managed, stored, teas, write_csv

pytestmark = pytest.mark.usefixtures("in_project")


@pytest.fixture
def in_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "broken.csv", teas(price=""))


def after(project, *lines):
    """The state, its headline and the next steps, on which `status` and the source's page agree."""
    for line in lines:
        assert datapro(*shlex.split(line)).exit_code == line.endswith("broken.csv"), line
    (status,) = json.loads(datapro("status", "--json").stdout)["sources"]
    page = project.docs_folder / "sources/teas.html"
    assert texts(page, ".hero .pill") == [label(status["state"])]
    return status["state"], status["headline"], [line.removeprefix("datapro ") for line in texts(page, ".next code")]


def with_pages(project):
    Reports(project).build()
    return project


def test_a_repair_that_fails_its_trial_leads_to_the_failed_run_and_a_new_repair(tmp_path, shop):
    project = with_pages(managed(tmp_path, shop))
    shop.design = second_design
    after(project, "repair teas --apply")
    shop.design = lambda some: second_design(some).replace("amount", "cost")
    failed = run_source(project, "teas").run
    assert after(project) == (
        "failing",
        f"{failed.summary} Its wrapper was then rolled back.",
        ["repair teas", "run teas"],
    )


def test_what_was_rolled_back_stays_so_under_a_later_baseline(tmp_path):
    project = with_pages(external(tmp_path))
    accepted = ["export profile teas -o teas.json", "check teas broken.csv", "accept baseline teas"]
    assert after(project, *accepted, "rollback baseline teas")[0] == "failing"
    assert after(project, "import profile teas teas.json")[:2] == (
        "not run",
        "No run has been checked with baseline 3 yet.",
    )
    assert texts(project.docs_folder / "sources/teas.html", "#run-2 .pill") == [label("fail")]
    assert "OutputNo longer held" in texts(project.docs_folder / "validations/teas/2.html", ".facts div")


def test_a_check_that_could_not_read_is_tried_again_as_a_check_and_no_rollback_brings_it_back(tmp_path):
    project = with_pages(external(tmp_path))
    (tmp_path / "teas.csv").unlink()
    assert datapro("check", "teas").exit_code == 2
    assert after(project)[::2] == ("cannot check", ["check teas"])
    write_csv(tmp_path / "teas.csv", teas())
    assert after(project, "learn teas", "check teas", "rollback baseline teas")[0] == "not run"


def test_the_pages_follow_a_baseline_file_that_is_spoilt_and_mended(tmp_path):
    project, file = with_pages(external(tmp_path, baseline_file="teas.json")), tmp_path / "teas.json"
    whole = file.read_text()
    file.write_text(f"<<<<<<< HEAD\n{whole}")
    assert after(project)[::2] == ("cannot check", ["status teas"])
    file.write_text(whole)
    assert after(project)[0] == "not run"


def test_a_source_with_a_baseline_file_gets_its_history_after_a_rename_by_hand(tmp_path):
    project, config = external(tmp_path, baseline_file="baseline.json"), tmp_path / "datapro.yaml"
    first = (tmp_path / "baseline.json").read_text()
    learn_source(project, "teas", [Batch(frame(teas(30)))])
    config.write_text(config.read_text().replace('"teas"', '"leaves"'))
    (tmp_path / "baseline.json").write_text(first)  # as by `git revert`
    assert "datapro rename teas NEW_NAME" in datapro("status").stdout
    assert datapro("rename", "teas", "leaves").exit_code == 0
    assert datapro("export", "profile", "leaves").exit_code == 0
    moved = stored(project, "leaves")
    assert (len(moved.runs), moved.state.baseline_version) == (2, 3)
    assert (tmp_path / "baseline.json").read_text() == first


def test_a_repair_of_output_that_is_handed_in_says_to_paste_it_and_outlasts_a_bad_pick(tmp_path, shop):
    project = with_pages(configure(tmp_path, {"teas": {}}))
    learn_source(project, "teas", [Batch(frame([tea.record for tea in shop.teas]), origin=runs.SCRAPY_ORIGIN)])
    assert after(project, "mute teas") == ("not run", "No run has been checked yet.", [])  # the spider makes the next
    after(project, "check teas broken.csv")
    assert "datapro export wrapper teas --proposal" in datapro("repair", "teas", shop.page_urls[0]).stdout
    waiting = stored(project).repairs
    assert "no candidate 99" in datapro("repair", "teas", shop.page_urls[0], "--pick", "price=99").stderr
    assert stored(project).repairs == waiting
    assert "paste it into the scraper" in datapro("accept", "repair", "teas").stdout
    undo = texts(project.docs_folder / "repairs/teas/1.html", ".next code")[-1]
    assert datapro(*shlex.split(undo)[1:]).stdout == "teas is back on its own scraper's output.\n"


def test_an_acceptance_that_is_rolled_back_leaves_the_trace_for_a_patch(tmp_path, shop):
    project = with_pages(learn_scraper(tmp_path, shop))
    shop.design = second_design
    assert datapro("check", "teas").exit_code == 1
    steps = after(project, "accept baseline teas", "rollback baseline teas")[2]
    assert "accept baseline teas --run 2" not in steps  # its rows are gone
    with project.store.reading() as db:
        assert runs.latest_traced(db, "teas", good=True).id == 1
