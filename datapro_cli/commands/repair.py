from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from datapro_cli import options
from datapro_cli.output import report, say
from datapro_cli.showing import show_repair, warn_of

if TYPE_CHECKING:
    from datapro.maintenance.result import RepairResult
    from datapro.sources.config.model import Source


def _as_ranks(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, int]:
    picks = {field: rank for field, _, rank in (value.rpartition("=") for value in values)}
    if not all(field and rank.isdecimal() for field, rank in picks.items()):
        raise click.BadParameter("write the field and the number of a candidate, such as price=2")
    return {field: int(rank) for field, rank in picks.items()}


@click.command()
@options.source_argument
@click.argument("pages", nargs=-1, type=click.Path(readable=False))
@click.option("--apply", "applies", is_flag=True, help="Apply the repair if every field is proven or picked.")
@click.option("--pick", "picks", multiple=True, metavar="FIELD=RANK", callback=_as_ranks, help="Choose a candidate.")
@click.option("--decline", is_flag=True, help="Turn down the repair that waits.")
@options.common_options
def repair(name: str, pages: tuple[str, ...], applies: bool, picks: dict[str, int], decline: bool) -> None:
    """Find the data again on changed pages.

    PAGES are URLs, saved pages, folders, HAR or WARC files. Without any, show the repair that waits, or else search
    the failed run's pages. The result waits for `datapro accept repair`.

    \b
    Example:
      datapro repair shop new-pages/
      datapro repair shop --pick price=2 --apply
    """
    from datapro.jobs.alerts import send_alerts
    from datapro.jobs.repair.apply import apply_proposal, decline_proposal, pick_candidates
    from datapro.jobs.repair.find import fits_settings, repair_source, waiting_attempt

    if decline and (pages or applies or picks):
        raise click.UsageError("--decline takes no pages, --pick or --apply.")
    project = options.open_project()
    source = project.source(name)
    if decline:
        declined = decline_proposal(project, name)
        say(f"Repair {declined.id} is declined. The wrapper is unchanged.")
        report(asdict(declined))
        return
    attempt = None if pages else waiting_attempt(project, name)
    if attempt is None or not fits_settings(project, name, attempt.result):
        attempt = repair_source(project, name, options.as_places(project, pages))
    stored, result = pick_candidates(project, attempt.repair, picks) if picks else (attempt.repair, attempt.result)
    show_repair(result)
    say()
    try:
        if applies and stored.state == "proposed":
            applied = apply_proposal(project, name, repair_id=stored.id, proven_only=True)
            stored = applied.repair
            say(applied.summary)
            warn_of([applied.fault])
        elif stored.state == "proposed":
            _say_what_next(name, source, result)
        else:
            say("There is nothing to apply, and the wrapper is unchanged.")
    finally:
        warn_of(send_alerts(project, name))
    document = result.to_dict()
    report(asdict(stored) | {part: document[part] for part in ("diagnosis", "fields", "candidates")})


def _say_what_next(name: str, source: "Source", result: "RepairResult") -> None:
    if source.is_external:
        say(f"Selectors for your scraper:  datapro export wrapper {name} --proposal")
    if not result.complete:
        say(f"Choose another candidate:    datapro repair {name} --pick FIELD=RANK")
        say("Leave out a field:           list it under `ignore:` in datapro.yaml")
    if source.has_pages:
        say(f"Have DataPro extract it:     datapro accept repair {name}")
