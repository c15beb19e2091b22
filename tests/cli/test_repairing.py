"""induce, repair, accept repair, rollback wrapper and export wrapper, as a user types them."""

import json
from pathlib import Path

import pytest

from datapro import Page, Wrapper
from datapro.jobs.run.run import run_source
from datapro.sources.project import Project
from datapro_cli.demo.shop import second_design
from tests.projects import datapro, managed, stored, write_csv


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
    assert "It was run on 48 rows of 4 pages, and 38 of 38 known items keep their value." in shown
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


def test_a_rule_and_an_example_are_added_one_by_one_and_applied(redesigned):
    tea = redesigned.teas[5].record
    assert "new rule  footer b\n" in datapro("repair", "teas", "--rule", "price=footer b").stdout
    done = datapro("repair", "teas", "--example", f"weight[{tea['code']}]={tea['weight']}", "--apply")
    assert "Repair 1 is applied as wrapper 2." in done.stdout
    selectors = datapro("export", "wrapper", "teas", *redesigned.page_urls).stdout
    assert "footer b\n" in selectors
    assert ".//dt[normalize-space()='Net weight']/following-sibling::dd[1]\n" in selectors
    assert datapro("check", "teas").exit_code == 0


def test_a_refused_rule_stores_nothing(redesigned, folder):
    refusals = [
        (["--rule", "price=b["], "is invalid"),
        (["--rule", "price={label: "], "not valid YAML"),
        (["--rule", "price"], "write the field and its selector"),
        (["--example", "price"], "write the field and its value"),
        (["--rule", "price=b", "--pick", "price=1"], "Keep one"),
        (["--rule", "name=h2", "--rule", "price=.price", "--apply"], "fails the proof"),
    ]
    for args, told in refusals:
        done = datapro("repair", "teas", *args)
        assert (done.exit_code, told in done.stderr) == (2, True), done.output
    assert stored(Project(folder)).repairs == []
    before = datapro("repair", "teas", "--json").stdout
    for rule, told in (("b[", "is invalid"), (".absent", "matches nothing"), (".price", "fails the proof")):
        done = datapro("repair", "teas", "--pick", "weight=2", "--rule", f"price={rule}", "--apply")
        assert (done.exit_code, f"The rule for 'price' {told}" in done.stderr) == (2, True), done.output
    assert datapro("repair", "teas", "--json").stdout == before
    assert stored(Project(folder)).state.wrapper_version == 1


def test_the_held_rows_are_shown_beside_the_last_good_ones(shop, folder):
    project = managed(folder, shop, key="code")
    slight, halved = shop.teas[3].record, shop.teas[20].record
    prices = {one["price"]: f"${float(one['price'][1:]) * by:.2f}" for one, by in ((slight, 0.95), (halved, 0.5))}
    shop.design = lambda teas: "".join(
        second_design([tea]).replace(tea.record["price"], prices[tea.record["price"]])
        if tea.record in (slight, halved)
        else second_design([tea])
        for tea in teas
    )
    shop.first = 4
    assert run_source(project, "teas").run.status == "fail"
    lines = datapro("repair", "teas").stdout.partition("Run 2 with this repair: 48 rows.\n")[2].splitlines()
    assert lines[1].endswith("2 changed, 42 the same, 4 new, 4 gone.")
    assert lines[3].split()[:5] == ["changed", halved["code"], halved["price"], "→", prices[halved["price"]]]
    preview = json.loads(datapro("repair", "teas", "--json").stdout)["preview"]
    assert [item["key"]["code"] for item in preview["changed"]] == [halved["code"], slight["code"]]
    assert (preview["status"], preview["rows"], len(preview["added"])) == ("pass", 48, 4)


def test_accepting_names_the_unsure_fields(redesigned):
    redesigned.price_level = 0.8
    datapro("repair", "teas", *redesigned.page_urls, "--rule", "price=b.amount")
    lines = datapro("accept", "repair", "teas").stdout.splitlines()
    assert lines[0] == "Applying the best guess for price, of which the repair is unsure:"
    assert lines[1].endswith("from b.amount") and "known items would not keep their value" in lines[2]
