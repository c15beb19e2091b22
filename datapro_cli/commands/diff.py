from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from datapro.wording import counted, listed, quoted
from datapro_cli import options
from datapro_cli.output import Styled, report, say, wants_json
from datapro_cli.rows import diff_json, limit_option, say_rest, show_rows
from datapro_cli.showing import SHOWN_FIELDS, moment

if TYPE_CHECKING:
    from datapro.jobs.batches import Batch
    from datapro.sources.config.model import Source
    from datapro.store.runs import StoredRun
    from datapro.verification.diff import Diff

_LONGEST_ID = 9  # digits; a longer number is a file's name


@click.command()
@options.source_argument
@click.option(
    "--from", "old", metavar="RUN", help="A run's id, or a file. Default: the last good run before the other."
)
@click.option("--to", "new", metavar="RUN", help="A run's id, or a file. Default: the last run.")
@click.option("--key", multiple=True, metavar="FIELD", help="A field that identifies a row. Default: the source's.")
@click.option("--ignore", multiple=True, metavar="FIELD", help="A field not to compare, such as a time stamp.")
@limit_option
@options.common_options
def diff(
    name: str, old: str | None, new: str | None, key: tuple[str, ...], ignore: tuple[str, ...], limit: int | None
) -> None:
    """List the items that were added, removed and changed between two runs.

    \b
    Example:
      datapro diff shop --json
    """
    from datapro.jobs.diff import compare_runs

    project = options.open_project()
    source = project.source(name)
    compared = compare_runs(project, name, _side(source, old), _side(source, new), key=key, ignore=ignore)
    found = compared.diff
    counts = f"{len(found.added):,} added, {len(found.removed):,} removed, {len(found.after):,} changed"
    say(Styled(name), f": {counts}, {found.unchanged:,} the same.")
    say(f"  From {_called(compared.old)} to {_called(compared.new)}.")
    _show(found, limit)
    if wants_json():
        report({"source": name, "from": _side_json(compared.old), "to": _side_json(compared.new), **diff_json(found)})


def _side(source: "Source", given: str | None) -> "int | Batch | None":
    from datapro.jobs.run.outputs import read_file

    if given is None:
        return None
    is_id = given.isdecimal() and len(given) <= _LONGEST_ID and not Path(given).is_file()
    return int(given) if is_id else read_file(source, given)


def _called(side: "StoredRun | Batch") -> str:
    from datapro.jobs.batches import Batch

    return side.origin if isinstance(side, Batch) else f"run {side.id} ({moment(side.at)}, {side.status})"


def _side_json(side: "StoredRun | Batch") -> dict[str, Any]:
    return {"run": getattr(side, "id", None), "origin": side.origin, "at": side.at}


def _show(found: "Diff", limit: int | None) -> None:
    if found.key:
        say(f"  Items are known by {listed(found.key)}.")
    else:
        say("  There is no key, so a changed row counts as one removed and one added. Name one with --key.")
    for label, fields in (("New", found.new_fields), ("Lost", found.lost_fields)):
        if fields:
            say(f"  {label} fields, which are not compared: {listed(fields, SHOWN_FIELDS)}.")
    for label, table, rows in (("Added", found.new, found.added), ("Removed", found.old, found.removed)):
        if len(rows):
            say()
            say(Styled(label))
            header = list(dict.fromkeys([*found.key, *table.columns]))[:SHOWN_FIELDS]
            show_rows(header, table.records(rows[:limit], header), len(rows), rows[:limit] + 1, indent="  ")
    if len(found.after):
        by_field = (f"{field} in {counted(count, 'item')}" for field, count in found.changes_by_field().items())
        say()
        say(Styled("Changed"), f": {listed(by_field, SHOWN_FIELDS)}")
        for item in found.changed_items(limit):
            say("  ", " ".join(item.key.values()))
            for field, (old, new) in item.fields.items():
                say(f"    {field}: {quoted(old) if old else 'blank'} → {quoted(new) if new else 'blank'}")
        say_rest(len(found.after) - len(found.after[:limit]), indent="  ")
