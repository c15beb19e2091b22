"""Shops as they are: sales, boxes of other items, adverts, and lists that are not all in the HTML."""

import json
from random import Random

import pytest

import datapro
from datapro.maintenance.prove import prove
from tests.maintenance.shops import detail_examples, extracted, good, list_examples, only, page, repaired

FIELDS = ("name", "ref", "price")
DETAIL = '<h1>{name}</h1><i class="ref">{ref}</i><span class="price">{price}</span>'
ROW = '<li class="good"><h3>{name}</h3><i class="ref">{ref}</i><span class="price">{price}</span></li>'
KNOWN = [good(number) for number in range(36)]
FRESH = [good(number) for number in range(100, 136)]
PLAIN = '<span class="money">{price}</span>'
SALES = {
    "a class": '<span class="money money--was">{was}</span> <span class="money">{price}</span>',
    "del": '<del><span class="money">{was}</span></del> <ins><span class="money">{price}</span></ins>',
    "a style": '<span style="text-decoration: line-through">{was}</span> <span class="money">{price}</span>',
    "a style sheet": '<span class="usual">{was}</span> <span class="special">{price}</span> <em>Save now</em>',
}
both = pytest.mark.parametrize("goods", [KNOWN, FRESH], ids=["known items", "new items"])


def priced(one, sale=None):
    return f'<p class="price">{sale or PLAIN}</p>'.format(**one)


def card(one, sale=None, badge=""):
    heading = f'<h3><a href="/p/{one["ref"]}">{one["name"]}</a></h3>'
    return f'<div class="card">{badge}{heading}<b class="sku">{one["ref"]}</b>{priced(one, sale)}</div>'


def cards(goods, **options):
    return "".join(card(one, **options) for one in goods)


def detail(one, sale=None, more=""):
    return page(f'<div><h1>{one["name"]}</h1><b class="sku">{one["ref"]}</b>{priced(one, sale)}</div>{more}')


def from_details(pages, **options):
    return repaired(detail_examples(DETAIL, *FIELDS, goods=KNOWN), pages, **options)


def from_list(pages):
    return repaired(list_examples(ROW, *FIELDS, goods=KNOWN), pages)


@both
@pytest.mark.parametrize("sale", SALES)
def test_the_price_of_items_on_sale_is_found_though_an_even_sample_has_none(sale, goods):
    pages = [detail(one, SALES[sale] if n in (12, 13, 22, 33) else None) for n, one in enumerate(goods)]
    result = from_details(pages)
    assert extracted(result.wrapper if goods is KNOWN else result.proposal, pages) == only(goods, *FIELDS)


@pytest.mark.parametrize("sale", SALES)
def test_a_list_gives_the_price_and_the_one_before_the_sale(sale):
    goods = [one | {"was": one["was"] if n % 4 == 2 else None} for n, one in enumerate(KNOWN)]
    old = page(
        "".join(ROW.replace("<span", "<s>{was}</s><span" if one["was"] else "<span").format(**one) for one in goods)
    )
    new = page("".join(card(one, SALES[sale] if one["was"] else None) for one in goods))
    records = only(goods, *FIELDS, "was")
    assert repaired([(old, records)], [new]).wrapper.extract(new) == records


def test_a_rule_that_gives_known_items_their_price_before_a_sale_is_disputed():
    pages = [detail(one, SALES["a class"] if n % 3 == 0 else None) for n, one in enumerate(KNOWN)]
    wrapper = datapro.Wrapper({"fields": {"name": "h1", "ref": ".sku", "price": ".money"}})
    proof = prove(wrapper.templates[0], pages, datapro.learn(only(KNOWN, *FIELDS), key="ref"))
    assert "known items would get a higher amount than they had" in proof.disputes["price"]


@both
def test_an_old_rule_that_now_matches_only_related_items_is_not_kept(goods):
    def related(n):
        return "".join(
            f'<li><h3><a href="/{k}">{good(k)["name"]}</a></h3><span class="price">{good(k)["price"]}</span></li>'
            for k in range(200 + 3 * n, 203 + 3 * n)
        )

    pages = [detail(one, more=f"<ul>{related(n)}</ul>") for n, one in enumerate(goods[:10])]
    pages = [datapro.Page(one.text.replace('<p class="price">', "<p>")) for one in pages]
    result = from_details(pages)
    assert result.fields["price"].status != "kept"
    assert extracted(result.proposal, pages) == only(goods[:10], *FIELDS)


@both
@pytest.mark.parametrize("box", ['<div id="specials">{}</div>', "<section><h2>New this month</h2>{}</section>"])
def test_the_list_is_taken_and_not_a_larger_box(box, goods):
    boxed = cards(goods[12:30]).replace('"card"', '"tile"')
    new = page(f'<h1>Goods</h1><div id="list">{cards(goods[:12])}</div>{box.format(boxed)}')
    assert from_list([new]).proposal.extract(new) == only(goods[:12], *FIELDS)


