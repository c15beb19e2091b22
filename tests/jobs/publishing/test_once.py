"""Each row goes out once, whatever happens to the store and the clock."""

import datetime as dt
import shutil
from decimal import Decimal

import pyarrow.parquet
import pytest

from datapro.jobs.learn import accept_baseline, learn_source
from datapro.jobs.run.run import run_source
from datapro.sources.project import Project
from datapro.store import runs
from tests.databases import execute
from tests.jobs.publishing.targets import backed_up, codes, run_with
from tests.projects import Clock, configure, external, read_csv, stored, teas


def test_a_restored_store_deletes_and_repeats_nothing(tmp_path, target):
    project = external(tmp_path, mode="incremental", publish=target.publish)
    run_with(project, teas(60))
    restore = backed_up(project)
    run_with(project, teas(120))
    run_with(project, teas(180))
    restore()

    assert run_source(project, "teas").fault is None  # the same file again
    assert run_with(project, teas(240)).fault is None
    assert target.codes() == codes(teas(60, 240))
    assert "since its target has runs that the store lacks" in " ".join(stored(project).runs[1].notes)


def test_a_store_that_is_made_anew_deletes_nothing(tmp_path, target):
    run_with(external(tmp_path, mode="incremental", publish=target.publish), teas(60))
    shutil.rmtree(tmp_path / ".datapro")
    run_with(external(tmp_path, mode="incremental", publish=target.publish), teas(120))
    assert target.codes() == codes(teas(60, 120))


def test_a_restored_store_overwrites_no_snapshot_that_has_a_file_of_its_own(tmp_path):
    project = external(tmp_path, publish={"file": "out/{run}.csv"})
    restore = backed_up(project)
    run_with(project, teas(60))
    restore()
    run_with(project, teas(120))
    assert [read_csv(path) for path in sorted(tmp_path.glob("out/*.csv"))] == [teas(60), teas(120)]


def test_a_run_that_went_out_unknown_to_the_store_does_not_go_again(tmp_path, target):
    project = external(tmp_path, mode="incremental", publish=target.publish)
    first = run_with(project, teas(60)).run
    run_with(project, teas(120))
    with project.store.writing() as db:
        runs.set_output(db, first.id, runs.Output.PENDING)
    run_with(project, teas(180))
    assert target.codes() == codes(teas(60, 180))
    assert [run.output for run in stored(project).runs[:3]] == ["published"] * 3


@pytest.mark.parametrize("days", [30, -30])
def test_the_newest_snapshot_is_published_wherever_the_clock_jumps(tmp_path, database, days):
    project = external(tmp_path, now=(clock := Clock()), publish={"file": "good.csv", "sql": database})
    for rows, jump in ((teas(60), days), (teas(120), -days), (teas(180), 0)):
        clock.advance(days=jump)
        run_with(project, rows)
        assert read_csv(tmp_path / "good.csv") == rows
        assert execute(database, "SELECT min(code) FROM teas") == [(codes(rows)[0],)]


def test_an_unchanged_file_adds_nothing_and_a_grown_one_its_new_rows(tmp_path, target):
    project = external(tmp_path, mode="incremental", publish=target.publish)
    outcomes = [run_with(project, rows) for rows in (teas(60), teas(60), teas(60)[::-1], teas(60, 100))]
    assert target.codes() == codes(teas(60, 100))
    assert outcomes[-1].run.notes == ["60 rows had been published before, so 40 rows went out."]


def test_the_digest_in_a_receipt_stays_what_it_was(tmp_path):
    """Targets hold receipts from every release, and a new digest would add their last file again."""
    rows = [
        {"Code": f"TK-{n}", "price": Decimal(n) / 4, "day": dt.date(2024, 1, n), "cups": n, "tags": ["é"], "no": None}
        for n in range(1, 21)
    ]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "a.parquet")
    source = {"file": "a.parquet", "mode": "incremental", "publish": {"sql": (url := f"sqlite:///{tmp_path}/good.db")}}
    learn_source(project := configure(tmp_path, {"teas": source}), "teas")
    run_source(project, "teas")
    assert execute(url, "SELECT version, row_count, digest FROM _datapro_receipts") == [(1, 20, "ec0e8896f6c8de9f")]


def test_a_table_that_was_dropped_starts_afresh(tmp_path, database):
    project = external(tmp_path, mode="incremental", publish={"sql": database})
    run_with(project, teas(60))
    execute(database, "DROP TABLE teas")
    run_with(project, teas(60))
    assert execute(database, "SELECT count(*) FROM teas") == [(60,)]


def test_a_user_who_may_not_make_tables_publishes_once_too(tmp_path, postgres_url):
    role = postgres_url.rpartition("/")[2]
    run_with(external(tmp_path, mode="incremental", publish={"sql": postgres_url}), teas(60))
    execute(postgres_url, f"CREATE ROLE {role} LOGIN", f"GRANT SELECT, INSERT, DELETE ON teas TO {role}")
    config = tmp_path / "datapro.yaml"
    config.write_text(config.read_text().replace("datapro@", f"{role}@"))
    assert [run_with(Project(tmp_path), teas(120)).fault for _ in range(2)] == [None, None]
    assert execute(postgres_url, "SELECT count(*), count(DISTINCT code) FROM teas") == [(120, 120)]


def test_accepting_publishes_every_held_increment_that_then_passes(tmp_path, target):
    project = external(tmp_path, mode="incremental", publish=target.publish)
    batches = [[row | {"price": f"{row['price'][1:]} EUR"} for row in teas(first)] for first in (60, 180)]
    for rows in (batches[0], teas(120, price=""), batches[1]):
        assert run_with(project, rows).run.output == "held"
    accept_baseline(project, "teas")
    assert target.codes() == codes(*batches)


@pytest.mark.parametrize("mode", ["snapshot", "incremental"])
def test_an_upsert_keeps_one_row_for_each_key(tmp_path, database, mode):
    project = external(tmp_path, mode=mode, key="code", publish={"sql": database, "upsert": True})
    changed = [teas(30)[0] | {"price": "$9.99"}, *teas(31, 59)]
    assert [run_with(project, rows).fault for rows in (teas(0), changed)] == [None, None]
    assert sorted(execute(database, "SELECT code, price FROM teas")) == sorted(
        (row["code"], row["price"]) for row in (*teas(0, 30), *changed)
    )
