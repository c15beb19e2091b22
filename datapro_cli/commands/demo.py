import tempfile
from pathlib import Path

import click

from datapro.errors import DataProError
from datapro_cli import options
from datapro_cli.output import report


@click.command()
@click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="An empty folder for it. Default: a temporary one.",
)
@options.json_option
def demo(folder: Path | None) -> None:
    """Watch a redesign being caught and repaired.

    It serves a small shop on loopback, and needs no network, account or set-up.

    \b
    Example:
      datapro demo
    """
    from datapro_cli.demo.story import tell

    if folder and folder.exists() and any(folder.iterdir()):
        raise DataProError(f"{folder} is not empty. Name a new folder, or leave --folder out.")
    report(tell(folder or Path(tempfile.mkdtemp(prefix="datapro-demo-"))))
