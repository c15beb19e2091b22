"""Tables on SQLite and on a real PostgreSQL."""

import datetime as dt
import json
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datapro.errors import DataProError
from datapro.records import cell_text
from datapro.sources.readers.queries import read_query
from tests.databases import column_types, execute
from tests.sources.writers.writing import write_sql


def rows(url, query="SELECT * FROM teas"):
    return [tuple(map(cell_text, row)) for row in read_query(url, query).itertuples(index=False)]


def test_values_come_back(database):
    record = {"zip": "01069", "id": 2**70, "cups": 2, "price": 4.5, "tags": ["a"], "none": None, "offer": {"a": "NA"}}
    write_sql([record | {"day": dt.date(2024, 3, 5), "cost": Decimal("4.10")}], database)
    assert rows(database) == [("01069", str(2**70), "2", "4.5", '["a"]', "", "NA", "2024-03-05", "4.10")]


def test_postgresql_gets_each_type_as_its_own(postgres_url):
    record = {
        "day": dt.date(2024, 3, 5),
        "at": dt.datetime.fromisoformat("2024-03-05T06:30:00.000005"),
        "zoned": dt.datetime(2024, 3, 5, 6, tzinfo=dt.UTC),
        "opens": dt.time(9, 15),
        "steep": dt.timedelta(days=2, seconds=5),
        "price": Decimal("4.10"),
        "hash": b"\xff\0\\",
        "fresh": False,
        "note": "a\\N\tb\n",
    }
    write_sql([record], postgres_url)
    assert execute(postgres_url, "SELECT * FROM teas") == [tuple(record.values())]


def test_replacing_keeps_the_table_and_its_views_and_makes_room(database):
    write_sql([{"name": "Tea", "price": 4}], database)
    execute(database, "CREATE VIEW names AS SELECT name FROM teas")
    write_sql([{"Name": "Mate", "price": 4.5, "sku": "X"}], database)
    assert (rows(database), rows(database, "SELECT * FROM names")) == ([("Mate", "4.5", "X")], [("Mate",)])
    write_sql([], database)
    assert rows(database) == []


@pytest.mark.parametrize("header", ["Unit Price", "unit-price", " UNIT_PRICE"])
def test_a_respelled_header_goes_to_its_old_column(database, header):
    write_sql([{"unit_price": "$4"}], database, run=1)
    write_sql([{header: "$5"}], database, run=2)
    assert rows(database) == [("$4", "1"), ("$5", "2")]


def test_a_failure_half_way_leaves_the_old_rows_and_columns(database, monkeypatch):
    monkeypatch.setattr("datapro.rows.CHUNK_ROWS", 1)
    execute(database, "CREATE TABLE teas (name text NOT NULL)", "INSERT INTO teas VALUES ('Old')")
    with pytest.raises(DataProError, match="Nothing was changed"):
        write_sql([{"name": "Tea", "sku": "X"}, {"name": None}], database)
    assert rows(database) == [("Old",)]


def test_a_stray_value_is_kept_beside_a_column_that_would_change_it(database):
    write_sql([{"zip": 90210}], database, run=1)
    (note,) = write_sql([{"zip": 10115}, {"zip": "01069"}, {"zip": 20095}], database, run=2)
    assert "cannot hold 1 value, such as '01069'" in note
    assert rows(database, "SELECT zip, _unfit FROM teas") == [
        ("90210", ""),
        ("10115", ""),
        ("", '{"zip": "01069"}'),
        ("20095", ""),
    ]


def test_sqlite_refuses_a_column_of_codes_that_it_would_make_numbers(tmp_path):
    write_sql([{"zip": 90210}], url := f"sqlite:///{tmp_path}/shop.db", run=1)
    with pytest.raises(DataProError, match="Change the column's type to text"):
        write_sql([{"zip": "01069"}], url, run=2)
    assert rows(url) == [("90210", "1")]


@pytest.mark.parametrize(
    ("before", "cell", "after"),
    [
        ("integer", 2**40, "bigint"),
        ("bigint", 4.5, "numeric"),
        ("bigint", "01069", "text"),
        ("double precision", 2**60 + 1, "numeric"),
        ("date", dt.datetime.fromisoformat("2024-03-05T06:30"), "timestamp without time zone"),
        ("date", "2024-03-05T06:30:00", "timestamp without time zone"),
        ("boolean", "sold out", "text"),
        ("varchar(3)", "Assam", "text"),
    ],
)
def test_postgresql_widens_a_column_that_would_change_or_refuse_the_values(postgres_url, before, cell, after):
    execute(postgres_url, f"CREATE TABLE teas (value {before})")
    (note,) = write_sql([{"value": cell}], postgres_url)
    assert (column_types(postgres_url)["value"], rows(postgres_url)) == (after, [(cell_text(cell),)])
    assert "was widened" in note


