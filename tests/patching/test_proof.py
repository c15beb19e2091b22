"""Selectors that find the right elements, and would spoil the output all the same."""

import pytest

from datapro.patching.operations import COLLECT_FILLED, EACH, CleanupFails, Operation, clean
from datapro_cli.demo.shop import Tea
from tests.patching.shop import LIST_SCRAPER, OLD, PREAMBLE, Scraper, show

LINK = '<h2><a href="/tea/{code}">{name}</a></h2>'


def over_pages(imports, body):
    return f"{PREAMBLE}{imports}\nfor n in '123':\n    text = urlopen(sys.argv[1][:-1] + n).read().decode()\n{body}"


def is_on_sale(tea):
    return tea["code"][-1] in "147"


def cards(usual, on_sale):
    return OLD | {"card": lambda tea: on_sale if is_on_sale(tea) else usual}


def mended_rows(scraper):
    scraper.apply(scraper.patch().diff)
    return scraper.rows()


def test_a_text_that_becomes_empty_goes_on_through_the_cleanup_unless_one_did_in_the_good_run():
    cleanup = (EACH, Operation("strip"), Operation("float"), COLLECT_FILLED)

    assert clean(cleanup, [" ", "2"], "", {2}.__contains__) == [2.0]
    assert clean(cleanup, [], "", set().__contains__) == []
    with pytest.raises(CleanupFails):
        clean(cleanup, [" ", "2"], "", set().__contains__)


FALLBACK = over_pages(
    """from parsel import Selector

def first(node, *paths):
    for path in paths:
        if found := node.xpath(path).get():
            return found.strip()
""",
    """\
    for tea in Selector(text).css("li.tea"):
        price = tea.css(".sale::text").get()
        if price is None:
            price = tea.css(".price::text").get()
        origin = first(tea, ".//dd/text()", ".//i/following-sibling::text()")
        print(json.dumps({"name": first(tea, ".//a/text()"), "price": price, "origin": origin}))
""",
)


def test_a_first_choice_does_not_give_an_empty_text_where_the_scraper_tests_for_none(tmp_path, site):
    old = f'<li class="tea">{LINK}<p><i>From</i> {{origin}}</p><b class="price">{{price}}</b></li>'
    scraper = Scraper.learned(tmp_path, site, FALLBACK, design=cards(old, old.replace('"price"', '"sale"')))
    new = f'<li class="item">{LINK}<em class="land">{{origin}}</em><p class="cost">PRICE</p></li>'
    amount = '<b class="sum"><i>{price[0]}</i>{price[1]}<i></i>{rest}</b>'

    def card(tea):
        price = amount.format(price=tea["price"], rest=tea["price"][2:])
        return new.replace("PRICE", f"<del>$99.00</del><ins>{price}</ins>" if is_on_sale(tea) else price)

    scraper.redesign(card=card)

    wanted = [{name: tea[name] for name in ("name", "price", "origin")} for tea in scraper.truth]
    assert mended_rows(scraper) == wanted


SALE_OR_REGULAR = over_pages(
    "from bs4 import BeautifulSoup",
    """\
    for tea in BeautifulSoup(text, "lxml").select("li.tea"):
        regular = tea.select_one(".price").text
        sale = tea.select_one(".sale")
        row = {"name": tea.a.text, "price": sale.text if sale else regular, "was": regular if sale else None}
        print(json.dumps(row))
""",
)


def test_a_price_that_a_sale_overrules_is_mended_with_it_or_not_at_all(tmp_path, site):
    def design(row, usual, was, sale):
        def card(tea):
            prices = was.format(f"$9{tea['code'][-1]}.00") + sale if is_on_sale(tea) else usual.format("{price}")
            return f'<li class="{row}">{LINK}{prices}</li>'

        return OLD | {"card": card}

    old, new = '<b class="price">{}</b>', '<b class="list">{}</b>'
    scraper = Scraper.learned(
        tmp_path, site, SALE_OR_REGULAR, design=design("tea", old, old, '<b class="sale">{price}</b>')
    )
    scraper.redesign(**design("tea", "<p>Only {} a box</p>", "<s>{}</s>", '<b class="now">{price}</b>'))
    half = scraper.patch()
    scraper.redesign(**design("item", new, f"<del>{new}</del>", "<ins>{price}</ins>"))

    assert (half.diff, "half a change" in "".join(half.account())) == ("", True)
    wanted = [(tea["price"], f"$9{tea['code'][-1]}.00" if is_on_sale(tea) else None) for tea in scraper.truth]
    assert [(row["price"], row["was"]) for row in mended_rows(scraper)] == wanted


