"""What a scraper may do to a value after reading it, worked out from its source.

These are guesses. One counts only if it turns the traced values into those that the scraper gave out.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import Any

import libcst as cst

from datapro.patching.code import UNKNOWN, SourceCode, name_of, own_nodes, parameter_for, parameters, walk
from datapro.patching.operations import (
    COLLECT,
    COLLECT_FILLED,
    EACH,
    FUNCTIONS,
    METHODS,
    REGEX_FUNCTIONS,
    RESOLVE,
    VALUE,
    Cleanup,
    Operation,
)
from datapro.patching.trace import Stack

_MOST_GUESSES = 200
_LONGEST = 40  # expressions that a value passes through
_MOST_NESTED = 4  # loaders
_LOADS = re.compile(r"(?:add|replace|get)_(?:css|xpath)")
_OPERATORS = {cst.Add: "add", cst.Subtract: "sub", cst.Multiply: "mul", cst.Divide: "truediv"}
_RESOLVING = ("urljoin", "follow", "follow_all")

_Returns = tuple[cst.CSTNode, ...]  # the calls to which each `return` leads, the nearest first


def guess_cleanups(code: SourceCode, stack: Stack) -> list[Cleanup]:
    """The longest first. The last is no clean-up at all."""
    returns = _returns(code, stack)
    guesses: list[Cleanup] = []
    for node in code.expressions(stack[0]) if stack else ():
        is_loader = isinstance(node, cst.Call) and _LOADS.fullmatch(name_of(node))
        flows = _Follower(code).loaded(node) if is_loader else _Follower(code).onward(node, returns, 0, False)  # type: ignore[arg-type]
        guesses += islice(flows, _MOST_GUESSES)
    return sorted([*guesses, ()], key=len, reverse=True)


def compares_with_none(code: SourceCode, stack: Stack) -> bool:
    """Whether the scraper tells a call's missing value from an empty one."""
    starts = code.expressions(stack[0]) if stack else ()
    tests = (code.parent(one) for node in starts for one in _Follower(code).holders(node, _returns(code, stack)))
    return any(isinstance(test, cst.Comparison) and name_of(test.comparisons[0].comparator) == "None" for test in tests)


def _returns(code: SourceCode, stack: Stack) -> _Returns:
    return tuple(node for place in stack[1:] for node in code.expressions(place)[-1:])


