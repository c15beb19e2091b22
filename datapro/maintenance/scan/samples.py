"""Which pages or rows are scanned: an even spread, and a few that show an amount as those do not."""

import re
from collections import Counter
from collections.abc import Callable, Container, Sequence
from typing import Any, TypeVar

from datapro.pages.text import UNREAD, Element
from datapro.sampling import spread
from datapro.wrappers.induction.struck import shows_amount

Item = TypeVar("Item")

_LOOKED_AT = 8  # times the sample, so that a long list costs little more than a short one
_ODD_ONES = 3  # a sale, a range of prices and a second template
_DIGIT = re.compile(r"\d")


def varied_sample(
    items: Sequence[Item], size: int, node_of: Callable[[Item], Any], focus: Container[int]
) -> list[Item]:
    """The items stay in their order. An even spread alone can miss all those on sale.

    Those whose node's `id` is in `focus` take the place of others.
    """
    chosen = {n for n, item in enumerate(items) if id(node_of(item)) in focus} if focus else set()
    chosen.update(spread([n for n in range(len(items)) if n not in chosen], max(0, size - len(chosen))))
    if len(items) > size and isinstance(node_of(items[0]), Element):
        parts = {n: _parts(node_of(items[n])) for n in {*chosen, *spread(range(len(items)), _LOOKED_AT * size)}}
        seen = set().union(*(parts[n] for n in chosen))
        unseen = Counter(part for own in parts.values() for part in own - seen)
        for _ in range(_ODD_ONES):
            worth, best = max((sum(unseen[part] for part in own - seen), -n) for n, own in parts.items())
            if worth:
                chosen.add(-best)
                seen |= parts[-best]
    return [items[n] for n in sorted(chosen)]


def _parts(node: Element) -> set[tuple[object, ...]]:
    """The kinds of element that show an amount, each by its own and its nearest ancestors' tags and classes."""
    return {
        tuple((one.tag, _DIGIT.sub("", one.get("class", ""))) for one in _with_ancestors(element, node))
        for element in node.iterdescendants()
        if element.tag not in UNREAD and _has_own_amount(element)
    }


def _has_own_amount(element: Element) -> bool:
    texts = (text for part in (element.text, *(child.tail for child in element)) if (text := (part or "").strip()))
    return any(map(shows_amount, texts))


def _with_ancestors(element: Element, top: Element) -> list[Element]:
    """Four levels reach from the digits of a price to the element that holds the old and the new one."""
    line = [element]
    while len(line) < 4 and (parent := line[-1].getparent()) is not None and parent is not top:
        line.append(parent)
    return line
