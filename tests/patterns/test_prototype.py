import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import datapro
from datapro.patterns.learning import paper_prototype
from datapro.patterns.prototype import Prototype
from datapro.patterns.spans import best_span
from datapro.patterns.symbols import typed_tokens
from datapro.records import cell_values
from tests.patterns.test_learner import NAMES

ADDRESSES = [
    "4676 Admiralty Way",
    "220 Lincoln Boulevard",
    "998 South Robertson Boulevard",
    *(f"{100 + 7 * at} {name} Boulevard" for at, name in enumerate(NAMES[:6])),
    *(f"{300 + 7 * at} {name} {other}" for at, (name, other) in enumerate(zip(NAMES[20:60], NAMES[60:], strict=False))),
]
VALUES = st.lists(
    st.sampled_from([*ADDRESSES[:9], "5 March 2024", "https://a.example/p/1", "/img/a.png", "yes"])
    | st.from_regex(r"\$[1-3]\.99", fullmatch=True)
    | st.from_regex(r"[A-Za-zé東1-9$,.<>()-]{0,5}[b-m1-9]( [a-zA-Z1-9]{1,4}){0,3}", fullmatch=True),
    min_size=1,
)


def learned(values):
    return datapro.learn([{"field": value} for value in values]).prototypes["field"]


def filled(template, count=80):
    chance = random.Random(0)
    return [
        template.format(n=n, day=n % 28 + 1, code=chance.choice(["TK", "TK", "GR", "OL"]), name=chance.choice(NAMES))
        for n in chance.sample(range(10, 999), count)
    ]


def titles(seed, count):
    chance = random.Random(seed)
    words = [*NAMES, "of", "the", "in", "and"] * 6 + ["1984", "II", "iPhone", "3D", "-", "&"]
    marks = ["{}"] * 40 + ['"{}"', "{}!", "{}?", "{} (2nd ed.)", "#{}", "{}...", "¿{}?"]
    return [chance.choice(marks).format(" ".join(chance.choices(words, k=chance.randint(1, 9)))) for _ in range(count)]


@pytest.mark.parametrize(
    ("template", "printed", "good", "bad"),
    [
        ("${n}.99", "<MONEY($N)> 100%", ["$1,299.00", "$5"], ["€5.99", "5.99", "Free", "$5.99 $4.99", "Save $5"]),
        ("{n}00 g", "<NUMBER(N g)> 100%", ["2.5 g"], ["2.5 kg", "g"]),
        ("{n}", "<NUMBER(N)> 100%", [7, 2.5, "1,200"], ["7 left", "seven"]),
        ("{day} March 2024", "<DATE(N Month YYYY)> 100%", ["1 June 2031"], ["2024-03-01", "Today", "32 March"]),
        ("https://a.example/p/{n}", "<URL(a.example/p/{text})> 100%", ["http://a.example/p/x"], ["/p/1", "#"]),
        ("https://a.example/{n}/x.jpg", "<URL(a.example/{path}.{image})> 100%", ["//a.example/y.png"], ["/y.png"]),
        ("{code}-{n}{n}", "<ALLCAPS - NUMBER> 100%", ["QX-1"], ["QX 1", "QX-1-B", "Ref: QX-1", "Blue-1"]),
        (
            "{name} {name} Tea (${n}.50, {n})",
            "<CAPS CAPS CAPS ( MONEY , NUMBER )> 100%",
            ["A B C ($1,200.00, 2)"],
            ["A B C (1, 2)"],
        ),
        (
            "{name} on {day} May 2024 in Old Town",
            "<CAPS LOWER DATE LOWER CAPS CAPS> 100%",
            ["Al on 2031-06-01 at New Quay"],
            ["Al on 2031 at New Quay"],
        ),
    ],
)
def test_a_templated_field_is_narrow(template, printed, good, bad):
    prototype = learned(filled(template))
    assert str(prototype).splitlines()[0] == f"form:   {printed}"
    assert [value for value in good if not prototype.matches(value)] == []
    assert [value for value in [*bad, "", None, []] if prototype.matches(value)] == []


@pytest.mark.parametrize("count", [20, 100, 1000])
def test_titles_are_wide_enough_for_unseen_titles(count):
    prototypes, unseen = [learned(titles(seed, count)) for seed in range(1, 6)], titles(0, 200)
    assert sum(prototype.matches(title) for prototype in prototypes for title in unseen) >= 950
    assert not any(prototype.matches(" ".join(unseen[:40])) for prototype in prototypes)


def test_an_exception_is_literal_and_opens_nothing_else():
    prototype = learned([*filled("${n}.99"), "Sold out"])
    assert prototype.matches("Sold out")
    assert not prototype.matches("Add to cart")


