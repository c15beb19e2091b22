"""Learning a source's URL classes as a flow."""

from prefect import flow, get_run_logger

from datapro.jobs.crawl.learn import learn_model
from datapro.secrets import redact
from datapro_expectations.checkpoints import GX_LOCK
from datapro_expectations.reports import write_url_page
from datapro_flows import names
from datapro_flows.common import open_project, tolerating
from datapro_flows.presence import present


@flow(name=names.URLS, flow_run_name="urls-{source}", persist_result=False)
@present(one_at_a_time=True)
def learn_urls(source: str, project: str = ".") -> list[str]:
    """Crawl a source's hubs, store the classes of their links, and update Data Docs. Returns the prototypes."""
    opened, logger = open_project(project), get_run_logger()
    learned = learn_model(opened, source)
    logger.info("%s: %s", source, learned.summary)
    warnings = list(learned.notes)
    with GX_LOCK:
        tolerating(warnings, "Updating Data Docs", lambda: write_url_page(opened, source))
    for warning in warnings:
        logger.warning(redact(warning))
    return list(learned.model.prototypes)
