"""The page of everything about one source."""

from datetime import datetime

from datapro.jobs.reports import places
from datapro.jobs.reports.documents import ReportPage
from datapro.jobs.reports.history import History
from datapro.jobs.reports.pictures import rows_trend
from datapro.jobs.reports.wording import when

_RUNS_SHOWN = 500  # an older one is reached from the run after it


def source_page(history: History) -> ReportPage:
    shown = {
        "status": history.status,
        "steps": history.steps,
        "runs": history.runs[:_RUNS_SHOWN],
        "replacements": history.replacements,
        "repairs": history.repairs,
        "incidents": [(incident, history.first_run_of(incident)) for incident in history.incidents],
        "wrappers": history.wrappers,
        "has_urls": history.url_model is not None,
        "is_external": not history.source.is_managed,
        "schedule": history.source.schedule,
        "grace": history.source.grace,
        "zone": history.zone,
    }
    trend = rows_trend(history.status.history[::-1])
    return ReportPage(
        places.source(history.name), "Overview", history.name, "source", shown, lambda _: shown | {"trend": trend}
    )


def stale_at(history: History) -> datetime | None:
    """From when on a page that shows no later run is older than the schedule allows."""
    return history.status.due_at and history.status.due_at + history.source.grace


def freshness(history: History) -> str:
    """A style sheet that each of the source's pages reads this from, so that a run need not rewrite them all."""
    limit, due = stale_at(history), history.status.due_at
    if limit is None or due is None:
        return ""
    return f':root {{ --stale-at: "{limit.timestamp():.0f}"; --due: "{when(due, history.zone)}"; }}\n'
