"""learn, check, explain, backtest, accept, rollback and status, as a user types them."""

import json
import re
from pathlib import Path

import pytest

from datapro import Profile
from tests.projects import datapro, read_csv, teas, write_csv

EXPORTS = [f"exports/teas-{day}.csv" for day in (1, 2, 3)]


@pytest.fixture
def learned():
    assert datapro("learn", "shop", *EXPORTS, "--key", "code").exit_code == 0


def told(*args, status=0, **options):
    done = datapro(*args, **options)
    assert done.exit_code == status, done.output
    return re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d", "YYYY-MM-DD hh:mm", done.stdout)


def as_json(*args, status=0):
    done = datapro(*args, "--json")
    assert done.exit_code == status, done.output
    return json.loads(done.stdout)


@pytest.mark.parametrize("command", ["learn", "check", "backtest"])
def test_an_encoding_that_is_not_unicode_is_named_until_it_is_set(learned, command):
    text = Path("today.csv").read_text(encoding="utf-8")
    Path("today.csv").write_text(text.replace("Kenya", "Kénya", 1), encoding="cp1252")
    args = (command, "shop", *([] if command == "check" else EXPORTS), "today.csv")
    assert re.search(r'read as cp125\d, which gives "Kénya".*set read\.encoding', datapro(*args).output)
    assert "read as cp125" in datapro(*args, "--json").stdout
    assert "read as" not in datapro(*args, "--read", "encoding=cp1252").output


def test_learn_in_an_empty_folder_makes_a_project():
    printed = told("learn", "shop", *EXPORTS, "--key", "code")
    assert printed.startswith("shop: 5 fields, from 180 rows in 3 runs; key: code\n")
    assert printed.endswith("Saved as baseline 1. Check the next run with: datapro check shop FILE\n")
    assert Path("datapro.yaml").read_text() == (
        "version: 1\nsources:\n  shop:\n    file: exports/teas-*.csv\n    key:\n      - code\n    suspect_rows: hold\n"
    )
    assert Path(".datapro/.gitignore").read_text() == "*\n"


def test_learn_names_a_file_that_is_unlike_the_rest():
    done = datapro("learn", "shop", *EXPORTS, "broken.csv")
    assert "broken.csv is unlike the rest" in done.stderr
    assert "from 180 rows in 3 runs" in done.stdout


def test_a_good_run_and_a_bad_one(learned):
    assert told("check", "shop", "today.csv") == "shop: Passed: 60 rows checked.\n"
    assert told("check", "shop", "broken.csv", status=1) == (
        "shop: Failed: blank values in price (60 rows checked).\n"
        "  critical  price: 60 of 60 rows are blank; in the baseline, none were blank.\n"
        "\n"
        "See the rows at fault:   datapro explain shop --rows\n"
        "If the site changed:     datapro repair shop PAGES\n"
        "If this data is right:   datapro accept baseline shop --run 3\n"
    )
    assert told("status") == (
        "Source  State    Last run          Rows  History\n"
        "shop    failing  YYYY-MM-DD hh:mm  60    .F       Failed: blank values in price (60 rows checked).\n"
        "\n"
        "1 source: 1 failing.\n"
    )


def test_one_fault_in_several_fields_is_one_line(learned, folder):
    write_csv(folder / "blank.csv", teas(100, price="", weight=""))
    assert "  critical  price and weight: 60 of 60 rows are blank;" in told("check", "shop", "blank.csv", status=1)


def test_standard_input_is_a_run(learned):
    assert told("check", "shop", "-", input=Path("today.csv").read_bytes()) == "shop: Passed: 60 rows checked.\n"


def test_a_run_too_small_to_judge_exits_well_with_a_warning(folder):
    datapro("learn", "shop", *(write_csv(folder / f"{rows}.csv", teas(rows, rows)) for rows in (60, 10, 200, 14)))
    done = datapro("check", "shop", write_csv(folder / "few.csv", teas(200, 4)))
    assert (done.exit_code, done.stderr.startswith("Warning: The run of shop was too small to judge.")) == (0, True)


