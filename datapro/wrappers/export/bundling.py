"""Copying definitions, with all that they need, out of DataPro's own source into a module that stands alone."""

import ast
import importlib.util
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise


@dataclass(frozen=True)
class _Definition:
    module: str
    source: str
    needs: tuple[str, ...]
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
    """The helpers that the code uses, each looked up in the first of the modules that has its name."""
    definitions: dict[str, _Definition] = {}
    imports: set[_Import] = set()
    meanings: dict[str, _Definition | _Import] = {}

    def include(name: str, module: str) -> None:
        found = _names(module).get(name)
        if isinstance(found, _Import) and found.module.startswith("datapro."):
            if name not in _names(found.module):
                raise LookupError(f"{module} imports {name} from {found.module}, which does not define it")
            include(name, found.module)
        elif found and name not in meanings:
            meanings[name] = found
            if isinstance(found, _Import):
                imports.add(found)
            else:
                for need in found.needs:
                    include(need, module)
                definitions[name] = found  # after what it needs, since annotations and defaults run at once
        elif found and meanings[name] != found:
            raise LookupError(f"Two helpers are named {name}; the second is in {module}")

    for name in _free_names(ast.parse(code)):
        if module := next((module for module in modules if name in _names(module)), None):
            include(name, module)
    ordered = sorted(definitions.values(), key=lambda definition: not _leads(definition))
    helpers = "".join(
        ("\n" if before.is_constant and after.is_constant else "\n\n\n") + after.source
        for before, after in pairwise(ordered[:1] + ordered)
    )
    libraries = frozenset(_package(each.module) for each in imports) - sys.stdlib_module_names
    return Bundle(_import_lines(imports), helpers.lstrip("\n"), libraries)


def _leads(definition: _Definition) -> bool:
    """Constants stand together at the top, unless one is made by a function."""
    needs = (_names(definition.module).get(name) for name in definition.needs)
    return definition.is_constant and all(
        _leads(need) if isinstance(need, _Definition) else not (need and need.module.startswith("datapro."))
        for need in needs
    )


@cache
def _names(module: str) -> dict[str, _Definition | _Import]:
    """A module's top-level names. It is read and not imported, so that exporting for parsel does not need parsel."""
    spec = importlib.util.find_spec(module)
    source: str = spec.loader.get_source(module)  # type: ignore[union-attr]
    lines = source.split("\n")
    names: dict[str, _Definition | _Import] = {}
    for node in ast.parse(source).body:
        match node:
            case ast.Import():
                names |= {alias.name: _Import(alias.name) for alias in node.names}
            case ast.ImportFrom(module=str(origin)):
                names |= {alias.name: _Import(origin, alias.name) for alias in node.names}
            case (
                ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.Assign(targets=[ast.Name(id=name)])
                | ast.AnnAssign(target=ast.Name(id=name))
            ):
                start = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())]) - 1
                while lines[start - 1].startswith("#"):
                    start -= 1
                is_constant = isinstance(node, ast.Assign | ast.AnnAssign)
                text = "\n".join(lines[start : node.end_lineno])
                names[name] = _Definition(module, text, _free_names(node), is_constant)
    return names


def _free_names(tree: ast.AST) -> tuple[str, ...]:
    """The names that the code reads and never binds, in the order in which it first does."""
    nodes = list(ast.walk(tree))
    names = sorted((node for node in nodes if isinstance(node, ast.Name)), key=lambda n: (n.lineno, n.col_offset))
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    return tuple(dict.fromkeys(node.id for node in names if node.id not in bound))


def _package(module: str) -> str:
    return module.partition(".")[0]


def _import_lines(imports: set[_Import]) -> str:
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
