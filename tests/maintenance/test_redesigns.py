"""Each kind of redesign, repaired with the old pages and wrapper, with the pages alone, and from the records alone."""

import json
from datetime import date, timedelta
from random import Random

import pytest

import datapro
from tests.maintenance.shops import (
    NEW,
    OLD,
    detail_examples,
    details,
    extracted,
    list_examples,
    listing,
    only,
    page,
    repaired,
    statuses,
)

DETAIL = '<h1>{name}</h1><span class="price">{price}</span>'
ROW = '<li class="tea"><h3>{name}</h3><span class="price">{price}</span></li>'


@pytest.fixture(params=["pages and wrapper", "pages", "records"])
def knowing(request):
    return request.param


@pytest.mark.parametrize(
    "design",
    [
        pytest.param('<h1>{name}</h1><s class="price-was">{was}</s><b class="now">{price}</b>', id="look-alike"),
        pytest.param('<h1>{name}</h1><s class="price">{was}</s> <b class="now">{price}</b>', id="old class struck out"),
        pytest.param("<h1>{name}</h1><p>Free post above <b>$60.00</b></p><div><b>{price}</b></div>", id="boilerplate"),
        pytest.param(
            '<h1>{name}</h1><p>Free post above <span class="price">$60.00</span></p><b class="cost">{price}</b>',
            id="old class on boilerplate",
        ),
    ],
)
def test_the_real_price_is_told_from_its_look_alikes(design, knowing):
    pages = details(design, NEW)
    result = repaired(detail_examples(DETAIL, "name", "price"), pages, knowing)
    assert extracted(result.wrapper, pages) == only(NEW, "name", "price")


@pytest.mark.parametrize(
    "instead",
    [
        '<span class="note">Sold out</span>',
        '<a class="price" href="/login">Sign in to see the price</a>',
        "<p>Free post above <b>$60.00</b></p>",
    ],
)
def test_a_field_that_is_gone_is_not_found_and_the_others_stay(instead, knowing):
    pages = details("<h1>{name}</h1>" + instead, NEW)
    result = repaired(detail_examples(DETAIL, "name", "price"), pages, knowing)
    assert statuses(result) == {"name": "repaired" if knowing == "records" else "kept", "price": "not found"}
    assert extracted(result.proposal, pages) == only(NEW, "name")
    assert not result.complete


def test_an_inserted_column_is_passed_over_by_its_header(knowing):
    chance = Random(1)
    towns = [first + last for first in ("Ash", "Bel", "Cor", "Dun", "Elm", "Fen") for last in ("ton", "by", "ford")]
    homes = [{"town": town, "beds": str(chance.randint(5, 90)), "staff": str(chance.randint(5, 90))} for town in towns]
    old = listing(
        "<tr><td>{town}</td><td>{beds}</td></tr>", homes[:10], "<table><tr><th>Town</th><th>Beds</th></tr>{}</table>"
    )
    new = listing(
        "<tr><td>{town}</td><td>{staff}</td><td>{beds}</td></tr>",
        homes[10:],
        "<table><tr><th>Town</th><th>Staff</th><th>Beds</th></tr>{}</table>",
    )
    result = repaired([(old, only(homes[:10], "town", "beds"))], [new], knowing)
    assert result.wrapper.extract(new) == only(homes[10:], "town", "beds")
    assert result.wrapper.to_dict()["fields"]["beds"]["column"] == "Beds"


def test_a_label_that_moves_is_the_anchor(knowing):
    rows = ["<tr><td>Colour</td><td>Sea Green</td></tr>", "<tr><td>Ref</td><td>{ref}</td></tr>"] * 2
    designs = [f"<table>{''.join(rows[:n])}<tr><td>Maker</td><td>{{maker}}</td></tr></table>" for n in (2, 3)]
    pages = [page(("<h1>{name}</h1>" + designs[n % 2]).format(**one)) for n, one in enumerate(NEW)]
    result = repaired(detail_examples('<h1>{name}</h1><i class="by">{maker}</i>', "name", "maker"), pages, knowing)
    assert extracted(result.wrapper, pages) == only(NEW, "name", "maker")
    assert result.wrapper.to_dict()["fields"]["maker"] == {"label": "Maker"}


