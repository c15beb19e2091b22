"""Arguments and flags that mean the same in every command."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from datapro.errors import DataProError
from datapro_cli.output import JSON_WANTED, warn

if TYPE_CHECKING:
    from datapro.jobs.past_runs import PastRuns
    from datapro.jobs.reports.history import Reviewed
    from datapro.sources.config.model import Source
    from datapro.sources.project import Project

Command = TypeVar("Command", bound=Callable[..., Any])

_PROJECT = "datapro.project"  # a key of Click's `meta`


def _remember(key: str) -> Callable[[click.Context, click.Parameter, object], None]:
    return lambda context, _, value: context.meta.update({key: value})


json_option = click.option(
    "--json", is_flag=True, expose_value=False, callback=_remember(JSON_WANTED), help="Print the result as JSON."
)
project_option = click.option(
    "--project",
    type=click.Path(),
    envvar="DATAPRO_PROJECT",
    metavar="FOLDER",
    expose_value=False,
    callback=_remember(_PROJECT),
    help="The project's folder. Default: the nearest one with a datapro.yaml.",
)


def common_options(command: Command) -> Command:
    """--project and --json. Read them with `open_project` and through `output`."""
    return project_option(json_option(command))


def open_project(*, or_new: bool = False) -> "Project":
    from datapro.sources.project import Project

    context = click.get_current_context()
    project = Project.find(context.meta.get(_PROJECT) or ".", or_new=or_new)
    context.call_on_close(lambda: update_pages(project))
    return project


def update_pages(project: "Project", reviewed: "Reviewed | None" = None) -> None:
    """However a command ends, the reports show what it has done."""
    from datapro.jobs.reports.upkeep import update_reports

    for fault in update_reports(project, reviewed):
        warn(fault)


def complete_source(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    from datapro.sources.project import Project

    try:
        project = Project.find(context.meta.get(_PROJECT) or ".")
    except DataProError:
        return []
    return [name for name in project.config.sources if name.startswith(typed)]


source_argument = click.argument("name", metavar="SOURCE", shell_complete=complete_source)


def _as_repair_id(_: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    if value is not None and not re.fullmatch(r"[1-9][0-9]*(-[0-9a-f]+)?|move", value):
        raise click.BadParameter("write a repair's number, or copy the whole command from its page")
    return value


repair_id_option = click.option(
    "--id",
    "repair_id",
    metavar="ID",
    callback=_as_repair_id,
    help="Do nothing unless it is this repair, with the choices that its page shows.",
)


def _as_ranks(_: click.Context, parameter: click.Parameter, values: Sequence[str]) -> dict[str, int]:
    picks = {field: rank for field, _, rank in (value.rpartition("=") for value in values)}
    if not all(field and rank.isdecimal() for field, rank in picks.items()):
        raise click.BadParameter("write the field and the number of a candidate, such as price=2")
    return {field: int(rank) for field, rank in picks.items()}


pick_option = click.option(
    "--pick", "picks", multiple=True, metavar="FIELD=RANK", callback=_as_ranks, help="Choose a candidate."
)


def as_pairs(_: click.Context, parameter: click.Parameter, values: Sequence[str]) -> dict[str, str]:
    """The values of a repeated NAME=VALUE option."""
    if bare := [value for value in values if "=" not in value]:
        raise click.BadParameter(f"write {parameter.metavar}, not {bare[0]!r}")
    return dict(value.split("=", 1) for value in values)


read_option = click.option(
    "--read",
    multiple=True,
    metavar="SETTING=VALUE",
    callback=as_pairs,
    help="How to read the files, as under `read:` in datapro.yaml, such as encoding=cp1251.",
)


def with_reading(source: "Source", read: dict[str, str], *, has_files: bool = True) -> "Source":
    """The source with the settings of --read."""
    from pydantic import ValidationError

    if read and not has_files:
        raise DataProError("--read is for files that you name here. For the source's own, set `read:` in datapro.yaml.")
    given: dict[str, Any] = read | ({"columns": read["columns"].split(",")} if "columns" in read else {})
    options = type(source.read)
    try:
        return source.model_copy(update={"read": options(**source.read.model_dump(exclude_unset=True) | given)})
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        known = f"the settings are {', '.join(options.model_fields)}"
        cause = known if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
        raise DataProError(f"--read {fault['loc'][0]}: {cause}.") from None


# More than a profile remembers, and few enough to hold in memory at once.
_LAST_VERSIONS = 100


def git_options(command: Command) -> Command:
    """--git and --last. Read the runs with `past_runs`."""
    last = click.option(
        "--last", type=click.IntRange(1), metavar="N", help=f"With --git, how many. Default: {_LAST_VERSIONS}."
    )
    return click.option("--git", is_flag=True, help="Take the file's committed versions as runs.")(last(command))


def past_runs(
    project: "Project", source: "Source", files: Sequence[str], *, git: bool, last: int | None
) -> "PastRuns | None":
    """With --git, the versions of the one file that is named, or else of the source's own."""
    if last and not git:
        raise click.UsageError("--last counts a file's committed versions, so it needs --git.")
    if not git:
        return None
    from datapro.jobs.past_runs import read_past_runs

    if len(files) > 1 or "-" in files or not (files or (source.file and "*" not in source.file)):
        raise DataProError("--git takes the past versions of one file. Name the one that the scraper commits.")
    path = Path(files[0]) if files else project.path(source.file or "")
    return read_past_runs(source, path, last or _LAST_VERSIONS)


def as_places(project: "Project", given: Sequence[str]) -> list[str]:
    """Pages named on the command line, written as datapro.yaml would have them."""
    from datapro.sources.config.model import is_web_address

    return [place if is_web_address(place) else project.relative(Path(place)) for place in given]


def refuse_to_overwrite(path: Path, *, force: bool) -> None:
    if path.exists() and not force:
        raise DataProError(f"{path} exists. Choose another name, or replace it with --force.")


force_option = click.option("--force", is_flag=True, help="Replace the file if it exists.")
