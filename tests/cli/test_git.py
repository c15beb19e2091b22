"""Projects that live in real git repositories, and checks in CI."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from ruamel.yaml import YAML

import datapro as package
from datapro.jobs.repair.find import maintain
from datapro.jobs.run.run import run_source
from datapro.sources.project import Project
from datapro.verification.profile_lines import as_lines
from datapro_cli.demo.shop import second_design
from tests.project.test_docs import ROOT, blocks
from tests.projects import configure, datapro, external, managed, published, stored, teas, write_csv

BASELINE = Path("baselines/teas.json")


@pytest.fixture(autouse=True)
def plain_git(monkeypatch, folder):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    (folder / "gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(folder / "gitconfig"))
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(folder.parent))


def git(*args, check=True):
    return subprocess.run(["git", *map(str, args)], check=check, capture_output=True, text=True).stdout


def commit(day=1):
    git("add", "-A")
    git("commit", "-m", "Scrape", "--date", f"2026-03-{day:02}T06:00:00+01:00")


@pytest.fixture
def repository(folder, monkeypatch):
    git("init", "-b", "main", "origin")
    monkeypatch.chdir("origin")
    return folder / "origin"


def clone(name, *options):
    """Goes into a fresh clone of the current folder."""
    git("clone", *options, Path.cwd().as_uri(), f"../{name}")
    os.chdir(f"../{name}")


def told(*args, status=0):
    done = datapro(*args)
    assert done.exit_code == status, done.output
    return done.output


def check(rows, *options, status=0):
    return told("check", "teas", write_csv(Path("../run.csv"), rows), *options, status=status)


def learn_and_commit():
    told("learn", "teas", write_csv(Path("teas.csv"), teas()), "--key", "code", "--baseline-file", BASELINE)
    commit()


def test_committed_versions_are_runs_with_their_dates_through_a_rename(repository):
    for day in range(1, 10):
        path = Path("old name.csv" if day < 4 else "data/tëas [2026].csv")
        if day == 4:
            path.parent.mkdir()
            git("mv", "old name.csv", path)
            commit(day)
        write_csv(path, teas(day, **({"price": ""} if day == 5 else {})))
        if day == 7:
            path.write_text("<html><h1>Bad gateway</h1></html>")
        commit(day)
    write_csv(path, teas(price="not committed"))

    replay = json.loads(datapro("backtest", "teas", path, "--git", "--json").stdout)
    days = [(int(run["file"].split()[2][-2:]), run["status"]) for run in replay["runs"]]
    assert days == [(2, "pass"), (3, "pass"), (4, "pass"), (5, "fail"), (6, "pass"), (8, "pass"), (9, "pass")]
    assert not Path("datapro.yaml").exists()

    said = told("learn", "teas", path, "--git", "--baseline-file", BASELINE)
    assert "of 2026-03-05 05:00 is unlike the rest" in said
    assert "of 2026-03-07 05:00 was left out. Cannot read data/tëas [2026].csv: it is HTML" in said
    learned = [run.at for run in package.Profile.load(BASELINE).whole.cadence.history]
    assert learned == [f"2026-03-0{day}T05:00:00+00:00" for day in (1, 2, 3, 4, 6, 8, 9)]
    said = told("learn", "teas", "--git", "--last", "2")
    assert "Only the last 2 versions" in said
    assert "from 120 rows in 2 runs" in said


def test_what_has_no_history_is_told_why(repository):
    def refusal(*args):
        said = told("learn", "teas", *args, status=2)
        assert not Path("datapro.yaml").exists()
        return said

    write_csv(Path("teas.csv"), teas())
    assert "is not in a git repository" in refusal("../today.csv", "--git")
    assert "was never committed" in refusal("teas.csv", "--git")
    commit()
    assert "does not exist" in refusal("taes.csv", "--git")
    assert "of one file" in refusal("teas.csv", "../today.csv", "--git")
    assert "needs --git" in refusal("teas.csv", "--last", "3")
    assert "not valid JSON" in refusal("teas.csv", "--baseline-file", "teas.csv")
    write_csv(Path("teas.csv"), teas(1))
    commit(2)
    clone("shallow", "--depth", "1")
    assert "shallow clone, with only 1 version" in refusal("teas.csv", "--git")
    told("learn", "teas", "teas.csv", "--git", "--last", "1")


def test_the_manuals_workflow_commits_a_good_run_with_its_drift_and_stops_a_bad_one(repository, folder):
    page = ROOT / "docs" / "getting-started.md"
    for day in (1, 2, 3):
        write_csv(Path("data.csv"), teas(day))
        commit(day)
    *ours, commits = next(block for block in blocks(page, "sh") if "--git" in block).splitlines()
    for line in ours:
        told(*shlex.split(line, comments=True)[1:])
    subprocess.run(commits, shell=True, check=True, capture_output=True)
    git("config", "receive.denyCurrentBranch", "updateInstead")
    workflow = YAML(typ="safe").load(next(block for block in blocks(page, "yaml") if "jobs:" in block))
    steps = {step["id"]: step["run"] for step in workflow["jobs"]["scrape"]["steps"] if "id" in step}

    def run_workflow(name, rows):
        os.chdir(repository)
        clone(name, "--depth", "1")
        write_csv(Path("data.csv"), rows)
        summary = folder / f"{name}.md"
        summary.touch()
        status = datapro(*shlex.split(steps["check"].replace("$GITHUB_STEP_SUMMARY", str(summary)))[1:]).exit_code
        if status == 0:
            subprocess.run(["bash", "-ec", steps["commit"]], check=True, capture_output=True)
        assert git("status", "--porcelain") == (" M data.csv\n" if status else "")
        return status, summary.read_text()

    assert run_workflow("first", teas(4)) == (0, "\n### shop\n\nPassed\\: 60 rows checked\\.\n")
    assert len(package.Profile.load(repository / "baselines/shop.json").whole.cadence.history) == 4
    status, summary = run_workflow("second", teas(5, price=""))
    assert (status, "| critical | price | 60 of 60 rows are blank" in summary) == (1, True)


def test_a_run_changes_few_lines_of_the_baseline_and_none_is_lost():
    def run(day):
        return [row | {"seen": f"2026-03-0{day} 06:{at % 60:02}:00"} for at, row in enumerate(teas(2 * day, 1000))]

    before = package.learn_runs([run(1), run(2)], key="code")
    after = before.updated(run(3))
    old, new = (as_lines(profile.to_dict()).splitlines() for profile in (before, after))
    assert len(new) > 1000
    assert len(set(new) - set(old)) < len(new) / 10
    assert package.Profile.from_dict(json.loads("\n".join(new))).to_dict() == after.to_dict()


def test_the_baseline_file_has_no_credentials(repository):
    rows = [row | {"link": f"https://ann:hunter2@a.example/{row['code']}?api_key=s3cr3tk3y"} for row in teas()]
    told("learn", "teas", write_csv(Path("teas.csv"), rows), "--baseline-file", BASELINE)
    assert [word in BASELINE.read_text() for word in ("a.example", "hunter2", "s3cr3tk3y")] == [True, False, False]


def test_the_file_counts_when_git_changes_it_and_is_left_alone_when_it_has_a_conflict(repository):
    learn_and_commit()
    in_euros = [row | {"price": f"{row['price'][1:]} €"} for row in teas()]
    clone("windows", "--config", "core.autocrlf=true")
    BASELINE.write_bytes(b"\xef\xbb\xbf" + (saved := BASELINE.read_bytes()))
    assert b"\r\n" in saved
    assert "not run" in told("status")
    check(teas(1), "--dry-run")
    check(in_euros, status=1)
    assert BASELINE.read_bytes()[3:] == saved
    told("accept", "baseline", "teas")
    check(in_euros, "--profile", BASELINE)
    git("checkout", BASELINE)
    check(in_euros, status=1)
    check(teas(1))
    commit(2)

    os.chdir(repository)
    check(teas(2))
    commit(2)
    git("pull", "--no-rebase", "../windows", "main", check=False)
    conflicted, before = BASELINE.read_bytes(), stored(Project.find())
    assert "teas.json has git's conflict markers, from line" in check(teas(3), status=2)
    assert "conflict markers" in told("status")
    assert (BASELINE.read_bytes(), stored(Project.find())) == (conflicted, before)
    git("checkout", "--theirs", BASELINE)
    check(teas(3))
    assert stored(Project.find()).state.baseline_version == 1  # drift alone makes no version


def test_a_restored_store_does_not_take_the_file_back(repository):
    learn_and_commit()
    shutil.copy(".datapro/store.db", "../backup.db")
    check(teas(1))
    shutil.copy("../backup.db", ".datapro/store.db")
    check(teas(2))
    assert len(package.Profile.load(BASELINE).whole.cadence.history) == 3
    shutil.rmtree(".datapro")
    BASELINE.unlink()
    assert "baselines/teas.json is not there" in check(teas(3), status=2)


FILES = {"baseline_file": str(BASELINE), "wrapper_file": "teas.wrapper.json"}


def test_a_fresh_clone_runs_and_repairs_and_the_next_has_the_repair(repository, shop):
    managed(repository, shop, repair={"policy": "apply"}, publish={"file": "out/{run}.csv"}, **FILES)
    commit()
    shop.design, shop.first = second_design, 4
    clone("repairing")
    assert run_source(project := Project.find(), "teas").run.status == "fail"
    assert maintain(project, "teas").applied
    assert published(project) == [[tea.record for tea in shop.teas]]
    assert git("diff", "--name-only") == "teas.wrapper.json\n"
    commit(2)
    clone("next")
    assert "Passed: 48 rows" in told("check", "teas")


def test_a_takeover_reaches_a_fresh_clone_and_its_rollback_deletes_the_file(repository, shop):
    write_csv(Path("teas.csv"), rows := [tea.record for tea in shop.teas])
    configure(repository, {"teas": {"file": "teas.csv", "key": "code", "pages": shop.page_urls, **FILES}})
    told("learn", "teas")
    write_csv(Path("teas.csv"), [row | {"price": ""} for row in rows])
    shop.design = second_design
    told("check", "teas", status=1)
    told("repair", "teas", "--apply")
    commit()
    clone("fresh")
    assert run_source(Project.find(), "teas").run.status == "pass"
    told("rollback", "wrapper", "teas")
    assert not Path(FILES["wrapper_file"]).exists()


@pytest.mark.parametrize("kind", ["profile", "suite"])
def test_an_exported_baseline_is_imported_with_its_key(folder, kind):
    external(folder / "first", key="code")
    told("export", kind, "teas", "-o", "out.json", "--project", "first")
    assert "not a" in told("import", "suite" if kind == "profile" else "profile", "copy", "out.json", status=2)
    assert not Path("datapro.yaml").exists()
    told("import", kind, "copy", "out.json")
    assert json.loads(told("export", "profile", "copy")) == json.loads(
        told("export", "profile", "teas", "--project", "first")
    )
    told("check", "copy", "broken.csv", status=1)


def test_an_exported_wrapper_is_imported(folder, shop):
    managed(folder, shop)
    told("export", "wrapper", "teas", "-o", "teas.py", "--style", "parsel")
    assert "--style json" in told("import", "wrapper", "copy", "teas.py", status=2)
    told("export", "wrapper", "teas", "-o", "teas.json", "--style", "json")
    told("import", "wrapper", "copy", "teas.json")
    assert told("export", "wrapper", "copy", "--style", "json") == Path("teas.json").read_text()


def test_a_check_against_a_profile_leaves_nothing_and_uses_any_settings(folder):
    package.learn(teas()).save("teas.json")
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    assert told("check", "teas", "today.csv", "--profile", "teas.json") == "teas: Passed: 60 rows checked.\n"
    assert "datapro " not in told("check", "teas", "broken.csv", "--profile", "teas.json", status=1)
    assert "Name one" in told("check", "teas", "--profile", "teas.json", status=2)
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == before
    configure(folder, {"teas": {"ignore": "price"}})
    told("check", "teas", "broken.csv", "--profile", "teas.json")
    assert not Path(".datapro").exists()


def test_junit_and_markdown_keep_scraped_text_as_text_and_tell_of_an_error(folder):
    external(folder)
    hostile = "]]></failure>\x1b[2J | ![x](http://a.example/?token=s3cr3t) <img src=x>"
    reports = ("--junit", "out/junit.xml", "--markdown", "out/summary.md")
    told("check", "teas", write_csv(Path("odd.csv"), teas(price=hostile)), *reports, status=1)
    (suite,) = ElementTree.parse("out/junit.xml").getroot()
    assert suite.attrib == {"name": "teas", "tests": "6", "failures": "1", "errors": "0", "skipped": "0"}
    assert "]]></failure>\\x1b[2J" in suite.find("testcase[@name='field price']/failure").text

    told("check", "teas", "nope.csv", *reports, status=2)
    assert "Cannot read nope.csv" in ElementTree.parse("out/junit.xml").find(".//error").get("message")
    summary = Path("out/summary.md").read_text()
    assert (summary.count("### teas"), "Could not be checked" in summary, "\\<img" in summary) == (2, True, True)
    assert [text for text in ("\x1b", "![x]", " <img", "s3cr3t") if text in summary] == []
    assert "--force" in told("check", "teas", "today.csv", "--junit", "broken.csv", status=2)
