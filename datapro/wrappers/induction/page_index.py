"""A page's elements, grouped under every short selector that matches them.

Induction and repair choose among these groups, so whatever they choose already has a selector that a person could
have written.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

from datapro.pages.page import Page
from datapro.pages.text import BLOCKS, MAX_TEXT, UNREAD, Element, squash
from datapro.wrappers.induction.selectors import NAMED, PLAIN, POSITION, Step, spare_steps, steps_of

_MAX_POSITION = 15  # nobody writes :nth-of-type(40)
_MAX_ANCHORS = 12  # named ancestors tried in front of a step, the nearest ones
_MAX_LINES = 6  # lines of one element that are tried as values of their own
_FEWEST_SCOPES = 3  # of two, one may be of another design
_MAX_PATH = 5  # steps in a path from the row
_VALUE_ATTRIBUTES = frozenset(
    {"href", "src", "srcset", "content", "datetime", "title", "alt", "value", "poster", "onclick", "aria-label"}
)
_UNSEEN = UNREAD - {"noscript"} | {"select"}
_DATA_ATTRIBUTE = re.compile(r"data-[a-z0-9_-]{1,40}\Z")

RuleKeys: TypeAlias = tuple[tuple[str, object], ...]
TEXT: RuleKeys = ()
OWN_TEXT: RuleKeys = (("omit", "*"),)
LINES: RuleKeys = (("lines", True),)

_ID = re.compile(r"#|\w+\[id\*=")
_NOTHING = Step(0.0, "", "")
_SCOPE = Step(0.5, ":scope > ", "")


class Selector(NamedTuple):
    """A whole selector, and the name that it relies on."""

    cost: float
    css: str
    name: str
    skips_struck: bool = False


class PageIndex:
    """The text of every element of one page, computed once from the leaves up."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self._marked: dict[Element, str | None] = {}
        self._texts: dict[Element, str] = {}
        self._squashed: dict[Element, str] = {}
        self._values: dict[Element, dict[RuleKeys, str]] = {}
        for element in reversed(list(page.root.iter())):
            self._marked[element] = self._mark(element)

    @classmethod
    def of(cls, page: Page) -> "PageIndex":
        if cls not in page.memo:
            page.memo[cls] = cls(page)
        page_index: PageIndex = page.memo[cls]
        return page_index

    def text(self, element: Element) -> str:
        """As `text_of`, but empty for an element too long to be a value."""
        text = self._texts.get(element)
        if text is None:
            text = self._texts[element] = " ".join((self._marked[element] or "").replace("\0", " ").split())
        return text

    def is_too_long(self, element: Element) -> bool:
        return self._marked[element] is None

    def squashed(self, element: Element) -> str:
        text = self._squashed.get(element)
        if text is None:
            text = self._squashed[element] = squash(self.text(element))
        return text

    @cached_property
    def parts(self) -> list[tuple[Element, str]]:
        """The outermost elements that are short enough to be read, each with its squashed text."""
        found, stack = [], [self.page.root]
        while stack:
            if self.is_too_long(element := stack.pop()):
                stack.extend(element)
            else:
                found.append((element, self.squashed(element)))
        return found

    @cached_property
    def attributes(self) -> list[tuple[Element, str]]:
        """Where each element points, and its title, which is whole where a list cuts the text."""
        found = ((element, element.get(name)) for element in self._marked for name in ("href", "src", "title"))
        return [(element, squash(text)) for element, text in found if text]

    @cached_property
    def titled(self) -> set[Element]:
        """The elements that hold the page's own heading. Whatever they are called, they are no box or card."""
        return {holder for title in self.page.root.iter("h1") for holder in title.iterancestors()}

    def lines(self, element: Element) -> list[str]:
        return [line for part in (self._marked[element] or "").split("\0") if (line := " ".join(part.split()))]

    def values_of(self, element: Element) -> dict[RuleKeys, str]:
        """An element's text, own text, lines and attributes, each under the rule keys that read it."""
        found = self._values.get(element)
        if found is not None:
            return found
        found = self._values[element] = {}
        if text := self.text(element):
            found[TEXT] = text
            if len(element):
                parts = [(" " if child.tag in BLOCKS else "") + (child.tail or "") for child in element]
                own = " ".join(((element.text or "") + "".join(parts)).split())
                if len(own) > 1 or own.isalnum():
                    found[OWN_TEXT] = own
                if own or element.find("br") is not None:
                    lines = self.lines(element)
                    for index, line in enumerate(lines[:_MAX_LINES] if len(lines) > 1 else ()):
                        found[(*LINES, ("index", index))] = line
        for name, value in element.items():
            wanted = (name in _VALUE_ATTRIBUTES or _DATA_ATTRIBUTE.match(name)) and len(value) < 2000
            if wanted and (value := " ".join(value.split())) and value[0] not in "{[":
                found[(("attr", name),)] = value
        return found

    def _mark(self, element: Element) -> str | None:
        if not len(element):
            return "" if element.tag in UNREAD else element.text or ""
        if element.tag in UNREAD:
            return ""
        parts = [element.text or ""]
        for child in element:
            inner = self._marked[child]
            if inner is None:
                return None
            parts.append(f"\0{inner}\0" if child.tag in BLOCKS else inner)
            parts.append(child.tail or "")
        marked = "".join(parts)
        if len(marked) > MAX_TEXT:
            marked = " ".join(marked.split())
        return marked if len(marked) <= MAX_TEXT else None


