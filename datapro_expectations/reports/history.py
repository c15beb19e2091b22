"""What the store holds of one source, read at one moment so that its pages agree with each other."""

from dataclasses import dataclass
from datetime import tzinfo

from datapro.jobs.status import SourceStatus, source_status
from datapro.sources.config.times import parse_zone
from datapro.sources.project import Project
from datapro.store import incidents, repairs, runs, sources
from datapro.store.incidents import Incident
from datapro.store.repairs import StoredRepair
from datapro.store.runs import StoredRun

INCIDENTS_SHOWN = 10


@dataclass(frozen=True)
class History:
    """Lists are newest first. The URL model is as stored."""

    project: Project
    status: SourceStatus
    runs: list[StoredRun]
    repairs: list[StoredRepair]
    incidents: list[Incident]
    url_model: object

    @classmethod
    def read(cls, project: Project, name: str) -> "History":
        with project.store.reading() as db:
            status = source_status(project, db, name)
            past = runs.recent(db, name), repairs.recent(db, name), incidents.recent(db, name, INCIDENTS_SHOWN)
            return cls(project, status, *past, sources.state(db, name).url_model)

    @property
    def name(self) -> str:
        return self.status.name

    @property
    def zone(self) -> tzinfo:
        return parse_zone(self.project.config.timezone)

    @property
    def checked(self) -> list[StoredRun]:
        """The runs that have a page. Those that were learned from have the baseline's."""
        return [run for run in self.runs if run.was_checked]

    def checked_run(self, run_id: int | None) -> StoredRun | None:
        return next((run for run in self.runs if run.id == run_id and run.was_checked), None)
