"""Records of any form as flat, named columns."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from datapro.records import (
    MAX_NESTING,
    ORIGIN_FIELDS,
    Records,
    RecordsInvalid,
    cell_text,
    clean_text,
    iter_mappings,
    parse_nested,
)
from datapro.verification.table.column import EMPTY_KEY, Column, holds_only_strings
from datapro.verification.table.hashing import Hashes, arrow_strings, find_hashes, mixed, text_keys

ADDRESS = "_url"
MAX_FIELDS = 5000  # a wider table has data in its field names, such as an object keyed by id
_ROWS_AT_A_TIME = 1 << 15  # their keys stay in the processor's cache
_SEPARATORS = re.compile(r"[\s_\-\ufeff]+")


@dataclass(frozen=True, eq=False)
class Table:
    """Each verified column, the key of each of its cells in row order, and the number of pages that rows name.

    `addresses` is the column `_url`. It is not verified, but items may be known by it, so `cell_keys` has it too.
    """

    rows: int
    columns: Mapping[str, Column]
    cell_keys: Mapping[str, Hashes]
    pages: int | None = None
    addresses: Column | None = None
    _row_keys: dict[frozenset[str], Hashes] = field(default_factory=dict, init=False, repr=False)

    def column(self, name: str) -> Column:
        """A field's column, which is all blank if the table lacks it."""
        return (self.addresses if name == ADDRESS else self.columns.get(name)) or Column.from_counts({}, self.rows)

    def has(self, name: str) -> bool:
        return name in self.cell_keys

    def renamed(self, fields: Sequence[str]) -> "Table":
        """The table with each header that matches one of `fields` spelled like it."""
        names = {header: name for name, header in match_headers(fields, self.columns).items()}
        if all(header == name for header, name in names.items()):
            return self
        return Table(
            self.rows,
            {names.get(header, header): column for header, column in self.columns.items()},
            {names.get(header, header): keys for header, keys in self.cell_keys.items()},
            self.pages,
            self.addresses,
        )

    def without(self, rows: Collection[int]) -> "Table":
        if not rows:
            return self
        positions = np.array(sorted(rows))
        columns = {name: column.without(self.cell_keys[name][positions]) for name, column in self.columns.items()}
        cell_keys = {name: np.delete(keys, positions) for name, keys in self.cell_keys.items()}
        addresses = self.addresses and self.addresses.without(self.cell_keys[ADDRESS][positions])
        return Table(self.rows - len(positions), columns, cell_keys, self.pages, addresses)

    def row_keys(self, fields: Iterable[str]) -> Hashes:
        """A hash of each row's cells in these fields. Neither their order nor an empty column changes it."""
        names = frozenset(fields).intersection(self.cell_keys)
        if names not in self._row_keys:
            total = np.zeros(self.rows, dtype=np.uint64)
            for name, salt in zip(names, text_keys(list(names)), strict=True):
                blank = mixed(np.array([EMPTY_KEY ^ salt]))
                for at in range(0, self.rows, _ROWS_AT_A_TIME):
                    some = slice(at, at + _ROWS_AT_A_TIME)
                    total[some] += mixed(self.cell_keys[name][some] ^ salt) - blank
            self._row_keys[names] = total
        return self._row_keys[names]

    def records(self, positions: Any, fields: Iterable[str]) -> list[dict[str, str]]:
        """The rows at these positions, as cell texts."""
        names = list(filter(self.has, fields))
        texts = [self.column(name).texts_of(self.cell_keys[name][positions]) for name in names]
        return [dict(zip(names, row, strict=True)) for row in zip(*texts, strict=True)]

    def sample_positions(self, fields: Sequence[str], size: int) -> Any:
        """The positions of up to `size` distinct rows, chosen by their hash."""
        keys = self.row_keys(fields)
        # The lowest hashes are as good a sample as any, and spare sorting the rest.
        low = keys[keys < np.uint64(2**64 // max(2, self.rows // (4 * size)))] if self.rows > 8 * size else keys
        if len(distinct := pd.unique(low)) < size:
            distinct = pd.unique(keys)
        return find_hashes(np.sort(distinct)[:size], keys)

    def sample_rows(self, fields: Sequence[str], size: int) -> list[dict[str, str]]:
        """Up to `size` distinct rows, chosen by their hash."""
        return self.records(self.sample_positions(fields, size), fields)


def as_table(records: Records) -> Table:
    """Flatten records into columns, leaving out the fields that only say where a row came from."""
    rows, named_cells = _named_cells(records)
    columns, cell_keys = {}, {}
    for name, cells in named_cells.items():
        columns[name], cell_keys[name] = Column.from_cells(cells)
    origins = {name: columns.pop(name) for name in sorted(ORIGIN_FIELDS) if name in columns}
    cell_keys.pop("_page", None)
    pages = next((len(column.keys) for column in origins.values() if column.filled), None)
    return Table(rows, columns, cell_keys, pages, origins.get(ADDRESS))


def keys_of(records: pd.DataFrame, fields: Sequence[str]) -> Hashes:
    """`Table.row_keys`, without reading the other columns."""
    outermost = {fold_name(name).partition(".")[0] for name in fields}
    wanted = [fold_name(header).partition(".")[0] in outermost for header in records.columns]
    return as_table(records.loc[:, wanted]).renamed(fields).row_keys(fields)


def as_frame(records: Records, *, fields: Sequence[str] = ()) -> pd.DataFrame:
    """The records as a flat DataFrame of cell texts, None where empty, with matching headers spelled as `fields`."""
    rows, named_cells = _named_cells(records)
    names = {header: name for name, header in match_headers(fields, named_cells).items()}
    texts = {names.get(name, name): [cell_text(cell) or None for cell in cells] for name, cells in named_cells.items()}
    return pd.DataFrame(texts, index=range(rows), dtype=object)


def match_headers(fields: Iterable[str], headers: Iterable[str]) -> dict[str, str]:
    """The header of each field that has one: the same name, else the only one that differs in case or spacing."""
    fields, headers = list(fields), [header for header in headers if header not in ORIGIN_FIELDS]
    matched = {name: name for name in set(fields).intersection(headers)}
    left_fields = Counter(fold_name(name) for name in fields if name not in matched)
    left_headers: dict[str, list[str]] = {}
    for header in headers:
        if header not in matched:
            left_headers.setdefault(fold_name(header), []).append(header)
    for name in fields:
        alike = left_headers.get(fold_name(name), [])
        if name not in matched and left_fields[fold_name(name)] == len(alike) == 1:
            matched[name] = alike[0]
    return {name: matched[name] for name in fields if name in matched}


def fold_name(name: object) -> str:
    """A field's name without its case, spaces, hyphens and underscores."""
    return _SEPARATORS.sub("", clean_text(str(name))).casefold()


def _named_cells(records: Records) -> tuple[int, dict[str, Any]]:
    if isinstance(records, pd.DataFrame):
        rows = len(records)
        headers = [".".join(map(str, name)) if isinstance(name, tuple) else name for name in records.columns]
        if twice := [name for name, times in Counter(headers).items() if times > 1]:
            raise RecordsInvalid(f"The column {twice[0]!r} occurs more than once. Give each column its own name.")
        _check_width(len(headers))
        top: Iterable[tuple[Any, Any]] = ((name, records.iloc[:, at]) for at, name in enumerate(headers))
    else:
        mappings = list(iter_mappings(records))
        rows, top = len(mappings), _transposed(mappings)
    named: dict[str, Any] = {}
    for name, cells in top:
        for leaf, leaf_cells in _leaves(_field_name(name), cells, 0):
            if leaf in named:  # {"a.b": 1} in some rows and {"a": {"b": 1}} in others
                leaf_cells = [a if cell_text(a) else b for a, b in zip(named[leaf], leaf_cells, strict=True)]
            named[leaf] = leaf_cells
        _check_width(len(named))
    return rows, named


def _transposed(mappings: Sequence[Mapping[Any, Any]]) -> Iterator[tuple[Any, list[Any]]]:
    names = dict.fromkeys(name for record in mappings for name in record)
    _check_width(len(names))
    for name in names:
        yield name, [record.get(name) for record in mappings]


def _leaves(name: str, cells: Any, depth: int) -> Iterator[tuple[str, Any]]:
    """A column itself, or the dotted columns inside its objects."""
    if not _may_hold_objects(cells):
        yield name, cells
        return
    if depth >= MAX_NESTING:
        raise RecordsInvalid(f"A record is nested more than {MAX_NESTING} levels deep. Flatten it before the check.")
    objects = [_as_object(cell) for cell in cells]
    plain = [cell if inner is None else None for cell, inner in zip(cells, objects, strict=True)]
    if not any(objects) or any(map(cell_text, plain)):
        yield name, plain
    for inner_name, inner_cells in _transposed([inner or {} for inner in objects]):
        yield from _leaves(f"{name}.{_field_name(inner_name)}", inner_cells, depth + 1)


def _may_hold_objects(cells: Any) -> bool:
    if isinstance(cells, pd.Series):
        if arrow_strings(cells) is not None:
            return bool(cells.str.startswith("{").any())
        if holds_only_strings(cells) and not _has_brace(np.asarray(cells, dtype=object)):
            return False
        if cells.dtype.kind in "biufMm":
            return False
        cells = cells.tolist()
    return any(cell[:1] == "{" if type(cell) is str else isinstance(cell, Mapping) for cell in cells)


def _has_brace(strings: Any) -> bool:
    """Whether any of these strings and nulls holds an opening brace. Joining is far quicker than asking each."""
    for at in range(0, len(strings), _ROWS_AT_A_TIME):
        some = strings[at : at + _ROWS_AT_A_TIME]
        if "{" in "".join(some[pd.notna(some)].tolist()):
            return True
    return False


def _as_object(cell: object) -> Mapping[Any, Any] | None:
    """A nested object, also where a CSV file holds it as text."""
    if isinstance(cell, str) and cell[:1] == "{":
        cell = parse_nested(cell.rstrip())
    return cell if isinstance(cell, Mapping) else None


def _field_name(name: object) -> str:
    return str(name).encode("utf-8", "replace").decode()


def _check_width(fields: int) -> None:
    if fields > MAX_FIELDS:
        raise RecordsInvalid(
            f"The records have more than {MAX_FIELDS:,} fields. If an object is keyed by id, make it a list of rows."
        )
