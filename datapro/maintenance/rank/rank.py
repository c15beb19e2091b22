"""Rank the clusters, choose how the pages split into records, and give each field one cluster."""

import math
from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np

from datapro.maintenance.rank.known_items import KnownItems, KnownRow, Match
from datapro.maintenance.rank.model import Scorer, Weights
from datapro.maintenance.scan.clusters import Cluster, Layout, compare_clusters
from datapro.maintenance.scan.similarity import SEVERAL
from datapro.pages.text import squash
from datapro.wrappers.induction.examples import agreement
from datapro.wrappers.rules import Rule
from datapro.wrappers.template import Template

RUNNERS_UP = 6  # candidates offered for a field; twice as many are ranked, since other fields may take some
MAJORITY = 0.5  # an answer with a greater share is likelier than all its rivals together
SAME = 0.9  # clusters that agree on this share of their values are one answer
_UNRIVALLED = 0.98  # with this share, an answer that passes the profile need not wait for its rivals to fail
_NO_RIVAL = 0.005  # an answer with a smaller share is not worth checking against the profile
_AS_ALIKE = 0.1  # the profile only rules answers out if one that passes is within this of the leader's likeness
_PROVEN = 6.0  # log odds for giving known items nearly their old values, and as much again for the very same
_RULED_OUT = 5  # a cluster that is ruled out scores at least this far below "none of these"

# Choosing the layout. These multiply its strength.
_KEPT_ROWS = 1.3  # the user's own rows
_ONE_ROW = 0.7  # at most one row a page
_NESTED = 0.8  # rows that hold other rows
_OUTSIDE_FIELD = 0.97  # for each field that is read from outside the rows
_PAGE_IS_A_ROW, _PAGE_IS_NO_ROW = 2.0, 0.8  # a list against the whole page, by whether the page gives one of its rows
# And these are its cut-offs.
_FOUND = 0.3  # share from which a field counts when whole rows are counted
_NEARLY_ALL = 0.6  # of the fields that a box has must be found in the rows that are taken instead
_MANY_MORE = 1.4  # times the whole rows; with fewer, those left out may be sponsored ones
_USUALLY_FILLED = 0.9  # a row without a field that is filled less often may be whole
_CLOSE_MERIT = 0.75  # rows with this share of the old rows' merit can beat them by having more whole rows
_FEWEST_ROWS = 1.8  # whole rows a page; fewer are only the page itself, or its parts
_MANY_MATCHES = 0.5  # `matches` above this means the first of five or more

# Clusters that are plainly wrong.
_UNIQUE, _REPEATED = 0.85, 0.3  # a heading, when the field's variety was above the first and falls by the second
_STUCK = 0.5  # a constant, when the field's variety was above this
_PRICE_DIGITS = 0.3  # a struck-out value, when more than this share of the field's characters are digits

# Assigning answers to fields. Costs are negative log odds.
_UNASSIGNED = 8.0  # leaving a field without an answer is about as bad as a one-in-3,000 answer
_NOT_OFFERED = 100.0  # far worse, so that no field gets an answer that only others have
_LEAST_LEFT = 0.5  # the shares left to a field at most double, since the field that took its answer may be wrong


@dataclass(frozen=True, eq=False)
class Answer:
    """The clusters that give the same values, best first, and the probability that those are the field's."""

    clusters: list[Cluster]
    score: float
    own_share: float
    share: float  # with that of the answers that nearly agree
    match: Match  # with the old values of the recognised items

    @property
    def best(self) -> Cluster:
        return self.clusters[0]