@pytest.mark.parametrize(
    "prices",
    [
        pytest.param(["$12.00", "$31.50", "$25.00"], id="whole list"),
        pytest.param(["$22.00", "$22.00", "$55.00"], id="repeats"),
        pytest.param(["$22.00", None, "$55.00"], id="gap in a row"),
    ],
)
def test_every_row_of_a_short_list_is_found(prices, knowing):
    goods = [{"name": one["name"], "price": price} for one, price in zip(NEW, prices, strict=False)]
    shown = [one | {"price": f"<em>{one['price']}</em>" if one["price"] else ""} for one in goods]
    new = listing('<li class="t"><b>{name}</b> {price}</li>', shown)
    assert repaired(list_examples(ROW, "name", "price"), [new], knowing).wrapper.extract(new) == goods


@pytest.mark.parametrize(
    ("field", "old", "new"),
    [
        pytest.param("ref", '<b class="sku">{ref}</b>', "<p>Ref: {ref}</p>", id="part of a text"),
        pytest.param("image", '<img src="{image}">', '<img src="/dot.gif" data-real="{image}">', id="lazy image"),
    ],
)
def test_a_value_is_taken_from_where_it_now_stands(field, old, new, knowing):
    pages = details("<h1>{name}</h1>" + new, NEW)
    result = repaired(detail_examples("<h1>{name}</h1>" + old, "name", field), pages, knowing)
    assert extracted(result.wrapper, pages) == only(NEW, "name", field)


def test_a_code_is_cut_from_a_sentence_by_its_prototype(knowing):
    pages = details("<h1>{name}</h1><p>Quote {ref} when you call</p>", NEW)
    result = repaired(detail_examples('<h1>{name}</h1><b class="sku">{ref}</b>', "name", "ref"), pages, knowing)
    assert extracted(result.proposal, pages) == only(NEW, "name", "ref")


def test_a_value_split_over_tags_is_joined(knowing):
    old, new = ([one | {"price": one["price"][1:].replace(".", ",")} for one in goods] for goods in (OLD, NEW))
    design = "<h1>{}</h1><b><i>{}</i><i>,</i><sup>{}</sup></b>"
    pages = [page(design.format(one["name"], *one["price"].split(","))) for one in new]
    result = repaired(detail_examples(DETAIL, "name", "price", goods=old), pages, knowing)
    assert extracted(result.wrapper, pages) == only(new, "name", "price")


def test_line_breaks_part_the_values_of_a_list(knowing):
    foods = ["leeks", "limes", "red onions", "eggs", "carrots", "cups rice", "tbsp oil", "ripe pears"]

    def dish(number):
        chance = Random(number)
        return {"name": OLD[number]["name"], "needs": [f"{chance.randint(1, 6)} {f}" for f in chance.sample(foods, 3)]}

    old, new = [dish(n) for n in range(12)], [dish(n) for n in range(12, 18)]
    examples = [(page(f"<h1>{d['name']}</h1><ul><li>{'</li><li>'.join(d['needs'])}</li></ul>"), [d]) for d in old]
    pages = [page(f"<h1>{d['name']}</h1><p>{'<br>'.join(d['needs'])}</p>") for d in new]
    assert extracted(repaired(examples, pages, knowing).wrapper, pages) == new


@pytest.mark.parametrize(
    "holder",
    [
        '<div id="app"></div><script type="application/json">{}</script>',
        '<div id="app"></div><script>window.STATE = {};</script>',
    ],
)
def test_items_that_moved_to_json_get_a_path(holder, knowing):
    items = [{"title": one["name"], "offer": {"amount": one["price"]}, "id": n} for n, one in enumerate(NEW)]
    new = page(holder.format(json.dumps({"shop": {"items": items}})))
    result = repaired(list_examples(ROW, "name", "price"), [new], knowing)
    assert result.wrapper.extract(new) == only(NEW, "name", "price")
    assert result.wrapper.to_dict()["fields"]["price"] == {"json": "offer.amount"}


