"""The SQL store: opening it safely, transactions and locks."""

import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, NullPool, create_engine, event, func, inspect, make_url, select, text
from sqlalchemy.exc import ArgumentError, DBAPIError

from datapro.errors import DataProError, import_extra
from datapro.store.schema import PREFIX, REVISION, VERSION_TABLE, metadata

# A writer holds SQLite for milliseconds, or seconds with a large held run; twenty may be in the queue.
BUSY_SECONDS = 120
# SQLite checks this much in about a tenth of a second. In a larger file damage is met where it is read.
CHECKED_BYTES = 64 * 2**20
CONNECT_SECONDS = 15
# Left to itself, PostgreSQL keeps the locks of a machine that lost power for over two hours. This makes it a minute.
NOTICE_DEAD_CLIENT = (
    "SET {0} tcp_keepalives_idle = 30; SET {0} tcp_keepalives_interval = 10; SET {0} tcp_keepalives_count = 3"
)


class StoreUnusable(DataProError):
    """The store cannot be reached, is full or damaged, or comes from a newer DataPro."""


class LockTaken(DataProError):
    """Another process holds the lock."""


class Store:
    """One SQLite file or PostgreSQL database. Opening it creates or migrates the tables."""

    def __init__(self, location: Path | str) -> None:
        url = _parse_location(location)
        self._file = Path(url.database) if url.get_backend_name() == "sqlite" and url.database else None
        self.name = str(self._file or url.set(query={}).render_as_string(hide_password=True))
        waiting = {"timeout": BUSY_SECONDS} if self._file else {"connect_timeout": CONNECT_SECONDS}
        # No pool: threads and forked workers then never share a connection, and a lock ends with its own.
        self._engine = create_engine(url, poolclass=NullPool, connect_args=waiting, hide_parameters=True)
        if self._file:
            event.listen(self._engine, "connect", _prepare_sqlite)
        self._bring_up_to_date()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._transaction(writes=False) as connection:
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction: all of it is stored, or none."""
        with self._transaction(writes=True) as connection:
            yield connection

    @contextmanager
    def lock(self, name: str, *, wait: bool = True) -> Iterator[None]:
        """Keep out every other thread, process and machine. The lock ends with its process, however that ends."""
        digest = hashlib.sha256(f"{PREFIX}{name}".encode()).digest()[:8]
        if self._file:
            lock = _file_lock(self._file.with_name("locks") / digest.hex(), wait=wait)
        else:
            lock = self._advisory_lock(int.from_bytes(digest, signed=True), wait=wait)
        with lock as acquired:
            if not acquired:
                raise LockTaken(f"Another process is at work on the {name}. Try again when it has finished.")
            yield

    @contextmanager
    def _advisory_lock(self, key: int, *, wait: bool) -> Iterator[bool]:
        with self._explaining():
            connection = self._engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        with connection:
            with self._explaining():
                connection.exec_driver_sql(NOTICE_DEAD_CLIENT.format("SESSION"))
                take = func.pg_advisory_lock(key) if wait else func.pg_try_advisory_lock(key)
                acquired = connection.scalar(select(take)) is not False
            yield acquired
            if acquired:
                with self._explaining():  # closing frees it too, but a moment later
                    connection.execute(select(func.pg_advisory_unlock(key)))

    @contextmanager
    def _transaction(self, *, writes: bool) -> Iterator[Connection]:
        with self._explaining(), self._engine.begin() as connection:
            if self._file:
                connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
            elif writes:
                connection.exec_driver_sql(NOTICE_DEAD_CLIENT.format("LOCAL"))
            yield connection

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            code = getattr(error.orig, "sqlite_errorname", "")
            if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise self._damaged(cause) from error
            way_out = (
                "Check the free space and the rights of its folder"
                if self._file
                else "Check that the server runs and has space, and the `store:` line in datapro.yaml"
            )
            raise StoreUnusable(f"Cannot use the store at {self.name}: {cause}. {way_out}.") from error

    def _damaged(self, cause: str) -> StoreUnusable:
        return StoreUnusable(
            f"The store at {self.name} is damaged ({cause}), and was left untouched. "
            "Restore it from a backup, or move it away and learn the sources again."
        )

    def _bring_up_to_date(self) -> None:
        with self.reading() as connection:
            revision = self._check(connection)
        if revision == REVISION:
            return
        from datapro.store import migrations

        if revision is not None and revision not in migrations.known_revisions():
            raise StoreUnusable(
                f"The store at {self.name} is from a newer DataPro (revision {revision}; this one knows up to "
                f"{REVISION}), and was left untouched. Upgrade DataPro."
            )
        with self.lock("store's migration"), self.writing() as connection:
            migrations.upgrade(connection)

    def _check(self, connection: Connection) -> str | None:
        """The store's revision, or None for a new store. Raises for a damaged one."""
        tables = {name for name in inspect(connection).get_table_names() if name.startswith(PREFIX)}
        if not tables:
            return None
        if self._file and self._file.stat().st_size <= CHECKED_BYTES:
            fault = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar()
            if fault != "ok":
                raise self._damaged(" ".join(str(fault).split()))
        query = text(f"SELECT version_num FROM {VERSION_TABLE}")
        revision: str | None = connection.scalar(query) if VERSION_TABLE in tables else None
        if revision is None:
            raise self._damaged("it has tables but no version")
        if revision == REVISION and (lost := metadata.tables.keys() - tables):
            raise self._damaged(f"the table {min(lost)} is missing")
        return revision


def _parse_location(location: Path | str) -> URL:
    if isinstance(location, Path):
        return URL.create("sqlite", database=str(location))
    try:
        url = make_url(location)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgres", "postgresql"):
        raise StoreUnusable(
            "`store:` in datapro.yaml is not a PostgreSQL URL. Write postgresql://user@host/database, "
            "or leave the line out to use SQLite."
        )
    import_extra("psycopg", extra="postgres", needed_for="A store on PostgreSQL")
    return url.set(drivername="postgresql+psycopg")


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # the driver's own BEGIN leaves out schema changes, and cannot be IMMEDIATE
    connection.execute("PRAGMA foreign_keys = ON")


@contextmanager
def _file_lock(path: Path, *, wait: bool) -> Iterator[bool]:
    from filelock import FileLock, Timeout

    lock = FileLock(path)
    try:
        lock.acquire(blocking=wait)
    except Timeout:
        yield False
        return
    except OSError as error:
        raise StoreUnusable(f"Cannot lock {path}: {error.strerror}. Check the free space and the rights.") from error
    try:
        yield True
    finally:
        lock.release()
