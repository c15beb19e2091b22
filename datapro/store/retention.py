"""Pruning, so that the store's size levels off. Baselines, wrappers and open incidents are never pruned."""

from sqlalchemy import Connection, select

from datapro.store import contents, incidents, repairs, runs, schema
from datapro.store.runs import Output


def prune(db: Connection, source: str, *, keep_runs: int, keep_held: int, keep_repairs: int) -> None:
    history = runs.recent(db, source)
    open_incident = incidents.current(db, source)
    held = [run for run in history if run.output == Output.HELD]
    good = (runs.latest_good(db, source), runs.latest_good(db, source, with_pages=True))
    # Rows and pages stay for: examples to repair from, output yet to be published, and the newest held runs.
    whole = {run.id for run in (*good, *held[:keep_held]) if run}
    whole |= {run.id for run in history if run.output == Output.PENDING}
    if open_incident:
        whole |= {run.id for run in [run for run in held if run.incident_id == open_incident.id][-1:]}  # its first

    stored = select(schema.run_rows.c.run_id).join(schema.runs).where(schema.runs.c.source == source).distinct()
    contents.discard(db, [run_id for run_id in db.scalars(stored) if run_id not in whole])
    for run in held:
        if run.id not in whole:
            runs.set_output(db, run.id, Output.NONE)
    old_runs = [run.id for run in history[keep_runs:] if run.id not in whole]
    db.execute(schema.runs.delete().where(schema.runs.c.id.in_(old_runs)))

    old_repairs = [
        repair.id
        for repair in repairs.recent(db, source)[keep_repairs:]
        if not (open_incident and repair.incident_id == open_incident.id)
    ]
    db.execute(schema.repairs.delete().where(schema.repairs.c.id.in_(old_repairs)))

    old_incidents = [incident.id for incident in incidents.recent(db, source)[keep_runs:] if incident.closed_at]
    db.execute(schema.alerts.delete().where(schema.alerts.c.incident_id.in_(old_incidents)))
    db.execute(schema.incidents.delete().where(schema.incidents.c.id.in_(old_incidents)))