def test_rows_that_are_marked_as_sponsored_wait_for_a_decision():
    new = page(cards(KNOWN[:10]) + cards(FRESH[:2], badge="<small>Sponsored</small>") + cards(KNOWN[10:20]))
    result = from_list([new])
    assert not result.wrapper.fields
    assert "sponsored" in result.fields["name"].reasons[0]


@both
def test_an_item_in_three_blocks_is_one_row(goods):
    blocks = '<div class="title">{name}</div><div class="code">{ref}</div><div class="cost">{price}</div>'
    new = page("".join(blocks.format(**one) for one in goods))
    assert from_list([new]).proposal.extract(new) == only(goods, *FIELDS)


@both
def test_a_list_that_is_whole_only_in_a_script_is_read_there(goods):
    new = page(f"{cards(goods[:9])}<script>window.state = {json.dumps({'goods': only(goods, *FIELDS)})}</script>")
    assert from_list([new]).proposal.extract(new) == only(goods, *FIELDS)


@pytest.mark.parametrize(
    "wall",
    [
        "<h1>Bevor Sie fortfahren</h1><p>Wir verwenden Cookies.</p><button>Alle akzeptieren</button>",
        "<h1>Nous utilisons des cookies</h1><button>Tout accepter</button>",
        '<h1>Anmelden</h1><form><input name="u"><input type="password"></form>',
        '<h1>Connexion</h1><form><input name="u"><input type="password"></form>',
    ],
)
def test_a_wall_in_another_language_is_blocked(wall):
    assert from_list([page(wall)]).diagnosis == "blocked"


@pytest.mark.parametrize("seed", [*range(16), 29])
def test_nothing_that_is_sure_is_wrong_on_a_random_shop(seed):
    chance = Random(seed)
    goods = chance.sample(chance.choice([KNOWN, FRESH, KNOWN + FRESH]), chance.randint(6, 24))
    sale, share = chance.choice(list(SALES.values())), chance.choice([0, 0.1, 0.4])
    sales = [sale if chance.random() < share else None for _ in goods]

    def box():
        others = cards(
            map(good, chance.sample(range(300, 400), chance.randint(2, 8))), sale=chance.choice([None, sale])
        )
        return chance.choice(["", f'<div class="related">{others}</div>', f"<div><h2>See also</h2>{others}</div>"])

    if seed % 2:
        pages = [detail(one, on_sale, box()) for one, on_sale in zip(goods, sales, strict=True)]
        result = from_details(pages, knowing=chance.choice(["records", "pages", "pages and wrapper"]))
    else:
        pages = [page(f'<h1>Goods</h1><div id="list">{"".join(map(card, goods, sales))}</div>{box()}')]
        result = from_list(pages)
    assert result.wrapper.fields
    assert extracted(result.wrapper, pages) == only(goods, *result.wrapper.fields)


@both
@pytest.mark.parametrize("had_it", [True, False], ids=["as before", "newly"])
def test_a_price_for_each_unit_is_not_taken_for_a_sale(had_it, goods):
    def shown(heading, some, *, with_units):
        unit = '<span class="money">{price}</span> <span class="each">{each}</span>' if with_units else None
        some = [one | {"each": f"${float(one['price'][1:]) / 2:.2f}"} for one in some]
        bodies = [priced(one, unit if n % 7 == 2 else None) for n, one in enumerate(some)]
        return [page(heading.format(**one) + body) for one, body in zip(some, bodies, strict=True)]

    old = shown("<h1>{name}</h1><i>{ref}</i>", KNOWN, with_units=had_it)
    pages = shown("<h1>{name}</h1><b>{ref}</b>", goods, with_units=True)
    result = repaired([(one, [record]) for one, record in zip(old, only(KNOWN, *FIELDS), strict=True)], pages)
    assert result.fields["price"].status == ("kept" if had_it else "unsure")
    assert extracted(result.wrapper, pages) == only(goods, *result.wrapper.fields)


def test_the_list_is_taken_and_not_one_of_two_boxes():
    new_in, specials = (cards(some).replace('"card"', '"tile"') for some in (KNOWN[:12], KNOWN[12:24]))
    boxes = f'<div id="fresh"><h2>New in</h2>{specials}</div><div id="specials">{new_in}</div>'
    new = page(f'<h1>Goods</h1><div id="list">{cards(FRESH[:10])}</div>{boxes}')
    assert from_list([new]).proposal.extract(new) == only(FRESH[:10], *FIELDS)


@both
def test_a_title_that_the_list_cuts_short_is_read_where_it_is_whole(goods):
    shown = [one | {"short": one["name"] if len(one["name"]) < 19 else one["name"][:15] + "..."} for one in goods]
    item = '<li><img src="/i.png" alt="{name}"><h3 class="name">{short}</h3><b>{ref}</b> <u>{price}</u></li>'
    new = page("".join(item.format(**one) for one in shown))
    assert from_list([new]).proposal.extract(new) == only(goods, *FIELDS)
