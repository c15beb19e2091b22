import json

import pytest

from datapro.pages.embedded import assignments, parse_json, things_by_type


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
