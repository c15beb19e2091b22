"""Choosing a selector for each call, from first to last, so that the scraper's code gives the right values."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, islice
from typing import Any

from datapro.pages.text import Element
from datapro.patching.candidates import Closeness, Selection, SelectionFinder, down_to_value, is_other_amount
from datapro.patching.columns import SiteColumn
from datapro.patching.expected import ColumnOutlook, NewUnit, RightValues, TableOutlook
from datapro.patching.gaps import advert_classes
from datapro.patching.judging import Given, Judge
from datapro.patching.mentions import Mentions
from datapro.patching.outline import CallSite
from datapro.patching.paging import is_telling, pager_targets
from datapro.patching.readings import SiteReading
from datapro.patching.replay import CallFails, ParsedPage, make_call, taken_by
from datapro.patching.spelling import Speller
from datapro.patching.trace import Ask
from datapro.records import cell_text
from datapro.sampling import spread
from datapro.wrappers.induction.selectors import NAMED, PLAIN

# These bound the time of a search that finds nothing. What is found is nearly always among the first few.
_MOST_TRIED, _MOST_BOXES, _MOST_PARTS, _MOST_PAIRS = 1500, 6, 200, 60
_PROBES = 60  # units in which holders of a value are looked for
_HEIGHT = 4  # an element that is read stands no further above the innermost that holds its value

Nodes = Mapping[NewUnit, list[Any]]  # what a call is made on, in each unit


@dataclass(frozen=True)
class Solution:
    asks: Mapping[CallSite, Ask] = field(default_factory=dict)  # the calls that change
    given: Mapping[SiteReading, Given] = field(default_factory=dict)  # the readings that are right with them

    def outdoes(self, other: "Solution") -> bool:
        return self.given.keys() > other.given.keys()


class SelectorSearch:
    """On the new pages of one kind. `freedom` says if a call may change, and if so, whether its method may."""

    def __init__(
        self,
        pages: Sequence[ParsedPage],
        outlooks: Mapping[SiteColumn, ColumnOutlook],
        rows: Mapping[CallSite, TableOutlook],
        freedom: Callable[[CallSite], tuple[bool, bool]],
        is_writable: Callable[[CallSite, Ask], bool],
    ) -> None:
        self._pages = pages
        self._outlooks = outlooks
        self._rows = rows
        self._freedom = freedom
        self._is_writable = is_writable
        self._columns = {reading: column for column in outlooks for reading in column.readings}
        self._mentions = Mentions()
        self._finders: dict[tuple[Element, ...], SelectionFinder] = {}

    def solve(self, roots: Iterable[CallSite]) -> Solution:
        solution, tops = Solution(), {(n, None): [page.top] for n, page in enumerate(self._pages)}
        for root in roots:
            solution = self._solve(root, tops, solution)  # type: ignore[arg-type]
        return solution

    def _solve(self, site: CallSite, nodes: Nodes, before: Solution) -> Solution:
        readings = [reading for reading in self._columns if site in reading.site.chain]
        if not readings:
            return before
        best = self._descend(site, site.ask, nodes, before)
        sought = [reading for reading in readings if self._outlook(reading).answers]
        if all(map(best.given.__contains__, sought)) and not self._has_lapsed(site, best):
            return best
        if not self._freedom(site)[0]:
            return best
        holds_rows = any(one in self._rows for one in site.below())
        is_last = not holds_rows and not any(self._freedom(one)[0] for one in islice(site.below(), 1, None))
        if not holds_rows and (found := self._as_last(site, readings, nodes, before, is_last=is_last)):
            return found
        for ask in islice(self._boxes(site, sought, nodes), _MOST_BOXES) if not is_last else ():
            other = self._descend(site, ask, nodes, replace(before, asks={**before.asks, site: ask}))
            best = other if other.outdoes(best) and not self._misleads(site, readings, nodes, other) else best
            if all(map(best.given.__contains__, sought)):
                break
        return best

    def _misleads(self, site: CallSite, readings: Sequence[SiteReading], nodes: Nodes, solution: Solution) -> bool:
        """Whether a field that has no later selector to mend would get values that are not proved."""
        unproved = (reading for reading in readings if reading not in solution.given and site not in self._rows)
        own = (r for r in unproved if not any(self._freedom(one)[0] for one in r.site.chain[len(site.chain) :]))
        return any(self._judge(reading, site, nodes, solution).gives_any(solution.asks) for reading in own)

    def _descend(self, site: CallSite, ask: Ask, nodes: Nodes, solution: Solution) -> Solution:
        """With this call as `ask` has it, and each later one at its best."""
        for reading in (reading for reading in self._columns if reading.site is site):
            if given := self._judge(reading, site, nodes, solution).as_it_is(solution.asks):
                solution = replace(solution, given={**solution.given, reading: given})
        try:
            inner = {child: self._nodes_for(child, ask, nodes) for child in site.children}
        except CallFails:
            return solution
        for child in site.children:
            solution = self._solve(child, inner[child], solution)
        return solution

    def _nodes_for(self, child: CallSite, ask: Ask, nodes: Nodes) -> Nodes:
        taken = {
            unit: [one for node in own for one in taken_by(child, make_call(ask, node))] for unit, own in nodes.items()
        }
        return self._as_rows(child.parent, taken) if child.parent and child.parent in self._rows else taken

    def _as_rows(self, site: CallSite, matches: Nodes) -> Nodes:
        """Each match as a unit, if they are the rows that repair found: as many, and each with most of its values."""
        outlook, rows = self._rows[site], dict[NewUnit, list[Any]]()
        if outlook.key is None:
            raise CallFails
        keys = outlook.expectations[outlook.key].guess
        sure = [one.guess for one in outlook.expectations.values() if any(answer.is_found for answer in one.answers)]

        def holds(elements: list[Element], unit: NewUnit) -> bool:
            held = [bool(self._mentions.innermost(elements, cells[unit][0])) for cells in sure if cells[unit]]
            return 2 * sum(held) > len(held) and all(self._mentions.innermost(elements, k) for k in keys[unit][:1])

        for (page, _), found in matches.items():
            count = 0
            for node in found:
                if (page, count) in keys and holds(self._pages[page].elements(node), (page, count)):
                    rows[page, count], count = [node], count + 1
                elif not outlook.had_strays:
                    raise CallFails
            if count != outlook.rows[page]:
                raise CallFails
        return rows

    def _has_lapsed(self, site: CallSite, solution: Solution) -> bool:
        """Whether a first choice now finds nothing, and leaves all to its fallback."""
        below = [(reading, given) for reading, given in solution.given.items() if site in reading.site.chain]
        return bool(below) and all(given.has_lapsed for _, given in below)

    # The last call that can change

    def _as_last(
        self, site: CallSite, readings: Sequence[SiteReading], nodes: Nodes, before: Solution, *, is_last: bool
    ) -> Solution | None:
        """A selector with which all the later calls give right values as they are."""
        lead = next((reading for reading in readings if self._outlook(reading).answers), None)
        judges = [self._judge(reading, site, nodes, before) for reading in readings]
        judges.sort(key=lambda judge: judge.reading is not lead)
        if lead is None or not all(judge.can_be_right for judge in judges):
            return None
        for answer in self._outlook(lead).answers:
            targets, attributes = self._targets(site, lead, answer, nodes)
            speller = self._speller(site)
            singles = self._spelled(site, speller, [[target] for target in targets], attributes)
            pairs = self._pairs(site, speller, singles, attributes, judges[0], answer) if is_last else ()
            for ask in (ask for asks in ((ask for ask, _ in singles[:_MOST_TRIED]), pairs) for ask in asks):
                asks, given = {**before.asks, site: ask}, dict[SiteReading, Given]()
                for judge in judges:
                    if (found := judge.anew(asks, answer if judge.reading is lead else None)) is None:
                        break
                    given |= {judge.reading: found} if found.answer else {}
                else:
                    return Solution(asks, {**before.given, **given})
        return None

    def _targets(
        self, site: CallSite, reading: SiteReading, answer: RightValues, nodes: Nodes
    ) -> tuple[list[Selection], dict[Element, list[str]]]:
        column, finder = self._columns[reading], self._finder(site, nodes)
        innermost: dict[object, list[Element]] = {}
        attributes: dict[Element, list[str]] = {}
        values = {unit: answer.cells[unit][0] for unit in spread([u for u in nodes if answer.cells.get(u)], _PROBES)}
        for unit, value in (values | {unit: cell_text(min(some)) for unit, some in answer.amounts.items()}).items():
            found = self._mentions.innermost(self._elements(unit, nodes), value)
            innermost[unit] = [element for element, _ in found]
            for element, name in found:
                attributes.setdefault(element, []).extend([name] if name else [])
        holders = {one for element in attributes for one in [element, *element.iterancestors()][:_HEIGHT]}
        name = column.fields[0] if column.fields else ""
        targets = finder.targets(holders, name=name, wants_one=site.never_matched_two)
        if column.is_next_page:
            own = [target for element in attributes for target in pager_targets(element)]
            return [*filter(is_telling, targets), *own], attributes
        ends = [t._replace(cost=t.cost + NAMED, css=f"{t.css}:last-child") for t in targets if ":" not in t.css]
        deeper = list(down_to_value(targets, attributes.keys())) if self._outlook(reading).is_amount else []
        weigh = Closeness(attributes.keys(), answer.elements)
        targets = [weigh(target) for target in (*targets, *finder.labelled(innermost, name), *ends, *deeper)]
        if self._outlook(reading).is_amount:
            targets = [
                one for one in targets if not (is_other_amount(one, name) and answer.elements.isdisjoint(one.elements))
            ]
        return targets, attributes

    def _spelled(
        self,
        site: CallSite,
        speller: Speller,
        choices: Iterable[Sequence[Selection]],
        attributes: Mapping[Element, list[str]],
    ) -> list[tuple[Ask, Sequence[Selection]]]:
        """The sturdiest first."""
        found: dict[Ask, tuple[float, int, Sequence[Selection]]] = {}
        for targets in choices:
            names = Counter(name for t in targets for element in t.elements for name in attributes.get(element, ()))
            for extra, ask in speller.spell(targets, [name for name, _ in names.most_common(3)]):
                entry = (sum(target.cost for target in targets) + extra, len(ask.arguments), targets)
                found[ask] = min(found.get(ask, entry), entry, key=lambda one: one[0])
        ranked = sorted(found, key=lambda ask: (*found[ask][:2], ask.arguments))
        return [(ask, found[ask][2]) for ask in ranked if self._is_writable(site, ask)]

    def _pairs(
        self,
        site: CallSite,
        speller: Speller,
        singles: Sequence[tuple[Ask, Sequence[Selection]]],
        attributes: Mapping[Element, list[str]],
        judge: Judge,
        answer: RightValues,
    ) -> Iterator[Ask]:
        """Two selectors in one, where each is right on some of the items, as on those on sale and on the others."""
        wanted = {unit for unit, cell in answer.cells.items() if cell} | answer.amounts.keys()
        parts: dict[tuple[frozenset[NewUnit], frozenset[NewUnit]], Selection] = {}
        for ask, (target,) in singles[:_MOST_PARTS]:
            right, wrong = judge.split({site: ask}, answer)
            if right and not target.is_label:
                parts.setdefault((right, wrong), target)
        whole = [(one, two) for one, two in combinations(parts, 2) if one[0] | two[0] >= wanted]
        whole.sort(key=lambda pair: bool(pair[0][1]) + bool(pair[1][1]))  # those that are never wrong first
        for one, two in whole[:_MOST_PAIRS]:
            yield from (ask for ask, _ in self._spelled(site, speller, [[parts[one], parts[two]]], attributes))

    # Calls that find rows, or a part of the page

    def _boxes(self, site: CallSite, readings: Sequence[SiteReading], nodes: Nodes) -> Iterator[Ask]:
        """Selectors whose matches hold the most values, each with other matches than those before it."""
        holders = [self._holders(reading, nodes) for reading in readings]
        every = set[Element]().union(*(held for by_unit in holders for held in by_unit.values()))

        def coverage(target: Selection) -> int:
            return sum(all(not held.isdisjoint(target.elements) for held in one.values() if held) for one in holders)

        targets = self._finder(site, nodes).targets(every, wants_one=site not in self._rows)
        if site in self._rows:  # whose units are not those of `nodes`
            targets = [
                target for target in targets if 2 * len(target.elements) > min(_PROBES, sum(self._rows[site].rows))
            ]
            scopes = (element for unit in nodes for element in self._elements(unit, nodes))
            adverts = sorted({name for scope in scopes for one in scope.iter("*") for name in advert_classes(one)})
            targets += [
                t._replace(cost=t.cost + NAMED, css=f"{t.css}:not(.{c})")
                for t in targets
                for c in (*adverts[:_MOST_BOXES], *self._rows[site].stray_classes[:_MOST_BOXES])
            ]
            lines = (one for one in targets if one.elements[0].tag == "tr" and ":not" not in one.css)
            targets += [one._replace(cost=one.cost + PLAIN, css=f"{one.css} + tr") for one in lines]  # below a heading
        covered = {target.css: coverage(target) for target in targets}
        pages = [one for one in targets if one.elements[0].tag in ("html", "body")]  # a last resort, as a bare tag is
        targets = [
            one._replace(cost=one.cost + 9 * (one in pages) + 0.3 * one.css.isalnum())
            for one in targets
            if covered[one.css]
        ]
        spelled = self._spelled(site, self._speller(site), [[target] for target in targets], {})
        seen = set()
        for ask, _ in sorted(spelled, key=lambda pair: -covered[pair[1][0].css])[:_MOST_PARTS]:
            try:
                inner = self._nodes_for(site.children[0], ask, nodes)
            except CallFails:
                continue
            matches = tuple(tuple(self._elements(unit, inner)) for unit in inner)
            is_whole = all(matches) or not site.always_matched
            if matches not in seen and is_whole and not any(map(_are_nested, matches)):
                seen.add(matches)
                yield ask

    def _holders(self, reading: SiteReading, nodes: Nodes) -> dict[NewUnit, set[Element]]:
        cells = max(self._outlook(reading).answers, key=lambda answer: answer.is_found).cells
        homes = {unit: unit if unit in nodes else (unit[0], None) for unit, cell in cells.items() if cell}
        return {
            unit: self._mentions.holders(self._elements(homes[unit], nodes), cells[unit][0])
            for unit in spread(list(homes), _PROBES)
        }

    # Helpers

    def _outlook(self, reading: SiteReading) -> ColumnOutlook:
        return self._outlooks[self._columns[reading]]

    def _judge(self, reading: SiteReading, site: CallSite, nodes: Nodes, solution: Solution) -> Judge:
        bases = [page.url or "" for page in self._pages]
        return Judge(reading, self._columns[reading], self._outlook(reading), site, nodes, bases, solution.given)

    def _elements(self, unit: NewUnit, nodes: Nodes) -> list[Element]:
        return [element for node in nodes.get(unit, ()) for element in self._pages[unit[0]].elements(node)]

    def _finder(self, site: CallSite, nodes: Nodes) -> SelectionFinder:
        scopes = tuple(element for unit in nodes for element in self._elements(unit, nodes))
        if scopes not in self._finders:
            self._finders[scopes] = SelectionFinder(scopes, is_nested=site.parent is not None)
        return self._finders[scopes]

    def _speller(self, site: CallSite) -> Speller:
        return Speller(site, self._pages[0].parsing.library, self._classes, may_swap=self._freedom(site)[1])

    @cached_property
    def _classes(self) -> set[str]:
        return {name for page in self._pages for one in page.root.iter("*") for name in one.get("class", "").split()}


def _are_nested(elements: Sequence[Element]) -> bool:
    return any(not set(elements).isdisjoint(element.iterancestors()) for element in elements[:20])
