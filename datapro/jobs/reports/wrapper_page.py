"""The page of one version of a wrapper."""

from typing import Any

from datapro.jobs.reports import places
from datapro.jobs.reports.documents import KeptParts, ReportPage
from datapro.jobs.reports.history import History
from datapro.store import versions


def wrapper_page(history: History, version: int) -> ReportPage:
    with history.project.store.reading() as db:
        stored = versions.wrapper(db, history.name, version)
    shown = {
        "version": version,
        "is_in_use": version == history.status.wrapper_version,
        "is_external": not history.source.is_managed,
        "others": [other for other in history.wrappers if other != version],
        "repair": next((one.id for one in history.repairs if one.wrapper_version == version), None),
    }

    def values(_: KeptParts) -> dict[str, Any]:
        return shown | {"stored": stored, "wrapper": stored.wrapper if stored else None}

    facts = shown, stored and (stored.created_at, stored.on_trial), history.zone
    return ReportPage(
        places.wrapper(history.name, version), f"Wrapper {version}", history.name, "wrapper", facts, values
    )
