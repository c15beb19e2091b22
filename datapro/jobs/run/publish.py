"""Publishing the rows of runs that passed."""

from datapro.errors import DataProError
from datapro.jobs.incidents import close_incident, open_incident
from datapro.sources.config.model import Source
from datapro.sources.config.publish import Publish
from datapro.sources.config.times import parse_zone
from datapro.sources.project import Project
from datapro.steps import StepEnding, run_step
from datapro.store import contents, runs
from datapro.store.database import StoreUnusable
from datapro.store.incidents import Trouble
from datapro.store.runs import Output, StoredRun
from datapro.wording import counted


class NotPublished(DataProError):
    """A run passed, and its target did not take it."""


def has_pending(project: Project, name: str) -> bool:
    with project.store.reading() as db:
        return bool(runs.with_output(db, name, Output.PENDING))


def publish_pending(project: Project, name: str) -> str | None:
    """Publish what has passed and is not yet out, oldest first. Returns what went wrong, if anything did.

    A run is marked only after it is out, and publishing it again changes nothing. So a crash loses no run, and a retry
    is safe. The caller holds the source's lock.
    """
    try:
        run_step(
            "publish",
            lambda: _publish_all(project, name),
            ending=lambda ending: ending,
            retry_if=lambda error: isinstance(error, NotPublished),
            is_idle=project.source(name).publish is None,
        )
    except NotPublished as error:
        with project.store.writing() as db:
            open_incident(project, db, name, Trouble.CANNOT_PUBLISH, str(error))
        return str(error)
    return None


def _publish_all(project: Project, name: str) -> StepEnding:
    source = project.source(name)
    if source.publish is None:
        return StepEnding("The source has no `publish:`.", "skipped")
    with project.store.reading() as db:
        pending = runs.with_output(db, name, Output.PENDING)
        good = [*pending, *runs.with_output(db, name, Output.PUBLISHED)]
    for run in pending:
        try:
            published = _publish(project, source, source.publish, run, [other for other in good if other.at > run.at])
        except StoreUnusable:
            raise
        except DataProError as error:
            raise NotPublished(f"Run {run.id} passed and is kept, but was not published. {error}") from error
        with project.store.writing() as db:
            runs.set_output(db, run.id, Output.PUBLISHED if published else Output.REPLACED)
            if run is pending[-1]:
                close_incident(project, db, name, f"Run {run.id} is published.", Trouble.CANNOT_PUBLISH)
    return StepEnding(f"Published {counted(len(pending), 'run')}.")


def _publish(project: Project, source: Source, target: Publish, run: StoredRun, newer: list[StoredRun]) -> bool:
    """False where a newer run has taken this one's place in every target."""
    from datapro.sources.writers import write_sql, write_table

    def file_of(one: StoredRun) -> str:
        day = one.at.astimezone(parse_zone(project.config.timezone))
        return (target.file or "").replace("{run}", str(one.id)).replace("{date}", f"{day:%Y-%m-%d}")

    file = None if file_of(run) in map(file_of, newer) else file_of(run)
    database = target.sql if not newer or source.mode == "incremental" else None
    if not (file or database):
        return False
    with project.store.reading() as db:
        records = contents.rows(db, run.id)
    if records is None:
        raise DataProError("Its rows are no longer in the store. Run the source again.")
    records = records.drop(columns="_page", errors="ignore")
    if file:
        write_table(records, project.path(file))
    if database:
        url, table = project.database_url(database), target.table or run.source
        if source.mode == "incremental":
            write_sql(records, url, table, mode="append", batch=("_run", run.id))
        else:
            write_sql(records, url, table, mode="replace")
    return True
