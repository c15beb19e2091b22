"""The checkpoint of the main job. The engine also finds this module, by an entry point, as its `CheckpointPlugin`."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import great_expectations as gx
import pandas as pd
from great_expectations.compatibility import pydantic
from great_expectations.core import ExpectationSuiteValidationResult
from great_expectations.core.freshness_diagnostics import ValidationDefinitionFreshnessDiagnostics
from great_expectations.data_context.data_context.context_factory import project_manager
from great_expectations.data_context.data_context.ephemeral_data_context import EphemeralDataContext
from great_expectations.data_context.types.base import DataContextConfig, InMemoryStoreBackendDefaults
from great_expectations.exceptions.exceptions import DataContextRequiredError
from great_expectations.execution_engine import pandas_execution_engine
from great_expectations.validator.validation_statistics import calc_validation_statistics

from datapro.jobs.run.expectations import Declared
from datapro.verification.codes import UNMET_EXPECTATION
from datapro.verification.finding import Finding
from datapro.verification.profile import Profile
from datapro.verification.runs import Run, pages_of
from datapro.verification.settings import Settings
from datapro.verification.table.table import as_frame
from datapro.verification.verdict import Verdict
from datapro_expectations.expectations import COUNT_ONLY_FAILURES
from datapro_expectations.own.building import build_expectations
from datapro_expectations.own.checks import OwnChecks
from datapro_expectations.results import ResultUnusable, verdict_of
from datapro_expectations.suites import build_suite

# GX keeps registries and a current context for the whole process. Its work is all Python, so threads gain nothing.
GX_LOCK = threading.RLock()

_BASELINE_FORMAT = {"result_format": "SUMMARY", COUNT_ONLY_FAILURES: True}
_OWN_FORMAT = {"result_format": "COMPLETE", "return_unexpected_index_query": False}


class _Part(NamedTuple):
    """One validation of a checkpoint."""

    suite: gx.ExpectationSuite
    frame: pd.DataFrame
    result_format: Mapping[str, Any]


class _PartDefinition(gx.ValidationDefinition):
    """A checkpoint hands all its definitions one frame. A range and a regex need one column in two forms."""

    _part: _Part = pydantic.PrivateAttr()

    def hold(self, part: _Part) -> None:
        self._part = part

    def is_fresh(self) -> ValidationDefinitionFreshnessDiagnostics:
        """It was stored a moment ago, in a context that nobody else has. GX would read it all back, twice."""
        return ValidationDefinitionFreshnessDiagnostics(errors=[])

    def run(self, **given: Any) -> ExpectationSuiteValidationResult:
        given.update(batch_parameters={"dataframe": self._part.frame}, result_format=dict(self._part.result_format))
        return super().run(**given)


class _ThrowawayContext(EphemeralDataContext):
    def _save_project_config(self) -> None:
        """GX writes its settings out as YAML after each addition, which is a tenth of a small checkpoint's time."""


def require_valid(expectations: Sequence[Declared]) -> None:
    """Raises `ExpectationInvalid` for a type or an argument that GX does not know."""
    build_expectations(expectations)


def run_checkpoint(
    profile: Profile, run: Run, *, name: str, tuning: Mapping[str, Any], expectations: Sequence[Declared] = ()
) -> tuple[Verdict, ExpectationSuiteValidationResult]:
    """Verify a run with a GX checkpoint of the baseline's suite and the source's own expectations.

    Raises `DataProError` when an expectation raised or gave no result.
    """
    frame = _frame_of(run)
    with GX_LOCK:
        suite = build_suite(profile, name=name, pages=pages_of(run), at=run.at, **tuning)
        checks = OwnChecks(build_expectations(expectations), profile, frame, run.table) if expectations else None
        validation, *own = _validate(name, [_Part(suite, frame, _BASELINE_FORMAT), *_parts_of(checks)])
    verdict = verdict_of(validation)
    if checks is None:
        return verdict, validation
    results = [*validation.results, *checks.judge(result for one in own for result in one.results)]
    if checks.faults and verdict.status != "fail":
        raise checks.faults[0]
    # Broken data can make an expectation raise, and is then the news.
    unjudged = [Finding(UNMET_EXPECTATION, None, "warning", str(fault)) for fault in checks.faults]
    findings = [*verdict.findings, *Settings(**tuning).applied([*checks.findings, *unjudged])]
    statistics = calc_validation_statistics(results)._asdict()
    whole = ExpectationSuiteValidationResult(
        statistics.pop("success"), results, name, statistics=statistics, meta=validation.meta
    )
    return Verdict(findings, verdict.rows, verdict.evidence), whole


def unmet_expectations(profile: Profile, run: Run, expectations: Sequence[Declared]) -> list[Finding]:
    """The findings of the source's own expectations alone."""
    with GX_LOCK:
        checks = OwnChecks(build_expectations(expectations), profile, _frame_of(run), run.table)
        validations = _validate("expectations", _parts_of(checks)) if checks.groups else []
    checks.judge(result for one in validations for result in one.results)
    if checks.faults:
        raise checks.faults[0]
    return checks.findings


def _frame_of(run: Run) -> pd.DataFrame:
    return run.records if isinstance(run.records, pd.DataFrame) else as_frame(run.records)


def _parts_of(checks: OwnChecks | None) -> list[_Part]:
    if checks is None:
        return []
    return [
        _Part(gx.ExpectationSuite(f"own.{number}", group.expectations), checks.frame_of(group), _OWN_FORMAT)
        for number, group in enumerate(checks.groups)
    ]


def _validate(name: str, parts: Sequence[_Part]) -> list[ExpectationSuiteValidationResult]:
    """Each call has a context of its own: threads that share a data source validate each other's rows."""
    context = _private_context()
    source, definitions = context.data_sources.add_pandas(name), list[gx.ValidationDefinition]()
    for part in parts:
        suite = context.suites.add(part.suite)
        batch = source.add_dataframe_asset(suite.name).add_batch_definition_whole_dataframe("run")
        definition = _PartDefinition(name=suite.name, data=batch, suite=suite)
        definition.hold(part)
        context.validation_definitions.add(definition)
        definitions.append(definition)
    with _without_fingerprints():
        validations = list(gx.Checkpoint(name=name, validation_definitions=definitions).run().run_results.values())
    ran, wanted = sum(len(one.results) for one in validations), sum(len(part.suite.expectations) for part in parts)
    if ran != wanted:
        raise ResultUnusable(
            f"Great Expectations ran {ran} of the {wanted} expectations of {name}, so the run was not judged. "
            "Its log says why."
        )
    return validations


@contextmanager
def _without_fingerprints() -> Iterator[None]:
    """GX hashes each frame below a size. That takes as long as the check, and raises for text that is no Unicode."""
    usual, pandas_execution_engine.HASH_THRESHOLD = pandas_execution_engine.HASH_THRESHOLD, 0
    try:
        yield
    finally:
        pandas_execution_engine.HASH_THRESHOLD = usual


def _private_context() -> EphemeralDataContext:
    """Not `gx.get_context`, which would take the place of the user's own context in this process."""
    try:
        project_manager.is_using_cloud()
    except DataContextRequiredError:  # GX asks the current context whether it is a cloud one, so there must be one
        project_manager.set_project(_empty_context(EphemeralDataContext))
    return _empty_context(_ThrowawayContext)


def _empty_context(kind: type[EphemeralDataContext]) -> EphemeralDataContext:
    stores = InMemoryStoreBackendDefaults(init_temp_docs_sites=False)
    return kind(DataContextConfig(store_backend_defaults=stores, progress_bars={"globally": False}))  # type: ignore[arg-type]
