"""Lists that a CSV file holds joined with commas, as Scrapy's feeds do, read as the lists that were learned.

The text alone does not say which commas are inside an item, so the baseline's own items decide.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from datapro.records import cell_items, cell_text, cell_values
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.items import Items
from datapro.verification.table.column import EMPTY_KEY, HALF, Column
from datapro.verification.table.hashing import cell_keys, cells_at, find_hashes
from datapro.verification.table.table import Table

# A comma and one space is prose, unless the cell starts with a space as each of its items then does.
_COMMA = re.compile(r"(?<=\s),|,(?! \S)")
_KIND_OF_COMMA = re.compile(r"(?<=\d),(?:(?P<thousands>\d{3})(?!\d)|(?P<decimals>\d))|,")
_MOST_TRIED = 8  # commas of a known item's cell; each one doubles the ways to split it


def as_learned(table: Table, fields: Mapping[str, FieldProfile], items: Items | None = None) -> Table:
    """The table with the baseline's names for its columns, and with lists where the baseline has lists."""
    table = table.renamed(tuple(fields))
    joined = {name: _cells(table, name) for name, field in fields.items() if is_joined(field, table.column(name))}
    if not joined:
        return table
    lists = {name: list(map(splitter(fields[name]), cells)) for name, cells in joined.items()}
    table = _with_cells(table, lists)
    if items is None:
        return table
    then, rows = items.recognised(table)
    for name in joined.keys() & items.cells.keys():
        remembered = items.hashes(name)[then]
        for at in np.flatnonzero(table.cell_keys[name][rows] >> HALF != remembered):
            ways = list(_ways_to_split(joined[name][rows[at]]))
            if len(same := np.flatnonzero(cell_keys(list(map(cell_text, ways))) >> HALF == remembered[at])):
                lists[name][rows[at]] = ways[same[0]]
    return _with_cells(table, lists)


def is_joined(field: FieldProfile, column: Column) -> bool:
    """Whether the field was lists, and is now mostly text."""
    return field.is_list and 2 * sum(cell_items(text) is None for text in column.sample) > len(column.sample)


def splitter(field: FieldProfile) -> Callable[[Any], Any]:
    """It splits a cell at each kind of comma that the learned lists had between items more than inside them."""
    inside, between = Counter[str | None](), Counter[str | None]()
    for items in map(cell_values, field.sample):
        inside.update(_kind(item, at) for item in items for at in _commas(item))
        between.update(_kind(f"{one},{other}", len(one)) for one, other in pairwise(items))

    def separates(kind: str | None) -> bool:
        return between[kind] > inside[kind] or (between.total() > 0 and not inside[kind] and kind != "thousands")

    def split(cell: Any) -> Any:
        return _cut(cell, [at for at in _commas(cell) if separates(_kind(cell, at))]) if _is_text(cell) else cell

    return split


def _ways_to_split(cell: Any) -> Iterator[Any]:
    yield cell
    if _is_text(cell):
        commas = _commas(cell)
        for size in range(len(commas) + 1) if len(commas) <= _MOST_TRIED else (0, len(commas)):
            yield from (_cut(cell, list(chosen)) for chosen in combinations(commas, size))


def _is_text(cell: Any) -> bool:
    return isinstance(cell, str) and cell_items(cell) is None


def _commas(text: str) -> list[int]:
    return [comma.start() for comma in (re.finditer(",", text) if text[:1] == " " else _COMMA.finditer(text))]


def _kind(text: str, at: int) -> str | None:
    comma = _KIND_OF_COMMA.match(text, at)
    return comma.lastgroup if comma else None


def _cut(text: str, commas: list[int]) -> list[str]:
    return [text[start + 1 : end] for start, end in pairwise([-1, *commas, len(text)])]


def _cells(table: Table, name: str) -> list[Any]:
    """Each row's cell as it was written, and None for a blank."""
    column, keys = table.columns[name], table.cell_keys[name]
    filled = iter(cells_at(column.cells, find_hashes(keys[keys != EMPTY_KEY], column.cell_keys)))
    return [next(filled) if is_filled else None for is_filled in (keys != EMPTY_KEY).tolist()]


def _with_cells(table: Table, cells: Mapping[str, list[Any]]) -> Table:
    columns, keys = dict(table.columns), dict(table.cell_keys)
    for name, some in cells.items():
        columns[name], keys[name] = Column.from_cells(some)
    return replace(table, columns=columns, cell_keys=keys)
