"""GX's own result of a run, as the run's page shows it."""

import json
from pathlib import Path
from typing import Any

from great_expectations.core import ExpectationSuiteValidationResult
from great_expectations.core.expectation_validation_result import expectationSuiteValidationResultSchema
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration
from great_expectations.render.components import RenderedHeaderContent, RenderedSectionContent
from great_expectations.render.renderer.page_renderer import ValidationResultsPageRenderer
from great_expectations.util import convert_to_json_serializable
from great_expectations.validator.validation_statistics import calc_validation_statistics
from marshmallow import ValidationError

from datapro.files import write_text
from datapro.secrets import redact_all
from datapro_expectations.rendering import line
from datapro_expectations.results import DATAPRO_TYPES

_KEPT_META = ("great_expectations_version", "run_id")
_KEPT_RESULTS = (
    "observed_value",
    "element_count",
    "unexpected_count",
    "unexpected_percent",
    "partial_unexpected_counts",
)


class _ResultRenderer(ValidationResultsPageRenderer):
    @classmethod
    def _render_validation_header(cls, validation_results: Any) -> RenderedHeaderContent:
        """GX's own links to its suite from a folder of another depth."""
        status = "Succeeded" if validation_results.success else "Failed"
        subheader = line("Expectation Suite: $name\nStatus: $status", name=validation_results.suite_name, status=status)
        return RenderedHeaderContent(header="Overview", subheader=subheader)


def keep_validation(path: Path, validation: ExpectationSuiteValidationResult) -> None:
    """Save a result in GX's format, without the profile and the evidence: they are fifty times its size, and stored."""
    results = []
    for result in validation.results:
        if (config := result.expectation_config) is not None:
            results.append(
                {
                    "success": bool(result.success),
                    "expectation_config": {
                        "type": config.type,
                        "kwargs": _kept_arguments(config),
                        "description": config.description,
                        "severity": str(config.severity.value),
                    },
                    "result": convert_to_json_serializable(
                        {name: result.result[name] for name in _KEPT_RESULTS if name in result.result}
                    ),
                }
            )
    meta = {name: value for name, value in validation.meta.items() if name in _KEPT_META}
    whole = {"success": validation.success, "suite_name": validation.suite_name, "statistics": validation.statistics}
    document = redact_all(whole | {"results": results}) | {"meta": meta}
    write_text(path, json.dumps(document, default=lambda run_id: run_id.to_json_dict()))


def _kept_arguments(config: ExpectationConfiguration) -> Any:
    if config.type not in DATAPRO_TYPES:
        return convert_to_json_serializable(config.kwargs)
    if "column" not in config.kwargs:
        return {"profile": ""}
    return {"column": config.kwargs["column"], "prototype": "", "mostly": config.kwargs.get("mostly")}


def validation_sections(path: Path, *, with_columns: bool) -> list[RenderedSectionContent]:
    """GX's page of a saved result. A column without rows meets any expectation, which would read as a pass."""
    try:
        validation = expectationSuiteValidationResultSchema.loads(path.read_text(encoding="utf-8"))
    except (OSError, TypeError, ValueError, ValidationError):
        return []
    if not with_columns:
        kept = [one for one in validation.results if "column" not in one.expectation_config.kwargs]
        statistics = calc_validation_statistics(kept)._asdict()
        validation.results, validation.statistics = kept, statistics
    return list(_ResultRenderer().render(validation).sections)
