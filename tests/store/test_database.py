import sqlite3
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta, timezone

import pandas as pd
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import text

from datapro import Page
from datapro.records import cell_text
from datapro.store import contents, migrations, runs, schema
from datapro.store.database import LockTaken, Store, StoreUnusable
from tests.loopback import free_port
from tests.projects import external

RUN = {"source": "a", "at": datetime(2026, 1, 1, tzinfo=UTC), "kind": "run", "status": "pass", "summary": ""}


@pytest.fixture
def location(either_store, tmp_path):
    return either_store.get("store", tmp_path / "store.db")


def test_the_migrations_make_the_schema(location):
    with Store(location).reading() as db:
        context = MigrationContext.configure(db, opts={"version_table": schema.VERSION_TABLE})
        assert compare_metadata(context, schema.metadata) == []
    assert migrations.known_revisions()[0] == schema.REVISION


def test_a_store_from_a_newer_version_is_refused_and_left_alone(location):
    store = Store(location)
    with store.writing() as db:
        db.execute(text(f"UPDATE {schema.VERSION_TABLE} SET version_num = '9999'"))
    before = location.read_bytes() if not isinstance(location, str) else None
    with pytest.raises(StoreUnusable, match=r"newer DataPro.*Upgrade DataPro"):
        Store(location)
    with store.reading() as db:
        assert db.scalar(text(f"SELECT version_num FROM {schema.VERSION_TABLE}")) == "9999"
    assert before is None or location.read_bytes() == before


def drop_a_table(path):
    with closing(sqlite3.connect(path)) as db:
        db.execute("DROP TABLE datapro_wrappers")


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b"not a database, though long enough to pass for a header " * 9),
        lambda path: path.write_bytes(path.read_bytes()[:20_000]),
        lambda path: path.write_bytes((whole := path.read_bytes())[:8192] + b"\xff" * 16384 + whole[24576:]),
        drop_a_table,
    ],
)
def test_a_damaged_store_is_refused_and_left_alone(tmp_path, damage):
    path = external(tmp_path).state_folder / "store.db"
    damage(path)
    before = path.read_bytes()
    with pytest.raises(StoreUnusable, match=r"is damaged.*backup"):
        Store(path)
    assert path.read_bytes() == before


def test_a_server_that_is_down_is_named_without_its_password():
    with pytest.raises(StoreUnusable, match="Check that the server runs") as raised:
        Store(f"postgresql://me:hunter22@127.0.0.1:{free_port()}/data")
    assert "hunter22" not in str(raised.value)


@pytest.mark.parametrize("url", ["mysql://me@127.0.0.1/data", "store.db", ""])
def test_only_postgresql_urls_name_a_store(url):
    with pytest.raises(StoreUnusable, match="not a PostgreSQL URL"):
        Store(url)


def test_a_transaction_is_stored_whole_or_not_at_all(location):
    store = Store(location)
    with pytest.raises(ZeroDivisionError), store.writing() as db:
        runs.add(db, runs.StoredRun(**RUN))
        raise ZeroDivisionError
    with store.reading() as db:
        assert runs.recent(db, "a") == []


def test_a_lock_keeps_out_other_threads_until_it_ends(location):
    store, seen = Store(location), []

    def attempt(name):
        try:
            with store.lock(name, wait=False):
                seen.append(name)
        except LockTaken:
            seen.append("taken")

    def in_a_thread(name):
        (thread := threading.Thread(target=attempt, args=(name,))).start()
        thread.join()

    with store.lock("one"):
        in_a_thread("one")
        in_a_thread("two")
    in_a_thread("one")
    assert seen == ["taken", "two", "one"]


def test_awkward_text_times_and_pages_come_back(location):
    at = datetime(2026, 7, 1, 9, tzinfo=timezone(timedelta(hours=2)))
    page = Page("<p>caf\xe9 \0</p>", url="https://a.test/?token=s3cr3t-value", headers={"Set-Cookie": "id=1"})
    with Store(location).writing() as db:
        run = runs.add(db, runs.StoredRun(**RUN | {"at": at, "summary": "a\0b\ud800 100%"}))
        contents.keep_pages(db, run.id, [page])
        (kept,), read = contents.pages(db, run.id), runs.get(db, "a", run.id)
    assert (read.at, read.summary) == (at, "ab? 100%")
    assert (kept.text, kept.url, dict(kept.headers)) == (page.text, "https://a.test/?token=***", {})


cells = (
    st.none() | st.text() | st.integers() | st.floats(allow_nan=False) | st.dates() | st.lists(st.text(), max_size=3)
)


@given(st.lists(st.tuples(cells, cells), max_size=5))
def test_kept_rows_have_the_same_texts(tmp_path_factory, rows):
    with Store(tmp_path_factory.getbasetemp() / "rows.db").writing() as db:
        run = runs.add(db, runs.StoredRun(**RUN))
        contents.keep_rows(db, run.id, pd.DataFrame(rows, columns=["a", "b"], dtype=object))
        read = contents.rows(db, run.id)
    assert list(read.columns) == ["a", "b"]
    assert [list(map(cell_text, row)) for row in read.to_numpy()] == [list(map(cell_text, row)) for row in rows]


def test_postgresql_is_asked_to_notice_a_dead_writer_within_a_minute(postgres_url):
    with Store(postgres_url).writing() as db:
        idle, interval, count = (
            int(db.scalar(text(f"SHOW tcp_keepalives_{n}"))) for n in ("idle", "interval", "count")
        )
    assert 0 < idle + interval * count <= 60
