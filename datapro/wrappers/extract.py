"""Running rules on a page."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

from jmespath.exceptions import JMESPathError
from lxml import etree

from datapro.pages.embedded import json_text
from datapro.pages.json_ld import short_type
from datapro.pages.labels import find_label
from datapro.pages.lookups import embedded, grid_of, positions_of, states_of, things_of
from datapro.pages.page import Page
from datapro.pages.text import Element, lines_of, markup_lines, squeeze, text_of
from datapro.wrappers.rules import Rule, RuleInvalid, compile_css, compile_json, compile_xpath


def whole_page(page: Page) -> Any:
    """The one row of a page that has no rule for rows."""
    return page.root if page.data is None else page.data


def find_rows(rule: Rule | None, page: Page) -> list[Any]:
    """The page's rows: elements, or JSON values."""
    if rule is None:
        return [whole_page(page)]
    found = _locate(rule, whole_page(page), page)
    if rule.json or rule.ld:
        return flatten(_query(rule, found, page))
    return [node for node in found if isinstance(node, Element)]


def read_column(rule: Rule, rows: Sequence[Any], page: Page) -> list[Any]:
    """One field's cell for each row."""
    if rule.where:
        cells = [cell_of(rule, values) for values in _beside(rule, rows, page)]
    else:
        first = not rule.many and rule.join is None and not rule.index
        cells = [cell_of(rule, _values(rule, _locate(rule, row, page), page, first=first)) for row in rows]
    if rule.fallback and any(map(is_blank, cells)):
        others = read_column(rule.fallback, rows, page)
        cells = [other if is_blank(cell) else cell for cell, other in zip(cells, others, strict=True)]
    return cells


def first_element(rule: Rule, row: Any, page: Page) -> Element | None:
    """The element from which a rule reads its first value in a row, if it reads one."""
    nodes = [] if rule.json or rule.ld else _locate(rule, page.root if rule.where else row, page)
    return next((node for node in nodes if isinstance(node, Element) and _values(rule, [node], page)), None)


def is_blank(cell: object) -> bool:
    return cell is None or cell == []


def refine(rule: Rule, texts: list[str], base: str) -> list[Any]:
    """Split, cut and convert texts that were read from a page."""
    values: Any = texts
    for function, argument, options, needs_base in rule.calls:
        values = function(values, argument, **({**options, "base": base} if needs_base else options))
    return list(values)


def cell_of(rule: Rule, values: list[Any]) -> Any:
    """The cell that a rule makes of its values."""
    if rule.many:
        return values
    if rule.join is not None:
        return rule.join.join(map(str, values)) or None
    index = rule.index or 0
    return values[index] if -len(values) <= index < len(values) else None


def _locate(rule: Rule, row: Any, page: Page) -> list[Any]:
    """Elements, or the strings that an XPath or a label gives, or the JSON row itself."""
    if not isinstance(row, Element):
        return [] if rule.css or rule.xpath or rule.label or rule.column or rule.attr else [row]
    nodes = [row]
    if rule.column is not None:
        grid = grid_of(row, page)
        cell = grid.cell(row, rule.column) if grid else None
        if cell is None:
            return []
        nodes = [cell]
    if rule.label:
        found = find_label(nodes[0], rule.label)
        if found is None:
            return []
        one_block = len(found.elements) == 1 and text_of(found.elements[0]) == found.text
        if not (rule.css or rule.xpath or rule.attr or one_block):
            return [found.text]
        nodes = found.elements
    if rule.css or rule.xpath:
        return _select(rule, nodes) or (_select(rule.without_tbody, nodes) if rule.without_tbody else [])
    return [script for node in nodes for script in node.iter("script")] if rule.variable else nodes


def _select(rule: Rule, nodes: list[Element]) -> list[Any]:
    if rule.css:
        select = compile_css(rule.css)
        return [match for node in nodes for match in select(node)]
    return [match for node in nodes for match in _run_xpath(rule.xpath or "", node)]


