"""Profiles and verdicts in a terminal and in a notebook."""

import re
from pathlib import Path

import lxml.html

import datapro
from datapro.verification.codes import CODES
from tests.verification.shop import changed, column, products, shop_profile

HOSTILE = '<script>alert(1)</script><img src=x onerror="alert(1)">\x1b[2J'


def hostile_pair():
    profile = datapro.learn(column([f"{HOSTILE} {n}" for n in range(30)], HOSTILE))
    return profile, profile.verify(column([f"&amp;</td><svg onload=x>\x07{n}" for n in range(30)], HOSTILE))


def test_a_profile_prints_each_fields_kind_and_general_form():
    lines = str(shop_profile()).splitlines()
    assert lines[:4] == [
        "12 fields, from 80 rows in 1 run; no key, so items are known by sku",
        "",
        "sku: identifier, never blank",
        "  form:   <ALLCAPS - NUMBER> 100%",
    ]
    assert "  form:   <NUMBER(N kg)> 100%" in lines
    assert '  one of: "In stock" 66%, "Sold out" 26% and "Pre-order" 8%' in lines
    assert max(map(len, lines)) <= 140


def test_labels_are_shown_as_the_site_writes_them():
    assert 'one of: "PG-13" 75% and "R" 25%' in str(datapro.learn(column(["PG-13", "PG-13", "PG-13", "R"] * 10)))


def test_an_everyday_word_is_not_taken_for_a_month():
    evidence = shop_profile().verify(products(seed=1)).evidence["stock"]
    assert [share.label for share in evidence.shares] == ['"In stock"', '"Sold out"', '"Pre-order"']


def test_a_verdict_prints_its_summary_and_findings():
    assert str(shop_profile().verify(products(seed=1))) == "Passed: 60 rows checked."
    assert str(shop_profile().verify(changed(products(seed=1), "price", lambda row: None, 0.5))).splitlines() == [
        "Failed: blank values in price (60 rows checked).",
        "  critical  price: 30 of 60 rows are blank; in the baseline, none were blank.",
    ]


def test_the_manual_lists_every_finding_code():
    manual = (Path(__file__).parents[2] / "docs" / "verification.md").read_text(encoding="utf-8")
    assert re.findall(r"^\| `(\w+)` \|", manual.split("\n## Findings")[1].split("\n## ")[0], re.MULTILINE) == list(
        CODES
    )


def test_scraped_text_cannot_steer_a_terminal():
    for shown in hostile_pair():
        assert "\\x1b[2J" in str(shown)
        assert all(line.isprintable() for line in [*str(shown).splitlines(), repr(shown)])


def test_scraped_text_stays_text_in_a_notebook():
    for shown in hostile_pair():
        page = lxml.html.fragment_fromstring(shown._repr_html_(), create_parent="div")
        assert {element.tag for element in page.iter()} <= {"div", "p", "strong", "table", "tr", "th", "td"}
        assert "<script>alert(1)</script>" in page.text_content()


def test_a_notebook_shows_a_row_for_each_field():
    page = lxml.html.fromstring(shop_profile()._repr_html_())
    assert page.xpath("//tr/td[1]/text()") == list(shop_profile().fields)
