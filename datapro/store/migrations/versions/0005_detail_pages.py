"""The link by which a kept page was reached from a row."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("datapro_snapshots", sa.Column("link", sa.Text))
