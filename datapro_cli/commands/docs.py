import click

from datapro_cli import options
from datapro_cli.output import report, say


@click.command()
@click.option("--open", "opens", is_flag=True, help="Open it in a browser.")
@options.common_options
def docs(opens: bool) -> None:
    """Bring the Data Docs up to date, and say where they are.

    \b
    Example:
      datapro docs --open
    """
    project = options.open_project()
    from datapro_expectations.reports import build_reports

    index = build_reports(project)
    say(index.as_uri())
    report({"index": index})
    if opens:
        click.launch(index.as_uri())
