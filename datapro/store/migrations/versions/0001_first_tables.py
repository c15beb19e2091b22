"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "datapro_sources",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("baseline_version", sa.Integer),
        sa.Column("wrapper_version", sa.Integer),
        sa.Column("configured_wrapper", sa.Text),
        sa.Column("url_model", sa.Text),
        sa.Column("muted_until", sa.DateTime),
    )
    _create_versioned(
        "datapro_baselines", sa.Column("accepted", sa.Text, nullable=False), sa.Column("followed", sa.Text)
    )
    _create_versioned(
        "datapro_wrappers",
        sa.Column("document", sa.Text, nullable=False),
        sa.Column("managed_fields", sa.Text, nullable=False),
        sa.Column("on_trial", sa.Boolean, nullable=False),
        sa.Column("baseline_before", sa.Text),
    )
    op.create_table(
        "datapro_incidents",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source", sa.String, nullable=False, index=True),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("opened_at", sa.DateTime, nullable=False),
        sa.Column("closed_at", sa.DateTime),
        sa.Column("resolution", sa.Text),
        sqlite_autoincrement=True,
    )
    is_open = sa.text("closed_at IS NULL")
    op.create_index(
        "datapro_one_open_incident",
        "datapro_incidents",
        ["source"],
        unique=True,
        sqlite_where=is_open,
        postgresql_where=is_open,
    )
    op.create_table(
        "datapro_runs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source", sa.String, nullable=False, index=True),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("status", sa.String, nullable=False),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("rows", sa.Integer),
        sa.Column("pages", sa.Integer),
        sa.Column("notes", sa.Text, nullable=False),
        sa.Column("verdict", sa.Text),
        sa.Column("baseline_version", sa.Integer),
        sa.Column("wrapper_version", sa.Integer),
        sa.Column("incident_id", sa.Integer),
        sa.Column("output", sa.String, nullable=False),
        sa.Column("replaces", sa.Integer),
        sqlite_autoincrement=True,
    )
    _create_part_of_run("datapro_run_rows", sa.Column("columns", sa.LargeBinary, nullable=False))
    _create_part_of_run(
        "datapro_snapshots",
        sa.Column("url", sa.Text),
        sa.Column("status", sa.Integer),
        sa.Column("content_type", sa.Text),
        sa.Column("body", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "datapro_repairs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source", sa.String, nullable=False, index=True),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("run_id", sa.Integer),
        sa.Column("incident_id", sa.Integer),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("result", sa.Text),
        sa.Column("wrapper_version", sa.Integer),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "datapro_alerts",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source", sa.String, nullable=False),
        sa.Column("incident_id", sa.Integer, nullable=False, index=True),
        sa.Column("event", sa.String, nullable=False),
        sa.Column("channel", sa.String, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("sent_at", sa.DateTime, index=True),
        sqlite_autoincrement=True,
    )


def _create_versioned(name: str, *columns: sa.schema.SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column("source", sa.String, primary_key=True),
        sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("previous_version", sa.Integer),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        *columns,
    )


def _create_part_of_run(name: str, *columns: sa.schema.SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column("run_id", sa.Integer, sa.ForeignKey("datapro_runs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
        *columns,
    )
