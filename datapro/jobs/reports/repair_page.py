"""The page of one repair or patch: what was found, why, and how to decide on it."""

from contextlib import suppress
from typing import Any

from datapro.documents import DocumentUnreadable
from datapro.jobs.reports import places
from datapro.jobs.reports.documents import KeptParts, ReportPage
from datapro.jobs.reports.history import History, Reviewed
from datapro.store import repairs, versions
from datapro.store.repairs import State, StoredRepair

_DOUBTFUL_FIRST = ("unsure", "not found", "repaired", "kept")
_FIELDS_SHOWN = 30  # each may have ten candidates


def repair_page(history: History, repair: StoredRepair, reviewed: Reviewed | None = None) -> ReportPage:
    if repair.state == State.PATCH:
        return _patch_page(history, repair)
    name, status, run = history.name, history.status, history.checked_run(repair.run_id)
    waits, is_newest = repair.state == State.PROPOSED, repair is history.repairs[0]
    is_in_use = repair.wrapper_version is not None and repair.wrapper_version == status.wrapper_version
    patches = (one for one in history.repairs if one.state == State.PATCH and one.run_id == repair.run_id)
    shown = {
        "repair": repair,
        "run": run and run.id,
        "is_external": not history.source.is_managed,
        "has_pages": history.source.has_pages,
        "is_in_use": is_in_use,
        "patch": next(patches, None),
        "steps": history.steps if is_newest and not waits and status.state == "failing" else [],
    }
    # What would be published follows the last run and the baseline.
    setting = (status.headline_run, status.baseline_version) if waits else None
    own = reviewed if reviewed and reviewed.attempt.repair.id == repair.id and not reviewed.attempt.based_on else None

    def values(parts: KeptParts) -> dict[str, Any]:
        from datapro.jobs.repair.proposal import exact_id, summarise_repair
        from datapro.jobs.reports.repair_proof import draw_pages, draw_rows

        with history.project.store.reading() as db:
            result, patch = repairs.result(db, repair.id), shown["patch"]
            made = versions.wrapper(db, name, repair.wrapper_version) if repair.wrapper_version else None
            diff = repairs.patch(db, patch.id).diff if isinstance(patch, StoredRepair) else ""
        named = exact_id(repair, result)
        fields = sorted(result.fields.items(), key=lambda field: _DOUBTFUL_FIRST.index(field[1].status))
        has_own = bool(own and own.attempt.pages)
        return shown | {
            "result": result,
            "id": named,
            "headline": summarise_repair(result),
            "fields": fields[:_FIELDS_SHOWN],
            "managed": made.managed_fields if made else [],
            "can_undo": bool(made and made.previous_version) or not history.source.is_managed,
            "diff": diff,
            "rows": parts.get(
                (named, repair.state, setting), lambda: draw_rows(history, repair, result, own), anew=has_own
            ),
            "pages": parts.get((named, repair.at), lambda: draw_pages(history, repair, result, own), anew=has_own),
        }

    facts = shown, _choices(history, repair), setting, history.zone
    title = f"Repair {repair.id}"
    return ReportPage(places.repair(name, repair.id), title, name, "repair", facts, values, is_due=bool(own))


def _patch_page(history: History, repair: StoredRepair) -> ReportPage:
    run = history.checked_run(repair.run_id)
    shown = {
        "repair": repair,
        "run": run and run.id,
        "is_due": repair == history.status.patch,
        "can_try": bool(history.source.command),
    }

    def values(_: KeptParts) -> dict[str, Any]:
        with history.project.store.reading() as db:
            return shown | {"patch": repairs.patch(db, repair.id)}

    path = places.repair(history.name, repair.id)
    return ReportPage(path, f"Repair {repair.id}", history.name, "patch", (shown, history.zone), values)


def _choices(history: History, repair: StoredRepair) -> str | None:
    """Another choice changes a proposal, and maybe not its summary."""
    if repair.state == State.PROPOSED:
        from datapro.jobs.repair.proposal import exact_id

        with suppress(DocumentUnreadable), history.project.store.reading() as db:
            return exact_id(repair, repairs.result(db, repair.id))
    return None
