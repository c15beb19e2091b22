"""A profile as a GX suite."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from great_expectations import ExpectationSuite

from datapro.errors import DataProError
from datapro.verification.profile import Profile
from datapro.verification.runs import Run
from datapro.verification.settings import Settings
from datapro.verification.table.table import fold_name
from datapro_expectations.expectations import (
    ExpectColumnValuesToMatchPrototype,
    ExpectTableRowsPerPageToMatchBaseline,
    ExpectTableToMatchProfile,
    as_json,
)

_NOTES = "Made by DataPro. Import datapro_expectations before loading this suite, or GX leaves its expectations out."


def build_suite(
    profile: Profile,
    name: str = "datapro",
    *,
    sensitivity: str = "normal",
    ignore: Iterable[str] = (),
    fields: Mapping[str, Mapping[str, Any]] | None = None,
    pages: int | dict[str, str] | None = None,
    at: datetime | dict[str, str] | None = None,
) -> ExpectationSuite:
    """An ordinary GX suite that fails critically exactly when `profile.verify` fails with the same settings.

    `pages` and `at` are those of a `Run`. Either may be a suite parameter, such as `{"$PARAMETER": "pages"}`.
    """
    if not isinstance(profile, Profile):
        raise DataProError(f"build_suite takes a Profile, not a {type(profile).__name__}. Get one from datapro.learn.")
    if not isinstance(name, str) or not name:
        raise DataProError(f"{name!r} cannot name a suite. Use a word, such as 'shop'.")
    # Refused now, since GX would report a bad one as a failed expectation.
    Run([], pages=None if isinstance(pages, dict) else pages, at=None if isinstance(at, dict) else at)
    settings = Settings(sensitivity, ignore, fields)
    tuning = settings.to_dict()
    alike: dict[str, list[str]] = {}
    for field in profile.fields:
        alike.setdefault(fold_name(field), []).append(field)
    whole: dict[str, Any] = {"profile": as_json(profile), "tuning": tuning, "pages": pages, "at": at}
    columns = [
        ExpectColumnValuesToMatchPrototype(
            column=field,
            prototype=as_json(column),
            namesakes=[other for other in alike[fold_name(field)] if other != field],
            tuning=tuning,
        )
        for field, column in profile.columns.items()
        if not settings.ignores(field)
    ]
    table = [ExpectTableRowsPerPageToMatchBaseline(**whole), ExpectTableToMatchProfile(**whole)]
    return ExpectationSuite(name=name, expectations=[*table, *columns], notes=_NOTES)
