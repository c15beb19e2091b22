"""Fields that have taken another field's values: copied in the same row, or swapped."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from datapro.patterns.features import value_features
from datapro.patterns.kinds import NUMBER_KINDS, TEXT_KINDS
from datapro.patterns.tokens import token_texts
from datapro.patterns.types.quantities import read_quantity
from datapro.records import single_values
from datapro.verification.baseline.field import FieldProfile
from datapro.verification.baseline.observations import resampled
from datapro.verification.finding import Finding, contrast
from datapro.verification.row_rules import Culprit, RowRule
from datapro.verification.statistics import DriftPrior, Fraction, has_risen
from datapro.verification.table.column import EMPTY_KEY
from datapro.verification.table.table import Table
from datapro.verification.tuning import Tuning
from datapro.wording import percent, portion

MOST_COMPARED = 200  # fields; every pair is compared, so the work grows with the square
_COMPARED_ROWS = 1000
_SCORED_VALUES = 100
_SCORED_TOKENS = 24
_COPIES = DriftPrior(drift=1 / 100, mixing=0.5, pseudocount=0.02, effect=0.1, damping=1.0)
_LIKENESS = DriftPrior(drift=1 / 20, mixing=0.25, pseudocount=0.2, effect=0.45, damping=1.0)
CLEARLY_LIKELIER = math.log(8)
_SELDOM_EQUAL = 0.2  # of the rows; where more had equal amounts, the rest may have been a sale
_SMOOTHING = 0.3
_FORMS = ("notation", "form", "value", "opening", "closing")


@dataclass(frozen=True)
class EqualTo(RowRule):
    """The rows in which the field repeats this other one."""

    equals: str

    def rows(self, culprit: Culprit) -> NDArray[np.intp]:
        return np.flatnonzero((culprit.cells() == culprit.cells(self.equals)) & (culprit.cells() != EMPTY_KEY))


@dataclass(frozen=True)
class LikeField(RowRule):
    """The rows whose value is clearly likelier to be from this other field."""

    like: str

    def rows(self, culprit: Culprit) -> NDArray[np.intp]:
        if not {culprit.name, self.like} <= culprit.columns.keys():
            return np.arange(0)
        column = culprit.table.column(culprit.name)
        classifier = FieldClassifier([culprit.columns[culprit.name], culprit.columns[self.like]])
        likelier = classifier.leanings(column.texts_of(column.keys), culprit.name)[:, 1] > CLEARLY_LIKELIER
        return np.flatnonzero(np.isin(culprit.cells(), column.keys[likelier]))


def equal_cells(table: Table, names: Sequence[str]) -> dict[tuple[str, str], Fraction]:
    """For each pair of fields that ever agree: the rows in which they do, of those in which both are filled."""
    names = [name for name in sorted(names) if name in table.columns][:MOST_COMPARED]
    if len(names) < 2 or not table.rows:
        return {}
    positions = table.sample_positions(names, _COMPARED_ROWS)
    cells = np.stack([table.cell_keys[name][positions] for name in names])
    filled = cells != EMPTY_KEY
    pairs = {}
    for at, name in enumerate(names):
        equal = ((cells[at + 1 :] == cells[at]) & filled[at]).sum(axis=1)
        for other in np.flatnonzero(equal):
            both = int((filled[at] & filled[at + 1 + other]).sum())
            pairs[name, names[at + 1 + other]] = Fraction(int(equal[other]), both)
    return pairs


class FieldClassifier:
    """A naive Bayes model of which field a value is from, by its words, or for a number by its size."""

    def __init__(self, fields: Sequence[FieldProfile]) -> None:
        self.names = [field.name for field in fields]
        self.known = [list(resampled(dict.fromkeys(field.values, 1), 3 * _SCORED_VALUES)) for field in fields]
        self._features = [list(map(_features, texts)) for texts in self.known]
        counts = [Counter(chain.from_iterable(features)) for features in self._features]
        self._index = {feature: at for at, feature in enumerate(dict.fromkeys(chain.from_iterable(counts)))}
        self._counts = np.zeros((len(self._index), len(fields)), dtype=np.float32)
        for column, counter in enumerate(counts):
            self._counts[[self._index[feature] for feature in counter], column] = list(counter.values())
        self._sizes = np.array([max(1, len(texts)) for texts in self.known], dtype=np.float32)

    def leanings(self, texts: Sequence[str], name: str) -> NDArray[np.float64]:
        """For each text and field, the log odds that the text is from that field and not from `name`."""
        return self._leanings(list(map(_features, texts)), self.names.index(name), left_out=False)

    def own_leanings(self, name: str) -> NDArray[np.float64]:
        """The leanings of the field's known values, each judged as if it had not been seen."""
        own = self.names.index(name)
        return self._leanings(self._features[own], own, left_out=True)

    def _leanings(self, features: list[set[str]], own: int, *, left_out: bool) -> NDArray[np.float64]:
        found = [(row, self._index[f]) for row, one in enumerate(features) for f in sorted(one) if f in self._index]
        rows, positions = np.array(found, dtype=np.intp).reshape(-1, 2).T
        counts = self._counts[positions].astype(np.float64)
        counts[:, own] -= left_out
        # Each field is smoothed towards the pair's common rate, so a word that neither has had favours neither.
        common = (counts + counts[:, [own]]) / (self._sizes + self._sizes[own]) + 1e-9
        other_rate = counts / self._sizes + _SMOOTHING * common
        own_rate = counts[:, [own]] / self._sizes[own] + _SMOOTHING * common
        leanings = np.zeros((len(features), len(self.names)))
        np.add.at(leanings, rows, np.log(other_rate / own_rate))
        return leanings