@dataclass(frozen=True, eq=False)
class Ranking:
    """One layout, with each field's answers. The first is the one assigned to the field."""

    layout: Layout
    answers: dict[str, list[Answer]]
    yielded: dict[str, list[Answer]] = field(default_factory=dict)  # a field's answers that went to other fields

    @property
    def strength(self) -> float:
        tops = [answers[0] for answers in self.answers.values() if answers]
        # The scores tell apart layouts in which every field is all but certain.
        return sum(top.share + 0.1 * min(max(top.score, 0.0), 10.0) for top in tops) / len(self.answers)

    @property
    def leads(self) -> list[Answer]:
        """The answers of the fields that are found."""
        return [answers[0] for answers in self.answers.values() if answers and answers[0].share > _FOUND]

    @property
    def found(self) -> int:
        """How many fields are found inside the rows."""
        return sum(not top.best.rule.where for top in self.leads)

    @property
    def outside(self) -> int:
        """How many fields are read from outside the rows."""
        return sum(bool(answers[0].best.rule.where) for answers in self.answers.values() if answers)

    @property
    def is_as_before(self) -> bool:
        return any(answers[0].best.features["rows_as_before"] for answers in self.answers.values() if answers)

    @property
    def whole_rows(self) -> float:
        """About how many rows have a sound value of each usual field that was found in them."""
        usual = [top.best for top in self.leads if top.best.features["field_fill"] > _USUALLY_FILLED]
        sound = [cluster.sound for cluster in usual if cluster.rule.where != "above"]
        return 0.1 + (self.layout.count * fmean(map(all, zip(*sound, strict=True))) if sound else 0.0)


def rank(
    layouts: Sequence[Layout],
    weights: Weights,
    passes: Callable[[str, Cluster], bool],
    *,
    known: Sequence[KnownRow] = (),
    equal_fields: bool = False,
    keep: Template | None = None,
    pages: int = 1,
) -> Ranking:
    """The best of the layouts; that with the rows of the template to `keep` if it is nearly as good.

    `passes` says whether the profile accepts a cluster as a field, and `known` are old rows. With `equal_fields`, two
    fields may have the same values.
    """
    rankings, items = [], KnownItems(known)
    recognised = {layout: items.matches(layout.clusters) for layout in layouts}
    for layout in layouts:
        scorer, matches = weights.rows if layout.rows else weights.pages, recognised[layout]
        answers = {name: _answers(found, scorer, matches=matches[name]) for name, found in layout.clusters.items()}
        rankings.append(Ranking(layout, answers))
    best = _best_layout(rankings, _rows_to_keep(keep, rankings), pages)
    scorer = weights.rows if best.layout.rows else weights.pages
    answers = dict(best.answers)
    for name, ranked in best.answers.items():
        if ranked and not recognised[best.layout][name] and (refuted := _refuted(name, ranked, passes)):
            clusters = best.layout.clusters[name]
            compare_clusters([cluster for cluster in clusters if cluster.identity not in refuted])
            answers[name] = _answers(clusters, scorer, refuted)
    assigned = answers if equal_fields else _assigned(answers)
    left = {name: {answer.best for answer in ranked} for name, ranked in assigned.items()}
    yielded = {name: [one for one in ranked if one.best not in left[name]] for name, ranked in answers.items()}
    return Ranking(best.layout, assigned, yielded)


def _rows_to_keep(template: Template | None, rankings: Sequence[Ranking]) -> Rule | None:
    """The user's rows, unless they have shrunk to a part of each item, so that more of its fields are outside."""
    if template is None:
        return None
    outside = sum(bool(rule.where) for rule in template.rules.values())
    is_part = any(one.layout.rows == template.rows and len(one.leads) - one.found > outside for one in rankings)
    return None if is_part else template.rows


