"""`repair`: the seven steps of maintenance, from diagnosis to proof."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from datapro.errors import DataProError
from datapro.maintenance.choices import Choices
from datapro.maintenance.decide import Case, Conclusion, decide
from datapro.maintenance.level_cases import GoodRun, LevelCase
from datapro.maintenance.levels import OpenLinks, repair_levels
from datapro.maintenance.prove import passes
from datapro.maintenance.rank.model import fitted_weights
from datapro.maintenance.rank.rank import rank
from datapro.maintenance.result import SAFE, FieldRepair, RepairResult
from datapro.maintenance.scan.clusters import Layout
from datapro.maintenance.scan.old_rules import OldRules, read_old_rules
from datapro.maintenance.search import MAX_PAGES, Search
from datapro.maintenance.second_search import items_to_search_from, merit
from datapro.maintenance.steer import Steering, steer
from datapro.pages.diagnosis import LAYOUT_CHANGED, Diagnosis, commonest, diagnose_page
from datapro.pages.page import Page
from datapro.steps import StepEnding, run_step
from datapro.verification.profile import Profile
from datapro.wording import counted, suggest
from datapro.wrappers.extract import is_blank
from datapro.wrappers.induction.examples import Examples, example_pairs, read_examples
from datapro.wrappers.induction.induce import chain
from datapro.wrappers.induction.locations import Unit
from datapro.wrappers.induction.views import forgetting
from datapro.wrappers.template import Template
from datapro.wrappers.wrapper import Wrapper

_USUALLY_FILLED = 0.9  # a page that lacks a field which is filled this often is of another design


class RepairImpossible(DataProError):
    """`repair` was given nothing to work on."""


@dataclass(frozen=True)
class _Task:
    profile: Profile
    examples: Examples
    wanted: Sequence[str]


def repair(
    profile: Profile,
    new_pages: Iterable[Page],
    *,
    examples: Iterable[tuple[Page, Any]] = (),
    wrapper: Wrapper | None = None,
    fields: Iterable[str] | None = None,
    rules: Mapping[str, Any] | None = None,
    values: Mapping[str, Any] | None = None,
    details: Mapping[str, Page] | None = None,
) -> RepairResult:
    """Find a profile's fields on new pages, and write rules for them. Nothing that is passed in is changed.

    `examples` are old pages with their good records, and `wrapper` the rules in use; each makes the search surer, and
    rules that still work are kept. `fields` limits the result to some fields. The profile may be another site's.

    `rules` gives a field a selector of your own, and `values` its value in one item of the new pages, or a mapping
    from items to their values. One that is invalid, matches nothing or fails the proof is an error.

    For a wrapper that follows a link, `details` has the new detail pages by their address.
    """
    pages = _checked_pages(new_pages)
    names = _checked_fields(profile, fields)
    if wrapper is not None and not isinstance(wrapper, Wrapper):
        raise RepairImpossible(f"wrapper= takes a Wrapper, not {type(wrapper).__name__}. Use Wrapper(rules).")
    steering = Steering.of_arguments(rules or {}, values or {})
    if wrapper is not None and not wrapper.is_flat:
        pairs, at_hand = example_pairs(examples), details or {}
        rows = max([row for _, some in pairs for row in some], profile.sample_rows, key=len)
        return repair_with_levels(
            GoodRun(profile, wrapper, rows, pairs, {}),
            pages,
            lambda links: {link: at_hand[link] for link in links if link in at_hand},
            set(profile.fields).difference(names),
            Choices(steering),
        )
    known = read_examples(examples)
    with forgetting([*pages, *known.pages]):
        diagnoses = run_step("diagnose", lambda: [diagnose_page(page) for page in pages], ending=_diagnosed)
        if diagnosis := commonest(diagnoses):
            return _refusal(diagnosis, names, wrapper)
        usable = [page for page, diagnosis in zip(pages, diagnoses, strict=True) if diagnosis is None]
        result = _repair_designs(_Task(profile, known, names), usable, wrapper)
    added = FieldRepair("not found", 0.0, ("Not searched for: it is on no old page, so the scraper adds it.",))
    result = replace(
        result,
        fields={name: result.fields.get(name, added) for name in names},
        candidates={name: result.candidates.get(name, ()) for name in names},
        old_is_inferred=not (wrapper and wrapper.fields) and any(one.old_rule for one in result.fields.values()),
    )
    if fields is None and wrapper is not None:
        result = _with_unprofiled(result, wrapper)
    return steer(result, steering, profile, usable, known, wrapper) if steering.fields else result


def repair_with_levels(
    good: GoodRun, pages: Sequence[Page], open_links: OpenLinks, unwanted: Container[str], choices: Choices
) -> RepairResult:
    """`repair`, for a wrapper that is not flat. A field that is `unwanted` is left out, unless it has a rule."""

    def solve(case: LevelCase) -> RepairResult:
        level, profile, old = case.level, case.profile, case.wrapper
        filled = [name for name, column in profile.columns.items() if column.values]
        sought = [name for name in filled if name in old.fields or level.called(name) not in unwanted]
        own = choices.at(level, sought)
        found = own.earlier or repair(profile, case.pages, examples=case.examples, wrapper=old, fields=sought)
        return own.put_in(_with_unprofiled(found, old), profile, case.pages, case.examples, old)

    result = repair_levels(good, pages, solve, open_links)
    result.pick(choices.picks)  # which refuses a pick that no level took
    return choices.steering.checked(result)


def holds_rows(profile: Profile, pages: Iterable[Page], elsewhere: Container[str] = ()) -> bool:
    """Whether pages from which nothing was extracted still hold most of the fields that are not `elsewhere`.

    If so the scraper is broken; if not, the day was quiet.
    """
    usable = [page for page in pages if diagnose_page(page) is None]
    fields = [name for name in profile.fields if name not in elsewhere]
    if not usable or not any(profile.columns[name].values for name in fields):
        return False
    with forgetting(usable):
        examples = read_examples(())
        result = _repair_once(_Task(profile, examples, fields), usable, read_old_rules(examples, None))
    return 2 * sum(field.confidence >= 0.5 for field in result.fields.values()) > len(result.fields)


def _checked_pages(new_pages: Iterable[Page]) -> list[Page]:
    pages = [new_pages] if isinstance(new_pages, Page | str | bytes) else list(new_pages)
    if not pages:
        raise RepairImpossible("There are no pages to search. Give at least one page of the new design.")
    for page in pages:
        if not isinstance(page, Page):
            raise RepairImpossible(f"Expected pages, not {type(page).__name__}. Wrap each: datapro.Page(source).")
    return pages  # type: ignore[return-value, unused-ignore]


def _checked_fields(profile: Profile, fields: Iterable[str] | None) -> list[str]:
    if not isinstance(profile, Profile):
        raise RepairImpossible(f"Expected a Profile, not {type(profile).__name__}. Make one with datapro.learn.")
    known = tuple(name for name, column in profile.columns.items() if column.values)
    if not known:
        raise RepairImpossible("The profile has no values to look for. Learn it from a good run.")
    names = list(known) if fields is None else [fields] if isinstance(fields, str) else list(fields)
    for name in names:
        if name not in known:
            raise RepairImpossible(f"The profile has no values of a field {name!r}. {suggest(name, known)}")
    return names


def _refusal(diagnosis: Diagnosis, names: list[str], wrapper: Wrapper | None) -> RepairResult:
    def field(name: str) -> FieldRepair:
        old_rule = wrapper.describe(name) if wrapper and name in wrapper.fields else None
        return FieldRepair("not found", 0.0, (f"Not searched for: {diagnosis.reason}",), old_rule)

    old_rows = wrapper.describe_rows() if wrapper else None
    return RepairResult(diagnosis, {name: field(name) for name in names}, dict.fromkeys(names, ()), old_rows)


def _repair_once(task: _Task, pages: Sequence[Page], history: OldRules) -> RepairResult:
    """Search, and search again from the known items that the first rules do not bear out."""
    search = Search.of(task.profile, task.examples, history)
    first, layout = _search(task, search, pages)
    if focus := items_to_search_from(first, layout, pages):
        second, _ = _search(task, search, pages, focus)
        if merit(second) > merit(first):
            return second.result
    return first.result


def _search(
    task: _Task, search: Search, pages: Sequence[Page], focus: Sequence[Unit] = ()
) -> tuple[Conclusion, Layout]:
    history = search.old_rules
    weights, scanned = fitted_weights(), min(len(pages), MAX_PAGES)
    layouts = run_step(
        "scan-and-cluster",
        lambda: search.layouts(pages, focus),
        ending=lambda found: StepEnding(f"{counted(len(found), 'possible layout')} on {counted(scanned, 'page')}."),
    )
    ranking = partial(
        rank,
        layouts,
        weights,
        partial(passes, task.profile),
        known=search.known_rows,
        equal_fields=search.has_equal_fields,
        keep=history.template if history.is_given else None,
        pages=scanned,
    )
    ranked = run_step("rank", ranking)
    case = Case(task.profile, pages, history.template, history.is_given, task.wanted)
    return run_step("prove", lambda: decide(case, ranked, weights), ending=_proved), ranked.layout


def _diagnosed(diagnoses: list[Diagnosis | None]) -> StepEnding:
    if diagnosis := commonest(diagnoses):
        return StepEnding(f"The pages cannot be searched: {diagnosis.kind}.")
    return StepEnding(f"{diagnoses.count(None)} of {counted(len(diagnoses), 'page')} can be searched.")


def _proved(conclusion: Conclusion) -> StepEnding:
    statuses = Counter(field.status for field in conclusion.result.fields.values())
    return StepEnding(f"Fields: {', '.join(f'{count} {status}' for status, count in statuses.items())}.")


def _repair_designs(task: _Task, pages: list[Page], wrapper: Wrapper | None) -> RepairResult:
    """Repair; and where the old rules still read some of the pages, keep them for those and add fallbacks."""
    templates = wrapper.templates if wrapper and wrapper.fields else ()
    if len(templates) > 1:
        return _repair_templates(task, pages, templates)
    history = read_old_rules(task.examples, templates[0] if templates else None)
    old = history.template
    broken = [page for page in pages if not _is_read(old, page, task.profile)] if old and len(pages) > 1 else []
    if old is None or len(broken) in (0, len(pages)):
        return _repair_once(task, pages, history)
    first = _repair_once(task, [page for page in pages if page not in broken], history)
    if any(field.status != "kept" for field in first.fields.values()):
        return _repair_once(task, pages, history)
    return _merged(first, _repair_once(task, broken, history), len(broken), len(pages))


def _repair_templates(task: _Task, pages: list[Page], templates: Sequence[Template]) -> RepairResult:
    """A wrapper of several designs: mend it on the pages that none of them reads, or else check the commonest."""
    readers = [next((t for t in templates if _is_read(t, page, task.profile)), None) for page in pages]
    unread = [page for page, reader in zip(pages, readers, strict=True) if reader is None]
    main = templates[-1] if unread else max(templates, key=readers.count)
    own = unread or [page for page, reader in zip(pages, readers, strict=True) if reader is main]
    result = _repair_once(task, own, read_old_rules(task.examples, main))
    in_use = (
        [t for t in templates if t in readers and t is not main] if unread else [t for t in templates if t is not main]
    )
    if unread and main in readers:
        in_use.append(main)
    return replace(result, other_designs=tuple(in_use))


def _is_read(template: Template, page: Page, profile: Profile) -> bool:
    records = template.extract(page)
    usual = [
        n for n in template.rules if n in profile.columns and profile.columns[n].blank_share <= 1 - _USUALLY_FILLED
    ]
    return bool(records) and all(any(not is_blank(record[name]) for record in records) for name in usual)


def _merged(first: RepairResult, second: RepairResult, broken: int, pages: int) -> RepairResult:
    """The rules that still read most pages, with the second design's as their fallbacks."""
    old, new = first.proposed, second.proposed
    if second.diagnosis != LAYOUT_CHANGED or all(f.status in ("kept", "not found") for f in second.fields.values()):
        # Those pages are not a new design: they lack the field, as when an item is sold out.
        note = f"It was not found on up to {broken} of the {pages} pages."
        lacking = [name for name, field in second.fields.items() if field.status != "kept"]
        noted = {name: replace(first.fields[name], reasons=(*first.fields[name].reasons, note)) for name in lacking}
        reason = f"{first.diagnosis.reason} On {broken} of the {pages} pages some fields were not found."
        return replace(first, diagnosis=Diagnosis(first.diagnosis.kind, reason), fields={**first.fields, **noted})
    diagnosis = Diagnosis(LAYOUT_CHANGED, f"{broken} of {pages} pages have a new design; the others keep the old one.")
    if old.rows or new.rows:
        earlier = Template(old.rows, {n: r.but(required=r.required or n == first.key) for n, r in old.rules.items()})
        if old.rows != new.rows:
            return replace(second, diagnosis=diagnosis, other_designs=(earlier,))
    fields, rules, candidates = dict(first.fields), dict(old.rules), dict(first.candidates)
    for name, field in second.fields.items():
        if field.status in ("kept", "not found"):
            continue
        rules[name] = chain(old.rules[name], new.rules[name])
        reasons = ("The old rule is kept, and a fallback reads the new design.", *field.reasons)
        fields[name] = replace(field, new_rule=rules[name].describe(), reasons=reasons)
        chained = [(one, chain(old.rules[name], one.keys)) for one in second.candidates[name]]
        candidates[name] = tuple(replace(one, keys=rule, rule=rule.describe()) for one, rule in chained)
    return RepairResult(diagnosis, fields, candidates, first.old_rows, Template(old.rows, rules), first.key)


def _with_unprofiled(result: RepairResult, wrapper: Wrapper) -> RepairResult:
    """Carry over the wrapper's rules for fields that the profile knows nothing about, while its rows still hold."""
    old = wrapper.templates[0]
    extra = {name: rule for name, rule in old.rules.items() if name not in result.fields}
    if not extra or old.rows != result.proposed.rows or not any(f.status in SAFE for f in result.fields.values()):
        return result
    reasons = ("The profile has no values of this field, so its rule is left as it is.",)
    kept = {name: FieldRepair("kept", 0.0, reasons, wrapper.describe(name), wrapper.describe(name)) for name in extra}
    return replace(
        result,
        fields={**result.fields, **kept},
        candidates={**result.candidates, **dict.fromkeys(extra, ())},
        proposed=Template(old.rows, {**result.proposed.rules, **extra}),
    )
