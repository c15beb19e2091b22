"""One way in which a run differs from its profile."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal, TypeAlias

from datapro.verification.row_rules import RowRule
from datapro.wording import commonest_texts, printable, quoted

Severity: TypeAlias = Literal["critical", "warning", "info"]
SEVERITIES = ("critical", "warning", "info")


@dataclass(frozen=True)
class Finding:
    """One way in which a run differs from the profile. `field` is None when it is about the whole table.

    A critical finding fails the run. `rows` is the number of rows affected, estimated where a sample was judged.
    `rule` is a `RowRule` as it is stored.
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
        if body["severity"] not in SEVERITIES:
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
    rule: RowRule | None = None,
) -> Finding:
    """A finding that sets what came beside the baseline. `rule` tells `offending_rows` which rows it is about."""
    message = f"{found[0].upper()}{found[1:]}; in the baseline, {expected}."
    return Finding(
        code, field, severity, message, expected, found, commonest_texts(examples), rows, rule.to_dict() if rule else {}
    )
