"""Giving a source a baseline or a wrapper that was exported."""

import json
from pathlib import Path
from typing import Any

from datapro.documents import DocumentUnreadable, read_document
from datapro.errors import DataProError
from datapro.jobs.incidents import close_incident
from datapro.jobs.run.collect import wrapper_in_use
from datapro.sources.project import Project
from datapro.sources.source_files import adopt_wrapper, read_wrapper
from datapro.store import versions
from datapro.store.incidents import Trouble
from datapro.verification.profile import Profile, with_settings

_HOLDS_THE_PROFILE = "expect_table_to_match_profile"


def profile_of_suite(path: Path) -> Profile:
    """The baseline in a suite that DataPro exported."""

    def from_dict(suite: Any) -> Profile:
        try:
            own = next(one for one in suite["expectations"] if one["type"] == _HOLDS_THE_PROFILE)
            return Profile.from_dict(json.loads(own["kwargs"]["profile"]))
        except (LookupError, StopIteration, TypeError, ValueError):
            raise DocumentUnreadable(
                "This is not a suite that `datapro export suite` wrote. Name a suite of your own under `suite:`."
            ) from None

    return read_document(path, from_dict)


def import_baseline(project: Project, name: str, profile: Profile, origin: str) -> int:
    """Gives its version. A source that has no key or mode of its own takes the profile's, and a new one is added."""
    source = project.source_or_new(name)
    with_settings(profile, source.key, source.mode)  # refuses a key that is none of its fields
    own = {"key": list(profile.key), "mode": profile.mode if profile.mode != source.mode else None}
    settings = {setting: value for setting, value in own.items() if value and setting not in source.model_fields_set}
    if settings or name not in project.config.sources:
        project.add_source(name, settings)
    with project.lock(name), project.store.writing() as db:
        summary = f"Imported from {origin}."
        version = versions.add_baseline(db, name, profile, at=project.now(), reason=summary)
        close_incident(project, db, name, f"Baseline {version} replaces the old one. {summary}", Trouble.BAD_DATA)
    return version


def import_wrapper(project: Project, name: str, path: Path) -> int:
    """Gives its version. An external source's wrapper goes on taking over the fields that it did."""
    project.source_or_new(name)
    try:
        wrapper, managed_fields = read_wrapper(path)
    except DocumentUnreadable as error:
        is_text = isinstance(error.__cause__, ValueError) and path.suffix.lower() != ".json"
        if is_text:
            raise DataProError(f"{path} is not JSON. Export the wrapper with --style json, and import that.") from None
        raise
    if name not in project.config.sources:
        project.add_source(name, {})
    with project.lock(name):
        current = wrapper_in_use(project, name)  # or an unseen `wrapper:` in datapro.yaml would later count as newer
        taken = managed_fields or [one for one in (current.managed_fields if current else ()) if one in wrapper.fields]
        with project.store.writing() as db:
            return adopt_wrapper(db, name, wrapper, taken, at=project.now(), reason=f"imported from {path}")
