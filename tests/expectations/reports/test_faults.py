"""How a run's page shows what is wrong."""

import csv

import lxml.html
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datapro.jobs.reports.outlines import outlined
from datapro.jobs.reports.site import Reports
from datapro.jobs.reports.values import address, value
from datapro.jobs.reports.wording import prose
from datapro.pages.page import Page
from datapro.wrappers.wrapper import Wrapper
from tests.expectations.reports.pages import assert_tidy, parsed, text, texts
from tests.expectations.reports.projects import HOSTILE, check, learn, new_project
from tests.expectations.shop import products
from tests.pages.soups import MARKUP


def page_after(folder, rows):
    project = new_project(folder, {"shop": {"key": "sku"}})
    learn(project, "shop", [row | {"_url": "https://shop.example/all"} for row in products()])
    run = check(project, "shop", [row | {"_url": "https://shop.example/all"} for row in rows])
    return project, Reports(project).write_run("shop", run.id)


def test_a_row_at_fault_has_its_key_its_page_and_its_old_value(tmp_path):
    rows = products()
    spoiled = [row | {"price": "=HYPERLINK(1)"} if at == 7 else row for at, row in enumerate(rows)]
    project, page = page_after(tmp_path, spoiled)
    cells = texts(page, ".faults td")
    assert cells[:5] + cells[6:] == [
        "8",
        rows[7]["sku"],
        "price",
        rows[7]["price"],
        "=HYPERLINK(1)",
        "shop.example/all",
    ]
    with page.with_suffix(".csv").open(encoding="utf-8-sig", newline="") as file:
        (line,) = csv.DictReader(file)
    assert (line["row"], line["last_good"], line["now"]) == ("8", rows[7]["price"], "'=HYPERLINK(1)")

    for _ in range(2):
        check(project, "shop", rows)
    assert_tidy(Reports(project).write_fleet().parent)
    assert texts(page, ".faults td") == cells  # though neither run's rows are kept
    assert not page.with_suffix(".csv").exists()


def test_blanks_and_the_spread_of_amounts(tmp_path):
    blanks = [None, "", "\xa0", "N/A"]
    rows = [row | {"title": blanks[at % 4], "price": f"${at % 9 + 1}000.00"} for at, row in enumerate(products())]
    _, page = page_after(tmp_path, rows)
    assert {"null", "empty text", "\\xa0", "N/A"} <= set(texts(page, ".faults td"))
    series = parsed(page).cssselect(".field[open] .spread .bars")
    expected, observed = ([bool(bar.get("style")) for bar in bars] for bars in series)
    assert (expected[0], expected[-1], observed[0], observed[-1]) == (True, False, False, True)
    assert "Observed, median $5000.00" in text(page)


@pytest.mark.parametrize(
    ("cell", "beside", "shown", "marked"),
    [
        ("a" * 500 + "<b>x</b>" + "z" * 500, None, f"…{'a' * 40}<b>x</b>{'z' * 35}…", "<b>"),
        ("a" * 300 + "7" + "z" * 300, "a" * 300 + "1" + "z" * 300, f"…{'a' * 40}7{'z' * 40}…", "7"),
        ("a" * 300 + "\u200b" + "z" * 300, None, f"…{'a' * 40}\\u200b{'z' * 40}…", "\\u200b"),
        (" $9\xa099\n", None, "␣$9\\xa099\\n", None),
        ("می\u200cخواهم", None, "می\u200cخواهم", None),
        (pd.NA, None, "no such field", None),
        ([], None, "[]", None),
        (0, None, "0", None),
    ],
    ids=range(8),
)
def test_a_value_is_cut_around_its_fault(cell, beside, shown, marked):
    element = lxml.html.fromstring(value(cell, beside))
    assert element.text_content() == shown
    assert [mark.text_content() for mark in element.iter("mark")] == ([marked] if marked else [])


@given(st.text(), st.text())
def test_any_value_stays_text_and_visible(cell, beside):
    element = lxml.html.fromstring(value(cell + HOSTILE, beside + HOSTILE))
    assert {one.tag for one in element.iter()} <= {"code", "mark", "i"}
    assert element.text_content().replace("\u200c", "").replace("\u200d", "").isprintable()


def test_right_to_left_words_are_kept_apart_from_their_neighbours():
    assert prose("in מחיר מלא, שם (48 rows)") == "in <bdi>מחיר מלא</bdi>, <bdi>שם</bdi> (48 rows)"


@pytest.mark.parametrize("url", ["javascript:alert(1)", "file:///etc", "//x.example", "https://me:secret@x.example/"])
def test_only_a_plain_web_address_is_a_link(url):
    assert "href" not in address(url)


@given(MARKUP)
def test_a_page_preview_has_nothing_of_the_pages_own_markup(markup):
    risky = '<a href="javascript:x" onclick="x" style="x">a</a><img src=x><base href=x><link href=x><form action=x>'
    page = Page(f"<div>{risky}<h2 id=name>&lt;script&gt;</h2>{markup}</div>")
    root = lxml.html.fromstring(outlined(page, Wrapper({"fields": {"x": "#name"}}), is_detail=False).html)
    assert "x<script>" in root.text_content()
    assert {name for element in root.iter() for name in element.attrib} == {"class"}
    assert not root.xpath("//a | //img | //script | //style | //base | //link | //form | //iframe")
