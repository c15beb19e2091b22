"""Connections to the user's own databases, with errors that hold no password."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from datapro.errors import DataProError, import_extra
from datapro.secrets import redact, resolve

# Long enough for a database that is waking up. Without one, the driver waits for minutes.
_CONNECT_SECONDS = 30


class DatabaseFailed(DataProError):
    """A database could not be reached, or refused a statement."""


@contextmanager
def transaction(url: str, *, read_only: bool) -> Iterator[sa.Connection]:
    """One transaction that covers changes of schema too. A read-only one is never committed."""
    verb = "query" if read_only else "write to"
    try:
        engine = _engine(_parsed(url), read_only=read_only)
        with engine.connect() as connection:
            if engine.name == "sqlite":  # its driver would leave CREATE and DROP outside the transaction
                connection.exec_driver_sql("PRAGMA query_only = ON" if read_only else "BEGIN IMMEDIATE")
            elif engine.name == "postgresql" and read_only:
                connection.exec_driver_sql("SET TRANSACTION READ ONLY")
            yield connection
            if not read_only:
                connection.commit()
    except (sa.exc.SQLAlchemyError, ImportError, OSError) as error:
        cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0].rstrip(".")
        advice = "Check the URL and the query." if read_only else "Nothing was changed. Check the URL and the table."
        raise DatabaseFailed(redact(f"Cannot {verb} {_shown(url)}: {cause}. {advice}")) from None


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


def _engine(url: sa.URL, *, read_only: bool) -> sa.Engine:
    arguments = {}
    if url.drivername == "postgresql+psycopg":
        import_extra("psycopg", extra="postgres", needed_for="PostgreSQL")
        arguments = {} if "connect_timeout" in url.query else {"connect_timeout": _CONNECT_SECONDS}
    elif url.get_backend_name() == "sqlite":
        arguments = {"timeout": _CONNECT_SECONDS}
        file = url.database if url.database not in ("", ":memory:") and "uri" not in url.query else None
        if file and read_only and not Path(file).is_file():  # SQLite would make an empty one
            raise OSError("there is no such file")
        if file and not read_only:
            Path(file).parent.mkdir(parents=True, exist_ok=True)
    return sa.create_engine(url, poolclass=sa.NullPool, connect_args=arguments, hide_parameters=True)
