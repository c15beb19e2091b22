import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from datapro.errors import DataProError
from datapro_cli import options
from datapro_cli.output import BAD_DATA, GOOD, report, say, warn
from datapro_cli.showing import run_json, show_run, warn_of, warn_of_inconclusive

if TYPE_CHECKING:
    from datapro.jobs.batches import Batch
    from datapro.sources.project import Project
    from datapro.verification.verdict import Verdict

_OUTPUT = click.Path(dir_okay=False, path_type=Path)


@click.command()
@options.source_argument
@click.argument("file", required=False, type=click.Path(allow_dash=True, readable=False))
@click.option("--dry-run", is_flag=True, help="Give the verdict and record nothing.")
@click.option("--good", type=_OUTPUT, help="Write the rows that are not suspect here, unless the run fails.")
@click.option("--suspect", type=_OUTPUT, help="Write the suspect rows here, with the reason in _suspect.")
@options.force_option
@options.read_option
@options.common_options
@click.pass_context
def check(
    context: click.Context,
    name: str,
    file: str | None,
    dry_run: bool,
    good: Path | None,
    suspect: Path | None,
    force: bool,
    read: dict[str, str],
) -> None:
    """Check one run against the baseline.

    - is standard input. Without a file, check what the source gives now. Nothing is published or repaired, and
    Prefect is not started. Great Expectations is loaded only for a source with expectations of its own.

    \b
    Example:
      datapro check shop today.csv
    """
    from datapro.jobs.alerts import send_alerts
    from datapro.jobs.explain import has_failed_trace
    from datapro.jobs.run.outputs import read_file
    from datapro.jobs.run.run import check_batch

    _spare_memory()
    project = options.open_project()
    source = options.with_reading(project.source(name), read, has_files=bool(file))
    outputs = [path for path in (good, suspect) if path]
    _require_room(outputs, file, force=force)
    write = partial(_write_rows, good, suspect, is_nested=source.read.nested)
    outcome = check_batch(project, name, read_file(source, file) if file else None, dry_run=dry_run, on_verdict=write)
    if outcome.fault:
        warn_of(send_alerts(project, name))
        advice = [f"If the site changed: datapro export patch {name}"] if has_failed_trace(project, name) else []
        raise DataProError("\n".join([outcome.fault, *outcome.run.notes, *advice]))
    show_run(outcome.run, outcome.verdict)
    if outputs and outcome.run.status == "fail":
        warn(f"The run failed, so nothing was written to {' or '.join(map(str, outputs))}.")
    report(run_json(outcome.run, outcome.verdict))
    if outcome.run.status == "inconclusive":
        warn_of_inconclusive(name)
    if not dry_run:
        warn_of(send_alerts(project, name))
        if outcome.verdict is not None and outcome.run.status == "fail":
            _say_what_next(project, name, outcome.verdict)
        elif outcome.verdict is not None and outcome.verdict.suspect_rows and not suspect:
            say()
            say(f"See the suspect rows:    datapro explain {name} --rows")
    context.exit(BAD_DATA if outcome.run.status == "fail" else GOOD)


def _spare_memory() -> None:
    """Arrow's own allocator holds on to nearly as much as a large table takes."""
    if arrow := sys.modules.get("pyarrow"):
        arrow.set_memory_pool(arrow.system_memory_pool())


def _require_room(outputs: list[Path], file: str | None, *, force: bool) -> None:
    named = [path.resolve() for path in (*outputs, *([Path(file)] if file else []))]
    if len(set(named)) < len(named):
        raise DataProError("The checked file, --good and --suspect must be different files. Choose another name.")
    for path in outputs:
        options.refuse_to_overwrite(path, force=force)


def _write_rows(
    good: Path | None, suspect: Path | None, batch: "Batch", verdict: "Verdict", *, is_nested: bool
) -> None:
    if not (good or suspect) or verdict.status == "fail":
        return
    from datapro.jobs.run.holding import reasons_by_row
    from datapro.rows import Rows
    from datapro.sources.writers.files import write_table

    reasons = reasons_by_row(verdict)
    if suspect:
        rows = batch.records.iloc[list(reasons)].assign(_suspect=list(map("; ".join, reasons.values())))
        write_table(Rows.of(rows, is_nested=is_nested).without("_page"), suspect)
    if good:
        whole = Rows.of(batch.records, is_nested=is_nested).without("_page")
        write_table(whole.substituted(dict.fromkeys(reasons)), good)


def _say_what_next(project: "Project", name: str, verdict: "Verdict") -> None:
    from datapro.jobs.explain import has_failed_trace
    from datapro.jobs.run.expectations import fails_only_expectations
    from datapro.store import versions

    source = project.source(name)
    with project.store.reading() as db:
        current = versions.wrapper(db, name)
    say()
    if verdict.failed_fields:
        say(f"See the rows at fault:   datapro explain {name} --rows")
    if fails_only_expectations(verdict):
        say("If this data is right:   change the expectation, or give it `mostly:` or `severity: warning`")
        return
    if has_failed_trace(project, name):
        say(f"If the site changed:     datapro export patch {name}")
    elif current and set(current.managed_fields) & set(verdict.failed_fields):
        say(f"Mend your scraper with:  datapro export wrapper {name}")
    else:
        say(f"If the site changed:     datapro repair {name}{'' if source.has_pages else ' PAGES'}")
    if verdict.rows:
        say(f"If this data is right:   datapro accept baseline {name}")