def _best_layout(rankings: Sequence[Ranking], keep: Rule | None, pages: int) -> Ranking:
    def merit(ranking: Ranking) -> float:
        # A single row on a page is more often the list's container, which gives only its first item.
        prior = _KEPT_ROWS if ranking.layout.rows == keep else 1 if ranking.layout.count > pages else _ONE_ROW
        return ranking.strength * prior * _OUTSIDE_FIELD**ranking.outside * _NESTED**ranking.layout.is_nested

    page = next((ranking for ranking in rankings if ranking.layout.rows is None), None)
    lists = [ranking for ranking in rankings if ranking is not page]
    if not lists:
        return rankings[0]
    rows = max(lists, key=merit)
    if rows.layout.rows != keep:
        own = [one for one in lists if one.layout.rows in rows.layout.beside and one.found >= _NEARLY_ALL * rows.found]
        own = [one for one in own if one.layout.count > pages]
        lists = [one for one in own if not one.layout.is_box] or own or lists
        rows = max(lists, key=merit)
        wider = [one for one in lists if one.layout.rows in rows.layout.around and one.found >= rows.found]
        wider = [one for one in wider if one.whole_rows > _MANY_MORE * rows.whole_rows]
        rows = max((one for one in wider if merit(one) >= _CLOSE_MERIT * merit(rows)), key=merit, default=rows)
    if rows.layout.rows != keep and rows.is_as_before:
        # A rule induced from the old pages may still match some rows by the accident of their markup.
        rivals = [one for one in lists if merit(one) >= _CLOSE_MERIT * merit(rows) and one.outside <= rows.outside]
        rows = max(rivals, key=lambda one: merit(one) * one.whole_rows**2)
    if page is None:
        return rows
    if rows.whole_rows < _FEWEST_ROWS * pages or (pages > 1 and _are_teasers(rows, page)):
        return page
    # Read as one record, a list gives one of its rows. A detail page gives values that its teasers lack.
    listed = [
        _is_one_of(ranked[0].best, rows.answers[name][0].best)
        for name, ranked in page.answers.items()
        if ranked and rows.answers[name]
    ]
    is_one_row = 2 * sum(listed) >= len(page.answers)
    return rows if rows.strength * (_PAGE_IS_A_ROW if is_one_row else _PAGE_IS_NO_ROW) > page.strength else page


def _are_teasers(rows: Ranking, page: Ranking) -> bool:
    """Whether each page is headed by one item's title, and the rows are a box's, or that item and what follows it."""
    titles = {
        name: ranked[0].best
        for name, ranked in page.answers.items()
        if ranked and ranked[0] in page.leads and ranked[0].best.features["also_top_heading"]
    }
    has_own_row = any(
        not _is_picked(title) and _is_one_of(title, lead.best)
        for name, title in titles.items()
        for lead in rows.answers[name][:1]
    )
    return bool(titles) and page.found >= rows.found and (rows.layout.is_box or has_own_row)


def _is_picked(single: Cluster) -> bool:
    return ":nth-of-type" in (single.rule.css or "") or single.features["matches"] > _MANY_MATCHES


def _is_one_of(single: Cluster, column: Cluster) -> bool:
    """Whether a page's value is that of one of its rows. Only some rows are sampled, so a position counts too."""
    if column.rule.where == "above":
        return False
    return _is_picked(single) or not set(filter(None, single.cells)).isdisjoint(column.cells)


def _refuted(name: str, ranked: list[Answer], passes: Callable[[str, Cluster], bool]) -> set[int]:
    """The answers that fail the profile, if one that is about as like the field as the first passes it."""
    ranked = [answer for n, answer in enumerate(ranked[:RUNNERS_UP]) if n < 2 or answer.own_share > _NO_RIVAL]
    if len(ranked) < 2 or len(ranked[0].best.cells) < SEVERAL:
        return set()
    if ranked[0].share > _UNRIVALLED and passes(name, ranked[0].best):
        return set()
    passing = [answer for answer in ranked if passes(name, answer.best)]
    if not any(answer.best.features["overall"] > ranked[0].best.features["overall"] - _AS_ALIKE for answer in passing):
        return set()
    return {answer.best.identity for answer in ranked if answer not in passing}


