"""Scan and cluster: for each field, the locations and transforms on the new pages that could be it."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from datapro.maintenance.scan.old_rules import OldRule, rule_keys, source_of
from datapro.maintenance.scan.similarity import SEVERAL, FieldModel
from datapro.pages.text import squash
from datapro.records import cell_values
from datapro.sampling import mean, spread
from datapro.wrappers.extract import first_element, read_column
from datapro.wrappers.induction.field_names import name_fit, name_overlap
from datapro.wrappers.induction.fit import transform_cost
from datapro.wrappers.induction.locations import Location, Locator, element_names
from datapro.wrappers.induction.page_index import RuleKeys
from datapro.wrappers.induction.struck import names_struck
from datapro.wrappers.induction.transforms import apply, around, beside_codes
from datapro.wrappers.induction.views import RowView, View
from datapro.wrappers.rules import Rule

_LOCATIONS = 32  # for each field, tried with every transform
_ROW_LOCATIONS = 20  # a row has fewer than a page
_BESIDE = 7  # of them outside the rows
_NAMED = 5  # the best named of them are also offered whole, however unlike the old values that is
_TRANSFORMS = 4  # kept for each location
_CLUSTERS = 45  # for each field and view, handed to the ranker
_ROW_CLUSTERS = 30
_SAMPLE = 10  # values of a cluster from which its likeness is measured
_TEXTS = 8  # of a location, from which transforms are proposed
_SPANS = 4  # of those, searched for the prototype
_OLD_TRANSFORMS = 3  # of the field's old ones, tried again at every location
# A text outside the rows is only scanned if it has a label like the field's name, or looks like a value.
_LABEL_LENGTH = 40  # characters within which the label's colon must come
_LABEL_FIT = 0.7
_VALUE_FIT = 0.6
_OUTSIDE = ((("where", "above"),), (("where", "below"),))
_SOURCE_PRIOR = {"ld": 0.5, "meta": 0.35, "label": 0.1, "text": 0.1}


@dataclass(slots=True, eq=False)
class Found:
    """One cluster of candidate values: a location, a transform, and the values that they give in each unit."""

    location: Location
    transform: RuleKeys
    cells: list[list[Any]]
    sample: list[str]
    promise: float
    given: Rule | None = None  # the user's own rule, when that is what gave these values


def scan(view: View, field: FieldModel, old_rule: OldRule, siblings: Sequence[FieldModel]) -> list[Found]:
    """The most promising clusters for one field in one view."""
    locations = list(view.locations(many=field.many))
    if isinstance(view, RowView):
        beside = view.locations_beside(partial(_may_hold, field), many=field.many)
        distinct: dict[Any, Location] = {}
        for location in sorted(beside, key=lambda location: location.locators[0].cost):
            distinct.setdefault((location.keys["where"], *(tuple(texts[:2]) for texts in location.cells)), location)
        locations += distinct.values()
    rate = _Rater(field, old_rule, in_rows=view.rows is not None)
    rated = sorted(((*rate(location), location) for location in locations), key=lambda entry: -entry[0] - entry[1])
    outside = [entry for entry in rated[: 8 * _LOCATIONS] if entry[2].locators[0].keys[:1] in _OUTSIDE]
    crowding = {entry[2] for entry in outside[_BESIDE:]}
    codes = [other.target.code for other in siblings if other.target.code and other.is_long]
    most_locations, most_clusters = (_ROW_LOCATIONS, _ROW_CLUSTERS) if view.rows else (_LOCATIONS, _CLUSTERS)
    best = [(context, location) for context, _, location in rated if location not in crowding][:most_locations]
    named = {location for _, location in sorted(best, key=lambda pair: -pair[0])[:_NAMED]}
    found, plainest = [], []
    for context, location in best:
        clusters = list(
            _clusters_at(location, view, field, _transforms_for(location, view, field, old_rule, codes), context)
        )
        found += sorted(clusters, key=lambda cluster: -cluster.promise)[:_TRANSFORMS]
        plainest += clusters[: location in named]
    found.sort(key=lambda cluster: -cluster.promise)
    return [*dict.fromkeys([*found[:most_clusters], *plainest]), *_given(view, old_rule)]


def wants_struck(field: FieldModel, old_rule: OldRule) -> bool:
    """Whether the field is the amount before a sale."""
    return old_rule.was_struck or names_struck(field.name)


def _may_hold(field: FieldModel, text: str) -> bool:
    if ":" in text[:_LABEL_LENGTH] and name_fit(field.name, (text.partition(":")[0],)).akin > _LABEL_FIT:
        return True
    typed = field.target.is_date or field.target.code or field.target.is_link
    return (field.holds(text) if typed else field.roughly(text)) > _VALUE_FIT


def _given(view: View, old_rule: OldRule) -> Iterator[Found]:
    """What the user's own rule gives now, as one more cluster. It may be a rule that the scan would never write."""
    rule = old_rule.rule
    if rule is None or old_rule.rows != (view.rows.rule if view.rows else None):
        return
    read: dict[int, Any] = {}
    for page in dict.fromkeys(unit.page for unit in view.units):
        rows = [unit.node for unit in (view.rows or view).units if unit.page is page]
        read.update(zip(map(id, rows), read_column(rule, rows, page), strict=True))
    cells = [cell_values(read[id(unit.node)], as_written=True) for unit in view.units]
    if first := next((unit for unit, texts in zip(view.units, cells, strict=True) if texts), None):
        element = first_element(rule, first.node, first.page)
        names = [name for name in (rule.json, rule.label, rule.column) if isinstance(name, str)]
        # What the scan knows about the same values, such as the header of their column, holds for this rule too.
        for alike in (location for location in view.locations(many=rule.many) if location.cells == cells):
            names += alike.names
        names += element_names(element) if element is not None else ()
        location = Location(
            source_of(rule), [Locator(1.0, rule_keys(rule))], cells, tuple(dict.fromkeys(names)), element
        )
        if element is not None:
            firsts = (first_element(rule, unit.node, unit.page) for unit in view.units)
            location.elements = [one for one in firsts if one is not None]
            same = (one for one in view.locations(many=rule.many) if one.elements == location.elements)
            if twin := next((one for one in same if one.source == "text" and _reads_alike(one, rule)), None):
                location.struck = twin.struck
        yield Found(location, (), list(cells), spread([text for texts in cells for text in texts], _SAMPLE), 0.0, rule)


