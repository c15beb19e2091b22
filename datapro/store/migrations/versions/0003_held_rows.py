"""The suspect rows that are held, and what each run goes out without."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "datapro_withheld",
        sa.Column("run_id", sa.Integer, sa.ForeignKey("datapro_runs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("left_out", sa.Text, nullable=False),
        sa.Column("replaced", sa.Text, nullable=False),
        sa.Column("stand_ins", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "datapro_held_rows",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("source", sa.String, nullable=False, index=True),
        sa.Column("run_id", sa.Integer, nullable=False),
        sa.Column("place", sa.Integer, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("digest", sa.String, nullable=False),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("is_of_snapshot", sa.Boolean, nullable=False),
        sa.Column("has_stand_in", sa.Boolean, nullable=False),
        sa.Column("reasons", sa.Text, nullable=False),
        sa.Column("record", sa.LargeBinary, nullable=False),
        sqlite_autoincrement=True,
    )
