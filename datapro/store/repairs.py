"""Attempts at repair, and what became of each."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, select

from datapro.store import runs
from datapro.store.schema import repairs

if TYPE_CHECKING:
    from datapro.maintenance.result import RepairResult
    from datapro.patching.result import Patch


class State(StrEnum):
    NOTHING = "nothing to apply"  # the layout was not at fault, or no field was found
    PROPOSED = "proposed"
    APPLIED = "applied"
    ROLLED_BACK = "rolled back"
    DECLINED = "declined"
    OUTDATED = "outdated"  # a later proposal, another wrapper or a good run came first
    PATCH = "patch"  # of the scraper's own code, which only the user applies


@dataclass(frozen=True, kw_only=True)
class StoredRepair:
    """An attempt without its result, which is loaded when asked for."""

    id: int
    source: str
    at: datetime
    run_id: int | None
    incident_id: int | None
    state: str
    summary: str
    wrapper_version: int | None  # the version that applying it made


_BRIEF = [column for column in repairs.c if column is not repairs.c.result]


def add(db: Connection, found: "RepairResult | Patch", **values: object) -> StoredRepair:
    statement = repairs.insert().values(**values, result=found.to_dict())
    return StoredRepair(**db.execute(statement.returning(*_BRIEF)).one()._mapping)


def update(db: Connection, repair: StoredRepair, **values: object) -> StoredRepair:
    statement = repairs.update().where(repairs.c.id == repair.id).values(**values)
    return StoredRepair(**db.execute(statement.returning(*_BRIEF)).one()._mapping)


def recent(db: Connection, source: str, limit: int | None = None) -> list[StoredRepair]:
    """Newest first."""
    query = select(*_BRIEF).where(repairs.c.source == source).order_by(repairs.c.id.desc()).limit(limit)
    return [StoredRepair(**row._mapping) for row in db.execute(query)]


def since_last_pass(db: Connection, source: str, *, patches: bool = False) -> list[StoredRepair]:
    """The attempts on the present breakage, newest first. Those that were rolled back are among them."""
    passed = runs.latest_pass(db, source)
    attempts = [repair for repair in recent(db, source) if (repair.state == State.PATCH) == patches]
    return [repair for repair in attempts if passed is None or (repair.run_id or 0) > passed.id]


def proposal(db: Connection, source: str) -> StoredRepair | None:
    """The repair that waits for a decision. There is at most one."""
    row = db.execute(select(*_BRIEF).where(repairs.c.source == source, repairs.c.state == State.PROPOSED)).first()
    return StoredRepair(**row._mapping) if row else None


def outdate_proposal(db: Connection, source: str) -> None:
    waiting = repairs.update().where(repairs.c.source == source, repairs.c.state == State.PROPOSED)
    db.execute(waiting.values(state=State.OUTDATED))


def mark_rolled_back(db: Connection, source: str, wrapper_version: int) -> None:
    applied = repairs.update().where(repairs.c.source == source, repairs.c.wrapper_version == wrapper_version)
    db.execute(applied.values(state=State.ROLLED_BACK))


def result(db: Connection, repair_id: int) -> "RepairResult":
    from datapro.maintenance.result import RepairResult

    document: Any = db.scalar(select(repairs.c.result).where(repairs.c.id == repair_id))
    return RepairResult.from_dict(document)


def patch(db: Connection, repair_id: int) -> "Patch":
    from datapro.patching.result import Patch

    return Patch.from_dict(db.scalar(select(repairs.c.result).where(repairs.c.id == repair_id)))
