import click

from datapro.errors import DataProError
from datapro.wording import counted
from datapro_cli import options
from datapro_cli.output import badge, report, say, say_table
from datapro_cli.showing import warn_of


@click.command()
@options.source_argument
@click.argument("files", nargs=-1, type=click.Path(readable=False))
@click.option("--learn-from", default=1, type=click.IntRange(1), metavar="N", help="Files to learn from. Default: 1.")
@click.option("--sensitivity", type=click.Choice(["low", "normal", "high"]), help="In place of the source's own.")
@options.git_options
@options.read_option
@options.common_options
def backtest(
    name: str,
    files: tuple[str, ...],
    learn_from: int,
    sensitivity: str | None,
    git: bool,
    last: int | None,
    read: dict[str, str],
) -> None:
    """Replay past exports, and show which would have alarmed.

    Give the files oldest first. Without any, those of the source's `file:` are used. Nothing is recorded, and the
    source need not exist yet.

    \b
    Example:
      datapro backtest shop exports/*.csv --learn-from 3
      datapro backtest shop data.json --git
    """
    from datapro.jobs.run.outputs import read_files, read_own_files
    from datapro.verification.backtest import backtest as replay

    project = options.open_project(or_new=bool(files))
    source = options.with_reading(project.source_or_new(name) if files else project.source(name), read)
    if not (files or source.file):
        raise DataProError(f"{name} has no `file:` to replay. Name the exports: `datapro backtest {name} FILES`.")
    past = options.past_runs(project, source, files, git=git, last=last)
    batches = past.batches if past else read_files(source, files) if files else read_own_files(project, source)
    notes = [*(past.notes if past else ()), *(f"{batch.origin}: {note}" for batch in batches for note in batch.notes)]
    tuning = source.tuning | ({"sensitivity": sensitivity} if sensitivity else {})
    verdicts = replay(
        [batch.run for batch in batches], learn_from=learn_from, key=source.key, mode=source.mode, **tuning
    )
    judged = list(zip((batch.origin for batch in batches[learn_from:]), verdicts, strict=True))

    rows = [(batch.origin, "learned", counted(len(batch.records), "row")) for batch in batches[:learn_from]]
    say_table(
        ("Commit" if past else "File", "Result", ""),
        [*rows, *((file, badge(one.status), one.summary) for file, one in judged)],
    )
    alarms = sum(verdict.status == "fail" for verdict in verdicts)
    say()
    say(f"{alarms} of {counted(len(verdicts), 'run')} would have alarmed.")
    warn_of(notes)
    shown = ("status", "summary", "rows", "failed_fields", "findings")
    replayed = [{"file": file} | {part: one.to_dict()[part] for part in shown} for file, one in judged]
    report({"source": name, "alarms": alarms, "runs": replayed, "notes": notes})
