"""Reading datapro.yaml with errors that give the line."""

import difflib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML, MappingNode, SequenceNode
from ruamel.yaml.error import YAMLError

from datapro.documents import conflict_line
from datapro.errors import DataProError
from datapro.secrets import redact
from datapro.sources.config.model import VERSION, Config

# Some thousands of sources, or a list of 100,000 page URLs. A larger file is something else under this name.
MAX_BYTES = 10 * 2**20
SHOWN_FAULTS = 5

_YAML_HINTS = {
    "found character '\\t'": "Indent with spaces, not tabs.",
    "duplicate key": "Remove one of the two.",
    "alias": "Put quotes around a value that starts with *.",
    "escape": "Use single quotes around a path with backslashes.",
    "mapping values are not allowed": "Check the indentation, and put quotes around a value that holds ': '.",
}


class ConfigInvalid(DataProError):
    """datapro.yaml cannot be read, or holds a setting that makes no sense."""


def load_config(path: Path) -> Config:
    return parse_config(read_config_text(path), path.name)


def read_config_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ConfigInvalid(f"{path} is over {MAX_BYTES >> 20} MB. Move long lists of pages to a sitemap or hub.")
        raw = path.read_bytes()
    except OSError as error:
        raise ConfigInvalid(f"Cannot read {path}: {error.strerror}.") from error
    try:
        return raw.decode(json.detect_encoding(raw)).replace("\r\n", "\n")
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace").replace("\r\n", "\n")


def parse_config(text: str, name: str) -> Config:
    try:
        document = YAML(typ="safe", pure=True).load(text)
    except (YAMLError, RecursionError, ValueError, TypeError) as error:
        if line := conflict_line(text):
            raise ConfigInvalid(
                f"{name}, line {line}: this is one of git's conflict markers. Finish the merge."
            ) from None
        raise ConfigInvalid(_explain_syntax(error, name)) from None
    version = document.get("version") if isinstance(document, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise ConfigInvalid(f"{name} has version {version}, and this DataPro reads up to {VERSION}. Upgrade DataPro.")
    try:
        return Config.model_validate({} if document is None else document)
    except ValidationError as invalid:
        root = YAML(typ="safe", pure=True).compose(text)
        faults = dict(reversed([_explain_fault(fault, root) for fault in invalid.errors()]))
        lines = [f"{name}, line {line}: {faults[line]}" for line in sorted(faults)[:SHOWN_FAULTS]]
        raise ConfigInvalid(redact("\n".join(lines))) from None


def _explain_syntax(error: Exception, name: str) -> str:
    mark = getattr(error, "problem_mark", None)
    problem = str(getattr(error, "problem", None) or error).partition(" with value")[0].partition("\n")[0]
    words = f"{getattr(error, 'context', '')} {problem}"
    hint = next((hint for sign, hint in _YAML_HINTS.items() if sign in words), "Check the indentation and the quotes.")
    where = f"{name}, line {mark.line + 1}" if mark else name
    return f"{where}: this is not valid YAML ({problem}). {hint}"


def _explain_fault(fault: ErrorDetails, root: object) -> tuple[int, str]:
    line, path = _locate(root, fault["loc"])
    where = ".".join(path) or "the file"
    key = str(fault["loc"][-1]) if fault["loc"] else ""
    if fault["type"] == "extra_forbidden":
        known = _settings_at(fault["loc"][:-1])
        close = difflib.get_close_matches(key.lower(), known, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"The settings here are {', '.join(known)}."
        return line, f"{where} is not a setting. {hint}"
    if fault["type"] == "missing":
        return line, f"{where} lacks {key}. Add it."
    if fault["type"] in ("model_type", "dict_type"):
        return line, f"{where} should hold settings, each as `name: value` on a line of its own, indented."
    message = fault["msg"].removeprefix("Value error, ").replace("Input should", "this should").rstrip(".")
    return line, f"{where}: {message}."


def _locate(node: object, location: Sequence[str | int]) -> tuple[int, list[str]]:
    """The line of the deepest part of a location that is in the file, and the path to it."""
    line, path = 0, []
    for step in location:
        if isinstance(node, MappingNode):
            pairs = [(key, value) for key, value in node.value if key.value == str(step)]
        elif isinstance(node, SequenceNode) and isinstance(step, int):
            pairs = [(item, item) for item in node.value[step : step + 1]]
        else:
            pairs = []
        if not pairs:
            break
        key, node = pairs[0]
        line = key.start_mark.line
        path.append(str(step))
    return line + 1, path


def _settings_at(location: Sequence[str | int]) -> list[str]:
    model: type[BaseModel] = Config
    is_name = False  # the step after `sources` is a source's name, whatever it is
    for step in location:
        if not is_name and step in model.model_fields:
            model = _model_in(model.model_fields[str(step)].annotation) or model
        is_name = step == "sources" and not is_name
    return list(model.model_fields)


def _model_in(annotation: object) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)
