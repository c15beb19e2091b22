"""A page's JSON-LD: its things by type, with their references followed."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from datapro.pages.embedded import objects_in, parse_json
from datapro.pages.references import unfold
from datapro.pages.text import Element

_MOST_TYPES = 20  # of one thing, which is listed under each
_MOST_KEYS = 200  # of a node that is copied into each mention of it; no type of schema.org has so many


def linked_data(root: Element) -> dict[str, list[dict[str, Any]]]:
    """The page's top-level JSON-LD objects by type, with each reference by @id replaced by what it names."""
    scripts = (script for script in root.iter("script") if "ld+json" in script.get("type", "").lower())
    return things_by_type(script.text or "" for script in scripts)


def things_by_type(scripts: Iterable[str]) -> dict[str, list[dict[str, Any]]]:
    texts = list(scripts)
    documents = [parse_json(text) for text in texts]
    things = list(_things(documents))
    merged = _merged_nodes(documents)
    named = {_id_of(thing): thing for thing in things if _id_of(thing)}

    def follow(value: Any) -> Any:
        name = _id_of(value)
        if name in merged:
            return merged[name]
        is_filled_in = name in named and id(value) not in top_level and len(named[name]) <= _MOST_KEYS
        return named[name] | value if is_filled_in else value

    top_level = set(map(id, things))
    resolved = unfold(things, follow, sum(map(len, texts)), keep_cut=True)
    by_type: dict[str, dict[object, dict[str, Any]]] = {}
    for thing, whole in zip(things, resolved, strict=True):
        types = thing.get("@type")
        for name in types[:_MOST_TYPES] if isinstance(types, list) else [types]:
            if isinstance(name, str) and name:
                identity = _id_of(thing) if _id_of(thing) in merged else id(thing)
                by_type.setdefault(short_type(name), {}).setdefault(identity, whole)
    return {name: list(found.values()) for name, found in by_type.items()}


def short_type(name: str) -> str:
    """`Product`, also for `schema:Product` and `https://schema.org/Product`."""
    return re.split(r"[/:#]", name)[-1]


def _things(value: Any) -> Iterator[dict[str, Any]]:
    stack = [value]
    while stack:
        item = stack.pop()
        if isinstance(item, list):
            stack.extend(reversed(item))
        elif isinstance(item, dict):
            yield item
            stack.extend((item.get("mainEntity"), item.get("@graph")))


def _id_of(value: Any) -> str:
    return name if isinstance(value, dict) and isinstance(name := value.get("@id"), str) else ""


def _merged_nodes(documents: list[Any]) -> dict[str, dict[str, Any]]:
    """One node for each @id. Some sites give one @id to many items, so nodes that contradict each other stay apart."""
    merged: dict[str, dict[str, Any]] = {}
    disputed = set()
    for node in filter(_id_of, objects_in(documents)):
        whole = merged.setdefault(_id_of(node), {})
        for key, value in node.items():
            if whole.setdefault(key, value) is not value and key not in ("@type", "@context") and whole[key] != value:
                disputed.add(_id_of(node))
    return {name: node for name, node in merged.items() if name not in disputed}
