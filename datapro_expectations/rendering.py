"""How the expectations show themselves in any Data Docs site.

GX escapes only the string parameters of a string template. Table cells, list parameters and the template itself reach
the page as they are, so every text here that came from data is a string parameter.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from great_expectations.render.components import (
    RenderedComponentContent,
    RenderedStringTemplateContent,
    RenderedTableContent,
)

from datapro.patterns.prototype import Prototype
from datapro.verification.evidence import FieldEvidence
from datapro.verification.finding import Finding
from datapro.verification.verdict import Verdict
from datapro.wording import percent, printable, shortened

_BAR_EMS = 6
_LEADS = {"form": "Values are", "start": "Values start with", "end": "They end with"}
_CODE = {"tag": "code", "styles": {"overflow-wrap": "anywhere"}}
_SEVERITY_CLASSES = {"critical": "text-danger", "warning": "text-warning", "info": "text-muted"}
_TABLE_STYLING = {"body": {"classes": ["table", "table-sm", "mt-2"]}}


def line(
    template: str, styles: dict[str, Any] | None = None, *, tag: str = "span", **params: str
) -> RenderedStringTemplateContent:
    """A piece of text. `template` is ours, and `params` may be anyone's."""
    escaped_by_gx = {name: printable(text) for name, text in params.items()}
    content = {"template": template, "params": escaped_by_gx, "tag": tag, "styling": {"params": styles or {}}}
    return RenderedStringTemplateContent(string_template=content)


def code(template: str, **params: str) -> RenderedStringTemplateContent:
    """A piece of text whose parameters are set as code."""
    return line(template, dict.fromkeys(params, _CODE), **params)


def prototype_lines(prototype: Prototype) -> list[RenderedComponentContent]:
    """How values start and end, and how long they are."""
    if not prototype.examples:
        return []
    lines: list[RenderedComponentContent] = []
    for part, patterns in prototype.parts():
        shares = (f" ({percent(prototype.share_of(pattern))})" if pattern.count else "" for pattern in patterns)
        listing = ", ".join(f"$p{at}{share}" for at, share in enumerate(shares))
        lines.append(code(f"\n{_LEADS[part]} {listing}.", **{f"p{at}": str(p) for at, p in enumerate(patterns)}))
    if not prototype.is_one_token:
        lines.append(line(f"\nThey have {prototype.length}."))
    if blanks := {f"b{at}": text for at, text in enumerate(sorted(prototype.blanks))}:
        lines.append(code(f"\nA blank may be written {', '.join(f'${name}' for name in blanks)}.", **blanks))
    return lines


def evidence_tables(verdict: Verdict) -> list[RenderedComponentContent]:
    """The findings with their offending values, then expected beside observed shares."""
    tables = [_findings_table(verdict.findings)] if verdict.findings else []
    return [*tables, *map(_shares_table, verdict.evidence.values())]


def unexpected_table(counts: Iterable[Mapping[str, Any]]) -> RenderedTableContent:
    """GX's own table of unexpected values would write them as HTML."""
    rows = [[_values([str(one["value"])]), line(f"{one['count']:,}")] for one in counts]
    return _table(["Unexpected value", "Count"], rows)


def _findings_table(findings: Iterable[Finding]) -> RenderedTableContent:
    rows = [
        [
            line("$severity", {"severity": {"classes": [_SEVERITY_CLASSES[f.severity]]}}, severity=f.severity),
            line("$message", message=f.message if f.field is None else f"{f.field}: {f.message}"),
            _values(f.examples),
        ]
        for f in findings
    ]
    return _table(["Severity", "Finding", "Offending values"], rows)


def _shares_table(evidence: FieldEvidence) -> RenderedTableContent:
    rows = [
        [code("$label", label=share.label), _bar(share.expected), _bar(share.observed), _values(share.examples)]
        for share in evidence.shares
    ]
    if evidence.expected_blank or evidence.observed_blank:
        rows.append([line("blank"), _bar(evidence.expected_blank), _bar(evidence.observed_blank), line("")])
    return _table(["Pattern", "Expected", "Observed", "Examples"], rows)


def _table(header: list[str], rows: list[list[Any]]) -> RenderedTableContent:
    return RenderedTableContent(header_row=header, table=rows, styling=_TABLE_STYLING)


def _values(values: Sequence[str]) -> RenderedStringTemplateContent:
    params = {f"v{at}": shortened(value) for at, value in enumerate(values)}
    return code("\n".join(f"${name}" for name in params), **params)


def _bar(share: float) -> RenderedStringTemplateContent:
    """Drawn by a style, since GX's graphs need a script from the network."""
    box = {"display": "inline-block", "height": "0.7em", "width": f"{share * _BAR_EMS:.2f}em", "background": "#5b8def"}
    return line("$bar $share", {"bar": {"styles": box}}, bar="", share=percent(share))
