"""The expectations. Between them they make the same calls as `Profile.verify`, and so give its verdict."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any, ClassVar

from great_expectations.compatibility import pydantic
from great_expectations.core import ExpectationValidationResult
from great_expectations.core.metric_domain_types import MetricDomainTypes
from great_expectations.execution_engine.execution_engine import ExecutionEngine
from great_expectations.expectations.expectation import BatchExpectation, Expectation
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration, parse_result_format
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
from datapro.records import cell_text
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.joined import as_learned, is_joined, splitter
from datapro.verification.checking import check_column, check_table
from datapro.verification.codes import code_of
from datapro.verification.finding import Finding
from datapro.verification.profile import Profile
from datapro.verification.runs import run_of_table
from datapro.verification.settings import Settings
from datapro.verification.table.column import Column
from datapro.verification.table.table import Table
from datapro.verification.verdict import Verdict
from datapro.wording import counted, number, percent
from datapro_expectations import rendering
from datapro_expectations.cells import cells_of
from datapro_expectations.metrics import BATCH, ReadBatch
from datapro_expectations.unexpected import Mismatches, map_result
from datapro_expectations.unmet import unmet

# A key of a result format. Matching every distinct value costs more than the verdict, which judges a sample.
COUNT_ONLY_FAILURES = "datapro_count_only_failures"


def as_json(model: object) -> Any:
    """A profile as JSON in one string.

    GX copies an expectation's arguments about a hundred times in a checkpoint, sorts their keys, and takes a key
    `$PARAMETER` for an instruction. A string costs nothing to copy, and no scraped value in it can be misread.
    """
    document = model.to_dict() if isinstance(model, Profile | FieldProfile | Prototype) else model
    return json.dumps(document, separators=(",", ":")) if isinstance(document, dict) else document


def _field_as_text(given: object) -> Any:
    if not (isinstance(given, Prototype | FieldProfile | str) or (isinstance(given, dict) and "format" in given)):
        raise DataProError(
            f'prototype= takes one field, as in profile.prototypes["price"] or profile.columns["price"], '
            f"not a {type(given).__name__}."
        )
    return as_json(given)


def _learned(text: str, column: str) -> tuple[Prototype, FieldProfile | None]:
    """What `prototype=` was given: a prototype alone, or a whole field, which holds one."""
    document = json.loads(text)
    if "prototype" not in document:
        return Prototype.from_dict(document), None
    field = FieldProfile.from_dict(document | {"name": column})
    return field.prototype, field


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
    def _judge(self, batch: ReadBatch, settings: Settings, wanted: Mapping[str, Any]) -> dict[str, Any]:
        """The result, as `_result` makes it. `wanted` is GX's result format."""

    def _validate(
        self,
        metrics: dict[str, Any],
        runtime_configuration: dict[str, Any] | None = None,
        execution_engine: ExecutionEngine[Any] | None = None,
    ) -> dict[str, Any]:
        wanted = parse_result_format(self._get_result_format(runtime_configuration))
        return self._judge(metrics[BATCH], Settings.from_dict(self.tuning), wanted)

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
        tables = rendering.evidence_tables(Verdict.from_dict(document)) if document else []
        if not result.success and (counts := (result.result or {}).get("partial_unexpected_counts")):
            tables.append(rendering.unexpected_table(counts))
        return tables or None


