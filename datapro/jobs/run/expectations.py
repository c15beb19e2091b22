"""A source's own Great Expectations, as its settings declare them. GX is loaded only for a source that has some."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from datapro.errors import DataProError
from datapro.jobs.batches import Batch
from datapro.secrets import redact
from datapro.sources.project import CONFIG_NAME, Project
from datapro.verification.codes import UNMET_EXPECTATION
from datapro.verification.finding import Finding
from datapro.verification.profile import Profile
from datapro.verification.runs import Run
from datapro.verification.settings import Settings
from datapro.verification.verdict import Verdict

_PLUGIN_GROUP = "datapro.checkpoints"
_BOOKKEEPING = (
    "type",
    "kwargs",
    "id",
    "meta",
    "notes",
    "rendered_content",
)  # what a saved suite holds, and no check needs


class ExpectationInvalid(DataProError):
    """One of a source's own expectations cannot be run. That says nothing about the data."""

    def __init__(self, where: str, fault: str) -> None:
        super().__init__(redact(f"{where}: {fault}"))


@dataclass(frozen=True)
class Declared:
    """One expectation as it was written, and where."""

    where: str
    type: str
    arguments: Mapping[str, Any]


class CheckpointPlugin(Protocol):
    """What the engine asks of the GX plugin. That lies above the engine, and so is found by its entry point."""

    def require_valid(self, expectations: Sequence[Declared]) -> None: ...

    def run_checkpoint(
        self, profile: Profile, run: Run, *, name: str, tuning: Mapping[str, Any], expectations: Sequence[Declared]
    ) -> tuple[Verdict, object]: ...

    def unmet_expectations(self, profile: Profile, run: Run, expectations: Sequence[Declared]) -> list[Finding]: ...


def checkpoint_plugin() -> CheckpointPlugin:
    from importlib.metadata import entry_points

    for point in entry_points(group=_PLUGIN_GROUP):
        plugin: CheckpointPlugin = point.load()
        return plugin
    raise DataProError(
        "A source's own expectations need DataPro's GX plugin, which is not registered. Reinstall DataPro."
    )


def declared_expectations(project: Project, name: str) -> list[Declared]:
    source = project.source_or_new(name)
    declared = [
        _declared(f"{CONFIG_NAME}, expectation {number} of {name}", one.model_dump())
        for number, one in enumerate(source.expectations, 1)
    ]
    return declared + [one for file in source.suite for one in _read_suite(project, file)]


def require_valid_expectations(project: Project, name: str) -> None:
    """Refuse a typing mistake before the scraper is run."""
    if declared := declared_expectations(project, name):
        checkpoint_plugin().require_valid(declared)


def require_expectations_met(project: Project, name: str, profile: Profile, batches: Sequence[Batch]) -> None:
    """Rows that the source's own expectations fail must not become its baseline."""
    if not (declared := declared_expectations(project, name)):
        return
    settings = Settings(**project.source(name).tuning)
    for batch in batches:
        for finding in settings.applied(checkpoint_plugin().unmet_expectations(profile, batch.run, declared)):
            if finding.severity == "critical":
                raise DataProError(
                    f"Nothing was learned, because {batch.origin or 'the run'} fails one of the source's own "
                    f"expectations. {finding}\nIf the data is right, change the expectation, or give it `mostly:` or "
                    "`severity: warning`."
                )


def fails_only_expectations(verdict: Verdict) -> bool:
    """Then the data looks as it was learned, and neither a repair nor a new baseline would change the verdict."""
    return {finding.code for finding in verdict.findings if finding.severity == "critical"} == {UNMET_EXPECTATION}


def _read_suite(project: Project, file: str) -> list[Declared]:
    try:
        suite = json.loads(project.path(file).read_bytes())
    except OSError as error:
        raise ExpectationInvalid(file, f"it cannot be read ({error.strerror}). Check the source's `suite:`.") from None
    except (ValueError, RecursionError) as error:
        raise ExpectationInvalid(file, f"it is not valid JSON ({error}). Mend it, or save it again from GX.") from None
    if not isinstance(suite, dict) or not isinstance(suite.get("expectations"), list):
        raise ExpectationInvalid(file, 'it has no list of "expectations". Name a suite that GX saved.')
    return [_declared(f"{file}, expectation {number}", one) for number, one in enumerate(suite["expectations"], 1)]


def _declared(where: str, written: object) -> Declared:
    """Arguments stand beside the type, or under `kwargs` as GX saves them."""
    if not isinstance(written, dict) or not isinstance(written.get("type"), str):
        raise ExpectationInvalid(where, 'it has no "type". Save the suite with GX 1.0 or later.')
    if not isinstance(kwargs := written.get("kwargs") or {}, dict):
        raise ExpectationInvalid(where, "kwargs should hold arguments, each as `name: value`.")
    arguments = {key: value for key, value in written.items() if key not in _BOOKKEEPING} | kwargs
    return Declared(where, written["type"], {str(key): value for key, value in arguments.items() if value is not None})
