from pathlib import Path

import click

from datapro_cli import options
from datapro_cli.output import report, say


@click.command()
@click.option("--pool", default="datapro", help="The work pool. Default: datapro.")
@click.option("--folder", metavar="PATH", help="The project's path on the workers. Default: its path here.")
@click.option(
    "-o",
    "--output",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Default: the project's prefect.yaml.",
)
@options.force_option
@options.common_options
def deployments(pool: str, folder: str | None, path: Path | None, force: bool) -> None:
    """Write the prefect.yaml that runs this project on a work pool.

    \b
    Example:
      datapro deployments --pool scrapers
    """
    from datapro.files import write_text
    from datapro_flows.plans import prefect_yaml

    project = options.open_project()
    path = path or project.root / "prefect.yaml"
    options.refuse_to_overwrite(path, force=force)
    write_text(path, prefect_yaml(project, pool=pool, folder=folder))
    say(f"Wrote {path}. In its folder, with PREFECT_API_URL set:")
    say(f"  prefect work-pool create {pool} --type process")
    say("  prefect --no-prompt deploy --all")
    say(f"  prefect worker start --pool {pool} --limit {project.config.workers + 1}")
    report({"file": path, "pool": pool})