def _reads_alike(location: Location, rule: Rule) -> bool:
    """Whether both take an element's whole text, or both leave something out of it."""
    is_whole = not (rule.omit or rule.lines or rule.attr or rule.index)
    return is_whole == location.keys.keys().isdisjoint({"omit", "lines"})


class _Rater:
    """A quick rating of locations for one field: by what is around each, and by what is in it.

    Its numbers, like those of a cluster's `promise`, only order what is tried. The fitted ranker decides.
    """

    def __init__(self, field: FieldModel, old_rule: OldRule, *, in_rows: bool) -> None:
        self._field = field
        self._in_rows = in_rows
        self._old_rule = old_rule
        values = [value for value in dict.fromkeys(field.target.values) if len(value) > 5]
        self._has_old_value = re.compile("|".join(re.escape(value[:40]) for value in spread(values, 4)) or "$^").search
        self._names = cache(self._rate_names)
        self._text = cache(self._rate_text)

    def __call__(self, location: Location) -> tuple[float, float]:
        field = self._field
        texts, filled, count, names, parent_names = location.glance
        if not texts:
            return -9.0, 0.0
        several = len(location.cells) > 1
        if several or (field.many and len(texts) > 1):
            content = sum([self._text(text, several) for text in texts]) / len(texts)
        else:
            content = self._text(texts[0], several)
        if several and len(texts) > 1 and field.variety > 0.7 and field.rows >= SEVERAL and len(set(texts)) == 1:
            content -= 0.4  # the template's own text
        if field.many:
            listed = count == 1 and field.items > 1.5 and texts[0].count(",") > 1 and len(texts[0]) < 60 * field.items
            content = max(0.5 * listed, content - 0.2 * abs(math.log((count + 1) / (field.items + 1))))
            content += 0.25 * (field.items > 3 and count > 2)
        context = (
            _SOURCE_PRIOR.get(location.source, 0.0)
            - 0.04 * location.locators[0].cost
            + self._names(names, parent_names)
        )
        if field.target.is_amount and location.struck.share:
            context += 0.8 if location.struck.share == 1 and wants_struck(field, self._old_rule) else -0.4
        elif field.target.is_amount and location.struck.is_skipped:
            context += 0.5
        if filled < field.fill:
            context -= 0.8 * (field.fill - filled)
        if self._old_rule.locators and location.locators[0].keys in self._old_rule.locators:
            context += 0.8
        return context, 1.3 * content

    def _rate_text(self, text: str, several: bool) -> float:
        fit = self._field.roughly(text)
        if fit < 0.7 and len(text) < (1000 if several else 120) and self._field.has_typed_part(text):
            fit = 0.7
        if self._in_rows and len(text) < 1000:
            fit = 0.7 * fit + 0.5 * self._field.grams.typical_in(text)
        return fit + 0.6 * (len(text) < 4 * self._field.target.longest + 60 and bool(self._has_old_value(text)))

    def _rate_names(self, names: tuple[str, ...], parent_names: tuple[str, ...]) -> float:
        fit = name_fit(self._field.name, names)
        rating = 0.5 * fit.akin + 0.4 * fit.akin_exact + 0.4 * name_overlap(names[:2], self._old_rule.names)
        return rating + 0.4 * name_fit(self._field.name, parent_names).akin if parent_names else rating


