import pytest

import datapro
from datapro.verification.settings import SettingsInvalid
from tests.verification.shop import changed, faults, products, severities, shop_profile

EUROS = changed(products(seed=1), "price", lambda row: row["price"].replace("$", "€"))


def test_sensitivity_orders_the_smallest_fault_that_fails():
    def least_blanks(sensitivity):
        rows = products(100, seed=1)
        runs = ((n, changed(rows, "price", lambda row: None, n / 100)) for n in range(4, 100, 4))
        return next(n for n, run in runs if not shop_profile().verify(run, sensitivity=sensitivity))

    assert least_blanks("high") < least_blanks("normal") < least_blanks("low") < 50


def test_a_field_has_its_own_sensitivity():
    rows = changed(products(100, seed=1), "price", lambda row: None, 0.2)
    assert not shop_profile().verify(rows).ok
    assert shop_profile().verify(rows, fields={"price": {"sensitivity": "low"}}).ok
    assert not shop_profile().verify(rows, fields={"title": {"sensitivity": "low"}}).ok


@pytest.mark.parametrize("ignore", ["price", ["Price"]])
def test_an_ignored_field_is_not_checked(ignore):
    assert shop_profile().verify(EUROS, ignore=ignore).findings == ()


def test_ignoring_an_object_ignores_the_fields_inside_it():
    profile = datapro.learn([{"sku": row["sku"], "offer": {"price": row["price"]}} for row in products()])
    assert profile.verify([{"sku": row["sku"]} for row in EUROS], ignore=["offer"]).ok


def test_an_ignored_field_does_not_hide_repeated_rows():
    def traced(rows):
        return [row | {"trace": f"t{at * 7919:x}z"} for at, row in enumerate(rows)]

    verdict = datapro.learn(traced(products(100))).verify(traced(products(20, seed=1) * 5), ignore=["trace"])
    assert faults(verdict) == {(None, "repeated_rows")}


def test_tuning_a_field_that_does_not_exist_is_a_warning():
    (finding,) = shop_profile().verify(products(seed=1), fields={"prise": {"enforce": ["stale"]}}).findings
    assert finding.message == "The tuning of 'prise' does nothing: it is not a field. Did you mean 'price'?"


def test_an_allowed_finding_is_only_noted():
    verdict = shop_profile().verify(EUROS, fields={"price": {"allow": ["notation_changed"]}})
    assert (verdict.ok, severities(verdict)) == (True, {"notation_changed": "info"})


def test_a_fields_tuning_comes_before_that_of_all_fields():
    tuning = {"*": {"allow": "notation_changed"}, "price": {"enforce": "notation_changed"}}
    assert shop_profile().verify(EUROS, fields=tuning).failed_fields == ["price"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sensitivity": "hihg"}, "Did you mean 'high'"),
        ({"method": "magic"}, "Use 'default' or 'paper'"),
        ({"ignore": 5}, "must be a list of names"),
        ({"fields": ["price"]}, "must map a field's name"),
        ({"fields": {"price": "low"}}, "must be a mapping"),
        ({"fields": {"price": {"alow": []}}}, "Did you mean 'allow'"),
        ({"fields": {"price": {"allow": ["blank_value"]}}}, "Did you mean 'blank_values'"),
        ({"fields": {"price": {"allow": ["stale"], "enforce": ["stale"]}}}, "both allows and enforces"),
    ],
)
def test_a_wrong_setting_is_refused_with_a_way_out(options, message):
    with pytest.raises(SettingsInvalid, match=message):
        shop_profile().verify(EUROS, **options)


@pytest.mark.parametrize(
    ("learn", "message"),
    [
        (lambda: datapro.learn([]), "no values to learn from"),
        (lambda: datapro.learn([{"a": None}, {"a": "N/A"}]), "no values to learn from"),
        (lambda: datapro.learn(EUROS, key=["id"]), "The key 'id' is not a field. The fields are: sku"),
        (lambda: datapro.learn(EUROS, mode="daily"), "Use 'snapshot' or 'incremental'"),
        (lambda: datapro.learn_runs(EUROS), r"use learn\(records\)"),
        (lambda: datapro.Run(EUROS, pages=-1), "number of pages"),
        (lambda: datapro.Run(EUROS, at="Monday"), "must be a datetime"),
    ],
)
def test_what_cannot_be_learned_is_refused(learn, message):
    with pytest.raises(datapro.DataProError, match=message):
        learn()
