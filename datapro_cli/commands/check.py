import click

from datapro_cli import options
from datapro_cli.output import BAD_DATA, GOOD, report, say
from datapro_cli.showing import run_json, show_run, warn_of, warn_of_inconclusive


@click.command()
@options.source_argument
@click.argument("file", required=False, type=click.Path(allow_dash=True, readable=False))
@click.option("--dry-run", is_flag=True, help="Give the verdict and record nothing.")
@options.read_option
@options.common_options
@click.pass_context
def check(context: click.Context, name: str, file: str | None, dry_run: bool, read: dict[str, str]) -> None:
    """Check one run against the baseline.

    - is standard input. Without a file, check what the source gives now. Nothing is published or repaired, and
    neither Prefect nor Great Expectations is started.

    \b
    Example:
      datapro check shop today.csv
    """
    from datapro.sources.jobs.alerts import send_alerts
    from datapro.sources.jobs.checking import check_batch
    from datapro.sources.jobs.outputs import read_file

    project = options.open_project()
    source = options.with_reading(project.source(name), read)
    outcome = check_batch(project, name, read_file(source, file) if file else None, dry_run=dry_run)
    show_run(outcome.run, outcome.verdict)
    report(run_json(outcome.run, outcome.verdict))
    if outcome.run.status == "inconclusive":
        warn_of_inconclusive(name)
    if not dry_run:
        warn_of(send_alerts(project, name))
        if outcome.run.status == "fail":
            say()
            say(f"See the rows at fault:   datapro explain {name} --rows")
            say(f"If the site changed:     datapro repair {name}{'' if source.has_pages else ' PAGES'}")
            say(f"If this data is right:   datapro accept baseline {name}")
    context.exit(BAD_DATA if outcome.run.status == "fail" else GOOD)
