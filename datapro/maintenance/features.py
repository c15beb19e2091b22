"""The evidence for and against each cluster, as the numbers that the ranker reads."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from datapro.maintenance.history import FieldHistory, History
from datapro.maintenance.likeness import Expectation, Likeness, variety
from datapro.maintenance.scanning import Found, scan
from datapro.maintenance.surroundings import Region, Surroundings, is_struck, names_struck, outer_names
from datapro.pages.text import squash
from datapro.wrappers.fitting import cut_cost, make_rule
from datapro.wrappers.outline import Outline
from datapro.wrappers.rules import Rule
from datapro.wrappers.running import positions_of
from datapro.wrappers.sampling import spread
from datapro.wrappers.views import View
from datapro.wrappers.vocabulary import name_fit, name_overlap

_SOURCES = ("text", "attribute", "meta", "label", "ld", "json")
_SOUND = 0.3  # the overall likeness below which a value does not look like the field at all
_DEBRIS = re.compile(r"^[^\w\"'“„‘«(\[$€£¥#¿¡.]|[,;:|(–—-]$| \| |\{.*\}|\.\.\.$|…$")


@dataclass(frozen=True, eq=False)
class Cluster:
    """A rule that might extract a field, what it gives in the sampled units, and the evidence about it."""

    rule: Rule
    cells: tuple[tuple[str, ...], ...]
    identity: int  # equal for clusters that give the same values
    features: dict[str, float]
    sound: tuple[bool, ...]  # for each unit: it has a value, and one that looks like the field
    is_given: bool = False  # the rule is the one that the user has now


@dataclass(frozen=True, eq=False)
class Layout:
    """One way to part the pages into records, with each field's clusters in it."""

    rows: Rule | None
    count: int
    clusters: dict[str, list[Cluster]]


def read_views(views: Sequence[View], expected: Sequence[Expectation], history: History) -> list[Layout]:
    """Scan each view for each field, and weigh what is found."""
    pasts = {field.name: history.fields.get(field.name) or FieldHistory() for field in expected}
    around = {page: Surroundings(Outline.of(page)) for view in views for page in {unit.page for unit in view.units}}
    layouts = []
    for view in views:
        clusters = {}
        for field in expected:
            found = scan(view, field, pasts[field.name])
            clusters[field.name] = _Weighing(view, field, pasts, expected, around).clusters(found)
        count = len(view.rows.units) if view.rows else len(view.units)
        layouts.append(Layout(view.rows.rule if view.rows else None, count, clusters))
    _compare_layouts([layout for layout in layouts if layout.rows], history)
    return layouts


