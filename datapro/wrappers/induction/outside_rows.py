"""Locations outside a list's rows: the heading above each row, and the elements between it and the next."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import groupby, islice, pairwise

from datapro.pages.text import Element
from datapro.sampling import spread
from datapro.wrappers.extract import end_of_run
from datapro.wrappers.induction.locations import ElementLocations, Location, Locator, Unit, element_names
from datapro.wrappers.induction.page_index import LINES, OWN_TEXT, TEXT, RuleKeys, Selector
from datapro.wrappers.induction.selectors import NAMED, PLAIN

_VALUE_KEYS: tuple[RuleKeys, ...] = (TEXT, OWN_TEXT, *((("attr", name),) for name in ("href", "src", "datetime")))
_LINES: tuple[RuleKeys, ...] = tuple((*LINES, ("index", index)) for index in range(4))
_NO_VALUES = frozenset({"html", "head", "body", "meta", "link", "script", "style", "option", "br", "input"})
_LABEL = re.compile(r"([^\W\d]+(?: [^\W\d]+){0,3}) ?: ?(?!/)(\S.*)")
_MAX_HEADING = 200  # characters
_LOOKED_AT = 4  # matches on one side of a row, since a transform may reject the nearest
_MAX_LIST = 400
_LAGGING = 0.7  # a "heading" that lies in the previous row for more than this share of the rows is that row's data


class Beside:
    """The locations above and below a sample of rows. Elements are known by their number in `whole`."""

    def __init__(self, whole: ElementLocations, rows: Sequence[Unit], sample: Sequence[Unit]) -> None:
        self._whole = whole
        self._rows = [unit for unit in rows if unit.node in whole.numbers]
        self._sample = sample
        self._locations: dict[tuple[int, RuleKeys, bool], list[Location]] = {}

    def locations(self, wanted: Callable[[str], bool], *, many: bool) -> Iterator[Location]:
        """The locations with a sample text that `wanted` accepts."""
        verdicts: dict[str, bool] = {}

        def accepts(text: str) -> bool:
            if text not in verdicts:
                verdicts[text] = wanted(text) or (": " in text[:40] and wanted(text.partition(": ")[2]))
            return verdicts[text]

        for group, keys, texts in self._outside:
            if not (many and keys in _LINES) and any(map(accepts, texts)):
                if (group, keys, many) not in self._locations:
                    self._locations[group, keys, many] = list(self._read(group, keys, many=many))
                yield from self._locations[group, keys, many]

    @cached_property
    def _all_spans(self) -> dict[Element, tuple[int, int, int]]:
        """For each row: where its page starts, where it starts, and where the next row does."""
        numbers, scope_of = self._whole.numbers, self._whole.groups.scope_of
        spans = {}
        for scope, units in groupby(self._rows, key=lambda unit: scope_of[numbers[unit.node]]):
            nodes = [unit.node for unit in units]
            top, end = bisect_left(scope_of, scope), min(end_of_run(nodes, numbers), bisect_left(scope_of, scope + 1))
            for node, (start, stop) in zip(nodes, pairwise([*map(numbers.__getitem__, nodes), end]), strict=True):
                spans[node] = (top, start, stop)
        return spans

    @cached_property
    def _spans(self) -> list[tuple[int, int, int]]:
        return [self._all_spans.get(unit.node, (0, 0, 0)) for unit in self._sample]

    @cached_property
    def _groups(self) -> list[tuple[tuple[int, ...], list[Selector]]]:
        """The page's groups, and `p + p` for the second of several same-tag siblings that follow each row."""
        groups, elements = list(self._whole.distinct), self._whole.groups.elements
        for members, selectors in self._whole.distinct:
            tag, best = str(elements[members[0]].tag), selectors[0]
            is_plain = best.css.rpartition(" ")[2] == tag and tag in ("p", "div", "dd", "span")
            for _ in range(3 if is_plain and 1.5 <= len(members) / max(1, len(self._rows)) <= 5 else 0):
                held = {elements[n] for n in members}
                members = tuple(n for n in members if elements[n].getprevious() in held)
                if 2 * len(members) <= len(self._rows):
                    break
                best = Selector(best.cost + 0.5, f"{best.css} + {tag}", "")
                groups.append((members, [best]))
        return groups

    @cached_property
    def _outside(self) -> list[tuple[int, RuleKeys, list[str]]]:
        """The groups that lie mostly outside the rows and start before they end, with rule keys and sample texts."""
        elements, values = self._whole.groups.elements, self._whole.values
        inside = {element for unit in self._rows for element in unit.node.iter()}
        end = max((stop for _, _, stop in self._spans), default=0)
        found = []
        for group, (members, _) in enumerate(self._groups):
            if members[0] >= end or elements[members[0]].tag in _NO_VALUES:
                continue
            if all(elements[member] in inside for member in members[:8]):
                continue
            some = [values[member] for member in spread(members, 4)]
            # Lines are worth reading where each row has its own.
            for keys in _VALUE_KEYS + _LINES * (2 * len(members) > len(self._rows)):
                if texts := [read[keys] for read in some if keys in read]:
                    found.append((group, keys, texts))
        return found

    def _lags(self, above: list[list[int]], members: Sequence[int]) -> bool:
        """Whether the element above each row belongs to the previous row, and so is not a heading."""
        numbers, elements = self._whole.numbers, self._whole.groups.elements
        lagging, own = [], []
        for found, (top, start, _) in zip(above, self._spans, strict=True):
            order = bisect_left(self._starts, start)
            if found and order and (before := self._starts[order - 1]) >= top:
                holders = (numbers.get(outer) for outer in elements[found[0]].iterancestors())
                lagging.append(found[0] == before or before in holders)
                own.append(found[0] > before)
        if sum(lagging) > _LAGGING * len(lagging):
            return True
        # It also does if there is one after every row, including the last.
        _, start, stop = self._all_spans[self._rows[-1].node]
        if len(own) > 1 and all(own) and bisect_left(members, start) < bisect_left(members, stop):
            return True
        # Or if some row has none, and no two of the others share one.
        firsts = [found[0] for found in above if found]
        return len(self._rows) == len(above) > 4 and len(set(firsts)) == len(firsts) < len(above)

    @cached_property
    def _starts(self) -> list[int]:
        return sorted(self._whole.numbers[unit.node] for unit in self._rows)

    def _read(self, group: int, keys: RuleKeys, *, many: bool) -> Iterator[Location]:
        (members, selectors), values = self._groups[group], self._whole.values

        def nearest(indexes: range, limit: int) -> list[int]:
            return list(islice((members[n] for n in indexes[: 10 * limit] if keys in values[members[n]]), limit))

        above, below = [], []
        for top, start, stop in self._spans:
            first = bisect_left(members, start)
            above.append(nearest(range(first - 1, bisect_left(members, top) - 1, -1), _LOOKED_AT))
            below.append(nearest(range(first, bisect_left(members, stop)), _MAX_LIST if many else _LOOKED_AT))
        for where, cells in (("above", above), ("below", below)):
            firsts = [found[0] for found in cells if found]
            if 2 * len(firsts) <= len(cells):
                continue
            if where == "above" and (
                many or keys in _LINES or len(values[firsts[0]][keys]) > _MAX_HEADING or self._lags(cells, members)
            ):
                continue
            locators = [
                Locator(one.cost + PLAIN - 1, (("where", where), ("css", one.css), *keys), one.name)
                for one in selectors[:3]
            ]
            texts = [[values[member][keys] for member in found] for found in cells]
            source = "text" if keys in (TEXT, OWN_TEXT, *_LINES) else "attribute"
            element = self._whole.groups.elements[firsts[0]]
            matches = len(members) / len(self._rows)
            yield Location(source, locators, texts, element_names(element), element, matches=matches, positions=cells)
            if where == "below" and keys in (TEXT, *_LINES) and not many:
                yield from _labelled(selectors[0], texts, element, by_line=bool(keys))


def _labelled(selector: Selector, cells: list[list[str]], element: Element, *, by_line: bool) -> Iterator[Location]:
    """What follows the label with which most rows' texts begin."""
    labels = Counter(found[1] for texts in cells if texts and (found := _LABEL.match(texts[0])))
    for label, count in labels.most_common(1):
        values = [
            [found[2] for text in texts if (found := _LABEL.match(text)) and found[1] == label] for texts in cells
        ]
        if 2 * count > len(cells):
            keys = (("where", "below"), ("css", selector.css), *LINES * by_line, ("regex", f"^{label} ?: ?(.+)"))
            yield Location("label", [Locator(NAMED + 0.3 * selector.cost, keys, label)], values, (label,), element)
