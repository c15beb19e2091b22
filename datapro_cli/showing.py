"""Runs, verdicts and repairs, for people and as JSON."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from datapro.wording import listed, quoted, shortened
from datapro_cli.output import Part, Styled, badge, say, warn

if TYPE_CHECKING:
    from datapro.jobs.next_steps import NextStep
    from datapro.maintenance.result import RepairResult
    from datapro.store.runs import StoredRun
    from datapro.verification.finding import Finding
    from datapro.verification.verdict import Verdict

SHOWN_VALUES = 3
SHOWN_FIELDS = 8
SHOWN_CANDIDATES = {"repaired": 1, "unsure": 3, "not found": 3}  # the runners-up of a proven field are mostly noise
VALUE_WIDTH = 40  # three values then fit on a line


def moment(at: datetime | None) -> str:
    return f"{at.astimezone():%Y-%m-%d %H:%M}" if at else "-"


def values_line(values: Iterable[str]) -> str:
    return ", ".join(quoted(shortened(value, VALUE_WIDTH)) for value in list(values)[:SHOWN_VALUES])


def show_run(run: "StoredRun", verdict: "Verdict | None") -> None:
    from datapro.verification.verdict import worth_telling

    say(Styled(run.source), ": ", Styled(run.summary, run.status))
    for finding in _grouped(worth_telling(verdict.findings)) if verdict is not None else ():
        show_finding(finding)
    for note in run.notes:
        say("  ", note)


def _grouped(findings: Iterable["Finding"]) -> list["Finding"]:
    """Findings that say the same of several fields, as one."""
    alike: dict[tuple[object, ...], list[Finding]] = {}
    for finding in findings:
        alike.setdefault((finding.severity, finding.message, finding.examples), []).append(finding)
    return [
        replace(first, field=listed((one.field or "" for one in (first, *rest)), SHOWN_FIELDS)) if rest else first
        for first, *rest in alike.values()
    ]


def show_finding(finding: "Finding", *, indent: str = "  ") -> None:
    about: list[Part] = [Styled(finding.field), ": "] if finding.field is not None else []
    say(indent, Styled(f"{finding.severity:8}", finding.severity), "  ", *about, finding.message)
    if finding.examples:
        say(indent, " " * 10, "For example: ", ", ".join(map(quoted, finding.examples)))


def run_json(run: "StoredRun", verdict: "Verdict | None") -> dict[str, Any]:
    """The run, with its verdict's findings where it has one."""
    judged = verdict.to_dict() if verdict is not None else {}
    return asdict(run) | {name: judged.get(name, []) for name in ("failed_fields", "findings", "suspect_rows")}


def show_repair(result: "RepairResult", *, runners_up: bool = True) -> None:
    say("Diagnosis: ", Styled(result.diagnosis.kind), ". ", result.diagnosis.reason)
    for title, new, old in result.changed_rows():
        say(f"  {title}: ", new, f"; they were {result.marked(old)}" if old else "")
    for name, field in result.fields.items():
        say("  ", Styled(name), ": ", badge(field.status), f" ({field.confidence:.0%})" if field.is_ranked else "")
        if field.status == "kept":
            continue
        lines = [
            ("old rule", result.marked(field.old_rule)),
            ("new rule", field.new_rule),
            ("values", values_line(field.values)),
        ]
        for label, text in (*lines, ("why", " ".join(field.reasons))):
            if text:
                say(f"    {label:9} {text}")
        others = [candidate for candidate in result.candidates.get(name, ()) if candidate.rank != field.rank]
        for candidate in others[: SHOWN_CANDIDATES[field.status]] if runners_up else ():
            say(f"    {f'pick {candidate.rank}':9} {values_line(candidate.values)}  from {candidate.rule}")
    if result.old_is_inferred:
        say("  DataPro inferred the old rules from the old pages. Your scraper's own may differ.")


def show_steps(steps: Sequence["NextStep"]) -> None:
    if steps:
        say()
    width = max((len(step.purpose) + 2 for step in steps if step.command), default=0)
    for purpose, command in steps:
        say(f"{purpose + ':':{width}}  {command}" if command else purpose)


def warn_of(faults: Iterable[str | None]) -> None:
    for fault in filter(None, faults):
        warn(fault)


def warn_of_inconclusive(source: str) -> None:
    warn(f"The run of {source} was too small to judge. If runs like it are normal: datapro accept baseline {source}")
