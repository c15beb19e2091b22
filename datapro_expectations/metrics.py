"""The metric through which every expectation sees a batch."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
import sqlalchemy as sa
from great_expectations.core.metric_domain_types import MetricDomainTypes
from great_expectations.execution_engine.execution_engine import ExecutionEngine
from great_expectations.execution_engine.pandas_execution_engine import PandasExecutionEngine
from great_expectations.execution_engine.sqlalchemy_execution_engine import SqlAlchemyExecutionEngine
from great_expectations.expectations.metrics.metric_provider import metric_value
from great_expectations.expectations.metrics.table_metric_provider import TableMetricProvider
from great_expectations.util import get_sqlalchemy_selectable
from great_expectations.validator.metric_configuration import MetricConfiguration

from datapro.verification.finding import Finding
from datapro.verification.table.table import Table, as_table

BATCH = "table.datapro_columns"
_COLUMN_TYPES = "table.column_types"
# SQLite has no such types. It hands back the 0 or the text in which SQLAlchemy stored the value.
_EMULATED_TYPES = (sa.Boolean, sa.DateTime, sa.Time)


@dataclass(frozen=True)
class ReadBatch:
    """A batch's rows and columns, with the findings that the table expectations share, by their arguments."""

    frame: pd.DataFrame
    table: Table
    has_index: bool = True  # rows from SQL have none
    table_findings: dict[tuple[str, ...], list[Finding]] = field(default_factory=dict)


class BatchColumns(TableMetricProvider):
    """The batch as `Profile.verify` reads it. GX computes it once for a whole suite.

    GX's own column metrics would not do: they raise for a missing column or a header in another case, know nothing of
    nested objects, and count 1 and True as one value.
    """

    metric_name = BATCH

    @metric_value(engine=PandasExecutionEngine)
    def _pandas(
        cls,  # noqa: N805
        execution_engine: PandasExecutionEngine,
        metric_domain_kwargs: dict[str, Any],
        **_: Any,
    ) -> ReadBatch:
        frame = execution_engine.get_domain_records(metric_domain_kwargs)
        return ReadBatch(frame, as_table(frame))

    @metric_value(engine=SqlAlchemyExecutionEngine)
    def _sqlalchemy(
        cls,  # noqa: N805
        execution_engine: SqlAlchemyExecutionEngine,
        metric_domain_kwargs: dict[str, Any],
        metrics: dict[str, Any],
        **_: Any,
    ) -> ReadBatch:
        rows, *_domain = execution_engine.get_compute_domain(metric_domain_kwargs, MetricDomainTypes.TABLE)
        with execution_engine.get_connection() as connection:
            result = connection.execute(sa.select("*").select_from(get_sqlalchemy_selectable(rows)))
            # As objects, since pandas would turn long integers into floats in a column that has a NULL.
            frame = pd.DataFrame(list(map(tuple, result)), columns=list(map(str, result.keys())), dtype=object)
            if connection.dialect.name == "sqlite":
                _restore_types(frame, metrics[_COLUMN_TYPES], connection.dialect)
        return ReadBatch(frame, as_table(frame), has_index=False)

    @classmethod
    def _get_evaluation_dependencies(
        cls,
        metric: MetricConfiguration,
        configuration: object = None,
        execution_engine: ExecutionEngine[Any] | None = None,
        runtime_configuration: object = None,
    ) -> dict[str, MetricConfiguration]:
        if not isinstance(execution_engine, SqlAlchemyExecutionEngine) or execution_engine.dialect_name != "sqlite":
            return {}
        batch = {"batch_id": metric.metric_domain_kwargs.get("batch_id")}
        return {_COLUMN_TYPES: MetricConfiguration(_COLUMN_TYPES, batch, {"include_nested": True})}


def _restore_types(frame: pd.DataFrame, columns: Iterable[Mapping[str, Any]], dialect: sa.Dialect) -> None:
    for column in columns:
        name, declared = str(column["name"]), column.get("type")
        if name in frame and isinstance(declared, _EMULATED_TYPES):
            convert = declared.dialect_impl(dialect).result_processor(dialect, None)
            kind = int if isinstance(declared, sa.Boolean) else str
            frame[name] = pd.Series([_converted(cell, kind, convert) for cell in frame[name]], dtype=object)


def _converted(cell: object, stored_as: type, convert: Callable[[Any], object] | None) -> object:
    """SQLite lets any column hold anything. What does not fit is left as it is, for the check to find."""
    if convert is None or not isinstance(cell, stored_as) or (stored_as is int and cell not in (0, 1)):
        return cell
    try:
        return convert(cell)
    except ValueError:
        return cell
