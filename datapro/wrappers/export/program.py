"""A wrapper as a Python module that stands alone."""

from collections.abc import Iterator, Mapping, Sequence

from datapro.wrappers.export import steps
from datapro.wrappers.export.bundling import bundle, global_names
from datapro.wrappers.export.dialects import PAGE, Dialect, Scope
from datapro.wrappers.export.soup_css import tags_of
from datapro.wrappers.export.syntax import Code, identifier, indented, lay_out, lay_out_chain, literal
from datapro.wrappers.levels import DETAIL, Level
from datapro.wrappers.rules import Rule
from datapro.wrappers.template import Template, names_in
from datapro.wrappers.wrapper import Wrapper

_DISTRIBUTIONS = {"bs4": ("beautifulsoup4", "lxml")}
# Shared by all the rules; each may use those before it.
_SHARED = ("text_and_url", "reply", "page", "xpath", "base", "things", "states", "tables")


def write_module(wrapper: Wrapper, dialect: Dialect) -> str:
    """The source of a module with `extract(text, url)`, and `extract_detail(text, url)` if it follows a link."""
    functions: dict[Level, str] = {}
    for level in wrapper.levels:
        if level.nested:
            functions[level] = identifier(level.nested, "rows", functions.values())
    on_first, on_detail = (
        {str(level.nested): name for level, name in functions.items() if level.is_detail == is_detail}
        for is_detail in (False, True)
    )
    about = "The records on a page: `extract(response.text, response.url)`."
    parts = [_function("extract", about, wrapper.templates, dialect, on_first)]
    if wrapper.link:
        parts.append(_detail(wrapper, dialect, on_detail))
    about = "The rows that are nested in a record."
    parts += [_function(name, about, wrapper.levels[level], dialect, {}) for level, name in functions.items()]
    code = "\n\n\n".join(parts)
    needs = bundle(code, dialect.modules)
    install = sorted({name for library in needs.libraries for name in _DISTRIBUTIONS.get(library, [library])})
    requirements = ", ".join(["Python 3.11+", *install])
    heading = f'"""Written by `datapro export wrapper`, and yours to edit. Needs {requirements}."""'
    opening = f"{heading}\n\n{needs.imports}"
    return f"{opening}\n\n\n{code}\n\n\n{needs.helpers}\n"


def _function(name: str, about: str, templates: Sequence[Template], dialect: Dialect, nested: Mapping[str, str]) -> str:
    """One level's function. `nested` has the function for each field of nested rows."""
    bodies = [_TemplateWriter(template, dialect, nested).write() for template in templates]
    stem = "design" if name == "extract" else f"{name}_design"
    body, designs = (bodies[0], []) if len(bodies) == 1 else _in_turn(stem, bodies, names_in(templates))
    statements = indented([f'"""{about}"""', *_prologue(body, dialect), *body])
    return "\n".join([f'def {name}(text, url=""):', *statements, *designs])


def _detail(wrapper: Wrapper, dialect: Dialect, nested: Mapping[str, str]) -> str:
    own = wrapper.at(DETAIL)
    blank = f"dict.fromkeys([{', '.join(map(literal, own.fields))}])"
    statements = [
        '"""What the page at a record\'s LINK adds to it: `record | extract_detail(response.text, response.url)`."""',
        f"record = next(iter(detail_records(text, url)), {blank})" if own.fields else "record = {}",
        *(f"record[{literal(field)}] = {function}(text, url)" for field, function in nested.items()),
        "return record",
    ]
    parts = [
        f"LINK = {literal(wrapper.link or '')}",
        "\n".join(['def extract_detail(text, url=""):', *indented(statements)]),
    ]
    if own.fields:
        parts.append(_function("detail_records", "The first is the page's own.", own.templates, dialect, {}))
    return "\n\n\n".join(parts)


