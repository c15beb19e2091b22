"""What a scraper's selector calls gave in a run."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "datapro_traces",
        sa.Column("run_id", sa.Integer, sa.ForeignKey("datapro_runs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("document", sa.LargeBinary, nullable=False),
    )
