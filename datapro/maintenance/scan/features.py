"""The evidence for and against each cluster, as the numbers that the ranker reads."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from datapro.maintenance.scan.clusters import SOURCES, Cluster, Layout, compare_clusters, compare_layouts
from datapro.maintenance.scan.context import Region, Surroundings, letters_of, outer_names
from datapro.maintenance.scan.old_rules import OldRule, OldRules
from datapro.maintenance.scan.prices import mark_other_prices
from datapro.maintenance.scan.row_sets import RowSigns
from datapro.maintenance.scan.scan import Found, scan, wants_struck
from datapro.maintenance.scan.similarity import SEVERAL, SOUND, TOO_SHORT, FieldModel, Likeness, variety
from datapro.pages.text import Element, squash
from datapro.patterns.features import ELLIPSES
from datapro.sampling import mean, spread
from datapro.wrappers.extract import refine
from datapro.wrappers.induction.field_names import name_fit, name_overlap
from datapro.wrappers.induction.fit import make_rule, transform_cost
from datapro.wrappers.induction.struck import is_struck
from datapro.wrappers.induction.transforms import rule_of
from datapro.wrappers.induction.views import View

_STURDY = 2.2  # a locator that costs no more than this relies on a name, not on a bare tag or a position
_MOSTLY_DIFFERENT = 0.8  # of the values beside the rows, if each row has its own and they are not headings
_SITE_SUFFIX = 4  # letters, such as "com" or "ltd", by which a text may exceed the site's name and still be it
_SHORT_TEXT = 80  # characters; in a shorter text, what a transform removes may be the value's label
_EXAMINED = 300  # characters of a value that are searched for debris and for other fields' codes
_DEBRIS = re.compile(r"^[^\w\"'“„‘«(\[$€£¥#¿¡.]|[,;:|(–—-]$| \| |\{.*\}|\.\.\.$|…$")


def read_views(
    views: Sequence[View], signs: RowSigns, models: Sequence[FieldModel], old_rules: OldRules
) -> list[Layout]:
    """Scan each view for each field, and weigh what is found."""
    old_by_field = {field.name: old_rules.fields.get(field.name) or OldRule() for field in models}
    around = Surroundings.of({unit.page for view in views for unit in view.units})
    layouts = []
    for view in views:
        clusters, holders = {}, _fields_by_document(view, models)
        for field in models:
            found = scan(view, field, old_by_field[field.name], [other for other in models if other is not field])
            clusters[field.name] = _Weighing(view, field, old_by_field, models, around, holders).clusters(found)
        layouts.append(_layout(view, views, signs, clusters))
    compare_layouts([layout for layout in layouts if layout.rows], old_rules)
    return layouts


def _layout(view: View, views: Sequence[View], signs: RowSigns, clusters: dict[str, list[Cluster]]) -> Layout:
    scanned = frozenset(id(unit.node) for unit in view.units)
    if (rows := view.rows) is None:
        return Layout(None, len(view.units), clusters, scanned)
    others = [other.rows for other in views if other.rows]
    beside, around = signs.lists_beside(rows, others), signs.lists_around(rows, others)
    is_box, is_nested = signs.is_box(rows), signs.is_nested(rows)
    return Layout(rows.rule, len(rows.units), clusters, scanned, beside, around, is_box, is_nested)


def _fields_by_document(view: View, models: Sequence[FieldModel]) -> dict[object, float]:
    """For each JSON document on the pages, the share of the fields that it has a key for."""
    names: defaultdict[object, set[str]] = defaultdict(set)
    for location in () if view.rows else view.locations(many=models[0].many):
        if location.source == "ld":
            names[location.locators[0].keys[0]].update(location.names)
    return {key: mean([name_fit(field.name, found).akin for field in models]) for key, found in names.items()}


class _Weighing:
    """The features of one field's clusters in one view.

    Caps and divisors scale a feature to about 1, and slices take a small sample to save time. The weights are fitted
    to these numbers and to the keys, in which "address" means a locator and "cut" a transform.
    """

    def __init__(
        self,
        view: View,
        field: FieldModel,
        old_by_field: Mapping[str, OldRule],
        models: Sequence[FieldModel],
        around: Mapping[Element, Surroundings],
        holders: Mapping[object, float],
    ) -> None:
        self._view = view
        self._field = field
        self._old_rule = old_by_field[field.name]
        self._siblings = [other for other in models if other is not field]
        self._sibling_rules = [old_by_field[other.name] for other in self._siblings]
        self._around = around
        self._holders = holders
        self._page = around[view.units[0].page.root]
        self._own_site = max(self._site_name_in(text) for text in field.sample[:5])
        # The other fields whose codes or dates were not in this field's old values.
        typed = [o for o in self._siblings if o.target.is_date or (o.target.code and o.is_long)]
        self._foreign = [o for o in typed if not any(map(o.has_typed_part, field.sample[:5]))]
        self._locations: dict[int, dict[str, float]] = {}
        self._values: dict[tuple[tuple[str, ...], ...], dict[str, float]] = {}

    def clusters(self, found: Sequence[Found]) -> list[Cluster]:
        clusters = [self._cluster(one) for one in found]
        compare_clusters(clusters)
        _compare_headings(found, clusters)
        _mark_shifted(clusters)
        if not any(text.endswith(ELLIPSES) for text in self._field.sample):
            _mark_cut_short(clusters)
        if self._field.target.is_amount:
            mark_other_prices(self._field, clusters, wants_struck=wants_struck(self._field, self._old_rule))
        return clusters

    def _cluster(self, found: Found) -> Cluster:
        field = self._field
        if id(found.location) not in self._locations:
            self._locations[id(found.location)] = self._of_field() | self._of_location(found)
        cells = tuple(tuple(v if isinstance(v, str) else f"{v:.12g}" for v in values) for values in found.cells)
        if cells not in self._values:  # many locations give the same
            self._values[cells] = self._of_values(found, cells)
        features = self._locations[id(found.location)] | self._values[cells] | self._of_transform(found)
        sound = tuple(bool(cell) and field.likeness(cell[0]).overall > SOUND for cell in cells)
        fitting = tuple(bool(cell and field.likeness(cell[0]).fits) for cell in cells)
        features["sound"] = mean(sound)
        identity = hash(tuple(tuple(map(squash, cell)) for cell in cells))
        rule = found.given or make_rule(field.name, found.location, found.transform, many=field.many)
        return Cluster(rule, cells, identity, features, sound, fitting, found.given is not None)

    def _of_field(self) -> dict[str, float]:
        field, target = self._field, self._field.target
        return {
            "field_is_list": field.many,
            "field_is_link": target.is_link,
            "field_is_date": target.is_date,
            "field_length": field.length / 5,
            "field_digits": field.digits,
            "field_items": math.log(field.items) / 3,
            "field_examples": math.log(min(len(target.values), 50)) / 4,
            "field_variety": field.variety,
            "field_fill": field.fill,
            "has_history": self._old_rule.is_known,
        }

    def _of_location(self, found: Found) -> dict[str, float]:
        location, field, old_rule = found.location, self._field, self._old_rule
        element, keys = location.element, location.keys
        names, near, far, before, region, tag = (
            location.names,
            location.outer_names[-2:],
            location.outer_names,
            "",
            Region(),
            "",
        )
        position = 0.0
        if element is not None:
            around = self._surroundings(element)
            tag, region = str(element.tag), around.region(element)
            near, far = outer_names(element)
            before = around.words_before(element) if location.source == "text" else ""
            position = around.position(element)
        is_heeded = field.target.is_amount and not (old_rule.was_undercut and location.struck.is_guess)
        is_crossed = bool(is_heeded and location.struck.share) or (element is not None and is_struck(element))
        is_own_price = field.target.is_amount and self._view.rows is None and not old_rule.was_in_teaser
        own = name_fit(field.name, names)
        rival = max((name_fit(other.name, names).akin_exact for other in self._siblings), default=0.0)
        old_costs = [old_rule.locators[one.keys] for one in location.locators if one.keys in old_rule.locators]
        return {
            **{f"in_{source}": location.source == source for source in SOURCES},
            "name_covered": own.covered,
            "name_exact": own.exact,
            "name_akin": own.akin,
            "name_akin_exact": own.akin_exact,
            "name_of_tag": name_fit(field.name, (tag, str(keys.get("attr", "")))).akin,
            "name_near": name_fit(field.name, near).akin,
            "name_far": name_fit(field.name, far).akin,
            "name_before": name_fit(field.name, (before,)).akin_exact,
            "name_of_sibling": max(0.0, rival - own.akin_exact),
            "name_of_link": keys.get("attr") == "href" and name_fit(field.name, (self._link_text(element),)).akin,
            "document_fields": self._holders.get(location.locators[0].keys[0], 0.0) if location.source == "ld" else 0.0,
            "main_document": location.source == "ld"
            and self._holders.get(location.locators[0].keys[0]) == max(self._holders.values(), default=None),
            "old_best_address": any(locator.keys in old_rule.best_locators for locator in location.locators),
            "has_name": bool(any(names)),
            "old_address": bool(old_costs),
            "old_sturdy_address": bool(old_costs) and min(old_costs) <= _STURDY,
            "old_other_address": not old_costs and location.locators[0].keys in old_rule.other_locators,
            "old_sibling_address": not old_costs
            and any(location.locators[0].keys in other.locators for other in self._sibling_rules),
            "old_name": name_overlap(names, old_rule.names),
            "old_near_name": name_overlap((*near, *names), old_rule.near_names),
            "old_words_before": name_overlap((before, *names), old_rule.words_before),
            "old_source": location.source in old_rule.sources,
            "old_tag": tag in old_rule.tags,
            "old_side": keys.get("where") in old_rule.sides,
            "cost": min(location.locators[0].cost, 8) / 4,
            "matches": min(3.0, abs(math.log(location.matches))) / 3,
            "depth": min(len(location.outer_names), 8) / 8,
            "above": keys.get("where") == "above",
            "below": keys.get("where") == "below",
            "by_column": "column" in keys,
            "by_line": "lines" in keys,
            "own_text": keys.get("omit") == "*",
            "aside": region.aside,
            "main": region.main,
            "hidden": region.hidden,
            "top_heading": region.heading == "h1",
            "heading": bool(region.heading),
            "page_title": tag == "title",
            "item": tag == "li",
            "paragraph": tag == "p",
            "anchor": tag == "a",
            "children": min(len(element), 6) / 6 if element is not None else 0.0,
            "position": position,
            "struck": not wants_struck(field, old_rule) and is_crossed,
            "crossed": is_heeded * location.struck.share,
            "skips_struck": is_heeded and location.struck.is_skipped,
            "struck_by_guess": is_heeded and location.struck.is_guess,
            "in_teaser": is_own_price and any(self._surroundings(one).is_in_teaser(one) for one in location.elements),
            "other_price": False,
            "shifted": False,
            "cut_short": False,
        }

    def _surroundings(self, element: Element) -> Surroundings:
        return self._around[element.getroottree().getroot()]

    def _link_text(self, element: Element | None) -> str:
        return "" if element is None else f"{element.text or ''} {element.get('title', '')}"[:40]

    def _of_values(self, found: Found, cells: tuple[tuple[str, ...], ...]) -> dict[str, float]:
        field, sample = self._field, found.sample
        alike = [field.likeness(text) for text in sample]
        features = dict(
            zip(Likeness._fields, (sum(column) / len(alike) for column in zip(*alike, strict=True)), strict=True)
        )
        overall = [one.overall for one in alike]
        filled = [cell for cell in cells if cell]
        items = sum(map(len, filled)) / len(filled)
        flat = [text for cell in filled for text in cell]
        varied = variety(filled)
        rival = 0.0
        if self._view.rows:
            some = spread(sample, 2)
            rival = max((mean([o.likeness(text).overall for text in some]) for o in self._siblings), default=0.0)
        return features | {
            "overall": mean(overall),
            "worst": max(-1.0, min(overall)),
            "sibling_fits_better": max(0.0, rival - mean(overall)),
            "filled": len(filled) / len(cells),
            "emptier": max(0.0, field.fill - len(filled) / len(cells)),
            "variety": varied,
            "less_varied": max(0.0, field.variety - varied) if len(filled) > 1 and field.rows > 1 else 0.0,
            "more_varied": max(0.0, varied - field.variety) if len(filled) > 1 and field.rows > 1 else 0.0,
            "more_items": min(2.0, max(0.0, math.log(items / field.items))),
            "fewer_items": min(2.0, max(0.0, math.log(field.items / items))),
            "one_item": field.many and items == 1,
            "repeated_items": 1 - len(set(flat)) / len(flat) if field.many and len(filled) == 1 else 0.0,
            "size": math.log(sum(map(len, flat)) / len(filled) + 1) / 8,
            "debris": mean([bool(_DEBRIS.search(text[:_EXAMINED])) for text in sample]),
            "unbalanced": mean([text.count("(") != text.count(")") for text in sample]),
            "unsound": mean([one <= SOUND for one in overall]),
            "uneven": math.log(max(map(len, sample)) / min(map(len, sample))) / 4,
            "stock_start": max(0.0, _stock_start(sample) - _stock_start(field.sample[:10])),
            "holds_a_sibling": mean(
                [any(o.has_typed_part(text[:_EXAMINED]) for o in self._foreign) for text in sample[:4]]
            ),
            "site_name": max(0.0, self._site_name_in(sample[0]) - self._own_site),
            "in_title": len(sample[0]) > TOO_SHORT and squash(sample[0]).lower() in self._page.title,
            "was_something_else": mean(
                [t in self._old_rule.other_texts and not a.seen_before for t, a in zip(sample, alike, strict=True)]
            ),
        }

    def _site_name_in(self, text: str) -> float:
        """1 for the site's own name, a half for a text that holds it."""
        letters = "" if self._field.target.is_link else letters_of(text)
        held = [name for name in self._page.site_names if name in letters]
        return max((1.0 if len(letters) <= len(name) + _SITE_SUFFIX else 0.5 for name in held), default=0.0)

    def _of_transform(self, found: Found) -> dict[str, float]:
        transform = dict(found.transform)
        regex = str(transform.get("regex", ""))
        pairs = [(texts, values) for texts, values in zip(found.location.cells, found.cells, strict=True) if values][:6]
        read = sum(len(text) for texts, _ in pairs for text in (texts if self._field.many else texts[:1]))
        label = re.match(r"([^\W\d][\w .#\\]*) \?\[:", regex)
        raw = pairs[0][0][0]
        outside = raw.replace(str(pairs[0][1][0]), " ") if transform and len(raw) < _SHORT_TEXT else ""
        return {
            "cut": bool(regex),
            "cut_to_code": bool(regex) and regex == self._field.target.code,
            "cut_at_label": bool(label),
            "cut_keeps_start": bool(regex) and raw.startswith(str(pairs[0][1][0])),
            "cut_cost": transform_cost(found.transform) / 4,
            "cut_kept": min(1.0, sum(len(str(value)) for _, values in pairs for value in values) / max(1, read)),
            "cut_off_varies": variety([texts[0].replace(str(values[0]), "") for texts, values in pairs]) * bool(regex),
            "cut_drops": _dropped(found, many=self._field.many),
            "cut_as_before": bool(transform) and found.transform in self._old_rule.transforms,
            "cut_unlike_before": bool(regex) and self._old_rule.transforms[:1] == [()],
            "name_cut_off": name_fit(self._field.name, (label[1] if label else outside,)).akin,
            "converted": "convert" in transform,
            "split": "split" in transform,
            "joined": "join" in transform,
            "uncut_overall": self._field.likeness(raw).overall,
        }


