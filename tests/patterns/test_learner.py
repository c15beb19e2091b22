"""The DataPro algorithm on the worked examples of Lerman and Minton."""

from collections import Counter
from itertools import product

import pytest
from scipy.stats import norm

from datapro.patterns.learner import is_significant, learn_patterns
from datapro.patterns.tokens import token_texts

NAMES = ["".join(letters).capitalize() for letters in product("bcdfglmnprst", "aeiou", ["ton", "ley", "ford"])]
# Other words keep CAPS from being the type of every token, when it could never be significant.
FILLER = [f"{name.lower()} {number} " * 5 for number, name in enumerate(NAMES[60:120])]


def patterns(texts, **options):
    sequences = Counter(tuple(token_texts(text)) for text in texts)
    return {str(pattern): pattern.count for pattern in learn_patterns(sequences, **options)}


def starting_with_new(texts):
    return {pattern: count for pattern, count in patterns(texts + FILLER).items() if pattern.startswith("New")}


CITIES = ["New Haven"] * 10 + ["New York"] * 12


def test_new_caps_is_pruned_when_new_haven_and_new_york_explain_it():
    assert starting_with_new([*CITIES, "New Paltz", "New Bern"]) == {"New Haven": 10, "New York": 12}


def test_new_caps_is_kept_with_significantly_more_than_their_22_examples():
    cities = CITIES + [f"New {name}" for name in NAMES[:60]]
    assert starting_with_new(cities) == {"New Haven": 10, "New York": 12, "New CAPS": 60}


def test_new_alone_is_kept_only_for_examples_that_no_longer_pattern_explains():
    assert "New" not in starting_with_new(CITIES)
    assert starting_with_new(CITIES + ["New"] * 40) == {"New Haven": 10, "New York": 12, "New": 40}


def test_a_string_is_a_type_only_from_k_examples_on():
    texts = ["Acme 1", "Acme 2", "Acme 3", "Acme 4", *FILLER]
    assert any("Acme" in pattern for pattern in patterns(texts, literal_threshold=4))
    assert not any("Acme" in pattern for pattern in patterns(texts, literal_threshold=5))


def test_a_string_repeated_in_one_example_is_not_a_type():
    assert not any("ha" in pattern.split() for pattern in patterns(["ha ha ha ha ha", *FILLER]))


def test_one_occurrence_of_a_rare_event_is_not_significant():
    assert not is_significant(1, 10, 0.0001)
    assert is_significant(2, 10, 0.0001)


@pytest.mark.parametrize(("trials", "probability", "alpha"), [(100, 0.3, 0.05), (40, 0.5, 0.001), (1000, 0.01, 0.1)])
def test_significance_is_the_normal_tail_of_the_count_less_one(trials, probability, alpha):
    tail = norm(trials * probability, (trials * probability * (1 - probability)) ** 0.5).sf
    counts = range(trials + 1)
    assert [is_significant(n, trials, probability, alpha) for n in counts] == list(
        tail([n - 1 for n in counts]) < alpha
    )


def test_a_type_that_every_token_has_is_no_pattern():
    assert patterns(map(str, range(100))) == {}
