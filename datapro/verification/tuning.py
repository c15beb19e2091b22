"""How strict a check is, for a whole source and field by field."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from datapro.verification.finding import Finding
from datapro.verification.statistics import Strictness
from datapro.verification.table.table import fold_name

EVERY_FIELD = "*"


SENSITIVITIES = {
    "low": Strictness(alpha=0.001, effect=1.75),
    "normal": Strictness(alpha=0.01, effect=1.0),
    "high": Strictness(alpha=0.1, effect=0.5),
}


class Tuning:
    """The settings as the checks consult them. `Settings` makes one from what a user wrote."""

    def __init__(self, sensitivity: str, ignore: tuple[str, ...], fields: dict[str, dict[str, Any]]) -> None:
        self.sensitivity, self.ignore, self.fields = sensitivity, ignore, fields
        self._ignored = set(map(fold_name, ignore))
        self._tunings = {fold_name(name): tuning for name, tuning in fields.items()}

    def ignores(self, field: str) -> bool:
        """Whether the field, or an object that it is inside, is ignored."""
        parts = fold_name(field).split(".")
        return any(".".join(parts[:stop]) in self._ignored for stop in range(1, len(parts) + 1))

    def allows(self, field: str, code: str) -> bool:
        return self._graded(Finding(code, field, "critical", "")).severity == "info"

    def strictness(self, field: str | None) -> Strictness:
        chosen = (tuning["sensitivity"] for tuning in self._tunings_of(field) if "sensitivity" in tuning)
        return SENSITIVITIES[next(chosen, self.sensitivity)]

    def applied(self, findings: Iterable[Finding]) -> list[Finding]:
        """The findings with the severities that `allow` and `enforce` give them."""
        return [self._graded(finding) for finding in findings]

    def _graded(self, finding: Finding) -> Finding:
        for tuning in self._tunings_of(finding.field):
            if finding.code in tuning.get("allow", ()):
                return replace(finding, severity="info")
            if finding.code in tuning.get("enforce", ()):
                return replace(finding, severity="critical")
        return finding

    def _tunings_of(self, field: str | None) -> list[dict[str, Any]]:
        names = [EVERY_FIELD] if field is None else [fold_name(field), EVERY_FIELD]
        return [self._tunings[name] for name in names if name in self._tunings]


UNTUNED = Tuning("normal", (), {})
