"""The scraper's source, read and never run: the expression at a traced place, and what a name may stand for."""

import ast
import warnings
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

import libcst as cst
from libcst.metadata import CodeRange, MetadataWrapper, PositionProvider

from datapro.patching.trace import CodePlace, Stack

Node = TypeVar("Node", bound=cst.CSTNode)

UNKNOWN: Any = object()
_DEEPEST = 8  # names that lead to names
_CONTAINERS = (cst.List, cst.Tuple, cst.Set)
_FUNCTIONS = (cst.FunctionDef, cst.Lambda)


class CodeFile:
    def __init__(self, name: str, source: bytes) -> None:
        self.name = name
        self.module = cst.parse_module(source)
        self.ranges: Mapping[cst.CSTNode, CodeRange] = MetadataWrapper(self.module, unsafe_skip_copy=True).resolve(
            PositionProvider
        )
        self.nodes = list(walk(self.module))
        self.parents = {child: node for node in self.nodes for child in node.children}

    @cached_property
    def lines(self) -> list[str]:
        return self.module.code.split("\n")

    def expression_at(self, place: CodePlace) -> cst.CSTNode | None:
        """The call, attribute or subscript that ends there. Without a column, the first call on the line."""
        found = [node for node in self.nodes if isinstance(node, cst.Call | cst.Attribute | cst.Subscript)]
        if place.end_line is None or place.end_column is None:
            return None
        column = len(self.lines[place.end_line - 1].encode()[: place.end_column].decode(errors="ignore"))
        ending = [node for node in found if _end(self.ranges[node]) == (place.end_line, column)]
        return ending[-1] if ending else None

    def calls_on(self, line: int) -> list[cst.Call]:
        calls = (node for node in self.nodes if isinstance(node, cst.Call))
        return [call for call in calls if self.ranges[call].start.line <= line <= self.ranges[call].end.line]


class SourceCode:
    """The scraper's files. Each is parsed when it is first needed."""

    def __init__(self, sources: Mapping[str, bytes]) -> None:
        self.sources = sources
        self._files: dict[str, CodeFile | None] = {}

    def file(self, name: str) -> CodeFile | None:
        if name not in self._files:
            try:
                self._files[name] = CodeFile(name, self.sources[name])
            except (KeyError, SyntaxError, ValueError, RecursionError, cst.ParserSyntaxError):
                self._files[name] = None
        return self._files[name]

    def home(self, node: cst.CSTNode) -> CodeFile:
        return next(file for file in self._files.values() if file and node in file.ranges)

    def parent(self, node: cst.CSTNode) -> cst.CSTNode | None:
        return self.home(node).parents.get(node)

    def around(self, node: cst.CSTNode, *kinds: type[Node]) -> Node | None:
        outer = self.parent(node)
        while outer is not None and not isinstance(outer, kinds):
            outer = self.parent(outer)
        return outer

    def scope(self, node: cst.CSTNode) -> cst.CSTNode:
        return self.around(node, *_FUNCTIONS) or self.home(node).module

    def expressions(self, place: CodePlace) -> list[cst.CSTNode]:
        """What was being evaluated. Where only the line is known, any call on it."""
        if place.is_lost or (file := self.file(place.file)) is None:
            return []
        exact = file.expression_at(place)
        return [exact] if exact else list(file.calls_on(place.line)) if place.end_column is None else []

    def named(self, name: str) -> Iterator[cst.CSTNode]:
        """Whatever any file binds to a name, as a constant, an attribute, a keyword or a function."""
        for file in (self.file(path) for path, source in self.sources.items() if name.encode() in source):
            for node in file.nodes if file else ():
                if isinstance(node, cst.Arg) and node.keyword and node.keyword.value == name:
                    yield node.value
                else:
                    yield from _bound(node, name, attributes=True)

    def meanings(self, node: cst.CSTNode, callers: Stack = (), depth: int = 0) -> Iterator[cst.CSTNode]:
        """The expressions that one may stand for. A container stands for itself and for what it holds."""
        if depth > _DEEPEST:
            return
        inner: list[cst.CSTNode] = []
        if isinstance(node, cst.Name):
            for meant, further in self._bindings(node, callers):
                yield from self.meanings(meant, further, depth + 1)
        elif isinstance(node, cst.Attribute):
            inner = list(self.named(node.attr.value))
        elif isinstance(node, cst.Subscript) and isinstance(index := node.slice[0].slice, cst.Index):
            yield from self._members(node.value, index.value, callers, depth)
        elif (
            isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute) and name_of(node) == "get" and node.args
        ):
            yield from self._members(node.func.value, node.args[0].value, callers, depth)
        elif (
            isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute) and name_of(node) in ("items", "values")
        ):
            inner = [node.func.value]
        elif isinstance(node, cst.Call) and name_of(node) in ("dict", "XPath", "CSSSelector"):
            inner = [argument.value for argument in node.args]
        elif isinstance(node, (*_CONTAINERS, cst.Dict)):
            inner = [element.value for element in node.elements]
        elif isinstance(node, cst.IfExp):
            inner = [node.body, node.orelse]
        yield node
        for part in inner:
            yield from self.meanings(part, callers, depth + 1)

    def constant(self, node: cst.CSTNode, callers: Stack = ()) -> Any:
        """The value of an expression that can only be one literal, or else UNKNOWN."""
        if (value := self.literal(node)) is not UNKNOWN:
            return value
        values = [value for meant in self.meanings(node, callers) if (value := self.literal(meant)) is not UNKNOWN]
        return values[0] if len(values) == 1 else UNKNOWN

    def literal(self, node: cst.CSTNode) -> Any:
        try:
            with warnings.catch_warnings(action="ignore"):  # about the user's escapes
                return ast.literal_eval(f"({self.home(node).module.code_for_node(node)})")
        except (ValueError, SyntaxError, TypeError, RecursionError):
            return UNKNOWN

    def _members(self, holder: cst.CSTNode, key: cst.CSTNode, callers: Stack, depth: int) -> Iterator[cst.CSTNode]:
        wanted = self.constant(key, callers)
        for meant in self.meanings(holder, callers, depth + 1):
            if isinstance(meant, cst.Dict) and wanted is not UNKNOWN:
                for pair in meant.elements:
                    if isinstance(pair, cst.DictElement) and self.literal(pair.key) == wanted:
                        yield from self.meanings(pair.value, callers, depth + 1)
                return
            yield meant

    def _bindings(self, name: cst.Name, callers: Stack) -> list[tuple[cst.CSTNode, Stack]]:
        """In the nearest scope that has any. A parameter is what the traced caller passed."""
        scope = self.scope(name)
        while True:
            found = [(value, callers) for node in own_nodes(scope) for value in _bound(node, name.value)]
            if not isinstance(scope, _FUNCTIONS):
                return found or [(value, ()) for value in self.named(name.value)]
            calls = [c for c in self.expressions(callers[0]) if isinstance(c, cst.Call)] if callers else []
            if isinstance(rest := scope.params.star_arg, cst.Param) and rest.name.value == name.value:
                return found + [(argument.value, callers[1:]) for call in calls for argument in call.args]
            for parameter in parameters(scope):
                if parameter.name.value == name.value:
                    passed = [
                        a.value for call in calls for a in call.args if parameter_for(scope, call, a) is parameter
                    ]
                    return found + [(value, callers[1:]) for value in passed or filter(None, [parameter.default])]
            if found:
                return found
            scope = self.scope(scope)


