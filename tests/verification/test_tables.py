"""Faults of the table as a whole: its size, its fields, repeats and freshness."""

import pandas as pd
import pytest

import datapro
from tests.verification.shop import changed, faults, products, severities, shop_profile


def learned(*sizes, **options):
    return datapro.learn_runs([products(size, seed=seed) for seed, size in enumerate(sizes, 10)], **options)


def without(rows, field):
    return [{name: cell for name, cell in row.items() if name != field} for row in rows]


@pytest.mark.parametrize("nothing", [[], pd.DataFrame(), pd.DataFrame(columns=["sku", "price"])])
def test_no_rows_fail(nothing):
    verdict = shop_profile().verify(nothing)
    assert verdict.summary == "Failed: the run has no rows."
    assert "price" in verdict.failed_fields


def test_a_field_that_is_gone_is_named():
    assert faults(shop_profile().verify(without(products(seed=1), "price"))) == {("price", "missing_field")}


def test_a_renamed_field_is_gone_and_its_new_name_is_given():
    verdict = shop_profile().verify(without([row | {"cost": row["price"]} for row in products(seed=1)], "price"))
    assert severities(verdict) == {"missing_field": "critical", "new_field": "warning"}
    assert "new: cost" in verdict.findings[0].message


def test_a_new_field_is_a_warning():
    verdict = shop_profile().verify([row | {"colour": "red"} for row in products(seed=1)])
    assert (verdict.ok, severities(verdict)) == (True, {"new_field": "warning"})


def test_a_rare_field_may_be_absent():
    profile = datapro.learn(changed(products(), "badge", lambda row: "New", share=0.05))
    assert profile.verify(products(seed=1)).findings == ()


def test_headers_in_another_case_and_origin_fields_change_nothing():
    rows = products(seed=1)
    respelled = [{f" {name.upper()}": cell for name, cell in row.items()} | {"_url": "/all"} for row in rows]
    assert shop_profile().verify(respelled) == shop_profile().verify(rows)


def test_a_nested_field_is_named_with_dots():
    def nested(rows):
        return [{"sku": row["sku"], "offer": {"price": row["price"]}} for row in rows]

    verdict = datapro.learn(nested(products())).verify(nested(changed(products(seed=1), "price", lambda row: None)))
    assert verdict.failed_fields == ["offer.price"]


def test_a_quiet_day_passes_but_not_an_endless_silence():
    profile, statuses = learned(3, 0, 5, 0, 2), []
    for _ in range(15):
        statuses.append(profile.verify([]).status)
        profile = profile.updated([])
    assert statuses[:5] == ["pass"] * 5
    assert statuses[-1] == "fail"


def test_one_empty_run_among_full_snapshots_does_not_make_empty_runs_normal():
    assert learned(60, 62, 0, 59, 61).verify([]).status == "fail"
    assert learned(60, 62, 0, 59, 61, mode="incremental").verify([]).ok


def test_the_same_rows_run_after_run_are_stale_if_the_source_used_to_move():
    profile, rows = learned(*[20] * 6), products(20, seed=1)
    for _ in range(3):
        profile = profile.updated(rows)
    assert severities(profile.verify(rows)) == {"stale": "warning"}
    assert profile.verify(rows, fields={"*": {"enforce": ["stale"]}}).status == "fail"
    assert datapro.learn_runs([rows] * 6).verify(rows).findings == ()


@pytest.mark.parametrize("stamped", [False, True])
def test_paging_stuck_on_the_first_page(stamped):
    def scraped(rows):
        stamps = [{"position": at + 1, "seen": f"2025-03-01T10:{at // 60:02}:{at % 60:02}"} for at in range(len(rows))]
        return [row | stamp for row, stamp in zip(rows, stamps, strict=True)] if stamped else rows

    profile, rows = datapro.learn(scraped(products(100))), scraped(products(20, seed=1) * 5)
    verdict = profile.verify(rows)
    assert faults(verdict) == {(None, "repeated_rows")}
    assert profile.offending_rows(verdict.findings[0], rows) == list(range(20, 100))


