"""What each page says."""

import pytest

from datapro.jobs.crawl.learn import learn_model
from datapro.jobs.learn import accept_baseline
from datapro.jobs.reports import run_page
from datapro_expectations.reports import build_reports, write_repair_page, write_run_page, write_url_page
from tests.expectations.reports.pages import assert_tidy, files, parsed, text, texts
from tests.expectations.reports.projects import break_and_repair, check, learn, new_project, run, save_hubs
from tests.expectations.shop import products
from tests.projects import datapro, stored


def page_of(project, name, status):
    found = next(one for one in stored(project, name).runs if one.status == status)
    return project.docs_folder / f"validations/{name}/{found.id}.html"


def test_the_fleet_is_worst_first(fleet):
    index = fleet.docs_folder / "index.html"
    assert texts(index, "h1") == ["2 of 7 sources need attention."]
    assert list(zip(texts(index, ".fleet .name"), texts(index, ".fleet .pill"), strict=True)) == [
        ("shop", "Failing"),
        ("down", "Cannot check"),
        ("links", "Not learned"),
        ("unlearned", "Not learned"),
        ("tiny", "Inconclusive"),
        ("waiting", "Not run"),
        ("books", "OK"),
    ]
    assert [bar.get("class") for bar in parsed(index).cssselect("#source-books .history a")] == [
        *("good", "good", "bad", "good")
    ]
    (trouble,) = texts(index, "#source-shop .trouble")
    assert trouble.startswith("Incident open since 2 Mar 2026")
    assert trouble.endswith("Repair 1 waits for a decision")


def test_a_project_without_sources(tmp_path):
    assert texts(build_reports(new_project(tmp_path)), "h1") == ["There are no sources yet."]


def test_a_failed_run(fleet):
    page = page_of(fleet, "books", "fail")
    assert texts(page, "h1") == [stored(fleet, "books").runs[1].summary]
    assert texts(page, ".field[open] h3") == ["price"]
    assert "Save 12%" in texts(page, ".field[open] .offending code")
    assert texts(page, ".field[open] .shares .row:not(.heads)")[0] == "MONEY $N100%0%"
    assert set(texts(page, ".field[open] .learned .values code")) <= {
        r["price"] for n in range(3) for r in products(62, seed=n)
    }
    assert [mark.get("title")[-19:] for mark in parsed(page).cssselect(".field[open] .trend a")] == [
        "26, 06:10 UTC: 100%",
        "26, 06:20 UTC: 100%",
        "2026, 06:30 UTC: 0%",
    ]
    assert "Status: Failed" in texts(page, ".gx")[0]
    assert len(parsed(page).cssselect(".gx td .fa-times")) == 1


def test_a_run_that_was_not_checked_blames_no_data(fleet):
    page = page_of(fleet, "down", "error")
    assert texts(page, "h1") == ["This run could not be checked."]
    assert "down.json" in text(page)
    assert not texts(page, ".field")


def test_no_field_of_an_inconclusive_run_is_called_passed(fleet):
    assert set(texts(page_of(fleet, "tiny", "inconclusive"), ".field .pill")) == {"Inconclusive"}


@pytest.mark.parametrize(("fault", "said"), [("no rows", "No rows."), ("price gone", "Missing field.")])
def test_a_run_with_little_to_show(tmp_path, fault, said):
    learn(project := new_project(tmp_path), "shop")
    assert said in texts(write_run_page(project, "shop", check(project, "shop", fault=fault).id), ".finding strong")


def test_no_field_of_a_run_without_rows_is_ticked(tmp_path):
    learn(project := new_project(tmp_path, {"shop": {"file": "shop.csv"}}), "shop")
    (tmp_path / "shop.csv").write_text(",".join(products()[0]) + "\n")
    page = run(project, "shop")
    assert "Status: Failed" in texts(page, ".gx")[0]
    assert not parsed(page).cssselect(".gx td .fa-check-circle, .field")


def test_a_wide_table_shows_its_worst_fields(tmp_path, monkeypatch):
    monkeypatch.setattr(run_page, "FIELDS_SHOWN", 2)
    learn(project := new_project(tmp_path), "shop")
    page = write_run_page(
        project, "shop", check(project, "shop", [row | {"link": None} for row in products(seed=1)]).id
    )
    assert texts(page, ".field h3") == ["link", "title"]
    assert "4 more fields, none worse than these, are left out." in text(page)


