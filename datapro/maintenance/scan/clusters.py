"""Clusters and layouts, and the evidence that only shows when they are compared."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from datapro.maintenance.scan.old_rules import OldRules
from datapro.maintenance.scan.similarity import TOO_SHORT
from datapro.pages.text import squash
from datapro.sampling import mean
from datapro.wrappers.rules import Rule

SOURCES = ("text", "attribute", "meta", "label", "ld", "json")
_LEAST_LIKENESS = 0.1  # so that a cluster's rows still count when its likeness is zero or negative


@dataclass(frozen=True, eq=False)
class Cluster:
    """A rule that might extract a field, what it gives in the sampled units, and the evidence about it."""

    rule: Rule
    cells: tuple[tuple[str, ...], ...]
    identity: int  # equal for clusters that give the same values
    features: dict[str, float]
    sound: tuple[bool, ...]  # for each unit: it has a value, and one that looks like the field
    fitting: tuple[bool, ...]  # and that value matches the prototype
    is_given: bool = False  # the rule is the one that the user has now
    mends: list["Cluster"] = field(default_factory=list)  # those that give its values, but fail on some items


@dataclass(frozen=True, eq=False)
class Layout:
    """One way to split the pages into records, with each field's clusters in it."""

    rows: Rule | None
    count: int
    clusters: dict[str, list[Cluster]]
    scanned: frozenset[int]  # the `id` of each row or page that the clusters are of
    beside: frozenset[Rule] = frozenset()  # for the rows of a box, those that may be the page's own list
    around: frozenset[Rule] = frozenset()  # the rows of which these are only some
    is_box: bool = False
    is_nested: bool = False  # some of the rows hold others


def compare_clusters(clusters: Sequence[Cluster]) -> None:
    """Add the features that compare clusters: which others give the same values, or a part of them."""
    sources = [next(s for s in SOURCES if cluster.features[f"in_{s}"]) for cluster in clusters]
    same: defaultdict[int, list[int]] = defaultdict(list)
    for n, cluster in enumerate(clusters):
        same[cluster.identity].append(n)
    firsts = {key: next(cell for cell in clusters[members[0]].cells if cell) for key, members in same.items()}
    sets = {key: {squash(text).lower() for text in cell} for key, cell in firsts.items()}
    joined = {key: squash("".join(cell)).lower() for key, cell in firsts.items()}
    best_overall = max((cluster.features["overall"] for cluster in clusters), default=0.0)
    best_name = max((cluster.features["name_akin_exact"] for cluster in clusters), default=0.0)
    any_old = any(cluster.features["old_sturdy_address"] for cluster in clusters)
    old_votes = {
        key: sum(clusters[n].features["old_address"] and not clusters[n].features["cut_unlike_before"] for n in members)
        for key, members in same.items()
    }
    for key, members in same.items():
        features = [clusters[n].features for n in members]
        whole = [n for n in members if not clusters[n].features["cut"]]
        kinds = {"text" if sources[n] == "label" else sources[n] for n in members}
        others = [other for other in same if other != key]
        listed = len(sets[key]) > 1
        # Caps and divisors only scale the features, as in features.py.
        shared = {
            "places": math.log(len(members)) / 2,
            "places_whole": math.log(1 + len(whole)) / 2,
            "sources": (len(kinds) - 1) / 3,
            "also_seen": "text" in kinds,
            "also_ld": any(sources[n] == "ld" for n in whole),
            "also_meta": any(sources[n] == "meta" for n in whole),
            "also_top_heading": any(one["top_heading"] for one in features),
            "also_old": min(3, sum(one["old_address"] for one in features)) / 3,
            "old_votes": old_votes[key] / (sum(old_votes.values()) or 1),
            "also_old_best": any(one["old_best_address"] and not one["cut_unlike_before"] for one in features),
            "also_main_document": any(clusters[n].features["main_document"] for n in whole),
            "also_named": max(one["name_akin_exact"] for one in features),
            "also_old_name": max(one["old_name"] for one in features),
            "has_a_part": math.log(1 + sum(joined[o] in joined[key] for o in others if len(joined[o]) > TOO_SHORT)) / 2,
            "is_a_part": math.log(1 + sum(joined[key] in joined[o] for o in others))
            / 2
            * (len(joined[key]) > TOO_SHORT),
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
        is_struck = any(one["struck"] for one in features) and not any(one["skips_struck"] for one in features)
        shared["struck_by_guess"] = any(one["struck_by_guess"] for one in features)
        for one in features:
            one.update(shared)
            # A transform may take the struck-out value from a text that is not struck out as a whole.
            one["struck"] = one["struck"] or (is_struck and (one["cut"] or one["converted"] or one["below"]))
            one["behind_in_likeness"] = best_overall - one["overall"]
            one["behind_in_name"] = best_name - one["name_akin_exact"]


def compare_layouts(layouts: Sequence[Layout], old_rules: OldRules) -> None:
    """Add the features that compare each kind of row with the others."""
    for name in layouts[0].clusters if layouts else ():
        amounts = {
            cluster: layout.count * cluster.features["sound"] * max(_LEAST_LIKENESS, cluster.features["overall"])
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
            "rows_hold_fields": mean(inside),
            "rows_amount": mean(
                [
                    max((c.features["amount"] for c in found if not c.rule.where), default=0.0)
                    for found in layout.clusters.values()
                ]
            ),
            "rows_as_before": old_rules.template is not None and layout.rows == old_rules.template.rows,
        }
        for clusters in layout.clusters.values():
            for cluster in clusters:
                cluster.features.update(shared)