def test_rows_of_few_possible_values_repeat_in_a_large_run():
    def rows(count, seed):
        return [{"stock": row["stock"], "weight": row["weight"]} for row in products(count, seed=seed)]

    assert datapro.learn(rows(40, 0)).verify(rows(2000, 1)).ok


@pytest.mark.parametrize(("mode", "severity"), [("snapshot", "critical"), ("incremental", "warning")])
def test_a_repeated_key_fails_a_snapshot_and_is_an_update_in_a_feed(mode, severity):
    rows = products(seed=1)
    rows[30:] = [row | {"sku": other["sku"]} for row, other in zip(rows[30:], rows, strict=False)]
    assert severities(datapro.learn(products(), key="sku", mode=mode).verify(rows)) == {"repeated_keys": severity}


def test_six_rows_and_sixty_thousand_both_pass():
    many = pd.DataFrame(products(300, seed=1))[["sku", "title", "price"]].sample(60_000, replace=True, random_state=0)
    many["sku"] = [f"HW-{100_000 + n}" for n in range(60_000)]
    few = [{name: row[name] for name in many} for row in products(6)]
    assert datapro.learn(few).verify(many).ok
    verdict = datapro.learn(many).verify(few)
    assert verdict.ok
    assert severities(verdict)["too_few_rows"] == "info"


def test_too_few_rows_are_inconclusive_unless_plainly_wrong():
    rows = products(3, seed=1)
    verdict = shop_profile().verify(rows)
    assert (verdict.status, verdict.ok, bool(verdict)) == ("inconclusive", False, False)
    assert shop_profile().verify(changed(rows, "price", lambda row: "Add to basket")).status == "fail"
    assert shop_profile().verify(changed(rows, "price", lambda row: None)).status == "fail"


@pytest.mark.parametrize("seed", range(10))
def test_a_source_of_a_dozen_rows_can_pass_and_can_fail(seed):
    profile, rows = datapro.learn(products(12, seed=seed)), products(12, seed=100 + seed)
    assert profile.verify(rows).ok
    assert profile.verify(changed(rows, "price", lambda row: row["stock"])).failed_fields == ["price"]
    assert profile.verify(changed(rows, "title", lambda row: None)).failed_fields == ["title"]


def test_a_source_of_one_row_can_pass():
    assert learned(1, 1, 1).verify(products(1)).ok


@pytest.mark.parametrize(
    ("past", "now", "mode", "severity"),
    [
        ((60, 62, 59, 61), 20, "snapshot", "critical"),
        ((60, 62, 59, 61), 20, "incremental", "warning"),
        ((60, 62, 59, 61), 54, "snapshot", None),
        ((60, 62, 59, 61), 200, "snapshot", "warning"),
        ((15, 90, 40, 25), 12, "snapshot", None),
        ((60,), 20, "snapshot", "warning"),
        ((106, 111, 108), 85, "snapshot", "warning"),
        ((60, 62, 0, 59, 61), 15, "snapshot", "critical"),
        ((60, 0, 62, 0, 59), 15, "snapshot", None),
        ((60,), 30, "snapshot", None),
    ],
)
def test_the_row_count_is_judged_by_how_much_it_varies(past, now, mode, severity):
    assert severities(learned(*past, mode=mode).verify(products(now))).get("row_count") == severity


def test_fewer_rows_on_each_page_fail_and_fewer_pages_do_not():
    profile = datapro.learn(datapro.Run(products(100), pages=5))
    assert profile.rows_per_page == 20
    assert faults(profile.verify(datapro.Run(products(15, seed=1), pages=5))) == {(None, "rows_per_page")}
    assert profile.verify(datapro.Run(products(41, seed=1), pages=3)).ok


def test_pages_are_counted_from_where_the_rows_came():
    assert datapro.learn([row | {"_page": at // 20} for at, row in enumerate(products())]).rows_per_page == 20
