"""The values that miss a prototype, reported as GX reports those of a map expectation."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from great_expectations.expectations.metrics.util import compute_unexpected_pandas_indices

from datapro.patterns.prototype import Prototype
from datapro.records import cell_items, cell_text, encodable


@dataclass(frozen=True)
class Mismatches:
    """A column against a prototype. A cell that is null or empty is missing, and any other must match."""

    cells: Sequence[Any]
    positions: list[int]  # of the cells that do not match
    matching: Counter[str]  # the texts of those that do

    @classmethod
    def find(cls, prototype: Prototype, cells: Sequence[Any]) -> "Mismatches":
        """Each distinct value is matched once."""
        written = [cell if type(cell) is str else cell_text(cell) for cell in cells]
        matching, misses = Counter[str](), set[str]()
        for value, count in Counter(written).items():
            if not (text := cell_text(value)):
                continue
            if prototype.matches(text):
                matching[text] += count
            else:
                misses.add(value)
        return cls(cells, [at for at, value in enumerate(written) if value in misses], matching)

    @property
    def filled(self) -> int:
        return self.matching.total() + len(self.positions)

    def are_within(self, mostly: float) -> bool:
        return not self.filled or self.matching.total() / self.filled >= mostly


def map_result(
    found: Mismatches, column: str, frame: pd.DataFrame, wanted: Mapping[str, Any], *, has_index: bool
) -> dict[str, Any]:
    """The keys that the result format `wanted` asks for. Rows from SQL have no index, but may be named by columns."""
    rows, count, level = len(found.cells), len(found.positions), wanted["result_format"]
    some: int = wanted["partial_unexpected_count"]
    result: dict[str, Any] = {
        "unexpected_count": count,
        "unexpected_percent": _percent(count, found.filled),
        "missing_count": rows - found.filled,
        "missing_percent": _percent(rows - found.filled, rows),
        "unexpected_percent_total": _percent(count, rows),
        "unexpected_percent_nonmissing": _percent(count, found.filled),
    }
    if not wanted.get("exclude_unexpected_values"):
        values = [_hashable(found.cells[at]) for at in found.positions]
        result["partial_unexpected_list"] = values[:some]
        if level != "BASIC" and some:
            result["partial_unexpected_counts"] = commonest_values(values, some)
        if level == "COMPLETE":
            result["unexpected_list"] = values
    if wanted.get("include_unexpected_rows"):
        result["unexpected_rows"] = frame.iloc[found.positions[:some]]
    if keys := wanted.get("unexpected_index_column_names"):
        result["unexpected_index_column_names"] = keys
    if level != "BASIC" and (has_index or keys):
        indexes = _indexes(found, column, frame, wanted)
        result |= {"partial_unexpected_index_list": indexes[:some]} if some else {}
        result |= {"unexpected_index_list": indexes} if level == "COMPLETE" else {}
    if has_index and wanted.get("return_unexpected_index_query", level == "COMPLETE"):
        result["unexpected_index_query"] = f"df.filter(items={frame.index[found.positions].tolist()}, axis=0)"
    return result


def commonest_values(values: Sequence[Any], limit: int) -> list[dict[str, Any]]:
    """GX's `partial_unexpected_counts`."""
    ranked = sorted(Counter(values).most_common(limit), key=lambda pair: (-pair[1], str(pair[0])))
    return [{"value": value, "count": count} for value, count in ranked]


def _indexes(found: Mismatches, column: str, frame: pd.DataFrame, wanted: Mapping[str, Any]) -> list[Any]:
    positions = found.positions[: None if wanted["result_format"] == "COMPLETE" else wanted["partial_unexpected_count"]]
    rows = frame.iloc[positions].copy()
    rows[column] = pd.array([_hashable(found.cells[at]) for at in positions], dtype=object)
    no_engine: Any = None  # it is asked for, and not used
    return compute_unexpected_pandas_indices(rows, [column], dict(wanted), no_engine, {"table.columns": list(rows)})


def _hashable(cell: object) -> object:
    """A list or an object as its text, and text as pandas and a page can hold it."""
    if isinstance(cell, str):
        return encodable(cell)
    return cell_text(cell) if isinstance(cell, Mapping) or cell_items(cell) is not None else cell


def _percent(part: int, whole: int) -> float | None:
    return part / whole * 100 if whole else None
