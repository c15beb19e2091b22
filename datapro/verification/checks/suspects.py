"""Single rows that are plainly wrong, in a run that may be sound. Every row is looked at."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np
from numpy.typing import NDArray

from datapro.patterns.debris import debris_in, is_guard_text, is_stand_in
from datapro.patterns.kinds import NUMBER_KINDS, label_of
from datapro.patterns.tokens import TokenType
from datapro.patterns.types.links import is_link
from datapro.patterns.types.quantities import has_currency
from datapro.records import cell_values
from datapro.verification.baseline.changes import Change
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.observations import Observation
from datapro.verification.baseline.table import TableProfile
from datapro.verification.checks.inputs import TableRun
from datapro.verification.checks.item_changes import is_edit
from datapro.verification.checks.scale import is_small_count
from datapro.verification.finding import Finding, Severity
from datapro.verification.row_rules import AtPositions
from datapro.verification.table.hashing import text_keys
from datapro.verification.table.outlines import odd_values
from datapro.verification.table.table import Table
from datapro.verification.tuning import EVERY_FIELD, SENSITIVITIES
from datapro.wording import commonest_texts, counted, shortened

SUSPECT_ROWS = "suspect_rows"

_FEWEST_VALUES = 50  # seen in good runs; with fewer, an odd one may be merely rare
_LEAP = math.log(5)  # of one item's amount; clearances and corrections reach less
_FEWEST_COMPARED = 100  # old and new values without a jump, before one is unheard of
_MOST_MISFITS = 3  # a field whose good runs had more kinds of stray text takes any
_FEWEST_ALIKE = 3  # two items may well share a title
_TOO_MANY = 0.2  # of the rows; then the run is at fault
_FEWEST_TO_FAIL = 5
_SHOWN_VALUES = 200  # are counted for the examples

_MISFIT, _STAND_IN, _HEADER = "unlike: ", "a stand-in", "the names of the fields"
_DIGIT, _WORD = re.compile(r"\d"), re.compile(r"[^\W\d]|%")
_TEXT = TokenType.TEXT[:-1]


@dataclass(frozen=True, eq=False)
class Suspicion:
    """Rows that are odd in one way. A profile that tolerates the `oddities` no longer suspects them."""

    field: str | None
    reason: str
    rows: NDArray[np.intp]
    oddities: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()

    def finding(self, rows: int, severity: Severity) -> Finding:
        count, rule = len(self.rows), AtPositions(self.rows.tolist()).to_dict()
        message = f"{count:,} of {counted(rows, 'row')} {'is' if count == 1 else 'are'} suspect: {self.reason}."
        return Finding(SUSPECT_ROWS, self.field, severity, message, "none", self.reason, self.examples, count, rule)


def suspect_findings(new: TableRun) -> Iterator[Finding]:
    settings, rows = new.settings, new.table.rows
    blamed = {finding.field for finding in new.found if finding.severity == "critical" and finding.field}
    heeded = {
        name: field
        for name, field in new.columns.items()
        if not (name in blamed or settings.ignores(name) or settings.allows(name, SUSPECT_ROWS))
    }
    is_repeating = any(finding.code == "repeated_rows" for finding in new.found)  # then no field is at fault
    for one in suspicions(heeded, new.whole, new.table, {} if is_repeating else new.changes):
        if new.is_settled(one.field) if one.field else settings.allows(EVERY_FIELD, SUSPECT_ROWS):
            continue
        count, effect = len(one.rows), settings.strictness(one.field).effect
        is_fault = count >= max(_FEWEST_TO_FAIL, _TOO_MANY * effect * rows)
        yield one.finding(rows, "critical" if is_fault else new.severity_of_news(SUSPECT_ROWS, one.field, count))


def suspicions(
    columns: Mapping[str, FieldProfile], whole: TableProfile, table: Table, changes: Mapping[str, Change]
) -> list[Suspicion]:
    """None until the profile has been through good rows, and so knows which oddities they have."""
    if whole.tolerated is None:
        return []
    headers = _header_rows(table, list(columns))
    found: list[Suspicion] = []
    for name, field in columns.items():
        if name in table.columns:
            found += _odd_cells(field, table, whole.tolerated.get(name, ()))
        if name in changes and _is_amount(field):
            found += _leaps(changes[name], whole)
        elif name in changes and field.is_all_different:
            found += _lookalikes(field, changes[name], whole, [one.rows for one in found if one.field == name])
    found = [replace(one, rows=np.setdiff1d(one.rows, headers)) for one in found]
    if _HEADER not in whole.tolerated.get("", ()):
        found.append(Suspicion(None, f"it holds {_HEADER}", headers, (_HEADER,)))
    return [one for one in found if len(one.rows)]


def is_waived(suspicion: Suspicion, rows: int) -> bool:
    """Whether so many rows can only have passed because the user ignores their field, or allows the change."""
    return len(suspicion.rows) >= max(_FEWEST_TO_FAIL, _TOO_MANY * SENSITIVITIES["low"].effect * rows)


def tolerating(
    whole: TableProfile, columns: Mapping[str, FieldProfile], tables: Sequence[Table]
) -> dict[str, tuple[str, ...]]:
    """The oddities of each field that are known to be good, with those of these good runs."""
    tolerated = dict(whole.tolerated or {})
    for table in tables:
        for one in suspicions(columns, replace(whole, tolerated=tolerated), table, {}):
            known = sorted({*tolerated.get(one.field or "", ()), *one.oddities})
            misfits = [oddity for oddity in known if oddity.startswith(_MISFIT)]
            tolerated[one.field or ""] = tuple(oddity for oddity in known if oddity not in misfits[_MOST_MISFITS + 1 :])
    return tolerated


def _odd_cells(field: FieldProfile, table: Table, tolerated: Sequence[str]) -> Iterator[Suspicion]:
    if sum(run.filled for run in field.history) < _FEWEST_VALUES:
        return
    seen = {option for run in field.history for name in ("debris", "stand-in") for option in _options(run, name)}
    usual = {*tolerated, *seen, *([_STAND_IN] if "placeholders" in seen else [])}
    column = field.readings(table.columns[field.name])
    by_reason: dict[str, list[str]] = {}
    is_narrow = _is_narrow(field, tolerated)
    odd = odd_values(column, partial(_oddity, field, usual, is_narrow=is_narrow), is_narrow=is_narrow)
    for oddity in sorted(odd):
        reason = "the value does not fit the prototype" if oddity.startswith(_MISFIT) else f"the value holds {oddity}"
        by_reason.setdefault(reason, []).append(oddity)
    for reason, oddities in by_reason.items():
        keys = np.sort(np.concatenate([odd[oddity] for oddity in oddities]))
        counts = column.counts[np.searchsorted(column.keys, keys[:_SHOWN_VALUES])].tolist()
        examples = commonest_texts(zip(column.texts_of(keys[:_SHOWN_VALUES]), counts, strict=True))
        rows = np.flatnonzero(np.isin(table.cell_keys[field.name], keys))
        yield Suspicion(field.name, reason, rows, tuple(oddities), examples)


def _options(run: Observation, feature: str) -> Iterable[str]:
    return run.tallies[feature].options if feature in run.tallies else ()


def _is_narrow(field: FieldProfile, tolerated: Sequence[str]) -> bool:
    """Whether a value that is not of the field's kind, or lacks the digits that all have, is unheard of."""
    if not field.prototype.is_one_token:
        return bool(field.values) and all(map(_DIGIT.search, field.values))
    strays = sum(pattern.symbols[0].startswith(_TEXT) for pattern in field.prototype.start)
    return field.kind != "empty" and strays + sum(one.startswith(_MISFIT) for one in tolerated) <= _MOST_MISFITS


