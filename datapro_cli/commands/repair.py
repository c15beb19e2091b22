import re
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from datapro_cli import options
from datapro_cli.moves import decide_on_move
from datapro_cli.output import report, say, wants_json
from datapro_cli.preview import preview_json, show_preview
from datapro_cli.rows import limit_option
from datapro_cli.showing import show_repair, warn_of

if TYPE_CHECKING:
    from datapro.maintenance.result import RepairResult
    from datapro.sources.config.model import Source

_EXAMPLE = re.compile(r"(?P<field>[^=]+?)(?:\[(?P<item>.+?)\])?=(?P<value>.*)", re.DOTALL)


def _as_rules(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, object]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    rules: dict[str, object] = {}
    for field, equals, written in (value.partition("=") for value in values):
        if not (field and equals and written.strip()):
            raise click.BadParameter("write the field and its selector, such as price=.amount")
        if field in rules:
            raise click.BadParameter(f"{field} has two rules; write one, such as '{field}=.sale, .price'")
        try:
            rules[field] = YAML(typ="safe").load(written) if written.lstrip().startswith("{") else written
        except (YAMLError, ValueError, TypeError, RecursionError):
            raise click.BadParameter(f"the rule for {field} is not valid YAML, such as {{label: Price}}") from None
    return rules


def _as_examples(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[re.Match[str]]:
    examples = [found for value in values if (found := _EXAMPLE.fullmatch(value))]
    if len(examples) < len(values):
        raise click.BadParameter("write the field and its value, such as 'price=$8.50' or 'price[TK-1063]=$8.50'")
    return examples


@click.command()
@options.source_argument
@click.argument("pages", nargs=-1, type=click.Path(readable=False))
@click.option("--apply", "applies", is_flag=True, help="Apply the repair if every field is proven or picked.")
@options.pick_option
@click.option(
    "--rule", "rules", multiple=True, metavar="FIELD=SELECTOR", callback=_as_rules, help="Prove a selector of your own."
)
@click.option(
    "--example",
    "examples",
    multiple=True,
    metavar="FIELD[ITEM]=VALUE",
    callback=_as_examples,
    help="Find a rule from one item's value. [ITEM] is optional: another of its values, or its page's URL.",
)
@click.option("--decline", is_flag=True, help="Turn down the repair that waits.")
@options.repair_id_option
@limit_option
@options.common_options
def repair(
    name: str,
    pages: tuple[str, ...],
    applies: bool,
    picks: dict[str, int],
    rules: dict[str, object],
    examples: list[re.Match[str]],
    decline: bool,
    repair_id: str | None,
    limit: int | None,
) -> None:
    """Find the data again on changed pages.

    PAGES are URLs, saved pages, folders, HAR or WARC files. Without any, show the repair that waits, or else search
    the failed run's pages. The result is shown with its rows beside the last good ones, and waits for
    `datapro accept repair`.

    \b
    Example:
      datapro repair shop new-pages/
      datapro repair shop --pick price=2 --apply
      datapro repair shop --rule price=.amount --example 'weight=125 g'
    """
    from datapro.jobs.alerts import send_alerts
    from datapro.jobs.repair.preview import preview_repair
    from datapro.jobs.repair.proposal import decline_proposal
    from datapro.jobs.repair.steer import apply_attempt, choose, keep_choices
    from datapro.jobs.reports.history import Reviewed
    from datapro.maintenance.hints import ItemValue
    from datapro.maintenance.steer import Steering

    if decline and (pages or applies or picks or rules or examples):
        raise click.UsageError("--decline takes no pages, --pick, --rule, --example or --apply.")
    if repair_id and pages:
        raise click.UsageError("--id names a repair that waits, and PAGES start a new one. Give one or the other.")
    project = options.open_project()
    source = project.source(name)
    if (
        (decline or applies)
        and not (pages or picks or rules or examples)
        and decide_on_move(project, name, repair_id, accept=applies)
    ):
        return
    if decline:
        declined = decline_proposal(project, name, repair_id=repair_id)
        say(f"Repair {declined.id} is declined. The wrapper is unchanged.")
        report(asdict(declined))
        return
    steering = Steering.of(rules, [ItemValue(**example.groupdict()) for example in examples])
    places = options.as_places(project, pages)
    attempt = choose(project, name, places, picks=picks, steering=steering, repair_id=repair_id)
    attempt = attempt if applies else keep_choices(project, attempt)
    stored, result = attempt.repair, attempt.result
    waits = stored.state == "proposed" or attempt.based_on is not None
    show_repair(result)
    say()
    try:
        preview = preview_repair(project, attempt) if waits else None
        if attempt.pages:
            options.update_pages(project, Reviewed(attempt, preview))
        if preview and not wants_json():
            show_preview(preview, result, limit)
            say()
        if applies and waits:
            applied = apply_attempt(project, attempt, proven_only=True)
            stored = applied.repair
            say(applied.summary)
            warn_of([applied.fault])
        elif waits:
            _say_what_next(name, source, result, has_rows=preview is not None)
        else:
            say("There is nothing to apply, and the wrapper is unchanged.")
    finally:
        warn_of(send_alerts(project, name))
    document = result.to_dict()
    parts = {part: document[part] for part in ("diagnosis", "fields", "candidates", "old_is_inferred")}
    report(asdict(stored) | parts | {"preview": preview_json(preview) if preview and wants_json() else None})


def _say_what_next(name: str, source: "Source", result: "RepairResult", *, has_rows: bool) -> None:
    if not has_rows:
        say(f"Search again, and see rows:  datapro repair {name} PAGES")
    if not source.is_managed:
        say(f"Selectors for your scraper:  datapro export wrapper {name} --proposal")
    if not result.complete:
        say(f"Choose another candidate:    datapro repair {name} --pick FIELD=RANK")
        command = f"datapro repair {name}{'' if source.has_pages else ' PAGES'}"
        say(f"Give a selector:             {command} --rule FIELD=SELECTOR")
        say(f"Give one item's value:       {command} --example FIELD=VALUE")
        say("Leave out a field:           list it under `ignore:` in datapro.yaml")
    if source.has_pages:
        say(f"Have DataPro extract it:     datapro accept repair {name}")