@pytest.mark.parametrize("knowing", ["pages and wrapper", "pages"])
def test_a_second_template_gets_a_fallback(knowing):
    pages = details(DETAIL, NEW[:7]) + details('<h1>{name}</h1><b class="cost">{price}</b>', NEW[7:])
    result = repaired(detail_examples(DETAIL, "name", "price"), pages, knowing)
    assert extracted(result.wrapper, pages) == only(NEW, "name", "price")
    rule = result.wrapper.to_dict()["fields"]["price"]
    assert rule["css"].endswith(".price")
    assert rule["fallback"]["css"].endswith(".cost")


def test_a_second_template_of_a_list_is_read_beside_the_first():
    other = listing('<div class="card"><b>{name}</b> <i class="cost">{price}</i></div>', NEW[5:], "<div>{}</div>")
    pages = [listing(ROW, NEW[:5]), other]
    result = repaired(list_examples(ROW, "name", "price"), pages)
    assert extracted(result.wrapper, pages) == only(NEW, "name", "price")


def test_cleaned_output_is_converted_the_same_way(knowing):
    def sale(number):
        amount, day = 900.0 + 37 * number, date(2024, 3, 5) + timedelta(9 * number)
        shown = {"amount": f"${amount:,.2f}", "day": f"{day:%B} {day.day}, {day.year}"}
        return {"name": OLD[number]["name"], "price": amount, "date": day.isoformat()} | shown

    old, new = [sale(n) for n in range(14)], [sale(n) for n in range(14, 22)]
    design = '<h1>{name}</h1><span class="price">{amount}</span> <span class="date">{day}</span>'
    pages = details("<h1>{name}</h1><div><b>{amount}</b></div><p>Listed on <i>{day}</i></p>", new)
    result = repaired(detail_examples(design, "name", "price", "date", goods=old), pages, knowing)
    assert extracted(result.wrapper, pages) == only(new, "name", "price", "date")


