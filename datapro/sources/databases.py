"""Connections to the user's own databases, with errors that hold no password."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from datapro.errors import DataProError, import_extra
from datapro.rows import RowsRefused
from datapro.secrets import redact, resolve
from datapro.store.database import NOTICE_DEAD_CLIENT

# Long enough for a database that is waking up. Without one, the driver waits for minutes.
_CONNECT_SECONDS = 30
_POSTGRESQL_PORT = 5432
# The classes of PostgreSQL's errors that say nothing of the rows: connection, read-only, deadlock, resources, locks,
# shutdown or timeout, and input or output.
_OUTAGES = ("08", "25", "40", "53", "55", "57", "58")


class DatabaseFailed(DataProError):
    """A database could not be reached, or refused a statement."""


@contextmanager
def transaction(url: str, *, read_only: bool, seconds: float | None = None) -> Iterator[sa.Connection]:
    """One transaction that covers changes of schema too. A read-only one is never committed.

    `seconds` bounds each wait for a lock, and on PostgreSQL each statement.
    """
    verb = "query" if read_only else "write to"
    try:
        engine = _engine(_parsed(url), read_only=read_only, seconds=min(seconds or math.inf, _CONNECT_SECONDS))
        with engine.connect() as connection:
            if engine.name == "sqlite":  # its driver would leave CREATE and DROP outside the transaction
                connection.exec_driver_sql("PRAGMA query_only = ON" if read_only else "BEGIN IMMEDIATE")
            elif engine.name == "postgresql" and read_only:
                connection.exec_driver_sql("SET TRANSACTION READ ONLY")
            elif engine.name == "postgresql":
                connection.exec_driver_sql(NOTICE_DEAD_CLIENT.format("LOCAL"))
            if engine.name == "postgresql" and seconds:
                connection.exec_driver_sql(f"SET LOCAL statement_timeout = {min(math.ceil(seconds * 1000), 2**31 - 1)}")
            yield connection
            if not read_only:
                connection.commit()
    except (sa.exc.SQLAlchemyError, ImportError, OSError) as error:
        cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0].rstrip(".")
        advice = "Check the URL and the query." if read_only else "Nothing was changed. Check the URL and the table."
        kind = RowsRefused if not read_only and _is_refusal(error) else DatabaseFailed
        raise kind(redact(f"Cannot {verb} {_shown(url)}: {cause}. {advice}")) from None


def sql_state(error: BaseException) -> str:
    """PostgreSQL's code for an error, as either of its drivers gives it."""
    cause = getattr(error, "orig", None)
    return getattr(cause, "sqlstate", None) or getattr(cause, "pgcode", None) or ""


def identity_of(url: str) -> tuple[object, ...]:
    """What two URLs have in common if they plainly name one database."""
    parsed = _parsed(url)
    if parsed.get_backend_name() == "sqlite":
        return (Path(parsed.database or "").resolve(),)
    host = parsed.host or parsed.query.get("host")
    is_local = host in (None, "localhost", "127.0.0.1", "::1")
    return (None if is_local else host, parsed.port or _POSTGRESQL_PORT, parsed.database or parsed.username)


def _is_refusal(error: BaseException) -> bool:
    if state := sql_state(error):
        return not state.startswith(_OUTAGES)
    return isinstance(error, sa.exc.IntegrityError | sa.exc.DataError)


def _parsed(url: str) -> sa.URL:
    try:
        parsed = sa.make_url(resolve(url))
    except (sa.exc.ArgumentError, ValueError):
        raise DatabaseFailed(
            "The database URL is not valid. Write it as sqlite:///shop.db or postgresql://user:${PASSWORD}@host/name."
        ) from None
    return parsed.set(drivername="postgresql+psycopg") if parsed.drivername in ("postgres", "postgresql") else parsed


def _shown(url: str) -> str:
    return _parsed(url).render_as_string(hide_password=True)


def _engine(url: sa.URL, *, read_only: bool, seconds: float) -> sa.Engine:
    arguments: dict[str, float] = {}
    if url.drivername == "postgresql+psycopg":
        import_extra("psycopg", extra="postgres", needed_for="PostgreSQL")
        arguments = {} if "connect_timeout" in url.query else {"connect_timeout": math.ceil(seconds)}
    elif url.get_backend_name() == "sqlite":
        arguments = {"timeout": seconds}
        file = url.database if url.database not in ("", ":memory:") and "uri" not in url.query else None
        if file and read_only and not Path(file).is_file():  # SQLite would make an empty one
            raise OSError("there is no such file")
        if file and not read_only:
            Path(file).parent.mkdir(parents=True, exist_ok=True)
    return sa.create_engine(url, poolclass=sa.NullPool, connect_args=arguments, hide_parameters=True)
