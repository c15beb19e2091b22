"""Lists that were joined with commas, against a baseline of lists."""

import random

import pytest

import datapro
from datapro_expectations.checkpoints import run_checkpoint

_WORDS = ["amber", "smoky", "floral", "malty", "brisk", "sweet", "grassy", "nutty", "woody", "mellow"]
LISTS = {
    "words": lambda draw: draw.sample(_WORDS, draw.randint(1, 4)),
    "one amount": lambda draw: [f"${draw.randint(500, 3000):,}.00"],
    "amounts": lambda draw: [f"${draw.randint(500, 3000):,}" for _ in range(3)],
    "decimal commas": lambda draw: [f"€{draw.randint(5, 30)},{draw.randint(10, 99)}" for _ in range(2)],
    "sizes": lambda draw: [str(size) for size in sorted(draw.sample(range(100, 200), 3))],
    "names": lambda draw: [", ".join(draw.sample(_WORDS, 2)).title() for _ in range(draw.randint(1, 3))],
    "padded": lambda draw: [f"\n  {word}\n" for word in draw.sample(_WORDS, 3)],
    "spaced": lambda draw: [f" {word}" for word in draw.sample(_WORDS, 3)],
    "commas of both kinds": lambda draw: [f"https://cdn.example/w_{draw.randint(1, 999)},h_90/a.jpg" for _ in range(2)],
}


def items(kind, numbers):
    return [{"sku": [f"TX-{1000 + n}"], "listed": LISTS[kind](random.Random(n))} for n in numbers]


def as_feed(rows):
    return [{name: ",".join(cell) for name, cell in row.items()} for row in rows]


@pytest.mark.parametrize("kind", LISTS)
def test_a_feed_passes_and_teaches_lists(kind):
    profile = datapro.learn(items(kind, range(100)), key="sku")
    feed = as_feed(items(kind, range(10, 110)))
    assert profile.verify(feed).summary == "Passed: 100 rows checked."
    assert profile.updated(feed).verify(items(kind, range(20, 120))).summary == "Passed: 100 rows checked."


def test_faults_in_a_feed_are_still_found_and_gx_agrees():
    profile, rows = datapro.learn(items("words", range(100)), key="sku"), items("words", range(10, 110))
    shrunk = as_feed([row | {"listed": row["listed"][:1]} for row in rows])
    assert profile.verify(shrunk).failed_fields == ["listed"]
    for feed in (as_feed(rows), shrunk):
        assert (
            run_checkpoint(profile, datapro.Run(feed), name="teas", tuning={})[0].summary
            == profile.verify(feed).summary
        )
