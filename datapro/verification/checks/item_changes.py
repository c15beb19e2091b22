"""Known items that have changed as their field does not.

Honest change leaves an item like its old self: a sale, a market's move or an edit. A fault has a signature: some items
jump while the rest stand still, or the new values have nothing to do with the old.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np
import pandas as pd

from datapro.patterns.kinds import NUMBER_KINDS, TEXT_KINDS
from datapro.verification.baseline.changes import Change, Mask
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.items import FEWEST_ITEMS, Items
from datapro.verification.baseline.orders import size_of
from datapro.verification.checks.inputs import TableRun
from datapro.verification.checks.scale import is_small_count
from datapro.verification.finding import Finding, Severity, contrast
from datapro.verification.row_rules import AtPositions
from datapro.wording import number, percent

_FEWEST_RUNS = 2  # compared with the one before, to say what is usual
_FEWEST_AT_FAULT = 5
_RARE = 0.1  # of the known items; what more of them do in some good runs is no sign of a fault
_LEAST_JUMPED, _LEAST_REPLACED, _LEAST_LOST = 0.1, 0.15, 0.05  # of the known items, beyond twice the usual peak
_NEARLY_ALL = 0.9
_FLUKE_RUNS = 10  # with so many, the highest share is taken for a fluke

_STRIDE = math.log(1.4)  # where many items move by more than this, the jumps are only the end of a wide move
_STILL = math.log(1.1)
_NEW_SCALE = math.log(7)  # all items may triple on a Saturday, but not this
_ONE_FACTOR = 0.25  # the range of the middle half of the steps, where one factor made them

_RELATED = 0.7  # the rank correlation of old and new values that any honest move keeps
_EACH_WAY = 0.1  # of the changed values go up, and as many down, if they are other items'
_VARIED = 0.2  # distinct values for each row; with fewer they are states, between which items do move
_MANY_VALUES = 50  # are no states, however many rows there are
_EDITED = 0.5  # of the shorter text's runs of three characters are in the other
_ALWAYS_FILLED = 0.01


def item_changes(new: TableRun) -> Iterator[Finding]:
    blamed = {finding.field for finding in new.found if finding.severity == "critical"}
    for name, change in new.changes.items() if not new.is_accepted else ():
        is_open = name not in blamed and not new.settings.ignores(name)
        if is_open and (finding := _finding(new, new.columns[name], change)) and not new.is_settled(name):
            yield finding


def _finding(new: TableRun, field: FieldProfile, change: Change) -> Finding | None:
    items, effect = new.whole.items, new.settings.strictness(field.name).effect
    past = items.movements.get(field.name, ())

    def is_unusual(at_fault: Mask, what: str, least: float) -> bool:
        peak = _peak([getattr(run, what) / run.known for run in past])
        return peak <= _RARE and at_fault.sum() >= max(_FEWEST_AT_FAULT, (least * effect + 2 * peak) * change.known)

    def found(code: str, at_fault: Mask, did: str, what: str, severity: Severity = "critical") -> Finding:
        peak = max((getattr(run, what) / run.known for run in past), default=0)
        verb = "did" if what == "lost" else what
        usual = f"at most {percent(peak)} {verb} in a run" if peak else f"none {verb}"
        rule, rows = AtPositions(sorted(change.rows[at_fault].tolist())), round(at_fault.mean() * new.table.rows)
        told = f"{at_fault.sum():,} of {change.known:,} known items {did}"
        finding = contrast(code, field.name, told, usual, rows=rows, rule=rule)
        return replace(finding, severity=severity, examples=change.examples(at_fault, items.key))

    has_jumps = field.kind in NUMBER_KINDS and is_unusual(change.jumped, "jumped", _LEAST_JUMPED)
    if has_jumps and _are_jumps_faulty(field, change, items):
        factor = number(math.exp(np.median(np.abs(change.steps[change.jumped]))))
        return found("items_changed", change.jumped, f"jumped by a factor of about {factor}", "jumped")
    if len(past) < _FEWEST_RUNS:
        return None
    if is_unusual(change.changed, "changed", _LEAST_REPLACED) and _is_varied(field):
        is_sweeping = change.changed.sum() >= _NEARLY_ALL * change.known
        if is_unusual(replaced := _replaced(field, change, items), "changed", _LEAST_REPLACED):
            # A site may renew all its figures once a month, or move all its files.
            severity: Severity = "warning" if is_sweeping and field.kind not in TEXT_KINDS else "critical"
            return found("items_changed", replaced, "have a value that is unrelated to their last", "changed", severity)
        if is_sweeping and field.kind not in NUMBER_KINDS:
            # A new shape of text is only a warning because other items could explain it. These are the same.
            is_reshaped = any(finding.code == "format_changed" for finding in new.column_findings(field.name))
            return found(
                "items_changed", change.changed, "have changed", "changed", "critical" if is_reshaped else "warning"
            )
    has_losses = field.blank_share <= _ALWAYS_FILLED and is_unusual(change.lost, "lost", _LEAST_LOST)
    if has_losses and all(finding.code != "blank_values" for finding in new.column_findings(field.name)):
        return found("blank_values", change.lost, "have lost their value", "lost", "warning")
    return None


def _peak(shares: Sequence[float]) -> float:
    """A share that was once accepted as a whole stays usual."""
    ranked = sorted(shares, reverse=True) or [0.0]
    return ranked[1] if len(ranked) >= _FLUKE_RUNS and ranked[0] < _LEAST_JUMPED + 2 * ranked[1] else ranked[0]


def _are_jumps_faulty(field: FieldProfile, change: Change, items: Items) -> bool:
    sizes, jumped = np.abs(change.steps), change.jumped
    jumps, rest = sizes[jumped], sizes[~jumped]
    is_one_factor = bool(np.subtract(*np.quantile(jumps, [0.75, 0.25])) < _ONE_FACTOR)
    if 2 * (rest > _STRIDE).sum() > len(jumps) or (is_small_count(field) and not is_one_factor):
        return False
    if 2 * len(jumps) > change.known:
        is_one_way = abs(np.sign(change.steps[jumped]).mean()) >= 2 * _NEARLY_ALL - 1
        if is_one_way and (is_one_factor or np.median(jumps) >= _NEW_SCALE):
            return True
    past = items.movements.get(field.name, ())
    if items.busy_runs >= _FEWEST_RUNS and past:
        return 2 * len(jumps) <= change.known or fmean(run.changed / run.known for run in past) < _RARE
    # Nothing is known of how the field moves, but this run's other items show it.
    return len(rest) >= len(jumps) / 2 and bool((rest < _STILL).mean() >= _NEARLY_ALL)


def _is_varied(field: FieldProfile) -> bool:
    last = field.history[-1]
    return last.distinct >= max(FEWEST_ITEMS, min(_VARIED * last.filled, _MANY_VALUES))


def _replaced(field: FieldProfile, change: Change, items: Items) -> Mask:
    """The items whose new value is no edit or move of the old one."""
    if field.kind in (*NUMBER_KINDS, "date"):
        return change.changed & _are_unrelated(field, change)
    replaced = change.changed & np.isin(change.now, items.hashes(field.name))
    for at, (old, new) in change.pairs.items():
        replaced[at] |= file_of(old) != file_of(new) if field.kind == "url" else not is_edit(old, new)
    return replaced


def _are_unrelated(field: FieldProfile, change: Change) -> bool:
    sizes = [[size_of(text, field.kind) for text in pair] for pair in change.pairs.values()]
    values = pd.DataFrame(sizes, columns=["old", "new"]).dropna()
    if len(values) < _FEWEST_AT_FAULT or values.nunique().min() < 2:
        return False
    each_way = min((values["new"] > values["old"]).mean(), (values["new"] < values["old"]).mean())
    return bool(each_way >= _EACH_WAY and values["old"].rank().corr(values["new"].rank()) < _RELATED)


def file_of(url: str) -> str:
    return re.split("[?#]", url)[0].rstrip("/").rpartition("/")[2]


def is_edit(old: str, new: str) -> bool:
    if new.replace(" ", "") == 2 * old.replace(" ", ""):
        return False
    if old.startswith(new) and len(new) < len(old):  # it is cut off, and not rewritten
        return len(new) > len(old) / 2
    one, other = ({text[at : at + 3] for at in range(max(1, len(text) - 2))} for text in (old.lower(), new.lower()))
    return len(one & other) >= _EDITED * min(len(one), len(other))
