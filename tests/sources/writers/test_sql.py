"""Each test runs on SQLite and on a real PostgreSQL."""

import datetime as dt
from concurrent.futures import ThreadPoolExecutor

import pytest

from datapro.errors import DataProError
from datapro.records import cell_text
from datapro.sources.databases import transaction
from datapro.sources.readers.queries import read_query
from datapro.sources.writers import sql, write_sql


def rows(url, query="SELECT * FROM teas"):
    return [tuple(map(cell_text, row)) for row in read_query(url, query).itertuples(index=False)]


def execute(url, *statements):
    with transaction(url, read_only=False) as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)


def test_values_come_back(database):
    record = {"zip": "01069", "id": 2**70, "cups": 2, "price": 4.5, "tags": ["a"], "none": None, "offer": {"a": "NA"}}
    write_sql([record | {"day": dt.date(2024, 3, 5)}], database, "teas", mode="replace")
    assert rows(database) == [("01069", str(2**70), "2", "4.5", '["a"]', "", "NA", "2024-03-05")]


def test_replacing_keeps_the_table_and_its_views_and_makes_room(database):
    write_sql([{"name": "Tea", "price": 4}], database, "teas", mode="replace")
    execute(database, "CREATE VIEW names AS SELECT name FROM teas")
    write_sql([{"Name": "Mate", "price": 4.5, "sku": "X"}], database, "teas", mode="replace")
    assert (rows(database), rows(database, "SELECT * FROM names")) == ([("Mate", "4.5", "X")], [("Mate",)])
    write_sql([], database, "teas", mode="replace")
    assert rows(database) == []


def test_a_batch_that_is_written_again_adds_nothing(database):
    for run, name in ((1, "Tea"), (2, "Mate"), (2, "Mate")):
        write_sql([{"name": name}], database, "teas", mode="append", batch=("_run", run))
    assert rows(database) == [("Tea", "1"), ("Mate", "2")]


def test_a_failure_half_way_leaves_the_old_rows_and_columns(database, monkeypatch):
    monkeypatch.setattr(sql, "_ROWS_PER_INSERT", 1)
    execute(database, "CREATE TABLE teas (name text NOT NULL)", "INSERT INTO teas VALUES ('Old')")
    with pytest.raises(DataProError, match="Nothing was changed"):
        write_sql([{"name": "Tea", "sku": "X"}, {"name": None}], database, "teas", mode="replace")
    assert rows(database) == [("Old",)]


def test_leading_zeros_are_not_lost_to_a_column_of_numbers(database):
    write_sql([{"zip": 90210}], database, "teas", mode="append")
    with pytest.raises(DataProError, match="'01069' would lose its leading zeros"):
        write_sql([{"zip": "01069"}], database, "teas", mode="append")
    assert rows(database) == [("90210",)]


def test_scraped_names_and_values_stay_text(database):
    odd = ['a"); DROP TABLE teas; --', "5% off %s", ":name ?", "select"]
    write_sql([{name: name for name in [*odd, "x" * 70 + "1", "x" * 70 + "2"]}], database, "teas", mode="replace")
    table = read_query(database, "SELECT * FROM teas")
    assert list(table.columns[:4]) == list(table.iloc[0, :4]) == odd
    assert [cell[-1] for cell in table.iloc[0, 4:]] == ["1", "2"]


def test_writers_at_once_leave_one_whole_run(database):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda run: write_sql([{"run": run}] * 50, database, "teas", mode="replace"), range(4)))
    assert [count for _, count in rows(database, "SELECT run, count(*) AS n FROM teas GROUP BY run")] == ["50"]


def test_fields_that_sqlite_cannot_tell_apart_are_refused(tmp_path):
    with pytest.raises(DataProError, match="'sku' and 'SKU' would be one column"):
        write_sql([{"sku": 1, "SKU": 2}], f"sqlite:///{tmp_path}/shop.db", "teas", mode="replace")
