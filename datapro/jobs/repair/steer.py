"""A repair with the user's own picks, rules and examples in it. They are stored only when kept or applied."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from datapro.jobs.gather import gather_pages
from datapro.jobs.repair.apply import Applied, apply_proposal
from datapro.jobs.repair.find import (
    Attempt,
    failed_run,
    fits_settings,
    keep_repair,
    pages_to_search,
    repair_source,
    search_pages,
    waiting_attempt,
)
from datapro.jobs.repair.proposal import NoProposal, exact_id, require_proposal, store_choice
from datapro.jobs.run.judge import require_baseline
from datapro.maintenance.choices import Choices
from datapro.maintenance.hints import SteeringRefused
from datapro.maintenance.steer import Steering
from datapro.sources.project import Project


def choose(
    project: Project,
    name: str,
    places: Sequence[str] = (),
    *,
    picks: Mapping[str, int],
    steering: Steering | None = None,
    repair_id: str | None = None,
) -> Attempt:
    """The repair that waits with these choices, or a new one. With `repair_id`, only that one will do."""
    steering = steering or Steering.of({}, [])
    named = Attempt(*require_proposal(project, name, repair_id, for_choices=bool(picks))) if repair_id else None
    attempt = named or (None if places else waiting_attempt(project, name))
    if attempt and not fits_settings(project, name, attempt.result):
        if named:
            raise NoProposal(f"`ignore:` has changed since that repair was found. Run `datapro repair {name}`.")
        attempt = None
    if not steering.fields:
        attempt = attempt or repair_source(project, name, places, to_pick=picks)
        if not picks:
            return attempt
        if attempt.result.link not in picks:  # the pages behind another link have yet to be searched
            based_on = exact_id(attempt.repair, attempt.result)
            return replace(attempt, result=attempt.result.pick(picks), based_on=based_on)
    return _steered(project, name, attempt, places, Choices(steering, picks, attempt.result if attempt else None))


def keep_choices(project: Project, attempt: Attempt) -> Attempt:
    """The repair then waits with them."""
    if attempt.based_on is None:
        return attempt
    with project.lock(attempt.repair.source):
        repair, _ = require_proposal(project, attempt.repair.source, attempt.based_on, for_choices=True)
        with project.store.writing() as db:
            return replace(attempt, repair=store_choice(db, repair, attempt.result), based_on=None)


def apply_attempt(project: Project, attempt: Attempt, *, proven_only: bool = False, force: bool = False) -> Applied:
    """Exactly what the attempt holds is applied, or nothing."""
    return apply_proposal(
        project,
        attempt.repair.source,
        repair_id=attempt.based_on or exact_id(attempt.repair, attempt.result),
        chosen=attempt.result if attempt.based_on else None,
        proven_only=proven_only,
        force=force,
    )


def _steered(project: Project, name: str, waiting: Attempt | None, places: Sequence[str], choices: Choices) -> Attempt:
    """A new search is stored with the choices that guided it. If they are refused, nothing is."""
    if both := [field for field in choices.steering.fields if field in choices.picks]:
        raise SteeringRefused(f"{both[0]!r} has both a pick and a rule or example. Keep one.")
    require_baseline(project, name)
    with project.store.lock(f"repair of {name}", wait=False):
        given = gather_pages(project, name, places, lenient=True).pages if places else None
        with project.lock(name):
            failed = failed_run(project, name)
            pages = given or pages_to_search(project, name, failed)
            result = search_pages(project, name, pages, places, choices)
            if waiting is None:
                return Attempt(keep_repair(project, name, result, failed, will_apply=False), result, pages, places)
            return Attempt(waiting.repair, result, pages, places, exact_id(waiting.repair, waiting.result))
