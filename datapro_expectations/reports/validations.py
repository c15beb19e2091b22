"""GX's own result of a run, as the run's page shows it."""

import json
from pathlib import Path
from typing import Any

from great_expectations.core import ExpectationSuiteValidationResult
from great_expectations.core.expectation_validation_result import expectationSuiteValidationResultSchema
from great_expectations.render.components import RenderedHeaderContent, RenderedSectionContent
from great_expectations.render.renderer.page_renderer import ValidationResultsPageRenderer
from marshmallow import ValidationError

from datapro.files import write_text
from datapro.secrets import redact_all
from datapro_expectations.rendering import line

_KEPT_META = ("great_expectations_version", "run_id")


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
            column = config.kwargs.get("column")
            arguments = {"profile": ""} if column is None else {"column": column, "prototype": ""}
            results.append(
                {
                    "success": bool(result.success),
                    "expectation_config": {
                        "type": config.type,
                        "kwargs": arguments,
                        "severity": str(config.severity.value),
                    },
                    "result": {"observed_value": result.result.get("observed_value")},
                }
            )
    meta = {name: value for name, value in validation.meta.items() if name in _KEPT_META}
    whole = {"success": validation.success, "suite_name": validation.suite_name, "statistics": validation.statistics}
    document = redact_all(whole | {"results": results}) | {"meta": meta}
    write_text(path, json.dumps(document, default=lambda run_id: run_id.to_json_dict()))


def validation_sections(path: Path) -> list[RenderedSectionContent]:
    """GX's page of a saved result. There is none for a run that was checked without GX."""
    try:
        validation = expectationSuiteValidationResultSchema.loads(path.read_text(encoding="utf-8"))
    except (OSError, TypeError, ValueError, ValidationError):
        return []
    return list(_ResultRenderer().render(validation).sections)
