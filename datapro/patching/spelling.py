"""A target in the language of the call that is to find it."""

import re
from collections.abc import Iterator, Sequence, Set
from typing import Any

import cssselect
from cssselect import parser

from datapro.pages.text import text_of
from datapro.patching.candidates import ITSELF, Selection
from datapro.patching.outline import CallSite
from datapro.patching.trace import Ask

_SWAP = 1.5  # what it costs to turn a call of `css` into one of `xpath`, or a `find` into a `select_one`
_OTHER_PLACE = 3.0  # and to read an attribute for a text, or a text for an attribute
_CUT = 1.5  # and to cut a text
_MARKS = (":", " - ", " – ", "·", "|")
_AMOUNT = re.compile(r"([$€£¥]) ?[\d.,]+|[\d.,]+( [A-Za-z$€£¥]{1,10})")  # with a currency sign, or with a unit
_ATTRIBUTE = re.compile(r"[A-Za-z][\w-]*", re.ASCII)
_CSS_READS = re.compile(r"( ?::text|::attr\(.*?\))\s*$")
_XPATH_READS = re.compile(r"(/{0,2}text\(\)|/?@[\w:-]+)\)?(?:\[[^]]*\]\)?)*\s*$")
_XPATH_STRING = re.compile(r"\s*(?:normalize-space|string|substring[\w-]*|translate|concat)\(")
_SIMPLE = re.compile(r"([a-z][a-z0-9]*)?(?:\.([\w-]+)|#([\w-]+)|\[([\w-]+)=\"([^\"]*)\"\])?")
FINDS = {"find": "select_one", "find_all": "select", "findAll": "select", "__call__": "select"}


class Speller:
    """For one call. With `may_swap`, it can become a call of another method."""

    def __init__(self, site: CallSite, library: str, classes: Set[str], *, may_swap: bool) -> None:
        self._ask = site.ask
        self._library = library
        self._classes = classes  # of the pages
        self._may_swap = may_swap
        self._start = ".//" if site.parent else "//"
        selector = site.ask.selector or ""
        self._is_string = site.ask.method == "xpath" and bool(_XPATH_STRING.match(selector))
        found = (_CSS_READS if site.ask.method == "css" else _XPATH_READS).search(selector)
        self._tail = found[1] if found and site.ask.method in ("css", "xpath") else ""

    def spell(self, targets: Sequence[Selection], attributes: Sequence[str] = ()) -> Iterator[tuple[float, Ask]]:
        """Each way to ask for the matches of any of the targets, with what it adds to their cost."""
        method, css = self._ask.method, ", ".join(target.css for target in targets)
        attributes = [name for name in attributes if _ATTRIBUTE.fullmatch(name)]
        reads_text = bool(self._tail) or self._is_string
        is_label = any(target.is_label for target in targets)
        if method == "xpath" or (method == "css" and self._may_swap):
            for cost, path in self._xpaths(targets, attributes) if reads_text or not is_label else ():
                yield cost + _SWAP * (method == "css"), Ask.of("xpath", path, **self._namespaces)
        if is_label or method == "xpath":
            return
        if method == "css":
            tails = ["::text", " ::text", *(f"::attr({name})" for name in attributes)] if reads_text else [""]
            for tail in tails:
                whole = ", ".join(target.css + tail for target in targets)
                yield (
                    self._novelty(tail),
                    Ask.of(method, whole.removeprefix(ITSELF) if css == ITSELF and tail else whole),
                )
        elif self._library == "soup":
            yield from self._for_soup(css.replace(":contains(", ":-soup-contains("))
        elif method == "cssselect":
            yield 0.0, Ask.of(method, css, *self._ask.args[1:], **self._ask.keywords)
        elif method in ("find_class", "get_element_by_id"):
            if (simple := _SIMPLE.fullmatch(css)) and (name := simple[2 if method == "find_class" else 3]):
                yield 0.0, Ask.of(method, name, *self._ask.args[1:])
        elif len(targets) == 1:  # ElementPath, a small part of XPath
            path = _XPathWriter(None, self._library).path(css, ".//")
            yield 0.0, Ask.of(method, path, *self._ask.args[1:], **self._ask.keywords)

    @property
    def _namespaces(self) -> dict[str, Any]:
        return self._ask.keywords if self._ask.method == "xpath" else {}

    def _novelty(self, tail: str) -> float:
        """The scraper's own way of reading is kept if it can be."""
        if tail == self._tail or (tail.startswith("/") and tail.lstrip("/") == self._tail):
            return 0.0
        was_attribute, is_attribute = (bool(re.search("@|::attr", one)) for one in (self._tail, tail))
        return _OTHER_PLACE if is_attribute != was_attribute else 0.6

    def _xpaths(self, targets: Sequence[Selection], attributes: Sequence[str]) -> Iterator[tuple[float, str]]:
        paths = [_XPathWriter(self._classes, self._library).path(target.css, self._start) for target in targets]
        path = paths[0] if len(paths) == 1 else f"({' | '.join(paths)})"
        if not (self._tail or self._is_string):
            yield from ((0.0, path), (1.0, f"({path})[1]"), (1.0, f"({path})[last()]"))
            return
        # In lxml a function gives a string and a path gives a list, and the scraper expects one of the two.
        gives_lists, gives_strings = (self._library == "parsel" or self._is_string == kind for kind in (False, True))
        if targets[0].is_label:
            wholes = tails = ["/following-sibling::text()[1]"]
        else:
            wholes = ["", "/text()[normalize-space()]", *(f"/@{name}" for name in attributes)]
            tails = ["/text()", "//text()", *wholes[1:], "//text()[normalize-space()]", "/text()[last()]"]
        for tail in tails if gives_lists else ():
            cost = self._novelty(tail) + self._is_string
            yield from (
                (cost, path + tail),
                (cost + 1.0, f"({path}{tail})[1]"),
                (cost + 1.0, f"({path}{tail})[last()]"),
            )
        for tail in wholes if gives_strings else ():
            cost = (
                0.7 * (not self._is_string) + 0.1 * bool(tail) + _OTHER_PLACE * (("@" in tail) != ("@" in self._tail))
            )
            yield cost, f"normalize-space({path}{tail})"
            yield cost + 1.0, f"normalize-space(({path}{tail})[last()])"
            for cut in self._cuts(targets[0]) if len(targets) == 1 and "@" not in tail else ():
                yield cost + _CUT - 0.5 * (":" in cut), f"normalize-space({cut.format(path + tail)})"

    def _cuts(self, target: Selection) -> Iterator[str]:
        """Ways to take the value out of a longer text, at a mark that the text has."""
        texts = " ".join("".join(element.itertext()) for element in (*target.elements[:3], *target.elements[-1:]))
        for mark in (mark for mark in _MARKS if mark in texts):
            yield f'substring-after({{0}}, "{mark}")'
            yield from [f'substring-before({{0}}, "{mark}")'] * (mark != ":")
        if amount := _AMOUNT.fullmatch(text_of(target.elements[0]) if target.elements else ""):
            sign, unit = amount.groups()
            yield f'substring-after({{0}}, "{sign}")' if sign else f'substring-before({{0}}, "{unit}")'

    def _for_soup(self, css: str) -> Iterator[tuple[float, Ask]]:
        method, args, keywords = self._ask.method, self._ask.args, self._ask.keywords
        if method not in FINDS:
            yield 0.0, Ask.of(method, css, *args[1:], **keywords)
            return
        limit = {"limit": keywords["limit"]} if "limit" in keywords else {}
        if css and (simple := _SIMPLE.fullmatch(css)):
            tag, class_name, identifier, attribute, value = simple.groups()
            wanted = {"class": class_name} if class_name else {"id": identifier} if identifier else {}
            wanted = {attribute: value} if attribute else wanted
            yield 0.0, Ask.of(method, *self._as_find(tag, wanted)[0], **self._as_find(tag, wanted)[1], **limit)
        elif self._may_swap:
            yield _SWAP, Ask.of(FINDS[method], css, **limit)

    def _as_find(self, tag: str | None, wanted: dict[str, str]) -> tuple[list[Any], dict[str, Any]]:
        """In the style of the scraper's own call."""
        first, second = [tag] if tag else [], next(iter(self._ask.args[1:]), None)
        if tag and wanted and (isinstance(second, dict) or (isinstance(second, str) and "class" in wanted)):
            return [tag, wanted if isinstance(second, dict) else wanted["class"]], {}
        if wanted and (
            "attrs" in self._ask.keywords or not set(wanted) <= {"class", "id", "itemprop", "rel", "property"}
        ):
            return first, {"attrs": wanted}
        return first, {"class_" if name == "class" else name: value for name, value in wanted.items()}


