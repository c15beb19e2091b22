"""The rule language, as it is written by hand."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datapro import DataProError, Page, Wrapper
from datapro.patterns.types.dates import to_date
from datapro.patterns.types.numbers import to_number

DETAIL = Page(
    """<html><head><meta property="og:title" content="Green Tea">
    <script type="application/ld+json">{"@type": "Product", "offers": {"price": 4.5},
    "about": "<p>Mild &amp; fresh</p>"}
    </script><script>window.STATE = {item: {tags: ['leaf', 'loose']}};</script></head>
    <body><h1>Green Tea <small>new</small></h1><img src="/dot.gif" data-real="../p/71.jpg">
    <p class="ref">Ref: QX-2291</p><b class="split"><i>8</i><i>,</i><sup>40</sup></b>
    <p class="parts">2 leeks<br>1 lime</p><p class="tags">hot, cold , iced</p><p class="day">on 05/03/2024</p>
    <table><tr><th>Colour</th><td></td></tr><tr><th>Maker</th><td><a href="/acme">Acme</a></td></tr></table>
    <div><b>Origin:</b> Japan <b>Grade:</b> A</div><div data-props='{"stock": 3}'></div>
    <span itemprop="price">$1,299.00</span></body></html>""",
    url="https://shop.example/tea/green",
)


@pytest.mark.parametrize(
    ("rule", "value"),
    [
        ("h1", "Green Tea new"),
        ("//h1/text()", "Green Tea"),
        ("img::attr(src)", "/dot.gif"),
        ({"css": "h1", "omit": "small"}, "Green Tea"),
        ({"css": "h1", "omit": "*", "convert": "upper"}, "GREEN TEA"),
        ({"css": 'meta[property="og:title"]', "attr": "content"}, "Green Tea"),
        ({"css": "img", "attr": "data-real", "convert": "url"}, "https://shop.example/p/71.jpg"),
        ({"css": ".ref", "regex": r"Ref: (\S+)"}, "QX-2291"),
        (".split", "8,40"),
        ({"css": ".split", "convert": "number", "decimal": ","}, 8.4),
        ({"css": "[itemprop=price]", "convert": "number"}, 1299.0),
        ({"css": "[itemprop=price]", "convert": "integer"}, 1299),
        ({"css": "[itemprop=price]", "convert": "number", "format": ".2f"}, "1299.00"),
        ({"css": ".day", "convert": "date"}, "2024-05-03"),
        ({"css": ".day", "convert": "date", "dayfirst": True, "format": "%-d %B %Y"}, "5 March 2024"),
        ({"css": ".parts", "lines": True, "many": True}, ["2 leeks", "1 lime"]),
        ({"css": ".parts", "lines": True, "index": -1}, "1 lime"),
        ({"css": ".tags", "split": ",", "join": "|"}, "hot|cold|iced"),
        ({"label": "ref"}, "QX-2291"),
        ({"label": "Maker"}, "Acme"),
        ({"label": "Maker", "css": "a", "attr": "href"}, "/acme"),
        ({"label": "Origin"}, "Japan"),
        ({"label": "Colour"}, None),
        ({"ld": "Product", "json": "offers.price", "convert": "number"}, 4.5),
        ({"ld": "Product", "json": "about", "markup": True}, "Mild & fresh"),
        ({"variable": "STATE", "json": "item.tags", "many": True}, ["leaf", "loose"]),
        ({"css": "[data-props]", "attr": "data-props", "json": "stock"}, "3"),
        (["h2", ".gone", ".ref"], "Ref: QX-2291"),
        ({"css": "h2", "many": True}, []),
    ],
    ids=str,
)
def test_a_rule_reads_its_value_and_survives_saving(rule, value):
    wrapper = Wrapper({"fields": {"value": rule, "other": "h1"}})
    assert wrapper.extract(DETAIL)[0]["value"] == value
    assert Wrapper.from_dict(json.loads(json.dumps(wrapper.to_dict()))) == wrapper


def test_columns_follow_their_header_through_spans():
    page = Page(
        "<table><tr><th>Town<th colspan=2>Care<th>Beds"
        "<tr><td rowspan=2>Ely<td>a<td>b<td>12<tr><td colspan=2>c<td>30"
        "<tr><td colspan=4>North<tr><th>Town<th colspan=2>Care<th>Beds<tr><td>Hull<td>d<td>e</table>"
    )
    wrapper = Wrapper({"rows": "tr", "fields": {"town": {"column": "Town"}, "beds": {"column": "beds"}}})
    assert [tuple(record.values()) for record in wrapper.extract(page)] == [
        ("Ely", "12"),
        ("Ely", "30"),
        ("Hull", None),
    ]


def test_records_that_are_runs_of_siblings_under_a_heading():
    page = Page(
        "<div><h2>Green</h2><h3>Sencha</h3><p>2.00</p><h3>Matcha</h3><h2>Black</h2><h3>Assam</h3></div><p>Footer</p>"
    )
    fields = {"kind": {"where": "above", "css": "h2"}, "name": {}, "price": {"where": "below", "css": "p"}}
    assert [tuple(record.values()) for record in Wrapper({"rows": "h3", "fields": fields}).extract(page)] == [
        ("Green", "Sencha", "2.00"),
        ("Green", "Matcha", None),
        ("Black", "Assam", None),
    ]


def test_a_row_without_a_required_field_is_dropped():
    wrapper = Wrapper({"rows": "li", "fields": {"name": "b", "price": {"css": "i", "required": True}}})
    assert wrapper.extract(Page("<li><b>Advert</b><li><b>Pen</b><i>2</i>")) == [{"name": "Pen", "price": "2"}]


def test_a_second_template_reads_the_pages_that_the_first_cannot():
    json_design = {"rows": {"json": "items"}, "fields": {"name": {"json": "title"}}}
    wrapper = Wrapper({"rows": "li", "fields": {"name": "b", "price": "i"}, "fallback": json_design})
    assert wrapper.extract(Page('{"items": [{"title": "Pen"}]}')) == [{"name": "Pen", "price": None}]
    assert wrapper.extract(Page("")) == []


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("h1", "must be a mapping"),
        ({"fields": {}}, "needs 'fields'"),
        ({"feilds": {"a": "h1"}}, "Did you mean 'fields'"),
        ({"fields": {"a": "h1["}}, r"'h1\[' is not a valid CSS selector"),
        ({"fields": {"a": "//h1["}}, "not a valid XPath"),
        ({"fields": {"a": {"xpath": "nothing(.)"}}}, "not a valid XPath"),
        ({"fields": {"a": {"json": "a.["}}}, "not a valid JMESPath"),
        ({"fields": {"a": {"regex": "("}}}, "not a valid regular expression"),
        ({"fields": {"a": {"atr": "href"}}}, "Did you mean 'attr'"),
        ({"fields": {"a": {"many": "yes"}}}, "must be true or false"),
        ({"fields": {"a": {"css": "a", "xpath": "//a"}}}, "Keep one"),
        ({"fields": {"a": {"convert": "numbr"}}}, "Did you mean 'number'"),
        ({"fields": {"a": {"column": "Town"}}}, "has no 'rows'"),
        ({"rows": {"css": "li", "many": True}, "fields": {"a": "b"}}, "only finds the rows"),
        ({"fields": {"a": ["b"] * 30}}, "fallbacks"),
    ],
    ids=str,
)
def test_a_faulty_wrapper_is_refused_with_its_fault(rules, message):
    with pytest.raises(DataProError, match=message):
        Wrapper(rules)


def test_a_wrapper_is_saved_as_versioned_json(tmp_path):
    wrapper = Wrapper({"rows": "li", "fields": {"name": "b"}})
    wrapper.save(tmp_path / "wrapper.json")
    saved = json.loads((tmp_path / "wrapper.json").read_text())
    assert (saved["version"], saved["rows"], saved["fields"]) == (1, {"css": "li"}, {"name": {"css": "b"}})
    assert Wrapper.load(tmp_path / "wrapper.json") == wrapper


KEYS = [
    "css",
    "xpath",
    "json",
    "regex",
    "attr",
    "label",
    "omit",
    "ld",
    "variable",
    "convert",
    "format",
    "split",
    "index",
]
PIECES = [
    *"h1*.[]()@/:'\"|>, \0é",
    "p",
    "date",
    "number",
    "%Y",
    "::text",
    "::attr(",
    ":not(",
    "count(",
    "length(",
    "ns|",
]


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(st.dictionaries(st.sampled_from(KEYS), st.lists(st.sampled_from(PIECES), max_size=4).map("".join), max_size=2))
def test_any_rule_runs_or_is_refused(rule):
    try:
        records = Wrapper({"fields": {"value": rule}}).extract(DETAIL)
    except DataProError as error:
        records = str(error)
    assert json.dumps(records)


def test_a_sign_before_the_currency_and_short_foreign_months_are_read():
    assert (to_number("-$5.00"), to_number("−€12,50", decimal=","), to_number("$5-$9")) == (-5.0, -12.5, 5.0)
    assert [to_date(f"5 {month} 2024") for month in ("Mär", "févr.", "ene")] == [
        "2024-03-05",
        "2024-02-05",
        "2024-01-05",
    ]