def _transforms_for(
    location: Location, view: View, field: FieldModel, old_rule: OldRule, codes: Sequence[str]
) -> list[RuleKeys]:
    each = _TEXTS if field.many or not view.rows else 1
    texts = spread([text for texts in location.cells for text in texts[:each]], _TEXTS)
    if view.rows and location.keys.get("where") == "above":
        texts = spread(list(dict.fromkeys(text for texts in location.cells for text in texts)), _TEXTS)
    transforms = list(
        field.target.transforms(texts, dayfirst=any(("dayfirst", True) in keys for keys in old_rule.transforms))
    )
    transforms += [
        transform
        for transform in old_rule.transforms[:_OLD_TRANSFORMS]
        if transform and not any(key == "convert" for key, _ in transform)
    ]
    if len(texts) >= SEVERAL and not field.target.is_link and not field.target.is_date:
        transforms += _prototype_transforms(field, texts[:_SPANS])
        transforms += beside_codes(texts, codes) if view.rows else ()
    return sorted(dict.fromkeys(transforms), key=transform_cost)


def _clusters_at(
    location: Location, view: View, field: FieldModel, transforms: Sequence[RuleKeys], context: float
) -> Iterator[Found]:
    seen = set()
    for transform in transforms:
        cells = apply(transform, location, view.units, many=field.many)
        flat = [value if isinstance(value, str) else f"{value:.12g}" for values in cells for value in values]
        if not flat or (key := tuple(flat)) in seen:
            continue
        seen.add(key)
        sample = spread(flat, _SAMPLE)
        filled = sum(map(bool, cells)) / len(cells)
        fit = mean([field.roughly(text) for text in sample[:5]]) + 0.5 * (squash(sample[0]).lower() in field.known)
        if view.rows:
            fit = 0.5 * fit + mean([field.likeness(text).overall for text in spread(sample, 3)])
        # Some part of a text always has the length of the old values, so a regex's close fit counts for less.
        price = 0.06 * transform_cost(transform) + 0.2 * any(key == "regex" for key, _ in transform)
        yield Found(location, transform, cells, sample, context + 1.3 * fit - price - max(0, field.fill - filled))


def _prototype_transforms(field: FieldModel, texts: Sequence[str]) -> Iterator[RuleKeys]:
    """Lerman and Minton's scan: find spans that match the prototype, and extract them by the tokens next to them."""
    spans = []
    for text in texts:
        if (span := field.span(text)) is None:
            return
        spans.append((text, *span))
    yield from around(spans)
