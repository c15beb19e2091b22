"""Floors on accuracy, on seeded sites of the project's own making, so that a loss shows without the corpus.

Each floor is a few cases below today's count. Raise it when the count rises. URL classes have theirs in `tests/urls`.
"""

from collections import Counter

import datapro
from benchmarks.repair_corpus import RIGHT, f1_of
from benchmarks.repair_made_up import made_up_problem
from benchmarks.verify_year import SIZES, Shop, live_through

SEEDS = range(1000, 1060)  # the ranker is fitted on lower ones


def is_right(wrapper, name, samples):
    cells = [[record.get(name) for record in wrapper.extract(sample.page())] for sample in samples]
    return f1_of(name, cells, samples) >= RIGHT


def test_the_check_catches_faults_in_drifting_shops_without_false_alarms():
    lives = [live_through(Shop(100 + n, size), 12, fault_every=12) for n, size in enumerate(SIZES)]
    caught = [is_caught for _, _, tried in lives for _, is_caught in tried]
    assert [alarms for alarms, _, _ in lives if alarms] == []
    assert len(caught) == 90
    assert sum(caught) >= 82


def test_repair_finds_fields_again_and_seldom_applies_a_wrong_one():
    counts = Counter()
    for problem in map(made_up_problem, SEEDS):
        examples = [(sample.page(), sample.records) for sample in problem.before]
        profile = datapro.learn([record for sample in problem.before for record in sample.records])
        result = datapro.repair(profile, [sample.page() for sample in problem.after], examples=examples)
        for name in result.fields:
            is_there = any(record[name] for sample in problem.after for record in sample.records)
            counts["there"] += is_there
            counts["found"] += is_there and is_right(result.proposal, name, problem.after)
            if name in result.wrapper.fields:
                counts[
                    "applied and right" if is_right(result.wrapper, name, problem.after) else "applied and wrong"
                ] += 1
    assert counts["there"] == 193
    assert counts["found"] >= 181, counts
    assert counts["applied and right"] >= 165, counts
    assert counts["applied and wrong"] <= 2, counts


def test_induced_rules_hold_on_other_pages_of_the_template():
    right = []
    for problem in map(made_up_problem, SEEDS):
        given, others = problem.before[:3], problem.before[3:]
        if others:
            wrapper = datapro.induce([(sample.page(), sample.records) for sample in given])
            right += [is_right(wrapper, name, others) for name in problem.fields]
    assert len(right) == 77
    assert sum(right) >= 74
