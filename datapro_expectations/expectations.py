"""The expectations. Between them they make the same calls as `Profile.verify`, and so give its verdict."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from typing import Any, ClassVar

from great_expectations.compatibility import pydantic
from great_expectations.core import ExpectationValidationResult
from great_expectations.core.metric_domain_types import MetricDomainTypes
from great_expectations.execution_engine.execution_engine import ExecutionEngine
from great_expectations.expectations.expectation import BatchExpectation
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration
from great_expectations.expectations.metadata_types import FailureSeverity
from great_expectations.expectations.row_conditions import RowConditionType
from great_expectations.render.components import (
    LegacyDiagnosticRendererType,
    LegacyRendererType,
    RenderedComponentContent,
)
from great_expectations.render.renderer.renderer import renderer

from datapro.errors import DataProError
from datapro.patterns.prototype import Prototype
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.checking import check_column, check_table
from datapro.verification.codes import code_of
from datapro.verification.finding import Finding
from datapro.verification.profile import Profile
from datapro.verification.runs import run_of_table
from datapro.verification.settings import Settings
from datapro.verification.table.column import Column
from datapro.verification.table.table import Table
from datapro.verification.verdict import Verdict
from datapro.wording import counted, number
from datapro_expectations import rendering
from datapro_expectations.metrics import BATCH, ReadBatch


def as_json(model: object) -> Any:
    """A profile as JSON in one string.

    GX copies an expectation's arguments about a hundred times in a checkpoint, sorts their keys, and takes a key
    `$PARAMETER` for an instruction. A string costs nothing to copy, and no scraped value in it can be misread.
    """
    document = model.to_dict() if isinstance(model, Profile | FieldProfile) else model
    return json.dumps(document, separators=(",", ":")) if isinstance(document, dict) else document


def _field_as_text(given: object) -> Any:
    if not isinstance(given, FieldProfile | dict | str):
        raise DataProError(f'prototype= takes one field, as in profile.columns["price"], not a {type(given).__name__}.')
    return as_json(given)


class _DataProExpectation(BatchExpectation, ABC):
    """Succeeds when its part of the verdict is a pass. That part is in the result, under `details.verdict`."""

    tuning: dict[str, Any] = pydantic.Field(default={}, description="The settings of `Profile.verify`.")
    row_condition: RowConditionType = None

    domain_keys: ClassVar[tuple[str, ...]] = ("batch_id", "row_condition")
    metric_dependencies: ClassVar[tuple[str, ...]] = (BATCH,)

    @pydantic.validator("tuning")
    def _is_tuning(cls, tuning: dict[str, Any]) -> dict[str, Any]:  # noqa: N805
        Settings.from_dict(tuning)
        return tuning

    @abstractmethod
    def _judge(self, batch: ReadBatch, settings: Settings) -> dict[str, Any]:
        """The result, as `_result` makes it."""

    def _validate(
        self,
        metrics: dict[str, Any],
        runtime_configuration: dict[str, Any] | None = None,
        execution_engine: ExecutionEngine[Any] | None = None,
    ) -> dict[str, Any]:
        return self._judge(metrics[BATCH], Settings.from_dict(self.tuning))

    def _build_evr(self, raw_response: Any, **kwargs: Any) -> ExpectationValidationResult:
        """A run that is too small to judge does not succeed, and yet is no more than a warning."""
        is_inconclusive = raw_response.pop("inconclusive")
        result = super()._build_evr(raw_response, **kwargs)
        if is_inconclusive and result.expectation_config and self.severity == FailureSeverity.CRITICAL:
            result.expectation_config.severity = FailureSeverity.WARNING
        return result

    @classmethod
    @renderer(renderer_type=LegacyDiagnosticRendererType.OBSERVED_VALUE)
    def _diagnostic_observed_value_renderer(
        cls, configuration: Any = None, result: Any = None, runtime_configuration: Any = None
    ) -> Any:
        return rendering.line("$observed", observed=str((result.result or {}).get("observed_value", "--")))

    @classmethod
    @renderer(renderer_type=LegacyDiagnosticRendererType.UNEXPECTED_TABLE)
    def _diagnostic_unexpected_table_renderer(
        cls, configuration: Any = None, result: Any = None, runtime_configuration: Any = None
    ) -> Any:
        document = (result.result or {}).get("details", {}).get("verdict")
        return rendering.evidence_tables(Verdict.from_dict(document)) if document else None


class ExpectColumnValuesToMatchPrototype(_DataProExpectation):
    """Expect a column's values to look like those that were learned: patterns, notation, scale, variety and blanks.

    `prototype` is one of `profile.columns`. `namesakes` are other fields whose names differ only in case or spacing,
    which are therefore not this column.
    """

    column: pydantic.StrictStr
    prototype: pydantic.StrictStr = pydantic.Field(repr=False)
    namesakes: list[str] = pydantic.Field(default=[])

    domain_type: ClassVar[MetricDomainTypes] = MetricDomainTypes.COLUMN
    domain_keys: ClassVar[tuple[str, ...]] = ("batch_id", "column", "row_condition")
    args_keys: ClassVar[tuple[str, ...]] = ("column",)

    _prototype_as_text = pydantic.validator("prototype", pre=True, allow_reuse=True)(_field_as_text)

    def _judge(self, batch: ReadBatch, settings: Settings) -> dict[str, Any]:
        field = FieldProfile.from_dict(json.loads(self.prototype) | {"name": self.column})
        table = batch.table.renamed([self.column, *self.namesakes])
        if self.column in table.columns:
            findings, evidence = check_column(field, table.columns[self.column], table.rows, settings)
            return _result(Verdict(findings, table.rows, {self.column: evidence}), "as learned")
        verdict = Verdict(_if_missed(field, table, settings), table.rows)
        return _result(verdict, "no such column" if table.rows else "no rows", always=True)

    @classmethod
    @renderer(renderer_type=LegacyRendererType.PRESCRIPTIVE)
    def _prescriptive_renderer(
        cls, configuration: Any = None, result: Any = None, runtime_configuration: Any = None
    ) -> list[Any]:
        arguments = _arguments(configuration, result)
        is_named = (runtime_configuration or {}).get("include_column_name", True)
        lines: list[RenderedComponentContent] = [
            rendering.code(
                f"{'$column v' if is_named else 'V'}alues must match their prototype.", column=arguments["column"]
            )
        ]
        if arguments["prototype"]:  # left out of the results that the reports keep
            lines += rendering.prototype_lines(Prototype.from_dict(json.loads(arguments["prototype"])["prototype"]))
        return lines


class _TableExpectation(_DataProExpectation, ABC):
    """`pages` and `at` are those of a `Run`. Either may be a suite parameter."""

    profile: pydantic.StrictStr = pydantic.Field(repr=False)
    pages: int | dict[str, Any] | None = None
    at: datetime | dict[str, Any] | None = None

    _profile_as_text = pydantic.validator("profile", pre=True, allow_reuse=True)(as_json)

    def _findings(self, batch: ReadBatch, settings: Settings) -> list[Finding]:
        key = (self.profile, json.dumps(self.tuning), str(self.pages), str(self.at))
        if key not in batch.table_findings:
            run = run_of_table(batch.table, self.pages, self.at)  # type: ignore[arg-type]  # GX has filled in any parameter
            profile = Profile.from_dict(json.loads(self.profile))
            batch.table_findings[key] = check_table(profile.columns, profile.whole, run, settings)
        return batch.table_findings[key]


class ExpectTableRowsPerPageToMatchBaseline(_TableExpectation):
    """Expect about as many rows, in all and from each page, as past runs had, and enough of them to judge.

    Without `pages`, the pages are counted in the batch's `_page` or `_url` column.
    """

    def _judge(self, batch: ReadBatch, settings: Settings) -> dict[str, Any]:
        findings = [finding for finding in self._findings(batch, settings) if code_of(finding).is_size]
        rows, pages = batch.table.rows, self.pages or batch.table.pages
        size = counted(rows, "row") + (f", {number(rows / pages)} a page" if isinstance(pages, int) and pages else "")
        return _result(Verdict(findings, rows), size, always=True)

    @classmethod
    @renderer(renderer_type=LegacyRendererType.PRESCRIPTIVE)
    def _prescriptive_renderer(
        cls, configuration: Any = None, result: Any = None, runtime_configuration: Any = None
    ) -> list[Any]:
        return [rendering.line("Must have about as many rows, in all and from each page, as past runs had.")]


class ExpectTableToMatchProfile(_TableExpectation):
    """Expect what only whole rows can show: no field gone, swapped or copied, and no rows or keys repeated."""

    def _judge(self, batch: ReadBatch, settings: Settings) -> dict[str, Any]:
        findings = [finding for finding in self._findings(batch, settings) if not code_of(finding).is_size]
        return _result(Verdict(findings, batch.table.rows), "as learned")

    @classmethod
    @renderer(renderer_type=LegacyRendererType.PRESCRIPTIVE)
    def _prescriptive_renderer(
        cls, configuration: Any = None, result: Any = None, runtime_configuration: Any = None
    ) -> list[Any]:
        return [rendering.line("Must have no field gone, swapped or copied, and no rows or keys repeated.")]


def _result(verdict: Verdict, observed: str, *, always: bool = False) -> dict[str, Any]:
    """The observed value names the findings, or else is `observed`."""
    return {
        "success": verdict.ok,
        "inconclusive": verdict.status == "inconclusive",
        "result": {
            "observed_value": observed if always else _named(verdict.findings) or observed,
            "element_count": verdict.rows,
            "details": {"verdict": verdict.to_dict()},
        },
    }


def _named(findings: Iterable[Finding]) -> str:
    return ", ".join(dict.fromkeys(f.code.replace("_", " ") for f in findings if f.severity != "info"))


def _if_missed(field: FieldProfile, table: Table, settings: Settings) -> list[Finding]:
    """A column that is gone is judged as if it were blank. The table's expectation says the same, with more detail."""
    if not table.rows or field.kind == "empty":
        return []
    blank = check_column(field, Column.from_counts({}, table.rows), table.rows, settings).findings
    missed = (replace(f, code="missing_field", message="The field is gone.") for f in blank if f.code == "blank_values")
    return settings.applied(missed)


def _arguments(configuration: ExpectationConfiguration | None, result: Any) -> dict[str, Any]:
    return dict((configuration or result.expectation_config).kwargs)
