"""Suspect rows are held, and go out once when they are released."""

import datetime as dt
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datapro.errors import DataProError
from datapro.jobs.batches import frame
from datapro.jobs.learn import accept_baseline
from datapro.jobs.release import drop_held, find_held, release_held
from datapro.jobs.run.outputs import read_file
from datapro.jobs.run.run import check_batch
from datapro.rows import Rows
from datapro.store.contents import pack_records, unpack_records
from tests.databases import execute
from tests.jobs.publishing.targets import backed_up, codes, run_with
from tests.projects import configure, external, read_csv, teas, write_csv

JUNK = "Add to basket"
FILE = {"file": "out.csv"}


def spoiled(rows, *positions):
    return [row | {"price": JUNK} if at in positions else row for at, row in enumerate(rows)]


def without(rows, *positions):
    return [row for at, row in enumerate(rows) if at not in positions]


def repriced(rows):
    return [row | {"price": f"${float(row['price'][1:]) + 1:.2f}"} for row in rows]


def holding(folder, **settings):
    return external(folder, **{"suspect_rows": "hold", "key": "code", "publish": FILE} | settings)


def out(project):
    return read_csv(project.root / "out.csv")


def held(project):
    return [row.record["code"] for row in find_held(project, "teas")]


def test_by_default_suspect_rows_are_published(tmp_path):
    project = external(tmp_path, publish=FILE)
    assert run_with(project, spoiled(teas(), 3)).verdict.suspect_rows == [3]
    assert (out(project), held(project)) == (spoiled(teas(), 3), [])


@pytest.mark.parametrize(("fields", "status"), [({}, "fail"), ({"price": {"allow": "suspect_rows"}}, "pass")])
def test_with_fail_one_suspect_row_fails_the_run_unless_it_is_allowed(tmp_path, fields, status):
    project = external(tmp_path, suspect_rows="fail", fields=fields, publish=FILE)
    assert run_with(project, spoiled(teas(), 3)).run.status == status
    assert (tmp_path / "out.csv").exists() == (status == "pass")


def test_a_held_item_keeps_its_last_good_row_for_as_long_as_it_is_held(tmp_path, either_store):
    project = holding(tmp_path, config=either_store | {"retention": {"runs": 1, "good": 1}})
    today = repriced(teas(2))
    for _ in range(3):  # the last of these is a new item
        run = run_with(project, spoiled(today, 3, 59)).run
        assert out(project) == [*today[:3], teas(2)[3], *today[4:59]]
    assert run.notes == [
        "Held back: 2 suspect rows. See `datapro held list teas`.",
        "The last good row stands in for 1 item, known by code.",
    ]
    assert [(row.id, row.has_stand_in) for row in find_held(project, "teas")] == [(1, True), (2, False)]
    run_with(project, today)
    assert (out(project), held(project)) == (today, [])


def test_a_row_that_was_suspect_never_stands_in(tmp_path):
    run_with(external(tmp_path, key="code", publish=FILE), spoiled(teas(), 3))
    project = configure(
        tmp_path, {"teas": {"file": "teas.csv", "key": "code", "suspect_rows": "hold", "publish": FILE}}
    )
    run_with(project, spoiled(teas(), 3))
    assert out(project) == without(teas(), 3)


def test_the_published_row_stands_in_whatever_was_checked_since_or_is_respelled(tmp_path):
    project = holding(tmp_path)
    run_with(project, teas())
    for _ in range(3):
        check_batch(project, "teas", read_file(project.source("teas"), write_csv(tmp_path / "a.csv", repriced(teas()))))
    run_with(project, [{name.title(): cell for name, cell in row.items()} for row in spoiled(teas(), 3)])
    assert [list(row.values()) for row in out(project)] == [list(row.values()) for row in teas()]


def test_an_item_that_also_has_a_sound_row_gets_no_second(tmp_path):
    project = holding(tmp_path)
    run_with(project, [*spoiled(teas()[:1], 0), *teas()])
    assert out(project) == teas()


@pytest.mark.parametrize("upsert", [False, True])
def test_a_released_row_replaces_its_stand_in_and_is_not_held_again(tmp_path, upsert):
    url = f"sqlite:///{tmp_path}/good.db"
    project = holding(tmp_path, publish=FILE | {"sql": url, "upsert": upsert})
    run_with(project, spoiled(teas(), 3, 9))
    assert release_held(project, "teas", [2])[1] is None
    for _ in range(2):
        assert (out(project), held(project)) == (spoiled(teas(), 9), [teas()[3]["code"]])
        assert dict(execute(url, "SELECT code, price FROM teas")) == {r["code"]: r["price"] for r in out(project)}
        run_with(project, spoiled(teas(), 3, 9))


def test_a_dropped_row_stays_out_and_off_the_list(tmp_path):
    project = holding(tmp_path)
    run_with(project, spoiled(teas(), 3))
    drop_held(project, "teas", None)
    assert run_with(project, spoiled(teas(), 3)).run.notes == ["The last good row stands in for 1 item, known by code."]
    assert (out(project), held(project)) == (teas(), [])
    with pytest.raises(DataProError, match="holds no row with the id 1"):
        release_held(project, "teas", [1])


def test_a_snapshot_can_be_released_whatever_was_checked_and_accepted_since(tmp_path):
    project = holding(tmp_path, config={"retention": {"runs": 1, "good": 1}})
    run_with(project, spoiled(teas(), 3))
    check_batch(project, "teas", read_file(project.source("teas"), write_csv(tmp_path / "a.csv", teas(weight="1 cup"))))
    accept_baseline(project, "teas")
    release_held(project, "teas", None)
    assert out(project) == spoiled(teas(), 3)


