"""Suspect rows that were kept from publishing, and what the user decided about each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from sqlalchemy import Connection, bindparam, func, select

from datapro.rows import Row
from datapro.store.contents import pack_records, unpack_records
from datapro.store.schema import held_rows


class Fate(StrEnum):
    HELD = "held"
    RELEASED = "released"
    DROPPED = "dropped"


@dataclass(frozen=True, kw_only=True)
class HeldRow:
    """It may outlive its run, and so has that run's `place` and time."""

    id: int = 0
    source: str
    run_id: int
    place: int
    at: datetime
    position: int  # in its run, from 0
    digest: str  # the same for the same row in a later run
    state: str = Fate.HELD
    is_of_snapshot: bool  # then the next run takes its place
    has_stand_in: bool
    reasons: list[str]
    record: Row


def add(db: Connection, rows: Iterable[HeldRow]) -> None:
    """A row that has an id keeps it."""
    values = [vars(row) | {"record": pack_records([row.record])} for row in rows]
    if known := [one for one in values if one["id"]]:
        db.execute(held_rows.insert(), known)
    if new := [{name: value for name, value in one.items() if name != "id"} for one in values if not one["id"]]:
        db.execute(held_rows.insert(), new)


def waiting(db: Connection, source: str) -> list[HeldRow]:
    """Oldest first."""
    query = select(held_rows).where(held_rows.c.source == source, held_rows.c.state == Fate.HELD)
    rows = db.execute(query.order_by(held_rows.c.place, held_rows.c.position))
    return [replace(HeldRow(**row._mapping), record=unpack_records(row.record, row.run_id)[0]) for row in rows]


def count_waiting(db: Connection, source: str) -> int:
    query = select(func.count()).where(held_rows.c.source == source, held_rows.c.state == Fate.HELD)
    return db.execute(query).scalar_one()


def known(db: Connection, source: str) -> dict[str, tuple[int, str]]:
    """The id and the state of each row, by its digest."""
    query = select(held_rows.c.digest, held_rows.c.id, held_rows.c.state).where(held_rows.c.source == source)
    return {row.digest: (row.id, row.state) for row in db.execute(query)}


def released_positions(db: Connection, run_id: int) -> set[int]:
    query = select(held_rows.c.position).where(held_rows.c.run_id == run_id, held_rows.c.state == Fate.RELEASED)
    return set(db.scalars(query))


def set_state(db: Connection, rows: Sequence[HeldRow], state: Fate) -> None:
    if rows:
        statement = held_rows.update().where(held_rows.c.id == bindparam("which")).values(state=state)
        db.execute(statement, [{"which": row.id} for row in rows])


def mark_published(db: Connection, run_id: int, *, before: int) -> None:
    """Those that a run was the first to suspect, among rows that had gone out with an earlier one."""
    are_out = (held_rows.c.run_id == run_id, held_rows.c.position < before, ~held_rows.c.is_of_snapshot)
    db.execute(held_rows.update().where(*are_out).values(state=Fate.RELEASED))


def snapshot_runs(db: Connection, source: str) -> set[int]:
    """The run that must go out whole again if one of its rows is released, if there is one."""
    query = select(held_rows.c.run_id).where(held_rows.c.source == source, held_rows.c.is_of_snapshot)
    return set(db.scalars(query.distinct()))


def forget_snapshot(db: Connection, source: str) -> None:
    db.execute(held_rows.delete().where(held_rows.c.source == source, held_rows.c.is_of_snapshot))


def prune(db: Connection, source: str, *, keep: int, newest_run: int) -> int:
    """Decided rows go first, and then the oldest, but none of the newest run. Gives how many undecided ones went."""
    query = select(held_rows.c.id, held_rows.c.run_id, held_rows.c.state)
    query = query.where(held_rows.c.source == source, ~held_rows.c.is_of_snapshot)
    rows = db.execute(query.order_by(held_rows.c.state != Fate.HELD, held_rows.c.id.desc())).all()
    if spent := [row for row in rows[keep:] if row.run_id != newest_run]:
        db.execute(held_rows.delete().where(held_rows.c.id == bindparam("which")), [{"which": row.id} for row in spent])
    return sum(row.state == Fate.HELD for row in spent)