def _run_xpath(xpath: str, node: Element) -> list[Any]:
    try:
        found = compile_xpath(xpath)(node)
    except (etree.XPathError, re.error) as error:
        raise RuleInvalid(f"The XPath {xpath!r:.200} cannot be run ({error}). Correct it.") from error
    return found if isinstance(found, list) else [found]


def _query(rule: Rule, nodes: list[Any], page: Page) -> list[Any]:
    """What the rule's JMESPath finds in the JSON that the nodes hold."""
    if rule.ld:
        nodes = things_of(page).get(short_type(rule.ld), [])
    elif rule.state:
        nodes = states_of(page).get(rule.state, [])
    found = []
    for node in nodes:
        if isinstance(node, Element):
            text = (node.get(rule.attr) if rule.attr else node.text) or ""
            if rule.variable:
                node = embedded(text, page, assigned=True).get(rule.variable) if rule.variable in text else None
            else:
                node = embedded(text, page, assigned=False)
        elif (rule.xpath or rule.label) and isinstance(node, str):
            node = embedded(node, page, assigned=False)
        try:
            found.append(None if node is None else compile_json(rule.json or "@").search(node))
        except (JMESPathError, TypeError) as error:
            if "Unknown function" in str(error) or "argument" in str(error):
                raise RuleInvalid(f"The JMESPath {rule.json!r:.200} cannot be run ({error}). Correct it.") from error
            # Otherwise this page's data has another type than the path expects, so the value is missing.
    return found


def flatten(values: list[Any]) -> list[Any]:
    flat, stack = [], values[::-1]
    while stack:
        value = stack.pop()
        if isinstance(value, list):
            stack.extend(reversed(value))
        elif value is not None:
            flat.append(value)
    return flat


def _values(rule: Rule, nodes: list[Any], page: Page, *, first: bool = False) -> list[Any]:
    if rule.json or rule.ld:
        nodes = flatten(_query(rule, nodes, page))
    base = page.base_url if rule.conversion and rule.conversion.needs_base else ""
    values: list[Any] = []
    for node in nodes:
        values += refine(rule, _texts(rule, node), base)
        if first and values:
            break
    return values


def _texts(rule: Rule, node: Any) -> list[str]:
    if not isinstance(node, Element):
        text = json_text(node)
    elif rule.attr:
        text = node.get(rule.attr, "")
    else:
        omit = set(node if rule.omit == "*" else compile_css(rule.omit)(node)) if rule.omit else ()
        if rule.lines:
            return lines_of(node, omit)
        text = text_of(node, omit)
        if not rule.markup:
            return [text] if text else []
    if rule.markup:
        lines = markup_lines(text)
        return lines if rule.lines or not lines else [" ".join(lines)]
    return [line for part in (text.split("\n") if rule.lines else [text]) if (line := squeeze(part))]


def _beside(rule: Rule, rows: Sequence[Any], page: Page) -> list[list[Any]]:
    """For each row, the values of the nearest match above it, or of the matches from it down to the next row."""
    if not rows or not isinstance(rows[0], Element):
        return [[] for _ in rows]
    positions = positions_of(page)
    matches = [node for node in _locate(rule, page.root, page) if isinstance(node, Element)]
    read = [(positions[node], values) for node in matches if (values := _values(rule, [node], page))]
    places = [place for place, _ in read]
    starts = [bisect_left(places, positions[row]) for row in rows]
    if rule.where == "above":
        return [list(read[start - 1][1]) if start else [] for start in starts]
    ends = [*starts[1:], bisect_left(places, end_of_run(rows, positions))]
    return [[v for _, values in read[start:end] for v in values] for start, end in zip(starts, ends, strict=True)]


def end_of_run(rows: Sequence[Element], positions: dict[Element, int]) -> int:
    """Where the last row ends: with the element that holds all the rows, so that it does not take in the footer."""
    around = set(rows[0].iterancestors())
    holder = next((parent for parent in rows[-1].iterancestors() if parent in around), None)
    while holder is not None and holder.getnext() is None:
        holder = holder.getparent()
    following = None if holder is None else holder.getnext()
    return len(positions) if following is None else positions[following]
