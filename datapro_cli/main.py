"""The list of commands, and how any of them ends."""

import atexit
import gc
import importlib
import keyword
import os
import sys
import traceback
from typing import Any

import click

from datapro.errors import DataProError
from datapro_cli import output
from datapro_cli.output import CANNOT_CHECK, INTERRUPTED

# In the order of the help, which is the order in which people need them.
COMMANDS = (
    "demo",
    "learn",
    "check",
    "explain",
    "diff",
    "held",
    "backtest",
    "induce",
    "repair",
    "accept",
    "rollback",
    "export",
    "import",
    "run",
    "serve",
    "deployments",
    "status",
    "mute",
    "rename",
    "remove",
    "docs",
    "urls",
    "store",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        name = f"{cmd_name}_" if keyword.iskeyword(cmd_name) else cmd_name
        command: click.Command = getattr(importlib.import_module(f"datapro_cli.commands.{name}"), name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            import difflib

            close = difflib.get_close_matches(args[0], COMMANDS, n=1)
            ctx.fail(f"No such command {args[0]!r}." + (f" Did you mean {close[0]}?" if close else ""))
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """Python and Click would end a crash, an interrupt and a closed pipe with 1, which here means bad data."""
        try:
            with output.progress_bars():
                return super().invoke(ctx)
        except (click.UsageError, click.exceptions.Exit):
            raise
        except (KeyboardInterrupt, click.Abort):
            output.error("Interrupted.")
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            output.stop_printing()
        except DataProError as error:
            output.error(str(error))
        except OSError as error:
            where = f" ({error.filename})" if error.filename else ""
            output.error(f"{error.strerror or error}{where}. Check the free space and the rights.")
        except Exception:
            output.error(f"DataPro crashed, and the data was not judged. Please report this:\n{traceback.format_exc()}")
        raise click.exceptions.Exit(CANNOT_CHECK)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="datapro-watch", prog_name="datapro")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Learn what a scraper's output looks like, check each run, and find the data again after a redesign.

    \b
    Example:
      datapro learn shop exports/*.csv
      datapro check shop today.csv

    Exit status: 0 good, 1 bad data, 2 could not check, 130 interrupted.
    """
    if os.environ.get("NO_COLOR"):
        ctx.color = False
    # A terminal that lacks a page's letters must not turn a verdict into a crash.
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")


def start() -> None:
    """The console script. Searching the imported modules for garbage would take a third of a short command's time."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    main(prog_name="datapro")
