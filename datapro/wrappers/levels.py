"""The levels of a wrapper: a page's rows, the detail pages that they link to, and the rows nested in either."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from lxml import etree

from datapro.pages.page import Page
from datapro.pages.text import Element
from datapro.wording import suggest
from datapro.wrappers.extract import whole_page
from datapro.wrappers.rules import RuleInvalid
from datapro.wrappers.template import KEYS, Template, names_in, nested_in, parse_designs, write_designs

Value = TypeVar("Value")


class Level(NamedTuple):
    """Where rules act: on the first page or on a detail page, and there perhaps on the rows of one field."""

    is_detail: bool = False
    nested: str | None = None

    def called(self, name: str) -> str:
        """One of its fields, as people name it."""
        return f"{self.nested}.{name}" if self.nested else name

    def own(self, by_name: Mapping[str, Value], fields: Iterable[str]) -> dict[str, Value]:
        """What people gave for some fields of all levels, for these fields of this one."""
        return {name: by_name[self.called(name)] for name in fields if self.called(name) in by_name}

    @property
    def rows_title(self) -> str:
        return f"Rows of {self.nested or 'the detail page'}" if self != TOP else "Rows"

    def describe(self) -> str:
        return f"In {self.nested}" if self.nested else "On the detail pages" if self.is_detail else "On the first page"


TOP, DETAIL = Level(), Level(is_detail=True)

Levels = Mapping[Level, tuple[Template, ...]]


def row_as_page(row: Any, page: Page) -> Page:
    """Nested rows are found in their parent row as any rows are in a page."""
    if row is whole_page(page):
        return page
    if isinstance(row, Element):
        return Page(etree.tostring(row, method="html", encoding="unicode", with_tail=False), url=page.base_url)
    return Page(json.dumps(row), url=page.url)


def fields_of(levels: Levels, *, is_detail: bool) -> tuple[str, ...]:
    nested = (level.nested for level in levels if level.nested and level.is_detail == is_detail)
    return (*names_in(levels.get(Level(is_detail), ())), *nested)


def parse_levels(spec: Any) -> tuple[Levels, str | None]:
    """The levels of a written wrapper, and the field whose link leads to the detail page."""
    levels = _parse_page(spec, TOP, "The wrapper", "follow")
    if (follow := spec.get("follow")) is None:
        return levels, None
    if not isinstance(follow, Mapping) or not isinstance(link := follow.get("link"), str):
        raise RuleInvalid("'follow' needs 'link', the field that holds each row's link, and the 'fields' of that page.")
    if link not in (names := names_in(levels[TOP])):
        raise RuleInvalid(f"'follow' has the link {link!r}, which is no field. {suggest(link, names)}")
    if any(template.rules[link].many for template in levels[TOP] if link in template.rules):
        raise RuleInvalid(f"The link {link!r} has 'many', and a row can follow only one. Remove 'many'.")
    levels |= _parse_page(follow, DETAIL, "'follow'", "link")
    if twice := [name for name in fields_of(levels, is_detail=True) if name in fields_of(levels, is_detail=False)]:
        raise RuleInvalid(f"{twice[0]!r} is a field of both the wrapper and its 'follow'. Rename one, or remove it.")
    return levels, link


def _parse_page(spec: Any, level: Level, owner: str, further_key: str) -> dict[Level, tuple[Template, ...]]:
    templates = parse_designs(spec, owner=owner, keys=(*KEYS, further_key))
    levels = {level: templates} if level == TOP or names_in(templates) else {}
    for name, inner in nested_in(spec).items():
        templates = parse_designs(inner, owner=f"The field {name!r}")
        if nested_in(inner):
            raise RuleInvalid(f"The nested rows of {name!r} hold further ones. Only one level can be nested.")
        levels[Level(level.is_detail, name)] = templates
    return levels


def write_levels(levels: Levels, link: str | None) -> dict[str, Any]:
    """The inverse of `parse_levels`."""

    def page(is_detail: bool) -> dict[str, Any]:
        body = write_designs(levels.get(Level(is_detail), ())) or {"fields": {}}
        nested = {
            level.nested: write_designs(templates)
            for level, templates in levels.items()
            if level.nested and level.is_detail == is_detail
        }
        return body | {"fields": body["fields"] | nested}

    return page(False) | ({"follow": {"link": link, **page(True)}} if link else {})
