"""Targets that are shared, locked or unwilling."""

import pytest

from datapro.jobs.learn import learn_source
from datapro.sources.databases import transaction
from tests.databases import execute
from tests.jobs.publishing.targets import codes, run_with
from tests.projects import configure, external, read_csv, stored, teas, write_csv


def two_sources(folder, **settings):
    project = configure(folder, {name: {"file": f"{name}.csv", **settings} for name in ("teas", "more")})
    for name in project.config.sources:
        write_csv(folder / f"{name}.csv", teas())
        learn_source(project, name)
    return project


@pytest.mark.parametrize(("mode", "first"), [("snapshot", 180), ("incremental", 60)])
def test_two_sources_on_one_table_keep_each_others_rows(tmp_path, database, mode, first):
    run_with(external(tmp_path, mode=mode, publish={"sql": database}), teas(60))
    project = two_sources(tmp_path, mode=mode, publish={"sql": database, "table": "teas"})
    run_with(project, teas(120), "more")
    assert execute(database, "SELECT count(*) FROM teas") == [(120,)]
    run_with(project, teas(180))
    assert execute(database, "SELECT _datapro_source, min(code), count(*) FROM teas GROUP BY 1 ORDER BY 1") == [
        ("more", codes(teas(120))[0], 60),
        ("teas", codes(teas(first))[0], 60 if mode == "snapshot" else 120),
    ]


def test_two_sources_on_one_file_are_told_so_and_lose_nothing(tmp_path):
    outcome = run_with(two_sources(tmp_path, publish={"file": "good.csv"}), teas(60))
    assert "teas and more would overwrite each other's good.csv" in outcome.fault
    assert (outcome.run.output, (tmp_path / "good.csv").exists()) == ("pending", False)


def test_a_locked_table_costs_no_more_than_the_timeout_and_the_file_still_goes_out(tmp_path, database):
    publish = {"sql": database, "file": "out/{run}.csv"}
    run_with(external(tmp_path, mode="incremental", publish=publish), teas(60))
    hasty = configure(
        tmp_path, {"teas": {"file": "teas.csv", "mode": "incremental", "publish": publish, "timeout": "2s"}}
    )
    with transaction(database, read_only=False) as connection:
        connection.exec_driver_sql("DELETE FROM teas WHERE FALSE" if "sqlite" in database else "LOCK TABLE teas")
        outcome = run_with(hasty, teas(120))
    assert "took over 2 s" in outcome.fault
    assert read_csv(tmp_path / f"out/{outcome.run.id}.csv") == teas(120)

    patient = configure(tmp_path, {"teas": {"file": "teas.csv", "mode": "incremental", "publish": publish}})
    assert run_with(patient, teas(180)).fault is None
    assert execute(database, "SELECT count(*), count(DISTINCT code) FROM teas") == [(180, 180)]
    assert len(list(tmp_path.glob("out/*.csv"))) == 3


def test_rows_that_a_table_refuses_wait_and_hold_up_no_later_run(tmp_path, database):
    project = external(tmp_path, mode="incremental", publish={"sql": database})
    run_with(project, teas(60))
    execute(database, "CREATE UNIQUE INDEX one_each ON teas (code)")
    assert "Nothing was changed" in run_with(project, teas(119)).fault
    assert run_with(project, teas(180)).run.output == "published"
    assert stored(project).incidents[0].closed_at is None

    execute(database, "DROP INDEX one_each")
    assert run_with(project, teas(240)).fault is None
    assert execute(database, "SELECT count(*) FROM teas") == [(240,)]
    assert stored(project).incidents[0].closed_at
