from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from datapro.wording import percent
from datapro_cli import options
from datapro_cli.output import Styled, report, say, say_table
from datapro_cli.rows import limit_option, show_rows
from datapro_cli.showing import moment, run_json, show_finding, show_run, values_line

if TYPE_CHECKING:
    from datapro.jobs.explain import Offenders
    from datapro.verification.evidence import FieldEvidence


@click.command()
@options.source_argument
@click.option("--run", "run_id", type=click.IntRange(1, 2**31 - 1), metavar="ID", help="Default: the last run.")
@click.option("--rows", "with_rows", is_flag=True, help="List the rows at fault.")
@limit_option
@options.common_options
def explain(name: str, run_id: int | None, with_rows: bool, limit: int | None) -> None:
    """Say what a run was expected to hold, and what came.

    \b
    Example:
      datapro explain shop --rows
    """
    from datapro.jobs.explain import find_offenders, find_run
    from datapro.verification.codes import UNMET_EXPECTATION

    project = options.open_project()
    run, verdict = find_run(project, name, run_id)
    offenders = find_offenders(project, run, verdict, limit) if with_rows and verdict is not None else None
    show_run(run, verdict if offenders is None else None)
    for found in offenders or ():
        show_finding(found.finding)
        _show_rows(found)
    if verdict is not None and offenders is None:
        for field in dict.fromkeys(one.field for one in verdict.findings if one.code != UNMET_EXPECTATION):
            if field is not None and field in verdict.evidence:
                _show_evidence(field, verdict.evidence[field])
    say()
    against = f", against baseline {run.baseline_version}" if run.baseline_version else ""
    say(f"Run {run.id} of {moment(run.at)}{f', from {run.origin}' if run.origin else ''}{against}.")

    document = run_json(run, verdict)
    document["evidence"] = verdict.to_dict()["evidence"] if verdict is not None else {}
    for finding, found in zip(document["findings"], offenders or (), strict=False):
        finding["offending_rows"] = [asdict(row) for row in found.rows]
    report(document)


def _show_evidence(field: str, evidence: "FieldEvidence") -> None:
    rows = [
        (share.label, percent(share.expected), percent(share.observed), values_line(share.examples))
        for share in evidence.shares
    ]
    rows.append(("blank", percent(evidence.expected_blank), percent(evidence.observed_blank), ""))
    say()
    say(Styled(field), f" ({evidence.kind})")
    say_table(("Pattern", "Expected", "Found", "For example"), rows, indent="  ")


def _show_rows(found: "Offenders") -> None:
    if not found.rows:
        return
    fields = [field for field in found.rows[0].record if field != "_page"]
    fields.sort(key=lambda field: field != found.finding.field)
    show_rows(
        fields, [row.record for row in found.rows], found.total, [row.number for row in found.rows], indent="    "
    )
    if found.unlisted:
        say(f"    The run has {found.unlisted:,} more such rows, whose numbers are not kept.")
