"""A wrapper as a Python module that stands alone."""

import ast
from collections.abc import Sequence

from datapro.wrappers.export import steps
from datapro.wrappers.export.bundling import bundle
from datapro.wrappers.export.dialects import PAGE, Dialect, Scope
from datapro.wrappers.export.soup_css import tags_of
from datapro.wrappers.export.syntax import (
    Call,
    Pipeline,
    excuse_long_lines,
    fits,
    identifier,
    indented,
    literal,
    statements,
    wrapped,
)
from datapro.wrappers.rules import Rule
from datapro.wrappers.wrapper import Template, Wrapper

_RECORDS = "list[dict[str, Any]]"
_DISTRIBUTIONS = {"bs4": ("beautifulsoup4", "lxml")}
# What the rules of a page share, each made once and only if it is used. One may use those before it.
_SHARED = {
    "reply": "parse_reply(text)",
    "page": "parse_html(text)",
    "xpath": "XPath(page, text)",
    "base": "base_url(page, url)",
    "things": "json_ld(page)",
    "tables": "Tables()",
}


def write_module(wrapper: Wrapper, dialect: Dialect) -> str:
    """The source of a module with `extract(response)` and `extract_html(text, url)`."""
    bodies = [_TemplateWriter(template, dialect).write() for template in wrapper._templates]
    body, designs = (bodies[0], []) if len(bodies) == 1 else _in_turn(bodies, wrapper.fields, dialect)
    lines = [
        f"def extract(response: Any) -> {_RECORDS}:",
        f'    """The records on {dialect.response}."""',
        f"    return extract_html(source_of(response.{dialect.body}, response), str(response.url))",
        "",
        "",
        f'def extract_html(text: str, url: str = "") -> {_RECORDS}:',
        '    """The records on a page, given as text. Relative links are resolved against `url`."""',
        *indented([*_prologue(body), *body]),
        *designs,
    ]
    code = "\n".join(excuse_long_lines(lines))
    needs = bundle(code, dialect.modules)
    install = sorted({name for library in needs.libraries for name in _DISTRIBUTIONS.get(library, [library])})
    summary = '"""Extracts records from a page. Written by `datapro export wrapper`, and yours to edit.'
    heading = f'{summary}\n\nNeeds: {", ".join(install)}.\n"""' if install else f'{summary}"""'
    return f"{heading}\n\n{needs.imports}\n\n\n{code}\n\n\n# Helpers\n\n\n{needs.helpers}\n"


def _in_turn(bodies: list[list[str]], fields: Sequence[str], dialect: Dialect) -> tuple[list[str], list[str]]:
    """Code that tries each design of the page until one gives records, and the function for each."""
    types = {"reply": "Any", "page": dialect.page_type, "xpath": "XPath", "base": "str", "things": "Any"}
    lines, functions = [], []
    for n, body in enumerate(bodies, 1):
        shared = _shared_in(body)
        call = f"design_{n}({', '.join(shared)})"
        lines.append(f"records = {call}" if n == 1 else f"records = records or {call}")
        parameters = ", ".join(f"{name}: {types.get(name, 'Tables')}" for name in shared)
        functions += ["", "", f"def design_{n}({parameters}) -> {_RECORDS}:", *indented(body)]
    names = [literal(name) for name in fields]
    listed = f"fields = [{', '.join(names)}]"
    lines += [listed] if fits(listed, 1) else ["fields = [", *indented([f"{name}," for name in names]), "]"]
    return [*lines, "return [dict.fromkeys(fields) | record for record in records]"], functions


def _shared_in(body: Sequence[str]) -> list[str]:
    tree = ast.parse("\n".join(["def body():", *indented(body)]))
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    return [name for name in _SHARED if name in used]


def _prologue(body: Sequence[str]) -> list[str]:
    used = _shared_in(body)
    makers = dict(_SHARED)
    if "reply" in used:
        makers["page"] = 'parse_html(text if reply is None else "")'
        makers["xpath"] = 'XPath(page, text if reply is None else "")'
        if not {"page", "xpath", "things"} & set(used):
            makers["base"] = "url"
    needed = _shared_in([f"{name} = {makers[name]}" for name in used] or ["pass"])
    return [f"{name} = {makers[name]}" for name in needed]


