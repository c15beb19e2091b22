"""The page of one run: its verdict, and each field beside its baseline and its past."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import Connection

from datapro.documents import DocumentUnreadable
from datapro.jobs.run.expectations import fails_only_expectations
from datapro.store import runs, versions
from datapro.store.runs import Output, StoredRun
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.evidence import FieldEvidence
from datapro.verification.finding import Finding
from datapro.verification.verdict import Verdict
from datapro.wording import percent
from datapro_expectations.reports import places
from datapro_expectations.reports.documents import Block, ReportPage
from datapro_expectations.reports.history import History
from datapro_expectations.reports.pictures import SLOTS, Bar
from datapro_expectations.reports.validations import validation_sections

FIELDS_SHOWN = 100  # a wider table's page would be megabytes, and its worst fields come first
_WORST_FIRST = ("fail", "warning", "inconclusive", "pass")


@dataclass(frozen=True)
class FieldReport:
    """A field that is gone from the run has no evidence, and a new one nothing learned either."""

    name: str
    status: str
    findings: list[Finding]
    evidence: FieldEvidence | None
    learned: FieldProfile | None
    trend: list[Bar | None]


def run_page(history: History, run: StoredRun) -> ReportPage:
    validation = history.project.docs_folder / places.validation(history.name, run.id)
    links = {
        "repairs": [repair for repair in history.repairs if repair.run_id == run.id],
        "replaces": history.checked_run(run.replaces),
        "replaced_by": next((later for later in history.runs if later.replaces == run.id), None),
        "proposal": history.status.proposal if _awaits_decision(history, run) else None,
        "awaits_decision": _awaits_decision(history, run),
    }

    def blocks() -> Iterator[Block]:
        checked = history.checked
        past = checked[checked.index(run) :][:SLOTS][::-1]
        with history.project.store.reading() as db:
            verdict = runs.verdict(db, run.id)
            verdicts = {earlier.id: _readable_verdict(db, earlier) for earlier in past[:-1]} | {run.id: verdict}
            baseline = versions.baseline(db, history.name, run.baseline_version) if verdict is not None else None
        only_expectations = verdict is not None and fails_only_expectations(verdict)
        yield Block(
            "run", run=run, zone=history.zone, past=past, verdict=verdict, only_expectations=only_expectations, **links
        )
        if verdict is not None:
            learned = baseline.profile.columns if baseline else {}
            names = dict.fromkeys([*verdict.evidence, *(f.field for f in verdict.findings if f.field is not None)])
            ranked = sorted(names, key=lambda name: _WORST_FIRST.index(_status(verdict, name)))
            fields = [_field(name, verdict, learned.get(name), verdicts) for name in ranked[:FIELDS_SHOWN]]
            yield Block("fields", fields=fields, rows=verdict.rows, left_out=len(ranked) - len(fields))
        if sections := validation_sections(validation):
            yield Block("gx_page", title="The checkpoint's result in Great Expectations", sections=sections)

    facts = run, links, validation.exists(), history.zone
    return ReportPage(places.run(history.name, run.id), f"Run {run.id}", history.name, facts, blocks)


def _awaits_decision(history: History, run: StoredRun) -> bool:
    return run.status == "fail" and run.output == Output.HELD and run is history.runs[0]


def _readable_verdict(db: Connection, run: StoredRun) -> Verdict | None:
    with suppress(DocumentUnreadable):
        return runs.verdict(db, run.id)
    return None


def _field(
    name: str, verdict: Verdict, learned: FieldProfile | None, past: Mapping[int, Verdict | None]
) -> FieldReport:
    trend = [_bar(run_id, earlier, name) for run_id, earlier in past.items()]
    findings = [finding for finding in verdict.findings if finding.field == name]
    return FieldReport(name, _status(verdict, name), findings, verdict.evidence.get(name), learned, trend)


def _status(verdict: Verdict, name: str) -> str:
    """A run that is too small to judge has not shown that a field is sound."""
    severities = {finding.severity for finding in verdict.findings if finding.field == name}
    sound = "inconclusive" if verdict.status == "inconclusive" else "pass"
    return "fail" if "critical" in severities else "warning" if "warning" in severities else sound


def _bar(run_id: int, verdict: Verdict | None, name: str) -> Bar | None:
    if verdict is None or (likeness := _likeness(verdict, name)) is None:
        return None
    return Bar(likeness, _status(verdict, name), f"Run {run_id}: {percent(likeness)}")


def _likeness(verdict: Verdict, name: str) -> float | None:
    """One less the largest gap: in the share of a pattern, of blanks, or of rows that a critical finding is about."""
    evidence = verdict.evidence.get(name)
    if evidence is None or not verdict.rows:
        return 0.0 if _status(verdict, name) == "fail" else None
    gaps = [abs(evidence.expected_blank - evidence.observed_blank)]
    gaps += [abs(share.expected - share.observed) for share in evidence.shares]
    gaps += [f.rows / verdict.rows for f in verdict.findings if f.field == name and f.severity == "critical"]
    return max(0.0, 1 - max(gaps))
