"""A wrapper: the rules that turn a page into records."""

import copy
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from datapro.documents import DocumentFormat, DocumentUnreadable, read_document, write_document
from datapro.pages.embedded import objects_in
from datapro.pages.page import Page, PageUnreadable
from datapro.wording import suggest
from datapro.wrappers.extract import whole_page
from datapro.wrappers.levels import DETAIL, TOP, Level, Levels, fields_of, parse_levels, row_as_page, write_levels
from datapro.wrappers.rules import RuleInvalid
from datapro.wrappers.template import Template, names_in, read_designs

_FORMAT = DocumentFormat("wrapper", 3)


class Wrapper:
    """Rules that turn a page into records. `induce` and `repair` make one; or write it by hand:

    >>> wrapper = Wrapper({"rows": "li", "fields": {"name": "b", "price": {"css": "i", "convert": "number"}}})
    >>> wrapper.extract(Page("<ul><li><b>Pen</b> <i>$2.50</i></li></ul>"))
    [{'name': 'Pen', 'price': 2.5}]

    `link` names the field whose link it follows, if it has fields on a detail page.
    """

    levels: Levels
    link: str | None

    def __init__(self, rules: Mapping[str, Any]) -> None:
        if isinstance(rules, Mapping) and "format" in rules:
            saved = Wrapper.from_dict(rules)
            self.levels, self.link = saved.levels, saved.link
        else:
            self.levels, self.link = parse_levels(rules)

    @classmethod
    def of_templates(cls, *templates: Template) -> "Wrapper":
        return cls.of_levels({TOP: templates})

    @classmethod
    def of_levels(cls, levels: Levels, link: str | None = None) -> "Wrapper":
        """Levels without rules are left out, and so are those that no link leads to."""
        ruled = {level: tuple(one for one in templates if one.rules) for level, templates in levels.items()}
        is_linked = link in names_in(ruled.get(TOP, ()))
        kept = {level: found for level, found in ruled.items() if found and (is_linked or not level.is_detail)}
        wrapper = cls.__new__(cls)
        wrapper.levels = {TOP: (Template(None, {}),)} | kept
        wrapper.link = link if any(level.is_detail for level in kept) else None
        return wrapper

    @property
    def templates(self) -> tuple[Template, ...]:
        """The designs of the first page."""
        return self.levels[TOP]

    @property
    def is_flat(self) -> bool:
        """Whether it neither follows a link nor has nested rows."""
        return len(self.levels) == 1

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of the fields that it extracts."""
        return (*fields_of(self.levels, is_detail=False), *self.detail_fields)

    @property
    def detail_fields(self) -> tuple[str, ...]:
        return fields_of(self.levels, is_detail=True)

    def at(self, level: Level) -> "Wrapper":
        """The rules of one level, as a flat wrapper."""
        return Wrapper.of_templates(*self.levels.get(level, ()))

    def extract(self, page: Page, details: Mapping[str, Page] | None = None) -> list[dict[str, Any]]:
        """The page's records, in page order. A missing value is None.

        A list with no values is empty, unless the page's design has no rule for it at all.
        `details` has the pages that `links` names. Without its page, a row's fields from there are None.
        """
        found = self._rows(page)
        records = [record | self._nested(row, page, is_detail=False) for row, record in found]
        if not self.link:
            return records if names_in(self.templates) else [record for record in records if any(record.values())]
        return [record | self._detail((details or {}).get(record[self.link])) for record in records]

    def links(self, page: Page) -> list[str]:
        """The addresses of the detail pages of this page's rows, each once."""
        cells = [record[self.link] for _, record in self._rows(page)] if self.link else []
        return list(dict.fromkeys(cell for cell in cells if isinstance(cell, str)))

    def _rows(self, page: Page) -> list[tuple[Any, dict[str, Any]]]:
        if not isinstance(page, Page):
            raise PageUnreadable(f"Expected a Page, not {type(page).__name__}. Wrap the source: datapro.Page(source).")
        return read_designs(self.templates, page) if names_in(self.templates) else [(whole_page(page), {})]

    def _nested(self, row: Any, page: Page, *, is_detail: bool) -> dict[str, Any]:
        if not (levels := [level for level in self.levels if level.nested and level.is_detail == is_detail]):
            return {}
        inside = row_as_page(row, page)
        return {str(level.nested): [one for _, one in read_designs(self.levels[level], inside)] for level in levels}

    def _detail(self, page: Page | None) -> dict[str, Any]:
        record = dict.fromkeys(self.detail_fields)
        if page is None:
            return record
        page = copy.copy(page)  # its parsed tree is not kept
        own = next((found for _, found in read_designs(self.levels.get(DETAIL, ()), page)), {})
        return record | own | self._nested(whole_page(page), page, is_detail=True)

    def describe(self, field: str) -> str:
        """One field's rule on one line, for people."""
        if field not in self.fields:
            raise RuleInvalid(f"This wrapper has no field {field!r}. {suggest(field, self.fields)}")
        where = f", on the page behind {self.link}" if field in self.detail_fields else ""
        return "; else ".join(self._ways_to(field)) + where

    def _ways_to(self, field: str) -> Iterator[str]:
        for level, templates in self.levels.items():
            for template in templates:
                if level.nested == field:
                    cells = ", ".join(f"{name} ({rule.describe()})" for name, rule in template.rules.items())
                    yield f"rows of {cells} in {f'each {template.rows.describe()}' if template.rows else 'the whole'}"
                elif not level.nested and field in template.rules:
                    yield template.rules[field].describe()

    def describe_rows(self) -> str | None:
        """The rule that finds the rows, on one line. None when each page is one record."""
        if not any(template.rows for template in self.templates):
            return None
        return "; else ".join(t.rows.describe() if t.rows else "the whole page" for t in self.templates)

    def to_dict(self) -> dict[str, Any]:
        """The rules as versioned JSON, in the form in which they are written by hand."""
        body = write_levels(self.levels, self.link)
        # Version 2 added `state`, and 3 levels. A wrapper has the lowest that it needs, for an earlier DataPro.
        needs_state = any(isinstance(rule.get("state"), str) for rule in objects_in(body))
        return (replace(_FORMAT, version=1 + needs_state) if self.is_flat else _FORMAT).stamp(body)

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> "Wrapper":
        """A wrapper from what `to_dict` gave."""

        def build(body: Mapping[str, Any]) -> "Wrapper":
            rules = {key: value for key, value in body.items() if key not in ("format", "version")}
            try:
                # A repair that found nothing has a wrapper with no fields.
                return cls.of_templates() if rules == {"fields": {}} else cls(rules)
            except RuleInvalid as error:
                raise DocumentUnreadable(str(error)) from error

        return _FORMAT.parse(document, build)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rules as JSON that can be edited."""
        write_document(path, self.to_dict())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Wrapper":
        """A wrapper from a file that `save` wrote."""
        return read_document(path, cls.from_dict)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Wrapper) and (self.levels, self.link) == (other.levels, other.link)

    def __hash__(self) -> int:
        return hash(frozenset(self.fields))

    def __repr__(self) -> str:
        return f"<Wrapper of {', '.join(self.fields) or 'no fields'}>"

    def __str__(self) -> str:
        lines = [f"Rows are {rows}"] if (rows := self.describe_rows()) else []
        return "\n".join([*lines, *(f"{name}: {self.describe(name)}" for name in self.fields)]) or "(no rules)"
