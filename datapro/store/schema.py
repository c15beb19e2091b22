"""The store's tables as they are today. A change here needs a migration in migrations/versions."""

import json
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    TypeDecorator,
    text,
)

from datapro.secrets import redact, without_credentials

REVISION = "0005"
# Every name starts with this, so that the store can share a PostgreSQL database.
PREFIX = "datapro_"
VERSION_TABLE = "datapro_version"


class Moment(TypeDecorator[datetime]):
    """A time, stored as UTC. SQLite would drop the zone."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Prose(TypeDecorator[str]):
    """Text that may quote a page or a URL: without secrets, and without the characters that a database refuses."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and _storable(redact(value))


class PageAddress(TypeDecorator[str]):
    """Rows that are extracted again hold it, so only credentials are taken out."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and _storable(without_credentials(value))


def _storable(value: str) -> str:
    return value.replace("\0", "").encode(errors="replace").decode()


class JsonText(TypeDecorator[Any]):
    """JSON as ASCII text. PostgreSQL's own JSON types refuse some of what pages hold."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else json.dumps(value, separators=(",", ":"))

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else json.loads(value)


metadata = MetaData()

sources = Table(
    "datapro_sources",
    metadata,
    Column("name", String, primary_key=True),
    Column("baseline_version", Integer),
    Column("wrapper_version", Integer),
    Column("configured_wrapper", JsonText),
    Column("url_model", JsonText),
    Column("muted_until", Moment),
)

baselines = Table(
    "datapro_baselines",
    metadata,
    Column("source", String, primary_key=True),
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("previous_version", Integer),
    Column("created_at", Moment, nullable=False),
    Column("reason", Prose, nullable=False),
    Column("accepted", JsonText, nullable=False),
    Column("followed", JsonText),
)

wrappers = Table(
    "datapro_wrappers",
    metadata,
    Column("source", String, primary_key=True),
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("previous_version", Integer),
    Column("created_at", Moment, nullable=False),
    Column("reason", Prose, nullable=False),
    Column("document", JsonText, nullable=False),
    Column("managed_fields", JsonText, nullable=False),
    Column("on_trial", Boolean, nullable=False),
    Column("baseline_before", JsonText),
)

incidents = Table(
    "datapro_incidents",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("source", String, nullable=False, index=True),
    Column("kind", String, nullable=False),
    Column("summary", Prose, nullable=False),
    Column("opened_at", Moment, nullable=False),
    Column("closed_at", Moment),
    Column("resolution", Prose),
    Index(
        "datapro_one_open_incident",
        "source",
        unique=True,
        sqlite_where=text("closed_at IS NULL"),
        postgresql_where=text("closed_at IS NULL"),
    ),
    sqlite_autoincrement=True,
)

runs = Table(
    "datapro_runs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("source", String, nullable=False, index=True),
    Column("at", Moment, nullable=False),
    Column("kind", String, nullable=False),
    Column("status", String, nullable=False),
    Column("summary", Prose, nullable=False),
    Column("origin", Prose, nullable=False),
    Column("rows", Integer),
    Column("pages", Integer),
    Column("notes", JsonText, nullable=False),
    Column("verdict", JsonText),
    Column("baseline_version", Integer),
    Column("wrapper_version", Integer),
    Column("incident_id", Integer),
    Column("output", String, nullable=False),
    Column("replaces", Integer),
    Column("place", Integer),
    sqlite_autoincrement=True,
)

run_rows = Table(
    "datapro_run_rows",
    metadata,
    Column("run_id", ForeignKey(runs.c.id, ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("columns", LargeBinary, nullable=False),
)

withheld = Table(
    "datapro_withheld",
    metadata,
    Column("run_id", ForeignKey(runs.c.id, ondelete="CASCADE"), primary_key=True),
    Column("left_out", JsonText, nullable=False),
    Column("replaced", JsonText, nullable=False),
    Column("stand_ins", LargeBinary, nullable=False),
)

held_rows = Table(
    "datapro_held_rows",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("source", String, nullable=False, index=True),
    Column("run_id", Integer, nullable=False),
    Column("place", Integer, nullable=False),
    Column("at", Moment, nullable=False),
    Column("position", Integer, nullable=False),
    Column("digest", String, nullable=False),
    Column("state", String, nullable=False),
    Column("is_of_snapshot", Boolean, nullable=False),
    Column("has_stand_in", Boolean, nullable=False),
    Column("reasons", JsonText, nullable=False),
    Column("record", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)

snapshots = Table(
    "datapro_snapshots",
    metadata,
    Column("run_id", ForeignKey(runs.c.id, ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("url", PageAddress),
    Column("status", Integer),
    Column("content_type", Prose),
    Column("body", LargeBinary, nullable=False),
    Column("link", PageAddress),  # of the row whose detail page it is
)

traces = Table(
    "datapro_traces",
    metadata,
    Column("run_id", ForeignKey(runs.c.id, ondelete="CASCADE"), primary_key=True),
    Column("document", LargeBinary, nullable=False),
)

repairs = Table(
    "datapro_repairs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("source", String, nullable=False, index=True),
    Column("at", Moment, nullable=False),
    Column("run_id", Integer),
    Column("incident_id", Integer),
    Column("state", String, nullable=False),
    Column("summary", Prose, nullable=False),
    Column("result", JsonText),
    Column("wrapper_version", Integer),
    sqlite_autoincrement=True,
)

exports = Table(
    "datapro_exports",
    metadata,
    Column("source", String, primary_key=True),
    Column("path_digest", String, primary_key=True),
    Column("stamp", String, nullable=False),
    Column("digest", String),
)

hosts = Table(
    "datapro_hosts",
    metadata,
    Column("host", String, primary_key=True),
    Column("since", Double, nullable=False),
    Column("pause", Double, nullable=False),
)

alerts = Table(
    "datapro_alerts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("source", String, nullable=False),
    Column("incident_id", Integer, nullable=False, index=True),
    Column("event", String, nullable=False),
    Column("channel", String, nullable=False),
    Column("at", Moment, nullable=False),
    Column("title", Prose, nullable=False),
    Column("body", Prose, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("sent_at", Moment, index=True),
    sqlite_autoincrement=True,
)