def test_rows_of_a_feed_never_take_the_place_of_a_snapshot(tmp_path):
    run_with(holding(tmp_path, mode="incremental", publish={"file": "out/{run}.csv"}), spoiled(teas(60), 3))
    project = configure(tmp_path, {"teas": {"file": "teas.csv", "publish": FILE}})
    with pytest.raises(DataProError, match="was held before teas changed its mode"):
        release_held(project, "teas", None)
    assert len(held(project)) == 1


def test_rows_of_a_growing_export_are_held_once_and_go_out_once(tmp_path, target):
    project = holding(tmp_path, mode="incremental", publish=target.publish, config={"retention": {"runs": 1}})
    rows = spoiled(teas(60, 240), 3, 70)
    for size in (60, 120, 180):
        run_with(project, rows[:size])
    assert target.codes() == codes(without(rows[:180], 3, 70))
    assert held(project) == [rows[3]["code"], rows[70]["code"]]
    restore = backed_up(project)
    release_held(project, "teas", None)
    restore()
    release_held(project, "teas", None)
    run_with(project, rows)
    assert (target.codes(), held(project)) == (codes(rows), [])


def test_a_row_that_went_out_before_it_was_held_cannot_go_out_twice(tmp_path, target):
    rows, settings = spoiled(teas(60, 120), 3), {"mode": "incremental", "publish": target.publish}
    run_with(external(tmp_path, **settings), rows[:60])
    project = configure(tmp_path, {"teas": {"file": "teas.csv", "suspect_rows": "hold", **settings}})
    run_with(project, rows)
    assert (target.codes(), held(project)) == (codes(rows), [])


def test_rows_that_are_released_while_the_target_is_down_go_out_once(tmp_path):
    project = holding(tmp_path, mode="incremental", publish={"file": "out/{run}.csv"})
    (tmp_path / "out").write_text("in the way")
    assert run_with(project, spoiled(teas(60), 3)).fault
    assert release_held(project, "teas", None)[1]
    (tmp_path / "out").unlink()
    run_with(project, teas(120))
    assert codes(*map(read_csv, tmp_path.glob("out/*.csv"))) == codes(teas(60, 120))


def test_a_late_release_overwrites_no_newer_row(tmp_path):
    url = f"sqlite:///{tmp_path}/good.db"
    config = {"retention": {"runs": 1, "good": 1}}
    project = holding(tmp_path, mode="incremental", publish={"sql": url, "upsert": True}, config=config)
    for rows in (spoiled(teas(60), 3, 50), teas(40), teas(200), teas(300)):
        run_with(project, rows)
    release_held(project, "teas", None)
    prices = dict(execute(url, "SELECT code, price FROM teas"))
    assert [prices[teas(60)[at]["code"]] for at in (3, 50)] == [teas(60)[3]["price"], JUNK]


def test_held_rows_level_off_and_a_run_says_when_some_had_to_go(tmp_path):
    config = {"retention": {"held_rows": 3}}
    project = holding(tmp_path, mode="incremental", publish={"file": "out/{run}.csv"}, config=config)
    for first in (60, 120, 180):
        run = run_with(project, spoiled(teas(first), 1, 2)).run
    assert held(project) == [teas(number, 1)[0]["code"] for number in (122, 181, 182)]
    assert run.notes[-1] == "To stay within retention.held_rows, the oldest 2 held rows had to go."


def test_accepting_suspect_rows_releases_them(tmp_path):
    project = holding(tmp_path)
    run_with(project, spoiled(teas(), 3))
    assert accept_baseline(project, "teas")[0].summary.endswith("as the new normal, with its 1 suspect row.")
    assert (out(project), held(project)) == (spoiled(teas(), 3), [])
    assert run_with(project, spoiled(teas(), 8)).verdict.suspect_rows == []


@pytest.mark.parametrize("news", [{"seller": "Acme"}, {"weight": "1 cup"}], ids=["new field", "failed"])
def test_junk_does_not_slip_in_when_something_else_is_accepted(tmp_path, news):
    project = holding(tmp_path)
    run_with(project, spoiled(teas(**news), 3))
    run, _ = accept_baseline(project, "teas")
    assert run.summary.endswith("as the new normal, but for 1 suspect row.")
    assert (out(project)[3]["price"], held(project)) == (teas()[3]["price"], [teas()[3]["code"]])
    verdict = run_with(project, spoiled(teas(**news), 8)).verdict
    assert (verdict.status, verdict.suspect_rows) == ("pass", [8])


def test_junk_does_not_slip_in_when_a_warning_is_accepted(tmp_path):
    project = holding(tmp_path)
    for first in (1, 2):
        run_with(project, teas(first))
    assert run_with(project, spoiled(teas(2, 50), 3)).run.summary.endswith("with 1 suspect row and 1 warning.")
    assert accept_baseline(project, "teas")[0].summary.endswith("but for 1 suspect row.")
    assert out(project) == teas(2, 50)


def test_a_held_row_keeps_its_types():
    rows = [{"on": dt.date(2026, 3, 2), "price": Decimal("1.50"), "tags": [{"a": b"\0"}], "none": None}]
    assert unpack_records(pack_records(rows), 1) == rows


@given(st.integers(0, 12), st.dictionaries(st.integers(0, 11), st.booleans()))
def test_substitutes_take_their_places_in_any_chunk(skipped, changes):
    def read():
        return ({"n": list(range(start, start + 4))} for start in (0, 4, 8))

    substitutes = {at: {"n": -at} if stands_in else None for at, stands_in in changes.items()}
    expected = [row for at in range(skipped, 12) if (row := substitutes.get(at, {"n": at}))]
    rows = Rows(("n",), 12, read).after(skipped).substituted(substitutes)
    assert (list(rows.records()), rows.count) == (expected, len(expected))
    assert list(Rows.of(frame(expected)).records()) == expected
