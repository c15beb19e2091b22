"""The elements that may hold a value, whatever the scraper goes on to make of it. They narrow the search."""

import re
from collections.abc import Iterable, Sequence

from datapro.pages.text import Element
from datapro.patterns.types.links import is_link

_NOT_A_WORD = re.compile(r"[\W_]+")
_ISO_DATE = re.compile(r"\d\d(\d\d)-\d\d-\d\d\b.*")
_START, _END = 24, 12  # characters that are looked for: of a text, and of a link, which the page may abbreviate


class Mentions:
    def __init__(self) -> None:
        self._texts: dict[Element, str] = {}
        self._attributes: dict[Element, list[tuple[Element, str, str]]] = {}

    def innermost(self, scopes: Iterable[Element], value: str) -> list[tuple[Element, str | None]]:
        """Each element that has the value in its text or in the attribute named, where no child has it all."""
        needle, found = _needle(value), list[tuple[Element, str | None]]()
        for scope in scopes:
            found += [(element, name) for element, name, text in self._attributes_in(scope) if needle in text]
            stack = [scope] if needle in self._text(scope) else []
            while stack:
                inner = [child for child in stack[-1].iterchildren("*") if needle in self._text(child)]
                found += [] if inner else [(stack[-1], None)]
                stack[-1:] = inner
        return found

    def holders(self, scopes: Sequence[Element], value: str, height: int | None = None) -> set[Element]:
        """Those, and their ancestors up to a height."""
        innermost = self.innermost(scopes, value)
        return {one for element, _ in innermost for one in [element, *element.iterancestors()][:height]}

    def _text(self, element: Element) -> str:
        if element not in self._texts:
            self._texts[element] = bare("".join(element.itertext()))
        return self._texts[element]

    def _attributes_in(self, scope: Element) -> list[tuple[Element, str, str]]:
        if scope not in self._attributes:
            pairs = ((element, pair) for element in scope.iter("*") for pair in element.items())
            self._attributes[scope] = [(element, name, bare(value)) for element, (name, value) in pairs]
        return self._attributes[scope]


def _needle(value: str) -> str:
    if date := _ISO_DATE.fullmatch(value):  # the page may write it in any way
        return date[1]
    return bare(re.split("[/?]", value.rstrip("/?"))[-1])[-_END:] if is_link(value) else bare(value)[:_START]


def bare(text: str) -> str:
    """Its letters and digits."""
    return _NOT_A_WORD.sub("", text).casefold()
