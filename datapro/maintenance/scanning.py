"""Scan and cluster: for each field, the places and cuts on the new pages that could be it."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import fmean
from typing import Any

from datapro.maintenance.history import FieldHistory, History, rule_keys
from datapro.maintenance.likeness import Expectation
from datapro.pages.text import squash
from datapro.patterns.tokens import tokenize
from datapro.records import cell_values
from datapro.wrappers.cuts import apply, around
from datapro.wrappers.fitting import cut_cost
from datapro.wrappers.outline import Reading
from datapro.wrappers.places import Address, Place, Unit, element_names
from datapro.wrappers.rules import Rule
from datapro.wrappers.running import find_rows, first_element, read_column
from datapro.wrappers.sampling import spread
from datapro.wrappers.views import PageView, RowSet, RowView, View
from datapro.wrappers.vocabulary import name_fit, name_overlap

SAMPLED_ROWS = 20
_ROW_SETS = 4  # kinds of row that are scanned in full
_PLACES = 32  # for each field, tried with every cut
_CUTS = 4  # kept for each place
_CLUSTERS = 45  # for each field and view, handed to the ranker
_SOURCE_PRIOR = {"ld": 0.5, "meta": 0.35, "label": 0.1, "text": 0.1}


@dataclass(slots=True, eq=False)
class Found:
    """One cluster of candidate values: a place, a cut, and the values that they give in each unit."""

    place: Place
    cut: Reading
    cells: list[list[Any]]
    sample: list[str]
    promise: float
    given: Rule | None = None  # the user's own rule, when that is what gave these values


def row_views(whole: PageView, expected: Sequence[Expectation], history: History) -> list[RowView]:
    """The kinds of row that seem to hold most of the fields, and the old kind if the pages still have it."""

    def worth(unit: Unit) -> float:
        text, others = whole.summary(unit)
        parts = [text, *others[:30]] if isinstance(unit.node, dict) else [text]
        shares = (
            max(map(field.holds, others[:6] if field.notation.is_link and len(parts) == 1 else parts), default=0.0)
            for field in expected
        )
        return sum(shares) / len(expected)

    def promise(rows: RowSet, sample: int) -> float:
        shares = [worth(unit) for unit in spread(rows.units, sample)]
        return fmean(shares) ** 2 * math.log(1 + len(rows.units)) ** 0.7 - 0.004 * rows.cost

    fewest = 1 if history.has_rows else 2
    screened = sorted(whole.row_sets(fewest=fewest), key=lambda rows: -promise(rows, 3))[:40]
    chosen: list[RowSet] = []
    seen = set()
    for rows in sorted(screened, key=lambda rows: -promise(rows, 12)):
        # A row and the wrapper around it are the same rows.
        key = (len(rows.units), *(whole.summary(unit)[0] for unit in spread(rows.units, 3)))
        rivals = sum(_same_kind(rows, other) for other in chosen)
        if key not in seen and rivals < 2 and len(chosen) < _ROW_SETS:
            seen.add(key)
            chosen.append(rows)
    if history.template and (rule := history.template.rows):
        units = [Unit(page, node) for page in whole.pages for node in find_rows(rule, page)]
        if units:
            old = RowSet(tuple(rule.to_dict().items()), 0.0, units)
            chosen = [old, *(rows for rows in chosen if [u.node for u in rows.units] != [u.node for u in units])]
    return [RowView(whole, rows, spread(rows.units, SAMPLED_ROWS)) for rows in chosen]


def _same_kind(one: RowSet, other: RowSet) -> bool:
    nodes = {id(unit.node) for unit in other.units}
    return 2 * sum(id(unit.node) in nodes for unit in one.units) > len(one.units)


def scan(view: View, field: Expectation, past: FieldHistory) -> list[Found]:
    """The most promising clusters for one field in one view."""
    places = list(view.places(many=field.many))
    if isinstance(view, RowView):
        typed = field.notation.is_date or field.notation.code
        beside = view.places_beside(
            lambda text: field.holds(text) > 0.6 if typed or field.notation.is_link else field.roughly(text) > 0.6,
            many=field.many,
        )
        distinct: dict[Any, Place] = {}
        for place in sorted(beside, key=lambda place: place.addresses[0].cost):
            distinct.setdefault((place.keys["where"], *(tuple(texts[:2]) for texts in place.cells)), place)
        places += distinct.values()
    rate = _Rater(field, past)
    rated = sorted(((*rate(place), place) for place in places), key=lambda entry: -entry[0] - entry[1])
    found = [
        cluster
        for context, _, place in rated[:_PLACES]
        for cluster in sorted(_cut_up(place, view, field, past, context), key=lambda c: -c.promise)[:_CUTS]
    ]
    return [*sorted(found, key=lambda cluster: -cluster.promise)[:_CLUSTERS], *_given(view, past)]


def _given(view: View, past: FieldHistory) -> Iterator[Found]:
    """What the user's own rule gives now, as one more cluster. It may be a rule that the scan would never write."""
    rule = past.rule
    if rule is None or past.rows != (view.rows.rule if view.rows else None):
        return
    read = {}
    for page in dict.fromkeys(unit.page for unit in view.units):
        rows = [unit.node for unit in (view.rows or view).units if unit.page is page]
        read.update(zip(map(id, rows), read_column(rule, rows, page), strict=True))
    cells = [cell_values(read[id(unit.node)], as_written=True) for unit in view.units]
    if first := next((unit for unit, texts in zip(view.units, cells, strict=True) if texts), None):
        element = first_element(rule, first.node, first.page)
        source = "ld" if rule.ld else "json" if rule.json else "attribute" if rule.attr else "text"
        names = [name for name in (rule.json, rule.label, rule.column) if isinstance(name, str)]
        # What the scan knows about the same values, such as the header of their column, holds for this rule too.
        for twin in (place for place in view.places(many=rule.many) if place.cells == cells):
            names += twin.names
        names += element_names(element) if element is not None else ()
        place = Place(source, [Address(1.0, rule_keys(rule))], cells, tuple(dict.fromkeys(names)), element)
        yield Found(place, (), list(cells), spread([text for texts in cells for text in texts], 10), 0.0, rule)


