"""Finding a field that tells which item a row is, for a source without a `key`."""

import re
from collections.abc import Mapping
from statistics import fmean

from datapro.patterns.types.quantities import read_quantity
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.items import FEWEST_ITEMS, Items
from datapro.verification.table.table import ADDRESS, Table

_KINDS = ("identifier", "url", "number", "text")  # the likeliest to last first
_UNIQUE = 0.9  # of the rows have a value of their own; a list may show a few items twice
_OUTLASTED = 0.5  # a key stays until it finds fewer items again than this share of what another field does
_CODE = re.compile(r"[^\W\d_]+[-_]?\d")
_RANK_SLACK = 100  # ranks may start on a later page


def found_key(items: Items, table: Table, fields: Mapping[str, FieldProfile]) -> tuple[str, ...]:
    """The key in use, unless another unique field has far more of its old values in this run."""
    usable = [name for name, field in fields.items() if name in table.columns and _may_be_key(field, table)]
    unique = [ADDRESS] * is_unique(table, ADDRESS) + sorted(usable, key=lambda name: _doubts(fields[name], table))
    lasting = {name: still_there(items, table, name) for name in unique}
    best = max(lasting.values(), default=0.0)
    if items.key and (not unique or lasting.get(items.key[0], -1.0) >= _OUTLASTED * best):
        return items.key
    return tuple([name for name in unique if lasting[name] >= _UNIQUE * best][:1])


def still_there(items: Items, table: Table, name: str) -> float:
    """The share of a field's remembered values that are anywhere in its column."""
    return float(table.column(name).has_halves(items.hashes(name)).mean()) if name in items.cells and items else 0.0


def is_unique(table: Table, name: str) -> bool:
    return table.rows >= FEWEST_ITEMS and int((table.column(name).counts == 1).sum()) >= _UNIQUE * table.rows


def is_rank(field: FieldProfile) -> bool:
    """Whether a field may be a place in a list, or a count. Items pass such values on to each other."""
    if any(map(_CODE.match, field.sample)):
        return False
    most = 2 * max(run.rows for run in field.history) + _RANK_SLACK
    return all(q and q.is_whole and not q.is_money and q.size <= most for q in map(read_quantity, field.sample))


def _may_be_key(field: FieldProfile, table: Table) -> bool:
    if field.kind not in _KINDS or field.is_list or not is_unique(table, field.name):
        return False
    return (field.kind != "number" or all(map(str.isdecimal, field.sample))) and not is_rank(field)


def _doubts(field: FieldProfile, table: Table) -> tuple[int, int, float, str]:
    """The best key tells the most rows apart, and among equals is the shortest. A town is no key beside a code."""
    shared = table.rows - int((table.columns[field.name].counts == 1).sum())
    return shared, _KINDS.index(field.kind), fmean(map(len, field.values or [""])), field.name
