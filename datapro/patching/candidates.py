"""CSS selectors that reach given elements: those that induction would write, and those that go by a label."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import islice
from typing import NamedTuple

from datapro.pages.text import Element, squeeze
from datapro.sampling import spread
from datapro.wrappers.induction.page_index import Groups
from datapro.wrappers.induction.selectors import NAMED, PLAIN, steps_of, words_of

ITSELF = ":scope"

_MOST_SCOPES = 300
_LABEL_HEIGHT = 3  # a label stands beside the value, or beside one of its nearest ancestors
# Only such text goes from a page into a selector. It can end no string, in CSS, in XPath or in Python.
_LABEL = re.compile(r"[^\W\d_][\w .#/&()-]{1,38}")


class Selection(NamedTuple):
    """Elements to select, before it is said in which language and what to read of them."""

    cost: float
    css: str
    elements: Sequence[Element] = ()
    is_label: bool = False  # the value is the loose text after the element


class SelectionFinder:
    """The selectors within some scopes: pages, or what an earlier call matched."""

    def __init__(self, scopes: Sequence[Element], *, is_nested: bool) -> None:
        self._scopes = set(scopes)
        groups = Groups(spread(scopes, _MOST_SCOPES), in_rows=is_nested)
        self._groups = [
            ([groups.elements[n] for n in members], len({groups.scope_of[n] for n in members}), selectors)
            for members, selectors in groups.distinct()
        ]

    def targets(self, holders: Set[Element], *, name: str = "", wants_one: bool) -> list[Selection]:
        """Those that match any of the holders. A selector that has the field's name in it comes sooner."""
        found, words = [], words_of(name)
        for elements, scopes, selectors in self._groups:
            if held := [element for element in elements if element in holders]:
                spare = len(elements) / scopes if wants_one else 1  # what matches twice may take the wrong one later
                extra = 0.0 if spare <= 1 else 0.7 if spare <= 2 else 1.5
                found += [
                    Selection(cost + extra - bool(words & words_of(by)), css, held) for cost, css, by, _ in selectors
                ]
        if own := [scope for scope in self._scopes if scope in holders and scope.getparent() is not None]:
            found.append(Selection(PLAIN, ITSELF, own))
        return found

    def labelled(self, innermost: Mapping[object, Sequence[Element]]) -> list[Selection]:
        """By the words before a value, where several of the units have the same."""
        found: dict[tuple[str, bool], Selection] = {}
        units = Counter[tuple[str, bool]]()
        for elements in innermost.values():
            targets = {(one.css, one.is_label): one for element in elements for one in self._by_label(element)}
            found = targets | found
            units.update(targets.keys())
        return [target for key, target in found.items() if units[key] >= min(2, len(innermost))]

    def _by_label(self, element: Element) -> Iterator[Selection]:
        for start in islice([element, *element.iterancestors()], 2):
            path = ""
            for outer in islice([start, *start.iterancestors()], _LABEL_HEIGHT):
                if outer in self._scopes or not (steps := steps_of(outer)):
                    break
                before = next(outer.itersiblings("*", preceding=True), None)
                if before is not None and (labelling := _as_label(before)):
                    yield Selection(NAMED + 0.6 + 0.2 * bool(path), f"{labelling} + {steps[0].css}{path}", [start])
                first = next(filter(str.strip, outer.itertext()), "")
                label, colon, rest = squeeze(first).partition(":")
                if _LABEL.fullmatch(label) and (colon or len(outer) > 1):
                    for step in steps[:2]:
                        cost = NAMED + 0.8 + (step.css in ("div", "span", "ul")) * PLAIN + 0.5 * (not colon or not rest)
                        yield Selection(cost, f'{step.css}:contains("{label}{colon}"){path}', [start])
                path = f" {min(steps).css if min(steps).cost < PLAIN else steps[0].css}{path}"
        for child in element.iterchildren("*"):
            if (child.tail or "").strip() and (labelling := _as_label(child)):
                yield Selection(NAMED + 0.6, labelling, [element], is_label=True)


def _as_label(element: Element) -> str | None:
    label, steps = squeeze("".join(element.itertext())).rstrip(": "), steps_of(element)
    return f'{steps[0].css}:contains("{label}")' if steps and _LABEL.fullmatch(label) else None