ZIPPED = over_pages(
    'from lxml import html\nSHOP = "URL"',
    """\
    page = html.fromstring(text)
    names, links = page.xpath("//h2/a/text()"), page.xpath("//h2/a/@href")
    for name, link, price in zip(names, links, page.xpath("//span[@class='price']/text()")):
        print(json.dumps({"name": name.strip(), "url": f"{SHOP}{link}", "price": price.strip()}))
""",
)


def test_lists_that_are_zipped_stay_in_step_and_new_addresses_are_announced(tmp_path, site):
    scraper = Scraper.learned(tmp_path, site, ZIPPED.replace("URL", site.url))
    card = '<li><a class="go" href="/p.php?id={code}">{name}</a><p class="cost"> <i></i>{price}</p></li>'
    scraper.redesign(card=card.replace("{price}", "Only {price}"))
    assert scraper.patch().diff == ""
    scraper.redesign(card=card)

    patch = scraper.patch()

    scraper.apply(patch.diff)
    wanted = [(tea["name"], f"{site.url}/p.php?id={tea['code']}", tea["price"]) for tea in scraper.truth]
    assert [tuple(row.values()) for row in scraper.rows()] == wanted
    assert "now writes `url` in another way" in patch.afterwards
    assert list(patch.account())[-1].endswith("datapro accept baseline teas")


SHARED = over_pages(
    "from bs4 import BeautifulSoup",
    """\
    for tea in BeautifulSoup(text, "lxml").select("li.tea"):
        heading = tea.find("h2")
        print(json.dumps({"name": heading.text, "url": urljoin(sys.argv[1], heading.find("a")["href"])}))
""",
)


def test_a_call_is_not_changed_for_one_field_if_it_would_give_another_wrong_values(tmp_path, site):
    scraper = Scraper.learned(tmp_path, site, SHARED)
    scraper.redesign(card='<li class="tea"><h3><a href="/tea/{code}" title="{name}">{name:.6}...</a></h3></li>')

    patch = scraper.patch()

    assert (patch.diff, [one.old for one in patch.selectors]) == ("", ["h2"])


NUMBER = over_pages(
    "from parsel import Selector",
    """\
    for tea in Selector(text).css("li.tea"):
        print(json.dumps({"name": tea.css("h2 a::text").get(), "price": float(tea.css("u::text").get())}))
""",
)


def test_a_currency_sign_is_cut_off_and_a_text_is_read_where_it_is_whole(tmp_path, site):
    def old(tea):
        return f'<li class="tea">{LINK}$<u>{tea["price"][1:]}</u></li>'

    def new(tea):
        name = tea["name"][: 8 if tea["code"] == last else None]
        return f'<li class="tea"><a class="name" href="/tea/{{code}}">{name}</a><p>{{name}}</p><b>{{price}}</b></li>'

    scraper, last = Scraper.learned(tmp_path, site, NUMBER, design=OLD | {"card": old}), Tea.numbered(13).record["code"]
    scraper.redesign(card=new)

    assert mended_rows(scraper) == [{"name": tea["name"], "price": float(tea["price"][1:])} for tea in scraper.truth]


def test_the_heading_of_a_table_is_not_taken_for_a_row(tmp_path, site):
    scraper = Scraper.learned(tmp_path, site, LIST_SCRAPER)
    truth = show(site, OLD | {"card": f"<tr><td>{LINK}</td><td><b>{{price}}</b></td></tr>"}, 2)
    table = "<table><tr><th>Tea</th><th>Price</th></tr>"
    site.pages = {path: text.replace("<div>", table).replace("</div>", "</table>") for path, text in site.pages.items()}
    scraper.check()

    assert mended_rows(scraper) == [{"name": tea["name"], "price": tea["price"]} for tea in truth]
