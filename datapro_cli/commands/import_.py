from pathlib import Path
from typing import TYPE_CHECKING

import click

from datapro_cli import options
from datapro_cli.output import report, say

if TYPE_CHECKING:
    from datapro.verification.profile import Profile

file_argument = click.argument("file", type=click.Path(readable=False, path_type=Path))


@click.group("import")
def import_() -> None:
    """Take in a profile, a suite or a wrapper that `export` wrote.

    A new source is added to datapro.yaml. `datapro rollback` undoes it.

    \b
    Example:
      datapro import profile shop shop.json
    """


@import_.command()
@options.source_argument
@file_argument
@options.common_options
def profile(name: str, file: Path) -> None:
    """Make a saved profile the baseline.

    \b
    Example:
      datapro import profile shop tests/shop.json
    """
    from datapro.verification.profile import Profile

    _take_baseline(name, Profile.load(file), file)


@import_.command()
@options.source_argument
@file_argument
@options.common_options
def suite(name: str, file: Path) -> None:
    """Take the baseline from a suite that DataPro exported.

    Its tuning is not taken: that is set in datapro.yaml.

    \b
    Example:
      datapro import suite shop gx/expectations/shop.json
    """
    from datapro.jobs.importing import profile_of_suite

    _take_baseline(name, profile_of_suite(file), file)


@import_.command()
@options.source_argument
@file_argument
@options.common_options
def wrapper(name: str, file: Path) -> None:
    """Make a wrapper that was saved as JSON the source's own.

    \b
    Example:
      datapro import wrapper shop shop-wrapper.json
    """
    from datapro.jobs.importing import import_wrapper

    project = options.open_project(or_new=True)
    version = import_wrapper(project, name, file)
    say(f"{name} is on wrapper {version}.")
    if not project.source(name).can_run:
        say("To run it, give the source `pages:` or `crawl:` in datapro.yaml.")
    report({"source": name, "wrapper_version": version})


def _take_baseline(name: str, taken: "Profile", file: Path) -> None:
    from datapro.jobs.importing import import_baseline

    version = import_baseline(options.open_project(or_new=True), name, taken, str(file))
    say(f"Saved as baseline {version}. Check the next run with: datapro check {name} FILE")
    report({"source": name, "baseline_version": version})
