"""Looking for a repair after a run has failed, by hand or under the source's policy."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from datapro.errors import DataProError
from datapro.jobs.batches import extract
from datapro.jobs.details import open_details
from datapro.jobs.examples import pair_with_pages
from datapro.jobs.gather import gather_pages
from datapro.jobs.incidents import announce
from datapro.jobs.pages import PagesUnavailable
from datapro.jobs.repair.apply import Applied, RepairFailsRun, apply_proposal
from datapro.jobs.repair.levels import good_run, search_levels
from datapro.jobs.repair.proposal import summarise_repair
from datapro.jobs.repair.revisit import Revisit, revisit
from datapro.jobs.run.collect import wrapper_in_use
from datapro.jobs.run.expectations import fails_only_expectations
from datapro.jobs.run.judge import require_baseline
from datapro.jobs.run.publish import has_pending, publish_pending
from datapro.jobs.run.recover import recover_with_current_wrapper
from datapro.maintenance.choices import NO_CHOICES, Choices
from datapro.maintenance.levels import PROVED_PAGES
from datapro.maintenance.repair import repair
from datapro.maintenance.result import RepairResult
from datapro.pages.page import Page
from datapro.records import Record, cell_text
from datapro.sampling import spread
from datapro.sources.project import Project
from datapro.steps import StepEnding, run_step
from datapro.store import contents, incidents, repairs, runs, versions
from datapro.store.database import LockTaken
from datapro.store.incidents import Trouble
from datapro.store.repairs import State, StoredRepair
from datapro.store.runs import StoredRun
from datapro.verification.settings import Settings
from datapro.wrappers.levels import TOP

SCANNED_PAGES = 20  # are fetched for a repair; more would add requests and little evidence

_SCRAPING_TIME = re.compile(
    r"(?i)(?:date.?)?(?:scrap|crawl|fetch|retriev)(?:ed?|ing)?.?(?:at|on|date|time(?:stamp)?|ts)?"
)


@dataclass(frozen=True)
class Attempt:
    repair: StoredRepair
    result: RepairResult
    pages: Sequence[Page] = ()  # those that it was just found on
    places: Sequence[str] = ()  # where those are, if the user named them
    based_on: str | None = None  # the exact id of what is stored, if `result` has choices that are not


@dataclass(frozen=True)
class Maintenance:
    """What maintenance did about a failed run. Without an attempt, the summary says why there was none."""

    summary: str
    attempt: Attempt | None = None
    applied: Applied | None = None
    is_news: bool = True  # False where the attempt is an earlier one that still waits


def repair_source(
    project: Project, name: str, places: Sequence[str] = (), *, to_pick: Mapping[str, int] | None = None
) -> Attempt:
    """Look for a repair on the pages at `places`, or else the failed run's or fresh ones.

    It becomes the proposal, unless it lacks a candidate of `to_pick`.
    """
    require_baseline(project, name)
    with project.store.lock(f"repair of {name}", wait=False):
        pages = gather_pages(project, name, places, limit=SCANNED_PAGES, lenient=True).pages if places else None
        return _attempt(project, name, pages, places, automatic=False, to_pick=to_pick)


def waiting_attempt(project: Project, name: str) -> Attempt | None:
    """The proposal that waits for a decision."""
    with project.store.reading() as db:
        proposal = repairs.proposal(db, name)
        return Attempt(proposal, repairs.result(db, proposal.id)) if proposal else None


def maintain(project: Project, name: str, run_id: int | None = None) -> Maintenance:
    """Deal with a failed run under the source's policy. Asked twice for one run, it makes one repair."""
    try:
        with project.store.lock(f"repair of {name}", wait=False):
            return _maintain(project, name, run_id)
    except LockTaken:
        return Maintenance(f"A repair of {name} is already under way.")


def _maintain(project: Project, name: str, run_id: int | None) -> Maintenance:
    with project.lock(name):
        wrapper_in_use(project, name)
        recover_with_current_wrapper(project, name)  # after a rollback, the older wrapper may be the right one
        if has_pending(project, name):
            publish_pending(project, name)
        changed_again = _drop_useless_proposal(project, name)
    if reason := _reason_to_wait(project, name, run_id, changed_again=changed_again):
        return Maintenance(reason, waiting_attempt(project, name), is_news=False)
    try:
        attempt = _attempt(project, name, None, (), automatic=True)
    except PagesUnavailable as error:
        return Maintenance(f"No repair was tried. {error}")
    if not _applies_itself(project, name, attempt.result) or attempt.repair.state != State.PROPOSED:
        return Maintenance(attempt.repair.summary, attempt)
    try:
        applied = run_step(
            "apply",
            lambda: apply_proposal(project, name, repair_id=attempt.repair.id, proven_only=True, unattended=True),
            ending=lambda done: StepEnding(done.summary),
        )
    except RepairFailsRun as error:
        summary = (
            f"{attempt.repair.summary} It was not applied, because the held run does not pass. {error.verdict.summary}"
        )
        with project.store.writing() as db:
            return Maintenance(summary, replace(attempt, repair=repairs.update(db, attempt.repair, summary=summary)))
    return Maintenance(applied.summary, replace(attempt, repair=applied.repair), applied)


