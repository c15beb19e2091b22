"""A label that always had many rows, and now has none."""

from collections.abc import Iterator
from statistics import median

import numpy as np

from datapro.verification.baseline.groups import Group, label_counts
from datapro.verification.checks.inputs import TableRun
from datapro.verification.finding import Finding, Severity, contrast
from datapro.verification.table.column import HALF
from datapro.wording import listed, quoted

_FEWEST_RUNS = 3  # that differ; the same rows again may be a page that was not yet renewed, and give a warning
_FEWEST_ROWS = 8  # in each run; by chance, so many are followed by none once in 3,000 times
_LEAST_SHARE = 0.03  # of the rows; the site itself drops smaller groups
_FADED = 0.5  # of its usual size: a group that was dwindling has ended of itself
_MOVED = 0.5  # of a group's rows, if they turn up under other labels, mean that it was renamed or is a state


def lost_groups(new: TableRun) -> Iterator[Finding]:
    """Only the field that tells most, since one lost page may take a label of several with it."""
    if new.whole.is_incremental or new.is_accepted:
        return
    lost = {name: _lost(new, name) for name in new.whole.groups if not new.settings.ignores(name)}
    yield from (one for name in lost if not lost[name] for one in _overthrown(new, name))
    sizes = {name: sum(group.counts[-1] for group in groups) for name, groups in lost.items() if groups}
    if sizes:
        name = max(sizes, key=sizes.__getitem__)
        labels, least = listed(quoted(group.label) for group in lost[name]), sum(min(g.counts) for g in lost[name])
        found, expected = f"no row has {labels}", f"each run had {least:,} or more such rows"
        severity: Severity = "critical" if any(len(one.counts) >= _FEWEST_RUNS for one in lost[name]) else "warning"
        yield contrast("group_lost", name, found, expected, severity=severity, rows=sizes[name])


def _overthrown(new: TableRun, name: str) -> Iterator[Finding]:
    """Only a warning, since a whole shop may sell out or close."""
    groups, counts = new.whole.groups[name], label_counts(new.table, name)
    main = max(groups, key=lambda group: group.counts[-1:])
    was_usual = not main.has_lapsed and len(main.counts) >= _FEWEST_RUNS and min(main.counts) >= _FEWEST_ROWS
    is_main = 2 * sum(main.counts[-1:]) > new.whole.cadence.history[-1].rows
    if (
        was_usual
        and is_main
        and len(counts) == 1
        and (heir := next((g for g in groups if g.key in counts), main)) != main
    ):
        found, expected = f"every row has {quoted(heir.label)}", f"most had {quoted(main.label)}"
        yield contrast("group_lost", name, found, expected, severity="warning", rows=main.counts[-1])


def _lost(new: TableRun, name: str) -> list[Group]:
    groups, counts, effect = new.whole.groups[name], label_counts(new.table, name), new.settings.strictness(name).effect
    had = sum(group.counts[-1] for group in groups if group.counts)
    gone = [
        group
        for group in groups
        if group.key not in counts
        and not group.has_lapsed
        and len(group.counts) + new.whole.cadence.still >= _FEWEST_RUNS
        and min(group.counts) >= _FEWEST_ROWS * effect
        and group.counts[-1] >= max(_LEAST_SHARE * effect * had, _FADED * median(group.counts))
    ]
    size = sum(group.counts[-1] for group in gone)
    present = {group.key for group in groups if group.counts}
    if not gone or not counts or sum(rows for key, rows in counts.items() if key not in present) >= _MOVED * size:
        return []
    if change := new.changes.get(name):
        old = np.array([group.key for group in gone], dtype=np.uint64) >> HALF
        if remembered := int(np.isin(new.whole.items.hashes(name), old).sum()):
            return gone if np.isin(change.before, old).sum() < _MOVED * remembered else []
    return gone if new.table.rows <= new.whole.cadence.history[-1].rows - _MOVED * size else []
