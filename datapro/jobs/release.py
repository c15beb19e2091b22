"""Deciding about held rows: publishing them after all, or dropping them."""

from collections.abc import Collection, Sequence
from itertools import groupby

import pandas as pd
from sqlalchemy import Connection

from datapro.errors import DataProError
from datapro.jobs.run.holding import substitutes_now
from datapro.jobs.run.publish import publish_pending
from datapro.rows import Rows
from datapro.sources.project import Project
from datapro.store import contents, held_rows, runs
from datapro.store.held_rows import Fate, HeldRow
from datapro.store.runs import Kind, Output, StoredRun
from datapro.wording import counted, listed


def find_held(project: Project, name: str, ids: Collection[int] | None = None) -> list[HeldRow]:
    """Those with these ids, or all that wait."""
    project.source(name)
    with project.store.reading() as db:
        waiting = held_rows.waiting(db, name)
    if unknown := sorted(set(ids or ()).difference(row.id for row in waiting)):
        raise DataProError(
            f"{name} holds no row with the id {listed(map(str, unknown))}. It was decided, or a later run has taken "
            f"its place. `datapro held list {name}` gives the ids."
        )
    return [row for row in waiting if ids is None or row.id in ids]


def release_held(project: Project, name: str, ids: Collection[int] | None) -> tuple[list[HeldRow], str | None]:
    """Publish these rows, or all. Also gives any fault in publishing, after which they go out with the next run."""
    with project.lock(name):
        rows = find_held(project, name, ids)
        with project.store.writing() as db:
            record_release(project, db, rows)
        return rows, publish_pending(project, name) if rows else None


def drop_held(project: Project, name: str, ids: Collection[int] | None) -> list[HeldRow]:
    """They stay unpublished, and are no longer listed, even if they come again."""
    with project.lock(name):
        rows = find_held(project, name, ids)
        with project.store.writing() as db:
            held_rows.set_state(db, rows, Fate.DROPPED)
        return rows


def record_release(project: Project, db: Connection, rows: Sequence[HeldRow]) -> None:
    """Each run's rows go out as a run of their own, in its place. A snapshot goes out whole again."""
    if other := next(
        (row for row in rows if row.is_of_snapshot != (project.source(row.source).mode == "snapshot")), None
    ):
        raise DataProError(
            f"The row with the id {other.id} was held before {other.source} changed its mode, so it has no place "
            f"in what is published now. Save it with `datapro held export {other.source}`, and drop it."
        )
    held_rows.set_state(db, rows, Fate.RELEASED)
    for run_id, (first, *rest) in groupby(rows, key=lambda row: row.run_id):
        if held_in := runs.get(db, first.source, run_id):
            runs.add_notes(db, held_in, [f"Released since: {_numbered([first, *rest])}."])
        if project.source(first.source).publish is None:
            continue
        outgoing = Rows.of(pd.DataFrame([row.record for row in (first, *rest)], dtype=object))
        if first.is_of_snapshot:
            whole = contents.packed_rows(db, run_id)
            assert whole is not None  # pruning spares it
            outgoing = whole.substituted(substitutes_now(db, run_id))
        release = StoredRun(
            source=first.source,
            at=first.at,
            kind=Kind.RELEASE,
            status="pass",
            summary=f"Released {counted(1 + len(rest), 'held row')}.",
            origin=f"{_numbered([first, *rest])} of run {run_id}",
            rows=outgoing.count,
            output=Output.PENDING,
            place=first.place,
        )
        contents.keep_rows(db, runs.add(db, release).id, outgoing)


def _numbered(rows: Sequence[HeldRow]) -> str:
    return f"{'row' if len(rows) == 1 else 'rows'} {listed(str(row.position + 1) for row in rows)}"
