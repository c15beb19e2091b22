"""From GX's results back to a verdict."""

from collections.abc import Mapping
from typing import Any

from great_expectations.checkpoint.checkpoint import CheckpointResult
from great_expectations.core import ExpectationSuiteValidationResult, ExpectationValidationResult

from datapro.errors import DataProError
from datapro.secrets import redact
from datapro.verification.verdict import Verdict
from datapro_expectations.expectations import (
    ExpectColumnValuesToMatchPrototype,
    ExpectTableRowsPerPageToMatchBaseline,
    ExpectTableToMatchProfile,
)

DATAPRO_TYPES = frozenset(
    expectation.expectation_type
    for expectation in (
        ExpectColumnValuesToMatchPrototype,
        ExpectTableRowsPerPageToMatchBaseline,
        ExpectTableToMatchProfile,
    )
)


class ResultUnusable(DataProError):
    """GX did not judge the batch, so its result says nothing about the data."""


def verdict_of(result: CheckpointResult | ExpectationSuiteValidationResult) -> Verdict:
    """The verdict that DataPro's expectations in a result add up to. Other expectations are left out.

    GX reports an exception as a failed expectation. This raises `DataProError` for it, since it is not bad data.
    """
    if isinstance(result, CheckpointResult):
        if len(result.run_results) != 1:
            raise ResultUnusable(
                f"This checkpoint validated {len(result.run_results)} batches. Give one of its `run_results` at a time."
            )
        (result,) = result.run_results.values()
    ours = [
        (config, one) for one in result.results if (config := one.expectation_config) and config.type in DATAPRO_TYPES
    ]
    if not ours:
        raise ResultUnusable(
            f"The result of {result.suite_name!r} holds none of DataPro's expectations. GX drops them from a stored "
            "suite unless `import datapro_expectations` comes before the suite is loaded."
        )
    of_table = [_part(one) for config, one in ours if "column" not in config.kwargs]
    of_columns = [_part(one) for config, one in ours if "column" in config.kwargs]
    findings = [finding for part in of_table for finding in part.findings]
    missing = [(f.code, f.field) for f in findings if f.code == "missing_field"]  # both kinds of expectation report it
    findings += [f for part in of_columns for f in part.findings if (f.code, f.field) not in missing]
    evidence = {field: shown for part in of_columns for field, shown in part.evidence.items()}
    return Verdict(findings, (of_table or of_columns)[0].rows, evidence)


def _part(result: ExpectationValidationResult) -> Verdict:
    if fault := exception_in(result):
        raise ResultUnusable(redact(f"The data was not judged, because an expectation raised an exception: {fault}"))
    document = (result.result or {}).get("details", {}).get("verdict")
    if document is None:
        raise ResultUnusable("This result has no details. Validate with a result format other than BOOLEAN_ONLY.")
    return Verdict.from_dict(document)


def exception_in(result: ExpectationValidationResult) -> str | None:
    """An expectation's own exception is at the top, and a metric's is under the metric's id."""
    info: Mapping[str, Any] = result.exception_info or {}
    reports = [info] if "raised_exception" in info else info.values()
    return next((one["exception_message"] or "no message" for one in reports if one["raised_exception"]), None)