def test_explain_lists_the_rows_at_fault(learned, folder):
    rows = teas(100)
    for row in rows[10:40]:
        row["price"] = "Sold out"
    datapro("check", "shop", write_csv(folder / "part.csv", rows))
    (finding,) = as_json("explain", "shop", "--rows", "--limit", 0)["findings"]
    assert [row["number"] for row in finding["offending_rows"]] == list(range(11, 41))
    assert "and 28 more rows; --limit 0 lists all" in told("explain", "shop", "--rows", "--limit", 2)
    assert re.search(r"<MONEY\(\$N\)> +100% +50%", told("explain", "shop"))


def test_backtest_names_the_runs_that_would_have_alarmed_and_records_nothing():
    assert told("backtest", "shop", *EXPORTS[:2], "broken.csv", "today.csv") == (
        "File                Result\n"
        "exports/teas-1.csv  learned  60 rows\n"
        "exports/teas-2.csv  pass     Passed: 60 rows checked.\n"
        "broken.csv          fail     Failed: blank values in price (60 rows checked).\n"
        "today.csv           pass     Passed: 60 rows checked.\n"
        "\n"
        "1 of 3 runs would have alarmed.\n"
    )
    assert not Path("datapro.yaml").exists()
    assert not Path(".datapro").exists()


def test_backtest_replays_the_sources_own_files(learned):
    assert [run["file"] for run in as_json("backtest", "shop")["runs"]] == EXPORTS[1:]


def test_a_new_format_can_be_accepted_and_taken_back(learned, folder):
    euros = [row | {"price": f"{row['price'][1:].replace('.', ',')} €"} for row in teas(100)]
    write_csv(folder / "euros.csv", euros)
    told("check", "shop", "euros.csv", status=1)
    assert told("accept", "baseline", "shop") == "Run 2 was accepted as the new normal. It is baseline 2.\n"
    told("check", "shop", "euros.csv")
    assert told("rollback", "baseline", "shop") == "shop is back on baseline 1.\n"
    told("check", "shop", "euros.csv", status=1)


def test_json_is_one_document_with_the_findings(learned):
    run = as_json("check", "shop", "broken.csv", status=1)
    assert (run["source"], run["status"], run["rows"], run["failed_fields"]) == ("shop", "fail", 60, ["price"])
    assert run["findings"][0]["code"] == "blank_values"
    assert [(one["name"], one["state"]) for one in as_json("status")["sources"]] == [("shop", "failing")]
    assert as_json("mute", "shop", "--off") == {"source": "shop", "muted_until": None}
    assert "nope.csv" in as_json("check", "shop", "nope.csv", status=2)["error"]


def test_exports_can_be_loaded_again_and_overwrite_only_when_told(learned):
    told("export", "profile", "shop", "-o", "shop.json")
    assert Profile.load("shop.json").verify(teas(100)).ok
    assert "--force" in datapro("export", "profile", "shop", "-o", "shop.json").stderr
    told("export", "profile", "shop", "-o", "shop.json", "--force")

    run = as_json("check", "shop", "broken.csv", status=1)["id"]
    told("export", "data", "shop", "--run", run, "-o", "held.csv")
    assert read_csv(Path("held.csv")) == teas(120, price="")
    kinds = {expectation["type"] for expectation in json.loads(told("export", "suite", "shop"))["expectations"]}
    assert "expect_column_values_to_match_prototype" in kinds


def test_a_long_fleet_fits_the_screen_with_its_troubles_first(learned, monkeypatch):
    for number in range(12):
        datapro("learn", f"s{number:02}", EXPORTS[0])
        datapro("check", f"s{number:02}", "today.csv")
    datapro("check", "shop", "broken.csv")
    monkeypatch.setenv("LINES", "10")
    lines = told("status").splitlines()
    assert len(lines) < 10
    assert lines[1].startswith("shop    failing")
    assert lines[-1] == "13 sources: 1 failing, 12 ok. --all lists the rest."


def test_rows_that_reading_left_out_are_told(learned):
    lines = Path("today.csv").read_text().splitlines()
    Path("gaps.csv").write_text("\n".join([*lines[:30], *[",,,,"] * 4, *lines[30:]]) + "\n")
    assert "4 empty rows" in told("check", "shop", "gaps.csv")
    assert "gaps.csv: 4 empty rows" in datapro("learn", "shop", "gaps.csv").stderr