def _in_turn(stem: str, bodies: list[list[str]], fields: Sequence[str]) -> tuple[list[str], list[str]]:
    """Code that tries each design of the page until one gives records, and the function for each."""
    calls = [Code(f"{stem}_{n}({', '.join(_shared_in(body))})") for n, body in enumerate(bodies, 1)]
    lines = [
        *lay_out_chain("records = ", "or", calls, "", 1),
        f"blank = dict.fromkeys([{', '.join(map(literal, fields))}])",
        "return [blank | record for record in records]",
    ]
    functions = [["", "", f"def {call}:", *indented(body)] for call, body in zip(calls, bodies, strict=True)]
    return lines, [line for function in functions for line in function]


def _shared_in(body: Sequence[str]) -> list[str]:
    used = global_names("\n".join(["def body():", *indented(body)]))
    return [name for name in _SHARED if name in used]


def _prologue(body: Sequence[str], dialect: Dialect) -> list[str]:
    """The statements that make what the body uses, and no more."""
    used = set(_shared_in(body))
    used |= {"reply"} if "states" in used else set()
    reads_html = bool(used & {"page", "xpath", "things", "states"}) or ("base" in used and "reply" not in used)
    lines = ["reply = parse_reply(text)"] if "reply" in used else []
    lines += ["size = len(text)"] * ("states" in used)
    lines += ["text_and_url = text, url"] * ("text_and_url" in used)
    if "reply" in used and reads_html:
        lines += ["if reply is not None:", '    text = ""  # a JSON reply holds no elements']
    makers = {
        "xpath": "XPath(page, text)",
        "base": "base_url(page, url)" if reads_html else "url",
        "things": "json_ld(page)",
        "states": "reply_states(reply, size) or states_of(page)",
        "tables": "Tables()",
    }
    if reads_html:
        lines.append(f"page = {dialect.parse}")
    return lines + [f"{name} = {maker}" for name, maker in makers.items() if name in used]


