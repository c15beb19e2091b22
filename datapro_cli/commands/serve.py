import signal

import click

from datapro.wording import counted
from datapro_cli import options
from datapro_cli.output import say, warn


@click.command()
@click.option("--port", default=4200, type=click.IntRange(0, 65535), help="Of the local server. Default: 4200.")
@options.project_option
def serve(port: int) -> None:
    """Run the sources on their schedules, and repair those that fail.

    It uses your Prefect server if one is configured, and else starts one on loopback. It picks up changes to the
    sources and schedules in datapro.yaml.

    \b
    Example:
      datapro serve --port 4200
    """
    from datapro_flows.servers import prefect_server

    project = options.open_project()
    scheduled = [name for name, source in project.config.sources.items() if source.schedule]
    if not scheduled:
        warn("No source has a `schedule:` in datapro.yaml, so each runs only when you start it from Prefect.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with project.serving(), prefect_server(project, port=port) as url:
        from datapro_flows import serving

        say(f"Serving {counted(len(scheduled), 'scheduled source')} of {project.name}. Ctrl-C stops it.")
        say(f"Prefect: {url.removesuffix('/api')}")
        say(f"Reports: {project.docs_link()}")
        serving.serve(project, say, warn)