def test_a_run_no_longer_asks_for_a_decision_that_was_made(tmp_path):
    learn(project := new_project(tmp_path), "shop")
    page = write_run_page(project, "shop", check(project, "shop", fault="markup in title").id)
    assert texts(page, ".command code")[:2] == ["datapro repair shop PAGES", "datapro accept baseline shop --run 2"]
    accept_baseline(project, "shop")
    build_reports(project)
    assert not texts(page, ".command")
    assert "accepted as baseline 2" in text(page)
    assert "Baseline 2" in text(project.docs_folder / "expectations/shop.html")


def test_times_are_in_the_projects_zone(tmp_path):
    learn(project := new_project(tmp_path, timezone="Asia/Tokyo"), "shop")
    assert "2 Mar 2026, 15:10 JST" in text(write_run_page(project, "shop", check(project, "shop").id))


def test_a_repair(fleet):
    page = fleet.docs_folder / "repairs/shop/1.html"
    (price,) = parsed(page).xpath("//details[summary/h3='price']")
    old, new = (rule.text_content() for rule in price.cssselect(".rules code"))
    assert "span.price" in old
    assert "product-price" in new
    marked = {mark.text for mark in price.cssselect(".chosen mark")}
    assert marked
    assert marked <= {row["price"] for row in products(15) + products(15, seed=2)}
    assert price.cssselect(".chosen .scores dt")
    assert texts(page, "h1")[0].startswith("Layout changed: found ")


def test_an_accepted_repair_does_not_mend_the_users_own_scraper(tmp_path):
    project = new_project(tmp_path, {"shop": {"file": "shop.json"}})
    page = write_repair_page(project, "shop", break_and_repair(project, "shop").id)
    assert datapro("accept", "repair", "shop", "--project", tmp_path).exit_code == 0
    assert "your scraper is unchanged" in text(page)
    assert "in use" not in text(page)
    assert "product-price" in texts(project.docs_folder / "wrappers/shop/1.html", ".wrapper")[0]


def test_learning_url_classes_writes_their_page(tmp_path):
    project = new_project(tmp_path, {"links": {"crawl": save_hubs(tmp_path)}})
    assert "urls/links.html" in datapro("urls", "learn", "links", "--project", tmp_path).output
    assert parsed(project.docs_folder / "index.html").xpath("//a[@href='urls/links.html']")
    assert_tidy(project.docs_folder)


def test_url_classes(fleet):
    page = write_url_page(fleet, "links")
    first = texts(page, ".classes .row")[0]
    assert first.startswith("shop.example/p/{number} product")
    assert first.endswith("120 links12 hubs")
    assert len(parsed(page).cssselect(".drawing svg")) == 2


def test_no_secret_reaches_a_page(tmp_path, monkeypatch):
    """Neither a key in a scraped link, nor a configured one that the site echoes, whole or as a pattern's tokens."""
    monkeypatch.setenv("REPORTS_API_KEY", "zq7-Vx81mTr4kLp-9hd")
    fetch = {"headers": {"X-Api-Key": "${REPORTS_API_KEY}"}}
    crawl = save_hubs(tmp_path, ["/feed?access_token=Tk55wQ8e1rr0Zp", "https://me:Pw77aa19Qx@shop.example/mine"])
    project = new_project(tmp_path, {"shop": {"file": "shop.json", "fetch": fetch}, "links": {"crawl": crawl}})

    def leaking(rows):
        return [
            row | {"link": f"{row['link']}?api_key=Tk55wQ8e1rr0Zp", "note": f"{row['sku']} via zq7-Vx81mTr4kLp-9hd"}
            for row in rows
        ]

    break_and_repair(project, "shop", leaking(products(30)), leaking(products(15) + products(15, seed=2)))
    run(project, "shop", [row | {"title": row["link"], "sku": row["note"]} for row in leaking(products())])
    learn_model(project, "links")
    build_reports(project)
    written = {path: path.read_text(encoding="utf-8") for path in files(project.docs_folder)}
    assert "via ***" in "".join(written.values())
    for secret in ("Vx81mTr4kLp", "Tk55wQ8e1rr0Zp", "Pw77aa19Qx"):
        assert [path for path, content in written.items() if secret in content] == [], secret
