"""Noticing the sources that have not run when due."""

from datapro.jobs.alerts import send_alerts
from datapro.jobs.heartbeat import send_heartbeat
from datapro.jobs.incidents import open_incident
from datapro.jobs.status import due_at, is_overdue
from datapro.sources.project import Project
from datapro.store.database import LockTaken
from datapro.store.incidents import Trouble


def watch_fleet(project: Project) -> tuple[list[str], list[str]]:
    """Open incidents for overdue sources, and send the alerts and the heartbeat. Gives those sources and faults."""
    with project.store.reading() as db:
        late = [name for name in project.config.sources if is_overdue(project, name, due_at(project, db, name))]
    overdue = [name for name in late if _open_if_overdue(project, name)]
    faults = [fault for name in project.config.sources for fault in send_alerts(project, name)]
    return overdue, faults + send_heartbeat(project)


def _open_if_overdue(project: Project, name: str) -> bool:
    try:
        with project.bare_lock(name, wait=False), project.store.writing() as db:
            due = due_at(project, db, name)
            if due is None or not is_overdue(project, name, due):
                return False
            summary = f"A run was due at {due:%Y-%m-%d %H:%M} UTC. Check that the scheduler and the scraper run."
            open_incident(project, db, name, Trouble.OVERDUE, summary)
    except LockTaken:  # it is running now, and its own timeout bounds that
        return False
    return True
