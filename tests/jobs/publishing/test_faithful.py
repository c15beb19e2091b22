"""What is published is what the scraper wrote."""

import datetime as dt
import json
import sys
from decimal import Decimal

import pyarrow.parquet
import pytest

from datapro.jobs.learn import learn_source
from datapro.jobs.run.run import run_source
from datapro.sources.readers.tables import read_table
from tests.databases import execute
from tests.projects import configure, read_csv, teas, write_csv


def passed_through(folder, source):
    learn_source(project := configure(folder, {"teas": source}), "teas")
    outcome = run_source(project, "teas")
    assert (outcome.run.output, outcome.fault) == ("published", None)
    return outcome.run


def write_lines(path, records):
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("nested", [False, True])
def test_parquet_keeps_its_types(tmp_path, nested):
    records = [
        {
            "at": dt.datetime(2026, 1, 1, tzinfo=dt.UTC) + dt.timedelta(hours=7 * n),
            "day": dt.date(2026, 1, 1 + n % 28),
            "price": Decimal(f"{n + 10}.10"),
            "hash": bytes([n, 255]),
            "cups": n if n % 9 else None,
        }
        | ({"offer": {"until": dt.date(2026, 2, 1 + n % 28), "sizes": [n, 2]}} if nested else {})
        for n in range(40)
    ]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), tmp_path / "in.parquet")
    passed_through(tmp_path, {"file": "in.parquet", "read": {"nested": nested}, "publish": {"file": "out.parquet"}})
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet").equals(pyarrow.Table.from_pylist(records))


OFFERS = [{"code": f"TK-{n}", "offer": {"price": n + 0.5, "sizes": [{"g": n}]}} for n in range(100, 140)]


def test_objects_are_dotted_fields_unless_the_setting_keeps_them(tmp_path):
    records = [*OFFERS, {"code": "TK-200", "offer": None}, {"code": "TK-201"}, {"code": "TK-202", "offer": {}}]
    write_lines(tmp_path / "in.jsonl", records)
    source = {"file": "in.jsonl", "publish": {"file": "out.jsonl"}}
    passed_through(tmp_path, source)
    assert read_lines(tmp_path / "out.jsonl")[0]["offer.price"] == 100.5

    assert run_source(configure(tmp_path, {"teas": source | {"read": {"nested": True}}}), "teas").verdict.ok
    assert read_lines(tmp_path / "out.jsonl") == records


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.parquet", "out.xlsx"])
def test_half_an_emoji_is_published_as_the_replacement_character(tmp_path, database, name):
    write_lines(tmp_path / "in.jsonl", [teas()[0] | {"name": "Smoky Tea \ud83d"}, *teas(1)])
    passed_through(tmp_path, {"file": "in.jsonl", "publish": {"file": name, "sql": database}})
    assert read_table(tmp_path / name)["name"][0] == "Smoky Tea \ufffd"
    assert execute(database, "SELECT name FROM teas")[0] == ("Smoky Tea \ufffd",)


def printing(*arguments):
    return [sys.executable, "-c", "print(open('in.csv').read())", *arguments]


@pytest.mark.parametrize(
    ("name", "value"),
    [("CATEGORY", "electronics/tv"), ("SKU", "B07XJ8C8F5"), ("SEARCH_KEY", "green"), ("PASSENGER", "a1b2")],
)
def test_a_variable_that_is_no_credential_stays_in_the_data(tmp_path, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    write_csv(tmp_path / "in.csv", rows := teas(found_by=value))
    run = passed_through(tmp_path, {"command": printing(f"${{{name}}}"), "publish": {"file": "out.csv"}})
    assert (read_csv(tmp_path / "out.csv"), run.notes) == (rows, [])


@pytest.mark.parametrize("arguments", [["${SHOP_TOKEN}"], ["--token", "abcd1234efgh5678"]])
def test_a_credential_in_the_data_is_masked_and_the_run_says_so(tmp_path, monkeypatch, arguments):
    monkeypatch.setenv("SHOP_TOKEN", "abcd1234efgh5678")
    write_csv(tmp_path / "in.csv", teas(link="https://shop.example/feed/abcd1234efgh5678"))
    run = passed_through(tmp_path, {"command": printing(*arguments), "publish": {"file": "out.csv"}})
    assert read_csv(tmp_path / "out.csv") == teas(link="https://shop.example/feed/***")
    assert run.notes == ["*** stands for a credential in 60 values of link."]


def test_a_token_that_a_failing_scraper_echoes_is_not_stored(tmp_path):
    write_csv(tmp_path / "in.csv", teas())
    learn_source(configure(tmp_path, {"teas": {"file": "in.csv"}}), "teas")
    command = [sys.executable, "-c", "import sys; sys.exit(str(sys.argv))", "--token", "abcd1234efgh5678"]
    project = configure(tmp_path, {"teas": {"command": command}})
    assert "'--token', '***'" in run_source(project, "teas").fault
    assert b"abcd1234" not in (project.state_folder / "store.db").read_bytes()
