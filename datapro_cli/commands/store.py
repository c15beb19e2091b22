import click

from datapro_cli import options
from datapro_cli.output import report, say


@click.group()
def store() -> None:
    """Move the project's store to PostgreSQL.

    \b
    Example:
      datapro store copy postgresql://datapro@db/datapro
    """


@store.command()
@click.argument("url")
@options.common_options
def copy(url: str) -> None:
    """Copy the whole store to a PostgreSQL database that holds none.

    URL may hold ${NAME}, as in datapro.yaml. The project keeps its old store until you set `store:` there.

    \b
    Example:
      datapro store copy 'postgresql://datapro:${STORE_PASSWORD}@db/datapro'
    """
    from datapro.jobs.copy_store import copy_store
    from datapro.store import schema
    from datapro.wording import counted

    counts = copy_store(options.open_project(), url)
    sources, runs = counts[schema.sources.name], counts[schema.runs.name]
    say(f"Copied {counted(sources, 'source')} with {counted(runs, 'run')}.")
    say("To use the copy, set `store:` in datapro.yaml to its URL before anything else runs.")
    report({"sources": sources, "runs": runs})