def _drop_useless_proposal(project: Project, name: str) -> bool:
    """A second redesign can leave a waiting repair with a rule that finds nothing. True if it has."""
    waiting, failed = waiting_attempt(project, name), failed_run(project, name)
    if waiting is None or failed is None or waiting.repair.run_id == failed.id:
        return False
    with project.store.reading() as db:
        pages = spread(contents.pages(db, failed.id), SCANNED_PAGES)
    first_level = waiting.result.proposal.at(TOP)
    rows = extract(first_level, pages)
    if not pages or all(any(map(cell_text, rows[field])) for field in first_level.fields):
        return False
    with project.store.writing() as db:
        repairs.outdate_proposal(db, name)
    return True


def _reason_to_wait(project: Project, name: str, run_id: int | None, *, changed_again: bool) -> str | None:
    rules = project.source(name).repair
    with project.store.reading() as db:
        incident, failed = incidents.current(db, name), runs.latest_judged(db, name)
        attempts, waiting = repairs.since_last_pass(db, name), repairs.proposal(db, name)
        verdict = runs.verdict(db, failed.id) if failed else None
    if incident is None or incident.kind != Trouble.BAD_DATA or failed is None:
        return f"{name} is not failing now, so there is nothing to repair."
    if verdict is not None and fails_only_expectations(verdict):
        return (
            f"No repair was tried: the fields of {name} look as they were learned, and only its own expectations fail. "
            f"See the rows: `datapro explain {name} --rows`."
        )
    if any((attempt.run_id or 0) >= (run_id or failed.id) for attempt in attempts):
        return f"A repair was already tried for run {run_id or failed.id}."
    if waiting and rules.policy != "apply":
        return f"A repair already waits for a decision: `datapro accept repair {name}`."
    if len(attempts) >= rules.max_attempts:
        return f"No repair was tried: {name} has had its {rules.max_attempts} attempts. Run `datapro repair {name}`."
    if attempts and not changed_again and abs(project.now() - attempts[0].at) < rules.cooldown:  # clocks can jump
        ready = attempts[0].at + rules.cooldown
        return f"No repair is tried before {ready:%Y-%m-%d %H:%M} UTC. To try now, run `datapro repair {name}`."
    return None


def _applies_itself(project: Project, name: str, result: RepairResult) -> bool:
    return project.source(name).repair.policy == "apply" and result.complete


def _attempt(
    project: Project,
    name: str,
    given: Sequence[Page] | None,
    places: Sequence[str],
    *,
    automatic: bool,
    to_pick: Mapping[str, int] | None = None,
) -> Attempt:
    with project.lock(name):
        failed = failed_run(project, name)
        pages = pages_to_search(project, name, failed) if given is None else given
        result = search_pages(project, name, pages, places)
        if to_pick:  # another link leads to other candidates
            result.pick({result.link: to_pick[result.link]} if result.link and result.link in to_pick else to_pick)
        will_apply = automatic and _applies_itself(project, name, result)
        kept = run_step(
            "propose",
            lambda: keep_repair(project, name, result, failed, will_apply=will_apply),
            ending=lambda stored: StepEnding(stored.summary, "done" if stored.state == State.PROPOSED else "skipped"),
        )
        return Attempt(kept, result, pages, places)


def pages_to_search(project: Project, name: str, failed: StoredRun | None) -> list[Page]:
    """The failed run's pages, or else fresh ones."""
    with project.store.reading() as db:
        pages = contents.pages(db, failed.id) if failed else []
    return pages or gather_pages(project, name, limit=SCANNED_PAGES).pages


