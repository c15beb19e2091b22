import shutil
from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from datapro.wording import counted
from datapro_cli import options
from datapro_cli.output import Styled, badge, report, say, say_table
from datapro_cli.showing import moment, show_steps

if TYPE_CHECKING:
    from datapro.jobs.status import SourceStatus, StrayHistory

_MARKS = {"pass": ".", "fail": "F", "inconclusive": "?", "error": "E"}
_OTHER_LINES = 5  # the heading, the totals and the prompt
_OTHER_COLUMNS = 70  # what stands left of the note


@click.command()
@click.argument("name", metavar="[SOURCE]", required=False, shell_complete=options.complete_source)
@click.option("--all", "shows_all", is_flag=True, help="List every source, even if the screen is too short.")
@options.common_options
def status(name: str | None, shows_all: bool) -> None:
    """Show the fleet on one screen, worst first, or one source's history.

    \b
    Example:
      datapro status
    """
    from datapro.jobs.next_steps import next_steps
    from datapro.jobs.reports.upkeep import note_other_states
    from datapro.jobs.status import fleet_status, stray_histories

    project = options.open_project()
    strays = [one for one in stray_histories(project) if name in (None, one.name)]
    fleet = [] if name and strays else fleet_status(project, [name] if name else None)
    note_other_states(project, {one.name: one.state for one in fleet})
    if name and fleet:
        _show_source(fleet[0])
        show_steps(next_steps(project, fleet[0]))
    elif fleet:
        _show_fleet(fleet, shows_all=shows_all)
    elif not strays:
        say("There are no sources yet. Add one with: datapro learn NAME FILES")
    _show_strays(strays)
    report({"sources": [asdict(one) for one in fleet], "histories_without_source": [asdict(one) for one in strays]})


def _show_strays(strays: list["StrayHistory"]) -> None:
    for one in strays:
        last = f", up to {moment(one.last_run_at)}" if one.last_run_at else ""
        say(Styled(one.name), f" has left datapro.yaml, and its history is kept: {counted(one.runs, 'run')}{last}.")
    if strays:
        name = strays[0].name if len(strays) == 1 else "SOURCE"
        say(f"If it has a new name:  datapro rename {name} NEW_NAME")
        say(f"If it is gone:         datapro remove {name}")


def _show_fleet(fleet: list["SourceStatus"], *, shows_all: bool) -> None:
    screen = shutil.get_terminal_size((200, 10_000))  # a pipe gets everything
    in_trouble = sum(one.state != "ok" for one in fleet)
    shown = fleet if shows_all else fleet[: max(in_trouble, screen.lines - _OTHER_LINES)]
    width = max(screen.columns - _OTHER_COLUMNS, 40)
    rows = [
        (
            one.name,
            badge(one.state),
            moment(one.last_run.at if one.last_run else None),
            f"{one.last_run.rows:,}" if one.last_run and one.last_run.rows is not None else "-",
            "".join(_MARKS[run.status] for run in reversed(one.history)),
            note if len(note := _note(one)) <= width else f"{note[: width - 1]}…",
        )
        for one in shown
    ]
    say_table(("Source", "State", "Last run", "Rows", "History", ""), rows)
    totals = ", ".join(f"{count} {state}" for state, count in Counter(one.state for one in fleet).items())
    say()
    say(f"{counted(len(fleet), 'source')}: {totals}.", " --all lists the rest." if len(shown) < len(fleet) else "")


def _note(one: "SourceStatus") -> str:
    notes = [
        one.fault or "",
        one.headline
        if not (one.incident or one.fault) and one.last_run and one.last_run.summary != one.headline
        else "",
        "Muted." if one.muted_until else "",
        one.patch.summary if one.patch else "A repair waits." * bool(one.proposal),
    ]
    notes += [f"{counted(one.held_rows, 'row')} held."] if one.held_rows else []
    return " ".join(filter(None, [*notes, one.incident.summary if one.incident else ""]))


def _show_source(one: "SourceStatus") -> None:
    say(Styled(one.name), ": ", badge(one.state), ". ", one.headline)
    facts = {
        "Incident": one.incident and f"since {moment(one.incident.opened_at)}. {one.incident.summary}",
        "Repair": one.proposal and f"{one.proposal.summary} See: datapro repair {one.name}",
        "Patch": one.patch and f"{one.patch.summary} See: datapro export patch {one.name}",
        "Held": one.held_rows and f"{counted(one.held_rows, 'suspect row')}. See: datapro held list {one.name}",
        "Baseline": one.baseline_version,
        "Wrapper": one.wrapper_version,
        "Due": one.due_at and moment(one.due_at),
        "Muted": one.muted_until and f"until {moment(one.muted_until)}",
    }
    for label, fact in facts.items():
        if fact:
            say(f"  {label:9} {fact}")
    if one.history:
        say()
        rows = [
            (str(run.id), moment(run.at), run.kind, badge(run.status), run.output, run.summary) for run in one.history
        ]
        say_table(("Run", "At", "Kind", "Result", "Output", ""), rows, indent="  ")
