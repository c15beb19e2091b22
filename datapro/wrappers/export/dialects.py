"""How each library spells the search for elements. All else in exported code is the same for both."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from cssselect import HTMLTranslator

from datapro.wrappers.export import soup_css
from datapro.wrappers.export.syntax import Pipeline, literal

_RUNTIME = "datapro.wrappers.export.runtime"
_SHARED = (f"{_RUNTIME}.values", f"{_RUNTIME}.documents", "datapro.wrappers.conversions", "datapro.pages.text")


class Scope(NamedTuple):
    """Where a search starts: one variable, or a computed list of elements. `tags` are theirs, when known."""

    variable: str | None
    nodes: Pipeline
    tags: frozenset[str] | None = None

    @classmethod
    def named(cls, variable: str, tags: frozenset[str] | None = None) -> "Scope":
        return cls(variable, Pipeline(f"[{variable}]"), tags)


PAGE = Scope.named("page")


class Dialect(ABC):
    modules: tuple[str, ...]  # where its helpers are looked up
    page_type: str
    response: str  # what `extract` takes, in words
    body: str  # the attribute of that response that holds its bytes
    root: Pipeline  # the <html> element, in a list

    @abstractmethod
    def css(self, scope: Scope, css: str) -> Pipeline: ...

    @abstractmethod
    def xpath(self, scope: Scope, xpath: str) -> Pipeline: ...

    @abstractmethod
    def omit(self, css: str) -> str:
        """The value of `omit=` that leaves these descendants out of a text."""

    @abstractmethod
    def results(self, nodes: Pipeline) -> Pipeline:
        """The plain number or boolean that an XPath gave."""


class Parsel(Dialect):
    modules = (f"{_RUNTIME}.for_parsel", *_SHARED)
    page_type = "Selector"
    response = "a Scrapy response"
    body = "body"
    root = PAGE.nodes

    def css(self, scope: Scope, css: str) -> Pipeline:
        return (Pipeline(scope.variable) if scope.variable else scope.nodes).then(".css", literal(css))

    def xpath(self, scope: Scope, xpath: str) -> Pipeline:
        return (Pipeline(scope.variable) if scope.variable else scope.nodes).then(".xpath", literal(xpath))

    def omit(self, css: str) -> str:
        return literal(":scope > *" if css == "*" else css)

    def results(self, nodes: Pipeline) -> Pipeline:
        return nodes.then("results")


class Soup(Dialect):
    modules = (f"{_RUNTIME}.for_soup", f"{_RUNTIME}.soup_labels", f"{_RUNTIME}.soup_tables", *_SHARED)
    page_type = "BeautifulSoup"
    response = "a response from requests or httpx"
    body = "content"
    root = Pipeline("page").then(".select", '"html"')

    def css(self, scope: Scope, css: str) -> Pipeline:
        if scope == PAGE:
            if rewritten := soup_css.for_page(css):
                return Pipeline("page").then(".select", literal(rewritten))
        elif selector := soup_css.for_scope(css, scope.tags):
            if scope.variable and not selector.may_match_scope:
                return Pipeline(scope.variable).then(".select", literal(selector.css))
            return scope.nodes.then("select", literal(selector.css))
        return self.xpath(scope, HTMLTranslator().css_to_xpath(css))

    def xpath(self, scope: Scope, xpath: str) -> Pipeline:
        return scope.nodes.then("xpath", literal(xpath))

    def omit(self, css: str) -> str:
        if css == "*":
            return "children"
        # Whether the tag itself matches makes no difference to its text.
        if selector := soup_css.for_scope(css, None):
            return f"lambda tag: tag.select({literal(selector.css)})"
        return f"lambda tag: {self.css(Scope.named('tag'), css)}"

    def results(self, nodes: Pipeline) -> Pipeline:
        return nodes
