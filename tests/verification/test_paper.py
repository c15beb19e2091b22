"""The goodness-of-fit test of Lerman and Minton, and the statistics of the default method."""

import pytest
from scipy import stats

import datapro
from datapro.verification.statistics import beta_binomial_tail, surprise
from tests.verification.shop import changed, column, faults, products, shop_profile


@pytest.mark.parametrize("size", [12, 80, 3000])
def test_the_reference_fits_itself(size):
    rows = products(size)
    verdict = datapro.learn(rows).verify(rows, method="paper")
    assert (verdict.status, verdict.method) == ("pass", "paper")


@pytest.mark.parametrize("change", [lambda row: row["stock"], lambda row: None, lambda row: row["price"][1:]])
def test_other_patterns_are_rejected(change):
    verdict = shop_profile().verify(changed(products(80), "price", change), method="paper")
    assert faults(verdict) == {("price", "patterns_changed")}


def test_the_statistic_is_pearsons_over_start_and_end_patterns():
    profile = datapro.learn(column(["in stock"] * 50 + ["sold out"] * 50))
    rows = column(["in stock"] * 80 + ["sold out"] * 20)
    statistic, probability = stats.chisquare([80, 20, 80, 20], [50] * 4)
    (finding,) = profile.verify(rows, method="paper").findings
    assert finding.found == f"the counts of 4 patterns give a chi-squared of {statistic:.3g} (p = {probability:.1g})"
    assert profile.verify(rows).ok


def test_tuples_per_page_are_part_of_the_test():
    rows = column(["in stock", "sold out"] * 50)
    profile = datapro.learn(datapro.Run(rows, pages=2))
    assert profile.verify(datapro.Run(rows, pages=2), method="paper").ok
    assert profile.verify(datapro.Run(rows, pages=50), method="paper").status == "fail"


def test_no_rows_fail_and_settings_hold():
    assert shop_profile().verify([], method="paper").status == "fail"
    rows = changed(products(80), "price", lambda row: None)
    assert shop_profile().verify(rows, method="paper", ignore=["price"]).ok


@pytest.mark.parametrize(("k", "n", "a", "b"), [(0, 5, 1, 1), (3, 50, 0.05, 40), (200, 300, 12.5, 9), (7, 7, 0.3, 5)])
def test_the_beta_binomial_tail_is_scipys(k, n, a, b):
    assert beta_binomial_tail(k, n, a, b) == pytest.approx(stats.betabinom.sf(k - 1, n, a, b), rel=1e-6)


@pytest.mark.parametrize("now", [0.5, 2, 5])
def test_surprise_is_close_to_students_t(now):
    past = [-1, 0, 1]  # with the prior's deviation, so that the pooled variance is 1
    assert surprise(past, now, usual_deviation=1) == pytest.approx(stats.t.sf(now / (4 / 3) ** 0.5, 5), rel=0.1)
