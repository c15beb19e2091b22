"""One rule as nested helper calls: find, read, clean, collect. It follows `datapro.wrappers.extract`."""

from lxml import etree

from datapro.pages.json_ld import short_type
from datapro.wrappers.export.dialects import PAGE, Dialect, Scope
from datapro.wrappers.export.syntax import Code, literal
from datapro.wrappers.rules import Rule, compile_xpath

NOTHING = Code("[]")
_CELLS = frozenset({"td", "th"})


def needs_elements(rule: Rule) -> bool:
    return bool(rule.css or rule.xpath or rule.label or rule.column or rule.attr)


def is_scalar(rule: Rule) -> bool:
    """Whether the rule's XPath gives a number or a boolean, which in XPath 1.0 does not depend on the page."""
    return rule.xpath is not None and isinstance(compile_xpath(rule.xpath)(etree.Element("html")), bool | float)


def can_be_zero(rule: Rule) -> bool:
    """Whether the rule or a fallback can give a value that Python takes for false."""
    is_number = bool(rule.conversion and rule.conversion.gives_numbers) and not (
        rule.format or rule.many or rule.join is not None
    )
    return is_number or (rule.fallback is not None and can_be_zero(rule.fallback))


def find(rule: Rule, scope: Scope, dialect: Dialect) -> Code:
    """The nodes that a rule finds from an element or the page."""
    if rule.column is not None:
        scope = Scope(None, Code("tables").then(".cell", "row", literal(rule.column)), _CELLS)
    if rule.label:
        helper = "labelled_elements" if rule.css or rule.xpath or rule.attr else "labelled"
        nodes = dialect.root if scope == PAGE else scope.nodes
        scope = Scope(None, nodes.then(helper, literal(rule.label)))
    if rule.css or rule.xpath:
        found = _select(rule, scope, dialect)
        return found.then("or_else", _select(rule.without_tbody, scope, dialect)) if rule.without_tbody else found
    if rule.variable:
        return scope.nodes.then("scripts") if rule.label else dialect.css(scope, "script")
    return dialect.root if scope == PAGE else scope.nodes


def _select(rule: Rule, scope: Scope, dialect: Dialect) -> Code:
    return dialect.css(scope, rule.css) if rule.css else dialect.xpath(scope, rule.xpath or "")


def documents(rule: Rule, nodes: Code, dialect: Dialect) -> Code:
    """The JSON that a rule's path runs on."""
    if rule.ld:
        return Code("things").then(".get", literal(short_type(rule.ld)), "[]")
    if rule.state:
        return Code("states").then(".get", literal(rule.state), "[]")
    if is_scalar(rule):
        return dialect.results(nodes)
    if rule.variable:
        return nodes.then("assigned", literal(rule.variable), *_options(attr=rule.attr))
    return nodes.then("json_in", *_options(attr=rule.attr))


def query(rule: Rule, found: Code) -> Code:
    return found.then("query", literal(rule.json or "@"))


def read_nodes(rule: Rule, nodes: Code, dialect: Dialect) -> Code:
    """The texts of elements."""
    if is_scalar(rule):
        return read_json(rule, dialect.results(nodes))
    if rule.lines:
        omit = [f"omit={dialect.omit(rule.omit)}"] if rule.omit and not rule.attr else []
        return nodes.then("lines", *_options(attr=rule.attr), *omit, *_line_option(rule))
    if rule.attr:
        texts = dialect.attributes(nodes, rule.attr)
    else:
        texts = nodes.then("texts_without", dialect.omit(rule.omit)) if rule.omit else nodes.then("texts")
    return texts.then("without_markup") if rule.markup else texts


def read_json(rule: Rule, values: Code) -> Code:
    """The texts of JSON values."""
    if rule.lines:
        return values.then("string_lines", *_line_option(rule))
    return values.then("strings").then("without_markup") if rule.markup else values.then("strings")


def clean(rule: Rule, texts: Code) -> Code:
    for function, argument, options, needs_base in rule.calls:
        written = argument.__qualname__ if callable(argument) else literal(argument)
        texts = texts.then(function.__name__, written, *_options(**options), *["base=base"] * needs_base)
    return texts


def collect(rule: Rule, values: Code) -> Code:
    if rule.many:
        return values.then("list")
    if rule.join is not None:
        return values.then("joined", literal(rule.join))
    return values.then("nth", literal(rule.index)) if rule.index else values.then("first")


def _options(**options: str | bool | None) -> list[str]:
    return [f"{name}={literal(value)}" for name, value in options.items() if value]


def _line_option(rule: Rule) -> list[str]:
    return ["split=markup_lines"] if rule.markup else []
