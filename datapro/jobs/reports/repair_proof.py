"""What a person decides on a repair by: its rows beside the last good ones, and the pages before and after."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd
from markupsafe import Markup

from datapro.errors import DataProError
from datapro.jobs.examples import pair_with_pages
from datapro.jobs.repair.find import Attempt
from datapro.jobs.repair.preview import RepairPreview, compared_with, preview_repair
from datapro.jobs.reports.history import History, Reviewed
from datapro.jobs.reports.outlines import Outlined, outlined
from datapro.jobs.reports.view import render
from datapro.maintenance.result import RepairResult
from datapro.pages.page import Page
from datapro.store import contents, versions
from datapro.store.repairs import State, StoredRepair
from datapro.store.runs import Kind, StoredRun
from datapro.verification.diff import Diff
from datapro.verification.table.table import ADDRESS
from datapro.wrappers.induction.induce import induce_levels
from datapro.wrappers.wrapper import Wrapper

_CHANGED, _OTHERS = 12, 3  # rows shown; a mistake shows in the changed ones
_COLUMNS = 8
_TRIED_PAGES = 5  # for one on which the rules find something


def draw_rows(history: History, repair: StoredRepair, result: RepairResult, own: Reviewed | None) -> dict[str, Markup]:
    """Under "refusal", why the held run would not be published."""
    preview = own.preview if own and repair.state == State.PROPOSED else None
    with suppress(DataProError):  # the page then says that it has no rows
        preview = preview or _preview(history, repair, result)
    if preview is None:
        return {}
    diff = preview.diff.most_changed_first()
    mended = [name.partition(".")[0] for name, field in result.fields.items() if field.status != "kept"]
    names = list(filter(diff.new.has, dict.fromkeys([*diff.key, *diff.changes_by_field(), *mended, *diff.new.columns])))
    given = {
        "preview": preview,
        "is_applied": repair.state != State.PROPOSED,
        "header": names[:_COLUMNS],
        "lines": list(_lines(diff, names[:_COLUMNS])),
        "proof": {
            name: diff.changes_by_field().get(name, 0) for name in names if name in mended and name in diff.fields
        },
        "known": diff.unchanged + len(diff.after) if diff.key else 0,
        "zone": history.zone,
    }
    has_failed = preview.verdict is not None and preview.verdict.status == "fail"
    refusal = render("refusal", {"verdict": preview.verdict}) if has_failed else Markup()
    return {"rows": render("preview", given), "refusal": refusal}


def _preview(history: History, repair: StoredRepair, result: RepairResult) -> RepairPreview | None:
    if repair.state == State.PROPOSED:
        return preview_repair(history.project, Attempt(repair, result), may_fetch=False)
    recoveries = (run for run in history.checked if run.kind == Kind.RECOVERY and run.id in history.with_rows)
    run = next((run for run in recoveries if run.wrapper_version == repair.wrapper_version), None)
    if run is None or repair.state != State.APPLIED:
        return None
    with history.project.store.reading() as db:
        records = contents.rows(db, run.id)
    good = history.good_before(history.checked_run(repair.run_id) or run)
    diff = compared_with(history.project, history.name, good, pd.DataFrame() if records is None else records)
    return RepairPreview(diff, good, run, history.verdict(run))


def _lines(diff: Diff, header: Sequence[str]) -> Iterator[tuple[str, dict[str, str], Mapping[str, Any]]]:
    """Each row's kind, its cells, and the old ones of those that changed."""
    shown = [*header, ADDRESS]
    changed = zip(diff.changed_items(_CHANGED), diff.new.records(diff.after[:_CHANGED], shown), strict=True)
    yield from (("changed", row, {name: old for name, (old, _) in item.fields.items()}) for item, row in changed)
    for kind, positions in (("same", diff.same), ("new", diff.added)):
        yield from ((kind, row, {}) for row in diff.new.records(positions[:_OTHERS], shown))


def draw_pages(history: History, repair: StoredRepair, result: RepairResult, own: Reviewed | None) -> dict[str, Markup]:
    failed = history.checked_run(repair.run_id)
    with history.project.store.reading() as db:
        new = list(own.attempt.pages) if own else []
        new = new or (contents.pages(db, failed.id) if failed else [])
        new_details = list(contents.details(db, failed.id).values()) if failed and result.link else []
        before = (run for run in history.runs if run.status == "pass" and (failed is None or run.order < failed.order))
        good = next((run for run in before if contents.has_pages(db, run.id)), None) if new else None
        old, old_details = (
            (contents.pages(db, good.id), list(contents.details(db, good.id).values())) if good else ([], [])
        )
    rules = _old_wrapper(history, good, old) if good else None
    pairs = [_pair(rules, old, result.proposal, new, is_detail=False)]
    pairs += [_pair(rules, old_details, result.proposal, new_details, is_detail=True)] if new_details else []
    if not any(after for _, after in pairs):
        return {}
    return {"pages": render("outlines", {"pairs": pairs})}


def _old_wrapper(history: History, good: StoredRun, pages: Sequence[Page]) -> Wrapper | None:
    """For a scraper of the user's own, rules that give its rows."""
    with history.project.store.reading() as db:
        used = versions.wrapper(db, history.name, good.wrapper_version) if good.wrapper_version else None
        records = None if used else contents.rows(db, good.id)
    if used or records is None:
        return used.wrapper if used else None
    with suppress(DataProError):
        return induce_levels(pair_with_pages(records, pages)[:2], lenient=True)[0]
    return None


def _pair(
    old_rules: Wrapper | None, old: Sequence[Page], new_rules: Wrapper, new: Sequence[Page], *, is_detail: bool
) -> tuple[Outlined | None, Outlined | None]:
    """The same address on both sides, where there is one."""
    shared = {page.url for page in old}.intersection(page.url for page in new)

    def best(rules: Wrapper | None, pages: Sequence[Page]) -> Outlined | None:
        tried = sorted(pages, key=lambda page: (page.url not in shared, page.url or ""))[:_TRIED_PAGES]
        drawn = (outlined(page, rules, is_detail=is_detail) for page in tried) if rules else ()
        return next(filter(None, drawn), None)

    return best(old_rules, old), best(new_rules, new)
