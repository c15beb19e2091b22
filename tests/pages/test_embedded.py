import json

import pytest

from datapro.pages.embedded import assignments, parse_json
from datapro.pages.json_ld import things_by_type


@pytest.mark.parametrize(
    ("script", "value"),
    [
        ('window.__STATE__ = {"a": 1};', {"a": 1}),
        ('window["__STATE__"] = [1, 2]', [1, 2]),
        (
            "var __STATE__={a:'it\\'s',b:[1,2,],/* c */ d:!0, // e\n f:undefined};",
            {"a": "it's", "b": [1, 2], "d": True, "f": None},
        ),
        ('__STATE__ = JSON.parse("{\\"a\\": \\"\\u00e9\\"}")', {"a": "é"}),
        ("let x = {f: function () { return 1 }}; const __STATE__ = {1: .5}", {"1": 0.5}),
        ("__STATE__ = {a: '\\ud83c\\udf75'}", {"a": "🍵"}),
        (
            "__STATE__ = {a: void 0, b: new Date(0), c: new Set([1n])}",
            {"a": None, "b": "1970-01-01T00:00:00.000Z", "c": [1]},
        ),
        ("__STATE__ = [(function(a,b){a['x']=b;return [a,a]})({},2)]", [[{"x": 2}, {"x": 2}]]),
        ("__STATE__ = [(function(a){fetch(a);return a}(1))]", None),
        ("__STATE__ = {a: run()}", None),
        ('__STATE__ = {"a": ', None),
    ],
)
def test_state_assigned_in_a_script(script, value):
    assert assignments(script).get("__STATE__") == value


@pytest.mark.parametrize("text", ['<!-- {"a": 1} -->', '//<![CDATA[\n{"a": 1}\n//]]>', '{"a": 1,};', ' {"a": 1}'])
def test_json_is_found_inside_its_wrapping(text):
    assert parse_json(text) == {"a": 1}


def test_linked_data_is_listed_by_type_with_references_resolved():
    graph = [
        {"@type": ["Article", "https://schema.org/NewsArticle"], "author": {"@id": "#ann"}},
        {"@type": "Person", "@id": "#ann", "name": "Ann"},
    ]
    things = things_by_type([json.dumps({"@graph": graph}), "not JSON"])
    assert list(things) == ["Article", "NewsArticle", "Person"]
    assert things["NewsArticle"][0]["author"]["name"] == "Ann"


def linked(*nodes):
    return things_by_type(map(json.dumps, nodes))


def test_references_are_followed_over_several_hops_and_round_a_cycle():
    things = linked(
        {"@type": "schema:Product", "@id": "#p", "offers": [{"@id": "#o"}]},
        {"@type": "Offer", "@id": "#o", "seller": {"@id": "#s"}, "itemOffered": {"@id": "#p"}},
        {"@type": "WebPage", "publisher": {"@id": "#s", "name": "Acme"}},
    )
    assert things["Product"][0]["offers"][0]["seller"]["name"] == "Acme"
    assert json.dumps(things).count("itemOffered") < 5


def test_nodes_that_share_an_id_are_one():
    things = linked({"@type": "Product", "@id": "#p", "name": "Pen"}, {"@type": "Product", "@id": "#p", "sku": "P1"})
    assert things == {"Product": [{"@type": "Product", "@id": "#p", "name": "Pen", "sku": "P1"}]}


def test_items_that_share_an_id_by_mistake_keep_their_own_values():
    items = [
        {"@type": "Product", "@id": "#p", "name": "Pen"},
        {"@type": "Product", "@id": "#p", "name": "Ink", "sku": 1},
    ]
    assert linked(*items) == {"Product": items}
