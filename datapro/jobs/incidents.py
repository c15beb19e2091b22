"""Opening and closing a source's incident, each with its one alert."""

from datetime import datetime, timedelta

from sqlalchemy import Connection

from datapro.sources.project import Project
from datapro.store import incidents, outbox, repairs, sources
from datapro.store.incidents import Incident, Trouble

_TITLES = {
    Trouble.BAD_DATA: "{} returns bad data",
    Trouble.CANNOT_CHECK: "{} could not be checked",
    Trouble.CANNOT_PUBLISH: "{} could not be published",
    Trouble.OVERDUE: "{} has not run",
}
_ORDER = list(Trouble)  # worst first


def open_incident(project: Project, db: Connection, name: str, kind: Trouble, summary: str) -> Incident:
    """Open an incident, or join the open one. It then tells of the worse of the two troubles."""
    incident = incidents.current(db, name)
    if incident is None:
        incident = incidents.add(db, name, kind, summary, at=project.now())
    elif _ORDER.index(kind) <= _ORDER.index(Trouble(incident.kind)):
        incidents.update(db, incident, kind=kind, summary=summary)
    see = f"datapro explain {name}" if kind == Trouble.BAD_DATA else f"datapro status {name}"
    announce(project, db, incident, "opened", _TITLES[kind].format(name), f"{summary}\nSee: {see}")
    return incident


def close_incident(project: Project, db: Connection, name: str, resolution: str, *kinds: Trouble) -> Incident | None:
    """Close the open incident, if it is of one of these kinds."""
    incident = incidents.current(db, name)
    if incident is None or incident.kind not in kinds:
        return None
    incidents.update(db, incident, closed_at=project.now(), resolution=resolution)
    repairs.outdate_proposal(db, name)
    announce(project, db, incident, "closed", f"{name} is well again", resolution)
    return incident


def announce(project: Project, db: Connection, incident: Incident, event: str, title: str, body: str) -> None:
    if not sources.state(db, incident.source).is_muted(project.now()):
        channels = project.config.channels(incident.source)
        outbox.add_once(db, incident, event, channels, at=project.now(), title=f"DataPro: {title}", body=body)


def mute(project: Project, name: str, period: timedelta | None) -> datetime | None:
    """Send no alert about the source for a time, or with None send them again. Its runs are still checked."""
    project.source(name)
    project.changed.add(name)  # without its lock, which a long run may hold
    until = project.now() + period if period else None
    with project.store.writing() as db:
        sources.update(db, name, muted_until=until)
    return until
