"""A stored page, cut down to what surrounds its values, with each of them outlined.

Nothing of the page's markup is passed on. A new document is built of its text, and of tags without attributes.
"""

import copy
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from datapro.jobs.reports.wording import shortened, shown
from datapro.pages.page import Page
from datapro.pages.text import Element, text_of
from datapro.records import cell_values
from datapro.wrappers.extract import first_element
from datapro.wrappers.induction.struck import is_struck
from datapro.wrappers.rules import Rule
from datapro.wrappers.template import Template
from datapro.wrappers.wrapper import Wrapper

_ROWS = 3  # enough to see the pattern
_NEAR = 3  # elements on each side of one that leads to a value
_ASIDE, _OWN = 120, 300  # characters of such an element, and of each text beside or in a value
_MOST_ELEMENTS, _DEEPEST = 800, 100
_UNSEEN = {"head", "script", "style", "noscript", "template", "svg", "iframe", "object", "embed", "meta"}
_UNSEEN |= {"select", "textarea", "input"}
_KEPT = {"p", "ul", "ol", "li", "dl", "dt", "dd", "table", "thead", "tbody", "tr", "td", "th", "blockquote"}
_KEPT |= {"h1", "h2", "h3", "h4", "h5", "h6", "b", "strong", "i", "em", "s", "del", "ins", "small"}
_BLOCKS = {"body", "div", "section", "article", "main", "header", "footer", "nav", "aside", "form", "figure", "address"}


class Outlined(NamedTuple):
    """`unseen` has a value of each field that is read from the page's data, and not from what it shows."""

    url: str | None
    html: Markup
    unseen: Mapping[str, str]


def outlined(page: Page, wrapper: Wrapper, *, is_detail: bool) -> Outlined | None:
    """None if the wrapper finds nothing on it."""
    page, labels, unseen = copy.copy(page), dict[Element, dict[str, None]](), dict[str, str]()
    for level, templates in wrapper.levels.items():
        designs = ((one, one.read(page)) for one in templates) if level.is_detail == is_detail else ()
        template, rows = next((pair for pair in designs if pair[1]), (Template(None, {}), []))
        for row, record in rows[:_ROWS]:
            for name, rule in template.rules.items():
                if texts := cell_values(record[name]):
                    if (element := _holder(rule, row, page, texts[0])) is None:
                        unseen.setdefault(level.called(name), texts[0])
                    else:
                        told = f" = {shortened(texts[0], 40)}" if rule.attr and rule.convert != "url" else ""
                        labels.setdefault(element, {})[level.called(name) + told] = None
    if not (labels or unseen):
        return None
    return Outlined(page.url, Markup("".join(_Copier(labels).copy(page.root, 0)) if labels else ""), unseen)


def _holder(rule: Rule | None, row: Any, page: Page, text: str) -> Element | None:
    """Where a rule reads bare text, as after a label, it is the smallest element with that text."""
    if not isinstance(row, Element) or rule is None or rule.json or rule.ld:
        return None
    element = first_element(rule, row, page)
    if element is None and rule.fallback:
        return _holder(rule.fallback, row, page, text)
    if element is None:
        holders = [one for one in row.iter("*") if any(text in (part or "") for part in _own_texts(one))]
        element = next((one for one in holders if _is_seen(one)), None)
    return element if element is not None and _is_seen(element) else None


def _own_texts(element: Element) -> list[str | None]:
    return [element.text, *(child.tail for child in element)]


def _is_seen(element: Element) -> bool:
    return not any(one.tag in _UNSEEN for one in (element, *element.iterancestors()))


class _Copier:
    def __init__(self, labels: Mapping[Element, Mapping[str, None]]) -> None:
        self._labels, self._left = labels, _MOST_ELEMENTS
        lines = [{element, *element.iterancestors()} for element in labels]
        self._leading = set().union(*lines)
        # What stands around all the values is the site's frame, but for the innermost such element and its parent.
        around = sorted(set.intersection(*lines), key=lambda element: -len(list(element.iterancestors())))
        self._frame = {element for element in around[2:] if element.tag != "table"}  # its head names the cells

    def copy(self, element: Element, depth: int, room: list[int] | None = None) -> Iterator[str]:
        """`room` is how many more characters may be shown of an element that leads to no value."""
        if not isinstance(element.tag, str) or element.tag in _UNSEEN or depth > _DEEPEST or self._left <= 0:
            return
        if element not in self._leading and (element.get("hidden") is not None or not _has_content(element)):
            return
        self._left -= 1
        room = None if element in self._leading else room or [_ASIDE]
        tag = element.tag if element.tag in _KEPT else "div" if element.tag in _BLOCKS else "span"
        names = self._labels.get(element)
        look = "value" if names else "picture" if element.tag == "img" else "struck" if is_struck(element) else ""
        yield f'<{tag} class="{look}">' if look else f"<{tag}>"
        if names:
            yield Markup('<span class="field">{}</span>').format(shown(", ".join(names)))
        yield self._text("picture" if element.tag == "img" else element.text, element, room)
        yield from self._children(element, depth, room)
        yield f"</{tag}>"

    def _children(self, element: Element, depth: int, room: list[int] | None) -> Iterator[str]:
        children = list(element)
        leading = [at for at, child in enumerate(children) if child in self._leading]
        reach = 0 if element in self._frame else len(children) if element.tag == "tr" else _NEAR
        for at, child in enumerate(children):
            if room is not None and room[0] <= 0:
                return
            if not leading or any(abs(at - other) <= reach for other in leading):
                yield "<br>" if child.tag == "br" else ""
                yield from self.copy(child, depth + 1, room)
                yield self._text(child.tail, element, room)

    def _text(self, text: str | None, parent: Element, room: list[int] | None) -> str:
        if not text or parent in self._frame:
            return ""
        words = shown(" ".join(text.split()))
        most = _OWN if room is None else max(room[0], 0)
        if room is not None:
            room[0] -= len(words)
        cut = words if len(words) <= most else f"{words[:most]}…"
        return f"{' ' * text[0].isspace()}{escape(cut)}{' ' * text[-1].isspace()}"


def _has_content(element: Element) -> bool:
    return element.tag in ("td", "th") or bool(text_of(element)) or next(element.iter("img"), None) is not None
