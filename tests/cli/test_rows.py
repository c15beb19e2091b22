"""held, diff, and the files that check writes, as a user types them."""

import json
from pathlib import Path

import pytest

from datapro.jobs.run.run import run_source
from datapro.sources.project import Project
from tests.cli.test_checking import EXPORTS, as_json, told
from tests.projects import datapro, read_csv, teas, write_csv

WHY = "price: the value does not fit the prototype"
TODAY = teas(62)
JUNK = TODAY[1] | {"price": "Add to basket"}
SPOILED = [TODAY[0], JUNK, *TODAY[2:]]


@pytest.fixture(autouse=True)
def learned(folder):
    told("learn", "shop", *EXPORTS, "--key", "code")
    write_csv(Path("today.csv"), SPOILED)


@pytest.fixture
def ran():
    write_csv(Path("exports/teas-4.csv"), SPOILED)
    assert run_source(Project.find("."), "shop").run.status == "pass"


def test_a_source_that_is_added_holds_and_an_older_one_is_left_alone():
    config = Path("datapro.yaml")
    assert "    suspect_rows: hold\n" in config.read_text()
    config.write_text(config.read_text().replace("    suspect_rows: hold\n", ""))
    told("learn", "shop", *EXPORTS, "--key", "code")
    assert "suspect_rows" not in config.read_text()


def test_held_rows_are_listed_exported_and_released(ran):
    assert told("held", "list", "shop").splitlines()[:3] == [
        "shop: 1 row held.",
        "  Id 1: row 2 of run 2, YYYY-MM-DD hh:mm. Its last good row stands in.",
        f"    {WHY}",
    ]
    assert [(row["number"], row["record"]) for row in as_json("held", "list", "shop")["rows"]] == [(2, JUNK)]
    assert json.loads(told("held", "export", "shop")) == JUNK | {"_held": 1, "_suspect": WHY}
    assert "1 row held." in told("status")
    assert list(map(json.loads, told("export", "data", "shop").splitlines())) == TODAY

    assert "Give either the rows' ids or --all" in datapro("held", "release", "shop").stderr
    assert told("held", "release", "shop", "1") == "Released 1 row.\n"
    assert list(map(json.loads, told("export", "data", "shop").splitlines())) == SPOILED
    assert told("held", "export", "shop", "-o", "held.csv") == "Wrote 0 held rows to held.csv.\n"


def test_check_writes_the_good_and_the_suspect_rows():
    args = ("--good", "good.csv", "--suspect", "suspect.jsonl")
    told("check", "shop", "today.csv", *args)
    assert read_csv(Path("good.csv")) == [TODAY[0], *TODAY[2:]]
    assert json.loads(Path("suspect.jsonl").read_text()) == JUNK | {"_suspect": WHY}
    assert "good.csv exists" in datapro("check", "shop", "today.csv", *args).stderr

    failed = datapro("check", "shop", "broken.csv", *args, "--force")
    assert (failed.exit_code, "nothing was written" in failed.stderr) == (1, True)
    told("check", "shop", write_csv(Path("next.csv"), teas(64)), *args, "--force")
    assert (read_csv(Path("good.csv")), Path("suspect.jsonl").read_text()) == (teas(64), "")


def test_check_never_writes_over_the_file_that_it_checks():
    assert "must be different files" in datapro("check", "shop", "today.csv", "--good", "./today.csv", "--force").stderr
    assert read_csv(Path("today.csv")) == SPOILED


def test_diff_compares_the_last_run_with_the_good_one_before_it():
    told("check", "shop", "today.csv")
    found = as_json("diff", "shop")
    assert (found["from"]["run"], found["to"]["run"], found["key"], found["unchanged"]) == (1, 2, ["code"], 57)
    assert (found["added"], found["removed"]) == (teas(120, 2), teas(60, 2))
    change = {"price": {"old": TODAY[1]["price"], "new": "Add to basket"}}
    assert found["changed"] == [{"key": {"code": JUNK["code"]}, "fields": change}]
    lines = told("diff", "shop", "--limit", "1").splitlines()
    assert lines[0] == "shop: 2 added, 2 removed, 1 changed, 57 the same."
    assert lines[-3:] == [
        "Changed: price in 1 item",
        f"  {JUNK['code']}",
        f'    price: "{TODAY[1]["price"]}" → "Add to basket"',
    ]
    assert lines.count("  and 1 more row; --limit 0 lists all") == 2


def test_diff_takes_files_and_leaves_out_what_is_ignored():
    stamped = write_csv(Path("stamped.csv"), [row | {"Price": row.pop("price"), "at": "now"} for row in teas(62)])
    found = as_json("diff", "shop", "--from", "today.csv", "--to", stamped)
    assert (found["new_fields"], found["changed_by_field"]) == (["at"], {"price": 1})
    assert as_json("diff", "shop", "--from", "today.csv", "--to", stamped, "--ignore", "price")["unchanged"] == 60


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((), "no earlier good run"),
        (("--from", "9"), "has no run 9"),
        (("--from", "0"), "has no run 0"),
        (("--to", "today.csv", "--key", "sku"), "no field 'sku'"),
    ],
)
def test_diff_says_what_it_lacks(args, message):
    done = datapro("diff", "shop", *args)
    assert (done.exit_code, message in done.stderr) == (2, True), done.output
