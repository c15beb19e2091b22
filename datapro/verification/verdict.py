"""What a check found, and the verdict that follows from it."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, Literal, TypeAlias

from datapro.documents import DocumentFormat
from datapro.verification.checks.suspects import SUSPECT_ROWS
from datapro.verification.codes import code_of, rank_of
from datapro.verification.evidence import FieldEvidence
from datapro.verification.finding import SEVERITIES, Finding
from datapro.wording import counted, html_table, listed, printable, quoted

Status: TypeAlias = Literal["pass", "fail", "inconclusive"]

_FORMAT = DocumentFormat("verdict", 1)


@dataclass(frozen=True, init=False)
class Verdict:
    """The outcome of checking one run: its findings, the worst first, and the evidence for each field."""

    findings: tuple[Finding, ...]
    rows: int
    evidence: Mapping[str, FieldEvidence] = dataclasses.field(repr=False, hash=False)
    method: str

    def __init__(
        self,
        findings: Iterable[Finding],
        rows: int,
        evidence: Mapping[str, FieldEvidence] | None = None,
        method: str = "default",
    ) -> None:
        ordered = tuple(sorted(findings, key=_worst_first))
        self.__dict__.update(findings=ordered, rows=rows, evidence=dict(evidence or {}), method=method)

    @property
    def status(self) -> Status:
        """`"fail"` with a critical finding, `"inconclusive"` when the run is too small to judge, else `"pass"`."""
        if self._critical:
            return "fail"
        return "inconclusive" if self._doubts else "pass"

    @property
    def ok(self) -> bool:
        """Whether the run passed."""
        return self.status == "pass"

    @property
    def failed_fields(self) -> list[str]:
        """The fields with a critical finding. A run can also fail as a whole, with none."""
        return list(dict.fromkeys(finding.field for finding in self._critical if finding.field is not None))

    @property
    def suspect_rows(self) -> list[int]:
        """The positions, from 0, of the rows that are plainly wrong. `suspects` says why."""
        return sorted({row for finding in self._suspicions for row in finding.rule["positions"]})

    @property
    def suspects(self) -> list[tuple[int, str | None, str]]:
        """Each suspect row's position, with the field and the reason. A row may be there for several fields."""
        found = [(row, one.field, one.found) for one in self._suspicions for row in one.rule["positions"]]
        return sorted(found, key=lambda suspect: suspect[0])

    @property
    def summary(self) -> str:
        """The verdict in one sentence."""
        rows = counted(self.rows, "row")
        if self.status == "inconclusive":
            if changed := [finding.field for finding in self._doubts if finding.field is not None]:
                return printable(f"Inconclusive: {listed(changed)} changed, and there are too few rows to judge.")
            return f"Inconclusive: with {rows}, the run is too small to judge."
        if self.ok:
            warnings = sum(finding.severity == "warning" and finding.code != SUSPECT_ROWS for finding in self.findings)
            counts = {"suspect row": len(self.suspect_rows), "warning": warnings}
            besides = listed(counted(count, noun) for noun, count in counts.items() if count)
            return f"Passed: {rows} checked" + (f", with {besides}." if besides else ".")
        faults: dict[str | None, str] = {}
        for finding in self._critical:
            where = "" if finding.field is None else f" in {finding.field}"
            faults.setdefault(finding.field, finding.code.replace("_", " ") + where)
        if self._critical[0].code == "no_rows":
            return "Failed: the run has no rows."
        return printable(f"Failed: {listed(faults.values())} ({rows} checked).")

    def to_dict(self) -> dict[str, Any]:
        """The verdict as plain, versioned JSON data."""
        return _FORMAT.stamp(
            {
                "status": self.status,
                "summary": self.summary,
                "method": self.method,
                "rows": self.rows,
                "failed_fields": self.failed_fields,
                "suspect_rows": self.suspect_rows,
                "findings": [finding.to_dict() for finding in self.findings],
                "evidence": {name: evidence.to_dict() for name, evidence in self.evidence.items()},
            }
        )

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> "Verdict":
        """The inverse of `to_dict`."""

        def build(body: Mapping[str, Any]) -> "Verdict":
            evidence = {name: FieldEvidence.from_dict(shown) for name, shown in body["evidence"].items()}
            return cls(map(Finding.from_dict, body["findings"]), int(body["rows"]), evidence, body["method"])

        return _FORMAT.parse(document, build)

    def __bool__(self) -> bool:
        """So that `if verdict:` cannot let a failed run through."""
        return self.ok

    def __str__(self) -> str:
        return "\n".join([self.summary, *(f"  {one.severity:8}  {one}" for one in worth_telling(self.findings))])

    def _repr_html_(self) -> str:
        rows = [(f.severity, f.field or "", f.message, ", ".join(map(quoted, f.examples))) for f in self.findings]
        table = html_table(("Severity", "Field", "Finding", "Examples"), rows) if rows else ""
        return f"<p><strong>{escape(self.summary)}</strong></p>{table}"

    @property
    def _critical(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "critical"]

    @property
    def _suspicions(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.code == SUSPECT_ROWS]

    @property
    def _doubts(self) -> list[Finding]:
        return [f for f in self.findings if code_of(f).is_doubt and f.severity == "warning"]


def worth_telling(findings: Sequence[Finding]) -> list[Finding]:
    """A run without rows lacks every field, which need not be said of each."""
    is_empty = any(finding.code == "no_rows" for finding in findings)
    return [finding for finding in findings if not (is_empty and finding.code == "missing_field")]


def _worst_first(finding: Finding) -> tuple[int, int, str, str]:
    severity = SEVERITIES.index(finding.severity)
    return severity, rank_of(finding), finding.field or "", finding.message
