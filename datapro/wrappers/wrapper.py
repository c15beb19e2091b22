"""A wrapper: the rules that turn a page into records."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from datapro.documents import DocumentFormat, DocumentUnreadable, read_document, write_document
from datapro.pages.embedded import objects_in
from datapro.pages.page import Page, PageUnreadable
from datapro.wording import suggest
from datapro.wrappers.extract import find_rows, is_blank, read_column
from datapro.wrappers.rules import MAX_FALLBACKS, Rule, RuleInvalid, parse_rows, parse_rule

_FORMAT = DocumentFormat("wrapper", 2)
_KEYS = ("rows", "fields", "fallback")


@dataclass(frozen=True)
class Template:
    """The rules for one design of a page. Without `rows`, the page is one record."""

    rows: Rule | None
    rules: Mapping[str, Rule]

    def extract(self, page: Page) -> list[dict[str, Any]]:
        return [record for _, record in self.read(page)]

    def read(self, page: Page) -> list[tuple[Any, dict[str, Any]]]:
        """Each record, after the row that it is read from."""
        rows = find_rows(self.rows, page)
        columns = [read_column(rule, rows, page) for rule in self.rules.values()]
        required = [n for n, rule in enumerate(self.rules.values()) if rule.required]
        # A heading's value alone does not make a record.
        own = [n for n, rule in enumerate(self.rules.values()) if rule.where != "above"] or range(len(columns))
        return [
            (row, dict(zip(self.rules, cells, strict=True)))
            for row, cells in zip(rows if columns else (), zip(*columns, strict=True), strict=True)
            if not any(is_blank(cells[n]) for n in required) and not all(is_blank(cells[n]) for n in own)
        ]

    def to_dict(self) -> dict[str, Any]:
        rows = {"rows": self.rows.to_dict()} if self.rows else {}
        return rows | {"fields": {name: rule.to_dict() for name, rule in self.rules.items()}}


class Wrapper:
    """Rules that turn a page into records. `induce` and `repair` make one; or write it by hand:

    >>> wrapper = Wrapper({"rows": "li", "fields": {"name": "b", "price": {"css": "i", "convert": "number"}}})
    >>> wrapper.extract(Page("<ul><li><b>Pen</b> <i>$2.50</i></li></ul>"))
    [{'name': 'Pen', 'price': 2.5}]
    """

    def __init__(self, rules: Mapping[str, Any]) -> None:
        self.templates = _parse(rules)

    @classmethod
    def of_templates(cls, *templates: Template) -> "Wrapper":
        wrapper = cls.__new__(cls)
        wrapper.templates = tuple(template for template in templates if template.rules) or (Template(None, {}),)
        return wrapper

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of the fields that it extracts."""
        return tuple(dict.fromkeys(name for template in self.templates for name in template.rules))

    def extract(self, page: Page) -> list[dict[str, Any]]:
        """The page's records, in page order. A missing value is None.

        A list with no values is empty, unless the page's design has no rule for it at all.
        """
        if not isinstance(page, Page):
            raise PageUnreadable(f"Expected a Page, not {type(page).__name__}. Wrap the source: datapro.Page(source).")
        for template in self.templates:
            if records := template.extract(page):
                if len(self.templates) == 1:
                    return records
                return [dict.fromkeys(self.fields) | record for record in records]
        return []

    def describe(self, field: str) -> str:
        """One field's rule on one line, for people."""
        if field not in self.fields:
            raise RuleInvalid(f"This wrapper has no field {field!r}. {suggest(field, self.fields)}")
        rules = (template.rules[field] for template in self.templates if field in template.rules)
        return "; else ".join(rule.describe() for rule in rules)

    def describe_rows(self) -> str | None:
        """The rule that finds the rows, on one line. None when each page is one record."""
        if not any(template.rows for template in self.templates):
            return None
        return "; else ".join(t.rows.describe() if t.rows else "the whole page" for t in self.templates)

    def to_dict(self) -> dict[str, Any]:
        """The rules as versioned JSON, in the form in which they are written by hand."""
        body: dict[str, Any] = {}
        for template in reversed(self.templates):
            body = template.to_dict() | ({"fallback": body} if body else {})
        # Version 2 added `state`. Without it, a wrapper is written as an earlier DataPro can read it.
        needs_state = any(isinstance(rule.get("state"), str) for rule in objects_in(body))
        return (_FORMAT if needs_state else replace(_FORMAT, version=1)).stamp(body)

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
        return isinstance(other, Wrapper) and self.templates == other.templates

    def __hash__(self) -> int:
        return hash(frozenset(self.fields))

    def __repr__(self) -> str:
        return f"<Wrapper of {', '.join(self.fields) or 'no fields'}>"

    def __str__(self) -> str:
        lines = [f"Rows are {rows}"] if (rows := self.describe_rows()) else []
        return "\n".join([*lines, *(f"{name}: {self.describe(name)}" for name in self.fields)]) or "(no rules)"


def _parse(spec: object) -> tuple[Template, ...]:
    if isinstance(spec, Mapping) and "format" in spec:
        return Wrapper.from_dict(spec).templates
    templates: list[Template] = []
    while spec is not None or not templates:
        if not isinstance(spec, Mapping):
            raise RuleInvalid("A wrapper must be a mapping such as {rows: li.item, fields: {title: h2}}.")
        if len(templates) > MAX_FALLBACKS:
            raise RuleInvalid(f"The wrapper has more than {MAX_FALLBACKS} fallbacks. Remove those that no page needs.")
        for key in spec:
            if key not in _KEYS:
                raise RuleInvalid(f"The wrapper has the unknown key {key!r}. {suggest(key, _KEYS)}")
        fields = spec.get("fields")
        if not isinstance(fields, Mapping) or not fields or not all(isinstance(name, str) for name in fields):
            raise RuleInvalid("The wrapper needs 'fields', a rule under each field's name, such as {title: h2}.")
        rows = None if spec.get("rows") is None else parse_rows(spec["rows"])
        rules = {name: parse_rule(rule, owner=f"The rule for {name!r}") for name, rule in fields.items()}
        for name, rule in rules.items():
            if rows is None and (rule.where or rule.column):
                raise RuleInvalid(f"The rule for {name!r} speaks of a row, but the wrapper has no 'rows'. Add it.")
        templates.append(Template(rows, rules))
        spec = spec.get("fallback")
    return tuple(templates)