def walk(node: cst.CSTNode) -> Iterator[cst.CSTNode]:
    yield node
    for child in node.children:
        yield from walk(child)


def own_nodes(scope: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """Those that are not inside another function or a class."""
    for child in scope.children:
        yield child
        if not isinstance(child, (*_FUNCTIONS, cst.ClassDef)):
            yield from own_nodes(child)


def name_of(node: cst.CSTNode) -> str:
    """The last name in `a.b` or `a.b()`."""
    node = node.func if isinstance(node, cst.Call) else node
    return node.attr.value if isinstance(node, cst.Attribute) else node.value if isinstance(node, cst.Name) else ""


def parameters(function: cst.FunctionDef | cst.Lambda) -> list[cst.Param]:
    """Without `self`."""
    given = function.params
    every = [*given.posonly_params, *given.params, *given.kwonly_params]
    return [parameter for parameter in every if parameter.name.value not in ("self", "cls")]


def parameter_for(function: cst.FunctionDef | cst.Lambda, call: cst.Call, argument: cst.Arg) -> cst.Param | None:
    if argument.keyword:
        return next((one for one in parameters(function) if one.name.value == argument.keyword.value), None)
    position = call.args.index(argument)
    return next(iter(parameters(function)[position:]), None)


def _bound(node: cst.CSTNode, name: str, *, attributes: bool = False) -> Iterator[cst.CSTNode]:
    targets: list[cst.BaseExpression] = []
    value: cst.CSTNode | None = None
    if isinstance(node, cst.Assign):
        targets, value = [target.target for target in node.targets], node.value
    elif isinstance(node, cst.AnnAssign | cst.NamedExpr):
        targets, value = [node.target], node.value
    elif isinstance(node, cst.For | cst.CompFor) and not attributes:
        targets, value = [node.target], node.iter
    elif isinstance(node, cst.FunctionDef | cst.ClassDef):
        targets, value = [node.name], node
    parts = [part for one in targets for part in (walk(one) if isinstance(one, _CONTAINERS) else [one])]
    if value and any(name_of(part) == name and (attributes or isinstance(part, cst.Name)) for part in parts):
        yield value


def _end(span: CodeRange) -> tuple[int, int]:
    return span.end.line, span.end.column
