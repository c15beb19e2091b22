"""Wrappers with nested rows, and with fields on the page behind a link."""

import json

import pytest

import datapro
from datapro import DataProError, Page, Wrapper
from datapro.wrappers.export import export_wrapper
from tests.jobs.linked_shop import LinkedShop
from tests.loopback import Site
from tests.wrappers.export.exported import CODE_STYLES, URL, assert_same_records

SIZES = {"rows": "i", "fields": {"size": "u", "photo": {"css": "img::attr(src)", "convert": "url"}}}
TABLE = """<table><tr><td>Pen<td><a href="pen">more</a><i><u>S</u><img src="s.png"></i><i><u>L</u></i>
<tr><td>Ink<td><a href="ink">more</a></table>"""
PEN = [{"size": "S", "photo": "https://shop.example/tea/s.png"}, {"size": "L", "photo": None}]
LINKED = Wrapper(
    {
        "rows": "tr",
        "fields": {"name": "td", "url": {"css": "a::attr(href)", "convert": "url"}},
        "follow": {"link": "url", "fields": {"maker": "h1", "sizes": SIZES}},
    }
)
REPLY = json.dumps({"items": [{"name": "Pen", "sizes": [{"s": "S"}, {"s": "L"}]}, {"name": "Ink"}]})


@pytest.mark.parametrize(
    ("rules", "text", "cells"),
    [
        ({"rows": "tr", "fields": {"name": "td", "sizes": SIZES}}, TABLE, [PEN, []]),
        ({"fields": {"name": "td", "sizes": SIZES}}, TABLE, [PEN]),
        ({"fields": {"sizes": SIZES}}, TABLE, [PEN]),
        ({"fields": {"sizes": SIZES}}, "<p>None</p>", []),
        ({"rows": "li", "fields": {"n": "b", "sizes": SIZES}, "fallback": {"fields": {"n": "td"}}}, TABLE, [PEN]),
        (
            {
                "rows": {"json": "items"},
                "fields": {
                    "name": {"json": "name"},
                    "sizes": {"rows": {"json": "sizes"}, "fields": {"s": {"json": "s"}}},
                },
            },
            REPLY,
            [[{"s": "S"}, {"s": "L"}], []],
        ),
    ],
)
def test_nested_rows_are_extracted_saved_and_exported(rules, text, cells):
    wrapper = Wrapper(rules)
    assert [record["sizes"] for record in assert_same_records(wrapper, text)] == cells
    assert wrapper.to_dict()["version"] == 3
    assert Wrapper.from_dict(json.loads(json.dumps(wrapper.to_dict()))) == wrapper


def test_a_row_is_joined_with_the_page_behind_its_link():
    page, detail = Page(TABLE, url=URL), f"<h1>Acme</h1>{TABLE}"
    pen, ink = LINKED.links(page)
    records = LINKED.extract(page, {pen: Page(detail, url=pen)})
    assert records == [
        {"name": "Pen", "url": pen, "maker": "Acme", "sizes": PEN},
        {"name": "Ink", "url": ink, "maker": None, "sizes": None},
    ]
    assert Wrapper.from_dict(LINKED.to_dict()) == LINKED
    for style in CODE_STYLES:
        module = {}
        exec(export_wrapper(LINKED, style), module)
        first = module["extract"](TABLE, URL)[0]
        assert first | module["extract_detail"](detail, first[module["LINK"]]) == records[0]
    listing = export_wrapper(LINKED, "selectors")
    assert listing.index('On the page that "url" links to:') < listing.index("maker") < listing.index('rows of "sizes"')


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"follow": {"fields": {"b": "b"}}}, "'follow' needs 'link'"),
        ({"follow": {"link": "ulr", "fields": {"b": "b"}}}, "Did you mean 'url'"),
        ({"follow": {"link": "url", "fields": {"url": "b"}}}, "'url' is a field of both"),
        ({"follow": {"link": "url", "fields": {"b": "b"}, "follow": {}}}, "'follow' has the unknown key 'follow'"),
        ({"follow": {"link": "url"}}, "'follow' needs 'fields'"),
        ({"fields": {"a": {"rows": "li"}}}, "The field 'a' needs 'fields'"),
        ({"fields": {"a": {"fields": {"b": SIZES}}}}, "Only one level can be nested"),
        ({"rows": "li", "fields": {"a": SIZES}}, "Add a field of their own"),
        ({"fallback": {"fields": {"a": SIZES}}}, "Put them in the first 'fields'"),
    ],
)
def test_a_level_that_cannot_be_run_is_refused(rules, message):
    with pytest.raises(DataProError, match=message):
        Wrapper({"fields": {"url": "a::attr(href)"}} | rules)


def test_nested_rows_are_induced_from_a_list_of_objects_also_as_text():
    def card(name, sizes):
        return f"<li><h2>{name}</h2>{''.join(f'<p><b>{size}</b> <i>£{size}.50</i></p>' for size in sizes)}</li>"

    page = Page(f"<ul>{card('Pen', [10, 12])}{card('Ink', [14])}{card('Pad', [])}{card('Nib', [16, 18, 20])}</ul>")
    examples = [
        {"name": "Pen", "sizes": [{"size": 10, "price": 10.5}, {"size": 12, "price": 12.5}]},
        {"name": "Ink", "sizes": '[{"size": 14, "price": 14.5}]'},
    ]
    assert datapro.induce([(page, examples)]).extract(page)[2:] == [
        {"name": "Pad", "sizes": []},
        {"name": "Nib", "sizes": [{"size": size, "price": size + 0.5} for size in (16, 18, 20)]},
    ]


def test_repair_takes_detail_pages_and_without_them_vouches_for_none_of_their_fields():
    shop = LinkedShop(Site("https://shop.example")).show()
    fields = {"name": "h3", "price": ".price", "url": {"css": "h3 a::attr(href)", "convert": "url"}}
    wrapper = Wrapper({"rows": "li", "fields": fields, "follow": {"link": "url", "fields": {"code": ".code"}}})

    def pages():
        found = {shop.site.url + path: Page(text, url=shop.site.url + path) for path, text in shop.site.pages.items()}
        return [found[url] for url in shop.lists], found

    lists, details = pages()
    rows = [row for page in lists for row in wrapper.extract(page, details)]
    shop.show(pages="new")
    lists, details = pages()
    result = datapro.repair(datapro.learn(rows), lists, wrapper=wrapper, details=details)
    assert [row for page in lists for row in result.wrapper.extract(page, details)] == rows
    assert datapro.RepairResult.from_dict(result.to_dict()) == result

    result = datapro.repair(datapro.learn(rows), lists, wrapper=wrapper)
    assert (result.fields["code"].status, result.wrapper.link, result.proposal) == ("unsure", None, wrapper)
