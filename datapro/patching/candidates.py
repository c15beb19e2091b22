"""CSS selectors that reach given elements: those that induction would write, and those that go by a label."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import islice
from typing import NamedTuple

from datapro.pages.text import Element, squeeze
from datapro.sampling import spread
from datapro.wrappers.induction.page_index import Groups
from datapro.wrappers.induction.selectors import NAMED, PLAIN, steps_of, words_of

ITSELF = ":scope"

_MOST_SCOPES = 300
_LABEL_HEIGHT = 3  # a label stands beside the value, or beside one of its nearest ancestors
_LABEL_TAGS = frozenset({"th", "td", "dt", "label", "b", "strong", "h2", "h3", "h4", "h5", "h6", "summary"})
_WIDER = 1.5  # for each level above the value that holds more; a badge that comes tomorrow would be read with it
_DEEPER = 1.0  # for a step that is added to a selector, which therefore comes after those without
_OTHER_AMOUNT = words_of("tax vat save saving discount shipping delivery unit monthly")
_ELSEWHERE = 1.5  # what it costs to read a value in another place than repair does, or in the head
# Only such text goes from a page into a selector. It can end no string, in CSS, in XPath or in Python.
_LABEL = re.compile(r"[^\W\d_][\w .#/&()-]{1,38}")


class Selection(NamedTuple):
    """Elements to select, before it is said in which language and what to read of them."""

    cost: float
    css: str
    elements: Sequence[Element] = ()
    is_label: bool = False  # the value is the loose text after the element


class Closeness:
    """Adds to the cost of a selection that matches much more than the value, or another place than repair's."""

    def __init__(self, innermost: Set[Element], read: Set[Element]) -> None:
        self._heights: dict[Element, int] = {}
        for element in innermost:
            height = 0
            for outer in (element, *element.iterancestors()):
                height += outer is not element and (len(outer) > 1 or bool((outer.text or "").strip()))
                self._heights[outer] = min(height, self._heights.get(outer, height))
        shown = (element for element in read if not _is_in_head(element))
        self._near = {one for element in shown for one in (*element.iter(), *element.iterancestors())}

    def __call__(self, target: Selection) -> Selection:
        height = min(self._heights.get(element, 0) for element in target.elements)
        is_elsewhere = _is_in_head(target.elements[0]) or bool(self._near and self._near.isdisjoint(target.elements))
        return target._replace(cost=target.cost + _WIDER * height + _ELSEWHERE * is_elsewhere)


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
        inner = (one for one in found if one.css.startswith(f"{ITSELF} > ") and one.css.count(">") > 1)
        found += [one._replace(cost=one.cost - 0.1, css=one.css.partition(" > ")[2]) for one in list(inner)]  # shorter
        if own := [scope for scope in self._scopes if scope in holders and scope.getparent() is not None]:
            found.append(Selection(PLAIN, ITSELF, own))
        return found

    def labelled(self, innermost: Mapping[object, Sequence[Element]], name: str) -> list[Selection]:
        """By the words before a value, where several of the units have the same."""
        found: dict[tuple[str, bool], Selection] = {}
        units = Counter[tuple[str, bool]]()
        for elements in innermost.values():
            targets = {(one.css, one.is_label): one for element in elements for one in self._by_label(element)}
            found = targets | found
            units.update(targets.keys())
        shared = [target for key, target in found.items() if units[key] >= min(2, len(innermost))]
        return [one._replace(cost=one.cost - bool(words_of(name) & words_of(one.css))) for one in shared]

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
                if _LABEL.fullmatch(label) and (colon or (len(outer) > 1 and _as_label(outer[0]))):
                    for step in steps[:2]:
                        cost = NAMED + 0.8 + (step.css in ("div", "span", "ul")) * PLAIN + 0.5 * (not colon or not rest)
                        yield Selection(cost, f'{step.css}:contains("{label}{colon}"){path}', [start])
                path = f" {min(steps).css if min(steps).cost < PLAIN else steps[0].css}{path}"
        for child in element.iterchildren("*"):
            if (child.tail or "").strip() and (labelling := _as_label(child)):
                yield Selection(NAMED + 0.6, labelling, [element], is_label=True)


def down_to_value(targets: Iterable[Selection], innermost: Set[Element]) -> Iterator[Selection]:
    """Each with one more step, to a bare tag that holds the value. Induction has no need of that step."""
    for target in targets:
        inner = [one for element in target.elements for one in element.iterdescendants() if one in innermost]
        tags = {str(one.tag) for one in inner}
        if len(tags) == 1 and (tag := tags.pop()).isalnum() and not any(one.get("class") for one in inner):
            yield Selection(target.cost + _DEEPER, f"{target.css} {tag}", inner)


def is_other_amount(target: Selection, field: str) -> bool:
    """Whether it is called a tax, a saving or the like, and so equals the field only for now."""
    names = " ".join([target.elements[0].get("class", ""), *re.findall(r'"([^"]*)"', target.css)])
    return bool(words_of(names) & _OTHER_AMOUNT - words_of(field))


def _is_in_head(element: Element) -> bool:
    return any(True for _ in element.iterancestors("head"))


def _as_label(element: Element) -> str | None:
    """Its selector, if it is a label and not the value of another field that happens to be the same everywhere."""
    text, steps = squeeze("".join(element.itertext())), steps_of(element)
    has_colon = text.endswith(":") or (element.tail or "").lstrip().startswith(":")
    is_marked = has_colon or element.tag in _LABEL_TAGS or re.search("label|key|name|term", element.get("class", ""))
    label = text.rstrip(": ")
    return f'{steps[0].css}:contains("{label}")' if steps and is_marked and _LABEL.fullmatch(label) else None
