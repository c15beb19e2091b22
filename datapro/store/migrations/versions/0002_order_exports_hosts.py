"""The order of runs apart from the clock, the exports that were read, and turns at hosts."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("datapro_runs", sa.Column("place", sa.Integer))
    runs = sa.table("datapro_runs", sa.column("id"), sa.column("replaces"), sa.column("place"))
    places: dict[int, int] = {}
    replacing = sa.select(runs.c.id, runs.c.replaces).where(runs.c.replaces.is_not(None)).order_by(runs.c.id)
    for run_id, replaced in op.get_bind().execute(replacing).all():
        places[run_id] = places.get(replaced, replaced)
        op.execute(runs.update().where(runs.c.id == run_id).values(place=places[run_id]))
    op.create_table(
        "datapro_exports",
        sa.Column("source", sa.String, primary_key=True),
        sa.Column("path_digest", sa.String, primary_key=True),
        sa.Column("stamp", sa.String, nullable=False),
        sa.Column("digest", sa.String),
    )
    op.create_table(
        "datapro_hosts",
        sa.Column("host", sa.String, primary_key=True),
        sa.Column("since", sa.Double, nullable=False),
        sa.Column("pause", sa.Double, nullable=False),
    )