def _compare_headings(found: Sequence[Found], clusters: Sequence[Cluster]) -> None:
    """Add how often a rule skips a nearer heading from which another rule gets a different, plausible value."""
    read: dict[Cluster, dict[int, int]] = {}
    for one, cluster in zip(found, clusters, strict=True):
        cluster.features["stale"] = 0.0
        if cluster.rule.where == "above" and one.location.positions:
            transform, rows = (
                rule_of(one.transform),
                zip(one.location.cells, one.location.positions, cluster.sound, strict=True),
            )
            read[cluster] = {
                n: next((at for text, at in zip(texts, ats, strict=True) if refine(transform, [text], "")), 0)
                for n, (texts, ats, sound) in enumerate(rows)
                if sound
            }
    nearest: dict[int, tuple[int, tuple[str, ...]]] = {}
    for cluster, positions in read.items():
        for n, at in positions.items():
            nearest[n] = max(nearest.get(n, (0, ())), (at, cluster.cells[n]))
    for cluster in read:
        stale = sum(cluster.cells[n] != cell for n, (_, cell) in nearest.items()) / max(1, len(nearest))
        cluster.features["stale"] = math.sqrt(stale)


def _mark_shifted(clusters: Sequence[Cluster]) -> None:
    """Mark a rule that looks to the wrong side of the rows. Each gets its neighbour's value, and the last one none."""
    sides = {cluster.rule: cluster for cluster in clusters if cluster.rule.where}
    for rule, cluster in sides.items():
        is_above = rule.where == "above"
        opposite = sides.get(rule.but(where="below" if is_above else "above"))
        if opposite and not cluster.cells[0 if is_above else -1] and all(opposite.cells):
            cluster.features["shifted"] = len(set(opposite.cells)) > _MOSTLY_DIFFERENT * len(opposite.cells)


