"""The checkpoint of the main job."""

from collections.abc import Mapping
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations.core import ExpectationSuiteValidationResult
from great_expectations.data_context.data_context.context_factory import project_manager
from great_expectations.data_context.data_context.ephemeral_data_context import EphemeralDataContext
from great_expectations.data_context.types.base import DataContextConfig, InMemoryStoreBackendDefaults
from great_expectations.exceptions.exceptions import DataContextRequiredError

from datapro.verification.profile import Profile
from datapro.verification.runs import Run, pages_of
from datapro.verification.table.table import as_frame
from datapro.verification.verdict import Verdict
from datapro_expectations.results import ResultUnusable, verdict_of
from datapro_expectations.suites import build_suite


def run_checkpoint(
    profile: Profile, run: Run, *, name: str, tuning: Mapping[str, Any]
) -> tuple[Verdict, ExpectationSuiteValidationResult]:
    """Verify a run with a GX checkpoint. Raises `ResultUnusable` when an expectation raised or gave no result.

    Each call has a context of its own: threads that share a data source validate each other's rows.
    """
    frame = run.records if isinstance(run.records, pd.DataFrame) else as_frame(run.records)
    context = _private_context()
    suite = context.suites.add(build_suite(profile, name=name, pages=pages_of(run), at=run.at, **tuning))
    batch = context.data_sources.add_pandas(name).add_dataframe_asset(name).add_batch_definition_whole_dataframe("run")
    definition = context.validation_definitions.add(gx.ValidationDefinition(name=name, data=batch, suite=suite))
    checkpoint = context.checkpoints.add(gx.Checkpoint(name=name, validation_definitions=[definition]))
    (validation,) = checkpoint.run(batch_parameters={"dataframe": frame}).run_results.values()
    if len(validation.results) != len(suite.expectations):
        raise ResultUnusable(
            f"Great Expectations ran {len(validation.results)} of the {len(suite.expectations)} expectations of "
            f"{name}, so the run was not judged. Its log says why."
        )
    return verdict_of(validation), validation


def _private_context() -> EphemeralDataContext:
    """Not `gx.get_context`, which would take the place of the user's own context in this process."""
    try:
        project_manager.is_using_cloud()
    except DataContextRequiredError:  # GX asks the current context whether it is a cloud one, so there must be one
        project_manager.set_project(_empty_context())
    return _empty_context()


def _empty_context() -> EphemeralDataContext:
    stores = InMemoryStoreBackendDefaults(init_temp_docs_sites=False)
    return EphemeralDataContext(DataContextConfig(store_backend_defaults=stores, progress_bars={"globally": False}))  # type: ignore[arg-type]
