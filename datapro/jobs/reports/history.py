"""What the store holds of one source, read at one moment so that its pages agree with each other."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from datapro.documents import DocumentUnreadable
from datapro.jobs.next_steps import NextStep, next_steps
from datapro.jobs.status import SourceStatus, fault_in_files, source_status
from datapro.sources.config.model import Source
from datapro.sources.config.times import parse_zone
from datapro.sources.project import Project
from datapro.store import contents, incidents, repairs, runs, sources, versions
from datapro.store.incidents import Incident
from datapro.store.repairs import StoredRepair
from datapro.store.runs import StoredRun
from datapro.verification.profile import Profile
from datapro.verification.verdict import Verdict

if TYPE_CHECKING:
    from datapro.jobs.repair.find import Attempt
    from datapro.jobs.repair.preview import RepairPreview

INCIDENTS_SHOWN = 10


class Reviewed(NamedTuple):
    """A repair that a command has just shown. The store does not have pages that the user named."""

    attempt: "Attempt"
    preview: "RepairPreview | None"


@dataclass(frozen=True)
class History:
    """Lists are newest first. The URL model is as stored."""

    project: Project
    status: SourceStatus
    runs: list[StoredRun]
    repairs: list[StoredRepair]
    incidents: list[Incident]
    url_model: object
    with_rows: set[int]  # the runs whose rows are kept
    standing: versions.Standing
    _verdicts: dict[int, Verdict | None] = field(default_factory=dict)
    _profiles: dict[int | None, Profile | None] = field(default_factory=dict)

    @classmethod
    def read(cls, project: Project, name: str) -> "History":
        fault = fault_in_files(project, name)
        with project.store.reading() as db:
            status = source_status(project, db, name, fault)
            past = runs.recent(db, name), repairs.recent(db, name), incidents.recent(db, name, INCIDENTS_SHOWN)
            state, with_rows = sources.state(db, name), contents.with_rows(db, name)
            return cls(project, status, *past, state.url_model, with_rows, versions.standing(db, name, state))

    @property
    def name(self) -> str:
        return self.status.name

    @property
    def source(self) -> Source:
        return self.project.source(self.name)

    @property
    def zone(self) -> tzinfo:
        return parse_zone(self.project.config.timezone)

    @cached_property
    def checked(self) -> list[StoredRun]:
        """The runs that have a page. Those that were learned from have the baseline's."""
        return [run for run in self.runs if run.was_checked]

    @cached_property
    def wrappers(self) -> list[int]:
        """The versions that have a page."""
        users: list[StoredRun | StoredRepair | SourceStatus] = [*self.checked, *self.repairs, self.status]
        return sorted({one.wrapper_version for one in users if one.wrapper_version}, reverse=True)

    @cached_property
    def replacements(self) -> dict[int | None, StoredRun]:
        """By the id of a held run, what took its place. An acceptance that was rolled back did not."""
        accepted = self.standing.baselines
        later = (run for run in reversed(self.runs) if run.was_checked or run.baseline_version in accepted)
        return {run.replaces: run for run in later if run.replaces}

    @cached_property
    def steps(self) -> list[NextStep]:
        with suppress(DocumentUnreadable):  # the run's own page says so
            return next_steps(self.project, self.status)
        return []

    def checked_run(self, run_id: int | None) -> StoredRun | None:
        return next((run for run in self.checked if run.id == run_id), None) if run_id else None

    def first_run_of(self, incident: Incident) -> StoredRun | None:
        return min((run for run in self.checked if run.incident_id == incident.id), key=_by_id, default=None)

    def verdict(self, run: StoredRun) -> Verdict | None:
        if run.id not in self._verdicts:
            with self.project.store.reading() as db:
                self._verdicts[run.id] = runs.verdict(db, run.id)
        return self._verdicts[run.id]

    def profile(self, version: int | None) -> Profile | None:
        if version not in self._profiles:
            with self.project.store.reading() as db:
                baseline = versions.baseline(db, self.name, version)
            self._profiles[version] = baseline.profile if baseline else None
        return self._profiles[version]

    def good_before(self, run: StoredRun | None) -> StoredRun | None:
        """The last good run before this one whose rows are kept."""
        earlier = (one for one in self.runs if run is None or one.order < run.order)
        good = (one for one in earlier if one.status == "pass" and one.holds_a_whole_run)
        return next((one for one in good if one.id in self.with_rows), None)


def _by_id(run: StoredRun) -> int:
    return run.id
