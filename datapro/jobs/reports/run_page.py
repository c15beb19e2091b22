"""The page of one run: its verdict, its rows at fault, and each field beside its baseline and its past."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from datapro.documents import DocumentUnreadable
from datapro.jobs.reports import faults, places
from datapro.jobs.reports.documents import KeptParts, ReportPage
from datapro.jobs.reports.history import History
from datapro.jobs.reports.pictures import SLOTS, Bar, rows_trend, spread_of
from datapro.jobs.reports.view import render
from datapro.patterns.kinds import NUMBER_KINDS
from datapro.rows import CHUNK_ROWS
from datapro.store.runs import StoredRun
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.evidence import FieldEvidence
from datapro.verification.finding import Finding
from datapro.verification.verdict import Verdict, worth_telling
from datapro.wording import percent

FIELDS_SHOWN = 60  # a wider table's page could pass 1 MB, and its worst fields come first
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


def run_page(history: History, position: int) -> ReportPage:
    """Of the checked run at this position, from the newest."""
    checked, name, folder = history.checked, history.name, history.project.docs_folder
    run, validation = checked[position], folder / places.validation(name, checked[position].id)
    past = checked[position : position + SLOTS][::-1]
    # Each run prunes the oldest. Were the last pages to link to it, it would have to rewrite them all.
    is_near_the_end = position and len(past) < SLOTS and len(history.runs) >= history.project.config.retention.runs
    is_latest = run.id == history.status.headline_run
    shown = {
        "run": run,
        "earlier": [one.id for one in checked[position + 1 : position + 2]],
        "later": [one.id for one in checked[max(0, position - 1) : position]],
        "linked": [] if is_near_the_end else [one.id for one in past],
        "repairs": [one for one in history.repairs if one.run_id == run.id or (is_latest and one.state == "proposed")],
        "replaces": history.checked_run(run.replaces),
        "replaced_by": history.replacements.get(run.id),
        "steps": history.steps if is_latest else [],
        "has_download": has_download(history, run),
    }

    def values(parts: KeptParts) -> dict[str, Any]:
        verdict = history.verdict(run)
        given = shown | {"verdict": verdict, "trend": rows_trend(past), "gx": "", "fields": [], "left_out": 0}
        if verdict is None:
            return given
        if validation.exists():
            given["gx"] = parts.of_gx(("run", run.at), lambda gx: gx.validation(validation, has_rows=verdict.rows > 0))
        told = worth_telling(verdict.findings)
        names = dict.fromkeys([*verdict.evidence, *(one.field for one in told if one.field is not None)])
        ranked = sorted(names, key=lambda field: _WORST_FIRST.index(_status(verdict, field))) if verdict.rows else []
        fields = [_field(history, past, verdict, field) for field in ranked[:FIELDS_SHOWN]]
        is_lost = shown["has_download"] and not (folder / places.faults(name, run.id)).exists()
        drawn = parts.get((run.id, run.at), lambda: _from_rows(history, run, verdict, fields), anew=bool(is_lost))
        return given | {"fields": fields, "left_out": len(ranked) - len(fields), "drawn": drawn}

    facts = shown, validation.exists(), history.zone
    return ReportPage(places.run(name, run.id), f"Run {run.id}", name, "run", facts, values)


def has_download(history: History, run: StoredRun) -> bool:
    """Whether it may have. A download goes when the run's rows do, and a clean run's page need not follow that."""
    return run.id in history.with_rows and not (run.status == "pass" and run.summary.endswith(" checked."))


def _from_rows(history: History, run: StoredRun, verdict: Verdict, fields: Sequence[FieldReport]) -> dict[str, Markup]:
    profile = history.profile(run.baseline_version)
    is_worth_reading = verdict.rows <= CHUNK_ROWS or any(map(faults.blames_rows, verdict.findings))
    if run.id not in history.with_rows or profile is None or not is_worth_reading:
        return {}
    rows, drawn = faults.RunRows(history, run, verdict, profile), {"rows": Markup()}
    if rows.positions:
        given = {"rows": rows, "faults": rows.faults(faults.SHOWN), "most": faults.MOST_LISTED, "zone": history.zone}
        drawn["rows"] = render("faults", given)
        if has_download(history, run):
            rows.write_download(history.project.docs_folder / places.faults(run.source, run.id))
    for field in fields:
        spread = None
        if field.learned and field.learned.kind in (*NUMBER_KINDS, "date") and not field.learned.is_list:
            spread = spread_of(field.learned.sample, rows.table.column(field.name).sample, field.learned.kind)
        if (blanks := rows.blanks(field.name)) or spread:
            drawn[f"field {field.name}"] = render(
                "spread", {"spread": spread, "blanks": blanks, "status": field.status}
            )
    return drawn


def _field(history: History, past: Sequence[StoredRun], verdict: Verdict, name: str) -> FieldReport:
    profile = history.profile(past[-1].baseline_version)
    trend = [_bar(history, run, name) for run in past]
    findings = [finding for finding in verdict.findings if finding.field == name]
    learned = profile.columns.get(name) if profile else None
    return FieldReport(name, _status(verdict, name), findings, verdict.evidence.get(name), learned, trend)


def _status(verdict: Verdict, name: str) -> str:
    """A run that is too small to judge has not shown that a field is sound."""
    severities = {finding.severity for finding in verdict.findings if finding.field == name}
    sound = "inconclusive" if verdict.status == "inconclusive" else "pass"
    return "fail" if "critical" in severities else "warning" if "warning" in severities else sound


def _bar(history: History, run: StoredRun, name: str) -> Bar | None:
    with suppress(DocumentUnreadable):
        if (verdict := history.verdict(run)) is not None and (likeness := _likeness(verdict, name)) is not None:
            return Bar(run, likeness, _status(verdict, name), percent(likeness))
    return None


def _likeness(verdict: Verdict, name: str) -> float | None:
    """One less the largest gap: in the share of a pattern, of blanks, or of rows that a critical finding is about."""
    evidence = verdict.evidence.get(name)
    if evidence is None or not verdict.rows:
        return 0.0 if _status(verdict, name) == "fail" else None
    gaps = [abs(evidence.expected_blank - evidence.observed_blank)]
    gaps += [abs(share.expected - share.observed) for share in evidence.shares]
    gaps += [f.rows / verdict.rows for f in verdict.findings if f.field == name and f.severity == "critical"]
    return max(0.0, 1 - max(gaps))
