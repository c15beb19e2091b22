import click

from datapro_cli import options
from datapro_cli.output import report, say


@click.group()
def rollback() -> None:
    """Return to the baseline or wrapper before this one.

    \b
    Example:
      datapro rollback wrapper shop
    """


@rollback.command()
@options.source_argument
@options.common_options
def baseline(name: str) -> None:
    """Return to the baseline that the current one replaced.

    \b
    Example:
      datapro rollback baseline shop
    """
    from datapro.jobs.learn import roll_back_baseline

    version = roll_back_baseline(options.open_project(), name)
    say(f"{name} is back on baseline {version}.")
    report({"source": name, "baseline_version": version})


@rollback.command()
@options.source_argument
@click.option("--from", "used", type=click.IntRange(1), metavar="VERSION", help="Do nothing unless this one is in use.")
@options.common_options
def wrapper(name: str, used: int | None) -> None:
    """Return to the wrapper that the current one replaced.

    \b
    Example:
      datapro rollback wrapper shop
    """
    from datapro.jobs.repair.apply import roll_back_wrapper

    version = roll_back_wrapper(options.open_project(), name, version=used)
    say(f"{name} is back on wrapper {version}." if version else f"{name} is back on its own scraper's output.")
    report({"source": name, "wrapper_version": version})
