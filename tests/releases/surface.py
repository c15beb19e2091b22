"""Everything that a user's program or settings can name, as plain data."""

import dataclasses
import importlib
import inspect
import json
import re
from importlib.metadata import distribution
from pathlib import Path

import click

import datapro
from datapro_cli.main import main

PACKAGES = ("datapro", "datapro_expectations", "datapro_flows")
ENTRY_POINTS = (
    "learning.learn",
    "maintenance.approve",
    "maintenance.maintain",
    "urls.learn_urls",
    "verification.fleet",
    "verification.verify",
    "watching.watch",
)
MADE_BY_DATAPRO = ("Profile", "RepairResult", "UrlModel")  # so their constructors are not public


def surface(root):
    """`root` is the checkout, for the schema of datapro.yaml."""
    project = distribution("datapro-watch")
    return {
        "python": _python(),
        "commands": dict(_commands(main, "datapro")),
        "settings": _settings(json.loads((Path(root) / "docs" / "datapro.schema.json").read_text(encoding="utf-8"))),
        "names": sorted({*_prefect_names(), *_scrapy_names(root), *project.metadata.get_all("Provides-Extra")}),
        "scripts": sorted(point.name for point in project.entry_points),
    }


def _python():
    """Each name with its parameters, or None where it cannot be called."""
    found = {}
    for package in map(importlib.import_module, PACKAGES):
        for name in package.__all__:
            found |= _described(f"{package.__name__}.{name}", getattr(package, name))
    for path in ENTRY_POINTS:
        module, _, name = f"datapro_flows.{path}".rpartition(".")
        found[f"{module}.{name}"] = _parameters(getattr(importlib.import_module(module), name))
    for name, returned in _returned().items():
        found |= {f"{name}.{attribute}": None for attribute in _attributes(type(returned))}
    return found


def _returned():
    """Objects that the API hands back, and whose classes it does not export."""
    from datapro_flows.outcomes import RepairReport, SourceReport

    rows = [{"name": f"Tea {letter}"} for letter in "ABCDEF"]
    page = datapro.Page("".join(f"<p class=name>{row['name']}</p>" for row in rows))
    result = datapro.repair(datapro.learn(rows), [page])
    return {
        "RepairResult.diagnosis": result.diagnosis,
        "RepairResult.fields[]": result.fields["name"],
        "RepairResult.candidates[]": result.candidates["name"][0],
        "report": SourceReport(source="", status="", summary=""),
        "report.maintenance": RepairReport(summary=""),
    }


def _described(name, thing):
    if not inspect.isclass(thing):
        return {name: _parameters(thing)}
    if hasattr(thing, "expectation_type"):
        return {name: None, thing.expectation_type: None} | {f"{name}.{field}": None for field in thing.__fields__}
    is_called = thing.__module__.startswith("datapro") and not issubclass(thing, Exception)
    found = {name: _parameters(thing) if is_called and thing.__name__ not in MADE_BY_DATAPRO else None}
    for attribute in _attributes(thing) if name.startswith("datapro.") else ():
        member = getattr(thing, attribute, None)
        found[f"{name}.{attribute}"] = _parameters(member) if callable(member) else None
    return found


def _attributes(kind):
    names = [name for base in kind.__mro__ if base.__module__.startswith("datapro") for name in vars(base)]
    names += [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    return sorted({name for name in names if not name.startswith("_")})


def _parameters(function):
    """Each as it is written, after `*, ` if it can only be named."""
    return [
        ("*, " if p.kind is p.KEYWORD_ONLY else "") + str(p.replace(annotation=p.empty))
        for p in inspect.signature(getattr(function, "fn", function)).parameters.values()
        if not p.name.startswith("_")
    ]


def _commands(command, path):
    """Each flag and argument of each command, with what it takes."""
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    described = []
    for parameter in command.params:
        takes = "nothing" if getattr(parameter, "is_flag", False) else "a value"
        takes = "values" if parameter.multiple or parameter.nargs == -1 else takes
        names = [f"argument {arguments.index(parameter) + 1}"] if parameter in arguments else parameter.opts
        for name in (*names, *parameter.secondary_opts):
            described.append(f"{name} takes {takes}")
            described += [f"{name} may be {choice}" for choice in getattr(parameter.type, "choices", ())]
            described += [f"{name} is required"] * parameter.required
    yield path, described
    context = click.Context(command)
    for name in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from _commands(command.get_command(context, name), f"{path} {name}")


def _settings(schema):
    """The path of each setting, and of each choice that one offers."""

    def paths(node, path):
        if "$ref" in node:
            yield from paths(schema["$defs"][node["$ref"].rpartition("/")[2]], path)
        yield from (f"{path}={choice}" for choice in node.get("enum", ()))
        for inner in (*node.get("anyOf", ()), node.get("items"), node.get("additionalProperties")):
            if isinstance(inner, dict):
                yield from paths(inner, path)
        for name, inner in node.get("properties", {}).items():
            yield f"{path}/{name}"
            yield from paths(inner, f"{path}/{name}")

    return sorted(set(paths(schema, "")))


def _prefect_names():
    from datapro_flows import names

    texts = [value for name, value in vars(names).items() if name.isupper() and isinstance(value, str)]
    return [*texts, *names.VERIFICATION_EVENTS.values()]


def _scrapy_names(root):
    source = next(Path(root, "datapro").rglob("*extension.py")).read_text(encoding="utf-8")
    return re.findall(r"\bDATAPRO_[A-Z_]+", source)
