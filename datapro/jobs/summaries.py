"""A check's result as JUnit XML and as Markdown, for CI to show."""

from collections.abc import Iterable, Sequence
from xml.etree import ElementTree

from datapro.markdown import as_markdown, markdown_table
from datapro.secrets import redact
from datapro.verification.finding import Finding
from datapro.verification.verdict import Verdict, worth_telling
from datapro.wording import printable

_DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'
JUNIT_START = f'{_DECLARATION}<testsuites name="datapro">'
_WHOLE_RUN = "the run"
_MOST_FINDINGS = 100  # GitHub shows no summary of more than 1 MB


def findings_table(findings: Iterable[Finding]) -> str:
    rows = [(one.severity, one.field or "", one.message, " | ".join(one.examples)) for one in findings]
    return markdown_table(("Severity", "Field", "Finding", "Examples"), rows)


def markdown_summary(name: str, verdict: Verdict | None, notes: Sequence[str]) -> str:
    """Without a verdict, the notes say why the run could not be checked."""
    findings = worth_telling(verdict.findings) if verdict is not None else []
    more = [f"And {len(findings) - _MOST_FINDINGS} more findings."] if len(findings) > _MOST_FINDINGS else []
    summary = "Could not be checked." if verdict is None else verdict.summary
    parts = [f"### {as_markdown(name)}", as_markdown(summary), findings_table(findings[:_MOST_FINDINGS])]
    return "".join(f"\n{part}\n" for part in (*parts, *map(as_markdown, (*more, *notes))) if part)


def junit_report(name: str, verdict: Verdict | None, notes: Sequence[str]) -> str:
    """A test for the run as a whole and one for each field. Only a critical finding fails one."""
    root = ElementTree.Element("testsuites", name="datapro")
    suite = ElementTree.SubElement(root, "testsuite", name=_text([name]))
    findings = worth_telling(verdict.findings) if verdict is not None else []
    fields = [*(verdict.evidence if verdict is not None else ()), *(one.field for one in findings)]
    for field in dict.fromkeys([None, *fields]):
        label = _WHOLE_RUN if field is None else f"field {field}"
        case = ElementTree.SubElement(suite, "testcase", classname=_text([f"datapro.{name}"]), name=_text([label]))
        own = [one for one in findings if one.field == field]
        if critical := [one for one in own if one.severity == "critical"]:
            failure = ElementTree.SubElement(case, "failure", type=critical[0].code, message=_text(critical[:1]))
            failure.text = _text(critical)
        elif verdict is None:
            ElementTree.SubElement(case, "error", message=_text(notes[:1])).text = _text(notes)
        elif verdict.status == "inconclusive":
            ElementTree.SubElement(case, "skipped", message=_text([verdict.summary]))
        told = [verdict.summary, *notes] if field is None and verdict is not None else []
        if told := [*told, *(f"{one.severity}: {one}" for one in own if one not in critical)]:
            ElementTree.SubElement(case, "system-out").text = _text(told)
    counts = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    suite.attrib |= {count: str(len(suite.findall(f".//{tag}"))) for count, tag in counts.items()}
    ElementTree.indent(root)
    return f"{_DECLARATION}{ElementTree.tostring(root, encoding='unicode')}\n"


def _text(lines: Iterable[object]) -> str:
    """XML cannot hold control characters, not even escaped."""
    return "\n".join(printable(redact(str(line))) for line in lines)
