"""A user's own selectors and examples, and the proof that they go through."""

import json
from functools import cache

import pytest

import datapro
from datapro import DataProError, Page, RepairResult, Wrapper
from datapro.maintenance.steer import Steering, steer
from datapro.wrappers.induction.examples import read_examples
from tests.maintenance.shops import NEW, OLD, details, extracted, list_examples, listing, only, repaired

FIELDS = ("ref", "name", "price", "maker", "image")
PROFILE = datapro.learn(only(OLD, *FIELDS), key="ref")
CARD = (
    '<li><img src="{path}"><h3>{name}</h3><p>Ref: {ref}</p><div>{offer}</div><small>{club}</small>'
    "<dl><dt>Maker<dd>{maker}<dt>Seller<dd>{seller}</dl></li>"
)


def shown(goods):
    """Every third is on sale, with its price in another tag."""
    return [
        one
        | {
            "path": one["image"].removeprefix("https://shop.example"),
            "offer": ("<b>{price}</b>" if n % 3 else "<s>{was}</s> <em>{price}</em>").format(**one),
            "club": f"${float(one['price'][1:]) * 0.7:.2f}",
            "seller": OLD[(n + 5) % len(OLD)]["maker"],
        }
        for n, one in enumerate(goods)
    ]


PAGE = listing(CARD, shown(OLD))


@cache
def searched():
    return datapro.repair(PROFILE, [PAGE])


def steered(profile=PROFILE, rules=None, values=None):
    """As `repair` with these arguments, without searching again for each."""
    steering = Steering.of_arguments(rules or {}, values or {})
    result = steer(searched(), steering, profile, [PAGE], read_examples(()), None)
    return result, result.proposal.extract(PAGE)


@pytest.mark.parametrize(
    ("field", "steering"),
    [
        ("price", {"rules": {"price": "em, b"}}),
        ("price", {"rules": {"price": ["em", "b"]}}),
        ("image", {"rules": {"image": "img"}}),
        ("image", {"rules": {"image": ".//img/@src"}}),
        ("ref", {"rules": {"ref": "p"}}),
        ("maker", {"rules": {"maker": {"label": "Maker"}}}),
        ("maker", {"values": {"maker": OLD[2]["maker"]}}),
        ("image", {"values": {"image": "/p/101.jpg"}}),
        ("price", {"values": {"price": {one["ref"]: one["price"] for one in OLD[:2]}}}),
    ],
)
def test_a_selector_or_an_example_gives_the_field_as_it_was_written(field, steering):
    result, rows = steered(**steering)
    assert (result.fields[field].status, result.fields[field].rank) == ("repaired", None)
    assert only(rows, field) == only(OLD, field)
    assert RepairResult.from_dict(json.loads(json.dumps(result.to_dict()))) == result


@pytest.mark.parametrize("steering", [{"rules": {"price": "b"}}, {"values": {"price": "11,50"}}])
def test_numbers_stay_numbers(steering):
    goods = [{"name": one["name"], "price": 10.5 + n} for n, one in enumerate(OLD)]
    page = listing(
        "<li><h3>{name}</h3><b>{price} €</b></li>",
        [g | {"price": f"{g['price']:.2f}".replace(".", ",")} for g in goods],
    )
    wrapper = Wrapper({"rows": "li", "fields": {"name": "h3", "price": {"css": ".price", "convert": "number"}}})
    assert datapro.repair(datapro.learn(goods), [page], wrapper=wrapper, **steering).wrapper.extract(page) == goods


@pytest.mark.parametrize("steering", [{"rules": {"tags": "i"}}, {"values": {"tags": "Birchway"}}])
def test_a_list_stays_a_list(steering):
    goods = [{"name": one["name"], "tags": [one["maker"], one["name"].split()[1]]} for one in OLD]
    page = listing("<li><h3>{name}</h3><p><i>{tags[0]}</i> <i>{tags[1]}</i></p></li>", goods)
    assert datapro.repair(datapro.learn(goods), [page], **steering).proposal.extract(page) == goods


def test_an_example_is_found_on_pages_of_one_record_and_in_json():
    profile, records = datapro.learn(only(OLD, "name", "price")), only(NEW, "name", "price")
    pages = details("<h1>{name}</h1><p class=a>{was}</p><p class=b>{price}</p>", NEW)
    for given in (pages, [Page(json.dumps({"goods": NEW}))]):
        result = datapro.repair(profile, given, values={"price": {NEW[7]["name"]: NEW[7]["price"]}})
        assert extracted(result.proposal, given) == records


