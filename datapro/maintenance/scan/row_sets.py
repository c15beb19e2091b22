"""Signs that some rows are not one for each item of a page's own list: they are a box's, a part of it, or nested."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import islice, takewhile
from typing import Any

from datapro.pages.text import Element, text_of
from datapro.sampling import mean, spread
from datapro.wrappers.induction.locations import element_names
from datapro.wrappers.induction.page_index import PageIndex
from datapro.wrappers.induction.selectors import vocabulary, words_of
from datapro.wrappers.induction.views import PageView, RowSet
from datapro.wrappers.rules import Rule

_BOX_WORDS = vocabulary(
    "related recommended recommendations similar also upsells crosssells viewed featured specials bestsellers popular "
    "trending sponsored promoted sidebar sidebox carousel"
)
_ADVERT: Any = re.compile(r"(?i)\W*(?:sponsored|promoted|advert(?:isement)?|anzeige|gesponsert|sponsorisé)\W*")
_REACH = 6  # ancestors of a row that may be its box
_SAMPLE = 12  # rows whose surroundings are read
_LOOKED_AT = 200  # rows whose texts are read
_MOSTLY = 0.8  # of the rows have a heading of their own, if they are a box's and not some sections of the list
_REPEATED = 0.15  # of the rows come again on another page; a list that moves on while it is read repeats fewer


class RowSigns:
    """The signs of the kinds of row on some pages, each worked out once."""

    def __init__(self, whole: PageView) -> None:
        self._whole = whole
        self._titled = set().union(*(PageIndex.of(page).titled for page in whole.pages))
        self.is_box = cache(self._is_box)
        self.is_nested = cache(_is_nested)
        self._boxing = cache(self._boxing_of)

    def lists_beside(self, rows: RowSet, others: Sequence[RowSet]) -> frozenset[Rule]:
        """If the rows are a box's, the other kinds of row that may be the page's own list."""
        if not self.is_box(rows):
            return frozenset()
        nodes = {unit.node for unit in rows.units}
        siblings = {unit.node.getparent(): unit.node for unit in rows.units}  # they share their box
        named = {parent for parent, node in islice(siblings.items(), _LOOKED_AT) if self._is_named_box(node, nodes)}
        unnamed = {node for node in nodes if node.getparent() not in named}

        def is_rival(other: RowSet) -> bool:
            if len(other.units) == len(unnamed) < len(nodes) and all(unit.node in unnamed for unit in other.units):
                return True
            return not (_holding(rows, other) or _holding(other, rows) or self.is_box(other))

        return frozenset(other.rule for other in others if not other.is_json and is_rival(other))

    def lists_around(self, rows: RowSet, others: Sequence[RowSet]) -> frozenset[Rule]:
        """The other kinds of row of which these are only some, as those on sale are of all."""
        wider = (other for other in others if len(other.units) > len(rows.units) == len(_holding(other, rows)))
        return frozenset(other.rule for other in wider if not (self.is_nested(other) or self.is_box(other)))

    def _is_box(self, rows: RowSet) -> bool:
        """Whether some rows are in a named box, or they have a heading of their own, or come again on other pages."""
        if rows.is_json:
            return False
        nodes, sample = {unit.node for unit in rows.units}, [unit.node for unit in spread(rows.units, _SAMPLE)]
        is_headed = mean([bool(self._heading(row, nodes)) for row in sample]) >= _MOSTLY
        if is_headed or any(self._is_named_box(row, nodes) for row in sample):
            return True
        shown = {(self._whole.summary(unit)[0], unit.page) for unit in rows.units[:_LOOKED_AT]}
        return 1 - len({text for text, _ in shown}) / len(shown) >= _REPEATED

    def _boxing_of(self, parent: Element | None) -> tuple[bool, Element | None]:
        """Whether what holds an element's children is named like a box, and the first heading in it."""
        outer = () if parent is None else (parent, *parent.iterancestors())
        # Themes put words such as `with-sidebar` on the wrappers of the whole page.
        holders = list(takewhile(lambda one: one.tag not in ("body", "main") and one not in self._titled, outer))
        is_named = any(_BOX_WORDS & words_of(name) for holder in holders[:_REACH] for name in element_names(holder))
        return is_named, next((one for box in holders[:_REACH][-1:] for one in box.iter("h2", "h3", "h4")), None)

    def _heading(self, row: Element, rows: set[Element]) -> str:
        heading = self._boxing(row.getparent())[1]
        return text_of(heading) if heading is not None and rows.isdisjoint((heading, *heading.iterancestors())) else ""

    def _is_named_box(self, row: Element, rows: set[Element]) -> bool:
        return self._boxing(row.getparent())[0] or bool(_BOX_WORDS & words_of(self._heading(row, rows)))


def _is_nested(rows: RowSet) -> bool:
    """Whether some row holds another, and so would give its values again."""
    nodes = set() if rows.is_json else {unit.node for unit in rows.units}
    return any(not nodes.isdisjoint(node.iterancestors()) for node in nodes)


def has_adverts(rows: Sequence[Any]) -> bool:
    """Whether some of the rows, and not all, are labelled as paid for."""
    elements = [row for row in spread(rows, _LOOKED_AT) if isinstance(row, Element)]
    return 0 < sum(any(map(_ADVERT.fullmatch, row.itertext())) for row in elements) < len(elements)


def _holding(outer: RowSet, rows: RowSet) -> set[Element]:
    """Those of the outer rows that are, or hold, one of the rows."""
    if outer.is_json or rows.is_json:
        return set()
    nodes = {unit.node for unit in outer.units}
    return {one for unit in rows.units for one in (unit.node, *unit.node.iterancestors()) if one in nodes}
