from dataclasses import asdict

import click

from datapro.wording import listed
from datapro_cli import options
from datapro_cli.moves import decide_on_move
from datapro_cli.output import report, say
from datapro_cli.showing import values_line, warn_of


@click.group()
def accept() -> None:
    """Take a held run as the new normal, or apply a repair.

    \b
    Example:
      datapro accept repair shop
    """


@accept.command()
@options.source_argument
@click.option("--run", "run_id", type=click.IntRange(1), metavar="ID", help="Do nothing unless this is the last run.")
@options.common_options
def baseline(name: str, run_id: int | None) -> None:
    """Take the last run as the new normal, and keep all else that is known.

    Use it when a held run, a warning, a suspect row or a new field is right. `datapro rollback baseline` undoes it.

    \b
    Example:
      datapro accept baseline shop
    """
    from datapro.jobs.alerts import send_alerts
    from datapro.jobs.learn import accept_baseline

    project = options.open_project()
    run, fault = accept_baseline(project, name, run_id=run_id)
    say(f"{run.summary} It is baseline {run.baseline_version}.")
    warn_of([fault, *send_alerts(project, name)])
    report({"source": name, "baseline_version": run.baseline_version, "accepted_run": run.replaces})


@accept.command()
@options.source_argument
@click.option(
    "--force", is_flag=True, help="Apply it even if the held run still fails, or known items speak against it."
)
@options.pick_option
@options.repair_id_option
@options.common_options
def repair(name: str, force: bool, picks: dict[str, int], repair_id: str | None) -> None:
    """Apply the repair that waits, with its best guesses, or go on at a site's new addresses.

    The held runs are extracted again, and published if they pass. `datapro rollback wrapper` undoes it.

    \b
    Example:
      datapro accept repair shop
    """
    from datapro.jobs.alerts import send_alerts
    from datapro.jobs.repair.find import Attempt
    from datapro.jobs.repair.proposal import exact_id, require_proposal
    from datapro.jobs.repair.steer import apply_attempt, choose

    project = options.open_project()
    project.source(name)
    if not picks and decide_on_move(project, name, repair_id, accept=True):
        return
    waiting = Attempt(*require_proposal(project, name, repair_id, for_choices=bool(picks)))
    if picks:
        waiting = choose(project, name, picks=picks, repair_id=exact_id(waiting.repair, waiting.result))
    fields = waiting.result.fields
    unsure, lost = ([field for field in fields if fields[field].status == status] for status in ("unsure", "not found"))
    if unsure:
        say(f"Applying the best guess for {listed(unsure, len(unsure))}, of which the repair is unsure:")
    for field in unsure:
        say(f"  {field}: {values_line(fields[field].values)}  from {fields[field].new_rule}")
        say(f"    {fields[field].reasons[0]}")
    if lost:
        say(f"The repair has no rule for {listed(lost, len(lost))}.")
    applied = apply_attempt(project, waiting, force=force)
    say(applied.summary)
    warn_of([applied.fault, *send_alerts(project, name)])
    recovered = [asdict(run) for run in applied.recovered]
    report(asdict(applied.repair) | {"recovered": recovered, "unsure_fields": unsure, "missing_fields": lost})


@accept.command()
@options.source_argument
@options.common_options
def login(name: str) -> None:
    """Let a login that the site refused be sent again.

    Use it when the password was right, as after the account has been unlocked. A new password needs no such step.

    \b
    Example:
      datapro accept login shop
    """
    from datapro.jobs.pages import allow_login_again

    was_refused = allow_login_again(options.open_project(), name)
    say(f"The next run of {name} signs in again." if was_refused else f"No login of {name} has been refused.")
    report({"source": name, "was_refused": was_refused})
