import ast
import dataclasses
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import requests
from ruamel.yaml import YAML
from scrapy.http import HtmlResponse

from datapro import DataProError, Page, Wrapper, induce
from datapro.wrappers import template as designs
from datapro.wrappers.cleaning import CONVERSIONS
from datapro.wrappers.export import STYLES, export_wrapper
from datapro.wrappers.rules import _ROW_KEYS, Rule
from tests.wrappers.export.cases import CASES
from tests.wrappers.export.exported import CODE_STYLES, URL, assert_same_records, load

SIMPLE = Wrapper({"rows": "li", "fields": {"name": "h2", "link": {"css": "a::attr(href)", "convert": "url"}}})
SHOP = '<ul><li><h2>Thé</h2><a href="1">more</a></li></ul>'


def every_feature():
    """All the cases as the designs of one wrapper, which so needs every helper at once."""
    return Wrapper.of_templates(*(template for case in CASES.values() for template in case.wrapper.templates))


@pytest.mark.parametrize("name", CASES)
def test_exported_code_gives_the_records_of_the_wrapper(name):
    wrapper, page, values = CASES[name]
    assert [record["x"] for record in assert_same_records(wrapper, page)] == values


def test_the_cases_use_the_whole_rule_language():
    """When this fails, add the feature to cases.py. One that does not clean also needs steps.py and selectors.py."""
    templates = every_feature().templates
    rules = [rule for template in templates for rule in template.rules.values()]
    assert {key for rule in rules for key in rule.to_dict()} == {field.name for field in dataclasses.fields(Rule)}
    assert {rule.convert for rule in rules} == {None, *CONVERSIONS}
    assert {key for template in templates if template.rows for key in template.rows.to_dict()} == set(_ROW_KEYS)
    assert {key for case in CASES.values() for key in case.wrapper.to_dict()} == {"format", "version", *designs.KEYS}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("field", dataclasses.fields(Rule), ids=lambda field: field.name)
def test_no_key_of_a_rule_is_passed_over(field, style):
    def export(template, rule):
        return export_wrapper(
            Wrapper.of_templates(dataclasses.replace(template, rules={**template.rules, "x": rule})), style
        )

    using = [(t, t.rules["x"]) for t in every_feature().templates if field.name in t.rules["x"].to_dict()]
    assert any(export(t, rule) != export(t, rule.but(**{field.name: field.default})) for t, rule in using)


@pytest.mark.parametrize("style", CODE_STYLES)
def test_the_code_stands_alone(style, tmp_path):
    (tmp_path / "shop.py").write_text(export_wrapper(every_feature(), style), encoding="utf-8")
    other = {"parsel": "bs4", "soup": "parsel"}[style]
    script = f"import json, sys; sys.modules.update(datapro=None, {other}=None); import shop\n"
    script += "print(json.dumps(shop.extract('<h1>Tea</h1>')))"
    printed = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True).stdout
    assert json.loads(printed) == every_feature().extract(Page("<h1>Tea</h1>")) != []


def test_the_code_has_no_missing_name_and_no_unused_import(tmp_path):
    for style in CODE_STYLES:
        for n, wrapper in enumerate([every_feature(), *(case.wrapper for case in CASES.values())]):
            (tmp_path / f"{style}_{n}.py").write_text(export_wrapper(wrapper, style), encoding="utf-8")
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select", "F,E4,E7,W", tmp_path]
    linted = subprocess.run(command, capture_output=True, text=True, check=False)
    assert linted.returncode == 0, linted.stdout + linted.stderr


@pytest.mark.parametrize("style", CODE_STYLES)
def test_a_simple_wrapper_gives_short_code(style):
    source = export_wrapper(Wrapper({"fields": {"title": "h1"}}), style)
    functions = {node.name for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)}
    assert functions - {"parse_html", "parse_soup"} == {
        "extract",
        "tidy",
        "first",
        "texts",
        "text_of",
        "raw_text",
        "squeeze",
    }
    assert source.count("\n") < 80


@pytest.mark.parametrize(
    ("style", "rule", "needs"),
    [
        ("parsel", "h1", " Needs Python 3.11+, lxml, parsel."),
        ("soup", "h1", " Needs Python 3.11+, beautifulsoup4, lxml."),
        ("soup", {"json": "a"}, " Needs Python 3.11+, jmespath."),
    ],
)
def test_the_heading_names_what_to_install(style, rule, needs):
    assert ast.get_docstring(ast.parse(export_wrapper(Wrapper({"fields": {"x": rule}}), style))).endswith(needs)


def test_a_long_rule_is_broken_over_lines():
    rule = {"column": "Name of the case", "css": "a.document", "attr": "href", "regex": r"\S+\.pdf", "convert": "url"}
    wrapper = Wrapper({"rows": "tr", "fields": {"download_url": [rule, rule | {"column": "Opinion"}]}})
    page = '<table><tr><th>Opinion<tr><td><a class="document" href="/1.pdf">x</a></table>'
    assert assert_same_records(wrapper, page) == [{"download_url": "https://shop.example/1.pdf"}]
    assert all(len(line) <= 120 for style in CODE_STYLES for line in export_wrapper(wrapper, style).splitlines())


def test_with_a_scrapy_response():
    response = HtmlResponse(URL, body=SHOP.encode("cp1252"), headers={"Content-Type": "text/html; charset=latin-1"})
    records = load(SIMPLE, "parsel")(response.text, response.url)
    assert records == [{"name": "Thé", "link": "https://shop.example/tea/1"}]


def test_with_a_response_from_requests(site):
    site.pages["/tea/"] = SHOP
    response = requests.get(f"{site.url}/tea/", timeout=10)
    assert load(SIMPLE, "soup")(response.text, response.url) == [{"name": "Thé", "link": f"{site.url}/tea/1"}]


def test_an_induced_wrapper():
    def page(*items):
        return "<ul>" + "".join(f"<li><h2>{name}</h2><i>Now ${price:.2f}</i></li>" for name, price in items) + "</ul>"

    items = [("Pen", 2.5), ("Ink", 1.0), ("Pad", 7.25)]
    wrapper = induce([(Page(page(*items)), [{"name": name, "price": price} for name, price in items])])
    assert assert_same_records(wrapper, page(("Nib", 0))) == [{"name": "Nib", "price": 0.0}]


@pytest.mark.parametrize(
    ("wrapper", "style", "message"),
    [
        (SIMPLE, "parsle", "Did you mean 'parsel'"),
        (SIMPLE, "scrapy", "selectors, parsel, soup"),
        (Wrapper.of_templates(), "soup", "no rules"),
    ],
)
def test_refusals(wrapper, style, message):
    with pytest.raises(DataProError, match=message):
        export_wrapper(wrapper, style)


def test_the_manual_shows_what_is_exported():
    manual = (Path(__file__).parents[3] / "docs" / "exporting.md").read_text(encoding="utf-8")
    shown = dict(re.findall(r"```(\w+)\n(.*?)```", manual, re.DOTALL))
    wrapper = Wrapper(YAML(typ="safe").load(shown["yaml"]))
    assert shown["py"] in export_wrapper(wrapper, "parsel")
    assert shown["text"] == export_wrapper(wrapper, "selectors")
