import sys
from typing import TYPE_CHECKING

import click

from datapro.errors import DataProError
from datapro.wording import counted, listed
from datapro_cli import options
from datapro_cli.housekeeping import move_reports, moving_deployments
from datapro_cli.output import remark, report, say

if TYPE_CHECKING:
    from datapro.jobs.housekeeping import Belongings


@click.command()
@options.source_argument
@click.option("--keep-settings", is_flag=True, help="Remove only its history, and leave it in datapro.yaml.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@options.common_options
def remove(name: str, keep_settings: bool, yes: bool) -> None:
    """Remove a source, with its history and its deployments.

    It asks first. What the source has published stays, and so do its baseline and wrapper files.

    \b
    Example:
      datapro remove shop
    """
    from datapro.jobs.housekeeping import belongings, remove_source

    project = options.open_project()
    had = belongings(project, name)
    if not yes:
        _ask(name, had, keep_settings=keep_settings)
    if keep_settings and had.has_settings:
        remove_source(project, name, keep_settings=True)
        say(f"Removed the history of {name}.")
    else:
        with moving_deployments(project, name, None):
            remove_source(project, name)
            say(f"Removed {name}. What it published is untouched.")
    move_reports(project, name, None)
    if had.files:
        say(f"Left in place: {listed(had.files)}.")
    report({"source": name, "runs": had.runs, "files": had.files})


def _ask(name: str, had: "Belongings", *, keep_settings: bool) -> None:
    settings = ["its settings in datapro.yaml"] if had.has_settings and not keep_settings else []
    lost = [*settings, "its baselines and wrappers", counted(had.runs, "run")]
    unpublished = {"run": had.unpublished_runs, "held row": had.held_rows}
    remark(f"{name} will lose {listed(lost)}. This cannot be undone. What it published stays.")
    if waiting := listed(counted(count, noun) for noun, count in unpublished.items() if count):
        remark(f"Not yet published, and lost with it: {waiting}.")
    remark(f"Remove {name}? [y/N]")
    if sys.stdin is None or sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise DataProError("Nothing was removed. To go on without being asked, add --yes.")
