"""Random wrappers on random pages. Exported code restates parts of the engine, and these hold the two together."""

import dataclasses
import json
import random

import pytest

from datapro import DataProError, Page, Wrapper
from datapro.wrappers.cleaning import CONVERSIONS
from datapro.wrappers.rules import Rule, parse_rule
from tests.wrappers.export.exported import URL, assert_same_records, load

SEEDS = 150
TEXTS = ["Maker", "Maker:", " maker : Acme", "Size:", ":", "a, b", "0", "1,5", "3/4/2024", " ", "\n", "x\ny", "&nbsp;"]
TEXTS += ["&lt;b&gt;x&amp;amp;", "é", "<!-- c -->", "<br>", "<hr>", "</html>", "</p>", "<b>", '{"a": [1, "x"]}']
TAGS = ["div", "div", "p", "b", "b", "a", "span", "li", "ul", "h2", "dd", "noscript", "svg", "template", "pre"]
ATTRIBUTES = ["", "", " class=a", ' class="a  b"', " id=i", " href=../x", " disabled", " type=A", " title='[0]'"]
DATA = [{"@type": "T", "a": [{"a": "<p>1</p>2"}, 0, "x\ny", True]}, {"@type": "T", "a": "3, 4"}, [{"a": {"a": 5}}]]
COMPOUNDS = ["div", "p", "b", "a", "li", "td", "tr", "*", "html", ".a", ".b", "#i", "[href]", "[type=a]", "div.a"]
COMPOUNDS += ["[class='a  b']", "[disabled='']", "b:first-child", "b:nth-of-type(2)", ":nth-last-child(-n+2)"]
COMPOUNDS += [":not(.a)", ":empty", "div:has(b)", ":only-child", "[class^=a]", "[class~=b]", ":is(p, b)", "svg"]
COMPOUNDS += ["template", "noscript", ":root", "table > tbody > tr"]
XPATHS = [".//b", "//p", "text()", ".//@href", "..", "following-sibling::*[1]", "string(.)", "count(*)", ".//node()"]
VALUES = {
    "where": ["above", "below"],
    "column": [1, 2, "Maker", "size"],
    "label": ["Maker", "Size"],
    "css": None,
    "xpath": XPATHS,
    "attr": ["class", "href", "title", "disabled"],
    "omit": ["*", "b", "div b", ".a > *", "b:empty"],
    "ld": ["T"],
    "state": ["init()"],
    "variable": ["state"],
    "json": ["a", "a[].a", "@", "length(a)"],
    "markup": [True],
    "lines": [True],
    "split": [",", " "],
    "regex": [r"\w+", r"(\d)|a"],
    "convert": list(CONVERSIONS),
    "format": [".1f", "%-d %b"],
    "decimal": [","],
    "dayfirst": [True],
    "many": [True],
    "join": ["", "|"],
    "index": [0, 1, -1],
    "required": [True],
    "fallback": None,
}


def markup(rng, depth=4):
    def cell():
        return f"<{rng.choice(['td', 'td', 'th', 'td rowspan=2', 'td colspan=2'])}>{markup(rng, depth // 3)}"

    parts = []
    for _ in range(rng.randint(1, 4)):
        kind, tag, data = rng.random() if depth else 0, rng.choice(TAGS), json.dumps(rng.choice(DATA))
        if kind < 0.3:
            parts.append(rng.choice(TEXTS))
        elif kind < 0.85:
            parts.append(f"<{tag}{rng.choice(ATTRIBUTES)}>{markup(rng, depth - 1)}</{tag}>")
        elif kind < 0.93:
            rows = (rng.choice(["<tr>", "<tr>", "<tbody><tr>"]) + cell() + cell() for _ in range(3))
            parts.append(f"<table>{''.join(rows)}</table>")
        else:
            script = rng.choice([" type=application/ld+json>{}", ">state = {}", ">init({})"]).format(data)
            parts.append(f"<script{script}</script>")
    return "".join(parts)


def selector(rng):
    css = rng.choice(["", "", "", "", ":scope > "]) + rng.choice(COMPOUNDS)
    while rng.random() < 0.3:
        css += rng.choice([" ", " ", " > ", " + ", " ~ ", ", "]) + rng.choice(COMPOUNDS)
    return css


def rule(rng, *, in_rows):
    """Keys are added one by one, and kept if the rule is still valid."""
    keys, in_json = {}, ["json", rng.choice(["ld", "state"])]
    place = rng.choice([["css"], ["css"], ["xpath"], ["label"], ["column"], ["css", "where"], in_json, []])
    for key in place + rng.sample(list(VALUES), rng.randint(0, 5)):
        if key == "fallback":
            value = rule(rng, in_rows=in_rows)
        else:
            value = selector(rng) if key == "css" else rng.choice(VALUES[key])
        if in_rows or key not in ("where", "column"):
            try:
                parse_rule(keys | {key: value}, owner="x")
            except DataProError:
                continue
            keys[key] = value
    return keys


def design(rng):
    json_rows = [{"ld": "T"}, {"variable": "state", "json": "a"}, {"css": "a", "attr": "title", "json": "@"}]
    rows = rng.choice([None, None, "tr", "tr", "div", "*", selector(rng), "//p | //@id", rng.choice(json_rows)])
    return {"rows": rows, "fields": {f"f{n}": rule(rng, in_rows=bool(rows)) for n in range(rng.randint(1, 5))}}


def test_every_key_is_drawn():
    assert set(VALUES) == {field.name for field in dataclasses.fields(Rule)}


@pytest.mark.parametrize("start", range(0, SEEDS, 50))
def test_random_wrappers(start):
    with_records = 0
    for seed in range(start, start + 50):
        rng = random.Random(seed)
        wrapper = Wrapper(design(rng) | {"fallback": design(rng) if seed % 4 == 0 else None})
        with_records += bool(assert_same_records(wrapper, markup(rng) + markup(rng)))
    assert with_records > 15


@pytest.mark.parametrize("style", ["parsel", "soup"])
@pytest.mark.parametrize(
    ("rows", "rules"),
    [
        ("*", [{}, {"omit": "b"}, {"lines": True, "many": True}]),
        ("*", [{"label": "Maker"}, {"label": "Size", "css": "*", "many": True}]),
        ("tr", [{"column": column} for column in VALUES["column"]]),
        ("b", [{"where": where, "css": "p, a", "many": True} for where in VALUES["where"]]),
    ],
    ids=["text", "labels", "columns", "beside"],
)
def test_restated_helpers_on_random_pages(rows, rules, style):
    wrapper = Wrapper({"rows": rows, "fields": {f"f{n}": rule for n, rule in enumerate(rules)}})
    extract = load(wrapper, style)
    pages = [markup(random.Random(seed)) for seed in range(SEEDS)]
    expected = [wrapper.extract(Page(page, url=URL)) for page in pages]
    assert sum(map(bool, expected)) > SEEDS / 5
    for page, records in zip(pages, expected, strict=True):
        assert page.startswith("{") or extract(page, URL) == records, page
