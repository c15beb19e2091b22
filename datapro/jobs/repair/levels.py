"""A repair of a source whose wrapper follows a link or has nested rows."""

from collections.abc import Container, Sequence

from datapro.jobs.details import Details
from datapro.jobs.run.holding import trusted_rows
from datapro.jobs.run.judge import require_baseline
from datapro.maintenance.choices import Choices
from datapro.maintenance.level_cases import GoodRun
from datapro.maintenance.levels import PROVED_PAGES
from datapro.maintenance.repair import repair_with_levels
from datapro.maintenance.result import RepairResult
from datapro.pages.page import Page
from datapro.sampling import spread
from datapro.sources.project import Project
from datapro.store import contents, runs
from datapro.wrappers.induction.nested import Pairs
from datapro.wrappers.wrapper import Wrapper


def good_run(project: Project, name: str, wrapper: Wrapper, examples: Pairs) -> GoodRun:
    """Where no good run's rows are kept, as in a fresh clone, the baseline's sample stands for them."""
    profile = require_baseline(project, name).profile
    with project.store.reading() as db:
        last, kept = runs.latest_good(db, name), runs.latest_examples(db, name)
        rows = trusted_rows(db, last) if last else None
        details = contents.details(db, kept.id) if kept else {}
    return GoodRun(profile, wrapper, list(rows.records()) if rows else profile.sample_rows, examples, details)


def search_levels(
    good: GoodRun, pages: Sequence[Page], details: Details, unwanted: Container[str], choices: Choices
) -> RepairResult:
    were_details = {row.get(good.wrapper.link or "") for row in good.rows} - {None}  # saved pages are of both kinds
    lists = spread([page for page in pages if page.url not in were_details] or pages, PROVED_PAGES)
    return repair_with_levels(good, lists, lambda links: details.open(links, pages), unwanted, choices)
