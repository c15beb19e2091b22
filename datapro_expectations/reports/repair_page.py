"""The page of one repair: what was found, why, and how to accept it."""

from collections.abc import Iterator
from contextlib import suppress

from datapro.documents import DocumentUnreadable
from datapro.store import repairs
from datapro.store.repairs import State, StoredRepair
from datapro_expectations.reports import places
from datapro_expectations.reports.documents import Block, ReportPage
from datapro_expectations.reports.history import History

_DOUBTFUL_FIRST = ("unsure", "not found", "repaired", "kept")


def repair_page(history: History, repair: StoredRepair) -> ReportPage:
    if repair.state == State.PATCH:
        return _patch_page(history, repair)
    name, run = history.name, history.checked_run(repair.run_id)
    is_external = history.project.source(name).is_external
    is_in_use = repair.wrapper_version is not None and repair.wrapper_version == history.status.wrapper_version

    def blocks() -> Iterator[Block]:
        with history.project.store.reading() as db:
            result = repairs.result(db, repair.id)
        fields = sorted(result.fields.items(), key=lambda named: _DOUBTFUL_FIRST.index(named[1].status))
        state = {"is_external": is_external, "is_in_use": is_in_use}
        yield Block("repair", repair=repair, result=result, fields=fields, run=run, zone=history.zone, **state)

    facts = repair, _picks(history, repair), run and run.id, is_external, is_in_use, history.zone
    return ReportPage(places.repair(name, repair.id), f"Repair {repair.id}", name, facts, blocks)


def _patch_page(history: History, repair: StoredRepair) -> ReportPage:
    run, incident = history.checked_run(repair.run_id), history.status.incident
    state = {
        "is_due": incident is not None and incident.id == repair.incident_id,
        "can_try": bool(history.project.source(history.name).command),
    }

    def blocks() -> Iterator[Block]:
        with history.project.store.reading() as db:
            patch = repairs.patch(db, repair.id)
        yield Block("patch", repair=repair, patch=patch, run=run, zone=history.zone, **state)

    facts = repair, run and run.id, state, history.zone
    return ReportPage(places.repair(history.name, repair.id), f"Repair {repair.id}", history.name, facts, blocks)


def _picks(history: History, repair: StoredRepair) -> list[int | None]:
    """Picking another candidate changes a proposal, and maybe not its summary."""
    if repair.state == State.PROPOSED:
        with suppress(DocumentUnreadable), history.project.store.reading() as db:
            return [field.rank for field in repairs.result(db, repair.id).fields.values()]
    return []
