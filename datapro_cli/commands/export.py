import json
from pathlib import Path

import click

from datapro.errors import DataProError
from datapro.wording import counted
from datapro_cli import options
from datapro_cli.output import BAD_DATA, remark, report, say, warn
from datapro_cli.rows import file_option, put_rows

output_option = click.option(
    "-o", "--output", "path", type=click.Path(dir_okay=False, path_type=Path), help="Write here, not to the screen."
)


@click.group()
def export() -> None:
    """Write out a patch, a wrapper, a suite, a profile or a run's rows.

    \b
    Example:
      datapro export wrapper shop --style parsel -o shop_wrapper.py
    """


@export.command()
@options.source_argument
@click.argument("pages", nargs=-1, type=click.Path(readable=False))
@click.option(
    "--style",
    type=click.Choice(["selectors", "parsel", "soup", "json"]),
    default="selectors",
    help="Selectors to paste (the default), code for Scrapy and parsel or BeautifulSoup, or JSON for Wrapper.load.",
)
@click.option("--proposal", is_flag=True, help="The repair that waits. It is also the default without a wrapper.")
@options.repair_id_option
@output_option
@options.force_option
@options.project_option
def wrapper(
    name: str, pages: tuple[str, ...], style: str, proposal: bool, repair_id: str | None, path: Path | None, force: bool
) -> None:
    """Write the wrapper as selectors or as working code.

    A label gets a short selector if that gives the same values on PAGES, or without any on saved ones.

    \b
    Example:
      datapro export wrapper shop --proposal --style soup
    """
    from datapro.jobs.repair.find import pages_at_hand, waiting_attempt
    from datapro.jobs.repair.proposal import require_proposal
    from datapro.jobs.run.collect import wrapper_in_use
    from datapro.wrappers.export import export_wrapper
    from datapro.wrappers.export.short_labels import has_labels, with_short_labels

    if pages and style != "selectors":
        raise click.UsageError("Only --style selectors takes pages.")
    project = options.open_project()
    project.source(name)
    proposal = proposal or bool(repair_id)
    with project.lock(name):
        if repair_id:
            require_proposal(project, name, repair_id)
        current, waiting = None if proposal else wrapper_in_use(project, name), waiting_attempt(project, name)
    chosen = current.wrapper if current else waiting.result.proposal if waiting else None
    if chosen is None:
        lacking = "repair that waits" if proposal else "wrapper"
        raise DataProError(f"{name} has no {lacking}. `datapro repair` and `datapro induce` make one.")
    needs_pages = style == "selectors" and has_labels(chosen)
    tried = pages_at_hand(project, name, options.as_places(project, pages)) if needs_pages else []
    _put(_as_json(chosen.to_dict()) if style == "json" else export_wrapper(chosen, style, tried), path, force=force)
    if needs_pages and not pages and has_labels(with_short_labels(chosen, tried)):
        command = f"datapro export wrapper {name} PAGES{' --proposal' * proposal}"
        warn(f"A label's XPath is long so that it fits any page. To try for a short one, name some: `{command}`.")


@export.command()
@options.source_argument
@click.option("--try", "tries", is_flag=True, help="Also run the patched scraper from a copy, and check its output.")
@click.option("--id", "repair_id", type=click.IntRange(1), help="Give nothing unless the diff is that of this repair.")
@output_option
@options.force_option
@options.project_option
@click.pass_context
def patch(
    context: click.Context, name: str, tries: bool, repair_id: int | None, path: Path | None, force: bool
) -> None:
    """Write a diff that mends the selectors of your scraper.

    The source needs `command:` and `code:`, or the Scrapy extension. Each change is proved on the new pages, and what
    is left out is explained on standard error. The exit status is 1 if there is no diff, or if its trial does not pass.

    \b
    Example:
      datapro export patch shop --try -o shop.patch
    """
    from datapro.files import replacing
    from datapro.jobs.patch.make import patch_source
    from datapro.jobs.patch.trial import require_triable, try_patch
    from datapro.patching.diffs import as_bytes

    project = options.open_project()
    if path:
        options.refuse_to_overwrite(path, force=force)
    if tries:
        require_triable(name, project.source(name))
    made = patch_source(project, name, repair_id=repair_id)
    for line in (*made.account(), made.summary):
        remark(line)
    if not made.diff:
        context.exit(BAD_DATA)
    if path:
        with replacing(path) as scratch:
            scratch.write_bytes(as_bytes(made.diff))
        remark(f"Wrote {path}.")
    else:
        click.echo(as_bytes(made.diff), nl=False)
    if tries:
        verdict = try_patch(project, name, made)
        for line in f"With the patch: {verdict}".split("\n"):
            remark(line)
        context.exit(0 if verdict.ok else BAD_DATA)


@export.command()
@options.source_argument
@output_option
@options.force_option
@options.project_option
def suite(name: str, path: Path | None, force: bool) -> None:
    """Write the baseline as a Great Expectations suite, in JSON.

    \b
    Example:
      datapro export suite shop -o gx/expectations/shop.json
    """
    from datapro.jobs.run.judge import require_baseline

    project = options.open_project()
    baseline = require_baseline(project, name)
    from datapro_expectations import build_suite

    built = build_suite(baseline.profile, name=name, **project.source(name).tuning)
    _put(_as_json(built.to_json_dict()), path, force=force)


@export.command()
@options.source_argument
@output_option
@options.force_option
@options.project_option
def profile(name: str, path: Path | None, force: bool) -> None:
    """Write the baseline as JSON, for Profile.load.

    \b
    Example:
      datapro export profile shop -o tests/shop.json
    """
    from datapro.jobs.run.judge import require_baseline

    _put(_as_json(require_baseline(options.open_project(), name).profile.to_dict()), path, force=force)


@export.command()
@options.source_argument
@file_option
@click.option("--run", "run_id", type=click.IntRange(1, 2**31 - 1), metavar="ID", help="Default: the last that passed.")
@options.force_option
@options.common_options
def data(name: str, path: Path | None, run_id: int | None, force: bool) -> None:
    """Write the rows of a run, as they are published.

    \b
    Example:
      datapro export data shop -o shop.xlsx
    """
    from datapro.jobs.explain import kept_rows
    from datapro.jobs.run.holding import substitutes_now
    from datapro.rows import Rows

    project = options.open_project()
    run, records = kept_rows(project, name, run_id)
    with project.store.reading() as db:
        held = substitutes_now(db, run.id)
    rows = Rows.of(records, is_nested=project.source(name).read.nested).without("_page").substituted(held)
    put_rows(rows, path, force=force)
    if held:
        warn(f"This is without {counted(len(held), 'suspect row')}. See `datapro held list {name}`.")
    if path:
        say(f"Wrote {counted(rows.count, 'row')} of run {run.id} ({run.status}) to {path}.")
        report({"source": name, "run": run.id, "status": run.status, "rows": rows.count, "file": path})


def _as_json(document: object) -> str:
    return json.dumps(document, indent=2) + "\n"


def _put(text: str, path: Path | None, *, force: bool) -> None:
    from datapro.files import write_text

    if path is None:
        click.echo(text, nl=False)
        return
    options.refuse_to_overwrite(path, force=force)
    write_text(path, text)
    say(f"Wrote {path}.")
