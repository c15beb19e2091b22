"""A source of one page has too few rows for statistics, and must not break silently for that."""

import pytest

import datapro
from tests.verification.shop import changed, faults, products, severities, shop_profile


def one(seed):
    return products(1, seed=seed)


@pytest.mark.parametrize("seed", range(1, 9))
def test_another_item_passes(seed):
    assert datapro.learn(one(0)).verify(one(seed)).ok


@pytest.mark.parametrize(("field", "blank"), [("price", None), ("uses", []), ("title", "N/A")])
@pytest.mark.parametrize("rows", [1, 2, 50])
def test_a_field_that_a_tiny_snapshot_always_had_fails_when_it_is_blank(field, blank, rows):
    verdict = datapro.learn(one(0)).verify(changed(products(rows, seed=1), field, lambda row: blank))
    assert faults(verdict) == {(field, "blank_values")}


def test_a_lone_number_that_goes_blank_fails_although_it_could_be_a_row_number():
    assert datapro.learn([{"title": "Soup", "serves": 4}]).verify([{"title": "Soup", "serves": None}]).status == "fail"


def test_a_field_that_is_gone_fails_unless_that_is_allowed():
    profile, rows = datapro.learn(one(0)), [{name: cell for name, cell in one(1)[0].items() if name != "price"}]
    assert faults(profile.verify(rows)) == {("price", "missing_field")}
    assert profile.verify(rows, fields={"price": {"allow": ["missing_field"]}}).ok
    assert profile.verify(rows, ignore=["price"]).ok


def test_a_blank_in_a_feed_or_in_half_of_the_rows_is_inconclusive():
    feed = datapro.learn(products(3), mode="incremental")
    assert feed.verify(changed(one(1), "price", lambda row: None)).status == "inconclusive"
    half = changed(products(2, seed=1), "price", lambda row: None, 0.5)
    assert datapro.learn(products(2)).verify(half).status == "inconclusive"


def test_a_field_that_was_sometimes_blank_may_be_blank():
    profile = datapro.learn_runs([one(0), changed(one(1), "price", lambda row: None)])
    assert profile.verify(changed(one(2), "price", lambda row: None)).ok


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("price", "Add to basket"),
        ("price", "€20.00"),
        ("price", "$0.00"),
        ("price", "$4995.00"),
        ("views", "many"),
        ("added", "2024-03-05"),
        ("title", "$20.00"),
        ("title", "<b>Oak Mug</b>"),
        ("title", "Free delivery on all orders. " * 10),
        ("title", one(0)[0]["maker"]),
        ("about", "Details"),
        ("uses", ["salt"]),
        ("image", "/dot.gif"),
    ],
)
def test_a_value_that_looks_different_holds_the_run(field, value):
    profile, rows = datapro.learn(one(0)), changed(one(1), field, lambda row: value)
    verdict = profile.verify(rows)
    assert verdict.summary == f"Inconclusive: {field} changed, and there are too few rows to judge."
    assert profile.offending_rows(verdict.findings[0], rows) == [0]
    assert profile.verify(rows, fields={field: {"enforce": ["looks_different"]}}).failed_fields == [field]
    assert profile.verify(rows, fields={field: {"allow": ["looks_different"]}}).ok


def test_a_few_codes_in_a_new_shape_do_not_pass():
    before, after = ([{"citation": f"2017{gap}ND{gap}{n}"} for n in range(271, 276)] for gap in " -")
    assert not datapro.learn(before).verify(after).ok


def test_what_is_proven_or_allowed_is_not_also_a_doubt():
    rows = changed(products(6, seed=1), "price", lambda row: row["price"][1:])
    assert "looks_different" not in severities(shop_profile().verify(rows))
    assert shop_profile().verify(rows, fields={"price": {"allow": ["notation_changed"]}}).ok
    tiny = changed(one(1), "price", lambda row: row["price"][1:])
    assert datapro.learn(one(0)).verify(tiny, fields={"price": {"allow": ["notation_changed"]}}).ok
