"""Pruning, so that the store's size levels off. Baselines, wrappers and open incidents are never pruned."""

from sqlalchemy import Connection

from datapro.store import contents, held_rows, incidents, repairs, runs, schema, traces
from datapro.store.runs import Output, StoredRun


def prune(db: Connection, source: str, *, keep_runs: int, keep_good: int, keep_held: int, keep_repairs: int) -> None:
    history = runs.recent(db, source)
    whole = _needed_whole(db, source, history, keep_runs=keep_runs, keep_held=keep_held)
    whole |= {run.id for run in runs.recent_good(db, source, keep_good)} | held_rows.snapshot_runs(db, source)
    whole |= traces.prune(db, source)
    if spent := list(contents.with_rows(db, source) - whole):
        contents.discard(db, spent)
    for run in history:
        if run.output == Output.HELD and run.id not in whole:
            runs.set_output(db, run.id, Output.NONE)
    # A run that waits must know which published runs are newer than it.
    waiting = [place for place, run in enumerate(history) if run.output == Output.PENDING]
    if old_runs := [run.id for run in history[max(keep_runs, *waiting, 0) :] if run.id not in whole]:
        db.execute(schema.runs.delete().where(schema.runs.c.id.in_(old_runs)))

    if old_repairs := {repair.id for repair in repairs.recent(db, source)[keep_repairs:]}:
        old_repairs -= {repair.id for repair in repairs.since_last_pass(db, source)}
        db.execute(schema.repairs.delete().where(schema.repairs.c.id.in_(old_repairs)))

    if old_incidents := [incident.id for incident in incidents.recent(db, source)[keep_runs:] if incident.closed_at]:
        db.execute(schema.alerts.delete().where(schema.alerts.c.incident_id.in_(old_incidents)))
        db.execute(schema.incidents.delete().where(schema.incidents.c.id.in_(old_incidents)))


def _needed_whole(db: Connection, source: str, history: list[StoredRun], *, keep_runs: int, keep_held: int) -> set[int]:
    """The runs whose rows and pages stay: the last that were used, output yet to be published, and held runs."""
    incident = incidents.current(db, source)
    of_incident = [run for run in history if incident and run.incident_id == incident.id]
    held = [run for run in (*history[:keep_runs], *of_incident) if run.output == Output.HELD]
    pending = [run for run in history if run.output == Output.PENDING]
    published = [run for run in history if pending and run.output == Output.PUBLISHED][:1]
    needed = [
        runs.latest_given_out(db, source),
        runs.latest_examples(db, source),
        *pending,
        *(run for run in published if contents.predates_receipts(db, run.id)),  # its rows stand in for its receipt
        *list({run.id: run for run in held}.values())[:keep_held],
        *of_incident[-1:],  # the run that opened it
    ]
    on_trial = [repair.run_id for repair in repairs.since_last_pass(db, source)[:1]]  # its report shows those pages
    return {run.id for run in needed if run} | set(filter(None, on_trial))
