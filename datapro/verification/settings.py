"""How strict a check is, for a whole source and field by field."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

from datapro.errors import DataProError
from datapro.verification.table.table import fold_name
from datapro.verification.verdict import CODES, Finding

EVERY_FIELD = "*"


class SettingsInvalid(DataProError):
    """A verification setting is unknown or has a value that it cannot take."""


@dataclass(frozen=True)
class Strictness:
    """`alpha` is the chance of a false alarm that a test may spend; `effect` scales the least change that matters."""

    alpha: float
    effect: float

    def shared(self, budget: float) -> "Strictness":
        """The strictness of a test that gets this share of the error budget."""
        return replace(self, alpha=self.alpha * budget)


SENSITIVITIES = {
    "low": Strictness(alpha=0.001, effect=1.75),
    "normal": Strictness(alpha=0.01, effect=1.0),
    "high": Strictness(alpha=0.1, effect=0.5),
}


class Settings:
    """The sensitivity, the fields to ignore, and each field's own tuning.

    A field's tuning may hold `sensitivity`, `allow` (codes that are only noted) and `enforce` (codes that fail the
    run). The tuning of `"*"` holds for every field and for the table as a whole.
    """

    def __init__(
        self,
        sensitivity: str = "normal",
        ignore: Iterable[str] = (),
        fields: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> None:
        self.sensitivity = _choice(sensitivity, SENSITIVITIES, "sensitivity")
        self.ignore = _names(ignore, "ignore")
        if not isinstance(fields or {}, Mapping):
            raise SettingsInvalid(f"fields must map a field's name to its tuning, not be {fields!r}.")
        self.fields = {str(name): _tuning(name, tuning) for name, tuning in (fields or {}).items()}
        self._ignored = set(map(fold_name, self.ignore))
        self._tunings = {fold_name(name): tuning for name, tuning in self.fields.items()}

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

    def to_dict(self) -> dict[str, Any]:
        return {"sensitivity": self.sensitivity, "ignore": list(self.ignore), "fields": self.fields}

    @classmethod
    def from_dict(cls, body: Mapping[str, Any]) -> "Settings":
        return cls(**{_choice(name, ("sensitivity", "ignore", "fields"), "setting"): body[name] for name in body})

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


def _tuning(field: str, tuning: object) -> dict[str, Any]:
    if not isinstance(tuning, Mapping):
        raise SettingsInvalid(f"The tuning of {field!r} must be a mapping such as {{'sensitivity': 'low'}}.")
    checked: dict[str, Any] = {}
    for name, value in tuning.items():
        _choice(name, ("sensitivity", "allow", "enforce"), f"setting of {field!r}")
        if value is None:
            continue
        if name == "sensitivity":
            checked[name] = _choice(value, SENSITIVITIES, f"sensitivity of {field!r}")
        else:
            checked[name] = [_choice(code, CODES, "finding code") for code in _names(value, name)]
    if both := set(checked.get("allow", ())).intersection(checked.get("enforce", ())):
        raise SettingsInvalid(f"{field!r} both allows and enforces {min(both)!r}. Keep one of the two.")
    return checked


def _names(names: object, setting: str) -> tuple[str, ...]:
    if isinstance(names, str):
        return (names,)
    if not isinstance(names, Iterable):
        raise SettingsInvalid(f"{setting} must be a list of names, not {names!r}.")
    return tuple(map(str, names))


def _choice(value: object, choices: Iterable[str], what: str) -> str:
    if isinstance(value, str) and value in choices:
        return value
    close = get_close_matches(str(value), list(choices), n=1)
    advice = f"Did you mean {close[0]!r}?" if close else f"Use one of: {', '.join(choices)}."
    raise SettingsInvalid(f"{value!r} is not a known {what}. {advice}")
