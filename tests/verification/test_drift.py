"""What several runs teach, and how the baseline follows drift without following a fault."""

from datetime import UTC, datetime

import pytest

import datapro
from benchmarks.verify_year import Shop, live_through
from datapro.verification.backtest import backtest, unlike_runs
from datapro.verification.profile import NothingToLearn
from tests.verification.shop import changed, faults, products, severities


def run(seed, size=100):
    return [{name: row[name] for name in ("sku", "title", "price", "stock")} for row in products(size, seed=seed)]


def blank(rows, share):
    return changed(rows, "price", lambda row: None, share)


def test_a_share_may_vary_as_much_as_it_did():
    steady = datapro.learn_runs([blank(run(seed), 0.1) for seed in range(8)])
    erratic = datapro.learn_runs([blank(run(seed), share) for seed, share in enumerate([0, 0, 0.5, 0, 0.3, 0, 0, 0])])
    assert steady.verify(blank(run(20), 0.6)).failed_fields == ["price"]
    assert erratic.verify(blank(run(20), 0.6)).ok


def test_a_set_of_labels_is_closed_only_after_several_runs():
    rows = [
        row | {"stock": {"In stock": "Our pick", "Sold out": "Top rated"}.get(row["stock"], "Gift idea")}
        for row in run(9)
    ]
    assert severities(datapro.learn(run(0)).verify(rows)) == {"new_values": "warning"}
    assert faults(datapro.learn_runs(map(run, range(4))).verify(rows)) == {("stock", "new_values")}


@pytest.mark.parametrize(
    ("field", "change"),
    [
        ("price", lambda row: None),
        ("price", lambda row: row["price"][1:]),
        ("title", lambda row: row["title"] + "<br>"),
    ],
)
def test_a_fault_that_creeps_in_is_caught_against_the_accepted_baseline(field, change):
    verdicts = backtest([changed(run(day), field, change, share=day / 50) for day in range(20)])
    assert verdicts[0].ok
    first = next(verdict for verdict in verdicts if not verdict.ok)
    assert first.failed_fields == [field]
    assert "crept in" in first.findings[0].message or verdicts[1].suspect_rows  # those were never learned from
    assert not verdicts[-1].ok


def test_a_warning_against_the_latest_runs_does_not_hide_a_fault_against_the_accepted_ones():
    def dashed(day):
        return changed(run(day), "price", lambda row: "-", share=0.02)

    profile = datapro.learn(run(0)).updated(dashed(1))
    assert faults(profile.verify(changed(run(2), "price", lambda row: "-", share=0.5))) == {("price", "blank_values")}


def test_rows_that_are_lost_a_few_at_a_time_are_caught():
    verdicts = backtest([run(day, round(100 * 0.93**day)) for day in range(13)])
    assert verdicts[0].ok
    assert faults(verdicts[-1]) == {(None, "row_count")}


def test_slow_inflation_is_followed():
    def priced(day):
        return changed(run(day, 40), "price", lambda row: f"${float(row['price'][1:]) * 1.08**day:.2f}")

    assert all(backtest(map(priced, range(15))))


@pytest.mark.parametrize(
    ("field", "change"),
    [
        ("price", lambda row: None),
        ("price", lambda row: "Add to basket"),
        ("price", lambda row: "$0.00"),
        ("price", lambda row: row["price"].replace(".", "00.")),
        ("title", lambda row: f"<b>{row['title']}</b>"),
        ("title", lambda row: row["price"]),
        ("sku", lambda row: row["title"]),
    ],
)
def test_a_few_bad_rows_in_training_do_not_become_normal(field, change):
    profile = datapro.learn(changed(run(0), field, change, share=0.03))
    assert profile.verify(run(1)).ok
    assert profile.verify(changed(run(1), field, change, share=0.03)).ok
    assert profile.verify(changed(run(1), field, change, share=0.6)).failed_fields == [field]


def test_checking_and_updating_leave_a_profile_as_it_was():
    profile = datapro.learn(run(0))
    before = profile.to_dict()
    profile.verify(run(1))
    assert profile.updated(run(1)).to_dict() != before
    assert profile.to_dict() == before


def test_a_field_that_was_always_blank_is_learned_when_it_fills():
    profile = datapro.learn(blank(run(0), 1))
    assert severities(profile.verify(run(1))) == {"new_field": "info"}
    assert profile.updated(run(1)).verify(changed(run(2), "price", lambda row: row["title"])).failed_fields == ["price"]


def test_runs_are_learned_in_order_of_time():
    runs = [datapro.Run(run(day, 20), at=datetime(2025, 1, day, tzinfo=UTC)) for day in (1, 2, 3)]
    assert datapro.learn_runs(runs[::-1]).to_dict() == datapro.learn_runs(runs).to_dict()


def test_a_backtest_learns_nothing_from_a_failed_run():
    verdicts = backtest([run(0), run(1), blank(run(2), 1), blank(run(3), 1), run(4)])
    assert [verdict.status for verdict in verdicts] == ["pass", "fail", "fail", "pass"]
    with pytest.raises(NothingToLearn, match="one to check"):
        backtest([run(0)])


def test_two_broken_runs_do_not_vouch_for_each_other():
    runs = [run(0), blank(run(1), 1), run(2), blank(run(3), 1), run(4), run(5)]
    assert {at: verdict.failed_fields for at, verdict in unlike_runs(runs).items()} == {1: ["price"], 3: ["price"]}
    assert unlike_runs(runs[:2]) == {}


def test_three_weeks_of_drifting_content_raise_no_alarm_and_hide_no_fault():
    alarms, _, caught = live_through(Shop(3, "wandering"), 21, fault_every=100)
    assert alarms == {}
    assert [name for name, is_caught in caught if not is_caught] == []
