"""Locations: the ways in which a rule could read a value from some pages or rows, each with what it would read."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from datapro.pages.labels import after_label
from datapro.pages.lookups import grid_of
from datapro.pages.page import Page
from datapro.pages.tables import label_key
from datapro.pages.text import BLOCKS, UNREAD, Element, squeeze, text_of
from datapro.sampling import mean
from datapro.wrappers.induction.page_index import LINES, OWN_TEXT, TEXT, Groups, PageIndex, RuleKeys, Selector
from datapro.wrappers.induction.selectors import DECLARED, NAMED, PLAIN, STYLED, steps_of, words_of
from datapro.wrappers.induction.struck import Struck, StruckAmounts
from datapro.wrappers.rules import compile_css

_LABEL_TAGS = frozenset({"th", "dt", "label", "h2", "h3", "h4", "h5", "h6", "caption", "summary"})
_MAX_LABEL = 40  # characters
_MAX_LIST = 400  # values in one cell; beyond this a group is boilerplate, such as a menu
_MOST_PRICES = 3  # matches of a selector for a price in one unit: the old, the new and one more
_MAX_LOCATORS = 6  # kept for one location
_LISTED = frozenset({TEXT, OWN_TEXT, *((("attr", name),) for name in ("content", "href", "src", "data-src", "title"))})
_TAIL = "following-sibling::node()[1][self::text()]"


class Locator(NamedTuple):
    """One way to reach a location: the keys of a rule, how brittle they are, and the name that they rely on."""

    cost: float
    keys: RuleKeys
    name: str = ""


class Unit(NamedTuple):
    """What one record comes from: a whole page, or a row of it."""

    page: Page
    node: Any


class Glance(NamedTuple):
    """Enough of a location to tell whether it is worth a closer look."""

    texts: list[str]
    filled: float
    items: float  # the mean number of texts in the units that have any
    names: tuple[str, ...]
    parent_names: tuple[str, ...]


@dataclass(slots=True, eq=False)
class Location:
    """The texts that one selector, label, column or JSON path gives in each unit."""

    source: str  # "text", "attribute", "meta", "label", "ld" or "json"
    locators: list[Locator]  # the sturdiest first
    cells: list[list[str]]  # for each unit, its texts here
    names: tuple[str, ...]  # what the page calls this location: classes, keys, a label, a header
    element: Element | None = None  # the first one that is read
    outer_names: tuple[str, ...] = ()  # the keys above a JSON value
    matches: float = 1.0  # values in each unit, of which a rule for one value takes the first
    positions: list[list[int]] | None = None  # of each text in the page, for locations beside the rows
    elements: Sequence[Element] = ()  # all that are read
    struck: Struck = Struck()  # noqa: RUF009
    transformed: dict[tuple[RuleKeys, bool], list[list[Any]]] = field(default_factory=dict)  # shared by the fields
    _glance: "Glance | None" = None

    @property
    def glance(self) -> "Glance":
        if self._glance is None:
            full = [texts for texts in self.cells if texts]
            some = [texts[0] for texts in full] if len(full) > 1 else full[0] if full else []
            tag = () if self.element is None else (str(self.element.tag),)
            parent = None if self.element is None or self.names else self.element.getparent()
            self._glance = Glance(
                some if len(some) < 4 else [some[0], some[len(some) // 2], some[-1]],
                len(full) / len(self.cells),
                sum(map(len, full)) / max(1, len(full)),
                (*self.names, *tag, self.locators[0].name),
                () if parent is None else element_names(parent),
            )
        return self._glance

    @property
    def keys(self) -> dict[str, Any]:
        return dict(self.locators[0].keys)

    def locator_for(self, name: str) -> Locator:
        """The sturdiest locator, counting one that uses the field's own name as sturdier."""
        wanted = words_of(name)
        return min(self.locators, key=lambda locator: locator.cost - bool(wanted & words_of(locator.name)))


