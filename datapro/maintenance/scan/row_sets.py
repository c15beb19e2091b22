"""Signs that some rows are not one for each item of a page's own list: they are a box's, a part of it, or nested."""

import re
from collections.abc import Sequence
from itertools import islice, takewhile
from typing import Any

from datapro.pages.text import Element, text_of
from datapro.sampling import mean, spread
from datapro.wrappers.induction.locations import element_names
from datapro.wrappers.induction.selectors import words_of
from datapro.wrappers.induction.views import PageView, RowSet
from datapro.wrappers.rules import Rule

_BOX_WORDS = (
    words_of("related recommended recommendations similar also upsells crosssells viewed")
    | words_of("featured specials bestsellers popular trending sponsored promoted")
    | words_of("sidebar sidebox carousel")
)
_ADVERT: Any = re.compile(r"(?i)\W*(?:sponsored|promoted|advert(?:isement)?|anzeige|gesponsert|sponsorisé)\W*")
_REACH = 6  # ancestors of a row that may be its box
_SAMPLE = 12  # rows whose surroundings are read
_LOOKED_AT = 200  # rows whose texts are read
_MOSTLY = 0.8  # of the rows have a heading of their own, if they are a box's and not some sections of the list
_REPEATED = 0.15  # of the rows come again on another page; a list that moves on while it is read repeats fewer


def is_box(whole: PageView, rows: RowSet) -> bool:
    """Whether some rows are in a named box, or they have a heading of their own, or come again on other pages."""
    if rows.is_json:
        return False
    nodes, sample = {unit.node for unit in rows.units}, [unit.node for unit in spread(rows.units, _SAMPLE)]
    is_headed = mean([bool(_heading(row, nodes)) for row in sample]) >= _MOSTLY
    if is_headed or any(_is_named_box(row, nodes) for row in sample):
        return True
    shown = {(whole.summary(unit)[0], unit.page) for unit in rows.units[:_LOOKED_AT]}
    return 1 - len({text for text, _ in shown}) / len(shown) >= _REPEATED


def lists_beside(whole: PageView, rows: RowSet, others: Sequence[RowSet]) -> frozenset[Rule]:
    """If the rows are a box's, the other kinds of row that may be the page's own list."""
    if not is_box(whole, rows):
        return frozenset()
    nodes = {unit.node for unit in rows.units}
    siblings = {unit.node.getparent(): unit.node for unit in rows.units}  # they share their box
    named = {parent for parent, node in islice(siblings.items(), _LOOKED_AT) if _is_named_box(node, nodes)}
    unnamed = {node for node in nodes if node.getparent() not in named}

    def is_rival(other: RowSet) -> bool:
        if len(other.units) == len(unnamed) < len(nodes) and all(unit.node in unnamed for unit in other.units):
            return True
        return not (_holding(rows, other) or _holding(other, rows) or is_box(whole, other))

    return frozenset(other.rule for other in others if not other.is_json and is_rival(other))


def lists_around(whole: PageView, rows: RowSet, others: Sequence[RowSet]) -> frozenset[Rule]:
    """The other kinds of row of which these are only some, as those on sale are of all."""
    wider = (other for other in others if len(other.units) > len(rows.units) == len(_holding(other, rows)))
    return frozenset(other.rule for other in wider if not (is_nested(other) or is_box(whole, other)))


def is_nested(rows: RowSet) -> bool:
    """Whether some row holds another, and so would give its values again."""
    nodes = set() if rows.is_json else {unit.node for unit in rows.units}
    return any(not nodes.isdisjoint(node.iterancestors()) for node in nodes)


def has_adverts(rows: Sequence[Any]) -> bool:
    """Whether some of the rows, and not all, are labelled as paid for."""
    elements = [row for row in spread(rows, _LOOKED_AT) if isinstance(row, Element)]
    return 0 < sum(any(map(_ADVERT.fullmatch, row.itertext())) for row in elements) < len(elements)


def _holders(row: Element) -> list[Element]:
    # Themes put words such as `with-sidebar` on the wrappers of the whole page.
    inner = takewhile(lambda part: part.tag not in ("body", "main") and not _has_title(part), row.iterancestors())
    return list(islice(inner, _REACH))


def _has_title(element: Element) -> bool:
    return next(element.iter("h1"), None) is not None


def _heading(row: Element, rows: set[Element]) -> str:
    heading = next((one for holder in _holders(row)[-1:] for one in holder.iter("h2", "h3", "h4")), None)
    return text_of(heading) if heading is not None and rows.isdisjoint((heading, *heading.iterancestors())) else ""


def _is_named_box(row: Element, rows: set[Element]) -> bool:
    names = [name for holder in _holders(row) for name in element_names(holder)]
    return any(_BOX_WORDS & words_of(name) for name in (*names, _heading(row, rows)))


def _holding(outer: RowSet, rows: RowSet) -> set[Element]:
    """Those of the outer rows that are, or hold, one of the rows."""
    if outer.is_json or rows.is_json:
        return set()
    nodes = {unit.node for unit in outer.units}
    return {one for unit in rows.units for one in (unit.node, *unit.node.iterancestors()) if one in nodes}