class _Follower:
    def __init__(self, code: SourceCode) -> None:
        self._code = code

    def onward(self, node: cst.CSTNode, returns: _Returns, depth: int, is_each: bool) -> Iterator[Cleanup]:
        """From an expression that has the value, each way on and each place to stop."""
        for done, following, further in self._steps(node, returns, is_each) if depth < _LONGEST else ():
            now_each = (is_each or EACH in done) and done[-1:] not in ((COLLECT,), (COLLECT_FILLED,))
            yield from (done + rest for rest in self.onward(following, further, depth + 1, now_each))
        if not self._is_tested(node):
            yield ()

    def holders(self, node: cst.CSTNode, returns: _Returns) -> list[cst.CSTNode]:
        """The expressions that have the value before anything is done to it."""
        found = [(node, returns)]
        for one, further in islice(found, _LONGEST):
            found += [(following, rest) for done, following, rest in self._steps(one, further, False) if not done]
        return [one for one, _ in found]

    def _is_tested(self, node: cst.CSTNode) -> bool:
        """What is done to a value only to test it, as in `if text.strip()`, is not done to the output."""
        parent = self._code.parent(node)
        if isinstance(parent, cst.BooleanOperation):
            return self._is_tested(parent)
        is_compared = isinstance(parent, cst.Comparison | cst.ComparisonTarget | cst.UnaryOperation)
        return is_compared or getattr(parent, "test", None) is node

    def _steps(
        self, node: cst.CSTNode, returns: _Returns, is_each: bool
    ) -> Iterator[tuple[Cleanup, cst.CSTNode, _Returns]]:
        code = self._code
        parent = code.parent(node)
        outer = parent and code.parent(parent)
        if isinstance(parent, cst.Attribute) and isinstance(outer, cst.Call) and outer.func is parent:
            if parent.attr.value in METHODS and (done := self._operation(parent.attr.value, outer, None, VALUE)):
                yield done, outer, returns
        elif isinstance(parent, cst.Subscript) and (index := self._index(parent)) is not UNKNOWN:
            yield (Operation("__getitem__", (VALUE, index)),), parent, returns
        elif isinstance(parent, cst.Subscript) and not is_each:  # one of several lists that are read side by side
            yield (EACH,), parent, returns
        elif isinstance(parent, cst.FormattedStringExpression) and isinstance(outer, cst.FormattedString):
            parts = [self._part(part) if part is not parent else VALUE for part in outer.parts]
            if UNKNOWN not in parts and not parent.format_spec:
                before, after = "".join(parts[: parts.index(VALUE)]), "".join(parts[parts.index(VALUE) + 1 :])
                added = (Operation("add", (before, VALUE)), Operation("add", (VALUE, after)))
                yield (Operation("str"), *added), outer, returns
        elif isinstance(parent, cst.BinaryOperation) and type(parent.operator) in _OPERATORS:
            both = tuple(VALUE if side is node else code.constant(side) for side in (parent.left, parent.right))
            if UNKNOWN not in both:
                yield (Operation(_OPERATORS[type(parent.operator)], both),), parent, returns
        elif isinstance(parent, cst.Arg) and isinstance(outer, cst.Call):
            if done := self._known_call(outer, parent):
                yield done, outer, returns
            yield from (((EACH,), use, returns) for use in self._unzipped(outer, parent) if not is_each)
            if name_of(outer) == "map" and parent is not outer.args[0] and not is_each:
                yield from (((EACH, *one, COLLECT), outer, returns) for one in self._as_function(outer.args[0].value))
            for function in self._functions(outer.func):
                parameter = parameter_for(function, outer, parent)
                for use in self._uses(parameter.name) if parameter else ():
                    yield (), use, (outer, *returns)
        elif isinstance(parent, cst.BooleanOperation) or (isinstance(parent, cst.IfExp) and parent.test is not node):
            yield (), parent, returns
        elif isinstance(parent, cst.Assign | cst.AnnAssign | cst.NamedExpr):
            target = parent.targets[0].target if isinstance(parent, cst.Assign) else parent.target
            if isinstance(parent, cst.NamedExpr):
                yield (), parent, returns
            yield from (((), use, returns) for use in self._uses(target, after=parent))
            for number, part in enumerate(target.elements if isinstance(target, cst.Tuple) else ()):
                taken = (Operation("__getitem__", (VALUE, number)),)
                yield from ((taken, use, returns) for use in self._uses(part.value, after=parent))
        elif isinstance(parent, cst.Element) and isinstance(outer, cst.Tuple):  # as in `a, b = x, y`
            line = code.parent(outer)
            if isinstance(line, cst.Assign) and isinstance(names := line.targets[0].target, cst.Tuple):
                for name in names.elements[outer.elements.index(parent) :][:1]:
                    yield from (((), use, returns) for use in self._uses(name.value, after=line))
        elif isinstance(parent, cst.For | cst.CompFor) and parent.iter is node and not is_each:
            within = parent if isinstance(parent, cst.For) else outer
            yield from (((EACH,), use, returns) for use in self._uses(parent.target, within=within))
        elif isinstance(parent, cst.ListComp | cst.GeneratorExp) and is_each:
            yield (COLLECT_FILLED if parent.for_in.ifs else COLLECT,), parent, returns
        elif isinstance(parent, cst.Return | cst.Lambda) and returns:
            yield (), returns[0], returns[1:]

    def _known_call(self, call: cst.Call, argument: cst.Arg) -> Cleanup:
        name, owner = name_of(call), call.func.value if isinstance(call.func, cst.Attribute) else None
        if name == "urljoin" and len(call.args) == 2 and (base := self._fixed(call.args[0].value)):
            return (Operation(name, (base, VALUE)),)
        if name in _RESOLVING:
            return (RESOLVE,)
        if name in FUNCTIONS:
            return self._operation(name, call, argument)
        if owner and name == "join" and isinstance(joint := self._code.constant(owner), str):
            return self._operation(name, call, argument, joint)
        if owner and name in REGEX_FUNCTIONS:
            pattern = self._constant(owner)
            return self._operation(f"re.{name}", call, argument, *([] if name_of(owner) == "re" else [pattern]))
        return ()

    def _unzipped(self, call: cst.Call, argument: cst.Arg) -> list[cst.Name]:
        """The uses of the loop's name for the items of one argument of `zip` or `enumerate`."""
        loop, name = self._code.parent(call), name_of(call)
        if name not in ("zip", "zip_longest", "enumerate") or not isinstance(loop, cst.For | cst.CompFor):
            return []
        names = loop.target.elements if isinstance(loop.target, cst.Tuple) else ()
        within = loop if isinstance(loop, cst.For) else self._code.parent(loop)
        own = names[call.args.index(argument) + (name == "enumerate") :][:1]
        return [use for one in own for use in self._uses(one.value, within=within)]

    def _fixed(self, node: cst.CSTNode) -> str | None:
        """The text of an expression that is never anything else."""
        meant = (one for one in self._code.meanings(node) if not isinstance(one, cst.Name | cst.Attribute))
        texts = list(map(self._code.literal, meant))
        return texts[0] if len(texts) == 1 and isinstance(texts[0], str) else None

    def _part(self, part: cst.BaseFormattedStringContent) -> Any:
        if isinstance(part, cst.FormattedStringExpression):
            return self._fixed(part.expression) or UNKNOWN
        return part.value if isinstance(part, cst.FormattedStringText) else UNKNOWN

    def _operation(self, name: str, call: cst.Call, argument: cst.Arg | None, *first: Any) -> Cleanup:
        """Nothing, if another argument is not a constant."""
        values = {one: VALUE if one is argument else self._constant(one.value) for one in call.args}
        args = (*first, *(value for one, value in values.items() if not one.keyword))
        keywords = tuple((one.keyword.value, value) for one, value in values.items() if one.keyword)
        return () if UNKNOWN in (*first, *values.values()) else (Operation(name, args, keywords),)

    def _constant(self, node: cst.CSTNode) -> Any:
        if isinstance(node, cst.Attribute) and name_of(node.value) == "re":
            return re.RegexFlag.__members__.get(node.attr.value, UNKNOWN)
        for meant in self._code.meanings(node):
            if isinstance(meant, cst.Call) and name_of(meant) == "compile":
                try:
                    return re.compile(*(self._constant(argument.value) for argument in meant.args))
                except (TypeError, re.error):
                    return UNKNOWN
        return self._code.constant(node)

    def _index(self, subscript: cst.Subscript) -> Any:
        index = subscript.slice[0].slice
        if isinstance(index, cst.Slice):
            bounds = [part and self._code.constant(part) for part in (index.lower, index.upper, index.step)]
            return UNKNOWN if UNKNOWN in bounds else slice(*bounds)
        return self._code.constant(index.value) if isinstance(index, cst.Index) else UNKNOWN

    def _functions(self, node: cst.CSTNode) -> list[cst.FunctionDef | cst.Lambda]:
        return [meant for meant in self._code.meanings(node) if isinstance(meant, cst.FunctionDef | cst.Lambda)]

    def _uses(
        self, name: cst.CSTNode, *, after: cst.CSTNode | None = None, within: cst.CSTNode | None = None
    ) -> list[cst.Name]:
        if not isinstance(name, cst.Name):
            return []
        file = self._code.home(name)
        nodes = list(own_nodes(within or self._code.scope(name)))
        later = nodes[nodes.index(list(walk(after))[-1]) :] if after else nodes
        uses = [node for node in later if isinstance(node, cst.Name) and node.value == name.value and node is not name]
        return [use for use in uses if use is not getattr(file.parents[use], "attr", None)]

    # ItemLoaders

    def loaded(self, call: cst.Call) -> Iterator[Cleanup]:
        """The call's own `re=` and processors, and then the field's or the loader's."""
        plain = [argument.value for argument in call.args if not argument.keyword]
        field = self._code.constant(plain[0]) if plain else UNKNOWN
        regexes = [self._constant(one.value) for one in call.args if one.keyword and one.keyword.value == "re"]
        stages = [[tuple(Operation("extract_regex", (VALUE, regex)) for regex in regexes)]]
        stages += [list(self._processor(processor)) for processor in plain[2:]]
        for side, short in (("input_processor", "in"), ("output_processor", "out")):
            own = self._declared(call, f"{field}_{short}")
            options = [] if own or not isinstance(field, str) else list(self._of_field(field, side))
            declared = own or ([] if options else self._declared(call, f"default_{side}"))
            stages.append([*options, *(option for one in declared for option in self._processor(one)), ()])
        return (sum(choice, ()) for choice in product(*stages))

    def _declared(self, call: cst.Call, name: str) -> list[cst.CSTNode]:
        """In the loader's class, or else in its nearest base that has it. Outside a class, it is set on a loader."""
        homes = {value: self._code.around(value, cst.ClassDef, cst.FunctionDef) for value in self._code.named(name)}
        found = [value for value, home in homes.items() if not isinstance(home, cst.ClassDef)]
        classes = list(self._makers(call))
        for one in islice(classes, _LONGEST):
            found = found or [
                value for value, home in homes.items() if isinstance(home, cst.ClassDef) and home.name.value == one
            ]
            bases = (base for meant in self._code.named(one) if isinstance(meant, cst.ClassDef) for base in meant.bases)
            classes += (name_of(base.value) for base in bases)
        return found if classes else list(homes)

    def _makers(self, call: cst.Call, depth: int = 0) -> Iterator[str]:
        """The names that were called to make the loader of a call, also where that is nested in another."""
        for meant in self._code.meanings(call.func.value) if isinstance(call.func, cst.Attribute) else ():
            if isinstance(meant, cst.Call) and depth < _MOST_NESTED:
                yield from self._makers(meant, depth + 1) if name_of(meant).startswith("nested_") else [name_of(meant)]

    def _of_field(self, field: str, side: str) -> Iterator[Cleanup]:
        """In `Field(input_processor=...)`, or in a function that makes the Field from steps that it is given."""
        for declared in (one for one in self._code.named(field) if isinstance(one, cst.Call)):
            for holder in (declared, *self._functions(declared.func)):
                for node in walk(holder):
                    if isinstance(node, cst.Arg) and node.keyword and node.keyword.value == side:
                        yield from self._processor(node.value, declared.args if holder is not declared else ())

    def _processor(self, node: cst.CSTNode, starred: Sequence[cst.Arg] = ()) -> Iterator[Cleanup]:
        for call in (meant for meant in self._code.meanings(node) if isinstance(meant, cst.Call)):
            name = name_of(call)
            parts = [part.value for argument in call.args for part in (starred if argument.star else [argument])]
            if name in ("MapCompose", "Compose"):
                for choice in product(*(list(islice(self._as_function(part), _LONGEST)) for part in parts)):
                    done = sum(choice, ())
                    yield (EACH, *done, COLLECT_FILLED) if name == "MapCompose" else done
            elif name == "TakeFirst":
                yield (Operation(name),)
            elif name == "Join":
                yield (Operation("join", (self._code.constant(parts[0]) if parts else " ", VALUE)),)

    def _as_function(self, node: cst.CSTNode) -> Iterator[Cleanup]:
        name = name_of(node)
        if isinstance(node, cst.Call):
            yield from self._processor(node)
        elif name in _RESOLVING:
            yield (RESOLVE,)
        elif name in FUNCTIONS or name in METHODS:
            yield (Operation(name),)
        for function in self._functions(node):
            for use in (use for parameter in parameters(function)[:1] for use in self._uses(parameter.name)):
                yield from self.onward(use, (), 0, False)
        yield ()
