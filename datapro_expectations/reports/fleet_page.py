"""The pages that list: every source of the fleet, and everything about one source."""

from collections import Counter
from collections.abc import Sequence

from datapro.jobs.status import SourceStatus
from datapro.sources.config.times import parse_zone
from datapro.sources.project import Project
from datapro_expectations.reports import places
from datapro_expectations.reports.documents import Block, ReportPage
from datapro_expectations.reports.folder import digest
from datapro_expectations.reports.history import History


def fleet_page(project: Project, fleet: Sequence[SourceStatus]) -> ReportPage:
    """`fleet` is worst first. Each line has a stamp, by which the next writer sees whose pages it can leave alone."""
    states, zone = Counter(status.state for status in fleet), parse_zone(project.config.timezone)
    stamps = {status.name: digest(status) for status in fleet}
    block = Block("fleet", fleet=fleet, stamps=stamps, states=states, now=project.now(), zone=zone)
    return ReportPage(places.FLEET, "Fleet", None, None, lambda: [block])


def source_page(history: History) -> ReportPage:
    settings = history.project.source(history.name)
    shown = {
        "status": history.status,
        "runs": history.runs,
        "repairs": history.repairs,
        "incidents": history.incidents,
        "has_urls": history.url_model is not None,
        "is_external": settings.is_external,
        "schedule": settings.schedule,
        "zone": history.zone,
    }
    return ReportPage(places.source(history.name), "Overview", history.name, shown, lambda: [Block("source", **shown)])
