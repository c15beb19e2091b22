"""Bringing the pages up to date after a command. A project that has none pays nothing for it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from datapro.errors import explained
from datapro.jobs.reports import places
from datapro.sources.project import STATE_NAME, Project

if TYPE_CHECKING:
    from datapro.jobs.reports.history import Reviewed


def has_reports(project: Project) -> bool:
    return (project.root / STATE_NAME).is_dir() and (project.docs_folder / places.FLEET).exists()


def note_other_states(project: Project, states: Mapping[str, str]) -> None:
    """A state can change without a command, as when a file is mended or a run falls overdue."""
    if states and has_reports(project):
        from datapro.jobs.reports.fleet_page import read_lines

        lines = read_lines(project)
        project.changed.update(name for name in states if name in lines and lines[name].state != states[name])


def update_reports(project: Project, reviewed: "Reviewed | None" = None) -> list[str]:
    """Of the sources that this process may have changed. Gives a warning if that fails; the change itself stands."""
    names = [name for name in project.changed if name in project.config.sources]
    if not names or not has_reports(project):
        return []
    try:
        from datapro.jobs.reports.site import Reports

        Reports(project, reviewed=reviewed).write_fleet(names)
    except Exception as error:
        return [f"The reports may be out of date. {explained(error)} `datapro docs` tries again."]
    finally:
        project.changed.clear()
    return []