class _TemplateWriter:
    """The statements that turn a page of one design into records."""

    def __init__(self, template: Template, dialect: Dialect, nested: Mapping[str, str]) -> None:
        self._template = template
        self._nested = nested
        self._dialect = dialect
        rows = template.rows
        self._json_rows = bool(rows and (rows.json or rows.ld))
        self._scope = Scope.named("row", tags_of(rows.css) if rows.css else None) if rows else PAGE
        self._depth = 2 if rows else 1
        self._names: set[str] = set()
        self._before_rows: list[str] = []
        self._parsed: dict[Code, str] = {}

    def write(self) -> list[str]:
        entries = [line for name, rule in self._template.rules.items() for line in self._entry(name, rule)]
        body = [line for found, name in self._parsed.items() for line in lay_out(f"{name} = ", found, "", self._depth)]
        body += ["record = {", *indented(entries), "}"]
        nested = [f"record[{literal(field)}] = {name}({self._inside()})" for field, name in self._nested.items()]
        if not self._template.rules:
            return ["record = {}", *nested, "return [record] if any(record.values()) else []"]
        if self._template.rows is None and not nested:
            return [*body, *lay_out_chain("return [record] if ", "and", self._conditions(), " else []", 1)]
        body += [*lay_out_chain("if ", "and", self._conditions(), ":", self._depth), *indented(nested)]
        if self._template.rows is None:
            return [*body, "    return [record]", "return []"]
        body.append("    records.append(record)")
        rows = self._rows(self._template.rows)
        if self._before_rows:
            loop = [*lay_out("rows = ", rows, "", 1), *self._before_rows, "for n, row in enumerate(rows):"]
        else:
            loop = lay_out("for row in ", rows, ":", 1)
        return ["records = []", *loop, *indented(body), "return records"]

    def _inside(self) -> str:
        """The arguments that give a row to the function of its nested rows."""
        if self._template.rows is None:
            return "*text_and_url"
        return f"{'json.dumps(row)' if self._json_rows else self._dialect.markup}, base"

    def _rows(self, rule: Rule) -> Code:
        if self._json_rows:
            return steps.query(rule, self._documents(rule, PAGE))
        nodes = steps.find(rule, PAGE, self._dialect)
        return nodes.then("elements") if rule.xpath else nodes

    def _entry(self, name: str, rule: Rule) -> list[str]:
        """A field's place in the record: its cell by its rule, or else by each fallback."""
        cells = [steps.collect(choice, self._values(name, choice)) for choice in _choices(rule)]
        if len(cells) > 1 and steps.can_be_zero(rule):
            cells = [Code("first_filled", tuple(cells))]
        return lay_out_chain(f"{literal(name)}: ", "or", cells, ",", self._depth + 1)

    def _values(self, name: str, rule: Rule) -> Code:
        if self._json_rows and (rule.where or (steps.needs_elements(rule) and not rule.reads_page)):
            return steps.NOTHING
        if rule.where:
            return self._beside(name, rule)
        if self._json_rows and not rule.reads_page:
            row = self._scope.nodes
            texts = steps.read_json(rule, steps.query(rule, row) if rule.json else row)
        elif rule.json or rule.ld:
            texts = steps.read_json(rule, steps.query(rule, self._parse_once(rule)))
        else:
            texts = steps.read_nodes(rule, steps.find(rule, self._scope, self._dialect), self._dialect)
        return steps.clean(rule, texts)

    def _documents(self, rule: Rule, scope: Scope) -> Code:
        if scope == PAGE and not (steps.needs_elements(rule) or rule.reads_page or rule.variable):
            return Code("[reply]")
        return steps.documents(rule, steps.find(rule, scope, self._dialect), self._dialect)

    def _parse_once(self, rule: Rule) -> Code:
        """A variable for the rule's JSON, so that fields from one script do not each parse it."""
        found = self._documents(rule, self._scope)
        if rule.reads_page or not found.arguments:
            return found
        if found not in self._parsed:
            self._parsed[found] = self._name(rule.variable or "embedded", "documents")
        return Code(self._parsed[found])

    def _beside(self, name: str, rule: Rule) -> Code:
        """Values from above or below the row, which are read for all rows at once."""
        if steps.is_scalar(rule):
            return steps.NOTHING
        nodes = Code("nodes")
        if rule.json:
            texts = steps.read_json(rule, steps.query(rule, steps.documents(rule, nodes, self._dialect)))
        else:
            texts = steps.read_nodes(rule, nodes, self._dialect)
        values = steps.clean(rule, texts)
        read = values.head if values.arguments == (nodes,) else Code(f"lambda nodes: {values.head}", values.arguments)
        found = steps.find(rule, PAGE, self._dialect)
        found = (found.then("elements") if rule.xpath else found).then(str(rule.where), "rows", "page", read)
        variable = self._name(name, "by_row")
        self._before_rows += lay_out(f"{variable} = ", found, "", 1)
        return Code(f"{variable}[n]")

    def _conditions(self) -> list[Code]:
        """The tests that a record must pass."""
        rules = self._template.rules
        # A heading's value alone does not make a record.
        own = [name for name, rule in rules.items() if rule.where != "above"] or list(rules)
        required = [name for name, rule in rules.items() if rule.required]
        tests = [Code(_filled(f"record[{literal(name)}]", [rules[name]])) for name in required]
        if set(own) & set(required):
            return tests
        cells = _filled("cell", [rules[name] for name in own])
        if headings := ", ".join(literal(name) for name in rules if name not in own):
            cells += f" for name, cell in record.items() if name not in [{headings}]"
        else:
            cells = "record.values()" if cells == "cell" else f"{cells} for cell in record.values()"
        return [*tests, Code(cells).then("any")]

    def _name(self, text: str, suffix: str) -> str:
        name = identifier(text, suffix, self._names)
        self._names.add(name)
        return name


def _choices(rule: Rule | None) -> Iterator[Rule]:
    while rule:
        yield rule
        rule = rule.fallback


def _filled(cell: str, rules: Sequence[Rule]) -> str:
    """The plainest test that a cell from one of these rules has a value."""
    return f"{cell} not in (None, [])" if any(map(steps.can_be_zero, rules)) else cell
