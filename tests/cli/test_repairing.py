"""induce, repair, accept repair, rollback wrapper and export wrapper, as a user types them."""

import json
from pathlib import Path

import pytest

from datapro import Page, Wrapper
from datapro_cli.demo.shop import second_design
from tests.projects import datapro, write_csv


@pytest.fixture
def redesigned(shop, folder):
    """A managed source whose last check has failed."""
    write_csv(folder / "examples.csv", [tea.record for tea in shop.teas[:2]])
    done = datapro("induce", "teas", "examples.csv", *shop.page_urls)
    assert (done.stdout.partition("\n")[0], done.stderr) == ("teas: wrapper 1 extracts 48 rows from 4 pages.", "")
    shop.design, shop.first = second_design, 10
    assert datapro("check", "teas").exit_code == 1
    return shop


def first_page(shop):
    return Page(shop.reply("/teas/1")[1])


def test_a_repair_is_shown_accepted_and_rolled_back(redesigned):
    shown = datapro("repair", "teas").stdout
    for line in ("Diagnosis: layout changed.", "  name: kept\n", "  price: repaired", "old rule  .price", "pick 2"):
        assert line in shown
    assert datapro("check", "teas", "--dry-run").exit_code == 1
    assert datapro("accept", "repair", "teas").stdout.startswith("Repair 1 is applied as wrapper 2.")
    assert datapro("check", "teas").exit_code == 0
    assert datapro("rollback", "wrapper", "teas").stdout == "teas is back on wrapper 1.\n"
    assert datapro("check", "teas").exit_code == 1


def test_a_pick_changes_the_proposal(redesigned):
    candidates = json.loads(datapro("repair", "teas", "--json").stdout)["candidates"]["weight"]
    cups = next(one["rank"] for one in candidates if one["values"][0].endswith(" cups"))
    assert datapro("repair", "teas", "--pick", f"weight={cups}").exit_code == 0
    picked = Wrapper.from_dict(json.loads(datapro("export", "wrapper", "teas", "--proposal", "--style", "json").stdout))
    assert picked.extract(first_page(redesigned))[0]["weight"].endswith(" cups")


def test_a_declined_repair_cannot_be_accepted(redesigned):
    datapro("repair", "teas")
    assert datapro("repair", "teas", "--decline").stdout == "Repair 1 is declined. The wrapper is unchanged.\n"
    done = datapro("accept", "repair", "teas")
    assert (done.exit_code, done.stderr.startswith("Error: No repair waits")) == (2, True)


@pytest.mark.parametrize(
    ("content", "told"),
    [(b"%PDF-1.7 ...", "PDF"), (b"", "empty"), (b"<title>Just a moment...</title>Verify you are human", "blocked")],
)
def test_pages_that_are_none_leave_the_wrapper_alone(redesigned, content, told):
    before = datapro("export", "wrapper", "teas", "--style", "json").stdout
    Path("page.html").write_bytes(content)
    done = datapro("repair", "teas", "page.html", "--apply")
    assert (done.exit_code, told in done.stderr) == (2, True), done.output
    assert datapro("export", "wrapper", "teas", "--style", "json").stdout == before


def test_examples_that_are_on_no_page_are_refused(shop, folder):
    write_csv(folder / "examples.csv", [{"name": "Nothing Like Anything", "price": "7777"}])
    done = datapro("induce", "teas", "examples.csv", *shop.page_urls)
    assert (done.exit_code, "Copy the values as the pages show them" in done.stderr) == (2, True)
    assert not Path("datapro.yaml").exists()


def test_a_new_site_is_induced_from_another_sources_fields(shop):
    datapro("learn", "shop", "exports/teas-1.csv")
    shop.design = second_design
    done = datapro("induce", "other", "--like", "shop", *shop.page_urls, "--json")
    wrapper = Wrapper.from_dict(json.loads(done.stdout)["wrapper"])
    assert wrapper.extract(first_page(shop)) == [tea.record for tea in shop.teas[:12]]
