"""Amounts that are struck out, such as the price before a sale."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from datapro.pages.text import Element
from datapro.patterns.types.numbers import to_number
from datapro.patterns.types.quantities import has_currency
from datapro.wrappers.induction.selectors import steps_of, vocabulary, words_of

_TAGS = frozenset({"s", "del", "strike"})
_WORDS = vocabulary("was old previous strike strikethrough struck crossed rrp msrp compare")
_MARKED_ANCESTORS = 2  # a mark further up than this is not taken to strike out the value
_HOLDERS = 3  # ancestors of a struck amount that may hold the price beside it
_ONE_AMOUNT = re.compile(r"(\D{0,20})\d[\d.,'’ ]*(\D{0,8})")
_CENTS = re.compile(r"\d[.,]\d\d(?!\.?\d)")
_LONGEST = 40  # characters; an amount in a longer text is part of a sentence
_DEEPEST_CUT = 0.1  # a sale leaves at least this share of a price
_MOST_ON_SALE = 0.8  # of the items; two amounts on all of them may be the prices with and without tax
_FOR_SCREEN_READERS = re.compile(r"\b(?:sr-only|visually-?hidden|screen-reader-text)\b")


def shows_amount(text: str) -> bool:
    return len(text) < _LONGEST and bool(has_currency(text) or _CENTS.search(text))


def names_struck(name: str) -> bool:
    """Whether a field's name or selector asks for the struck-out value."""
    return not words_of(name).isdisjoint(_WORDS | _TAGS | {"original", "regular", "list"})


def is_struck(element: Element) -> bool:
    """Whether the markup strikes a value out, or calls it old."""
    inner = element[0] if len(element) == 1 and not (element.text or "").strip() and not element[0].tail else element
    return any(map(_mark, (inner, element, *islice(element.iterancestors(), _MARKED_ANCESTORS))))


def _mark(element: Element) -> str | None:
    """The selector of what strikes an element out, if anything does."""
    if element.tag in _TAGS:
        return str(element.tag)
    if "line-through" in element.get("class", ""):
        return '[class*="line-through"]'
    return next((step.css for step in steps_of(element) if _WORDS & words_of(step.name)), None)


class Struck(NamedTuple):
    """What a location has to do with struck-out amounts."""

    share: float = 0.0  # 1 if all its texts are such amounts, and above 0 if any has one
    is_skipped: bool = False  # its rule leaves them out
    is_guess: bool = False  # what it holds or skips is struck out only going by the amounts


class StruckAmounts:
    """Those of some pages or rows. A style sheet may strike one out, so one that a lower amount follows counts too."""

    def __init__(self, elements: Sequence[Element], scope_of: Sequence[int], text: Callable[[int], str]) -> None:
        amounts = {element: found for n, element in enumerate(elements) if (found := _amount(text(n)))}
        marks = {element: mark for element in amounts if (mark := _mark(element))}
        reduced = {element: mark for element in amounts if (mark := _undercut(element, amounts))}
        on_sale = {scope for element, scope in zip(elements, scope_of, strict=True) if element in reduced}
        priced = {scope for element, scope in zip(elements, scope_of, strict=True) if element in amounts}
        guesses = reduced if len(on_sale) <= _MOST_ON_SALE * len(priced) else {}
        # Without any markup that says so, the lower amount may also be a price for each unit, or the postage.
        self.is_guess = bool(guesses.keys() - marks.keys())
        marks = guesses | marks
        self._marks = marks
        self._inside = {inner for element in marks for inner in element.iter()}
        self._holders: dict[Element, list[str]] = {}
        for element, mark in marks.items():
            for holder in islice(element.iterancestors(), _HOLDERS):
                self._holders.setdefault(holder, []).extend((mark, *_spoken(element)))

    def __bool__(self) -> bool:
        return bool(self._inside)

    def omitted(self, elements: Sequence[Element]) -> str:
        """The selector of the struck amounts that some elements hold; empty if they hold none."""
        holders = (element for element in elements if element not in self._inside)
        return ", ".join(sorted({mark for holder in holders for mark in self._holders.get(holder, ())}))

    def marks_of(self, elements: Iterable[Element]) -> list[str]:
        """The selectors of those of some elements that are struck out."""
        return sorted({self._marks[element] for element in elements if element in self._marks})

    def share_of(self, element: Element, *, whole_text: bool) -> float:
        """1 for an element that is struck out, and a half for a text that has a struck amount in it."""
        return 1.0 if element in self._inside else 0.5 * (whole_text and element in self._holders)


def _amount(text: str) -> tuple[str, float] | None:
    """What stands around the one amount of a text, and its size."""
    found = _ONE_AMOUNT.fullmatch(text) if len(text) < _LONGEST else None
    if not found or not shows_amount(text):
        return None
    return f"{found[1]}|{found[2]}", to_number(text) or 0.0


def _undercut(element: Element, amounts: dict[Element, tuple[str, float]]) -> str | None:
    """The selector of an amount that is followed at once by a lower one, written in the same way."""
    following = next((sibling for sibling in element.itersiblings() if sibling.tag != "br"), None)
    if following is None or following not in amounts or (element.tail or "").strip() or element.tag in ("td", "li"):
        return None
    (unit, size), (next_unit, next_size) = amounts[element], amounts[following]
    if unit != next_unit or not _DEEPEST_CUT * size <= next_size < size:
        return None
    own = [step for step in steps_of(element) if step.name and step not in steps_of(following)]
    return min(own).css if own else None


def _spoken(element: Element) -> Iterator[str]:
    """The selector of a text beside a struck amount that repeats it for screen readers."""
    following = element.getnext()
    if following is not None and (found := _FOR_SCREEN_READERS.search(following.get("class", ""))):
        yield f".{found[0]}"
