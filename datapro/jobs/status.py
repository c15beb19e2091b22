"""Where each source stands."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from datapro.errors import DataProError
from datapro.sources.config.times import Schedule
from datapro.sources.project import Project
from datapro.store import held_rows, incidents, repairs, runs, sources, versions, whole_sources
from datapro.store.incidents import Incident, Trouble
from datapro.store.repairs import StoredRepair
from datapro.store.runs import Kind, StoredRun
from datapro.store.versions import Standing

STATES = (
    "failing",
    "cannot check",
    "cannot publish",
    "overdue",
    "not learned",
    "inconclusive",
    "not run",
    "ok",
)  # worst first
_STATE_AFTER = {"pass": "ok", "fail": "failing", "inconclusive": "inconclusive", "error": "cannot check"}
HISTORY = 20  # runs that fit on one line of a terminal


@dataclass(frozen=True)
class SourceStatus:
    name: str
    state: str  # one of STATES
    history: list[StoredRun]  # newest first, of the runs that were checked
    incident: Incident | None
    proposal: StoredRepair | None
    patch: StoredRepair | None  # the newest of the open incident
    baseline_version: int | None
    wrapper_version: int | None
    due_at: datetime | None
    muted_until: datetime | None
    held_rows: int
    headline: str  # what the state rests on, in a sentence or two
    headline_run: int | None  # the checked run that this tells of
    fault: str | None = None  # why its baseline or wrapper file cannot be read

    @property
    def last_run(self) -> StoredRun | None:
        return self.history[0] if self.history else None


@dataclass(frozen=True)
class StrayHistory:
    """Of a source that is no longer in datapro.yaml."""

    name: str
    runs: int
    last_run_at: datetime | None


def stray_histories(project: Project) -> list[StrayHistory]:
    with project.store.reading() as db:
        left = {name: runs.recent(db, name) for name in sorted(whole_sources.names(db) - set(project.config.sources))}
    return [StrayHistory(name, len(history), history[0].at if history else None) for name, history in left.items()]


def fleet_status(project: Project, names: list[str] | None = None) -> list[SourceStatus]:
    """Worst first, then by name."""
    faults = {name: fault_in_files(project, name) for name in names or project.config.sources}
    with project.store.reading() as db:
        fleet = [source_status(project, db, name, fault) for name, fault in faults.items()]
    return sorted(fleet, key=lambda status: (STATES.index(status.state), status.name))


def fault_in_files(project: Project, name: str) -> str | None:
    try:
        project.catch_up(name)
    except DataProError as error:
        return str(error)
    return None


def due_at(project: Project, db: Connection, name: str) -> datetime | None:
    """When the source's next run is, or was, due."""
    schedule = project.source(name).schedule
    last = runs.latest(db, name, Kind.RUN, Kind.CHECK, Kind.LEARN) if schedule else None
    return Schedule.parse(schedule).next_after(last.at, project.config.timezone) if schedule and last else None


def is_overdue(project: Project, name: str, due: datetime | None) -> bool:
    return due is not None and project.now() > due + project.source(name).grace


def source_status(project: Project, db: Connection, name: str, fault: str | None = None) -> SourceStatus:
    due = due_at(project, db, name)
    stored, incident = sources.state(db, name), incidents.current(db, name)
    recent = runs.recent(db, name, HISTORY)
    history = [run for run in recent if run.was_checked]
    state, headline, told = _by_runs(recent, versions.standing(db, name, stored), incident)
    if fault:
        state, headline, told = "cannot check", fault, None
    elif incident:
        state = "failing" if incident.kind == Trouble.BAD_DATA else incident.kind
    elif stored.baseline_version is None:
        state, headline = "not learned", "It has no baseline yet."
    elif state not in ("failing", "cannot check") and is_overdue(project, name, due):
        state = "overdue"
    return SourceStatus(
        name=name,
        state=state,
        history=history,
        incident=incident,
        proposal=repairs.proposal(db, name),
        patch=next(iter(repairs.since_last_pass(db, name, patches=True)), None) if incident else None,
        baseline_version=stored.baseline_version,
        wrapper_version=stored.wrapper_version,
        due_at=due,
        muted_until=stored.muted_until if stored.is_muted(project.now()) else None,
        held_rows=held_rows.count_waiting(db, name),
        headline=headline,
        headline_run=told,
        fault=fault,
    )


def _stands(run: StoredRun, standing: Standing) -> bool:
    """What was made with a baseline or wrapper that was since rolled back does not."""
    return run.baseline_version in (None, *standing.baselines) and run.wrapper_version in (None, *standing.wrappers)


def _by_runs(recent: list[StoredRun], standing: Standing, incident: Incident | None) -> tuple[str, str, int | None]:
    """The state, its headline and that one's run."""
    made = [run for run in recent if run.kind != Kind.RELEASE]
    last = next((run for run in made if run.was_checked), None)
    if incident and last and last.incident_id == incident.id and not _stands(last, standing):
        undone = "baseline" if last.wrapper_version in (None, *standing.wrappers) else "wrapper"
        return _STATE_AFTER[last.status], f"{last.summary} Its {undone} was then rolled back.", last.id
    # No rollback brings back an outage.
    valid = [run for run in made if _stands(run, standing) and (run.status != "error" or run is last)]
    checked = next((run for run in valid if run.was_checked), None)
    if valid and valid[0].kind == Kind.LEARN and valid[0].replaces:
        return "ok", valid[0].summary, next((run.id for run in made if run.id == valid[0].replaces), None)
    if checked is None:
        return "not run", f"No run has been checked {'since the rollback' if valid != made else 'yet'}.", None
    if checked.status != "pass":
        if checked is not valid[0] or checked.baseline_version not in (None, *standing.baselines[:1]):
            return "not run", f"No run has been checked with baseline {max(standing.baselines, default=0)} yet.", None
        if checked.wrapper_version not in (None, *standing.wrappers[:1]):
            return "not run", f"Wrapper {standing.wrappers[0]} has not made a run yet.", None
    is_back = checked is not last or valid[0] is not made[0]
    lead = f"After the rollback, run {checked.id} stands again. " * is_back
    return _STATE_AFTER[checked.status], lead + checked.summary, checked.id
