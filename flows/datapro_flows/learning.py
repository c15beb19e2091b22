"""Learning a baseline as a flow."""

from prefect import flow, get_run_logger

from datapro.jobs.alerts import send_alerts
from datapro.jobs.learn import learn_source
from datapro.jobs.run.outputs import read_files
from datapro_flows import names
from datapro_flows.common import open_project
from datapro_flows.presence import present


@flow(name=names.LEARN, flow_run_name="learn-{source}", persist_result=False)
@present()
def learn(source: str, project: str = ".", files: list[str] | None = None) -> int:
    """Learn a new baseline from these good exports, or from what the source gives now. Returns its version."""
    opened, logger = open_project(project), get_run_logger()
    batches = read_files(opened.source(source), [opened.path(file) for file in files or ()])
    learned = learn_source(opened, source, batches)
    logger.info("%s: %s It is baseline %d.", source, learned.summary, learned.version)
    left_out = [f"{origin} is unlike the rest, and was left out." for origin in learned.left_out]
    for warning in (*left_out, *learned.notes, *send_alerts(opened, source)):
        logger.warning(warning)
    return learned.version
