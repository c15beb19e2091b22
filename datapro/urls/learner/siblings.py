"""Which of the segments seen at one position are the site's own words, and which are data.

F_X is the first evidence: the site's words are in most hubs. It is not enough. A featured item is in every hub, and a
rare kind of page is in few, so what lies beneath a segment counts as well.
"""

import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from enum import Enum, auto

from datapro.patterns.types.months import month_number
from datapro.urls.features import THRESHOLD
from datapro.urls.learner import segment_kinds
from datapro.urls.learner.sample import Route
from datapro.urls.learner.words import FUNCTIONS, ITEM_VERBS, KINDS, MENU_ENTRIES

# With this many different links beneath it, a segment is a heading and not an item.
_FRUITFUL = 3
# A site has a few kinds of page with one layout of links. More than this many are values of one variable.
_MANY = 8
# The things that can be done with an item are few.
_MOST_VERBS = 25


class After(Enum):
    """What comes before a position."""

    HOST = auto()
    WORD = auto()
    WILDCARD = auto()


class Branch:
    """The routes that go through one segment."""

    __slots__ = ("depth", "frequent", "hubs", "routes", "segment", "size", "tails")

    def __init__(self, segment: str, routes: list[Route], *, depth: int, all_hubs: int) -> None:
        self.segment, self.routes, self.depth = segment, routes, depth
        self.hubs = routes[0].hubs if len(routes) == 1 else set[int]().union(*(route.hubs for route in routes))
        self.frequent = len(self.hubs) > 1 and len(self.hubs) >= THRESHOLD * all_hubs
        # In a fixed order, so that the order of the links breaks no tie.
        self.tails = sorted({route.segments[depth + 1 :] for route in routes})
        self.size = len(self.tails) + max(route.variants for route in routes) - 1

    @property
    def is_leaf(self) -> bool:
        return self.tails == [()]

    def names(self) -> set[str]:
        return {name for route in self.routes for name in route.names}

    def parents(self) -> int:
        return len({route.segments[: self.depth] for route in self.routes})

    def steady_words(self) -> set[str]:
        """The words beneath the segment that come with it in most of its hubs."""
        hubs: dict[str, set[int]] = defaultdict(set)
        for route in self.routes:
            for word in route.segments[self.depth + 1 :]:
                hubs[word].update(route.hubs)
        return {
            word
            for word, seen in hubs.items()
            if len(seen) >= THRESHOLD * len(self.hubs)
            and not segment_kinds.is_identifier(word)
            and not segment_kinds.is_slug(word)
        }


def variable_segments(branches: Sequence[Branch], after: After) -> tuple[list[Branch], bool]:
    """The branches whose segment is data, and whether this is a position where the site's kinds of page part."""
    marked = _plainly_data(branches)
    words = [branch for branch in branches if branch not in marked]
    fixed = _verbs(words) if after is After.WILDCARD else set()
    fixed.update(branch for branch in words if _is_program(branch))
    words = [branch for branch in words if branch not in fixed]
    shared = _shared_words([branch for branch in branches if branch not in fixed and not branch.is_leaf])
    data = _alike(words, shared) | _sections(words)
    headings = _headings([branch for branch in words if branch not in data], branches)
    at_top = after is After.HOST or any(b.frequent and b.size > _FRUITFUL for b in (*headings, *fixed))
    at_top &= after is not After.WILDCARD
    rest = [branch for branch in words if branch not in data and branch not in headings]
    data |= _items(rest, after, at_top=at_top, beside_data=bool(data or marked))
    if data:
        left = [branch for branch in words if branch not in data]
        data |= _absorbed(left, [*data, *marked], shared, at_top=at_top)
    return [branch for branch in branches if branch in data or branch in marked], at_top


def _plainly_data(branches: Sequence[Branch]) -> set[Branch]:
    compounds = Counter(segment_kinds.compound(branch.segment) for branch in branches)
    return {
        branch
        for branch in branches
        if segment_kinds.is_identifier(branch.segment)
        or (segment_kinds.prefix(branch.segment) and not _is_busy_special_page(branch))
        or ((slot := segment_kinds.compound(branch.segment)) and compounds[slot] >= _FRUITFUL)
        or (
            month_number(branch.segment)
            and branch.depth
            and segment_kinds.is_number(branch.routes[0].segments[branch.depth - 1])
        )
    }


def _is_busy_special_page(branch: Branch) -> bool:
    return ":" in branch.segment and branch.frequent and branch.is_leaf and branch.size > _FRUITFUL


