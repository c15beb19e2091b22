"""Incidents: at most one is open for a source."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from sqlalchemy import Connection, select

from datapro.store.schema import incidents


class Trouble(StrEnum):
    BAD_DATA = "bad data"
    CANNOT_CHECK = "cannot check"
    CANNOT_PUBLISH = "cannot publish"
    OVERDUE = "overdue"


@dataclass(frozen=True)
class Incident:
    id: int
    source: str
    kind: str
    summary: str
    opened_at: datetime
    closed_at: datetime | None = None
    resolution: str | None = None


def current(db: Connection, source: str) -> Incident | None:
    row = db.execute(select(incidents).where(incidents.c.source == source, incidents.c.closed_at.is_(None))).first()
    return Incident(**row._mapping) if row else None


def recent(db: Connection, source: str, limit: int | None = None) -> list[Incident]:
    """Newest first."""
    query = select(incidents).where(incidents.c.source == source).order_by(incidents.c.id.desc()).limit(limit)
    return [Incident(**row._mapping) for row in db.execute(query)]


def add(db: Connection, source: str, kind: Trouble, summary: str, *, at: datetime) -> Incident:
    statement = incidents.insert().values(source=source, kind=kind, summary=summary, opened_at=at)
    return Incident(**db.execute(statement.returning(incidents)).one()._mapping)


def update(db: Connection, incident: Incident, **values: object) -> None:
    db.execute(incidents.update().where(incidents.c.id == incident.id).values(**values))