class ElementLocations:
    """The locations that selectors reach in some units."""

    def __init__(self, units: Sequence[Unit], *, in_rows: bool) -> None:
        self._units = units
        self._in_rows = in_rows
        self._indexes = [PageIndex.of(unit.page) for unit in units]
        self.groups = Groups([unit.node for unit in units], in_rows=in_rows)
        self.distinct = self.groups.distinct()
        pairs = zip(self.groups.elements, self.groups.scope_of, strict=True)
        self.values = [self._indexes[scope].values_of(element) for element, scope in pairs]

    @cached_property
    def numbers(self) -> dict[Element, int]:
        """Each element's number in document order, counted through all the units."""
        return {element: n for n, element in enumerate(self.groups.elements)}

    @cached_property
    def _struck(self) -> StruckAmounts:
        return StruckAmounts(self.groups.elements, self.groups.scope_of, lambda n: self.values[n].get(TEXT, ""))

    def _less_struck(self) -> Iterator[tuple[tuple[int, ...], list[Selector]]]:
        """Where a selector matches the price before a sale as well as the price, one that leaves the former out."""
        elements = self.groups.elements
        for members, selectors in self.distinct if self._struck else ():
            if len(members) > _MOST_PRICES * len(self._units):
                continue
            marks = self._struck.marks_of(elements[member] for member in members)
            left = tuple(member for member in members if not self._struck.marks_of([elements[member]]))
            if marks and left and not any(step.css in marks for n in left for step in steps_of(elements[n])):
                unless = "".join(f":not({mark})" for mark in marks)
                yield (
                    left,
                    [Selector(cost + 0.5, css + unless, name, True) for cost, css, name, _ in selectors],
                )

    def singles(self) -> Iterator[Location]:
        """Locations for one value: the text, a line or an attribute of the first match in each unit."""
        scope_of, values = self.groups.scope_of, self.values
        found: defaultdict[tuple[RuleKeys, tuple[int, ...]], list[tuple[list[Selector], float]]] = defaultdict(list)
        for members, selectors in (*self.distinct, *self._less_struck()):
            if len(members) == 1:
                for keys in values[members[0]]:
                    found[keys, members].append((selectors, 1.0))
                continue
            if len(members) > _MAX_LIST * len(self._units):
                continue
            firsts: defaultdict[RuleKeys, dict[int, int]] = defaultdict(dict)
            for member in members if len(self._units) > 1 else members[:4]:
                for keys in values[member]:
                    firsts[keys].setdefault(scope_of[member], member)
            for keys, chosen in firsts.items():
                # Lines are counted through all the matches, so only the first match's are known here.
                if len(keys) < 2 or members[0] in chosen.values():
                    found[keys, tuple(chosen.values())].append((selectors, len(members) / len(chosen)))
        for (keys, members), options in found.items():
            cells: list[list[str]] = [[] for _ in self._units]
            for member in members:
                cells[scope_of[member]].append(values[member][keys])
            yield (location := self._location(keys, members, cells, options))
            if keys == TEXT and location.struck.share and (omit := self._struck.omitted(location.elements)):
                select, cells = compile_css(omit), [[] for _ in self._units]
                for member, element in zip(members, location.elements, strict=True):
                    cells[scope_of[member]] += filter(None, [text_of(element, set(select(element)))])
                if any(cells):
                    yield self._location((("omit", omit),), members, cells, options)

    def lists(self) -> Iterator[Location]:
        """Locations for a list of values: every match, or every line of the matches."""
        scope_of, values, elements = self.groups.scope_of, self.values, self.groups.elements
        for members, selectors in self.distinct:
            if len(members) > _MAX_LIST * len(self._units):
                continue
            kinds = {keys: None for member in members[:3] for keys in values[member] if keys in _LISTED}
            for keys in kinds:
                cells: list[list[str]] = [[] for _ in self._units]
                for member in members:
                    if text := values[member].get(keys):
                        cells[scope_of[member]].append(text)
                yield self._location(keys, members, cells, [(selectors, 1.0)])
            if TEXT in kinds and len(members) <= 8 * len(self._units) and len(elements[members[0]]):
                cells = [[] for _ in self._units]
                for member in members:
                    cells[scope_of[member]] += self._indexes[scope_of[member]].lines(elements[member])
                if len(members) < sum(map(len, cells)) <= _MAX_LIST * len(self._units):
                    yield self._location(LINES, members, cells, [(selectors, 1.0)])

    def _location(
        self,
        keys: RuleKeys,
        members: tuple[int, ...],
        cells: list[list[str]],
        options: list[tuple[list[Selector], float]],
    ) -> Location:
        element = self.groups.elements[members[0]]
        extra = 0.0 if not keys else 0.5 if keys[0][0] in ("omit", "attr") else 1.0
        ranked = sorted(
            (selector.cost + extra + (0.0 if count <= 1 else 0.7 if count <= 2 else 1.5), count, selector)
            for selectors, count in options
            for selector in selectors
        )[:_MAX_LOCATORS]
        locators = [Locator(cost, (("css", selector.css), *keys), selector.name) for cost, _, selector in ranked]
        if self._in_rows and all(self.groups.elements[m] is self._units[self.groups.scope_of[m]].node for m in members):
            locators.insert(0, Locator(NAMED + extra, keys))
        names = element_names(element)
        source = "text"
        if keys and keys[0][0] == "attr":
            source = "meta" if element.tag in ("meta", "link") else "attribute"
            if (attribute := str(keys[0][1])).startswith("data-"):
                names = (attribute[5:], *names)
        location = Location(source, locators, cells, names, element, matches=ranked[0][1])
        location.elements = [self.groups.elements[member] for member in members]
        if source == "text" and self._struck:
            is_omitted = dict(keys).get("omit", "*") != "*"
            is_skipped = is_omitted or all(selector.skips_struck for _, _, selector in ranked)
            share = mean([self._struck.share_of(one, whole_text=keys == TEXT) for one in location.elements])
            location.struck = Struck(share, is_skipped, self._struck.is_guess and bool(share or is_skipped))
        return location