class Groups:
    """The elements that each selector matches within some scopes: whole pages, or rows."""

    def __init__(self, scopes: Sequence[Element], *, in_rows: bool) -> None:
        self.elements: list[Element] = []
        self.scope_of: list[int] = []
        self._matches: defaultdict[Step, defaultdict[Step, list[int]]] = defaultdict(lambda: defaultdict(list))
        self._far: list[tuple[Step, ...]] = []  # each element's named ancestors beyond the nearest ones
        self._in_rows = in_rows
        self._leads: dict[tuple[Step, str, float], Step] = {}
        classed = (element for scope in scopes for element in scope.iter() if element.get("class"))
        self._named = {step for element in classed for step in steps_of(element) if step.cost < PLAIN}
        for number, scope in enumerate(scopes):
            self._walk(scope)
            self.scope_of += [number] * (len(self.elements) - len(self.scope_of))

    def distinct(self) -> list[tuple[tuple[int, ...], list[Selector]]]:
        """Each different set of matches, with the sturdiest of the selectors that give it."""
        found: defaultdict[tuple[int, ...], list[tuple[float, Step, Step]]] = defaultdict(list)
        own_ids = self._ids_of_one_item()
        for step, by_lead in self._matches.items():
            everywhere = by_lead.pop(_NOTHING, [])
            self._add_far_matches(everywhere, by_lead)
            if everywhere:
                # A bare tag matches whatever else of that tag the next page has.
                found[tuple(everywhere)].append((step.cost + (step.cost >= PLAIN), step, _NOTHING))
            # A lead is the part of a selector before its last step. One that narrows nothing only adds length.
            useless = len(everywhere) if step.cost <= NAMED else 0
            for lead, members in by_lead.items():
                if len(members) != useless and lead.css.partition(" ")[0] not in own_ids:
                    found[tuple(members)].append((0.5 + 0.6 * (lead.cost + step.cost), step, lead))
        return [
            (members, [Selector(c, lead.css + step.css, step.name or lead.name) for c, step, lead in sorted(all_)[:4]])
            for members, all_ in found.items()
        ]

    def _add_far_matches(self, members: list[int], by_lead: dict[Step, list[int]]) -> None:
        """A selector that was made for a near element matches the deeper ones too."""
        by_far = defaultdict(list)
        for member in members:
            if self._far[member]:
                by_far[self._far[member]].append(member)
        for far, deep in by_far.items():
            for lead in by_lead.keys() & far:
                by_lead[lead] = sorted({*by_lead[lead], *deep})

    def _ids_of_one_item(self) -> set[str]:
        """Those that only one of several scopes has, such as a product's name on its page's body."""
        if not self.scope_of or self.scope_of[-1] + 1 < _FEWEST_SCOPES:
            return set()
        ids = {step.css: by_lead.get(_NOTHING, ()) for step, by_lead in self._matches.items() if _ID.match(step.css)}
        return {css for css, members in ids.items() if len(members) == 1}

    def _lead(self, step: Step, joint: str, cost: float = 0.0) -> Step:
        lead = self._leads.get((step, joint, cost))
        if lead is None:
            lead = self._leads[step, joint, cost] = Step(step.cost + cost, step.css + joint, step.name)
        return lead

    def _walk(self, scope: Element) -> None:
        lead, matches, elements = self._lead, self._matches, self.elements
        # Each entry: an element, its :nth-of-type position, the leads that match above it, and its depth.
        stack: list[tuple[Element, int, tuple[Step, ...], list[Step], tuple[Step, ...], int]] = [
            (scope, 0, (), [], (), 0)
        ]
        while stack:
            element, position, above, parents, near, depth = stack.pop()
            anchors = above[-_MAX_ANCHORS:]
            self._far.append(above[:-_MAX_ANCHORS])
            steps = (*steps_of(element), *filter(self._named.__contains__, spare_steps(element)))
            number = len(elements)
            elements.append(element)
            placed = None
            if steps and 0 < position <= _MAX_POSITION:
                placed = Step(POSITION, f"{steps[0].css}:nth-of-type({position})", "")
                by_lead = matches[placed]
                for front in parents:
                    by_lead[front].append(number)
            for step in steps:
                by_lead = matches[step]
                by_lead[_NOTHING].append(number)
                for front in anchors:
                    by_lead[front].append(number)
                for front in parents:
                    by_lead[front].append(number)
                if not step.name:
                    for front in near:
                        by_lead[front].append(number)
            if not len(element) or element.tag in _UNSEEN:
                continue
            inner: tuple[Step, ...] = ()
            if self._in_rows and not depth:
                direct = [_SCOPE]
            else:
                direct = [lead(step, " > ") for step in steps]
                named = [front for step in steps if step.cost < PLAIN and (front := lead(step, " ")) not in anchors]
                if self._in_rows and placed and depth == 1:
                    named.append(lead(_SCOPE, placed.css + " ", POSITION))
                if named:
                    above = (*(front for front in above if front not in named), *named)
                if steps:
                    outer = [front for front in parents if front.name or front.css.startswith(":")]
                    inner = tuple(lead(front, steps[0].css + " > ", 1.0) for front in outer)
                    if placed:
                        inner += tuple(lead(front, placed.css + " > ", POSITION) for front in outer)
                    # One more level, so that `#results > tbody > tr > td:nth-of-type(2)` can be built.
                    if depth < _MAX_PATH if self._in_rows else element.tag in ("tr", "tbody", "table", "ul"):
                        direct += inner
                        inner = ()
            direct = list(dict.fromkeys(direct))[:12]
            counts: dict[object, int] = {}
            children = []
            for child in element:
                counts[child.tag] = count = counts.get(child.tag, 0) + 1
                children.append((child, count, above, direct, inner, depth + 1))
            stack.extend(reversed(children))