def _mark_cut_short(clusters: Sequence[Cluster]) -> None:
    """Mark a rule whose longer values end in an ellipsis, where another reads them whole, as from an `alt`."""
    for short in (one for one in clusters if any(cell[0].endswith(ELLIPSES) for cell in one.cells if cell)):
        for whole in clusters:
            if whole.cells != short.cells and all(map(_completes, whole.cells, short.cells)):
                whole.mends.append(short)
                short.features["cut_short"] = True


def _completes(whole: tuple[str, ...], short: tuple[str, ...]) -> bool:
    if len(whole) != 1 or len(short) != 1 or not short[0].endswith(ELLIPSES):
        return whole == short
    start = short[0].rstrip(".… ")
    return whole[0].startswith(start) and len(whole[0]) > len(start) and not whole[0].endswith(ELLIPSES)


def _stock_start(texts: Sequence[str]) -> float:
    """The share of the distinct texts that begin with the same word, such as a bullet or a label."""
    firsts = [text.partition(" ")[0] for text in dict.fromkeys(texts) if " " in text]
    return max(map(firsts.count, firsts)) / len(firsts) if len(firsts) >= SEVERAL else 0.0


def _dropped(found: Found, *, many: bool) -> float:
    """The share of a location's values that its transform loses altogether."""
    count = len if many else bool
    return max(0.0, 1 - sum(map(count, found.cells)) / sum(map(count, found.location.cells)))
