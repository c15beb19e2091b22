"""Alerts that wait to be sent. One is written with the change that it tells of, so a crash loses neither."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from datapro.store.incidents import Incident
from datapro.store.schema import alerts


@dataclass(frozen=True)
class Alert:
    id: int
    source: str
    incident_id: int
    event: str
    channel: str  # a digest of the line in datapro.yaml, which may hold a secret
    at: datetime
    title: str
    body: str
    attempts: int
    sent_at: datetime | None


def add_once(
    db: Connection, incident: Incident, event: str, channels: Iterable[str], *, at: datetime, title: str, body: str
) -> None:
    """Queue a message for each channel, unless the incident has had this event's message."""
    told = select(alerts.c.id).where(alerts.c.incident_id == incident.id, alerts.c.event == event)
    if db.execute(told).first():
        return
    message = {"source": incident.source, "incident_id": incident.id, "event": event, "title": title, "body": body}
    for channel in channels:
        db.execute(alerts.insert().values(**message, channel=channel, at=at, attempts=0))


def unsent(db: Connection, source: str) -> list[Alert]:
    """Oldest first."""
    query = select(alerts).where(alerts.c.source == source, alerts.c.sent_at.is_(None)).order_by(alerts.c.id)
    return [Alert(**row._mapping) for row in db.execute(query)]


def note_attempt(db: Connection, alert: Alert, *, sent_at: datetime | None) -> None:
    db.execute(alerts.update().where(alerts.c.id == alert.id).values(attempts=alert.attempts + 1, sent_at=sent_at))


def drop(db: Connection, unwanted: Iterable[Alert]) -> None:
    db.execute(alerts.delete().where(alerts.c.id.in_([alert.id for alert in unwanted])))
