"""The demo's steps. Each calls what the commands call, and prints what came of it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from datapro.errors import DataProError
from datapro.jobs.batches import frame
from datapro.jobs.explain import find_run
from datapro.jobs.induce import induce_from_examples
from datapro.jobs.run.judge import require_baseline
from datapro.sources.project import Project
from datapro.store import repairs
from datapro.wording import counted
from datapro_cli.demo.own_scraper import learn_scraper, show_patch
from datapro_cli.demo.shop import Shop, second_design
from datapro_cli.output import Styled, say, say_table
from datapro_cli.showing import show_finding, values_line, warn_of
from datapro_flows.outcomes import SourceReport
from datapro_flows.running import quiet_prefect, run_sources

SOURCE = "teas"
EXAMPLE_ROWS = 3


def tell(folder: Path) -> dict[str, Any]:
    shop, project = Shop(), Project(folder)
    with shop.served():
        _learn(project, shop)
        with quiet_prefect(project):
            shop.first += 30
            _heading("2. New teas arrive")
            before = _run(project, "pass")
            own = learn_scraper(folder / "own-scraper", shop)

            shop.first += 6
            shop.design = second_design
            _heading("3. The shop is redesigned, and the old rules still return values")
            broken = _run(project, "fail")
            _heading("4. Maintenance finds the data again")
            _show_repair(project, broken)

            shop.first += 20
            _heading("5. The next run")
            after = _run(project, "pass")
        _heading("6. A scraper of your own, which the same redesign broke, gets a patch")
        show_patch(own)
    index = project.docs_link()
    say()
    say("Report:  ", index)
    say("Project: ", str(project.root))
    return {"project": project.root, "report": index, "runs": [asdict(run) for run in (before, broken, after)]}


def _learn(project: Project, shop: Shop) -> None:
    settings = {"pages": shop.page_urls, "key": "code", "repair": {"policy": "apply"}, "publish": {"file": "teas.csv"}}
    project.add_source(SOURCE, settings)
    induced = induce_from_examples(project, SOURCE, frame([tea.record for tea in shop.teas[:EXAMPLE_ROWS]]))
    _heading(f"1. Learn a shop from {EXAMPLE_ROWS} example rows", first=True)
    fields, records = require_baseline(project, SOURCE).profile.columns, induced.batch.records
    say(f"   {counted(len(records), 'row')} on {counted(len(induced.batch.pages), 'page')} at {shop.url}")
    rows = [
        (name, values_line(records[name][:1]), field.kind, str(field.prototype.start[0]))
        for name, field in fields.items()
    ]
    say_table(("Field", "For example", "Kind", "Starts with"), rows, indent="   ")


def _run(project: Project, expected: str) -> SourceReport:
    (report,) = run_sources(project, [SOURCE])
    warn_of(report.warnings)
    if report.status != expected:
        raise DataProError(f"The demo expected this run to {expected}. {report.summary} See {project.root}.")
    run, verdict = find_run(project, SOURCE, report.run)
    say("   ", Styled(run.summary, run.status), *(f" {note}" for note in run.notes))
    for finding in verdict.findings if verdict is not None else ():
        show_finding(finding, indent="   ")
    return report


def _show_repair(project: Project, report: SourceReport) -> None:
    done = report.maintenance
    if done is None or done.repair is None or done.state != "applied":
        raise DataProError(f"The demo expected a repair. {done.summary if done else ''} See {project.root}.")
    with project.store.reading() as db:
        result = repairs.result(db, done.repair)
    rows = [
        (name, field.old_rule or "", field.new_rule or "", values_line(field.values[:2]))
        for name, field in result.fields.items()
        if field.status != "kept"
    ]
    say_table(("Field", "Old rule", "New rule", "Values"), rows, indent="   ")
    say("   ", done.summary)


def _heading(text: str, *, first: bool = False) -> None:
    if not first:
        say()
    say(Styled(text))
