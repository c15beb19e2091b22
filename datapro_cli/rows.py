"""Rows on the screen and in files."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from datapro.sources.formats import usual_suffixes
from datapro.wording import counted, shortened
from datapro_cli import options
from datapro_cli.output import say, say_table

if TYPE_CHECKING:
    from datapro.rows import Rows
    from datapro.verification.diff import Diff

CELL_WIDTH = 30  # four or five fields then fit on a line

file_option = click.option(
    "-o",
    "--output",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    help=f"A {usual_suffixes()} file. Default: JSON Lines on the screen.",
)
limit_option = click.option(
    "--limit",
    default=20,
    type=click.IntRange(0),
    callback=lambda _context, _parameter, limit: limit or None,
    help="Most rows in each list on the screen. 0: all. Default: 20.",
)


def show_rows(
    fields: Sequence[str], records: Sequence[Mapping[str, object]], total: int, numbers: Iterable[int], *, indent: str
) -> None:
    """The first of `total` rows, each with its number in the run."""
    from datapro.records import cell_text

    lines = [
        (str(number), *(shortened(cell_text(record.get(name)), CELL_WIDTH) for name in fields))
        for number, record in zip(numbers, records, strict=True)
    ]
    say_table(("Row", *fields), lines, indent=indent)
    say_rest(total - len(records), indent=indent)


def say_rest(count: int, *, indent: str) -> None:
    if count:
        say(indent, f"and {counted(count, 'more row')}; --limit 0 lists all")


def diff_json(found: "Diff") -> dict[str, Any]:
    changed = [
        {"key": item.key, "fields": {name: {"old": old, "new": new} for name, (old, new) in item.fields.items()}}
        for item in found.changed_items()
    ]
    return {
        "key": found.key,
        "new_fields": found.new_fields,
        "lost_fields": found.lost_fields,
        "added": found.new.records(found.added, found.new.columns),
        "removed": found.old.records(found.removed, found.old.columns),
        "changed": changed,
        "changed_by_field": found.changes_by_field(),
        "unchanged": found.unchanged,
    }


def put_rows(rows: "Rows", path: Path | None, *, force: bool) -> None:
    from datapro.sources.writers.files import write_table
    from datapro.sources.writers.texts import json_objects

    if path is not None:
        options.refuse_to_overwrite(path, force=force)
        write_table(rows, path)
        return
    for chunk in rows.chunks():
        for line in json_objects(chunk):
            click.echo(json.dumps(json.loads(line)))  # in ASCII, so that no character reaches a terminal raw
