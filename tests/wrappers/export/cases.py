"""One case or more for each feature of the rule language: a wrapper, a page, and the values of its field `x`."""

from typing import NamedTuple

from datapro import Wrapper
from tests.pages.test_states import BUILT


class Case(NamedTuple):
    wrapper: Wrapper
    page: str
    values: list


def case(rule, page, *values, rows=None, fallback=None, **fields):
    return Case(Wrapper({"rows": rows, "fields": {"x": rule, **fields}, "fallback": fallback}), page, list(values))


TABLE = """<table><tr><th>Town<th>Beds:<th>Link
<tr><td rowspan=2>Ayr<td>4<td><a href="/a">a</a>
<tr><td>0<td><a href="b">b</a>
<tr><td colspan=3>South
<tr><th>Town<th>Beds:<th>Link
<tr><td colspan=2>Rye<td><table><tr><td>inner</table></table>"""
RUNS = """<div><h2>May 1, 2024</h2><h3>Pen</h3><p>red</p><p>blue</p><h2> </h2><h3>Ink</h3>
<h2>May 2, 2024</h2><h3>Pad</h3><p>lined</p></div><p>footer</p>"""
LD = """<script type="application/LD+json">{"@graph": [{"@id": "#a", "@type": "Person", "name": "Ada"},
{"@type": ["Recipe"], "author": {"@id": "#a"}, "steps": ["<p>Boil &amp; stir</p><p>Serve</p>", "Eat"],},
{"@type": "Recipe", "author": {"name": "Bo"}}]}</script>"""
CALLS = "<p>Teas</p><script>cart.add({n: 'Pen'}); cart.add('new', {n: 'Ink'})</script>"
BARE_TABLE = "<table id=t><caption>Teas</caption><tr><td>a<tr><td>b</table>"
STATE = "<script>var other = [1]; window.STATE = {items: [{n: 'Pen', ok: !0}, {n: 'Ink', ok: false}]};</script>"
REPLY = ')]}\',\n{"items": [{"n": "<b>Pen</b>", "u": "p/1", "tags": ["a", ["b"], null]}, {"n": 0, "u": "/2"}]}'

