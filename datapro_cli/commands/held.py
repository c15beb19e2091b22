import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from datapro.errors import DataProError
from datapro.wording import counted, quoted, shortened
from datapro_cli import options
from datapro_cli.output import CANNOT_CHECK, Styled, complain, report, say
from datapro_cli.rows import CELL_WIDTH, file_option, limit_option, put_rows, say_rest
from datapro_cli.showing import moment, warn_of

if TYPE_CHECKING:
    from datapro.store.held_rows import HeldRow

ids_argument = click.argument("ids", metavar="[IDS]...", nargs=-1, type=int)
all_option = click.option("--all", "takes_all", is_flag=True, help="Every row that is held.")


@click.group()
def held() -> None:
    """List, export, release or drop the suspect rows that were held back.

    \b
    Example:
      datapro held list shop
    """


@held.command("list")
@options.source_argument
@limit_option
@options.common_options
def list_rows(name: str, limit: int | None) -> None:
    """List the held rows, each with its id and the reason.

    \b
    Example:
      datapro held list shop
    """
    from datapro.jobs.release import find_held
    from datapro.records import cell_text

    project = options.open_project()
    rows = find_held(project, name)
    say(Styled(name), f": {counted(len(rows), 'row')} held.")
    for row in rows[:limit]:
        place = f"row {row.position + 1:,} of run {row.run_id}, {moment(row.at)}"
        say("  ", Styled(f"Id {row.id}"), f": {place}.", " Its last good row stands in." if row.has_stand_in else "")
        for reason in row.reasons:
            say("    ", Styled(reason, "warning"))
        cells = ((field, cell_text(cell)) for field, cell in row.record.items())
        say("    ", ", ".join(f"{field} {quoted(shortened(text, CELL_WIDTH))}" for field, text in cells if text))
    say_rest(len(rows) - len(rows[:limit]), indent="  ")
    if rows:
        say()
        say(f"If they are right:  datapro held release {name} IDS")
        say(f"If they are wrong:  datapro held drop {name} IDS")
    elif project.source(name).suspect_rows != "hold":
        say("To hold suspect rows, give the source `suspect_rows: hold` in datapro.yaml.")
    report({"source": name, "rows": list(map(_as_json, rows))})


@held.command()
@options.source_argument
@file_option
@options.force_option
@options.common_options
def export(name: str, path: Path | None, force: bool) -> None:
    """Write the held rows, with the id in _held and the reason in _suspect.

    \b
    Example:
      datapro held export shop -o held.xlsx
    """
    import pandas as pd

    from datapro.jobs.release import find_held
    from datapro.rows import Rows

    project = options.open_project()
    rows = find_held(project, name)
    records = [row.record | {"_held": row.id, "_suspect": "; ".join(row.reasons)} for row in rows]
    frame = pd.DataFrame(records, columns=None if rows else ["_held", "_suspect"], dtype=object)
    put_rows(Rows.of(frame, is_nested=project.source(name).read.nested), path, force=force)
    if path:
        say(f"Wrote {counted(len(rows), 'held row')} to {path}.")
        report({"source": name, "rows": len(rows), "file": path})


@held.command()
@options.source_argument
@ids_argument
@all_option
@options.common_options
@click.pass_context
def release(context: click.Context, name: str, ids: tuple[int, ...], takes_all: bool) -> None:
    """Publish held rows after all.

    The same rows are not held again. To stop others like them from being suspect, use `datapro accept baseline`.

    \b
    Example:
      datapro held release shop 3 4
    """
    from datapro.jobs.alerts import send_alerts
    from datapro.jobs.release import release_held

    project = options.open_project()
    rows, fault = release_held(project, name, _chosen(name, ids, takes_all=takes_all))
    say(f"Released {counted(len(rows), 'row')}.")
    warn_of(send_alerts(project, name))
    report({"source": name, "released": [row.id for row in rows], "fault": fault})
    if fault:
        complain(fault)
        context.exit(CANNOT_CHECK)


@held.command()
@options.source_argument
@ids_argument
@all_option
@options.common_options
def drop(name: str, ids: tuple[int, ...], takes_all: bool) -> None:
    """Take held rows off the list, and leave them unpublished.

    \b
    Example:
      datapro held drop shop --all
    """
    from datapro.jobs.release import drop_held

    rows = drop_held(options.open_project(), name, _chosen(name, ids, takes_all=takes_all))
    say(f"Dropped {counted(len(rows), 'row')}.")
    report({"source": name, "dropped": [row.id for row in rows]})


def _chosen(name: str, ids: Sequence[int], *, takes_all: bool) -> set[int] | None:
    if bool(ids) == takes_all:
        raise DataProError(f"Give either the rows' ids or --all. `datapro held list {name}` gives the ids.")
    return set(ids) or None


def _as_json(row: "HeldRow") -> dict[str, Any]:
    from datapro.rows import chunk_of
    from datapro.sources.writers.texts import json_objects

    (record,) = map(json.loads, json_objects(chunk_of([row.record])))
    place = {"id": row.id, "run": row.run_id, "at": row.at, "number": row.position + 1}
    return place | {"reasons": row.reasons, "has_stand_in": row.has_stand_in, "record": record}
