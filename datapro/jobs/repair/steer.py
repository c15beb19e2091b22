"""A repair with the user's own rules and examples in it."""

from collections.abc import Mapping, Sequence

from datapro.jobs.gather import gather_pages
from datapro.jobs.repair.apply import store_choice
from datapro.jobs.repair.find import (
    Attempt,
    failed_run,
    fits_settings,
    keep_repair,
    pages_to_search,
    search_pages,
    waiting_attempt,
)
from datapro.jobs.run.judge import require_baseline
from datapro.maintenance.choices import Choices
from datapro.maintenance.hints import SteeringRefused
from datapro.maintenance.steer import Steering
from datapro.sources.project import Project


def steer_repair(
    project: Project, name: str, steering: Steering, places: Sequence[str] = (), *, picks: Mapping[str, int]
) -> Attempt:
    """Steer the repair that waits, or a new one if there is none or pages are named. A refusal stores nothing."""
    if both := [field for field in steering.fields if field in picks]:
        raise SteeringRefused(f"{both[0]!r} has both a pick and a rule or example. Keep one.")
    require_baseline(project, name)
    with project.store.lock(f"repair of {name}", wait=False):
        given = gather_pages(project, name, places, lenient=True).pages if places else None
        with project.lock(name):
            failed, waiting = failed_run(project, name), None if places else waiting_attempt(project, name)
            if waiting and not fits_settings(project, name, waiting.result):
                waiting = None
            pages = given or pages_to_search(project, name, failed)
            choices = Choices(steering, picks, waiting.result if waiting else None)
            result = search_pages(project, name, pages, places, choices)
            if waiting is None:
                return Attempt(keep_repair(project, name, result, failed, will_apply=False), result, pages, places)
            with project.store.writing() as db:
                return Attempt(store_choice(db, waiting.repair, result), result, pages, places)
