"""A label's rule as the XPath that a person would write, where that gives the same values on the pages at hand."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from cssselect import HTMLTranslator

from datapro.pages.labels import COLON, MAX_CLIMB
from datapro.pages.page import Page
from datapro.pages.tables import label_key
from datapro.pages.text import UNREAD, Element, squeeze
from datapro.wrappers.extract import find_rows, is_blank, read_column
from datapro.wrappers.rules import Rule
from datapro.wrappers.template import Template
from datapro.wrappers.wrapper import Wrapper

_Listing = tuple[Page, list[Any]]  # a page and its rows


def with_short_labels(wrapper: Wrapper, pages: Sequence[Page]) -> Wrapper:
    def short(template: Template) -> Template:
        listings = [(page, find_rows(template.rows, page)) for page in pages if has_labels(wrapper)]
        return Template(template.rows, {n: _shortened(r, listings) for n, r in template.rules.items()})

    return Wrapper.of_levels({at: tuple(map(short, designs)) for at, designs in wrapper.levels.items()}, wrapper.link)


def has_labels(wrapper: Wrapper) -> bool:
    def has_one(rule: Rule | None) -> bool:
        return rule is not None and (bool(rule.label) or has_one(rule.fallback))

    return any(has_one(rule) for designs in wrapper.levels.values() for one in designs for rule in one.rules.values())


def _shortened(rule: Rule, listings: Sequence[_Listing]) -> Rule:
    fallback, alone = rule.fallback and _shortened(rule.fallback, listings), rule.but(fallback=None)
    is_simple = rule.column is None and not rule.xpath and (rule.css or "a").isalnum()
    if rule.label and is_simple:
        wanted = [read_column(alone, rows, page) for page, rows in listings]
        pairs = (
            pair for (_, rows), cells in zip(listings, wanted, strict=True) for pair in zip(rows, cells, strict=True)
        )
        row = next((row for row, cell in pairs if not is_blank(cell)), None)
        for xpath in _xpaths(row, rule.label, rule.css) if isinstance(row, Element) else ():
            short = alone.but(label=None, css=None, xpath=xpath)
            if rule.attr and rule.attr.isalpha() and xpath.endswith(("]", f"//{rule.css}")):
                short = short.but(attr=None, xpath=f"{xpath}/@{rule.attr}")
            if all(
                read_column(short, rows, page) == cells for (page, rows), cells in zip(listings, wanted, strict=True)
            ):
                return short.but(fallback=fallback)
    return alone.but(fallback=fallback)


def _xpaths(row: Element, label: str, inner_tag: str | None) -> Iterator[str]:
    """From each element that starts with the label, and those that only wrap it."""
    for element in row.iter():
        head = COLON.split(element.text or "", maxsplit=1)[0]
        if element.tag in UNREAD or label_key(head) != label_key(label):
            continue
        for holder in islice((element, *element.iterancestors()), MAX_CLIMB):
            if str(holder.tag).isalnum():
                yield from _from_holder(holder, head, inner_tag, axis="self::" if holder is row else ".//")
            if holder is row:
                break


def _from_holder(holder: Element, head: str, inner_tag: str | None, *, axis: str) -> Iterator[str]:
    text, quote = str(holder.xpath("normalize-space()")), HTMLTranslator.xpath_literal
    is_label = label_key(text) == label_key(head)
    # A no-break space survives `normalize-space`, and cannot be seen in a selector.
    test = f"normalize-space()={quote(text)}" if text.isprintable() else f"contains(., {quote(squeeze(head))})"
    if is_label:
        start, following = f"{axis}{holder.tag!s}[{test}]/following-sibling::", holder.getnext()
        if following is not None and str(following.tag).isalnum():
            inside = f"//{inner_tag}" if inner_tag and inner_tag != following.tag else ""
            yield f"{start}{following.tag!s}[1]{inside}"
        if not inner_tag:
            yield f"{start}text()[1]"
    elif colon := COLON.search(text):
        whole = f"{axis}{holder.tag!s}[starts-with(normalize-space(), {quote(text[: colon.end()])})]"
        yield f"{whole}//{inner_tag}" if inner_tag else f"substring-after({whole}, {quote(colon[0])})"
