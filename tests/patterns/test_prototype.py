import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datapro.patterns import Prototype, TokenType, learn_prototype, tokenize
from tests.patterns.test_learner import NAMES

ADDRESSES = [
    "4676 Admiralty Way",
    "220 Lincoln Boulevard",
    "998 South Robertson Boulevard",
    *(f"{100 + 7 * at} {name} Boulevard" for at, name in enumerate(NAMES[:6])),
    *(f"{300 + 7 * at} {name} {other}" for at, (name, other) in enumerate(zip(NAMES[20:60], NAMES[60:], strict=False))),
]
TEXTS = st.lists(st.text(max_size=12) | st.sampled_from(ADDRESSES) | st.from_regex(r"\$[1-3]\.99", fullmatch=True))


def names(patterns):
    return [str(pattern) for pattern in patterns]


def test_street_addresses_start_with_number_caps_and_end_with_boulevard_or_caps():
    prototype = learn_prototype(ADDRESSES)
    assert {pattern.symbols[:2] for pattern in prototype.start} == {(TokenType.NUMBER, TokenType.CAPS)}
    assert all(pattern.significant for pattern in prototype.start)
    assert {name.split()[-1] for name in names(prototype.end)} == {"Boulevard", "CAPS"}
    assert (prototype.examples, prototype.min_tokens, prototype.max_tokens) == (49, 3, 4)
    assert prototype.matches("12 Ocean Avenue")
    assert not any(map(prototype.matches, ["Ocean Avenue", "12 Ocean 90292", "12 " + "Long " * 9 + "Way", ""]))


def test_spans_find_an_address_inside_other_text():
    text = "visit us at 12 Ocean Avenue, or call"
    tokens = tokenize(text)
    spans = learn_prototype(ADDRESSES).spans(tokens)
    assert [text[tokens[first].start : tokens[stop - 1].end] for first, stop in spans] == ["12 Ocean Avenue"]


@pytest.mark.parametrize(
    ("template", "outline"),
    [
        ("${n}.99", "$ NUMBER . NUMBER"),
        ("{n}00 g", "NUMBER g"),
        ("{code}-{n}{n}", "ALLCAPS - NUMBER"),
        ("Ref: {code}/{n}", "Ref : ALLCAPS / NUMBER"),
        ("{n}円", "NUMBER 円"),
        ("Цена {n} ₽", "Цена NUMBER ₽"),
    ],
)
def test_the_general_pattern_is_printed_before_chance_strings(template, outline):
    chance = random.Random(0)
    texts = [
        template.format(n=chance.choice("1112359"), code=chance.choice(["TK", "TK", "GR", "OL"])) for _ in range(80)
    ]
    start, end, tokens = str(learn_prototype(texts)).splitlines()
    assert start.startswith(f"start:  <{outline}> 100%")
    assert end.startswith(f"end:    <{outline}> 100%")
    assert tokens == f"tokens: {len(outline.split())}.0 ± 0.0"


def test_each_form_of_a_mixed_field_has_its_outline():
    prototype = learn_prototype([f"${n}" for n in range(70)] + ["Sold out"] * 29 + ["???"])
    assert prototype.shares(prototype.start_outlines) == "<$ NUMBER> 70%  <CAPS LOWER> 29%"


def test_no_examples_match_nothing():
    prototype = learn_prototype([None, "", []])
    assert not prototype.matches("anything")
    assert str(prototype).startswith("start:  none")


def test_list_items_and_counts_are_examples():
    assert learn_prototype([["a 1", "b 2"], "a 1"]) == learn_prototype({"a 1": 2, "b 2": 1})


@given(TEXTS, st.randoms())
def test_row_order_changes_nothing(texts, chance):
    assert learn_prototype(chance.sample(texts, len(texts))) == learn_prototype(texts)


@given(
    st.lists(
        st.sampled_from(ADDRESSES) | st.from_regex(r"[A-Za-zé東1-9$,.-]{1,6}( [a-zA-Z1-9]{1,4}){0,3}", fullmatch=True)
    )
)
def test_every_example_matches(texts):
    assert all(map(learn_prototype(texts).matches, texts))


@given(TEXTS)
def test_a_prototype_survives_json(texts):
    prototype = learn_prototype(texts)
    assert Prototype.from_dict(json.loads(json.dumps(prototype.to_dict()))) == prototype
