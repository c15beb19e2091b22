"""How each library spells the search for elements. All else in exported code is the same for both."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from cssselect import HTMLTranslator

from datapro.wrappers.export import soup_css
from datapro.wrappers.export.syntax import Code, literal

_RUNTIME = "datapro.wrappers.export.runtime"
_SHARED = (f"{_RUNTIME}.values", f"{_RUNTIME}.documents", "datapro.wrappers.cleaning", "datapro.pages.states")


class Scope(NamedTuple):
    """Where a search starts: one variable, or a computed list of elements. `tags` are theirs, when known."""

    variable: str | None
    nodes: Code
    tags: frozenset[str] | None = None

    @classmethod
    def named(cls, variable: str, tags: frozenset[str] | None = None) -> "Scope":
        return cls(variable, Code(f"[{variable}]"), tags)


PAGE = Scope.named("page")


class Dialect(ABC):
    modules: tuple[str, ...]  # where its helpers are looked up
    parse: str  # the expression that makes `page` of `text`
    root: Code  # the <html> element, in a list
    markup: str  # the expression that gives the HTML of `row`

    @abstractmethod
    def css(self, scope: Scope, css: str) -> Code: ...

    @abstractmethod
    def xpath(self, scope: Scope, xpath: str) -> Code: ...

    @abstractmethod
    def omit(self, css: str) -> str:
        """The argument that leaves these descendants out of a text."""

    @abstractmethod
    def results(self, nodes: Code) -> Code:
        """The plain number or boolean that an XPath gave."""

    def attributes(self, nodes: Code, name: str) -> Code:
        return nodes.then("attributes", literal(name))


class Parsel(Dialect):
    modules = (f"{_RUNTIME}.for_parsel", *_SHARED)
    parse = 'Selector(root=parse_html(text), type="html")'
    root = PAGE.nodes
    markup = "row.get()"

    def css(self, scope: Scope, css: str) -> Code:
        return (Code(scope.variable) if scope.variable else scope.nodes).then(".css", literal(css))

    def xpath(self, scope: Scope, xpath: str) -> Code:
        return (Code(scope.variable) if scope.variable else scope.nodes).then(".xpath", literal(xpath))

    def omit(self, css: str) -> str:
        return literal(":scope > *" if css == "*" else css)

    def results(self, nodes: Code) -> Code:
        return nodes.then("results")


class Soup(Dialect):
    modules = (*(f"{_RUNTIME}.{name}" for name in ("for_soup", "soup_labels", "soup_tables")), *_SHARED)
    parse = "parse_soup(text)"
    root = Code("page").then(".select", '":root"')
    markup = "str(row)"

    def css(self, scope: Scope, css: str) -> Code:
        if scope == PAGE:
            if rewritten := soup_css.for_page(css):
                return Code("page").then(".select", literal(rewritten))
        elif selector := soup_css.for_scope(css, scope.tags):
            if scope.variable and not selector.may_match_scope:
                return Code(scope.variable).then(".select", literal(selector.css))
            return scope.nodes.then("select", literal(selector.css))
        return self.xpath(scope, HTMLTranslator().css_to_xpath(css))

    def xpath(self, scope: Scope, xpath: str) -> Code:
        return scope.nodes.then("xpath", literal(xpath))

    def omit(self, css: str) -> str:
        if css == "*":
            return literal(":scope > *")
        # Whether the tag itself matches makes no difference to its text.
        if selector := soup_css.for_scope(css, None):
            return literal(selector.css)
        return f"lambda tag: {self.css(Scope.named('tag'), css)}"

    def results(self, nodes: Code) -> Code:
        return nodes

    def attributes(self, nodes: Code, name: str) -> Code:
        if name in soup_css.BOOLEAN_ATTRIBUTES:
            return nodes.then("xpath", literal(f"@{name}")).then("texts")
        return super().attributes(nodes, name)
