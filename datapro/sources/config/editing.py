"""Changing the sources of datapro.yaml without disturbing the rest of it."""

import io
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.util import load_yaml_guess_indent

from datapro.files import write_text
from datapro.sources.config.file import ConfigInvalid, parse_config, read_config_text
from datapro.sources.config.model import VERSION


def add_source(path: Path, name: str, settings: Mapping[str, Any]) -> None:
    """Add a source, or settings to one."""

    def add(sources: Any) -> None:
        sources[name] = sources.get(name) or {}
        sources[name].update(settings)

    write_text(path, _edited(read_config_text(path) if path.exists() else "", path, add))


def rename_source(path: Path, old: str, new: str) -> None:
    """It goes on publishing under the name that it had. The file may have the new name already."""

    def pin(sources: Any) -> None:
        source = sources[key := _key(sources, new)]
        target = source["publish"]
        if source.yaml_anchor() or target.yaml_anchor() or "publish" not in dict(source.non_merged_items()):
            source = sources[key] = _own_copy(source)  # other sources may refer to these
            target = source["publish"] = _own_copy(target)
        if target.get("name") == new:
            del target["name"]
        else:
            target.insert(len(target), "name", old)

    text = read_config_text(path)
    sources, lines = YAML().load(text)["sources"], text.split("\n")
    if (key := _key(sources, old)) is not None:
        line, column = sources.lc.key(key)
        spelled = new if YAML(typ="safe").load(new) == new else f'"{new}"'  # 2024 and null are no names without quotes
        lines[line] = lines[line][:column] + re.sub(r"""["']?[\w-]+["']?""", spelled, lines[line][column:], count=1)
    text = "\n".join(lines)
    target = parse_config(text, path.name).sources[new].publish
    write_text(path, _edited(text, path, pin) if target and target.name in (None, new) else text)


def remove_source(path: Path, name: str) -> None:
    """Its lines are cut out if that is all it takes: ruamel would drop the comment above the next source too."""
    text = read_config_text(path)
    edited = _edited(text, path, lambda sources: sources.pop(_key(sources, name)))
    sources, lines = YAML().load(text)["sources"], io.StringIO(text).readlines()
    with suppress(ConfigInvalid, KeyError):
        start, column = sources.lc.key(_key(sources, name))
        end = start + 1
        for at in range(end, len(lines)):
            if lines[at].strip() and lines[at].startswith(" " * (column + 1)):
                end = at + 1
            elif not re.match(r"\s*(#|$)", lines[at]):
                break
        if parse_config(cut := "".join(lines[:start] + lines[end:]), path.name) == parse_config(edited, path.name):
            edited = cut
    write_text(path, edited)


def _key(sources: Any, name: str) -> Any:
    return next((key for key in sources if str(key) == name), None)


def _own_copy(settings: Any) -> Any:
    return type(settings)(settings.items())


def _edited(text: str, path: Path, change: Callable[[Any], object]) -> str:
    """The file's text after a change to its sources, with its comments, order and indentation. It is valid."""
    editor = YAML()
    editor.preserve_quotes = True
    editor.width = 4096
    document = editor.load(text)
    if document is None:
        text += f"\nversion: {VERSION}\n"
        document = editor.load(text.lstrip("\n"))
    _, indent, dash_offset = load_yaml_guess_indent(text)
    editor.indent(
        mapping=2, sequence=indent if dash_offset is not None else 4, offset=dash_offset or 2 * (dash_offset is None)
    )
    document["sources"] = document.get("sources") or {}
    change(document["sources"])
    edited = io.StringIO()
    editor.dump(document, edited)
    parse_config(edited.getvalue(), path.name)
    return edited.getvalue()