def _is_program(branch: Branch) -> bool:
    if segment_kinds.is_script(branch.segment):
        return branch.frequent or (
            (branch.size > 1 or bool(branch.names())) and not segment_kinds.is_slug(branch.segment)
        )
    return branch.segment in FUNCTIONS and branch.frequent


def _verbs(branches: Sequence[Branch]) -> set[Branch]:
    """After a wildcard: the words that follow many of its values, as "reviews" follows many products."""
    spread = {branch: branch.parents() for branch in branches}
    parents = len({route.segments[: branch.depth] for branch in branches for route in branch.routes})
    # The number of segments seen once estimates how often the next one will be new (Good and Turing).
    closed = sum(count == 1 for count in spread.values()) < 0.2 * sum(spread.values())
    needed = 2 if closed else max(_FRUITFUL, 0.3 * parents)
    verbs = {
        branch
        for branch, count in spread.items()
        if (count >= needed or (count >= _FRUITFUL and _leads_to_identifiers(branch, count)))
        and not (branch.is_leaf and "." in segment_kinds.stem(branch.segment))
    }
    return verbs if len(verbs) <= _MOST_VERBS else {branch for branch in verbs if branch.size >= _FRUITFUL}


def _leads_to_identifiers(branch: Branch, parents: int) -> bool:
    """A short mark before an item's code, as opposed to an author who wrote several of the titles."""
    coded = all(tail and segment_kinds.is_identifier(tail[0]) for tail in branch.tails)
    return coded and (len(branch.segment) <= 3 or parents >= 3 * _MANY)


def _shared_words(branches: Sequence[Branch]) -> dict[Branch, set[str]]:
    """For each branch, the steady words beneath it that a sibling has too."""
    steady = {branch: branch.steady_words() - ITEM_VERBS for branch in branches}
    counts = Counter(word for words in steady.values() for word in words)
    return {branch: found for branch, words in steady.items() if (found := {w for w in words if counts[w] > 1})}


def _alike(branches: Sequence[Branch], shared: Mapping[Branch, set[str]]) -> set[Branch]:
    """Siblings with the same words beneath them, like projects that each have a log and a tree.

    Views of one item also share words (/log/main, /tree/main), but they are few and are linked side by side.
    """
    groups: dict[str, list[Branch]] = defaultdict(list)
    for branch in branches:
        words = shared.get(branch, set())
        if words and 2 * sum(not words.isdisjoint(tail) for tail in branch.tails) >= len(branch.tails):
            for word in words:
                groups[word].append(branch)
    found: set[Branch] = set()
    for word, group in groups.items():
        if len(group) < 2 or found.issuperset(group):
            continue
        hubs = set[int]().union(*(branch.hubs for branch in group))
        common = set.intersection(*(shared[branch] for branch in group))
        take_turns = sum(len(branch.hubs) for branch in group) <= 1.3 * len(hubs) and len(common) + len(group) > 3
        lead_to_items = len(common) > 1 and all(_comes_before_identifier(word, branch) for branch in group)
        if take_turns or lead_to_items or len(group) >= _MANY:
            found.update(group)
    return found


def _comes_before_identifier(word: str, branch: Branch) -> bool:
    return any(word in tail[:-1] and segment_kinds.is_identifier(tail[tail.index(word) + 1]) for tail in branch.tails)


def _outline(tail: tuple[str, ...], words: set[str] | frozenset[str] = frozenset()) -> tuple[str, ...]:
    return tuple("#" if segment_kinds.is_identifier(s) else s if s in words or s in ITEM_VERBS else "*" for s in tail)


def _sections(branches: Sequence[Branch]) -> set[Branch]:
    """Siblings that each hold their own items in one layout, like the sections of a newspaper."""
    groups: dict[tuple[tuple[str, ...], bool], list[Branch]] = defaultdict(list)
    for branch in branches:
        if tails := [tail for tail in branch.tails if tail]:
            outline = Counter(sorted(map(_outline, tails), key=len)).most_common(1)[0][0]  # the shortest in a tie
            lasts = [tail[-1] for tail in tails if len(tail) == len(outline)]
            titled = (
                statistics.median(
                    0 if segment_kinds.is_number(last) else segment_kinds.word_count(last) for last in lasts
                )
                >= 3
            )
            groups[outline, titled and not all(len(last) == 36 for last in lasts)].append(branch)
    found: set[Branch] = set()
    for (outline, titled), group in groups.items():
        tails = [tail for branch in group for tail in branch.tails if tail]
        if len(set(tails)) < 0.7 * len(tails):  # the same items under each: these are views of them
            continue
        group = [branch for branch in group if branch.segment.lower() not in KINDS]
        if titled and len(group) >= (2 if outline.count("#") > 1 and len(outline) > 2 else 4):
            found.update(group)
        elif len(outline) > 1 and outline[0] == "*" and len(names := _not_in_menus(group)) >= _MANY + 4:
            found.update(names)  # makes with their models, or regions with their towns, however often they are linked
        elif len(rare := [branch for branch in group if not branch.frequent]) >= _MANY + 4 * (outline == ("#",)):
            found.update(rare)
    return found | _of_short_titles(groups)


