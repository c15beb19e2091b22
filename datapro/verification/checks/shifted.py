"""Cells that have moved one field to the right, so that the last spills into a new one."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from datapro.verification.checks.inputs import TableRun
from datapro.verification.checks.swaps import CLEARLY_LIKELIER, MOST_COMPARED, FieldClassifier
from datapro.verification.finding import Finding, contrast
from datapro.verification.row_rules import Filled
from datapro.verification.table.column import EMPTY_KEY
from datapro.wording import counted

_COMPARED_ROWS = 100
_FEWEST_ROWS = 10
_FEWEST_MOVED = 3  # fields; one or two numbers may wander into a neighbour's range


def shifted_rows(new: TableRun) -> Iterator[Finding]:
    """It shows even where neighbours are written alike, as in a table of numbers."""
    table = new.table
    added = [name for name, column in table.columns.items() if name not in new.columns and column.filled]
    heeded = [field for name, field in new.columns.items() if name in table.columns and not new.settings.ignores(name)]
    fields = [field for field in heeded if field.kind != "empty"][:MOST_COMPARED]
    if not added or len(fields) <= _FEWEST_MOVED or table.columns[added[-1]].filled < _FEWEST_ROWS:
        return
    rows, classifier = np.flatnonzero(table.cell_keys[added[-1]] != EMPTY_KEY), FieldClassifier(fields)
    some = rows[np.argsort(table.row_keys(table.columns)[rows])[:_COMPARED_ROWS]]
    leanings = []
    for at, (_, field) in enumerate(pairwise(fields)):
        texts = list(filter(None, table.columns[field.name].texts_of(table.cell_keys[field.name][some])))
        leanings += [float(np.median(classifier.leanings(texts, field.name)[:, at]))] if texts else []
    moved, stayed = (sum(sign * one > CLEARLY_LIKELIER for one in leanings) for sign in (1, -1))
    if moved >= max(_FEWEST_MOVED, 2 * stayed):
        found = f"in the {counted(len(rows), 'row')} with this new field, {moved} fields look like the one before them"
        yield contrast("rows_shifted", added[-1], found, "each had its own values", rows=len(rows), rule=Filled())
