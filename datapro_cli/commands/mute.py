import click

from datapro_cli import options
from datapro_cli.output import report, say
from datapro_cli.showing import moment


@click.command()
@options.source_argument
@click.argument("duration", default="1d")
@click.option("--off", is_flag=True, help="Send alerts again.")
@options.common_options
def mute(name: str, duration: str, off: bool) -> None:
    """Send no alerts about a source for a time.

    DURATION is such as 90m, 6h or 2d; the default is a day. Runs are still checked, and bad ones still held.

    \b
    Example:
      datapro mute shop 6h
    """
    from datapro.jobs import incidents
    from datapro.sources.config.times import parse_duration

    try:
        period = None if off else parse_duration(duration)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="DURATION") from None
    until = incidents.mute(options.open_project(), name, period)
    say(f"{name} is muted until {moment(until)}." if until else f"{name} sends alerts again.")
    report({"source": name, "muted_until": until})
