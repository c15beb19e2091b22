"""Groups of rows: the labels of each field that has few, and how many rows each has had."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from datapro.verification.table.table import Table
from datapro.wording import shortened

MOST_LABELS = 30  # with more, most groups are too small to be missed
_KEPT_COUNTS = 10


class Group(NamedTuple):
    """`counts` are of the latest runs. One that `has_lapsed` has been absent from a good run."""

    key: int
    label: str
    counts: tuple[int, ...]
    has_lapsed: bool


Groups: TypeAlias = Mapping[str, tuple[Group, ...]]


def label_counts(table: Table, name: str) -> dict[int, int]:
    """The rows of each label, by its hash. A field with many values has none."""
    column = table.column(name)
    return (
        dict(zip(column.keys.tolist(), column.counts.tolist(), strict=True)) if len(column.keys) <= MOST_LABELS else {}
    )


def groups_after(groups: Groups, table: Table, names: Sequence[str]) -> Groups:
    """A field in which no two rows agree has no groups yet."""
    after = {}
    for name in names:
        counts, column = label_counts(table, name), table.column(name)
        if not counts or (name not in groups and max(counts.values()) == 1):
            continue
        labels = dict(zip(counts, map(shortened, column.texts_of(column.keys)), strict=True))
        known = {group.key: group for group in groups.get(name, ())}
        present = [known.pop(key, Group(key, labels[key], (), has_lapsed=False)) for key in counts]
        present = [group._replace(counts=(*group.counts, counts[group.key])[-_KEPT_COUNTS:]) for group in present]
        absent = [group._replace(counts=(), has_lapsed=True) for group in known.values()]
        after[name] = (*present, *absent[:MOST_LABELS])
    return after


def groups_to_dict(groups: Groups) -> dict[str, Any]:
    return {
        name: [[f"{one.key:x}", one.label, " ".join(map(str, one.counts)), one.has_lapsed] for one in own]
        for name, own in groups.items()
    }


def groups_from_dict(body: Mapping[str, Any]) -> Groups:
    return {
        name: tuple(
            Group(int(key, 16), str(label), tuple(map(int, counts.split())), bool(has_lapsed))
            for key, label, counts, has_lapsed in own
        )
        for name, own in body.items()
    }
