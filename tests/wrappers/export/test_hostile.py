"""Labels, headers, classes and JSON keys come from pages, so whatever they hold must stay text."""

import ast
import html
import json
import re

import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from parsel import Selector

from datapro import DataProError, Page, Wrapper, induce
from datapro.wrappers.export import export_wrapper
from datapro.wrappers.export.syntax import literal
from tests.wrappers.export.exported import CODE_STYLES, assert_same_records, follow, selectors_of

PIECES = ['"', "'", '"""', "\\", "\\N{", "{x}", "%s", "#", ")", "]", ",", "|", " or 1", "*", "$v", "`", "é", "x", " "]
PIECES += ["\n", "\r", "\x1b[2J", "\u202e", "\u2028", "\xa0", "first", "import os", "coding: utf-7", "::text", "\\22 "]
hostile = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)
any_text = hostile | st.text(st.characters(), min_size=1, max_size=8)


def css_string(text):
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", "\\00000a") + '"'


def carrying(text):
    """A wrapper with the text in every place that takes any."""
    fields = {
        text: {"where": "above", "css": "h2", "split": text, "required": True},
        "a": {"column": text, "label": f"x{text}", "regex": re.escape(text), "join": text},
        "b": {"ld": text, "json": json.dumps(text), "convert": "date", "format": text.replace("%", "x")},
        "c": {"variable": text, "json": "a"},
    }
    return Wrapper({"rows": "tr", "fields": fields, "fallback": {"fields": {text: "h1"}}})


def skeleton(source):
    """The code without its constants, its layout, and the words in the two names that are made from a wrapper."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            node.value = None
        elif isinstance(node, ast.Name):
            node.id = re.sub(r"[a-z0-9_]+_(by_row|documents)", r"\1", node.id)
    return ast.dump(tree)


@given(any_text)
@example("\ud800\0\\")
def test_a_literal_reads_back_as_its_text(text):
    assert ast.literal_eval(literal(text)) == text
    assert literal(text).isprintable()


@pytest.mark.parametrize("style", CODE_STYLES)
def test_text_never_changes_the_code_around_it(style):
    harmless = skeleton(export_wrapper(carrying("tea"), style))

    @settings(max_examples=30)
    @given(any_text)
    def check(text):
        assume(text not in "abc")
        source = export_wrapper(carrying(text), style)
        assert skeleton(source.encode()) == harmless
        assert source.replace("\n", "").isprintable()

    check()


@given(any_text)
def test_text_never_adds_a_line_to_the_selectors_or_steers_the_terminal(text):
    assume(text not in "abc")
    listing = export_wrapper(carrying(text), "selectors")
    assert listing.replace("\n", "").isprintable()
    kinds = [[kind for kind, _ in entries] for entries in selectors_of(carrying(text)).values()]
    assert kinds == [[kind for kind, _ in entries] for entries in selectors_of(carrying("tea")).values()]


@settings(max_examples=40)
@given(hostile)
def test_a_label_or_header_finds_its_own_value_and_no_other(text):
    name = f"L{text}l"
    assume(":" not in name and "\x1b" not in name)  # a colon ends a label; XPath 1.0 cannot spell an escape
    cell = html.escape(" ".join(name.split()))
    page = f"<table><tr><th>Other<th>{cell}<tr><td>wrong<td><p>Other: wrong<p><b>{cell}</b> right</table>"
    wrapper = Wrapper({"rows": "tr + tr", "fields": {"x": {"column": name, "label": name}}})
    assert assert_same_records(wrapper, page) == [{"x": "right"}]
    blocks = selectors_of(wrapper)
    assert follow(blocks["(rows)"] + blocks["x"], Selector(page)).getall() == [" right"]


@settings(max_examples=40)
@given(hostile)
def test_an_attribute_value_finds_its_own_element_and_no_other(text):
    value = re.sub(r"[\r\x1b]|\\+(?=[\da-f\s])", "", f"v{text}")  # the HTML and CSS parsers change or refuse these
    page = f'<li><p title="other">wrong</p><p title="{html.escape(value)}">right</p></li>'
    wrapper = Wrapper({"rows": "li", "fields": {"x": f"p[title={css_string(value)}]"}})
    assert assert_same_records(wrapper, page) == [{"x": "right"}]
    assert follow(selectors_of(wrapper)["x"], Selector(page)).xpath("text()").getall() == ["right"]


@given(hostile)
def test_a_type_finds_its_own_object_and_no_other(text):
    things = json.dumps([{"@type": "Other", "name": "wrong"}, {"@type": text, "name": "right"}])
    blocks = selectors_of(Wrapper({"fields": {"x": {"ld": text, "json": "name"}}}))
    assert follow(blocks["x"], Selector(f'<script type="application/ld+json">{things}</script>')).getall() == ["right"]


@settings(max_examples=25)
@given(hostile)
def test_a_wrapper_induced_from_a_hostile_page(text):
    def page(maker, size, code):
        name = html.escape(text)
        state = json.dumps({text: code, "other": "wrong"})
        return (
            f'<p><b>{name}:</b> {maker}</p><i>wrong</i><i class="{name}" id="{name}" itemprop="{name}">{size}</i>'
            f'<script type="application/json">{state}</script>'
        )

    def record(*values):
        return dict(zip(("maker", "size", "code"), values, strict=True))

    seen = [("Acme", "Large", "QX-1"), ("Bolt", "Small", "ZY-2")]
    try:
        wrapper = induce([(Page(page(*values)), [record(*values)]) for values in seen])
    except DataProError:
        assume(False)
    assert assert_same_records(wrapper, page("Core", "Tiny", "AB-3")) == [record("Core", "Tiny", "AB-3")]


@pytest.mark.parametrize("name", ["page", "class", "first", "n", "価格", "", "9", "a b"])
def test_a_field_name_never_hides_a_name_in_the_code(name):
    below = {"where": "below", "css": "p"}
    wrapper = Wrapper({"rows": "h2", "fields": {name: below, f"{name}!": below | {"css": "i"}}})
    assert assert_same_records(wrapper, "<div><h2>a</h2><p>b</p><i>c</i></div>") == [{name: "b", f"{name}!": "c"}]
