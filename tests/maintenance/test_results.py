"""What a user does with a repair: read it, store it, pick from it, and give it bad input."""

import json

import pytest
from hypothesis import given, settings

import datapro
from datapro import DataProError, Page, RepairResult, Wrapper
from tests.maintenance.shops import (
    NEW,
    OLD,
    detail_examples,
    details,
    list_examples,
    listing,
    only,
    page,
    repaired,
    statuses,
)
from tests.pages.soups import MARKUP

ROW = '<li class="good"><h3>{name}</h3><span class="price">{price}</span></li>'
CARD = '<li class="card"><b>{name}</b> <s>{was}</s> <i class="cost">{price}</i></li>'
EXAMPLES = list_examples(ROW, "name", "price")
PROFILE = datapro.learn(only(OLD, "name", "price"))
PAGE = listing(CARD, NEW)


@pytest.fixture(scope="module")
def result():
    return repaired(EXAMPLES, [PAGE])


def test_a_field_shows_its_rules_values_and_reasons(result):
    price = result.fields["price"]
    assert (price.status, price.old_rule, price.new_rule) == ("repaired", ".price", "i.cost")
    assert price.values == tuple(one["price"] for one in NEW[:5])
    assert price.reasons
    assert [one.rank for one in result.candidates["price"]][:2] == [1, 2]


def test_the_rule_for_rows_is_said_once(result):
    assert (result.old_rows, result.new_rows) == ("li.good", "li.card")
    assert str(result).count("li.card") == str(result.wrapper).count("li.card") == 1


def test_a_runner_up_can_be_picked_after_the_result_was_stored(result):
    stored = RepairResult.from_dict(json.loads(json.dumps(result.to_dict())))
    assert stored == result
    rank = next(one.rank for one in stored.candidates["price"] if one.values[0] == NEW[0]["was"])
    assert [row["price"] for row in stored.pick({"price": rank}).wrapper.extract(PAGE)] == [one["was"] for one in NEW]


@pytest.mark.parametrize(("ranks", "message"), [({"prize": 1}, "Did you mean 'price'"), ({"price": 99}, "Pick from 1")])
def test_a_wrong_pick_is_refused(result, ranks, message):
    with pytest.raises(DataProError, match=message):
        result.pick(ranks)


def test_the_result_can_be_limited_to_some_fields():
    assert statuses(repaired(EXAMPLES, [PAGE], fields=["price"])) == {"price": "repaired"}


def test_a_hand_written_rule_that_still_works_is_kept_as_written():
    rules = {"name": {"xpath": "./*[1]"}, "price": {"css": ".price"}}
    wrapper = Wrapper({"rows": "main li", "fields": rules})
    result = datapro.repair(PROFILE, [PAGE], wrapper=wrapper)
    assert statuses(result) == {"name": "kept", "price": "repaired"}
    assert result.wrapper.to_dict()["fields"]["name"] == rules["name"]
    assert wrapper == Wrapper({"rows": "main li", "fields": rules})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"new_pages": []}, "no pages"),
        ({"new_pages": ["<p>text</p>"]}, r"datapro.Page\(source\)"),
        ({"profile": OLD}, "datapro.learn"),
        ({"fields": ["prize"]}, "Did you mean 'price'"),
        ({"wrapper": {"fields": {"name": "b"}}}, "takes a Wrapper"),
        ({"examples": [PAGE]}, "pair of a Page and its records"),
    ],
)
def test_bad_input_is_refused_with_a_way_out(arguments, message):
    with pytest.raises(DataProError, match=message):
        datapro.repair(**{"profile": PROFILE, "new_pages": [PAGE]} | arguments)


def test_page_text_never_becomes_code_in_a_rule():
    design = """<li class='x"],body'><b id='a) or (1'>{name}</b> <p>Cost (*"]: {price}</p></li>"""
    new = listing(design, NEW)
    proposal = repaired(EXAMPLES, [new]).proposal
    assert Wrapper.from_dict(proposal.to_dict()).extract(new) == only(NEW, "name", "price")


@settings(max_examples=40)
@given(MARKUP)
def test_any_markup_gives_a_result_that_can_be_stored_and_run(source):
    result = datapro.repair(PROFILE, [Page(source)])
    assert RepairResult.from_dict(result.to_dict()).proposal.extract(Page(source)) == result.proposal.extract(
        Page(source)
    )
    assert not result.complete


def test_a_field_may_be_missing_from_the_first_old_page():
    design = "<h1>{name}</h1><dl><dt>Maker</dt><dd>{maker}</dd></dl>"
    examples = detail_examples(design, "name", "maker", goods=OLD[:4])
    examples[0] = (page(f"<h1>{OLD[0]['name']}</h1>"), [{"name": OLD[0]["name"], "maker": None}])
    assert statuses(repaired(examples, details(design, NEW), "pages")) == {"name": "kept", "maker": "kept"}


def test_two_dates_that_nothing_tells_apart_are_unsure_and_can_be_swapped():
    def dated(goods, first):
        return [
            one | {"a": f"2024-03-{first + n % 9:02}", "b": f"2024-03-{first + 9 + n % 9:02}"}
            for n, one in enumerate(goods)
        ]

    old, new = dated(OLD, 1), dated(NEW, 10)
    design = '<li><h3>{name}</h3><i class="posted">{a}</i> <i class="closes">{b}</i></li>'
    records = [{"name": one["name"], "posted": one["a"], "closes": one["b"]} for one in old]
    shown = listing("<li><b>{name}</b> <span>{a}</span> <span>{b}</span></li>", new)
    result = repaired([(listing(design, old), records)], [shown])
    assert {result.fields[name].status for name in ("posted", "closes")} == {"unsure"}
    for name in ("posted", "closes"):
        assert {one.values[0] for one in result.candidates[name][:2]} == {new[0]["a"], new[0]["b"]}
