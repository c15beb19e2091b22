"""Rows whose detail page did not arrive. Each is suspect, and its blanks say nothing about the run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from datapro.jobs.batches import Batch
from datapro.secrets import redact
from datapro.verification.checks.suspects import Suspicion
from datapro.verification.finding import Severity
from datapro.verification.row_rules import AtPositions
from datapro.verification.verdict import Verdict
from datapro.wording import EXAMPLES

if TYPE_CHECKING:
    from datapro.jobs.details import Details


def with_unreached(batch: Batch, link: str, details: "Details") -> Batch:
    """A few such rows are set aside from the check. Many fail the run, and blame the link."""
    links = batch.records[link].tolist()
    by_reason: dict[str, list[int]] = {}
    for position, cell in enumerate(links):
        if cell is not None and cell not in details.pages:
            by_reason.setdefault(details.lost.get(cell, "its link is not a web address"), []).append(position)
    unreached = sorted(position for positions in by_reason.values() for position in positions)
    are_many = details.are_many(len(unreached), len(links))
    severity: Severity = "critical" if are_many else "warning"
    findings = []
    for reason, rows in by_reason.items():
        examples = tuple(redact(details.failures.get(links[at], str(links[at]))) for at in rows[:EXAMPLES])
        findings.append(Suspicion(link, reason, np.array(rows), examples=examples).finding(len(links), severity))
    is_whole = are_many or len(unreached) == len(links)
    return replace(batch, findings=[*batch.findings, *findings], set_aside=() if is_whole else unreached)


def among_all_rows(verdict: Verdict, rows: int, set_aside: Sequence[int]) -> Verdict:
    """A verdict on the other rows, with their positions in the whole run."""
    if not set_aside:
        return verdict
    places = sorted(set(range(rows)).difference(set_aside))
    findings = [
        replace(one, rule=AtPositions([places[at] for at in one.rule["positions"]]).to_dict())
        if "positions" in one.rule
        else one
        for one in verdict.findings
    ]
    return Verdict(findings, rows, verdict.evidence, verdict.method)