def _oddity(field: FieldProfile, usual: set[str], cell: str, *, is_narrow: bool) -> str | None:
    for text in cell_values(cell):
        oddity = debris_in(text) or (_STAND_IN if is_stand_in(text) or is_guard_text(text) else None)
        if not oddity and is_narrow and _is_other_kind(field, text) and not field.prototype.matches(text):
            oddity = _MISFIT + shortened(label_of(text))
        if oddity and oddity not in usual:
            return oddity
    return None


def _is_other_kind(field: FieldProfile, text: str) -> bool:
    """Digits in another notation are for the check of the whole column, since they may be drift."""
    if field.kind == "url":
        return not is_link(text)
    is_label = field.kind == "money" and _WORD.search(text) is not None and not has_currency(text)
    return is_label or not _DIGIT.search(text)


def _is_amount(field: FieldProfile) -> bool:
    """Among small counts, or where values pass through zero, a ratio means little."""
    return field.kind in NUMBER_KINDS and not is_small_count(field) and not any(text[0] == "-" for text in field.sample)


def _leaps(change: Change, whole: TableProfile) -> Iterator[Suspicion]:
    past = whole.items.movements.get(change.name, ())
    if sum(run.known for run in past) >= _FEWEST_COMPARED and not any(run.jumped for run in past):
        leapt = np.abs(change.steps) >= _LEAP
        if leapt.any():
            reason, examples = "a known item has jumped as no other has", change.examples(leapt, whole.items.key)
            yield Suspicion(change.name, reason, np.sort(change.rows[leapt]), examples=examples)


def _lookalikes(
    field: FieldProfile, change: Change, whole: TableProfile, known: Sequence[NDArray[np.intp]]
) -> Iterator[Suspicion]:
    """Known items whose own text has given way to one that several rows have, such as a button's."""
    if not change.changed.any():
        return
    column, cells = change.table.columns[field.name], change.table.cell_keys[field.name]
    shared = np.isin(cells[change.rows], column.keys[column.counts >= _FEWEST_ALIKE]) & change.changed
    for at in np.flatnonzero(shared).tolist():
        shared[at] = at in change.pairs and not is_edit(*change.pairs[at])
    if not shared.any():
        return
    rows = reduce(np.setdiff1d, known, np.flatnonzero(np.isin(cells, cells[change.rows[shared]])))
    reason = "the item's own text has given way to one that others have"
    yield Suspicion(field.name, reason, rows, examples=change.examples(shared, whole.items.key))


def _header_rows(table: Table, names: Sequence[str]) -> NDArray[np.intp]:
    """Those in which half of the cells, and at least two, are their own fields' names."""
    matches = np.zeros(table.rows, dtype=np.uint16)
    for name in filter(table.columns.__contains__, names):
        spaced = name.replace("_", " ")
        spellings = text_keys([spell(one) for one in (name, spaced) for spell in (str, str.capitalize, str.title)])
        if len(table.columns[name].having(spellings)):
            matches += np.isin(table.cell_keys[name], spellings)
    return np.flatnonzero(matches >= max(2, len(names) / 2))