def _features(text: str) -> set[str]:
    quantity = read_quantity(text)
    if quantity and quantity.notation.strip("N").count(" ") <= 1 and 0 < quantity.size < math.inf:
        size = math.log2(quantity.size)
        sign = "-" * quantity.is_negative
        return {f"as {quantity.notation}", *(f"{sign}{step} {math.floor(size * step)}" for step in (0.5, 1, 2, 4))}
    tokens = token_texts(text[: 8 * _SCORED_TOKENS].casefold())[:_SCORED_TOKENS]
    words = {"0" * len(token) if token.isdecimal() else token for token in tokens}
    return words | {f"is {text[:80]}", f"words {min(text.count(' '), 6)}"}


def sibling_findings(
    fields: Mapping[str, FieldProfile],
    usual: Mapping[tuple[str, str], float],
    table: Table,
    settings: Tuning,
    budget: float,
) -> Iterator[Finding]:
    """Copied fields, then swapped ones."""
    compared = [
        field
        for name, field in sorted(fields.items())
        if field.kind not in ("empty", "boolean") and name in table.columns and not settings.ignores(name)
    ][:MOST_COMPARED]
    if len(compared) < 2:
        return
    classifier = FieldClassifier(compared)
    copies = list(_copies({field.name: field for field in compared}, usual, table, classifier, settings, budget / 2))
    yield from copies
    blamed = {finding.field for finding in copies}
    yield from (f for f in _swaps(compared, table, classifier, settings, budget / 2) if f.field not in blamed)


