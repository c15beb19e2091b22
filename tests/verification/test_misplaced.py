"""Values of the right format in the wrong row or field."""

import json
import random
from datetime import date, timedelta

import pytest

import datapro
from datapro.verification.backtest import backtest
from tests.verification.shop import FIRST_NAMES, LAST_NAMES, QUALITIES, THINGS, faults, severities


def listing(number):
    chance = random.Random(number)
    posted, beds = date(2025, 1, 1) + timedelta(days=number // 4), chance.randint(1, 5)
    return {
        "ref": f"P-{1000 + number}",
        "title": f"{chance.choice(QUALITIES)} {chance.choice(THINGS)} {chance.choice(['Court', 'House', 'Lane'])}",
        "agent": f"{chance.choice(FIRST_NAMES)} Homes",
        "owner": f"{chance.choice(LAST_NAMES)} Trust",
        "price": f"£{chance.randrange(200, 900) * 500:,}",
        "fee": f"£{chance.randrange(5, 12)}.99",
        "beds": beds,
        "baths": chance.randint(1, beds),
        "posted": posted,
        "closes": posted + timedelta(days=chance.randint(10, 40)),
    }


def run(day):
    """The newest first, with five new items a day."""
    numbers = range(5 * day + 80, 5 * day, -1)
    return [listing(number) | {"rank": f"#{at}"} for at, number in enumerate(numbers, 1)]


@pytest.fixture(scope="module")
def profile():
    learned = datapro.learn_runs(map(run, range(3)), key="ref")
    return datapro.Profile.from_dict(json.loads(json.dumps(learned.to_dict())))


def out_of_step(rows, field, start=0):
    return [row | {field: rows[at - 1][field]} if at >= start else row for at, row in enumerate(rows)]


def swapped(rows, one, other, stop=None):
    return [row | {one: row[other], other: row[one]} for row in rows[:stop]] + rows[len(rows[:stop]) :]


@pytest.mark.parametrize("field", ["title", "price"])
@pytest.mark.parametrize("start", [0, 45])
def test_rows_out_of_step_fail_in_any_order(profile, field, start):
    rows = out_of_step(run(3), field, start)
    verdict = profile.verify(rows)
    assert faults(verdict) == {(field, "rows_misaligned")}
    assert profile.verify(random.Random(0).sample(rows, len(rows))) == verdict
    offenders = profile.offending_rows(verdict.findings[0], rows)
    assert len(offenders) > 30
    assert min(offenders) >= start


def test_labels_out_of_step_are_a_warning(profile):
    assert severities(profile.verify(out_of_step(run(3), "agent"))) == {"rows_misaligned": "warning"}


def test_one_learned_run_is_enough_and_an_ignored_field_is_left_alone():
    profile, rows = datapro.learn(run(0), key="ref"), out_of_step(run(1), "price")
    assert profile.verify(rows).failed_fields == ["price"]
    assert profile.verify(rows, ignore=["price"]).ok


def test_two_fields_swapped_on_one_page_fail(profile):
    verdict = profile.verify(swapped(run(3), "agent", "owner", stop=20))
    assert faults(verdict) == {("agent", "field_swapped"), ("owner", "field_swapped")}


@pytest.mark.parametrize(("one", "other"), [("posted", "closes"), ("beds", "baths")])
def test_ordered_fields_that_turn_round_fail_without_a_key(one, other):
    verdict = datapro.learn(run(0)).verify(swapped(run(1), one, other))
    assert faults(verdict) == {(one, "field_swapped"), (other, "field_swapped")}


def test_new_items_and_moving_ranks_raise_nothing():
    assert [verdict.findings for verdict in backtest(map(run, range(6)), key="ref")] == [()] * 5


@pytest.mark.parametrize(
    "change",
    [
        lambda row, chance: {"price": f"£{int(row['price'][1:].replace(',', '')) - 500:,}"},
        lambda row, chance: {"price": f"£{chance.randrange(200, 900) * 500:,}"},
        lambda row, chance: {"fee": f"£{chance.randrange(5, 12)}.99"},
        lambda row, chance: {"closes": row["closes"] + timedelta(days=1)},
        lambda row, chance: {"posted": row["posted"] + timedelta(days=60)},
        lambda row, chance: {"beds": chance.randint(1, 5)},
    ],
)
def test_items_may_change_their_own_values(profile, change):
    chance = random.Random(0)
    verdict = profile.verify([row | change(row, chance) for row in run(3)])
    assert (verdict.status, verdict.suspect_rows) == ("pass", [])


def test_a_key_that_is_a_place_in_the_list_names_no_item():
    assert all(backtest(map(run, range(3)), key="rank"))


def test_a_field_whose_values_always_rotate_is_learned_to():
    def rotated(day):
        rows = run(day)
        titles = random.Random(day).sample([row["title"] for row in rows], len(rows))
        return [row | {"title": title} for row, title in zip(rows, titles, strict=True)]

    assert all(backtest(map(rotated, range(4)), key="ref", learn_from=2))
