"""The rules for one design of a page, and how they are read from JSON or YAML."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from datapro.pages.page import Page
from datapro.wording import suggest
from datapro.wrappers.extract import find_rows, is_blank, read_column
from datapro.wrappers.rules import MAX_FALLBACKS, Rule, RuleInvalid, parse_rows, parse_rule

KEYS = ("rows", "fields", "fallback")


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


def names_in(templates: Sequence[Template]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for template in templates for name in template.rules))


def read_designs(templates: Sequence[Template], page: Page) -> list[tuple[Any, dict[str, Any]]]:
    """What the first design that gives any record reads, with the fields of all."""
    for template in templates:
        if found := template.read(page):
            if len(templates) == 1:
                return found
            blank = dict.fromkeys(names_in(templates))
            return [(row, blank | record) for row, record in found]
    return []


def write_designs(templates: Sequence[Template]) -> dict[str, Any]:
    body: dict[str, Any] = {}
    for template in reversed(templates):
        body = template.to_dict() | ({"fallback": body} if body else {})
    return body


def parse_designs(spec: object, *, owner: str, keys: tuple[str, ...] = KEYS) -> tuple[Template, ...]:
    """A design and its fallbacks. `keys` are those that the first may have."""
    templates: list[Template] = []
    while spec is not None or not templates:
        if not isinstance(spec, Mapping):
            raise RuleInvalid("A wrapper must be a mapping such as {rows: li.item, fields: {title: h2}}.")
        if len(templates) > MAX_FALLBACKS:
            raise RuleInvalid(f"{owner} has more than {MAX_FALLBACKS} fallbacks. Remove those that no page needs.")
        for key in spec:
            if key not in (known := KEYS if templates else keys):
                raise RuleInvalid(f"{owner} has the unknown key {key!r}. {suggest(key, known)}")
        fields = spec.get("fields")
        if not isinstance(fields, Mapping) or not fields or not all(isinstance(name, str) for name in fields):
            raise RuleInvalid(f"{owner} needs 'fields', a rule under each field's name, such as {{title: h2}}.")
        if templates and (nested := nested_in(spec)):
            raise RuleInvalid(f"{min(nested)!r} has nested rows in a 'fallback'. Put them in the first 'fields'.")
        rows = None if spec.get("rows") is None else parse_rows(spec["rows"])
        plain = {name: rule for name, rule in fields.items() if name not in nested_in(spec)}
        rules = {name: parse_rule(rule, owner=f"The rule for {name!r}") for name, rule in plain.items()}
        for name, rule in rules.items():
            if rows is None and (rule.where or rule.column):
                raise RuleInvalid(f"The rule for {name!r} speaks of a row, but the wrapper has no 'rows'. Add it.")
        if rows and not rules:
            raise RuleInvalid(f"{owner} has 'rows' with only nested rows in them. Add a field of their own.")
        templates.append(Template(rows, rules))
        spec = spec.get("fallback")
    return tuple(templates)


def nested_in(spec: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """The fields that have rows and fields of their own."""
    fields = spec["fields"].items()
    return {name: rule for name, rule in fields if isinstance(rule, Mapping) and rule.keys() & {"rows", "fields"}}
