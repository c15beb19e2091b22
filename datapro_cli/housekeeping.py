"""What `rename` and `remove` do beyond the settings and the store."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from datapro.errors import explained
from datapro.wording import counted
from datapro_cli.output import say, warn

if TYPE_CHECKING:
    from datapro.sources.project import Project


@contextmanager
def moving_deployments(project: "Project", old: str, new: str | None) -> Iterator[None]:
    """They follow the block. If the user's Prefect server does not answer, the block is not entered."""
    from datapro_flows.housekeeping import has_users_server, move_deployments

    has_server = has_users_server()
    yield
    try:
        if has_server and (moved := move_deployments(project, old, new)):
            say(f"{'Moved' if new else 'Deleted'} {counted(moved, 'deployment')} in Prefect.")
    except Exception as error:
        warn(f"The deployments of {old} are still in Prefect. Delete them there. {explained(error)}")
    if (project.root / "prefect.yaml").exists():
        say("Write prefect.yaml again, and deploy it: datapro deployments --force")


def move_reports(project: "Project", old: str, new: str | None) -> None:
    from datapro.jobs.reports.upkeep import has_reports

    if has_reports(project):
        from datapro.jobs.reports.site import Reports

        Reports(project).move(old, new)