class _Weighing:
    """The features of one field's clusters in one view."""

    def __init__(
        self,
        view: View,
        field: Expectation,
        pasts: Mapping[str, FieldHistory],
        expected: Sequence[Expectation],
        around: Mapping[Any, Surroundings],
    ) -> None:
        self._view = view
        self._field = field
        self._past = pasts[field.name]
        self._siblings = [other for other in expected if other is not field]
        self._sibling_pasts = [pasts[other.name] for other in self._siblings]
        self._around = around
        self._places: dict[int, dict[str, float]] = {}

    def clusters(self, found: Sequence[Found]) -> list[Cluster]:
        clusters = [self._cluster(one) for one in found]
        compare_clusters(clusters)
        return clusters

    def _cluster(self, found: Found) -> Cluster:
        field = self._field
        if id(found.place) not in self._places:
            self._places[id(found.place)] = self._of_field() | self._of_place(found)
        cells = tuple(tuple(v if isinstance(v, str) else f"{v:.12g}" for v in values) for values in found.cells)
        features = self._places[id(found.place)] | self._of_values(found, cells) | self._of_cut(found)
        sound = tuple(bool(cell) and field.likeness(cell[0]).overall > _SOUND for cell in cells)
        features["sound"] = fmean(sound)
        identity = hash(tuple(tuple(map(squash, cell)) for cell in cells))
        rule = found.given or make_rule(field.name, found.place, found.cut, many=field.many)
        return Cluster(rule, cells, identity, features, sound, found.given is not None)

    def _of_field(self) -> dict[str, float]:
        field, notation = self._field, self._field.notation
        return {
            "field_is_list": field.many,
            "field_is_link": notation.is_link,
            "field_is_date": notation.is_date,
            "field_length": field.length / 5,
            "field_digits": field.digits,
            "field_items": math.log(field.items) / 3,
            "field_examples": math.log(min(len(notation.values), 50)) / 4,
            "field_variety": field.variety,
            "has_history": self._past.is_known,
        }

    def _of_place(self, found: Found) -> dict[str, float]:
        place, field, past = found.place, self._field, self._past
        element, keys = place.element, place.keys
        page = next(unit.page for unit, texts in zip(self._view.units, place.cells, strict=True) if texts)
        names, near, far, before, region, tag = place.names, place.outer_names[-2:], place.outer_names, "", Region(), ""
        position = 0.0
        if element is not None:
            tag, region = str(element.tag), self._around[page].region(element)
            near, far = outer_names(element)
            before = self._around[page].words_before(element) if place.source == "text" else ""
            position = positions_of(page).get(element, 0) / len(positions_of(page))
        own = name_fit(field.name, names)
        rival = max((name_fit(other.name, names).akin_exact for other in self._siblings), default=0.0)
        old_costs = [past.addresses[a.keys] for a in place.addresses if a.keys in past.addresses]
        return {
            **{f"in_{source}": place.source == source for source in _SOURCES},
            "name_covered": own.covered,
            "name_exact": own.exact,
            "name_akin": own.akin,
            "name_akin_exact": own.akin_exact,
            "name_of_tag": name_fit(field.name, (tag, str(keys.get("attr", "")))).akin,
            "name_near": name_fit(field.name, near).akin,
            "name_far": name_fit(field.name, far).akin,
            "name_before": name_fit(field.name, (before,)).akin_exact,
            "name_of_sibling": max(0.0, rival - own.akin_exact),
            "has_name": bool(any(names)),
            "old_address": bool(old_costs),
            "old_sturdy_address": bool(old_costs) and min(old_costs) <= 2.2,
            "old_other_address": not old_costs and place.addresses[0].keys in past.other_addresses,
            "old_sibling_address": not old_costs
            and any(place.addresses[0].keys in other.addresses for other in self._sibling_pasts),
            "old_name": name_overlap(names, past.names),
            "old_near_name": name_overlap((*near, *names), past.near_names),
            "old_words_before": name_overlap((before, *names), past.words_before),
            "old_source": place.source in past.sources,
            "old_tag": tag in past.tags,
            "old_side": keys.get("where") in past.sides,
            "cost": min(place.addresses[0].cost, 8) / 4,
            "matches": min(3.0, abs(math.log(place.matches))) / 3,
            "depth": min(len(place.outer_names), 8) / 8,
            "above": keys.get("where") == "above",
            "below": keys.get("where") == "below",
            "by_column": "column" in keys,
            "by_line": "lines" in keys,
            "own_text": "omit" in keys,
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
            "struck": element is not None and not (past.was_struck or names_struck(field.name)) and is_struck(element),
        }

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
            rival = max((fmean(o.likeness(text).overall for text in some) for o in self._siblings), default=0.0)
        return features | {
            "overall": fmean(overall),
            "worst": max(-1.0, min(overall)),
            "sibling_fits_better": max(0.0, rival - fmean(overall)),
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
            "debris": fmean(bool(_DEBRIS.search(text[:300])) for text in sample),
            "unbalanced": fmean(text.count("(") != text.count(")") for text in sample),
        }

    def _of_cut(self, found: Found) -> dict[str, float]:
        cut = dict(found.cut)
        regex = str(cut.get("regex", ""))
        pairs = [(texts, values) for texts, values in zip(found.place.cells, found.cells, strict=True) if values][:6]
        read = sum(len(text) for texts, _ in pairs for text in (texts if self._field.many else texts[:1]))
        label = re.match(r"([^\W\d][\w .#\\]*) \?\[:", regex)
        raw = pairs[0][0][0]
        outside = raw.replace(str(pairs[0][1][0]), " ") if cut and len(raw) < 80 else ""
        return {
            "cut": bool(regex),
            "cut_to_code": bool(regex) and regex == self._field.notation.code,
            "cut_at_label": bool(label),
            "cut_keeps_start": bool(regex) and raw.startswith(str(pairs[0][1][0])),
            "cut_cost": cut_cost(found.cut) / 4,
            "cut_kept": min(1.0, sum(len(str(value)) for _, values in pairs for value in values) / max(1, read)),
            "cut_as_before": bool(cut) and found.cut in self._past.cuts,
            "cut_unlike_before": bool(regex) and self._past.cuts[:1] == [()],
            "name_cut_off": name_fit(self._field.name, (label[1] if label else outside,)).akin,
            "converted": "convert" in cut,
            "split": "split" in cut,
            "joined": "join" in cut,
            "uncut_overall": self._field.likeness(raw).overall,
        }


