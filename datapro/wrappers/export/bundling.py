"""Copying definitions, with all that they need, out of DataPro's own source into a module that stands alone."""

import ast
import importlib.util
import re
import symtable
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

_RESULT, _PARAMETER, _VARIABLE = b" ->", b": ", b":"  # what opens each kind of annotation


@dataclass(frozen=True)
class _Definition:
    module: str
    source: str
    is_constant: bool


@dataclass(frozen=True)
class _Import:
    module: str
    name: str | None = None


@dataclass(frozen=True)
class Bundle:
    """What some code needs around it: import lines, helpers, and the third-party modules among the imports."""

    imports: str
    helpers: str
    libraries: frozenset[str]


def bundle(code: str, modules: Sequence[str]) -> Bundle:
    """The helpers that the code uses, each from the first of the modules that defines it.

    A helper's own needs are looked up in the same way, so a short `text_of` can stand in for the engine's fast one.
    """
    meanings: dict[str, _Definition | _Import] = {}
    definitions: list[_Definition] = []

    def include(name: str, homes: Sequence[str]) -> None:
        found = _look_up(name, homes, modules)
        if found is None or meanings.get(name) == found:
            return
        if name in meanings:
            raise LookupError(f"Two helpers are named {name}: in {meanings[name].module} and in {found.module}")
        meanings[name] = found
        if isinstance(found, _Definition):
            for need in global_names(found.source):
                include(need, [found.module])
            definitions.append(found)  # after what it needs, since constants and defaults are computed at once

    for name in global_names(code):
        include(name, modules)
    helpers = "".join(
        ("\n" if before.is_constant and after.is_constant else "\n\n\n") + after.source
        for before, after in pairwise(definitions[:1] + definitions)
    )
    imports = [meaning for meaning in meanings.values() if isinstance(meaning, _Import)]
    libraries = frozenset(_package(each.module) for each in imports) - sys.stdlib_module_names
    return Bundle(_import_lines(imports), helpers.lstrip("\n"), libraries)


def global_names(code: str) -> list[str]:
    """The module-level names that the code reads, in the order in which they first stand in it."""
    used, tables = set(), [symtable.symtable(code, "<export>", "exec")]
    for table in tables:
        tables += table.get_children()
        used |= {symbol.get_name() for symbol in table.get_symbols() if symbol.is_global() and symbol.is_referenced()}
    nodes = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name) and node.id in used)
    return list(dict.fromkeys(node.id for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset))))


def _look_up(name: str, homes: Sequence[str], preferred: Sequence[str]) -> _Definition | _Import | None:
    """What a name means in the first of its homes that has it; None for a builtin."""
    found = next((_names(home)[name] for home in homes if name in _names(home)), None)
    if isinstance(found, _Import) and found.module.startswith("datapro."):
        defining = [module for module in preferred if isinstance(_names(module).get(name), _Definition)]
        return _look_up(name, [*defining, found.module], preferred)
    return found


@cache
def _names(module: str) -> dict[str, _Definition | _Import]:
    """A module's top-level names. It is read and not imported, so that exporting for parsel does not need parsel."""
    spec = importlib.util.find_spec(module)
    source = _without_annotations(spec.loader.get_source(module))  # type: ignore[union-attr]
    lines = source.split("\n")
    names: dict[str, _Definition | _Import] = {}
    for node in ast.parse(source).body:
        match node:
            case ast.Import():
                names |= {alias.name: _Import(alias.name) for alias in node.names}
            case ast.ImportFrom(module=str(origin)):
                names |= {alias.name: _Import(origin, alias.name) for alias in node.names}
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
                start = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())]) - 1
                while lines[start - 1].startswith("#"):
                    start -= 1
                text = "\n".join(lines[start : node.end_lineno])
                names[name] = _Definition(module, text, isinstance(node, ast.Assign))
    return names


def _without_annotations(source: str) -> str:
    """The source without type annotations and notes to linters, which would bring imports and help no scraper."""
    data = source.encode()  # the parser counts columns in bytes
    starts = [0, *(match.end() for match in re.finditer(b"\n", data))]

    cuts = []
    for mark, annotation in _annotations(ast.parse(source)):
        start = data.rindex(mark, 0, starts[annotation.lineno - 1] + annotation.col_offset)
        cuts.append((start, starts[(annotation.end_lineno or 1) - 1] + (annotation.end_col_offset or 0), mark))
    for start, end, mark in sorted(cuts, reverse=True):
        has_default = mark == _PARAMETER and data.startswith(b" = ", end)
        data = data[:start] + (b"=" + data[end + 3 :] if has_default else data[end:])
    return re.sub(r"  # (?:noqa|type): .*", "", data.decode())


def _annotations(tree: ast.AST) -> Iterator[tuple[bytes, ast.expr]]:
    """Each annotation after the mark that opens it. Those that declare the fields of a class are left out."""
    fields = {line for node in ast.walk(tree) if isinstance(node, ast.ClassDef) for line in node.body}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and node.returns:
            yield _RESULT, node.returns
        elif isinstance(node, ast.arg) and node.annotation:
            yield _PARAMETER, node.annotation
        elif isinstance(node, ast.AnnAssign) and node.value and node not in fields:
            yield _VARIABLE, node.annotation


def _package(module: str) -> str:
    return module.partition(".")[0]


def _import_lines(imports: Sequence[_Import]) -> str:
    """The standard library, then the rest, in isort's order."""
    blocks = []
    for standard in (True, False):
        chosen = [each for each in imports if (_package(each.module) in sys.stdlib_module_names) == standard]
        taken = defaultdict(list)
        for each in chosen:
            if each.name:
                taken[each.module].append(each.name)
        lines = sorted(f"import {each.module}" for each in chosen if not each.name)
        lines += [f"from {module} import {', '.join(sorted(names))}" for module, names in sorted(taken.items())]
        blocks.append("\n".join(lines))
    return "\n\n".join(filter(None, blocks))