@pytest.mark.parametrize(
    ("steering", "told"),
    [
        ({"rules": {"price": "b["}}, "is invalid.*not a valid CSS"),
        ({"rules": {"price": {"lable": "x"}}}, "is invalid.*Did you mean 'label'"),
        ({"rules": {"prize": "b"}}, "Did you mean 'price'"),
        ({"rules": {"price": ".none"}}, "matches nothing"),
        ({"rules": {"price": "main b"}}, "matches nothing.*start from the row"),
        ({"rules": {"price": "b"}}, "fails the proof.*blank"),
        ({"rules": {"price": "h3"}}, "fails the proof"),
        ({"rules": {"price": "div > :first-child"}}, "fails the proof"),
        ({"rules": {"image": "h3"}}, "fails the proof"),
        ({"rules": {"maker": {"label": "Seller"}}}, "fails the proof.*known items"),
        ({"rules": {"price": "b"}, "values": {"price": "$1"}}, "both a rule and an example"),
        ({"rules": ["b"]}, "take a mapping"),
        ({"values": {"price": ""}}, "blank"),
        ({"values": {"price": "$1234"}}, "matches nothing.*none of the rows"),
        ({"values": {"price": {"nobody": "$12"}}}, "no item is known as"),
        ({"values": {"price": {OLD[1]["ref"]: "$1234"}}}, "no rule reads"),
    ],
)
def test_a_refusal_says_why(steering, told):
    with pytest.raises(DataProError, match=told):
        steered(**steering)


def test_a_rule_is_refused_on_one_page_and_not_tried_on_a_blocked_one():
    profile, rules = datapro.learn(only(OLD, "name", "price")), {"price": "h2"}
    with pytest.raises(DataProError, match="fails the proof"):
        datapro.repair(profile, details("<h1>{name}</h1><h2>{maker}</h2><b>{price}</b>", NEW[:1]), rules=rules)
    blocked = datapro.repair(profile, [Page("<title>Just a moment...</title>Verify you are human")], rules=rules)
    assert (blocked.diagnosis.kind, blocked.proposal.fields) == ("blocked", ())


def test_amounts_that_all_fall_are_unsure_until_a_good_run_shows_that_they_stand_still():
    assert steered(rules={"price": "small"})[0].fields["price"].status == "unsure"
    with pytest.raises(DataProError, match="would not keep their value"):
        steered(profile=PROFILE.updated(only([*OLD[1:], NEW[0]], *FIELDS)), rules={"price": "small"})


def test_known_items_vouch_for_a_new_notation():
    page = listing("<li><p>{ref}</p><b>{euros} €</b></li>", [one | {"euros": one["price"][1:]} for one in OLD])
    result = datapro.repair(datapro.learn(only(OLD, "ref", "price")), [page], rules={"price": "b"})
    assert result.fields["price"].status == "repaired"


def test_an_example_that_two_places_give_is_unsure():
    goods = [one | {"was": other["price"]} for one, other in zip(NEW, [NEW[0], *OLD], strict=False)]
    page = listing("<li><h3>{name}</h3><b>{price}</b> <i>{was}</i></li>", goods)
    result = datapro.repair(
        datapro.learn(only(OLD, "name", "price")), [page], values={"price": {NEW[0]["name"]: NEW[0]["price"]}}
    )
    assert result.fields["price"].status == "unsure"
    assert "gives the example too" in result.fields["price"].reasons[0]


@pytest.mark.parametrize(("knowing", "is_inferred"), [("pages", True), ("pages and wrapper", False), ("", False)])
def test_an_inferred_old_rule_is_marked(knowing, is_inferred):
    examples = list_examples('<li><h3>{name}</h3><i class="price">{price}</i></li>', "name", "price")
    result = repaired(examples, [listing("<li><h3>{name}</h3><b>{price}</b></li>", NEW)], knowing)
    stored = RepairResult.from_dict(result.to_dict())
    assert (stored.old_is_inferred, "price (inferred)" in str(stored)) == (is_inferred, is_inferred)


@pytest.mark.parametrize(
    ("rules", "doubt"), [({"price": "b"}, "several amounts in 5 of 10 rows"), ({"image": "img"}, "prototype")]
)
def test_without_known_items_a_second_amount_or_a_new_notation_is_unsure(rules, doubt):
    goods = [one | {"before": f"<b>{one['was']}</b>" * (n % 2)} for n, one in enumerate(NEW)]
    page = listing('<li><h3>{name}</h3>{before} <b>{price}</b><img src="//cdn.example/a/b/{ref}.png?w=2"></li>', goods)
    field = datapro.repair(datapro.learn(only(OLD, "name", *rules)), [page], rules=rules).fields[next(iter(rules))]
    assert (field.status, doubt in field.reasons[0]) == ("unsure", True), field.reasons