class ExpectColumnValuesToMatchPrototype(_DataProExpectation):
    """Expect a column's values to look like those that were learned.

    With one of `profile.prototypes`, every value must match it, or the share `mostly` of them.
    With one of `profile.columns`, the column is judged as a whole: patterns, notation, scale, variety and blanks. There
    `mostly` is the share that must match the prototype, and the column is judged without the values that do not.
    `namesakes` are other fields whose names differ only in case or spacing, which are therefore not this column.
    """

    column: pydantic.StrictStr
    prototype: pydantic.StrictStr = pydantic.Field(repr=False)
    mostly: float | dict[str, Any] | None = None
    namesakes: list[str] = pydantic.Field(default=[])

    success_keys: ClassVar[tuple[str, ...]] = ("mostly",)
    domain_type: ClassVar[MetricDomainTypes] = MetricDomainTypes.COLUMN
    domain_keys: ClassVar[tuple[str, ...]] = ("batch_id", "column", "row_condition")
    args_keys: ClassVar[tuple[str, ...]] = ("column",)

    _prototype_as_text = pydantic.validator("prototype", pre=True, allow_reuse=True)(_field_as_text)

    @pydantic.validator("mostly")
    def _is_a_share(cls, mostly: object) -> object:  # noqa: N805
        if isinstance(mostly, float) and not 0 <= mostly <= 1:
            raise ValueError("it is a share, from 0 to 1")
        return mostly

    def _judge(self, batch: ReadBatch, settings: Settings, wanted: Mapping[str, Any]) -> dict[str, Any]:
        prototype, field = _learned(self.prototype, self.column)
        table = batch.table.renamed([self.column, *self.namesakes])
        if self.column not in table.columns:
            gone = Finding("missing_field", self.column, "critical", "The field is gone.")
            findings = _if_missed(field, table, settings) if field else [gone] if table.rows else []
            return _result(Verdict(findings, table.rows), "no such column" if table.rows else "no rows", always=True)

        split = splitter(field) if field and is_joined(field, table.columns[self.column]) else None
        if field and split:
            table = as_learned(table, {self.column: field})

        def mismatches() -> Mismatches:
            cells = cells_of(batch.frame, batch.table, self.column) or []
            return Mismatches.find(prototype, list(map(split, cells)) if split else cells)

        if field and self.mostly is None:
            findings, evidence = check_column(field, table.columns[self.column], table.rows, settings)
            verdict = Verdict(findings, table.rows, {self.column: evidence})
            if wanted["result_format"] == "BOOLEAN_ONLY" or (verdict.ok and wanted.get(COUNT_ONLY_FAILURES)):
                return _result(verdict, "as learned")
            result, found = _result(verdict, "as learned"), mismatches()
        else:
            found = mismatches()
            share = f"{percent(len(found.positions) / (found.filled or 1))} unexpected"
            is_within = found.are_within(self._share)
            result = _result(self._by_share(found, field, settings), share, always=not is_within)
            result["success"] &= is_within  # also where its severity leaves the verdict a pass
        result["result"] |= map_result(found, self.column, batch.frame, wanted, has_index=batch.has_index)
        return result

    @property
    def _share(self) -> float:
        return self.mostly if isinstance(self.mostly, float) else 1.0  # GX has filled in any parameter

    def _by_share(self, found: Mismatches, field: FieldProfile | None, settings: Settings) -> Verdict:
        findings, evidence, rows = [], {}, len(found.cells)
        if not found.are_within(self._share):
            told = f"{len(found.positions):,} of {counted(found.filled, 'value')} miss it"
            texts = (cell_text(found.cells[at]) for at in found.positions)
            findings.append(unmet(self, self.column, told, texts, found.positions))
        # The rows that are left keep the column's share of blanks.
        left = round(rows * found.matching.total() / found.filled) if found.filled else rows
        if field and left:
            further, evidence[self.column] = check_column(
                field, Column.from_counts(found.matching, left), left, settings
            )
            findings += further
        return Verdict(findings, rows, evidence)

    @classmethod
    @renderer(renderer_type=LegacyRendererType.PRESCRIPTIVE)
    def _prescriptive_renderer(
        cls, configuration: Any = None, result: Any = None, runtime_configuration: Any = None
    ) -> list[Any]:
        arguments = _arguments(configuration, result)
        is_named = (runtime_configuration or {}).get("include_column_name", True)
        mostly = arguments.get("mostly")
        share = f", at least {mostly * 100:g}% of the time" if isinstance(mostly, int | float) and mostly < 1 else ""
        lines: list[RenderedComponentContent] = [
            rendering.code(
                f"{'$column v' if is_named else 'V'}alues must match their prototype{share}.",
                column=arguments["column"],
            )
        ]
        if arguments["prototype"]:  # left out of the results that the reports keep
            lines += rendering.prototype_lines(_learned(arguments["prototype"], arguments["column"])[0])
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

    def _judge(self, batch: ReadBatch, settings: Settings, wanted: Mapping[str, Any]) -> dict[str, Any]:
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

    def _judge(self, batch: ReadBatch, settings: Settings, wanted: Mapping[str, Any]) -> dict[str, Any]:
        findings = [finding for finding in self._findings(batch, settings) if not code_of(finding).is_size]
        return _result(Verdict(findings, batch.table.rows), "as learned")

    @classmethod
    @renderer(renderer_type=LegacyRendererType.PRESCRIPTIVE)
    def _prescriptive_renderer(
        cls, configuration: Any = None, result: Any = None, runtime_configuration: Any = None
    ) -> list[Any]:
        return [rendering.line("Must have no field gone, swapped or copied, and no rows or keys repeated.")]


def is_copy_of_baseline(expectation: Expectation) -> bool:
    """Whether it is one that `build_suite` makes."""
    if isinstance(expectation, ExpectColumnValuesToMatchPrototype):
        return expectation.mostly is None and _learned(expectation.prototype, expectation.column)[1] is not None
    return isinstance(expectation, _TableExpectation)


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
