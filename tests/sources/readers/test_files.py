"""Compression, workbooks, Parquet, queries and pipes, and that none of them changes a verdict."""

import bz2
import datetime as dt
import gzip
import io
import lzma
import sqlite3
import sys
import zipfile
from contextlib import closing, suppress

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pyarrow import parquet

import datapro
from datapro.errors import DataProError, ExtraMissing
from datapro.sources.databases import DatabaseFailed
from datapro.sources.limits import TableUnreadable
from datapro.sources.readers.options import ReadOptions
from datapro.sources.readers.queries import read_query
from datapro.sources.readers.tables import parse_table, read_table
from tests import projects

CSV = b"name,zip\nTea,01069\n"
TABLE = {"name": ["Tea"], "zip": ["01069"]}


def read(content, name="teas", **options):
    return parse_table(content, name, ReadOptions(**options)).to_dict("list")


def zipped(*contents):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"teas{number}.csv", content)
    return file.getvalue()


def workbook(change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(file := io.BytesIO())
    return file.getvalue()


def in_parquet(**columns):
    parquet.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_compression_is_told_from_the_content_and_bounded(pack):
    assert read(pack(CSV)) == TABLE
    with pytest.raises(TableUnreadable, match="cut off or damaged"):
        read(pack(CSV * 50)[:-9])
    with pytest.raises(TableUnreadable, match="unpacks to more than 100 bytes"):
        read(pack(CSV * 50), max_bytes=100)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n<!DOCTYPE html><title>Sign in</title>", "HTML or XML"),
        (b"%PDF-1.7", "a PDF"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", r"old \.xls"),
        (b"SQLite format 3\0", "Give a query"),
        (b"\1\2\3\4", "binary"),
        (zipped(CSV, CSV), "a zip of 2 files"),
        (in_parquet(a=[1])[:-20], "cut off, or not Parquet"),
        (workbook(teas=[["a"]])[:-200], "cut off or damaged"),
        (workbook(teas=[]), "the sheet 'teas' is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_table_is_named(content, cause):
    with pytest.raises(TableUnreadable, match=cause):
        read(content)


SAMPLES = [CSV, b'[{"a": {"b": [1]}}]', b'{"a": 1}\n{"a": 2}\n', gzip.compress(CSV, mtime=0), zipped(CSV)]


@example(zipped(CSV), 4, b"", 1)
@given(st.sampled_from(SAMPLES), st.integers(0, 150), st.binary(max_size=3), st.integers(0, 200))
def test_damage_gives_a_table_or_a_clear_error(content, at, inserted, cut):
    with suppress(TableUnreadable):
        table = parse_table(content[:at] + inserted + content[at + cut :], "teas")
        assert table.columns.is_unique


def test_a_path_that_cannot_be_read_is_named_and_a_url_without_its_secret(tmp_path):
    with pytest.raises(TableUnreadable, match=r"none\.csv: there is no such file"):
        read_table(tmp_path / "none.csv")
    with pytest.raises(TableUnreadable, match="it is a folder"):
        read_table(tmp_path)
    with pytest.raises(TableUnreadable, match=r"a\.json\?token=\*\*\*: it is cut off"):
        read(b"[", "https://shop.test/a.json?token=t0ken")


@pytest.mark.parametrize(
    ("module", "content"), [("openpyxl", workbook(a=[["a"]])), ("pyarrow", in_parquet(a=[1]))], ids=["xlsx", "parquet"]
)
def test_a_missing_extra_is_named(monkeypatch, module, content):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ExtraMissing, match=rf"needs {module}.*datapro-watch\["):
        read(content)


def test_a_sheet_keeps_its_types_and_shown_zeros_below_a_title_and_beside_notes():
    def pad(book):
        book["teas"]["C4"].number_format = "00000"

    day = dt.datetime.fromisoformat("2024-03-05")
    rows = [["Teas of the week"], [], [None, "name", "zip", "added", "cups"], [None, "NA", 1069, day, 2]]
    content = workbook(pad, notes=[["Made by a script"]], teas=[*rows, [None, "Mate", "7", day]])
    assert read(content) == {"name": ["NA", "Mate"], "zip": ["01069", "7"], "added": [day, day], "cups": [2, None]}


def test_of_two_tables_in_a_workbook_the_user_chooses():
    content = workbook(North=[["a", "b"], [1, 2]], South=[["a", "b"], [3, 4]])
    assert read(content, sheet="south") == read(content, sheet=2) == {"a": [3], "b": [4]}
    for options in ({}, {"sheet": "East"}):
        with pytest.raises(TableUnreadable, match="'North', 'South'"):
            read(content, **options)


def test_parquet_keeps_whole_numbers_lists_and_short_floats():
    content = in_parquet(
        id=[2**60 + 1, None],
        tags=[["a"], []],
        offer=pa.array([{"price": 2.45}, {"price": 1}], pa.struct({"price": pa.float32()})),
        country=pa.array(["NA", "NA"]).dictionary_encode(),
    )
    assert read(content) == {
        "id": [2**60 + 1, None],
        "tags": [["a"], []],
        "offer.price": [2.45, 1],
        "country": ["NA", "NA"],
    }


def test_a_query_gives_its_values_as_they_are(database):
    query = "SELECT '01069' AS zip, 1 AS cups, '5% :off' AS note UNION ALL SELECT 'NA', NULL, '?'"
    assert read_query(database, query).to_dict("list") == {
        "zip": ["01069", "NA"],
        "cups": [1, None],
        "note": ["5% :off", "?"],
    }
    assert read_query(database, "SELECT 1 AS cups WHERE 1 = 0").to_dict("list") == {"cups": []}


@pytest.mark.parametrize(
    ("query", "cause"),
    [("CREATE TABLE teas (a int)", "read-?only"), ("SELECT * FROM teas", "teas"), ("SELECT 1 AS a, 2 AS a", "with AS")],
)
def test_a_query_that_writes_or_is_wrong_is_refused(database, query, cause):
    with pytest.raises(DataProError, match=cause):
        read_query(database, query)


def test_a_database_that_is_not_there_is_not_made_and_no_password_is_shown(tmp_path, postgres_url):
    with pytest.raises(DatabaseFailed, match="no such file"):
        read_query(f"sqlite:///{tmp_path}/none.db", "SELECT 1")
    assert not list(tmp_path.iterdir())
    for url in (f"postgresql://nobody:pa55word@{postgres_url.partition('@')[2]}", "pa55word"):
        with pytest.raises(DatabaseFailed) as raised:
            read_query(url, "SELECT 1")
        assert "pa55word" not in str(raised.value)


@pytest.mark.parametrize("broken", [False, True])
def test_the_format_that_pandas_wrote_never_changes_the_verdict(tmp_path, broken):
    def table(first):
        return pd.DataFrame(projects.teas(first)).assign(
            zip=[f"{n * 37:05}" for n in range(60)],
            cups=[n % 9 or None for n in range(60)],
            fresh=[n % 2 == 0 for n in range(60)],
            seen=pd.date_range("2024-03-05", periods=60, freq="7h"),
        )

    run = table(60).assign(zip="soon") if broken else table(60)
    run.to_csv(tmp_path / "a.csv.gz")
    run.rename(columns=str.upper).iloc[:, ::-1].to_csv(tmp_path / "a.tsv", sep="\t", index=False, encoding="utf-16")
    run.to_json(tmp_path / "a.json", date_format="iso")
    run.to_json(tmp_path / "a.jsonl", orient="records", lines=True, date_format="iso")
    run.to_parquet(tmp_path / "a.parquet")
    run.to_excel(tmp_path / "a.xlsx", startrow=2)
    tables = [read_table(path) for path in tmp_path.iterdir()]
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        run.to_sql("teas", connection, index=False)
    queried = read_query(f"sqlite:///{tmp_path}/shop.db", "SELECT * FROM teas")
    tables.append(queried.astype({"fresh": bool}))  # SQLite has only 0 and 1

    profile = datapro.learn(table(0))
    expected = profile.verify(run)
    assert expected.failed_fields == ["zip"] * broken
    assert [profile.verify(table).to_dict() for table in tables] == [expected.to_dict()] * 7


def test_the_commands_read_standard_input_and_take_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    content = projects.write_csv(tmp_path / "teas.csv", projects.teas()).read_bytes()
    assert projects.datapro("learn", "teas", "-", input=gzip.compress(content)).exit_code == 0
    assert projects.datapro("check", "teas", "-", input=content).exit_code == 0
    cut = projects.datapro("check", "teas", "-", input=content + b"Mate")
    assert (cut.exit_code, "Cannot read standard input: line 62 has 1 field" in cut.output) == (2, True)
    assert projects.datapro("check", "teas", "-", "--read", "allow_empty=true", input=b"").exit_code == 1
