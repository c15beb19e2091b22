"""Rows and keys that repeat."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from datapro.verification.baseline.runs import Repeats, filled_keys
from datapro.verification.checks.inputs import TableRun
from datapro.verification.checks.row_count import FEWEST_ROWS
from datapro.verification.finding import Finding, Severity, contrast
from datapro.verification.row_rules import Culprit, RowRule
from datapro.verification.table.hashing import find_hashes
from datapro.wording import EXAMPLES, counted, listed, percent

_LEAST_REPEATS = 0.2  # of rows, above the usual: promoted items are listed twice on sound pages
_LEAST_REPEATED_KEYS = 0.05  # a list that shifts while it is paged through repeats fewer


@dataclass(frozen=True)
class Repeating(RowRule):
    """The rows that repeat an earlier one in these fields."""

    repeats: list[str]

    def rows(self, culprit: Culprit) -> NDArray[np.intp]:
        keys = culprit.table.row_keys(self.repeats)
        repeats = keys != 0
        repeats[np.unique(keys, return_index=True)[1]] = False
        return np.flatnonzero(repeats)


def duplicates(new: TableRun) -> list[Finding]:
    """Repeated rows repeat their keys too, so those are only looked at where the rows differ."""
    return [] if new.is_accepted else list(_repeated_rows(new)) or list(_repeated_keys(new))


def _identifying_fields(new: TableRun) -> tuple[str, ...]:
    """The content fields without the ignored ones, if what is left told the rows apart just as well."""
    heeded = tuple(name for name in new.whole.content_fields if not new.settings.ignores(name))
    is_enough = any(all(run.distinct == run.rows for run in new.columns[name].accepted) for name in heeded)
    return heeded if is_enough else new.whole.content_fields


def _repeated_rows(new: TableRun) -> Iterator[Finding]:
    table, now, strictness, fields = new.table, new.now, new.strictness, _identifying_fields(new)
    repeats = now.repeats if fields == new.whole.content_fields else Repeats.among(filled_keys(table.row_keys(fields)))
    past = [run.repeats for run in new.whole.cadence.anchor if run.repeats.rows]
    usual = max((run.share for run in past), default=1.0)
    if repeats.extra < FEWEST_ROWS or repeats.share < usual + _LEAST_REPEATS * strictness.effect:
        return
    # Rows of few possible values repeat more in a larger run, so what is compared is the chance that two are equal.
    chance_before = (sum(run.pairs for run in past) + 1) / max(1, sum(math.comb(run.rows, 2) for run in past))
    keys, firsts, counts = np.unique(table.row_keys(fields), return_index=True, return_counts=True)
    firsts, counts = firsts[keys != 0], counts[keys != 0]
    repeated = counts[counts > 1]
    times = int(np.bincount(repeated).argmax())
    # Chance repeats rows unevenly. Paging repeats them all the same number of times.
    is_even = len(repeated) >= FEWEST_ROWS and (repeated == times).sum() * times >= 0.9 * repeats.rows
    is_frequent = repeats.pairs / math.comb(repeats.rows, 2) > 8 * chance_before and usual < 0.05
    if is_even or is_frequent:
        found = f"{repeats.extra:,} of {counted(table.rows, 'row')} repeat an earlier row"
        expected = f"at most {percent(usual)} did" if usual else "none did"
        worst = table.records(firsts[np.argsort(-counts, kind="stable")[:EXAMPLES]], fields)
        examples = [(" | ".join(filter(None, row.values())), 1) for row in worst]
        rule = Repeating(list(fields))
        yield contrast("repeated_rows", None, found, expected, examples=examples, rows=repeats.extra, rule=rule)


def _repeated_keys(new: TableRun) -> Iterator[Finding]:
    table, now, strictness = new.table, new.now, new.strictness
    usual = max((run.repeated_keys / run.rows for run in new.whole.cadence.anchor if run.rows), default=0.0)
    share = now.repeated_keys / now.rows
    if share <= 2 * usual:
        return
    # A live list shifts while it is paged through, which repeats a few rows. In a feed, a repeated key is an update.
    is_many = now.repeated_keys >= 3 and share >= usual + _LEAST_REPEATED_KEYS * strictness.effect
    severity: Severity = "critical" if is_many and not new.whole.is_incremental else "warning"
    keys, counts = np.unique(filled_keys(table.row_keys(new.whole.key)), return_counts=True)
    worst = find_hashes(
        keys[counts > 1][np.argsort(-counts[counts > 1], kind="stable")[:EXAMPLES]], table.row_keys(new.whole.key)
    )
    examples = [(" | ".join(row.values()), 1) for row in table.records(worst, new.whole.key)]
    found = f"{now.repeated_keys:,} of {counted(now.rows, 'row')} repeat an earlier row's {listed(new.whole.key)}"
    expected = f"at most {percent(usual)} did" if usual else "none did"
    field = new.whole.key[0] if len(new.whole.key) == 1 else None
    rows, rule = now.repeated_keys, Repeating(list(new.whole.key))
    yield contrast("repeated_keys", field, found, expected, severity=severity, examples=examples, rows=rows, rule=rule)