def test_every_item_of_a_list_must_match():
    prototype = learned([[price, "$1.00"] for price in filled("${n}.99")])
    assert prototype.matches(["$2.00", "$3.00"])
    assert not prototype.matches(["$2.00", "Sale"])


def test_the_check_counts_exactly_the_values_that_miss():
    profile = datapro.learn([{"code": code} for code in filled("{code}-{n}{n}")])
    run = [
        {"code": code} for code in [*filled("{code}-{n}", 50), *filled("{n}-{code}", 20), *filled("{code}-{n}-B", 20)]
    ]
    finding = next(finding for finding in profile.verify(run).findings if finding.code == "format_changed")
    assert finding.message.startswith("40 of 90 values do not match the prototype")
    missed = [at for at, row in enumerate(run) if not profile.prototypes["code"].matches(row["code"])]
    assert profile.offending_rows(finding, run) == missed == list(range(50, 90))


def test_drift_brings_in_a_form_that_stays_but_no_stray():
    profile = datapro.learn([{"price": price} for price in filled("${n}.99", 300)])
    for day in range(1, 9):
        prices = [*filled(f"${{n}}.{day}0", 273), *filled(f"From ${{n}}.{day}0", 26), "Oops"]
        assert profile.verify([{"price": price} for price in prices]).ok
        profile = profile.updated([{"price": price} for price in prices])
    assert profile.prototypes["price"].matches("From $3.00")
    assert not profile.prototypes["price"].matches("Oops")


def test_the_paper_s_addresses_start_with_number_caps_and_end_with_boulevard_or_caps():
    prototype = paper_prototype(dict.fromkeys(ADDRESSES, 1))
    assert {str(pattern)[:11] for pattern in prototype.start} == {"NUMBER CAPS"}
    assert {str(pattern).split()[-1] for pattern in prototype.end} == {"Boulevard", "CAPS"}
    assert prototype.matches("12 Ocean Avenue")


@pytest.mark.parametrize(
    ("values", "text", "found"),
    [
        (ADDRESSES, "visit us at 12 Ocean Avenue, or call", "12 Ocean Avenue"),
        (filled("${n}.99"), "Now $1,299.00 for 3 days", "$1,299.00"),
        (filled("{code}-{n}{n}"), "Ref: QX-12 (new)", "QX-12"),
        (filled("{n}"), "Page 3 of the list", None),
        (titles(0, 100), "Buy The Long Road now", None),
    ],
    ids=["address", "price", "code", "bare number", "title"],
)
def test_a_narrow_prototype_is_found_inside_other_text(values, text, found):
    span = best_span(learned(values), text)
    assert (span and text[slice(*span)]) == found


def test_dates_amounts_and_urls_are_single_tokens():
    tokens = typed_tokens("MP3 from 1.299,50 € on 5 May 2024 at https://a.example/1?b=2.")
    assert [(token.text, token.type.name) for token in tokens if token.type.name != "LOWER"] == [
        ("MP3", "ALPHANUM"),
        ("1.299,50 €", "MONEY"),
        ("5 May 2024", "DATE"),
        ("https://a.example/1?b=2", "URL"),
        (".", "PUNCT"),
    ]


def test_a_field_without_values_matches_nothing():
    prototype = datapro.learn([{"a": 1, "b": None}]).prototypes["b"]
    assert (prototype.matches("anything"), str(prototype)) == (False, "no values")


def test_a_marker_of_no_value_matches_where_good_runs_had_it():
    rows = [{"price": f"${n}.50", "was": f"${n}.90" if n % 3 else "N/A"} for n in range(10, 40)]
    profile = datapro.Profile.from_dict(datapro.learn(rows).to_dict())
    price, was = profile.prototypes.values()
    assert [price.matches("N/A"), was.matches("N/A"), was.matches("-"), was.matches("")] == [False, True, False, False]
    assert str(was) == "form:   <MONEY($N)> 100%\nblank:  N/A"
    assert profile.updated([*rows, {"price": "$9.50", "was": "-"}]).prototypes["was"].matches("-")


@given(VALUES, st.randoms())
def test_row_order_changes_nothing(values, chance):
    assert learned(chance.sample(values, len(values))) == learned(values)


@given(VALUES)
def test_every_example_matches_and_every_pattern_is_shown(values):
    prototype = learned(values)
    assert all(prototype.matches(value) for value in values if cell_values(value))
    assert all(f"<{pattern}>" in str(prototype) for pattern in prototype.start + prototype.end)
    assert sum(pattern.count for pattern in prototype.start) == prototype.examples


@given(VALUES)
def test_a_prototype_survives_json(values):
    prototype = learned(values)
    assert Prototype.from_dict(json.loads(json.dumps(prototype.to_dict()))) == prototype