def _of_short_titles(groups: Mapping[tuple[tuple[str, ...], bool], list[Branch]]) -> set[Branch]:
    """Sections whose titles are short, or too few to judge alone. By custom a plural names a kind of page instead."""
    by_outline: dict[tuple[str, ...], list[Branch]] = defaultdict(list)
    for (outline, _), group in groups.items():
        names = ((branch, branch.segment.lower()) for branch in _not_in_menus(group))
        by_outline[outline] += (b for b, name in names if name not in KINDS and not re.search("[^s]s$", name))
    found: set[Branch] = set()
    for outline, group in by_outline.items():
        titles = [tail[-1] for branch in group for tail in branch.tails if len(tail) == len(outline)]
        is_titled = 2 * sum(segment_kinds.word_count(title) > 1 for title in titles) > len(titles)
        if len(group) >= 5 and outline[-1] == "*" and is_titled and len(set(titles)) >= 0.9 * len(titles):
            found.update(group)
    return found


def _not_in_menus(branches: Sequence[Branch]) -> list[Branch]:
    return [branch for branch in branches if branch.segment.lower() not in MENU_ENTRIES]


def _headings(branches: Sequence[Branch], everyone: Sequence[Branch]) -> set[Branch]:
    """Words with many links beneath them. Queries count only if the siblings do not take the same ones."""
    takers = Counter(name for branch in everyone for name in branch.names())
    return {
        branch
        for branch in branches
        if branch.size >= _FRUITFUL
        and (branch.frequent or not segment_kinds.is_slug(branch.segment))
        and (len(branch.tails) >= _FRUITFUL or branch.frequent or any(takers[name] == 1 for name in branch.names()))
    }


def _items(branches: Sequence[Branch], after: After, *, at_top: bool, beside_data: bool) -> set[Branch]:
    """Segments with little beneath them."""
    rare = [b for b in branches if not b.frequent and not (at_top and b.segment in FUNCTIONS)]
    if not at_top:
        if after is After.WILDCARD:
            return set(rare) if len(rare) > 1 or beside_data or all(b.is_leaf for b in rare) else set()
        # The entries of a folder are of one kind, even when a menu lists them all.
        return set(branches) if len(branches) > 1 else {branch for branch in rare if branch.is_leaf}
    # At the top, plain words are the rule, and it takes a crowd to show that they are names.
    depths = Counter(len(branch.tails[0]) for branch in rare)
    items = {
        b
        for b in rare
        if segment_kinds.is_slug(b.segment) or depths[len(b.tails[0])] >= (_FRUITFUL if b.is_leaf else 5)
    }
    return items if any(branch.is_leaf for branch in items) else items | _departments(branches)


def _departments(branches: Sequence[Branch]) -> set[Branch]:
    """A long menu of words that no application has lists a shop's departments or a newspaper's sections."""
    found = {
        branch
        for branch in branches
        if branch.frequent and branch.is_leaf and not branch.names() and branch.segment.islower()
        if branch.segment not in MENU_ENTRIES and not any(word in branch.segment for word in ("login", "account"))
    }
    return found if len(found) >= _MANY else set()


def _absorbed(
    branches: Sequence[Branch], data: Sequence[Branch], shared: Mapping[Branch, set[str]], *, at_top: bool
) -> set[Branch]:
    """Featured items: often linked, but with no more beneath them than the other items have."""
    outlines = {_outline(tail, shared.get(branch, set())) for branch in data for tail in branch.tails}
    names = {name for branch in data for name in branch.names()}
    largest = max(len(branch.tails) for branch in data)
    endings = Counter(segment_kinds.numbered(branch.segment) for branch in data)
    found = set()
    for branch in branches:
        words = shared.get(branch, set())
        known = sum(_outline(tail, words) in outlines for tail in branch.tails) >= 0.8 * len(branch.tails)
        modest = len(branch.tails) <= 2 * largest and (
            branch.size < _FRUITFUL or branch.names() <= names or bool(words)
        )
        ending = segment_kinds.numbered(branch.segment)
        looks_like_data = segment_kinds.is_slug(branch.segment) or bool(ending and 2 * endings[ending] > len(data))
        if known and modest and (not at_top or looks_like_data or (words and len(data) >= _MANY)):
            found.add(branch)
    return found
