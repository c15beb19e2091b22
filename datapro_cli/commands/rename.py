import click

from datapro.wording import counted
from datapro_cli import options
from datapro_cli.housekeeping import move_reports, moving_deployments
from datapro_cli.output import report, say, warn


@click.command()
@options.source_argument
@click.argument("new", metavar="NEW_NAME")
@options.common_options
def rename(name: str, new: str) -> None:
    """Rename a source, with its history and its deployments.

    It goes on publishing where it did. If you have renamed it in datapro.yaml already, this brings its history along.

    \b
    Example:
      datapro rename shop tea-shop
    """
    from datapro.jobs.housekeeping import belongings, rename_source

    project = options.open_project()
    had = belongings(project, name)
    with moving_deployments(project, name, new):
        rename_source(project, name, new)
        say(f"{name} is now {new}, with its {counted(had.runs, 'run')}.")
    move_reports(project, name, new)
    if (published := project.published_name(new)) != new:
        say(f"It goes on publishing as {published}, which its `publish.name` now says.")
    if had.is_spider:
        warn(f"The Scrapy extension would learn {name} anew. Set DATAPRO_SOURCE, or DATAPRO_ITEM_CLASSES, to {new}.")
    report({"source": new, "was": name, "runs": had.runs})