class _XPathWriter:
    """The CSS of a target as the XPath that a person would write. cssselect's own is several lines long."""

    def __init__(self, classes: Set[str] | None, library: str) -> None:
        self._classes = classes  # None where only whole attributes can be compared
        self._library = library

    def path(self, css: str, start: str) -> str:
        path = self._steps(cssselect.parse(css)[0].parsed_tree)
        return path if path.startswith(".") else start + path

    def _steps(self, tree: Any) -> str:
        if isinstance(tree, parser.CombinedSelector):
            left, right = self._steps(tree.selector), self._steps(tree.subselector)
            if tree.combinator == "+":
                return f"{left}/following-sibling::{re.sub(r'^[^[]+', lambda tag: tag[0] + '[1]', right)}"
            return left + ("/" if tree.combinator == ">" else "//") + right
        if isinstance(tree, parser.Element):
            return tree.element or "*"
        if isinstance(tree, parser.Pseudo) and tree.ident == "scope":
            return "."
        return f"{self._steps(tree.selector)}[{self._test(tree)}]"

    def _test(self, tree: Any) -> str:
        if isinstance(tree, parser.Class):
            return self._has_class(tree.class_name)
        if isinstance(tree, parser.Hash):
            return f'@id="{tree.id}"'
        if isinstance(tree, parser.Attrib):
            if tree.value is None:
                return f"@{tree.attrib}"
            value = tree.value.value
            return f'@{tree.attrib}="{value}"' if tree.operator == "=" else f'contains(@{tree.attrib}, "{value}")'
        if isinstance(tree, parser.Negation):
            inner = tree.subselector
            return f"not(self::{inner.element})" if isinstance(inner, parser.Element) else f"not({self._test(inner)})"
        if isinstance(tree, parser.Pseudo):
            return "not(following-sibling::*)" if tree.ident == "last-child" else "not(preceding-sibling::*)"
        value = tree.arguments[0].value
        return f'contains(., "{value}")' if tree.name == "contains" else str(value)

    def _has_class(self, name: str) -> str:
        if self._classes is None:
            return f'@class="{name}"'
        if not any(name in other and name != other for other in self._classes):
            return f'contains(@class, "{name}")'
        return (
            f'has-class("{name}")' if self._library == "parsel" else f'contains(concat(" ", @class, " "), " {name} ")'
        )
