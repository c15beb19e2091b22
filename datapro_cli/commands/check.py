import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from datapro.errors import DataProError, explained
from datapro_cli import options
from datapro_cli.output import BAD_DATA, GOOD, report, say, warn
from datapro_cli.showing import run_json, show_run, show_steps, warn_of, warn_of_inconclusive

if TYPE_CHECKING:
    from datapro.jobs.batches import Batch
    from datapro.jobs.run.record import Outcome
    from datapro.sources.project import Project
    from datapro.verification.verdict import Verdict

_OUTPUT = click.Path(dir_okay=False, path_type=Path)


@click.command()
@options.source_argument
@click.argument("file", required=False, type=click.Path(allow_dash=True, readable=False))
@click.option(
    "--profile", type=_OUTPUT, help="Check against this saved profile. It needs no project, and records nothing."
)
@click.option("--dry-run", is_flag=True, help="Give the verdict and record nothing.")
@click.option("--good", type=_OUTPUT, help="Write the rows that are not suspect here, unless the run fails.")
@click.option("--suspect", type=_OUTPUT, help="Write the suspect rows here, with the reason in _suspect.")
@click.option("--junit", type=_OUTPUT, help="Write the result here as JUnit XML.")
@click.option("--markdown", type=_OUTPUT, help="Add a summary to this Markdown file.")
@options.force_option
@options.read_option
@options.common_options
@click.pass_context
def check(
    context: click.Context,
    name: str,
    file: str | None,
    profile: Path | None,
    dry_run: bool,
    good: Path | None,
    suspect: Path | None,
    junit: Path | None,
    markdown: Path | None,
    force: bool,
    read: dict[str, str],
) -> None:
    """Check one run against the baseline.

    - is standard input. Without a file, check what the source gives now. Nothing is published or repaired, and
    Prefect is not started. Great Expectations is loaded only for a source with expectations of its own.

    \b
    Example:
      datapro check shop today.csv
      datapro check shop today.csv --profile shop.json --junit report.xml
    """
    from datapro.jobs.alerts import send_alerts
    from datapro.jobs.explain import has_failed_trace

    if profile and not file:
        raise click.UsageError("--profile checks a file. Name one, or - for standard input.")
    _spare_memory()
    outputs = [path for path in (good, suspect) if path]
    _require_apart(file, profile, good, suspect, junit, markdown)
    if junit and not _is_a_report(junit):
        options.refuse_to_overwrite(junit, force=force)
    try:
        for path in outputs:
            options.refuse_to_overwrite(path, force=force)
        project = options.open_project(or_new=profile is not None)
        outcome = _checked(project, name, file, profile, read, good, suspect, dry_run=dry_run)
    except Exception as error:  # CI must not go on showing the last run's report
        _write_summaries(junit, markdown, name, None, explained(error).splitlines())
        raise
    _write_summaries(junit, markdown, name, outcome.verdict, [*filter(None, [outcome.fault]), *outcome.run.notes])
    if outcome.fault:
        warn_of(send_alerts(project, name))
        advice = [f"If the site changed: datapro export patch {name}"] if has_failed_trace(project, name) else []
        raise DataProError("\n".join([outcome.fault, *outcome.run.notes, *advice]))
    show_run(outcome.run, outcome.verdict)
    if outputs and outcome.run.status == "fail":
        warn(f"The run failed, so nothing was written to {' or '.join(map(str, outputs))}.")
    report(run_json(outcome.run, outcome.verdict))
    if outcome.run.status == "inconclusive" and profile:
        warn(f"The run of {name} was too small to judge.")
    elif outcome.run.status == "inconclusive":
        warn_of_inconclusive(name)
    if not (dry_run or profile):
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


def _checked(
    project: "Project",
    name: str,
    file: str | None,
    profile: Path | None,
    read: dict[str, str],
    good: Path | None,
    suspect: Path | None,
    *,
    dry_run: bool,
) -> "Outcome":
    from datapro.jobs.profile_check import check_against
    from datapro.jobs.run.outputs import read_file
    from datapro.jobs.run.run import check_batch
    from datapro.verification.profile import Profile

    source = project.source_or_new(name) if profile else project.source(name)
    source = options.with_reading(source, read, has_files=bool(file))
    write = partial(_write_rows, good, suspect, is_nested=source.read.nested)
    if profile and file:
        return check_against(project, name, Profile.load(profile), read_file(source, file), on_verdict=write)
    return check_batch(project, name, read_file(source, file) if file else None, dry_run=dry_run, on_verdict=write)


def _require_apart(*paths: Path | str | None) -> None:
    named = [Path(path).resolve() for path in paths if path]
    if twice := [path for path in named if named.count(path) > 1]:
        raise DataProError(f"What is read and written must be different files, and {twice[0].name} is named twice.")


def _is_a_report(path: Path) -> bool:
    """An earlier check's is replaced without --force, as test runners do."""
    from datapro.jobs.summaries import JUNIT_START

    if not path.is_file():
        return False
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(len(JUNIT_START)) in ("", JUNIT_START)


def _write_summaries(
    junit: Path | None, markdown: Path | None, name: str, verdict: "Verdict | None", notes: Sequence[str]
) -> None:
    if not (junit or markdown):
        return
    from datapro.files import write_text
    from datapro.jobs.summaries import junit_report, markdown_summary

    if junit:
        write_text(junit, junit_report(name, verdict, notes))
    if markdown:
        markdown.parent.mkdir(parents=True, exist_ok=True)
        with markdown.open("a", encoding="utf-8") as file:
            file.write(markdown_summary(name, verdict, notes))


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
    from datapro.jobs.next_steps import NextStep, next_steps
    from datapro.jobs.status import fleet_status

    rows = [NextStep("See the rows at fault", f"datapro explain {name} --rows")] * bool(verdict.failed_fields)
    show_steps([*rows, *next_steps(project, fleet_status(project, [name])[0], again=False)])
