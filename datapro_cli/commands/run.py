from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from datapro.errors import DataProError
from datapro.wording import counted
from datapro_cli import options, output
from datapro_cli.output import BAD_DATA, CANNOT_CHECK, GOOD, Styled, report, say
from datapro_cli.showing import show_repair, show_run, warn_of, warn_of_inconclusive

if TYPE_CHECKING:
    from datapro.sources.project import Project
    from datapro_flows.outcomes import SourceReport


@click.command()
@click.argument("names", metavar="[SOURCES]...", nargs=-1, shell_complete=options.complete_source)
@click.option("--dask", metavar="ADDRESS", help='Spread the sources over a Dask cluster; "local" starts one here.')
@options.common_options
@click.pass_context
def run(context: click.Context, names: tuple[str, ...], dask: str | None) -> None:
    """Fetch, verify and publish; on a failure, look for a repair.

    This is the main job, as a Prefect flow with a Great Expectations checkpoint. Without names, it runs every source
    that says where its data is.

    \b
    Example:
      datapro run shop
    """
    from datapro_flows.running import quiet_prefect, run_sources

    project = options.open_project()
    wanted = _runnable(project, names)
    with quiet_prefect(project):
        reports = run_sources(project, wanted, dask=dask)
    for one in reports:
        show_report(project, one, in_full=len(reports) == 1)
    if len(reports) > 1:
        totals = ", ".join(f"{count} {status}" for status, count in Counter(one.status for one in reports).items())
        say()
        say(f"{counted(len(reports), 'source')}: {totals}. Report: {project.docs_link()}")
    report({"sources": [asdict(one) for one in reports]})
    is_bad = any(one.status == "fail" for one in reports)
    context.exit(CANNOT_CHECK if any(one.fault for one in reports) else BAD_DATA if is_bad else GOOD)


def _runnable(project: "Project", names: Sequence[str]) -> list[str]:
    """What can be refused at once is, before Prefect starts."""
    from datapro.jobs.run.run import require_runnable

    for name in names:
        project.source(name)
    sources = project.config.sources
    wanted = list(dict.fromkeys(names)) or [name for name in sources if sources[name].can_run] or list(sources)[:1]
    if not wanted:
        raise DataProError("datapro.yaml has no sources. Add one with `datapro learn NAME FILES`.")
    if len(wanted) == 1 and "${prefect:" not in (project.config.store or ""):
        require_runnable(project, wanted[0])
    return wanted


def show_report(project: "Project", one: "SourceReport", *, in_full: bool) -> None:
    from datapro.jobs.explain import find_run
    from datapro.store import repairs

    if one.status != "error" and in_full:
        show_run(*find_run(project, one.source, one.run))
    elif one.status != "error":
        say(Styled(one.source), ": ", Styled(one.summary, one.status))
    if one.fault:
        output.complain(f"{one.source}: {one.fault}")
    if one.status == "inconclusive":
        warn_of_inconclusive(one.source)
    warn_of(one.warnings)
    if in_full and one.page and one.status != "error":
        say("Report: ", one.page)
    if not (done := one.maintenance):
        return
    if in_full and done.repair:
        say()
        with project.store.reading() as db:
            if done.state == "patch":
                output.say_lines("\n".join(repairs.patch(db, done.repair).account()))
            else:
                show_repair(repairs.result(db, done.repair), runners_up=False)
        say()
    say("" if in_full else "  ", done.summary)
    if done.state == "proposed":
        say("" if in_full else "  ", f"To review it: datapro repair {one.source}")
    if done.state == "patch":
        say("" if in_full else "  ", f"To get it: datapro export patch {one.source}")
    warn_of(done.warnings)
    if in_full and done.page:
        say("Report: ", done.page)
