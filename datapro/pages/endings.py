"""Telling a page that is cut off from one that leaves out closing tags. Parsers mend both without a word."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from datapro.pages.implied_tags import VOID
from datapro.pages.page import JSON_START, Page
from datapro.pages.text import BLOCKS

_MARKUP = re.compile(r"\s*<|.{0,2000}?<(?:html|body)\b", re.IGNORECASE | re.DOTALL)
_CLOSED = re.compile(r"</(?:html|body)\s*>\s*\Z", re.IGNORECASE)
# A comment or a tag, whole or up to the end of the source.
_TOKEN = re.compile(
    r"""<!--(?:-?>|.*?--!?>|(?P<open_comment>.*))
    | <(?P<slash>/?)(?P<name>[a-zA-Z][^\s/>]*+)
      (?P<attributes>(?:[^>=]++|=\s*+(?:"[^"]*+"?|'[^']*+'?|[^\s>]*+))*+)(?P<bracket>>?)
    | <![^>]*+> | (?P<stub><(?:/|![^>]*+)?\Z)""",
    re.VERBOSE | re.DOTALL,
)
_CLASS = re.compile(r"""\bclass\s*=\s*["']?([^\s"'>]*)""", re.IGNORECASE)
_RAW_TEXT_END = {name: re.compile(rf"</{name}\b", re.IGNORECASE) for name in ("script", "style", "textarea", "title")}
# HTML lets a page leave these open. Old pages also use `font` and `center` as switches that are never turned off.
_MAY_STAY_OPEN = frozenset(
    {"html", "head", "body", "p", "li", "dt", "dd", "option", "optgroup", "rt", "rp", "caption", "colgroup"}
    | {"thead", "tbody", "tfoot", "tr", "td", "th", "font", "center"}
)
# One closed element may be chance. This many show how the page is written.
_HABIT = 2
# Pages of one template agree in this many opening tags, before their content makes them differ.
_TEMPLATE_TAGS = 8
# What is left of a JSON word, number or escape when the text stops inside it.
_JSON_STUB = re.compile(r"(?:t|tr|tru|f|fa|fal|fals|n|nu|nul|-|\.|[eE][+-]?|\\?u[\da-fA-F]{0,4})?\s*\Z")


@dataclass
class _Open:
    name: str
    kind: str = ""  # its name and first class
    closed_children: Counter[str] = field(default_factory=Counter)  # by kind


@dataclass(frozen=True)
class _Ending:
    """`inside` is where the source surely breaks off. `left_open` is an element that needed an end tag and has none."""

    inside: str | None = None
    left_open: str | None = None
    is_closed: bool = False


def cut_off(page: Page) -> str | None:
    """Where a page breaks off, such as "inside a tag", if the page alone shows that it does."""
    return _ending(page).inside


def cut_off_among(pages: Sequence[Page]) -> list[str | None]:
    """As `cut_off` for each page. One that stops between two elements is also found, if others like it are closed."""
    endings = [_ending(page) for page in pages]
    doubted = any(ending.left_open for ending in endings)
    closed = {_opening(page) for page, ending in zip(pages, endings, strict=True) if doubted and ending.is_closed}

    def by_comparison(page: Page, ending: _Ending) -> str | None:
        if ending.left_open and (opening := _opening(page)) and any(one[: len(opening)] == opening for one in closed):
            return f"before </{ending.left_open}>, where pages like it go on to their end"
        return None

    return [ending.inside or by_comparison(page, ending) for page, ending in zip(pages, endings, strict=True)]


def _opening(page: Page) -> tuple[str, ...]:
    names = (token["name"] for token in _TOKEN.finditer(page.text) if token["name"] and not token["slash"])
    return tuple(islice(names, _TEMPLATE_TAGS))


def _ending(page: Page) -> _Ending:
    text = page.text
    if start := JSON_START.match(text):
        return _Ending("inside its JSON" if _json_stops_early(text[start.end() :]) else None)
    if _CLOSED.search(text[-200:]):
        return _Ending(is_closed=True)
    return _html_ending(text) if _MARKUP.match(text) else _Ending()


def _json_stops_early(text: str) -> bool:
    try:
        json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        is_at_the_end = error.msg != "Extra data" and _JSON_STUB.match(text, error.pos)
        return bool(is_at_the_end) or error.msg.startswith("Unterminated string")
    except (RecursionError, ValueError):  # too deep, or a number too long: reading the page will tell
        pass
    return False


def _html_ending(text: str) -> _Ending:
    tags = _Tags()
    place, after_start_tag = 0, False
    while token := _TOKEN.search(text, place):
        place, name = token.end(), (token["name"] or "").lower()
        if token["open_comment"] is not None and not tags.is_closed:
            return _Ending("inside a comment")
        if token["stub"] or (name and not token["bracket"]):
            return _Ending("inside a tag")
        after_start_tag = bool(name) and not token["slash"] and name not in VOID and token["attributes"][-1:] != "/"
        if token["slash"]:
            tags.close(name)
        elif after_start_tag:
            tags.open(name, token["attributes"])
            if name in _RAW_TEXT_END:
                if not (end := _RAW_TEXT_END[name].search(text, place)):
                    return _Ending(f"inside <{name}>")
                place = end.start()
    rest = text[place:]
    # Whoever ends a file on purpose mostly ends its last line too.
    in_line = not rest.rstrip(" \t").endswith(("\n", "\r"))
    return tags.ending(in_line=in_line, in_content=after_start_tag or bool(rest.strip()))


class _Tags:
    """The elements that are open at a point of the source, and how the page has closed the others."""

    def __init__(self) -> None:
        self.is_closed = False
        self._stack = [_Open("")]
        self._open: Counter[str] = Counter()
        self._started: Counter[str] = Counter()
        self._ended: Counter[str] = Counter()

    def open(self, name: str, attributes: str) -> None:
        first_class = _CLASS.search(attributes)
        self._stack.append(_Open(name, f"{name}.{first_class[1] if first_class else ''}"))
        self._open[name] += 1
        self._started[name] += 1

    def close(self, name: str) -> None:
        if name in ("html", "body"):
            self.is_closed = True
            del self._stack[1:]
            self._open.clear()
        elif self._open[name]:
            while (element := self._stack.pop()).name != name:
                self._open[element.name] -= 1
            self._open[name] -= 1
            self._ended[name] += 1
            self._stack[-1].closed_children[element.kind] += 1

    def ending(self, *, in_line: bool, in_content: bool) -> _Ending:
        """What to make of a source that stops here: in the middle of a line or not, and in content or after a tag."""
        last = self._stack[-1].name
        needed = [element.name for element in self._stack[1:] if element.name not in _MAY_STAY_OPEN]
        is_always_closed = self._started[last] - 1 == self._ended[last] >= _HABIT
        in_text = in_content and (needed or is_always_closed)
        in_split_value = needed[-1:] == [last] and last not in BLOCKS
        if in_line and (in_text or in_split_value):
            return _Ending(f"inside <{last[:30]}>")
        for parent, element in zip(self._stack, self._stack[1:], strict=False) if needed else ():
            # A row whose fellows were all closed. A last paragraph is often left open, whatever the others do.
            if element.name != "p" and parent.closed_children[element.kind] > _HABIT:
                return _Ending(f"inside <{element.name[:30]}>")
        return _Ending(left_open=needed[-1][:30] if needed else None, is_closed=self.is_closed)