def test_rounding_that_the_user_declared_is_only_said(postgres_url):
    execute(postgres_url, "CREATE TABLE teas (price numeric(6, 2))")
    (note,) = write_sql([{"price": 4.567}, {"price": 4.5}], postgres_url)
    assert "rounds 1 value" in note
    assert rows(postgres_url) == [("4.57",), ("4.50",)]


def test_views_on_a_widened_column_come_back_with_their_rights_and_comments(postgres_url):
    write_sql([{"name": "Tea", "price": 4}], postgres_url)
    execute(
        postgres_url,
        "CREATE VIEW dear WITH (security_barrier) AS SELECT name, price FROM teas WHERE price > 3 AND name LIKE '%a%'",
        "CREATE MATERIALIZED VIEW dearest AS SELECT max(price) FROM dear",
        "CREATE INDEX by_price ON dearest (max)",
        "GRANT SELECT ON dear TO PUBLIC",
        "COMMENT ON VIEW dear IS 'Over 3'",
    )
    fittings = (
        "SELECT relname, relacl::text, reloptions, obj_description(oid) FROM pg_class WHERE relname ~ '^(dear|by_)'"
    )
    before = sorted(execute(postgres_url, fittings))
    write_sql([{"name": "Mate", "price": 4.5}], postgres_url)
    assert rows(postgres_url, "SELECT * FROM dear") == [("Mate", "4.5")]
    assert sorted(execute(postgres_url, fittings)) == before


def test_fields_with_the_names_of_system_columns_get_columns_of_their_own(postgres_url):
    for run in (1, 2):
        write_sql([{"xmin": run, "xmax": 9}], postgres_url, run=run)
    assert rows(postgres_url, "SELECT xmin_, xmax_ FROM teas") == [("1", "9"), ("2", "9")]


def test_scraped_names_and_values_stay_text(database):
    odd = ['a"); DROP TABLE teas; --', "5% off %s", ":name ?", "select"]
    for run in (1, 2):
        write_sql([{name: name for name in [*odd, "x" * 70 + "1", "x" * 70 + "2"]}], database, run=run, key=odd[:2])
    table = read_query(database, "SELECT * FROM teas")
    assert list(table.columns[:4]) == list(table.iloc[0, :4]) == odd
    assert ([cell[-1] for cell in table.iloc[0, 4:6]], list(table["_run"])) == (["1", "2"], [2])


def test_an_upsert_changes_known_rows_adds_the_rest_and_spares_those_of_newer_runs(database):
    def upsert(run, *pairs, newer=()):
        write_sql([{"sku": sku, "price": price} for sku, price in pairs], database, run=run, key=["sku"], newer=newer)

    upsert(1, ("A", 1), ("B", 1), ("", 1))
    upsert(3, ("B", 2), ("C", 3), ("B", 3), (None, 3))
    upsert(2, ("A", 2), ("B", 2), newer=[3])
    assert sorted(rows(database)) == [("", "1", "1"), ("", "3", "3"), ("A", "2", "2"), ("B", "3", "3"), ("C", "3", "3")]


CELLS = st.integers() | st.floats(allow_nan=False) | st.booleans() | st.dates() | st.text("0123.e-x ", min_size=1)


@settings(max_examples=15)
@given(st.lists(st.integers(1, 9) | st.floats(1, 9), min_size=1, max_size=2), CELLS)
def test_no_cell_is_refused_or_changed_by_a_column_of_numbers(database, numbers, cell):
    execute(database, "DROP TABLE IF EXISTS teas")
    write_sql([{"n": 0, "value": number} for number in numbers], database)
    write_sql([{"n": n, "value": value} for n, value in enumerate([cell, 1, 2])], database)
    first = read_query(database, "SELECT * FROM teas ORDER BY n").astype(object).iloc[0]
    kept = (
        json.loads(first["_unfit"])["value"] if "_unfit" in first else execute(database, "SELECT value FROM teas")[0][0]
    )
    assert cell_text(kept) == cell_text(cell) or Decimal(str(kept)) == Decimal(str(+cell if cell in (0, 1) else cell))


def test_writers_at_once_leave_one_whole_run(database):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda run: write_sql([{"run": run}] * 50, database), range(4)))
    assert [count for _, count in rows(database, "SELECT run, count(*) AS n FROM teas GROUP BY run")] == ["50"]


def test_fields_that_sqlite_cannot_tell_apart_are_refused(tmp_path):
    with pytest.raises(DataProError, match="'sku' and 'SKU' would be one column"):
        write_sql([{"sku": 1, "SKU": 2}], f"sqlite:///{tmp_path}/shop.db")
