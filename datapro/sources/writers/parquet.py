"""Parquet."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any

from datapro.errors import import_extra
from datapro.rows import ABSENT, Rows
from datapro.sources.writers.cells import CellTypes, are_all_text, written_text


def write_parquet(stream: IO[bytes], rows: Rows) -> None:
    """The rows are gone through twice: for each column's type, and then to write them."""
    arrow = import_extra("pyarrow", extra="parquet", needed_for="Writing Parquet")
    parquet = import_extra("pyarrow.parquet", extra="parquet", needed_for="Writing Parquet")
    columns = {name: _Column(arrow, rows.is_nested) for name in rows.names}
    for chunk in rows.chunks():
        for name, cells in chunk.items():
            columns[name].add(cells)
    schema = arrow.schema({name: column.arrow_type() for name, column in columns.items()})
    with parquet.ParquetWriter(stream, schema) as writer:
        for chunk in rows.chunks():
            arrays = [_array(arrow, cells, schema.field(name).type) for name, cells in chunk.items()]
            writer.write_table(arrow.table(arrays, schema=schema))


@dataclass
class _Column:
    """A column keeps its type if each of its leaves has one. Any other is written as text."""

    arrow: Any
    keeps_objects: bool
    leaves: dict[tuple[str | None, ...], CellTypes] = field(default_factory=dict)
    inferred: list[Any] = field(default_factory=list)

    def add(self, cells: list[Any]) -> None:
        for path, inner in _levels((), cells):
            self.leaves.setdefault(path, CellTypes()).add(inner)
        if self.leaves[()].shared is not str:
            try:
                self.inferred.append(self._infer([None if cell is ABSENT else cell for cell in cells]))
            except (self.arrow.ArrowException, OverflowError):  # as for decimals of too many digits
                self.leaves[()].kinds.add(str)

    def _infer(self, cells: list[Any]) -> Any:
        found = self.arrow.array(cells).type
        has_nanoseconds = self.leaves[()].shared is dt.datetime and any(hasattr(cell, "nanosecond") for cell in cells)
        return self.arrow.timestamp("ns", found.tz) if has_nanoseconds else found

    def arrow_type(self) -> Any:
        if self.leaves[()].shared is str or not all(map(self._is_storable, self.leaves)):
            return self.arrow.string()
        zones = {getattr(found, "tz", None) for found in self.inferred} - {None}
        if len(zones) > 1:  # a column has one zone, and the instants stay
            self.inferred = [self.arrow.timestamp(one.unit, "UTC") for one in self.inferred if hasattr(one, "tz")]
        try:
            schemas = [self.arrow.schema({"cells": found}) for found in self.inferred]
            return self.arrow.unify_schemas(schemas, promote_options="permissive").field(0).type
        except self.arrow.ArrowException:
            return self.arrow.string()

    def _is_storable(self, path: tuple[str | None, ...]) -> bool:
        types = self.leaves[path]
        if types.shared is dict:  # Parquet has no object without fields
            return self.keeps_objects and any(other[:-1] == path for other in self.leaves if other)
        if types.shared is list:
            return self.keeps_objects or not path
        return types.shared is not str or types.kinds <= {str}


def _levels(path: tuple[str | None, ...], cells: list[Any]) -> Iterator[tuple[tuple[str | None, ...], list[Any]]]:
    """The cells, the items of their lists under None, and the values of their objects under each name."""
    yield path, cells
    kinds = set(map(type, cells))
    if list in kinds:
        yield from _levels((*path, None), [item for cell in cells if type(cell) is list for item in cell])
    if dict in kinds:
        objects = [cell for cell in cells if type(cell) is dict]
        for name in dict.fromkeys(name for one in objects for name in one):
            yield from _levels((*path, name), [one.get(name) for one in objects])


def _array(arrow: Any, cells: list[Any], arrow_type: Any) -> Any:
    if not are_all_text(cells):
        is_text = arrow_type == arrow.string()
        cells = [None if cell is None or cell is ABSENT else written_text(cell) if is_text else cell for cell in cells]
    return arrow.array(cells, type=arrow_type)