def _answers(
    clusters: Sequence[Cluster],
    scorer: Scorer,
    refuted: Container[int] = (),
    matches: Mapping[Cluster, Match] | None = None,
) -> list[Answer]:
    matches = matches or {}
    proven = {cluster: match for cluster, match in matches.items() if match.proves}
    scores = dict(zip(clusters, scorer.scores([cluster.features for cluster in clusters]), strict=True))
    groups: defaultdict[int, list[tuple[float, Cluster]]] = defaultdict(list)
    for cluster in clusters:
        score = max(scores[one] for one in (cluster, *cluster.mends))
        if cluster in proven:
            score += _PROVEN * (1 + proven[cluster].exact)
        elif proven or cluster in matches or cluster.identity in refuted or is_plainly_wrong(cluster):
            score = min(score, 0) - _RULED_OUT
        groups[cluster.identity].append((score, cluster))
    odds = {key: sum(math.exp(score) for score, _ in members) for key, members in groups.items()}
    total = 1 + sum(odds.values())
    leading = sorted(groups, key=lambda key: -odds[key])[: 2 * RUNNERS_UP]
    leading += [key for key in groups if key not in leading and any(cluster.is_given for _, cluster in groups[key])]
    values = {
        key: [f"{n} {squash(text)}" for n, cell in enumerate(groups[key][0][1].cells) for text in cell]
        for key in leading
    }
    answers = []
    for key in leading:
        members = sorted(groups[key], key=lambda pair: _preference(*pair))
        near = sum(odds[other] for other in leading if agreement(values[key], values[other]) >= SAME)
        if is_plainly_wrong(members[0][1]):  # nearly the right values, such as the prices less those of a sale
            near = odds[key]
        match = proven.get(members[0][1], Match())
        answers.append(Answer([c for _, c in members], math.log(odds[key]), odds[key] / total, near / total, match))
    return sorted(answers, key=lambda answer: -answer.share - 0.5 * answer.own_share)


def _preference(score: float, cluster: Cluster) -> tuple[bool, float]:
    """Among rules with the same values. One that reads on below its row fills a gap from whatever follows."""
    return cluster.rule.where == "below", cluster.features["cost"] + cluster.features["cut_cost"] - score


def is_plainly_wrong(cluster: Cluster) -> bool:
    """Whether a cluster is wrong however well it scores. These cases are too rare for the ranker to learn."""
    features = cluster.features
    if (is_misread := features["shifted"] or features["cut_short"]) or features["field_is_date"]:
        return bool(is_misread)
    if features["above"]:  # one heading repeated over rows whose values should differ
        return features["field_variety"] > _UNIQUE and features["less_varied"] > _REPEATED
    is_stuck = features["variety"] == 0 and features["less_varied"] > _STUCK and len(cluster.cells) >= SEVERAL
    is_struck = features["struck"] and features["field_digits"] > _PRICE_DIGITS
    return bool(is_stuck or is_struck or features["other_price"])


def _assigned(answers: dict[str, list[Answer]]) -> dict[str, list[Answer]]:
    """The answers reordered so that no two fields lead with the same values. A field may be left with none."""
    leads = [ranked[0].best.identity for ranked in answers.values() if ranked]
    if len(set(leads)) == len(leads):
        return {name: _without(ranked, set(leads), ranked[0]) if ranked else [] for name, ranked in answers.items()}
    from scipy.optimize import linear_sum_assignment

    identities = list(dict.fromkeys(answer.best.identity for ranked in answers.values() for answer in ranked))
    costs = np.full((len(answers), len(identities) + len(answers)), _NOT_OFFERED)
    for row, ranked in enumerate(answers.values()):
        costs[row, len(identities) :] = _UNASSIGNED
        for answer in ranked:
            costs[row, identities.index(answer.best.identity)] = -answer.score
    chosen = dict(zip(answers, linear_sum_assignment(costs)[1], strict=True))
    taken = {identities[column] for column in chosen.values() if column < len(identities)}
    result = {}
    for name, ranked in answers.items():
        own = next((answer for answer in ranked if identities.index(answer.best.identity) == chosen[name]), None)
        result[name] = _without(ranked, taken, own)
    return result


def _without(ranked: list[Answer], taken: set[int], own: Answer | None) -> list[Answer]:
    """A field's own answer first, then those that no other field took, rescaled to make up for the taken ones."""
    free = [*([own] if own else []), *(answer for answer in ranked if answer.best.identity not in taken)]
    left = max(_LEAST_LEFT, 1 - sum(answer.own_share for answer in ranked if answer not in free))
    return [replace(one, own_share=one.own_share / left, share=min(1.0, one.share / left)) for one in free]