def test_a_heading_holds_a_value_for_the_rows_below_it(knowing):
    days = ["March 5, 2024", "March 12, 2024", "April 2, 2024"]
    old = [one | {"date": f"January {1 + n // 3}, 2024"} for n, one in enumerate(OLD)]
    new = [one | {"date": days[n // 4]} for n, one in enumerate(NEW)]
    row = "<p><b>{name}</b> <i>{price}</i></p>"
    parts = (f"<h2>{one['date']}</h2>" * (n % 4 == 0) + row.format(**one) for n, one in enumerate(new))
    shown = page("".join(parts))
    examples = list_examples(ROW.replace("</li>", "<time>{date}</time></li>"), "name", "price", "date", goods=old)
    assert repaired(examples, [shown], knowing).proposal.extract(shown) == only(new, "name", "price", "date")


def test_another_sites_profile_finds_the_fields():
    design = (
        "<h1>{name}</h1><dl><dt>Brand</dt><dd>{maker}</dd><dt>Code</dt><dd>{ref}</dd></dl><p>Only <b>{price}</b></p>"
    )
    pages = details(design, NEW)
    fields = ("name", "price", "ref", "maker")
    result = repaired(detail_examples("", *fields), pages, "records")
    assert extracted(result.wrapper, pages) == only(NEW, *fields)


@pytest.mark.parametrize("rise", [1.0, 1.05])
def test_items_met_again_prove_which_of_two_nameless_amounts_is_the_price(rise, knowing):
    def priced(one, factor):
        return f"${float(one['price'][1:]) * factor:.2f}"

    goods = [one | {"price": priced(one, rise), "was": priced(one, 0.7)} for one in NEW[:2] + OLD[:16]]
    new = listing("<li><b>{name}</b> <i>{was}</i> <i>{price}</i></li>", goods)
    result = repaired(list_examples(ROW, "name", "price"), [new], knowing)
    assert result.wrapper.extract(new) == only(goods, "name", "price")
    assert "Items that were there before" in result.fields["price"].reasons[0]


def test_a_known_price_that_is_now_struck_out_is_not_the_price(knowing):
    goods = [one | {"was": one["price"], "price": f"${float(one['price'][1:]) * 0.75:.2f}"} for one in OLD]
    new = listing('<li><b>{name}</b> <s>{was}</s> <i class="now">{price}</i></li>', goods)
    result = repaired(list_examples(ROW, "name", "price"), [new], knowing)
    assert result.proposal.extract(new) == only(goods, "name", "price")


def test_records_that_are_runs_of_siblings_with_labels_on_lines(knowing):
    fields = ("name", "maker", "ref", "price")
    old = '<li><h3>{name}</h3><i class="by">{maker}</i> <b class="ref">{ref}</b> <b class="price">{price}</b></li>'
    new = listing("<h3>{name}</h3><p>Maker: {maker}<br>Ref: {ref}</p><p>{price}</p>", NEW, "{}")
    assert repaired(list_examples(old, *fields), [new], knowing).proposal.extract(new) == only(NEW, *fields)


@pytest.mark.parametrize("goods", [NEW, NEW[:2] + OLD], ids=["new items", "known items"])
def test_a_row_never_gets_its_neighbours_value(goods, knowing):
    design = "<h3>{name}</h3><p>Made by {maker}</p><p>{price}</p>"
    pages = [listing(design, goods[n::2], "{}") for n in (0, 1)]
    result = repaired(list_examples(ROW, "name", "price"), pages, knowing)
    assert extracted(result.proposal, pages) == only(goods[::2] + goods[1::2], "name", "price")


def test_a_list_in_several_parts_is_read_whole(knowing):
    items = ["<li><b>{name}</b> <i>{price}</i></li>".format(**one) for one in NEW]
    new = page("".join(f"<h2>Shelf</h2><ul>{''.join(items[n : n + 2])}</ul>" for n in range(0, 10, 2)))
    assert repaired(list_examples(ROW, "name", "price"), [new], knowing).proposal.extract(new) == only(
        NEW, "name", "price"
    )


def test_dates_that_could_be_read_both_ways_keep_the_old_rule_s_order():
    goods = [one | {"day": f"2024-{n % 12 + 1:02}-{n * 5 % 12 + 1:02}"} for n, one in enumerate(OLD)]
    rules = {"rows": "li", "fields": {"name": "b", "day": {"css": "i", "convert": "date", "dayfirst": True}}}
    shown = [one | {"day": "/".join(one["day"].split("-")[::-1])} for one in goods]
    new = listing('<li class="good"><h2>{name}</h2><span class="day">{day}</span></li>', shown)
    result = datapro.repair(datapro.learn(only(goods, "name", "day")), [new], wrapper=datapro.Wrapper(rules))
    assert result.wrapper.extract(new) == only(goods, "name", "day")


def test_a_value_that_the_first_page_lacks_is_found_on_the_others():
    row = '<p class="tea"><b>{name}</b></p>'
    pages = [listing(row, NEW[:3], "<div>{}</div>"), listing(row + " {price}", NEW[3:], "<div>{}</div>")]
    result = repaired(list_examples(ROW, "name", "price"), pages, "pages")
    assert [record["name"] for record in extracted(result.proposal, pages)] == [one["name"] for one in NEW]


def test_name_place_and_prototype_together_need_less_confidence_but_not_for_a_price(monkeypatch):
    monkeypatch.setattr("datapro.maintenance.decide.SURE", 1.01)
    old = '<h1>{name}</h1><div><span class="ref">{ref}</span> <span class="price">{price}</span></div>'
    new = '<h1>{name}</h1><section><b class="ref">{ref}</b> <b class="price">{price}</b></section>'
    result = repaired(detail_examples(old, "name", "ref", "price"), details(new, NEW), "pages")
    assert statuses(result) == {"name": "kept", "ref": "repaired", "price": "unsure"}
