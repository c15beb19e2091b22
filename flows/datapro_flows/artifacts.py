"""Prefect artifacts: a short account of a run or a repair, with a link to its page in Data Docs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from prefect.artifacts import create_markdown_artifact

from datapro.jobs.run.record import Outcome
from datapro.jobs.summaries import findings_table
from datapro.markdown import as_markdown, markdown_table
from datapro.secrets import redact
from datapro.sources.project import Project
from datapro.wording import printable
from datapro_flows.names import artifact_key
from datapro_flows.outcomes import SourceReport

if TYPE_CHECKING:
    from datapro.jobs.patch.make import KeptPatch
    from datapro.jobs.repair.find import Attempt


def publish_run(project: Project, outcome: Outcome, page: str | None) -> None:
    run = outcome.run
    table = findings_table(outcome.verdict.findings if outcome.verdict is not None else ())
    _publish((project.name, run.source), f"{run.source}, run {run.id}", outcome.fault or run.summary, table, page)


def publish_repair(project: Project, attempt: "Attempt", summary: str, page: str | None) -> None:
    rows = [
        (name, field.status, attempt.result.marked(field.old_rule), field.new_rule or "", " | ".join(field.values[:3]))
        for name, field in attempt.result.fields.items()
    ]
    table = markdown_table(("Field", "Status", "Old rule", "New rule", "Values"), rows)
    source = attempt.repair.source
    _publish((project.name, source, "repair"), f"{source}, repair {attempt.repair.id}", summary, table, page)


def publish_patch(project: Project, kept: "KeptPatch", page: str | None) -> None:
    rows = [(one.place, one.old, one.fault, ", ".join(one.feeds), one.outcome) for one in kept.patch.selectors]
    table = markdown_table(("Where", "Selector", "Fault", "Feeds", "Patch"), rows)
    # An indented block shows its text as it is, and nothing in it can end it.
    diff = "".join(f"    {printable(redact(line.expandtabs(4)))}\n" for line in kept.patch.diff.splitlines())
    source, body = kept.repair.source, "\n\n".join(filter(None, [table, diff]))
    _publish((project.name, source, "patch"), f"{source}, repair {kept.repair.id}", kept.repair.summary, body, page)


def publish_fleet(project: Project, reports: Sequence[SourceReport], page: str | None) -> None:
    rows = [(one.source, one.status, one.fault or one.summary) for one in reports if one.status != "pass" or one.fault]
    summary = f"{len(reports) - len(rows)} of {len(reports)} sources passed."
    _publish((project.name,), project.name, summary, markdown_table(("Source", "Result", "Summary"), rows), page)


def _publish(key: Sequence[str], title: str, summary: str, table: str, page: str | None) -> None:
    link = f"Report: [{as_markdown(page)}](<{page}>)" if page else ""
    markdown = "\n\n".join(filter(None, [f"## {as_markdown(title)}", as_markdown(summary), table, link]))
    create_markdown_artifact(markdown, key=artifact_key(*key), description=as_markdown(summary))
