"""Repairing a wrapper that follows a link or has nested rows: one level after another, each as a flat one is."""

import copy
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import replace

from datapro.maintenance.level_cases import GoodRun, LevelCase, Parent
from datapro.maintenance.prove import usual_change
from datapro.maintenance.rank.known_items import MOSTLY
from datapro.maintenance.result import SAFE, FieldRepair, RepairResult, Status
from datapro.pages.diagnosis import LAYOUT_CHANGED, UNCHANGED, Diagnosis
from datapro.pages.page import Page
from datapro.records import cell_objects, cell_text
from datapro.sampling import spread
from datapro.verification.baseline.items import FEWEST_ITEMS
from datapro.wrappers.levels import DETAIL, TOP, Level
from datapro.wrappers.wrapper import Wrapper

Solve = Callable[[LevelCase], RepairResult]
OpenLinks = Callable[[Sequence[str]], Mapping[str, Page]]

PROVED_PAGES = 200  # parsed pages take much memory, and a repair holds them all at once
_TRIED_GUESSES = 20  # links that are followed when their rule is only a guess


def repair_levels(good: GoodRun, pages: Sequence[Page], solve: Solve, open_links: OpenLinks) -> RepairResult:
    """The first level gives today's rows, and those give the pages of the other levels."""
    top = _repaired(good, TOP, [Parent(page, None) for page in pages], solve)
    rows = list(good.rows_on(pages, top.proposal))
    olds, link = good.known([record for record, _ in rows]), good.wrapper.link or ""
    inside = [Parent(page, old) for (_, page), old in zip(rows, olds, strict=True) if page]
    by_link = {cell: old for (row, _), old in zip(rows, olds, strict=True) if isinstance(cell := row.get(link), str)}
    is_sure = link in top.fields and top.fields[link].status in SAFE
    opened = open_links(spread(list(by_link), PROVED_PAGES if is_sure else _TRIED_GUESSES))
    behind = [Parent(copy.copy(page), by_link[one]) for one, page in opened.items()]
    results = {
        level: _repaired(good, level, behind if level.is_detail else spread(inside, PROVED_PAGES), solve)
        for level in good.wrapper.levels
        if level != TOP
    }
    results = {TOP: top, **results}
    return RepairResult.of_levels(results | _moved_to_details(good, results, behind, solve), good.wrapper.link)


def _moved_to_details(
    good: GoodRun, results: Mapping[Level, RepairResult], behind: Sequence[Parent], solve: Solve
) -> dict[Level, RepairResult]:
    """Both levels anew, where the detail pages are sure to hold a field that a slimmer list has dropped."""
    old, top = good.wrapper.at(TOP), results[TOP]
    lost = [name for name in old.fields if name not in (*top.wrapper.fields, good.wrapper.link)]
    if not (lost and behind) or (case := good.case(DETAIL, behind, lost)) is None:
        return {}
    wider, sure = solve(case), results[DETAIL].wrapper.fields if DETAIL in results else ()
    found = [name for name in lost if name in wider.wrapper.fields]
    if not found or not set(sure) <= set(wider.wrapper.fields):
        return {}
    fields = dict(wider.fields)
    for name in found:
        reasons = dict.fromkeys(("It is now read from the detail page.", *fields[name].reasons))
        fields[name] = replace(fields[name], old_rule=old.describe(name), reasons=tuple(reasons))
    return {TOP: _without(top, found), DETAIL: _without(replace(wider, fields=fields), set(lost).difference(found))}


def _without(result: RepairResult, names: Container[str]) -> RepairResult:
    fields = {name: field for name, field in result.fields.items() if name not in names}
    return replace(result, fields=fields, candidates={name: result.candidates.get(name, ()) for name in fields})


def _repaired(good: GoodRun, level: Level, parents: Sequence[Parent], solve: Solve) -> RepairResult:
    old = good.wrapper.at(level)
    if not parents:
        why = f"No page was reached through {good.wrapper.link}" if level.is_detail else "No row was found to hold it"
        return _unsearched(old, "unsure", Diagnosis(LAYOUT_CHANGED, f"{why}, so the old rule could not be tried."))
    if (case := good.case(level, parents)) is None:
        return _unsearched(old, "kept", Diagnosis(UNCHANGED, "It has no good values, so its rule is left as it is."))
    result = solve(case)
    return _proved_on_parents(result, good, level.nested, parents) if level.nested else result


def _unsearched(old: Wrapper, status: Status, why: Diagnosis) -> RepairResult:
    rules = {name: old.describe(name) for name in old.fields}
    fields = {name: FieldRepair(status, 0.0, (why.reason,), rule, rule) for name, rule in rules.items()}
    *others, last = old.templates
    return RepairResult(why, fields, dict.fromkeys(fields, ()), old.describe_rows(), last, None, tuple(others))


def _proved_on_parents(result: RepairResult, good: GoodRun, name: str, parents: Sequence[Parent]) -> RepairResult:
    """Nested rows seldom have a key. But a known item should have those that it had, and no others."""
    pairs = [
        (cell_objects(parent.old.get(name)), result.proposal.extract(copy.copy(parent.page)))
        for parent in parents
        if parent.old is not None
    ]
    pairs = [(old, new) for old, new in pairs if old or new]
    least = min(MOSTLY, 1 - 2 * (usual_change(good.profile, name) or 0.0))
    fields = dict(result.fields)
    for inner, field in result.fields.items() if pairs else ():
        columns = [[[cell_text(row.get(inner)) for row in rows] for rows in pair] for pair in pairs]
        same = [tuple(old) for old, new in columns if old == new]
        said = f"{len(same):,} of {len(pairs):,} known items keep these values in their {name}."
        reasons = (said, *(reason for reason in field.reasons if not reason.endswith(f" in their {name}.")))
        if field.status == "repaired" and len(same) < least * len(pairs):
            fields[inner] = replace(field, status="unsure", reasons=reasons)
        elif field.status == "unsure" and len(same) == len(pairs) >= FEWEST_ITEMS and len(set(same)) > 1:
            fields[inner] = replace(field, status="repaired", reasons=(said,))
        elif field.status in ("repaired", "unsure"):
            fields[inner] = replace(field, reasons=(*reasons[1:], said))
    return replace(result, fields=fields)
