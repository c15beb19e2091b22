"""Rows in which repair's rule gives nothing for a field that never was blank.

A repair may live with a few. In a scraper's code they would stay for good, so each must be explained or filled.
"""

import re
from collections.abc import Iterable, Set
from typing import Any

from datapro.pages.text import Element, squash, text_of
from datapro.patterns.types.numbers import to_number
from datapro.patterns.types.quantities import has_currency
from datapro.wrappers.induction.struck import is_struck

_ADVERT = re.compile(
    r"(?:[a-z]+[-_]+)*(?:ads?|advert\w*|sponsor\w*|promo\w*|banner)(?:[-_][a-z]+)*", re.IGNORECASE | re.ASCII
)
_PLAIN_NAME = re.compile(r"[A-Za-z][\w-]*", re.ASCII)


def advert_classes(row: Any) -> Set[str]:
    return set(filter(_ADVERT.fullmatch, row.get("class", "").split())) if isinstance(row, Element) else set()


def stray_classes(rows: Iterable[Any]) -> list[str]:
    """Those of the elements that stand among the rows and are none, as a table's heading."""
    own = {row for row in rows if isinstance(row, Element) and row.getparent() is not None}
    tags, parents = {row.tag for row in own}, {row.getparent() for row in own}
    others = {one for parent in parents if parent is not None for one in parent if one.tag in tags} - own
    names = [{name for one in some for name in one.get("class", "").split()} for some in (others, own)]
    return sorted(filter(_PLAIN_NAME.fullmatch, names[0] - names[1]))


def still_shows(row: Any, old: list[str]) -> bool:
    return isinstance(row, Element) and bool(old) and all(squash(value) in squash(text_of(row)) for value in old)


def live_amounts(row: Any) -> frozenset[float]:
    """The sums of money in a row that are not struck out."""
    elements = row.iter("*") if isinstance(row, Element) else ()
    texts = (text for one in elements if len(text := text_of(one)) < 20 and has_currency(text) and not is_struck(one))
    return frozenset(
        number for text in texts if len(re.findall(r"\d[\d.,]*", text)) == 1 and (number := to_number(text))
    )