CASES = {
    "text": case(
        "h1", "<h1> </h1><h1>Green<!-- x --> <b>t</b>ea<script>x</script><br>50&nbsp;g</h1>", "Green tea 50 g"
    ),
    "nothing found": case("h1", "<p>x</p>"),
    "empty page": case("h1", ""),
    "byte order mark": case("head > title", "\ufeff<html><head><title>é</title>", "é"),
    "wrong charset": case("p", "<meta charset=gbk><p>é\0</p>", "é"),
    "stray end of page": case("div p", "<div></body></html><p>late</p></div>", "late"),
    "deep page": case("body", "<div>" * 1200 + "x", "x"),
    "template": case("div b", "<div>a<template><b>x</b></template></div>", "x"),
    "whole page": case({"regex": r"\d+"}, "<p>No 12</p>", "12"),
    "attribute": case("a::attr(class)", '<a></a><a class=" b  c">', "b c"),
    "attribute without a value": case("input::attr(disabled)", "<input disabled>", "disabled"),
    "selector on such an attribute": case("[selected=selected]", "<select><option>S<option selected>M", "M"),
    "attribute of the root": case({"attr": "lang"}, '<html lang="fr"><p>x', "fr"),
    "the row itself": case({}, "<li>a</li><li></li><li>b</li>", "a", "b", rows="li"),
    "the row matches the selector": case(".a", '<li class="a">x<b class="a">y</b></li>', "xy", rows="li"),
    "the selector stays in the row": case("div b", "<div><li><b>x</b></li><li><div><b>y", "y", rows="li"),
    "the row starts the selector": case(".a > b", '<li class="a"><b>x</b></li>', "x", rows="li"),
    "sibling of the row": case("dt + dd", "<dl><dt>a<dd>1<dt>b<dd>2", "1", "2", rows="dt"),
    "selector that soup lacks": case("p:contains('b')", "<p>a</p><p>ab</p>", "ab"),
    "xpath": case({"xpath": "following-sibling::b[1]"}, "<i>a</i><b>1</b>", "1", rows="//i"),
    "xpath to text": case({"xpath": "//p/text()[2]"}, "<p>a<!-- -->b<br> c </p>", "c"),
    "xpath to a number": case({"xpath": "count(//p)", "convert": "integer"}, "<p>a<p>b", 2),
    "xpath to a boolean": case({"xpath": "boolean(//s)"}, "<p>a", "false"),
    "xpath with a regex": case({"xpath": r"//p[re:test(., '\d')]"}, "<p>a<p>b1", "b1"),
    "own text": case({"css": "p", "omit": "*"}, "<p>a <b>b</b> c</p>", "a c"),
    "omit": case({"css": "p", "omit": "b s"}, "<p>a <b>b<s>c</s></b><s>d</s></p>", "a bd"),
    "omit on a string": case({"xpath": "//p/text()", "omit": "b"}, "<p>[1]</p>", "[1]"),
    "omit that soup lacks": case({"css": "p", "omit": "b:contains('x')"}, "<p><b>x</b><b>y</b></p>", "y"),
    "label in a cell": case({"label": "maker"}, "<table><tr><th>Maker:<td>Acme <b>Ltd</b></table>", "Acme Ltd"),
    "label in a text": case({"label": "Ref"}, "<p>Ref: QX-1 <b>Size:</b> 4</p>", "QX-1"),
    "label and selector": case({"label": "By", "css": "a", "many": True}, "<b>By</b> <a>A</a>, <a>B</a>", ["A", "B"]),
    "label and lines": case({"label": "Use", "lines": True, "many": True}, "<h2>Use</h2><p>a<br>b</p>", ["a", "b"]),
    "column by header": case({"column": "beds"}, TABLE, "4", "0", "Rye", rows="tr"),
    "column by number": case({"column": 1}, TABLE, "Town", "Ayr", "Ayr", "South", "Town", "Rye", "inner", rows="tr"),
    "column and selector": case({"column": "Link", "css": "a", "attr": "href"}, TABLE, "/a", "b", rows="tr"),
    "above": case({"where": "above", "css": "h2"}, RUNS, *["May 1, 2024"] * 2, "May 2, 2024", rows="h3", name={}),
    "above alone": case({"where": "above", "xpath": "//h2", "regex": "2,"}, RUNS, "2,", rows="h3"),
    "above makes no record": case({"where": "above", "css": "h2"}, RUNS, rows="h3", name="b"),
    "below": case({"where": "below", "css": "p", "many": True}, RUNS, ["red", "blue"], ["lined"], rows="h3"),
    "linked data": case({"ld": "Recipe", "json": "author.name"}, LD, "Ada"),
    "linked data as rows": case({"json": "author.name"}, LD, "Ada", "Bo", rows={"ld": "Recipe"}),
    "markup": case({"ld": "Recipe", "json": "steps", "markup": True}, LD, "Boil & stir Serve"),
    "lines of markup": case({"ld": "Recipe", "json": "steps", "markup": True, "lines": True}, LD, "Boil & stir"),
    "markup in an attribute": case({"css": "a", "attr": "title", "markup": True}, '<a title="<b>x</b>">', "x"),
    "variable": case({"variable": "STATE", "json": "items[1].n"}, STATE, "Ink"),
    "variable as rows": case({"json": "ok"}, STATE, "true", "false", rows={"variable": "STATE", "json": "items"}),
    "state": case(
        {"state": "next", "json": "teas[4].name"}, BUILT.joinpath("next.html").read_text("utf-8"), "$5 Breakfast"
    ),
    "state in a reply": case(
        {"state": "nuxt", "json": "data.shop.teas[1].name"},
        BUILT.joinpath("nuxt3-static.json").read_text("utf-8"),
        "First Frost",
    ),
    "state as rows": case({"json": "n"}, CALLS, "Pen", "Ink", rows={"state": "add()", "json": "@"}),
    "state beside rows": case({"state": "add()", "json": "n"}, CALLS, "Pen", rows="p"),
    "prefixed type": case(
        {"ld": "s:Pen", "json": "n"}, '<script type="application/ld+json">{"@type":"s:Pen","n":1}</script>', "1"
    ),
    "copied selector": case("td", BARE_TABLE, "a", "b", rows="#t > tbody > tr"),
    "copied selector of one row": case("#t > tbody > tr:nth-child(2) > td", BARE_TABLE, "b"),
    "copied xpath": case('//*[@id="t"]/tbody/tr[2]/td', BARE_TABLE, "b"),
    "tbody that is there": case("td", BARE_TABLE + "<table><tbody><tr><td>c</table>", "c", rows="table > tbody > tr"),
    "json in a script": case({"css": "#d", "json": "a.b"}, '<script id="d">{"a": {"b": 1.5}}</script>', "1.5"),
    "json in an attribute": case(
        {"json": "@"}, '<p d="[1, 2]">', "1", "2", rows={"css": "p", "attr": "d", "json": "@"}
    ),
    "json of another type": case({"css": "p", "json": "length(a)"}, '<p>{"a": 1}<p>{"a": "xy"}', "2"),
    "reply": case({"json": "items[].tags", "many": True}, REPLY, ["a", "b"]),
    "reply as rows": case(
        {"json": "u", "convert": "url"},
        REPLY,
        "https://shop.example/tea/p/1",
        "https://shop.example/2",
        rows={"json": "items"},
    ),
    "reply or page": case(["b", {"json": "items[1].n"}], REPLY, "0"),
    "lines": case({"css": "div", "lines": True, "omit": "s", "many": True}, "<div>a\nb<br><s>x</s>c", ["a b", "c"]),
    "split": case({"css": "p", "split": ",", "many": True}, "<p>a, ,b</p>", ["a", "b"]),
    "regex": case({"css": "p", "regex": r"Ref:(\s\S+)"}, "<p>none<p>Ref: QX-2 new", "QX-2"),
    "url": case({"css": "a::attr(href)", "convert": "url"}, '<base href="/x/"><a href=y>', "https://shop.example/x/y"),
    "broken base": case(
        {"css": "a::attr(href)", "convert": "url"}, '<base href="//["><a href=/y>', "https://shop.example/y"
    ),
    "number": case({"css": "p", "convert": "number"}, "<p>Sale<p>$1,299.00", 1299.0),
    "number with a comma": case({"css": "p", "convert": "number", "decimal": ",", "format": ".2f"}, "<p>8,4 €", "8.40"),
    "zero is a value": case({"column": "Beds", "convert": "integer"}, TABLE, 4, 0, rows="tr"),
    "zero needs no fallback": case([{"css": "b", "convert": "integer", "required": True}, "i"], "<b>0</b><i>1</i>", 0),
    "date": case({"css": "p", "convert": "date"}, "<p>On 5. März 2024", "2024-03-05"),
    "day first": case({"css": "p", "convert": "date", "dayfirst": True, "format": "%b %-d"}, "<p>5/3/24", "Mar 5"),
    "lower": case({"css": "p", "convert": "lower"}, "<p>Tea", "tea"),
    "upper": case({"css": "p", "convert": "upper"}, "<p>Tea", "TEA"),
    "join": case({"css": "b", "join": ""}, "<b>8</b><b>,40</b>", "8,40"),
    "index": case({"css": "b", "index": 1}, "<b>a</b><b></b><b>b</b><b>c</b>", "b"),
    "index from the end": case({"css": "b", "index": -1}, "<b>a</b><b>b</b>", "b"),
    "required": case({"css": "b", "required": True}, "<li><i>1</i><li><b>a</b>", "a", rows="li", other="i"),
    "gap in a row": case("b", "<li><i>1</i><li><b>a</b>", None, "a", rows="li", other="i"),
    "fallback": case(
        ["b", "i", {"css": "s", "many": True}], "<li><b>a</b><i>b</i><li><i>c</i><li><s>d", "a", "c", ["d"], rows="li"
    ),
    "second design": case(
        "b", "<h1>Pen</h1><p>2</p>", "Pen", rows="li", old="i", fallback={"fields": {"y": "p", "x": "h1"}}
    ),
}
