"""The check as one step of a user's own flow."""

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.utilities.annotations import quote

from datapro.jobs.batches import Batch, frame
from datapro.jobs.run.run import check_batch
from datapro.records import Records
from datapro_flows import pages
from datapro_flows.common import open_project
from datapro_flows.outcomes import SourceReport, failure_of
from datapro_flows.tasks import steps_as_tasks
from datapro_flows.verification import announce


def check_records(records: Records, source: str, project: str = ".") -> SourceReport:
    """Check records against a source's baseline, as a task. Bad data fails the task, and raises a DataProError."""
    return _check(quote(records), source, project)


# Quoted, because Prefect would otherwise search every cell of the records for futures.
@task(name="check_records", task_run_name="check-{source}", cache_policy=NO_CACHE, persist_result=False)
def _check(records: Records, source: str, project: str) -> SourceReport:
    opened = open_project(project)
    with steps_as_tasks(source):
        report = announce(opened, check_batch(opened, source, Batch(frame(records), origin="a Prefect flow")))
    pages.write_fleet_page(opened, [], source)
    if failure := failure_of([report]):
        raise failure[1]  # a failed state alone would let the caller's flow go on
    return report
