"""What a check found, and the verdict that follows from it."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from html import escape
from typing import Any, Literal, TypeAlias

from datapro.documents import DocumentFormat
from datapro.wording import commonest_texts, counted, html_table, listed, printable, quoted

Severity: TypeAlias = Literal["critical", "warning", "info"]
Status: TypeAlias = Literal["pass", "fail", "inconclusive"]

_FORMAT = DocumentFormat("verdict", 1)
_SEVERITIES = ("critical", "warning", "info")

CODES = {
    "no_rows": "The run has no rows, and this source does not have quiet runs.",
    "rows_unread": "Pages gave no rows, although they still hold rows or are unlike the other pages.",
    "canary_failed": "A row whose values are known is missing, or has other values.",
    "row_count": "The number of rows is far from that of past runs.",
    "rows_per_page": "Each page gave far fewer or far more rows than it used to.",
    "repeated_rows": "Whole rows repeat, as when paging is stuck.",
    "repeated_keys": "Different rows share a key.",
    "missing_field": "A field that had values is gone.",
    "field_swapped": "A field holds values like those of another field.",
    "rows_misaligned": "Items that are known by their key have the values of other rows.",
    "field_copied": "A field repeats another field of the same row.",
    "blank_values": "Many more cells are blank, or hold N/A and the like.",
    "garbled_text": "Markup, entities, wrongly decoded characters or code have leaked in.",
    "placeholder": "A stand-in such as a template variable or a loading message has replaced values.",
    "stuck_value": "One value fills a field that used to vary.",
    "list_changed": "Lists shrank, fused or grew, or a field changed between a list and a single value.",
    "notation_changed": "Dates, numbers, amounts, URLs or booleans are written in another way or another unit.",
    "scale_changed": "Numbers are of another order of magnitude.",
    "format_changed": "Text no longer has the shape that was learned.",
    "text_truncated": "Text is cut off.",
    "new_values": "A field with a small, fixed set of values has new ones.",
    "new_field": "There are values in a field that was absent or empty.",
    "stale": "The run has the same rows as the runs before it, from a source that used to change.",
    "unknown_field": "A field that is tuned in the settings does not exist.",
    "looks_different": "A field has changed, and there are too few rows to prove that it is broken.",
    "too_few_rows": "The run is too small to show anything but a plain fault.",
    "patterns_changed": "The paper's goodness-of-fit test rejects the field's pattern counts.",
}
"""Every finding code with its meaning, the most telling first."""

_RANKS = {code: rank for rank, code in enumerate(CODES)}


@dataclass(frozen=True)
class Finding:
    """One way in which a run differs from the profile. `field` is None when it is about the whole table.

    A critical finding fails the run. `rows` is the number of rows affected, estimated where a sample was judged.
    """

    code: str
    field: str | None
    severity: Severity
    message: str
    expected: str = ""
    found: str = ""
    examples: tuple[str, ...] = ()
    rows: int = 0
    rule: Mapping[str, Any] = dataclasses.field(default_factory=dict, repr=False, hash=False)

    def to_dict(self) -> dict[str, Any]:
        """The finding as plain JSON data."""
        return asdict(self) | {"examples": list(self.examples)}

    @classmethod
    def from_dict(cls, body: Mapping[str, Any]) -> "Finding":
        """The inverse of `to_dict`."""
        if body["severity"] not in _SEVERITIES:
            raise ValueError(f"unknown severity {body['severity']!r}")
        texts = (body[name] for name in ("code", "field", "severity", "message", "expected", "found"))
        return cls(*texts, tuple(body["examples"]), int(body["rows"]), dict(body.get("rule", {})))  # type: ignore

    def __str__(self) -> str:
        examples = f" For example: {', '.join(map(quoted, self.examples))}" if self.examples else ""
        return printable(f"{self.field}: {self.message}" if self.field is not None else self.message) + examples


def contrast(
    code: str,
    field: str | None,
    found: str,
    expected: str,
    *,
    severity: Severity = "critical",
    examples: Iterable[tuple[str, int]] = (),
    rows: int = 0,
    rule: Mapping[str, Any] | None = None,
) -> Finding:
    """A finding that sets what came beside the baseline. `rule` tells `offending_rows` which rows it is about."""
    message = f"{found[0].upper()}{found[1:]}; in the baseline, {expected}."
    return Finding(code, field, severity, message, expected, found, commonest_texts(examples), rows, rule or {})


@dataclass(frozen=True)
class Share:
    """One pattern or notation, with the share of filled values that had it in the profile and have it in the run."""

    label: str
    expected: float
    observed: float
    examples: tuple[str, ...] = ()


@dataclass(frozen=True)
class FieldEvidence:
    """What a field looked like beside what was expected, whether it passed or not."""

    kind: str
    expected_blank: float
    observed_blank: float
    shares: tuple[Share, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        shares = [asdict(share) | {"examples": list(share.examples)} for share in self.shares]
        return asdict(self) | {"shares": shares}

    @classmethod
    def from_dict(cls, body: Mapping[str, Any]) -> "FieldEvidence":
        shares = (Share(s["label"], s["expected"], s["observed"], tuple(s["examples"])) for s in body["shares"])
        return cls(body["kind"], body["expected_blank"], body["observed_blank"], tuple(shares))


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
    def summary(self) -> str:
        """The verdict in one sentence."""
        rows = counted(self.rows, "row")
        if self.status == "inconclusive":
            if changed := [finding.field for finding in self._doubts if finding.field is not None]:
                return printable(f"Inconclusive: {listed(changed)} changed, and there are too few rows to judge.")
            return f"Inconclusive: with {rows}, the run is too small to judge."
        if self.ok:
            warnings = sum(finding.severity == "warning" for finding in self.findings)
            return f"Passed: {rows} checked" + (f", with {counted(warnings, 'warning')}." if warnings else ".")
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
        return "\n".join([self.summary, *(f"  {finding.severity:8}  {finding}" for finding in self.findings)])

    def _repr_html_(self) -> str:
        rows = [(f.severity, f.field or "", f.message, ", ".join(map(quoted, f.examples))) for f in self.findings]
        table = html_table(("Severity", "Field", "Finding", "Examples"), rows) if rows else ""
        return f"<p><strong>{escape(self.summary)}</strong></p>{table}"

    @property
    def _critical(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "critical"]

    @property
    def _doubts(self) -> list[Finding]:
        return [f for f in self.findings if f.code in ("looks_different", "too_few_rows") and f.severity == "warning"]


def _worst_first(finding: Finding) -> tuple[int, int, str, str]:
    severity = _SEVERITIES.index(finding.severity)
    return severity, _RANKS.get(finding.code, len(_RANKS)), finding.field or "", finding.message
