import json
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor

from datapro import DataProError, UrlModel, learn_urls
from datapro.urls.features import PrefixTree
from tests.urls.schemes import SCHEMES
from tests.urls.scoring import scores

SITE = "https://site.example"


def model_of(scheme):
    return learn_urls(map(list, SCHEMES[scheme].hubs(20)))


def later_links(scheme):
    return {link: label for hub in SCHEMES[scheme].hubs(8, seed=1) for link, label in hub.items()}


@pytest.fixture(scope="module")
def shop():
    return model_of("shop with folders")


@pytest.fixture(scope="module")
def wiki():
    return model_of("wiki with namespaces")


@pytest.mark.parametrize("scheme", SCHEMES)
def test_new_links_find_their_classes_also_when_saved_or_exported(scheme):
    model, labels = model_of(scheme), later_links(scheme)
    assert scores(model.classify, labels).f1 >= 0.9
    loaded = UrlModel.from_dict(json.loads(json.dumps(model.to_dict())))
    exported = {prototype: re.compile(model.regex(prototype)) for prototype in model.prototypes}
    for link in list(labels)[::3]:
        prototype = model.classify(link)
        assert loaded.classify(link) == prototype
        if link.isascii():
            assert [one for one, regex in exported.items() if regex.search(link)] == [prototype] * bool(prototype)


def test_the_plain_threshold_takes_a_featured_item_and_a_rare_kind_amiss(shop):
    tree = PrefixTree(SCHEMES["shop with folders"].hubs(20))
    featured, other = f"{SITE}/products/best-selling-kettle", f"{SITE}/products/teapot"
    assert tree.threshold_prototype(featured) != tree.threshold_prototype(other)
    assert shop.classify(featured) == shop.classify(other) == "site.example/products/{text}"


@pytest.mark.parametrize(
    ("scheme", "path", "prototype"),
    [
        ("blog with dates", "/2031/01/02/hello/", "/{number}/{number}/{number}/{text}"),
        ("blog with queries alone", "/?p=7&replytocom=3", "/?p={text}"),
        ("wiki with namespaces", "/wiki/User%3AAnn", "/wiki/User:{text}"),
        ("wiki with namespaces", "/w/index.php?action=edit&title=Tea", "/w/index.php?action=edit"),
        ("forum with pairs in one parameter", "/index.php?u=3;action=profile", "/index.php?action=profile"),
        ("shop with marked numbers", "/red-pot-p-7.html", "/{text}-p-{number}.html"),
        ("forum with paths in the query", "/index.php?/topic/7-tea/&page=2", "/index.php?/topic/{text}"),
        ("shop with categories among its products", "/catalogue/kettle_7", "/catalogue/{text}"),
        ("docs", "/docs/a/b/c/d/e.html", "/docs/{path}"),
    ],
)
def test_prototypes_are_readable(scheme, path, prototype):
    assert model_of(scheme).classify(SITE + path) == f"site.example{prototype}"


@pytest.mark.parametrize(
    "url",
    [
        "https://other.example/products/pot",
        "https://site.example.other.example/products/pot",
        "https://site.example@other.example/products/pot",
        f"{SITE}/products/pot/reviews",
        f"{SITE}/products/pot?action=delete",
        f"{SITE}/products/../admin",
        "/products/pot",
        "mailto:ann@site.example",
        "",
        None,
    ],
)
def test_what_was_never_seen_has_no_class(shop, url):
    assert shop.classify(url) is None
    assert not re.search(shop.regex("site.example/products/{text}"), url or "")


def test_a_relative_link_needs_its_page(shop):
    assert shop.classify("../products/pot#top", base=f"{SITE}/collections/all") == "site.example/products/{text}"


PARTS = ["wiki", "w", "index.php", "User", ":", "%3A", "%41", "Tea", "/", "/", "?", "&", ";", "=", ".", "..", "%2e"]
PARTS += ["action=edit", "title=", "#", " ", "+", "(", ")", "%", "\\", "é", ";jsessionid=1", "(S(a1))", "do"]


@settings(max_examples=400)
@given(st.sampled_from(["/wiki/", "/w/index.php?", "/"]), st.lists(st.sampled_from(PARTS), max_size=7))
def test_the_quick_way_for_plain_urls_gives_the_same_class(wiki, start, parts):
    url = SITE + start + "".join(parts)
    assert wiki.classify(url) == wiki.classify(f" {url}")  # the space takes it through the full parser


TOKENS = st.sampled_from(["a", "b", "page", "2", "2024", "12345", "x-y-z", "A:b", "tree", "i.php", "%7B", "é", "a.pdf"])
QUERIES = st.sampled_from(
    ["", "", "?action=a", "?action=", "?do=7", "?p=1", "?p=A:b", "?a=x;b", "?/a/b", "?/a/c=d", "?%2F", "?{=}"]
)
LINKS = st.builds(lambda path, query: f"{SITE}/{'/'.join(path)}{query}", st.lists(TOKENS, max_size=5), QUERIES)


