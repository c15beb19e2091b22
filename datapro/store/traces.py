"""The traces of a source's scraper. That of the last good run is kept, and the newest."""

import json
import zlib
from typing import TYPE_CHECKING

from sqlalchemy import Connection, select

from datapro.store import runs
from datapro.store.contents import unpack
from datapro.store.schema import runs as run_table
from datapro.store.schema import traces

if TYPE_CHECKING:
    from datapro.patching.trace import Trace


def keep(db: Connection, run_id: int, trace: "Trace | None") -> None:
    if trace and trace.pages:
        document = zlib.compress(json.dumps(trace.to_dict()).encode(), level=1)
        db.execute(traces.insert().values(run_id=run_id, document=document))


def get(db: Connection, run_id: int) -> "Trace | None":
    if (packed := db.scalar(select(traces.c.document).where(traces.c.run_id == run_id))) is None:
        return None
    from datapro.patching.trace import Trace

    return Trace.from_dict(json.loads(unpack(packed, run_id)))


def discard(db: Connection, run_id: int) -> None:
    db.execute(traces.delete().where(traces.c.run_id == run_id))


def prune(db: Connection, source: str) -> set[int]:
    """Gives the runs whose traces stay."""
    traced = set(db.scalars(select(traces.c.run_id).join(run_table).where(run_table.c.source == source)))
    if len(traced) <= 1:
        return traced
    good = runs.latest_traced(db, source, good=True)
    # A broken run that was accepted by mistake may be rolled back, and a patch then needs the one before it.
    before = runs.latest_traced(db, source, good=True, besides=good.id) if good and good.replaces else None
    needed = {run.id for run in (before, good, runs.latest_traced(db, source)) if run}
    db.execute(traces.delete().where(traces.c.run_id.in_(traced - needed)))
    return needed
