"""Making a scraper's calls again, with its own library, on any page."""

import copy
import re
import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import bs4
import lxml.html
import parsel
from lxml import etree

from datapro.pages.page import Page
from datapro.pages.text import Element
from datapro.patching.outline import ONLY, CallSite
from datapro.patching.trace import Ask, Parsing
from datapro.tracing.hooks import EXTRACTED, FOLLOWED

_XML_UNSAFE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_XML_NAME = re.compile(r"[A-Za-z_][\w.-]*", re.ASCII)


class CallFails(Exception):
    """The call cannot be made here, or the scraper would find nothing where it always found something."""


class ParsedPage(Page):
    """A page as the scraper's library sees it. `root` is a plain copy in lxml, for repair and the search."""

    def __init__(self, page: Page, parsing: Parsing) -> None:
        super().__init__(page.text, url=page.url, status=page.status)
        self.parsing = parsing
        self._mirrors: dict[int, Element] = {}

    @cached_property
    def top(self) -> Any:
        """What the scraper makes its first calls on."""
        text = self.text
        if self.parsing.library == "parsel":
            return parsel.Selector(text, type="html")
        if self.parsing.library == "soup":
            parser = self.parsing.parser or ""
            with warnings.catch_warnings(action="ignore"):
                return bs4.BeautifulSoup(text, parser if bs4.builder.builder_registry.lookup(parser) else "lxml")
        source = text.encode(errors="replace") if text.strip() else b"<html></html>"
        root = lxml.html.document_fromstring(source, lxml.html.HTMLParser(encoding="utf-8"))
        if self.parsing.has_absolute_links and self.url:
            root.make_links_absolute(self.url, handle_failures="ignore")
        return root

    @cached_property
    def root(self) -> Element:
        if self.parsing.library != "soup":
            own = getattr(self.top, "root", self.top)
            self._own = list(own.iter())  # lxml keeps an element's id only while it is held
            root: Element = copy.deepcopy(own)
            self._mirrors = dict(zip(map(id, self._own), root.iter(), strict=True))
            etree.strip_tags(root, etree.Comment, etree.ProcessingInstruction)
            return root
        root = self._mirrors[id(self.top)] = etree.Element("html")
        for node in self.top.descendants:
            parent = self._mirrors[id(node.parent)]
            if isinstance(node, bs4.Tag) and node.name == "html":
                self._mirrors[id(node)] = parent
            elif isinstance(node, bs4.Tag):
                values = ((name, " ".join(node.get_attribute_list(name))) for name in node.attrs)
                attributes = {name: _XML_UNSAFE.sub("", value) for name, value in values if _XML_NAME.fullmatch(name)}
                tag = node.name if _XML_NAME.fullmatch(node.name) else "_"
                self._mirrors[id(node)] = etree.SubElement(parent, tag, attributes)
            elif not isinstance(node, bs4.element.PreformattedString):
                last = next(reversed(parent), None)
                if last is None:
                    parent.text = (parent.text or "") + _XML_UNSAFE.sub("", node)
                else:
                    last.tail = (last.tail or "") + _XML_UNSAFE.sub("", node)
        return root

    def elements(self, given: Any) -> list[Element]:
        """The elements of `root` that a call's result stands for."""
        _ = self.root
        nodes = given if isinstance(given, list) else [given]
        found = (self._mirrors.get(id(node.root if isinstance(node, parsel.Selector) else node)) for node in nodes)
        return [element for element in found if element is not None and isinstance(element.tag, str)]


def make_call(ask: Ask, node: Any) -> Any:
    try:
        if ask.method == FOLLOWED:
            return (node.root if isinstance(node.root, str) else node.attrib.get("href", "")).strip()
        if ask.method == EXTRACTED:
            return list(dict.fromkeys(node.xpath("descendant-or-self::*[self::a or self::area]/@href").getall()))
        result = getattr(node, ask.method)
        if callable(result):
            with warnings.catch_warnings(action="ignore"):  # the scraper may use old names
                result = result(*map(_revived, ask.args), **{k: _revived(v) for k, v in ask.keywords.items()})
    except Exception as error:  # each library has errors of its own for a selector that it cannot run
        raise CallFails from error
    return list(result) if hasattr(type(result), "__next__") else dict(result) if ask.method == "attrib" else result


def taken_by(site: CallSite, given: Any) -> list[Any]:
    """What a call is made on, of what its parent gave."""
    if site.pick is None:
        return [given]
    matches = matches_in(given)
    if site.pick is ONLY and len({_link_of(match) for match in matches}) > 1:
        raise CallFails
    return matches[site.pick]


def read_below(chain: list[CallSite], nodes: list[Any], asks: Mapping[CallSite, Ask]) -> list[Any]:
    """What the last call of a chain gives, if the first is made on `nodes`. `asks` has the calls that are changed."""
    site, *rest = chain
    results = [make_call(asks.get(site, site.ask), node) for node in nodes]
    if not rest:
        return results
    if site.always_matched and site.is_in_loop and not all(map(matches_in, results)):
        raise CallFails
    return read_below(rest, [node for result in results for node in taken_by(rest[0], result)], asks)


def matches_in(result: Any) -> list[Any]:
    return list(result) if isinstance(result, list) else [] if result is None else [result]


def _link_of(match: Any) -> object:
    """A link that stands above a list and again below it is one match."""
    node = match.root if isinstance(match, parsel.Selector) else match
    return (node.get("href") or id(node)) if hasattr(node, "get") else str(node)


def _revived(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_revived, value))
    if not isinstance(value, dict):
        return value
    if "$object" in value:
        raise ValueError("only the scraper has this argument")
    if "$regex" in value:
        return re.compile(value["$regex"], value["flags"])
    return slice(*value["$slice"]) if "$slice" in value else {key: _revived(item) for key, item in value.items()}