@settings(max_examples=150)
@given(st.lists(st.lists(LINKS, min_size=1, max_size=25), min_size=2, max_size=6))
def test_every_link_that_was_learned_from_has_a_class(hubs):
    model = learn_urls(hubs)
    assert len(set(model.prototypes)) == len(model.prototypes)
    assert UrlModel.from_dict(model.to_dict()) == model
    assert [link for hub in hubs for link in hub if model.classify(link) is None] == []


@pytest.mark.parametrize("scheme", list(SCHEMES)[::4])
def test_the_order_of_hubs_and_links_does_not_matter(scheme):
    hubs, dice = [list(hub) for hub in SCHEMES[scheme].hubs(20)], random.Random(0)
    shuffled = [dice.sample(hub, len(hub)) for hub in reversed(hubs)]
    assert learn_urls(shuffled).prototypes == learn_urls(hubs).prototypes


def test_a_name_stands_for_its_class_and_is_saved(shop, tmp_path):
    named = shop.with_names({"item": f"{SITE}/products/pot"}).with_names({"product": "item"})
    named.save(tmp_path / "urls.json")
    loaded = UrlModel.load(tmp_path / "urls.json")
    assert loaded == named != shop
    assert dict(loaded.names) == {"product": "site.example/products/{text}"}
    assert (loaded.name_of(f"{SITE}/products/cup"), loaded.name_of(f"{SITE}/cart")) == ("product", None)


def test_an_unknown_class_is_refused_with_the_nearest(shop):
    with pytest.raises(DataProError, match=re.escape("one of: site.example/products/{text}")):
        shop.regex("site.example/product/{text}")
    with pytest.raises(DataProError, match="cannot name a class"):
        shop.with_names({"\x1b[2J": f"{SITE}/cart"})


def test_scrapy_follows_the_links_of_the_class_and_no_others(wiki):
    labels = {link: label for link, label in later_links("wiki with namespaces").items() if "/Notes" not in link}
    page = HtmlResponse(SITE, body="".join(f'<a href="{link}">x</a>' for link in labels), encoding="utf-8")
    extractor = LinkExtractor(allow=wiki.regex(f"{SITE}/wiki/Tea", f"{SITE}/wiki/User:Ann"))
    assert {link.url for link in extractor.extract_links(page)} == {
        link for link, label in labels.items() if label in ("article", "user")
    }


def test_no_secret_is_saved():
    key = "9f86d081884c7d659a2feaa0c55ad015"
    links = [f"https://ann:{key}@site.example/a/{{}}", f"{SITE}/b;jsessionid={key}?n={{}}&sid={key}"]
    links += [f"{SITE}/?token={key}&p={{}}", f"{SITE}/index.php?p={{}};PHPSESSID={key}"]
    saved = json.dumps(learn_urls([link.format(n) for link in links] for n in range(8)).to_dict())
    assert key not in saved


@pytest.mark.parametrize(
    ("hubs", "message"),
    [
        ([], "Too few hubs to learn from: 0"),
        ([[f"{SITE}/a"], []], "Too few hubs to learn from: 1"),
        ([["/a"], ["mailto:a@b.example", None]], "absolute http"),
        ([f"{SITE}/a", f"{SITE}/b"], "one hub is a str"),
        ({"hub": [f"{SITE}/a"]}, "not a dict"),
        (None, "not a NoneType"),
    ],
)
def test_bad_hubs_are_refused(hubs, message):
    with pytest.raises(DataProError, match=message):
        learn_urls(hubs)


def test_links_that_are_too_deep_count_as_none():
    with pytest.raises(DataProError, match="Too few hubs"):
        learn_urls([[SITE + "/a" * 3000]] * 2)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda saved: saved.update(version=99), "Upgrade DataPro"),
        (lambda saved: saved.pop("classes"), "damaged"),
        (lambda saved: saved["classes"][0].update(prototype="site.example/{slug}"), "{slug} is not one of"),
        (lambda saved: saved["classes"][0].update(prototype=None), "damaged"),
    ],
)
def test_a_damaged_model_is_refused(shop, damage, message):
    damage(saved := shop.to_dict())
    with pytest.raises(DataProError, match=message):
        UrlModel.from_dict(saved)


def test_a_hand_edited_prototype_is_used(shop):
    saved = shop.to_dict()
    saved["classes"][0]["prototype"] = "site.example/goods/{number}"
    assert UrlModel.from_dict(saved).classify(f"{SITE}/goods/7") == "site.example/goods/{number}"


def test_an_item_with_a_short_name_that_most_hubs_show_is_of_its_class():
    menu = ["/shop/", "/basket/", "/shop/sencha_7/", *(f"/shop/category/kind_{n}/" for n in range(6))]
    hubs = [[SITE + path for path in (*menu, *(f"/shop/a-fine-tea_{hub}{n}/" for n in range(9)))] for hub in range(4)]
    model = learn_urls(hubs)
    assert model.classify(f"{SITE}/shop/sencha_7/") == model.classify(hubs[0][-1]) == "site.example/shop/{text}"