def compare_clusters(clusters: Sequence[Cluster]) -> None:
    """Add what only shows beside the other clusters: who gives the same values, or a part of them."""
    sources = [next(s for s in _SOURCES if cluster.features[f"in_{s}"]) for cluster in clusters]
    same: defaultdict[int, list[int]] = defaultdict(list)
    for n, cluster in enumerate(clusters):
        same[cluster.identity].append(n)
    firsts = {key: next(cell for cell in clusters[members[0]].cells if cell) for key, members in same.items()}
    sets = {key: {squash(text).lower() for text in cell} for key, cell in firsts.items()}
    joined = {key: squash("".join(cell)).lower() for key, cell in firsts.items()}
    best_overall = max((cluster.features["overall"] for cluster in clusters), default=0.0)
    best_name = max((cluster.features["name_akin_exact"] for cluster in clusters), default=0.0)
    any_old = any(cluster.features["old_sturdy_address"] for cluster in clusters)
    for key, members in same.items():
        features = [clusters[n].features for n in members]
        whole = [n for n in members if not clusters[n].features["cut"]]
        kinds = {"text" if sources[n] == "label" else sources[n] for n in members}
        others = [other for other in same if other != key]
        listed = len(sets[key]) > 1
        shared = {
            "places": math.log(len(members)) / 2,
            "places_whole": math.log(1 + len(whole)) / 2,
            "sources": (len(kinds) - 1) / 3,
            "also_seen": "text" in kinds,
            "also_ld": any(sources[n] == "ld" for n in whole),
            "also_meta": any(sources[n] == "meta" for n in whole),
            "also_top_heading": any(one["top_heading"] for one in features),
            "also_old": min(3, sum(one["old_address"] for one in features)) / 3,
            "also_named": max(one["name_akin_exact"] for one in features),
            "also_old_name": max(one["old_name"] for one in features),
            "has_a_part": math.log(1 + sum(joined[o] in joined[key] for o in others if len(joined[o]) > 3)) / 2,
            "is_a_part": math.log(1 + sum(joined[key] in joined[o] for o in others)) / 2 * (len(joined[key]) > 3),
            "has_a_sublist": listed and any(len(sets[o]) > 1 and sets[o] < sets[key] for o in others),
            "is_a_sublist": any(sets[key] < sets[o] for o in others),
            "same_count_elsewhere": listed
            and any(
                len(firsts[o]) == len(firsts[key]) and sources[same[o][0]] not in kinds
                for o in others
                if len(sets[o]) > 1
            ),
            "old_address_elsewhere": any_old and not any(one["old_address"] for one in features),
        }
        for one in features:
            one.update(shared)
            one["behind_in_likeness"] = best_overall - one["overall"]
            one["behind_in_name"] = best_name - one["name_akin_exact"]


def _compare_layouts(layouts: Sequence[Layout], history: History) -> None:
    """Add how well each kind of row does beside the others."""
    for name in layouts[0].clusters if layouts else ():
        amounts = {
            cluster: layout.count * cluster.features["sound"] * max(0.1, cluster.features["overall"])
            for layout in layouts
            for cluster in layout.clusters[name]
        }
        most = max((amount for c, amount in amounts.items() if not c.features["above"]), default=0.0) or 1.0
        for cluster, amount in amounts.items():
            cluster.features["amount"] = min(1.0, amount / most)
    for layout in layouts:
        inside = [
            max((c.features["overall"] * c.features["filled"] for c in clusters if not c.rule.where), default=0.0)
            for clusters in layout.clusters.values()
        ]
        shared = {
            "rows": math.log(min(layout.count, 100)) / 4,
            "rows_share": layout.count / max(other.count for other in layouts),
            "rows_hold_fields": fmean(inside),
            "rows_as_before": history.template is not None and layout.rows == history.template.rows,
        }
        for clusters in layout.clusters.values():
            for cluster in clusters:
                cluster.features.update(shared)