def _copies(
    fields: Mapping[str, FieldProfile],
    usual: Mapping[tuple[str, str], float],
    table: Table,
    classifier: FieldClassifier,
    settings: Tuning,
    budget: float,
) -> Iterator[Finding]:
    for (one, other), now in equal_cells(table, list(fields)).items():
        share = usual.get((one, other), 0.0)
        if now.share <= share:
            continue
        equal = (table.cell_keys[one] == table.cell_keys[other]) & (table.cell_keys[one] != EMPTY_KEY)
        keys = np.unique(table.cell_keys[one][equal])
        kinds = {fields[one].kind, fields[other].kind}
        if kinds <= set(NUMBER_KINDS) or kinds == {"date"}:
            # A price meets its list price when a sale ends, and small counts meet by chance.
            if share > _SELDOM_EQUAL or now.share < 0.95 or len(keys) < 5:
                continue
        elif len(keys) < 2:
            continue
        texts = table.columns[one].texts_of(keys[:_SCORED_VALUES])
        leaning = np.median(classifier.leanings(texts, one)[:, classifier.names.index(other)])
        blamed = [(one, other)] if leaning > 1 else [(other, one)] if leaning < -1 else [(one, other), (other, one)]
        seen = min(sum(run.filled for run in fields[name].accepted) for name in (one, other))
        for name, source in blamed:
            strictness = settings.strictness(name).shared(budget / len(fields))
            if has_risen([Fraction(share * seen, seen)], now, _COPIES, strictness):
                rows = int(equal.sum())
                found = f"{rows:,} of {table.columns[name].filled:,} values are the same as {source} in their row"
                expected = f"{portion(share)} were"
                examples, rule = [(text, 1) for text in texts], EqualTo(source)
                yield contrast("field_copied", name, found, expected, examples=examples, rows=rows, rule=rule)


def _swaps(
    fields: Sequence[FieldProfile], table: Table, classifier: FieldClassifier, settings: Tuning, budget: float
) -> Iterator[Finding]:
    leans: dict[str, tuple[FieldProfile, list[str], Fraction]] = {}
    for field in fields:
        texts = list(resampled(dict.fromkeys(single_values(table.columns[field.name].sample), 1), _SCORED_VALUES))
        if not texts or field.kind == "date":
            continue
        leanings = classifier.leanings(texts, field.name)
        likelier = leanings > CLEARLY_LIKELIER
        best = int(np.argmax(likelier.sum(axis=0) + np.tanh(leanings.mean(axis=0) / 50) / 2))
        now = Fraction(int(likelier[:, best].sum()), len(texts))
        if now.share < 0.5:
            continue
        own = classifier.own_leanings(field.name)[:, best] > CLEARLY_LIKELIER
        leaning_texts = [text for text, leans_away in zip(texts, likelier[:, best], strict=True) if leans_away]
        strictness = settings.strictness(field.name).shared(budget / len(fields))
        has_moved = has_risen([Fraction(int(own.sum()), len(own))], now, _LIKENESS, strictness)
        if has_moved and _could_be_of(fields[best], leaning_texts):
            leans[field.name] = fields[best], leaning_texts, now
    for field in fields:
        if field.name not in leans:
            continue
        source, texts, now = leans[field.name]
        # Numbers wander into each other's range as time passes, so for them it takes two to swap.
        is_answered = source.name in leans and (not field.gauge or leans[source.name][0] is field)
        if field.kind in TEXT_KINDS or is_answered:
            found = f"{percent(now.share)} of its distinct values look like those of {source.name}"
            expected = f"they were unlike {source.name}"
            rows = round(now.share * table.columns[field.name].filled)
            examples, rule = [(text, 1) for text in texts], LikeField(source.name)
            yield contrast("field_swapped", field.name, found, expected, examples=examples, rows=rows, rule=rule)


def _could_be_of(field: FieldProfile, texts: Sequence[str]) -> bool:
    """Whether most texts are written as the field's values are. Odd values lean to some field, however unlike it."""
    tallies = [(feature, tally) for run in field.history for feature, tally in run.tallies.items() if feature in _FORMS]
    known = {(feature, option) for feature, tally in tallies for option in tally.options}
    forms = (
        [(feature, features[feature]) for feature in _FORMS if feature in features]
        for features in map(partial(value_features, field.prototype), texts)
    )
    fitting = sum(all((feature, option) in known for feature, options in own for option in options) for own in forms)
    return 2 * fitting >= len(texts)