def search_pages(
    project: Project,
    name: str,
    pages: Sequence[Page],
    places: Sequence[str],
    choices: Choices = NO_CHOICES,
) -> RepairResult:
    """The repair, with the user's choices in it. The caller holds the source's lock.

    The pages are those at `places`. Without any, they are the source's own, and others may be fetched to prove it on.
    """
    profile, current = require_baseline(project, name).profile, wrapper_in_use(project, name)
    sought, examples, proved = _sought(project, name), examples_of(project, name), spread(pages, PROVED_PAGES)
    wrapper, failed = current.wrapper if current else None, failed_run(project, name)
    if wrapper and not wrapper.is_flat:
        with open_details(project, name, places, run_id=failed.id if failed and not places else None) as details:
            unwanted = {field for field in sought if not sought[field]}
            return search_levels(good_run(project, name, wrapper, examples), pages, details, unwanted, choices)
    fields = None if all(sought.values()) else [field for field in sought if sought[field]]
    search = partial(repair, profile, examples=examples, wrapper=wrapper, fields=fields)
    result = choices.earlier or search(proved)
    further = Revisit() if places else revisit(project, name, result, proved, examples)
    if further.pages and not choices.earlier:
        result = search([*proved, *further.pages])
    return choices.put_in(further.noted_in(result), profile, [*pages, *further.pages], examples, wrapper)


def fits_settings(project: Project, name: str, result: RepairResult) -> bool:
    """False where `ignore:` has changed since the result was found."""
    found = {*result.fields, *(level.nested for level in result.levels)}
    return all(is_sought == (field in found) for field, is_sought in _sought(project, name).items())


def _sought(project: Project, name: str) -> dict[str, bool]:
    """Of each field with values, whether it should be on the pages. The time of scraping is the scraper's own."""
    settings = Settings(**project.source(name).tuning)
    with project.store.reading() as db:
        current = versions.wrapper(db, name)
    ruled = current.wrapper.fields if current else ()
    return {
        field: field in ruled or not (settings.ignores(field) or _SCRAPING_TIME.fullmatch(field))
        for field, column in require_baseline(project, name).profile.columns.items()
        if column.values
    }


def failed_run(project: Project, name: str) -> StoredRun | None:
    with project.store.reading() as db:
        last = runs.latest_judged(db, name)
    return last if last and last.status == "fail" else None


def pages_at_hand(project: Project, name: str, places: Sequence[str] = ()) -> list[Page]:
    """Some of the pages at `places`. Without any, some that the store or the source has saved; none is fetched."""
    if places:
        return spread(gather_pages(project, name, places, limit=SCANNED_PAGES, lenient=True).pages, SCANNED_PAGES)
    source = project.source(name)
    with project.store.reading() as db:
        newest, last = runs.latest_with_pages(db, name), runs.latest_judged(db, name)
        kept = dict.fromkeys(run.id for run in (newest, runs.latest_examples(db, name)) if run)
        pages = [page for run_id in kept for page in spread(contents.pages(db, run_id), SCANNED_PAGES)]
        pages += [page for run_id in kept for page in spread([*contents.details(db, run_id).values()], SCANNED_PAGES)]
    if (newest is None or newest != last) and source.has_pages and not source.is_fetched:
        with suppress(DataProError):  # the scraper may have cleared its folder
            pages += spread(gather_pages(project, name, lenient=True).pages, SCANNED_PAGES)
    return pages


def examples_of(project: Project, name: str) -> list[tuple[Page, list[Record]]]:
    with project.store.reading() as db:
        good = runs.latest_examples(db, name)
        if good is None or (rows := contents.packed_rows(db, good.id)) is None:
            return []
        pages, verdict = contents.pages(db, good.id), runs.verdict(db, good.id)
    suspect = verdict.suspect_rows if verdict is not None else ()
    return pair_with_pages(rows.substituted(dict.fromkeys(suspect)).to_frame(), pages)


def keep_repair(
    project: Project, name: str, result: RepairResult, failed: StoredRun | None, *, will_apply: bool
) -> StoredRepair:
    has_news = any(field.status in ("repaired", "unsure") for field in result.fields.values())
    summary = summarise_repair(result)
    with project.store.writing() as db:
        incident = incidents.current(db, name)
        if has_news:
            repairs.outdate_proposal(db, name)
        if has_news and incident:
            step = "It is applied if the held run passes with it." if will_apply else f"See: datapro repair {name}"
            announce(project, db, incident, "repair_ready", f"a repair is ready for {name}", f"{summary}\n{step}")
        return repairs.add(
            db,
            result,
            source=name,
            at=project.now(),
            run_id=failed.id if failed else None,
            incident_id=incident.id if incident else None,
            state=State.PROPOSED if has_news else State.NOTHING,
            summary=summary,
        )
