"""Updating Data Docs from a flow."""

from collections.abc import Callable
from pathlib import Path

from datapro.sources.project import Project
from datapro.steps import StepEnding, run_step
from datapro_expectations import reports
from datapro_expectations.checkpoints import GX_LOCK
from datapro_flows.common import tolerating


def report(
    project: Project, write: Callable[[], Path], leave_artifact: Callable[[str | None], None], warnings: list[str]
) -> str | None:
    """The step that writes a page and leaves an artifact that links to it. Gives the page's URL, or adds a warning.

    Only a page that failed is tried again, so there is one artifact. A page that cannot be written does not cost it.
    """

    def work() -> str:
        page = _written(project, write)
        tolerating(warnings, "The artifact", lambda: leave_artifact(page))
        return page

    def step() -> str:
        return run_step(
            "report", work, ending=StepEnding, retry_if=lambda error: isinstance(error, OSError), is_branch=True
        )

    page = tolerating(warnings, "Updating Data Docs", step)
    if page is None:
        tolerating(warnings, "The artifact", lambda: leave_artifact(None))
    return page


def write_fleet_page(project: Project, warnings: list[str], *names: str) -> str | None:
    """Gives the page's URL, or adds a warning. Without names, every source is looked at."""
    return tolerating(
        warnings,
        "Updating Data Docs",
        lambda: _written(project, lambda: reports.write_fleet_page(project, names or None)),
    )


def _written(project: Project, write: Callable[[], Path]) -> str:
    with GX_LOCK:
        return project.docs_link(write())