class _Rater:
    """A quick rating of places for one field: by what is around each, and by what is in it."""

    def __init__(self, field: Expectation, past: FieldHistory) -> None:
        self._field = field
        self._past = past
        values = [value for value in dict.fromkeys(field.notation.values) if len(value) > 5]
        self._has_old_value = re.compile("|".join(re.escape(value[:40]) for value in spread(values, 4)) or "$^").search
        self._names = cache(self._rate_names)
        self._text = cache(self._rate_text)

    def __call__(self, place: Place) -> tuple[float, float]:
        field = self._field
        texts, filled, count, names, parent_names = place.glance
        if not texts:
            return -9.0, 0.0
        several = len(place.cells) > 1
        if several or (field.many and len(texts) > 1):
            content = sum([self._text(text, several) for text in texts]) / len(texts)
        else:
            content = self._text(texts[0], several)
        if field.many:
            listed = count == 1 and field.items > 1.5 and texts[0].count(",") > 1 and len(texts[0]) < 60 * field.items
            content = max(0.5 * listed, content - 0.2 * abs(math.log((count + 1) / (field.items + 1))))
            content += 0.25 * (field.items > 3 and count > 2)
        context = (
            _SOURCE_PRIOR.get(place.source, 0.0) - 0.04 * place.addresses[0].cost + self._names(names, parent_names)
        )
        if filled < field.fill:
            context -= 0.8 * (field.fill - filled)
        if self._past.addresses and place.addresses[0].keys in self._past.addresses:
            context += 0.8
        return context, 1.3 * content

    def _rate_text(self, text: str, several: bool) -> float:
        fit = self._field.roughly(text)
        if fit < 0.7 and len(text) < (1000 if several else 120) and self._field.has_typed_part(text):
            fit = 0.7
        return fit + 0.6 * (len(text) < 4 * self._field.notation.longest + 60 and bool(self._has_old_value(text)))

    def _rate_names(self, names: tuple[str, ...], parent_names: tuple[str, ...]) -> float:
        fit = name_fit(self._field.name, names)
        rating = 0.5 * fit.akin + 0.4 * fit.akin_exact + 0.4 * name_overlap(names[:2], self._past.names)
        return rating + 0.4 * name_fit(self._field.name, parent_names).akin if parent_names else rating


def _cut_up(place: Place, view: View, field: Expectation, past: FieldHistory, context: float) -> Iterator[Found]:
    texts = spread([text for texts in place.cells for text in texts[: 8 if field.many or not view.rows else 1]], 8)
    if view.rows and place.keys.get("where") == "above":
        texts = spread(list(dict.fromkeys(text for texts in place.cells for text in texts)), 8)
    cuts = list(field.notation.cuts(texts))
    cuts += [cut for cut in past.cuts[:3] if cut and not any(key == "convert" for key, _ in cut)]
    if len(texts) > 2 and not field.notation.is_link and not field.notation.is_date:
        cuts += _prototype_cuts(field, texts[:4])
    seen = set()
    for cut in sorted(dict.fromkeys(cuts), key=cut_cost):
        cells = apply(cut, place, view.units, many=field.many)
        flat = [value if isinstance(value, str) else f"{value:.12g}" for values in cells for value in values]
        if not flat or (key := tuple(flat)) in seen:
            continue
        seen.add(key)
        sample = spread(flat, 10)
        filled = sum(map(bool, cells)) / len(cells)
        fit = fmean(map(field.roughly, sample[:5])) + 0.5 * (squash(sample[0]).lower() in field.known)
        if view.rows:
            fit = 0.5 * fit + fmean(field.likeness(text).overall for text in spread(sample, 3))
        yield Found(place, cut, cells, sample, context + 1.3 * fit - 0.06 * cut_cost(cut) - max(0, field.fill - filled))


def _prototype_cuts(field: Expectation, texts: Sequence[str]) -> Iterator[Reading]:
    """The paper's scan: spans that start and end with the prototype's patterns, told by the tokens next to them."""
    if field.prototype.examples < 5 or field.prototype.token_variance > 4 or max(map(len, texts)) > 200:
        return
    spans = []
    for text in texts:
        tokens = tokenize(text)
        words = [token.text for token in tokens]

        def strength(span: tuple[int, int], words: list[str] = words) -> tuple[int, int]:
            inside = words[span[0] : span[1]]
            ends = (field.prototype.starts(inside)[0], field.prototype.ends(inside)[0])
            return sum(len(pattern.symbols) for pattern in ends if pattern.significant), span[1] - span[0]

        best = max(field.prototype.spans(tokens), key=strength, default=None)
        if best and strength(best)[0] > 2:
            spans.append((text, tokens[best[0]].start, tokens[best[1] - 1].end))
    if len(spans) == len(texts):
        yield from around(spans)
