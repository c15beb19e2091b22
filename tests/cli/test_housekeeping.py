"""rename, remove, and the history of a source that has left datapro.yaml."""

import json
from pathlib import Path

import pytest
from sqlalchemy import func, select

from datapro.jobs.learn import learn_source
from datapro.jobs.run.run import run_source
from datapro.sources.config import editing
from datapro.sources.config.file import ConfigInvalid, load_config
from datapro.sources.project import Project
from datapro.store.schema import metadata
from tests.databases import execute
from tests.jobs.publishing.targets import Target, codes
from tests.projects import configure, datapro, external, stored, teas, write_csv


@pytest.fixture(autouse=True)
def no_prefect_server():
    from prefect.settings import PREFECT_API_URL, temporary_settings

    with temporary_settings(restore_defaults=[PREFECT_API_URL]):
        yield


def rows_by_table(project):
    with project.store.reading() as db:
        return {name: db.scalar(select(func.count()).select_from(table)) for name, table in metadata.tables.items()}


@pytest.mark.parametrize("url", [None, "sqlite:///good.db"])
def test_a_renamed_source_goes_on_publishing_where_it_did_and_a_removed_one_leaves_that(folder, url):
    target = Target(folder, url)
    run_source(external(folder, mode="incremental", publish=target.publish), "teas")
    assert datapro("rename", "teas", "leaves").exit_code == 0
    write_csv(folder / "teas.csv", teas(count=120))  # it was appended to
    assert run_source(Project(folder), "leaves").run.output == "published"
    assert target.codes() == codes(teas(count=120))
    assert datapro("remove", "leaves", "--yes").exit_code == 0
    assert target.codes() == codes(teas(count=120))


def test_a_renamed_snapshot_replaces_its_own_rows_of_a_shared_table(folder):
    settings = {"file": "teas.csv", "publish": {"sql": "sqlite:///good.db", "table": "shop"}}
    write_csv(folder / "teas.csv", teas())
    project = configure(folder, {"teas": settings, "others": settings})
    for name in ("teas", "others"):
        learn_source(project, name)
        run_source(project, name)
    datapro("rename", "teas", "leaves")
    run_source(Project(folder), "leaves")
    marks = execute("sqlite:///good.db", "SELECT _datapro_source, count(*) FROM shop GROUP BY 1 ORDER BY 1")
    assert marks == [("others", 60), ("teas", 60)]
    with pytest.raises(ConfigInvalid, match="leaves and teas would both publish as teas"):
        Project(folder).add_source("teas", settings)


def test_the_history_follows_a_rename_and_goes_with_a_removal_that_was_confirmed(folder, either_store):
    project = external(folder, config=either_store, baseline_file="teas.json")
    datapro("learn", "other", "today.csv")
    datapro("check", "teas", "broken.csv")
    before, others = stored(project), stored(project, "other")
    with project.lock("teas"):
        assert "Another process" in datapro("rename", "teas", "leaves").stderr
    assert "has a source other already" in datapro("rename", "teas", "other").stderr
    assert "cannot name a source" in datapro("rename", "teas", "Tea Leaves").stderr
    assert datapro("rename", "teas", "leaves").stdout == "teas is now leaves, with its 2 runs.\n"
    assert [run.id for run in stored(project, "leaves").runs] == [run.id for run in before.runs]
    assert "60 of 60 rows are blank" in datapro("explain", "leaves", "--rows").stdout
    assert datapro("accept", "baseline", "leaves").stdout.endswith("It is baseline 2.\n")

    for answer in ("", "n\n"):
        asked = datapro("remove", "leaves", input=answer)
        assert (asked.exit_code, "and 3 runs. This cannot be undone." in asked.stderr) == (2, True)
    assert "Left in place: teas.json" in datapro("remove", "leaves", input="y\n").stdout
    assert (list(Project(folder).config.sources), stored(project, "other")) == (["other"], others)
    assert datapro("remove", "other", "--keep-settings", "-y").exit_code == 0
    assert (list(Project(folder).config.sources), set(rows_by_table(project).values())) == (["other"], {0})


def test_status_names_a_history_that_has_no_source_and_rename_brings_it_along(folder):
    external(folder)
    datapro("check", "teas", "today.csv")
    assert datapro("docs").exit_code == 0
    configure(folder, {"leaves": {}})
    for args in (["status"], ["status", "teas"]):
        assert "teas has left datapro.yaml, and its history is kept: 2 runs" in datapro(*args).stdout
    assert "neither teas nor laeves" in datapro("rename", "teas", "laeves").stderr
    assert datapro("rename", "teas", "leaves").exit_code == 0
    status = json.loads(datapro("status", "--json").stdout)
    assert (status["sources"][0]["state"], status["histories_without_source"]) == ("ok", [])
    assert [page.name for page in sorted(Path(".datapro/docs/sources").iterdir())] == ["leaves.css", "leaves.html"]


WRITTEN = """\
sources:
  # The first.
  teas: &usual  # ours
    key: code
    publish: {sql: "${WAREHOUSE}"}

  # The second.
  cups:
    file: cups.csv
    # No key yet.

  # The third.
  pots:
    <<: *usual
workers: 2
"""


def test_edits_keep_comments_and_what_other_sources_share(folder):
    path = folder / "datapro.yaml"
    path.write_text(WRITTEN)
    pots = load_config(path).sources["pots"]
    editing.rename_source(path, "cups", "mugs")
    assert path.read_text() == WRITTEN.replace("cups:", "mugs:")
    editing.remove_source(path, "mugs")
    assert path.read_text() == WRITTEN.replace("  cups:\n    file: cups.csv\n    # No key yet.\n", "")
    editing.rename_source(path, "teas", "leaves")
    assert (load_config(path).sources["leaves"].publish.name, load_config(path).sources["pots"]) == ("teas", pots)
    editing.rename_source(path, "leaves", "teas")
    assert load_config(path).sources["teas"] == pots
    path.write_text(WRITTEN)
    editing.remove_source(path, "teas")
    assert load_config(path).sources["pots"] == pots