def element_names(element: Element) -> tuple[str, ...]:
    return tuple(step.name for step in steps_of(element) if step.name)


def label_locations(units: Sequence[Unit], *, many: bool) -> Iterator[Location]:
    """What follows each label. A label that only some units have is more likely a value."""
    found: dict[tuple[str, RuleKeys], Location] = {}
    for number, unit in enumerate(units):
        page_index, seen = PageIndex.of(unit.page), set()
        for label, cost, element, in_tail, rest in _labels(unit.node):
            key = label_key(label)
            if key in seen:
                continue
            text, elements = after_label(element, in_tail, rest, unit.node)
            if not text:
                continue
            seen.add(key)
            for keys, texts in _labelled_values(page_index, text, elements, many=many):
                if (key, keys) not in found:
                    locator = Locator(cost + 0.5 * bool(keys), (("label", label), *keys), label)
                    holder = elements[0] if elements else element
                    found[key, keys] = Location("label", [locator], [[] for _ in units], (label,), holder)
                found[key, keys].cells[number] = texts
    fewest = max(len(units) // 4 + 1, 2 if len(units) > 2 else 1)
    return (location for location in found.values() if sum(map(bool, location.cells)) >= fewest)


def _labelled_values(
    page_index: PageIndex, text: str, elements: list[Element], *, many: bool
) -> Iterator[tuple[RuleKeys, list[str]]]:
    yield TEXT, [text]
    if many and len(elements) == 1 and page_index.text(elements[0]) == text:
        lines = page_index.lines(elements[0])
        if len(lines) > 1:
            yield LINES, lines
    links = [link for element in elements for link in element.iter("a")][:_MAX_LIST]
    if texts := [text for link in links if (text := page_index.text(link))]:
        yield (("css", "a"),), texts if many else texts[:1]


def _labels(scope: Element) -> Iterator[tuple[str, float, Element, bool, str]]:
    """Each text that may be a label: its words, the cost of relying on it, where it is, and what follows its colon."""
    for element in scope.iter():
        for text, in_tail in ((element.text, False), (element.tail, True)):
            if not text or text.isspace() or (element is scope if in_tail else element.tag in UNREAD):
                continue
            head, colon, rest = text.replace("：", ":").partition(":")
            if len(head) > 4 * _MAX_LABEL or not 1 < len(label := squeeze(head)) <= _MAX_LABEL:
                continue
            if not label[0].isalpha() or label.count(" ") > 4 or rest.startswith("//") or element.tag == "title":
                continue
            if colon:
                if not (label[-1].isdigit() and rest[:1].isdigit()):  # not a time of day
                    yield label, NAMED + 0.3 * label.count(" "), element, in_tail, text[len(head) + 1 :]
            elif not in_tail and not len(element) and label.count(" ") < 3:
                if element.tag in ("th", "dt") or (element.tail or "").lstrip().startswith(":"):
                    yield label, NAMED, element, False, ""
                elif element.tag in _LABEL_TAGS:
                    yield label, PLAIN, element, False, ""
                elif _leads_its_parent(element):
                    yield label, STYLED, element, False, ""


def _leads_its_parent(element: Element) -> bool:
    if element.tag in ("a", "li", "option", "button") or element.getprevious() is not None:
        return False
    return element.getnext() is not None or element.tag not in BLOCKS


def column_locations(units: Sequence[Unit], *, many: bool) -> Iterator[Location]:
    """The cells of table rows by their header, and the elements inside them."""
    columns: defaultdict[str | int, dict[int, Element]] = defaultdict(dict)
    headers: dict[object, list[str | int]] = {}
    for number, unit in enumerate(units):
        grid = grid_of(unit.node, unit.page) if unit.node.tag == "tr" else None
        if grid is None:
            continue
        if grid not in headers:
            headers[grid] = _headers(list(grid.rows.values()), PageIndex.of(unit.page))
        for header in headers[grid]:
            if (cell := grid.cell(unit.node, header)) is not None:
                columns[header][number] = cell
    for header, cells in list(columns.items())[:40]:
        inner = ElementLocations([Unit(units[number].page, cell) for number, cell in cells.items()], in_rows=True)
        for location in inner.lists() if many else inner.singles():
            spread: list[list[str]] = [[] for _ in units]
            for number, texts in zip(cells, location.cells, strict=True):
                spread[number] = texts
            name, cost = (header, DECLARED) if isinstance(header, str) else ("", STYLED)
            location.cells = spread
            location.names = (name, *location.names)
            location.locators = [
                Locator(cost + 0.3 * locator.cost, (("column", header), *locator.keys), name)
                for locator in location.locators[:2]
            ]
            yield location


def _headers(rows: list[list[Element | None]], page_index: PageIndex) -> list[str | int]:
    """A table's headers; or its column numbers, when it has spans and no headers."""
    width = max(map(len, rows[:20]), default=0)
    found: list[str] = []
    for row in rows[:5]:
        cells = [cell for cell in dict.fromkeys(row) if cell is not None]
        texts = [text for cell in cells if (text := page_index.text(cell))]
        if 2 * len(cells) <= width or len(texts) < 2:
            continue
        marked = all(cell.tag == "th" or next(cell.iterancestors("thead"), None) is not None for cell in cells[1:])
        bold = all(cell.xpath("boolean(.//b | .//strong)") for cell in cells if page_index.text(cell))
        wordy = not any(character.isdigit() for text in texts for character in text)
        below = "".join(page_index.text(cell) for later in rows[1:6] for cell in later if cell is not None)
        if not (marked or (not found and wordy and (bold or (row is rows[0] and any(map(str.isdigit, below)))))):
            break
        found += [text for text in texts if len(text) <= 2 * _MAX_LABEL and label_key(text)]
    if found:
        return list(dict.fromkeys(found))
    spanned = any(cell is not None and cell.get("rowspan") for row in rows for cell in row)
    return list(range(1, width + 1)) if spanned else []


def tail_locations(units: Sequence[Unit]) -> Iterator[Location]:
    """The loose text after a row that is only the start of its record."""
    cells = [[text] if (text := squeeze(unit.node.tail or "")) else [] for unit in units]
    if 2 * sum(map(bool, cells)) > len(units):
        yield Location("text", [Locator(STYLED, (("xpath", _TAIL),))], cells, (), units[0].node)
