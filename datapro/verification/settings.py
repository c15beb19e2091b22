"""The settings of a check, as a user writes them."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from datapro.errors import DataProError
from datapro.verification.codes import CODES
from datapro.verification.tuning import EVERY_FIELD, SENSITIVITIES, Tuning


class SettingsInvalid(DataProError):
    """A verification setting is unknown or has a value that it cannot take."""


class Settings(Tuning):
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
        if not isinstance(fields or {}, Mapping):
            raise SettingsInvalid(f"fields must map a field's name to its tuning, not be {fields!r}.")
        tunings = {str(name): _tuning(name, tuning) for name, tuning in (fields or {}).items()}
        super().__init__(_choice(sensitivity, SENSITIVITIES, "sensitivity"), _names(ignore, "ignore"), tunings)

    def to_dict(self) -> dict[str, Any]:
        return {"sensitivity": self.sensitivity, "ignore": list(self.ignore), "fields": self.fields}

    @classmethod
    def from_dict(cls, body: Mapping[str, Any]) -> "Settings":
        return cls(**{_choice(name, ("sensitivity", "ignore", "fields"), "setting"): body[name] for name in body})


def enforcing(fields: Mapping[str, Mapping[str, Any]], code: str) -> dict[str, Mapping[str, Any]]:
    """The tuning of fields in which a finding fails the run, unless it is allowed."""
    general = _tuning(EVERY_FIELD, fields.get(EVERY_FIELD, {}))
    if code not in general.get("allow", ()):
        general["enforce"] = [*general.get("enforce", ()), code]
    return {**fields, EVERY_FIELD: general}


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
