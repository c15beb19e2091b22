"""Large shops, where the items that settle a repair are not among the first that are scanned."""

import pytest

import datapro
from tests.maintenance.shops import details, extracted, good, listing, only, page, statuses

FIELDS = ("name", "ref", "maker")
GOODS = list({one["ref"]: one for one in map(good, range(900))}.values())
PLAIN = '<h2 class="name">{name}</h2><i class="ref">{ref}</i>'
MAKERS = '<p><a class="maker">{maker}</a></p><p><em>{maker}</em></p>'


def shown(design, goods, as_list):
    blocks = [design(n).format(**one) for n, one in enumerate(goods)]
    if as_list:
        return [page("".join(f'<div class="card">{block}</div>' for block in blocks))]
    return [page(block.replace("h2", "h1")) for block in blocks]


@pytest.mark.parametrize("as_list", [False, True], ids=["details", "list"])
def test_the_items_that_disagree_are_searched_again(as_list):
    goods = GOODS[:120]
    shop = '<p><a class="maker">Marlo</a> <a class="maker">{maker}</a></p><p><em>{maker}</em></p>'
    pages = shown(lambda n: PLAIN + (shop if n in (3, 41, 77) else MAKERS), goods, as_list)
    result = datapro.repair(datapro.learn(only(goods, *FIELDS), key="ref"), pages)
    assert extracted(result.wrapper, pages) == only(goods, *FIELDS)


def test_items_beyond_the_sample_rows_tell_two_like_fields_apart():
    goods = [one | {"low": f"{11 + n % 23}.50", "high": f"{11 + n // 3 % 23}.50"} for n, one in enumerate(GOODS)]
    fields, today = ("ref", "low", "high"), goods[400:412]
    new = listing("<li><b>{ref}</b> <i>{high}</i> <u>{low}</u></li>", today)
    result = datapro.repair(datapro.learn(only(goods, *fields), key="ref"), [new])
    assert result.wrapper.extract(new) == only(today, *fields)


def test_long_values_are_recognised_though_the_profile_keeps_only_their_ends():
    about = "{name} by {maker}, made by hand in small numbers and finished with great care, sold as {ref}"
    goods = [one | {"about": about.format(**one)} for one in GOODS[:300]]
    new = listing("<li><b>{ref}</b><p>{about}</p></li>", goods[200:212])
    result = datapro.repair(datapro.learn(only(goods, "ref", "about"), key="ref"), [new])
    assert "Items that were there before get their old values." in result.fields["about"].reasons


def test_items_that_are_known_by_their_address_are_compared():
    goods = [one | {"_url": f"https://shop.example/{n}"} for n, one in enumerate(GOODS[:30])]
    pages = [datapro.Page(page(PLAIN.format(**one)).text, url=one["_url"]) for one in goods]
    result = datapro.repair(datapro.learn(only(goods, "_url", "name", "ref")), pages)
    assert "30 of 30 known items keep their value" in result.fields["name"].reasons[-1]


def test_a_rule_that_changes_what_known_items_are_called_is_not_sure():
    goods = GOODS[:40]
    renamed = [one | {"name": good(5000 + n)["name"] if n % 3 else one["name"]} for n, one in enumerate(goods)]
    result = datapro.repair(datapro.learn(only(goods, *FIELDS), key="ref"), details(PLAIN + MAKERS, renamed))
    assert statuses(result) == {"name": "unsure", "ref": "repaired", "maker": "repaired"}


def test_the_samples_of_a_repair_show_its_worst_values():
    goods = GOODS[:40]
    today = [one | {17: {"maker": "Vesta Outlet"}, 31: {"ref": "see label"}}.get(n, {}) for n, one in enumerate(goods)]
    result = datapro.repair(datapro.learn(only(goods, *FIELDS), key="ref"), details(PLAIN + MAKERS, today))
    assert result.fields["maker"].values[:2] == (goods[0]["maker"], "Vesta Outlet")
    assert result.fields["ref"].values[:2] == (goods[0]["ref"], "see label")


def test_rows_that_have_shrunk_to_a_part_of_each_item_are_not_kept():
    goods = [one | {"was": one["was"] if n % 4 == 1 else None} for n, one in enumerate(GOODS[:24])]
    fields, rules = ("name", "price", "was"), {"name": "h3", "price": ".price", "was": "s"}
    item = '<li><a class="item"><h3>{name}</h3></a>%s<span class="price">{price}</span></li>'
    new = page("".join((item % ("<s>{was}</s>" if one["was"] else "")).format(**one) for one in goods))
    wrapper = datapro.Wrapper({"rows": "a.item", "fields": rules})
    result = datapro.repair(datapro.learn(only(goods, *fields)), [new], wrapper=wrapper)
    assert result.wrapper.extract(new) == only(goods, *fields)
    assert not any(rule.where for rule in result.proposed.rules.values())


@pytest.mark.parametrize("knows", ["a late value", "the old rule"])
def test_a_day_keeps_its_spelling(knows):
    def dated(days):
        return [
            one | {"day": f"May {day}, 2024", "iso": f"2024-05-{day:02}"} for one, day in zip(GOODS, days, strict=False)
        ]

    old, today = dated([*range(10, 30), *[3] * (knows == "a late value")]), dated(range(1, 21))
    rules = {"ref": "i", "day": {"css": "u", "convert": "date", "format": "%B %-d, %Y"}}
    wrapper = datapro.Wrapper({"rows": "tr", "fields": rules}) if knows == "the old rule" else None
    new = listing("<li><b>{ref}</b> <time>{iso}</time></li>", today)
    result = datapro.repair(datapro.learn(only(old, "ref", "day")), [new], wrapper=wrapper)
    assert result.proposal.extract(new) == only(today, "ref", "day")