class _TemplateWriter:
    """The statements that turn a page of one design into records."""

    def __init__(self, template: Template, dialect: Dialect) -> None:
        self._template = template
        self._dialect = dialect
        rows = template.rows
        self._json_rows = bool(rows and (rows.json or rows.ld))
        self._scope = Scope.named("row", tags_of(rows.css) if rows.css else None) if rows else PAGE
        self._depth = 2 if rows else 1
        self._names = {"parse_json"}  # the one helper that a name made here could hide
        self._before_rows: list[str] = []
        self._parsed: dict[Pipeline, str] = {}

    def write(self) -> list[str]:
        record = self._record()
        parsing = [line for found, name in self._parsed.items() for line in self._assign(name, found)]
        condition = self._condition()
        if self._template.rows is None:
            if fits(line := f"return [record] if {' and '.join(map(str, condition))} else []", 1):
                return [*parsing, *record, line]
            return [*parsing, *record, *self._guarded(condition, "return [record]"), "return []"]
        rows = self._rows(self._template.rows)
        loop = "for n, row in enumerate(rows):" if self._before_rows else f"for row in {rows}:"
        opening = []
        if self._before_rows or not fits(loop, 1):
            opening = [*statements("rows = ", rows, 1), *self._before_rows]
            loop = loop if self._before_rows else "for row in rows:"
        body = [*parsing, *record, *self._guarded(condition, "records.append(record)")]
        return [*opening, "records = []", loop, *indented(body), "return records"]

    def _rows(self, rule: Rule) -> Pipeline:
        if self._json_rows:
            return steps.query(rule, self._documents(rule, PAGE))
        nodes = steps.find(rule, PAGE, self._dialect)
        return nodes.then("elements") if rule.xpath else nodes

    def _record(self) -> list[str]:
        """A dict display where every field fits on a line, and else an assignment for each."""
        choices = {name: self._choices(name, rule) for name, rule in self._template.rules.items()}
        entries = [f"{literal(name)}: {cells[0]}," for name, cells in choices.items()]
        displayed = all(fits(entry, self._depth + 1) for entry in entries)
        lines = ["record = {", *indented(entries), "}"] if displayed else ["record = {}"]
        for name, (cell, *fallbacks) in choices.items():
            target = f"record[{literal(name)}]"
            if not displayed:
                lines += self._assign(target, cell)
            for fallback in fallbacks:
                lines += [f"if is_blank({target}):", *indented(self._assign(target, fallback, deeper=1))]
        return lines

    def _choices(self, name: str, rule: Rule | None) -> list[Pipeline]:
        """A field's cell by its rule, then by each fallback."""
        cells = []
        while rule:
            cells.append(steps.collect(rule, self._values(name, rule)))
            rule = rule.fallback
        return cells

    def _values(self, name: str, rule: Rule) -> Pipeline:
        if self._json_rows and (rule.where or (steps.needs_elements(rule) and not rule.ld)):
            return steps.NOTHING
        if rule.where:
            return self._beside(name, rule)
        if self._json_rows and not rule.ld:
            row = self._scope.nodes
            texts = steps.read_json(rule, steps.query(rule, row) if rule.json else row)
        elif rule.json or rule.ld:
            texts = steps.read_json(rule, steps.query(rule, self._parse_once(rule)))
        else:
            texts = steps.read_nodes(rule, steps.find(rule, self._scope, self._dialect), self._dialect)
        return steps.clean(rule, texts)

    def _documents(self, rule: Rule, scope: Scope) -> Pipeline:
        if scope == PAGE and not (steps.needs_elements(rule) or rule.ld or rule.variable):
            return Pipeline("[reply]")
        return steps.documents(rule, steps.find(rule, scope, self._dialect), self._dialect)

    def _parse_once(self, rule: Rule) -> Pipeline:
        """A variable for the rule's JSON, so that fields from one script do not each parse it."""
        found = self._documents(rule, self._scope)
        if rule.ld or not found.calls:
            return found
        if found not in self._parsed:
            self._parsed[found] = self._name("{}_json", rule.variable or "embedded")
        return Pipeline(self._parsed[found])

    def _beside(self, name: str, rule: Rule) -> Pipeline:
        """Values from above or below the row, which are read for all rows at once."""
        if steps.is_scalar(rule):
            return steps.NOTHING
        nodes = Pipeline("nodes")
        if rule.json:
            texts = steps.read_json(rule, steps.query(rule, steps.documents(rule, nodes, self._dialect)))
        else:
            texts = steps.read_nodes(rule, nodes, self._dialect)
        values = steps.clean(rule, texts)
        if len(values.calls) == 1 and not values.calls[0].arguments:
            reader = values.calls[0].function
        else:
            reader = self._name("read_{}_values", name)
            body = indented(statements("return ", values, 2))
            self._before_rows += ["", f"def {reader}(nodes: list[Any]) -> Iterable[Any]:", *body, ""]
        found = steps.find(rule, PAGE, self._dialect)
        found = (found.then("elements") if rule.xpath else found).then(str(rule.where), "rows", "page", reader)
        variable = self._name(f"{{}}_{rule.where}", name)
        self._before_rows += statements(f"{variable} = ", found, 1)
        return Pipeline(f"{variable}[n]")

    def _condition(self) -> list[Call]:
        """The tests that a record must pass."""
        rules = self._template.rules
        headings = [name for name, rule in rules.items() if rule.where == "above"]
        if len(headings) == len(rules):
            headings = []
        required = [name for name, rule in rules.items() if rule.required]
        tests = [Call("not is_blank", (f"record[{literal(name)}]",)) for name in required]
        if all(name in headings for name in required):
            besides = [f"besides=[{', '.join(map(literal, headings))}]"] if headings else []
            tests.append(Call("has_values", ("record", *besides)))
        return tests

    def _guarded(self, tests: list[Call], statement: str) -> list[str]:
        if fits(line := f"if {' and '.join(map(str, tests))}:", self._depth):
            return [line, *indented([statement])]
        if len(tests) == 1:
            *opening, closing = wrapped("if ", tests[0], self._depth + 1)
            return [*opening, f"{closing}:", *indented([statement])]
        checks = indented([f"{test}," for test in tests])
        return ["checks = [", *checks, "]", "if all(checks):", *indented([statement])]

    def _assign(self, target: str, pipeline: Pipeline, *, deeper: int = 0) -> list[str]:
        return statements(f"{target} = ", pipeline, self._depth + deeper)

    def _name(self, pattern: str, text: str) -> str:
        name = identifier(pattern, text, self._names)
        self._names.add(name)
        return name
