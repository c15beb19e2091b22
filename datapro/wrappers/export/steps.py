"""One rule as a pipeline of helper calls: find, read, clean, collect. It follows `datapro.wrappers.running`."""

from lxml import etree

from datapro.wrappers.export.dialects import PAGE, Dialect, Scope
from datapro.wrappers.export.syntax import Pipeline, literal
from datapro.wrappers.rules import Rule, compile_xpath

NOTHING = Pipeline("[]")
_CELLS = frozenset({"td", "th"})


def needs_elements(rule: Rule) -> bool:
    return bool(rule.css or rule.xpath or rule.label or rule.column or rule.attr)


def is_scalar(rule: Rule) -> bool:
    """Whether the rule's XPath gives a number or a boolean, which in XPath 1.0 does not depend on the page."""
    return bool(rule.xpath) and isinstance(compile_xpath(rule.xpath)(etree.Element("html")), bool | float)


def find(rule: Rule, scope: Scope, dialect: Dialect) -> Pipeline:
    """The nodes that a rule finds from an element or the page."""
    if rule.column is not None:
        scope = Scope(None, Pipeline("tables").then(".cell", "row", literal(rule.column)), _CELLS)
    if rule.label:
        helper = "labelled_elements" if rule.css or rule.xpath or rule.attr or rule.variable else "labelled"
        scope = Scope(None, scope.nodes.then(helper, literal(rule.label)))
    if rule.xpath:
        return dialect.xpath(scope, rule.xpath)
    if css := rule.css or (rule.variable and "script"):
        return dialect.css(scope, css)
    return dialect.root if scope == PAGE else scope.nodes


def documents(rule: Rule, nodes: Pipeline, dialect: Dialect) -> Pipeline:
    """The JSON that a rule's path runs on."""
    if rule.ld:
        return Pipeline("things").then(".get", literal(rule.ld), "[]")
    if is_scalar(rule):
        return dialect.results(nodes)
    if rule.variable:
        return nodes.then("assigned", literal(rule.variable), *_options(attr=rule.attr))
    return nodes.then("json_in", *_options(attr=rule.attr))


def query(rule: Rule, found: Pipeline) -> Pipeline:
    return found.then("query", literal(rule.json or "@"))


def read_nodes(rule: Rule, nodes: Pipeline, dialect: Dialect) -> Pipeline:
    """The texts of elements."""
    if is_scalar(rule):
        return read_json(rule, dialect.results(nodes))
    omit = [f"omit={dialect.omit(rule.omit)}"] if rule.omit and not rule.attr else []
    if rule.lines:
        return nodes.then("lines", *_options(attr=rule.attr), *omit, *_line_option(rule))
    texts = nodes.then("attributes", literal(rule.attr)) if rule.attr else nodes.then("texts", *omit)
    return texts.then("without_markup") if rule.markup else texts


def read_json(rule: Rule, values: Pipeline) -> Pipeline:
    """The texts of JSON values."""
    if rule.lines:
        return values.then("string_lines", *_line_option(rule))
    return values.then("strings").then("without_markup") if rule.markup else values.then("strings")


def clean(rule: Rule, texts: Pipeline) -> Pipeline:
    if rule.split:
        texts = texts.then("split_at", literal(rule.split))
    if rule.regex:
        texts = texts.then("matching", literal(rule.regex))
    match rule.convert:
        case None:
            return texts
        case "url":
            return texts.then("converted", "to_url", "base=base")
        case "date":
            return texts.then("converted", "to_date", *_options(notation=rule.format, dayfirst=rule.dayfirst))
        case "number" | "integer":
            numbers = texts.then("converted", f"to_{rule.convert}", *_options(decimal=rule.decimal))
            return numbers.then("formatted", literal(rule.format)) if rule.format else numbers
    return texts.then("converted", {"lower": "str.lower", "upper": "str.upper"}[rule.convert])


def collect(rule: Rule, values: Pipeline) -> Pipeline:
    if rule.many:
        return values.then("list")
    if rule.join is not None:
        return values.then("joined", literal(rule.join))
    return values.then("nth", literal(rule.index)) if rule.index else values.then("first")


def _options(**options: str | bool | None) -> list[str]:
    return [f"{name}={literal(value)}" for name, value in options.items() if value]


def _line_option(rule: Rule) -> list[str]:
    return ["split=markup_lines"] if rule.markup else []
