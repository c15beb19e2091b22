"""Logs, rhythms, and faults that creep in."""

import math
from datetime import timedelta
from functools import cache
from random import Random

import pytest

import datapro
from tests.verification.test_fitting_faults import MONDAY, items, run_on

HALLS = [f"hall {number}" for number in range(6)]


@cache
def readings(day):
    """The free places in each hall, every twenty minutes."""

    def free(hall, step):
        crowd = Random(day * 100 + hall).uniform(0.3, 0.7) * max(0, math.sin(step / 14 - 1.2))
        return int(40 * 2.1 ** (hall * 5 % 6) * (1 - crowd)) - Random(day * 9999 + hall * 99 + step).randrange(6)

    times = (MONDAY + timedelta(days=day, minutes=20 * step) for step in range(72))
    return [
        {"time": f"{at:%Y-%m-%d %H:%M}"} | {name: free(hall, step) for hall, name in enumerate(HALLS)}
        for step, at in enumerate(times)
    ]


def showing(day, halls, value, steps=range(72)):
    return [row | dict.fromkeys(halls, value) if step in steps else row for step, row in enumerate(readings(day))]


def learned(*runs):
    return datapro.learn_runs([run_on(day, rows) for day, rows in enumerate(runs)], key="time", mode="incremental")


def told(profile, run):
    verdict = profile.verify(run)
    return verdict.status, [finding.code for finding in verdict.findings if finding.severity != "info"]


@pytest.fixture(scope="module")
def log():
    return learned(*map(readings, range(5)))


@pytest.mark.parametrize("value", [0, 33])
def test_a_gauge_may_rest_and_is_warned_of_once(log, value):
    rests = run_on(5, showing(5, HALLS[:1], value))
    assert told(log, rests) == ("pass", ["stuck_value"])
    assert told(log.updated(rests), run_on(6, showing(6, HALLS[4:], 0))) == ("pass", [])


@pytest.mark.parametrize("value", ["closed", None])
def test_what_one_gauge_was_accepted_to_show_the_others_may(log, value):
    sunday = run_on(6, showing(6, HALLS[:1], value))
    assert log.verify(sunday).failed_fields == HALLS[:1]
    accepted = datapro.Profile.from_dict(log.accepted(sunday).to_dict())
    for rows in (readings(7), showing(7, HALLS[1:3], value), showing(7, HALLS[3:], value, range(20, 40))):
        verdict = accepted.verify(run_on(7, rows))
        assert (verdict.status, verdict.suspect_rows) == ("pass", [])
    assert "log_stopped" in told(accepted, run_on(7, showing(7, HALLS, value)))[1]


def test_a_log_with_states_takes_a_new_one_but_no_stray_word():
    profile = learned(*(showing(day, HALLS[:1], "closed", range(50)) for day in range(5)))
    assert 'or:     "closed"' in str(profile)
    assert profile.verify(showing(5, HALLS[1:2], "More", [7])).suspect_rows == [7]
    full = run_on(5, showing(5, HALLS[1:2], "full", range(30)))
    assert told(profile, full) == ("pass", ["new_state"])
    assert told(profile.updated(full), run_on(6, showing(6, HALLS[2:3], "full", [7]))) == ("pass", [])


def test_a_log_that_stands_still_fails(log):
    frozen = [readings(5)[0] | {"time": row["time"]} for row in readings(5)]
    assert log.verify(run_on(5, frozen)).summary == "Failed: log stopped (72 rows checked)."


def test_numbers_that_have_moved_a_field_to_the_right_fail(log):
    def shifted(row):
        return {"time": row["time"]} | dict(zip([*HALLS, ""], [38, *map(row.get, HALLS)], strict=True))

    rows = [*readings(5)[:48], *map(shifted, readings(5)[48:])]
    (finding,) = (one for one in log.verify(run_on(5, rows)).findings if one.code == "rows_shifted")
    assert (finding.severity, log.offending_rows(finding, rows)) == ("critical", list(range(48, 72)))
    assert log.verify(run_on(5, [row | {"hall 6": 300 + n} for n, row in enumerate(readings(5))])).ok


def test_a_feed_that_runs_like_a_clock_fails_without_half_its_rows_unless_the_run_is_early(log):
    assert log.verify(run_on(5, readings(5)[:30])).summary == "Failed: row count (30 rows checked)."
    assert log.verify(run_on(4.4, readings(5)[:30])).ok


@pytest.mark.parametrize("change", [lambda _: 0, lambda weight: weight // 4], ids=["rest", "level"])
def test_a_sundays_values_on_a_tuesday_are_noticed(change):
    def rows_of(day, *, as_on_sunday):
        return [
            {"code": f"S-{day}-{n}", "weight": change(row["weight"]) if as_on_sunday else row["weight"]}
            for n, row in enumerate(items(day, 40))
        ]

    profile = datapro.learn_runs([run_on(day, rows_of(day, as_on_sunday=day % 7 == 6)) for day in range(28)])
    assert told(profile, run_on(29, rows_of(29, as_on_sunday=True))) == ("pass", ["off_rhythm"])
    assert told(profile, run_on(29, rows_of(29, as_on_sunday=False))) == ("pass", [])
    assert told(profile, run_on(34, rows_of(34, as_on_sunday=True))) == ("pass", [])


def spoiling(field, value):
    def rows_of(step):
        rows = [{name: row[name] for name in ("url", "title", "price")} for row in items(200 * step, 200)]
        return [row | {field: value} if at < step else row for at, row in enumerate(rows)]

    return rows_of


CREEPING = {
    "blanks": (spoiling("title", None), 14),
    "one text": (spoiling("title", "Add To Basket"), 16),
    "fewer rows": (lambda step: spoiling("title", "")(0)[: 200 - 3 * step], 17),
}


@pytest.mark.parametrize(("rows_of", "last"), CREEPING.values(), ids=CREEPING)
def test_a_creeping_fault_is_warned_of_and_then_fails_and_once_accepted_does_not_fail_again(rows_of, last):
    profile, warned = datapro.learn_runs([rows_of(0)] * 5), []
    for step in range(1, last):
        status, codes = told(profile, rows_of(step))
        assert status == "pass", step
        profile, warned = profile.updated(rows_of(step)), warned + codes
    assert warned
    assert not profile.verify(rows_of(last)).ok
    assert profile.accepted(rows_of(last)).verify(rows_of(last + 1)).ok
