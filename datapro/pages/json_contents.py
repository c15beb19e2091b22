"""All the JSON of a page, by path: a reply, JSON-LD, or the state that it carries in its scripts and attributes."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias

from datapro.pages.embedded import json_text
from datapro.pages.lookups import embedded, things_of
from datapro.pages.page import Page
from datapro.pages.text import MAX_TEXT, Element

EACH, ANY = "[*]", "*"
CELLS = "cells"  # the key under which a row that is an array is wrapped
Path: TypeAlias = tuple[str, ...]
_MAX_DEPTH = 14  # keys in a path
_MAX_VALUES = 60_000  # read from one document; the rest of a larger one is configuration and translations
_MAX_KEYS = 300  # an object with more keys is a table keyed by data
_BARE_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_]*\Z")
_DATA_KEY = re.compile(r"\d{3}|^\d+$|[/({]|^.{50}")
_PAIR_NAMES = ("name", "label", "key")
_SHORTEST_STATE = 20  # characters
_MAX_HOLDERS = 50  # elements with JSON in an attribute; a list that has it on each row shows that in its first rows


class Contents(NamedTuple):
    """Everything in a JSON value, by path."""

    scalars: dict[Path, list[str]]
    objects: dict[Path, list[Any]]  # only those that are items of a list


def contents_of(value: Any) -> Contents:
    scalars: defaultdict[Path, list[str]] = defaultdict(list)
    objects: defaultdict[Path, list[Any]] = defaultdict(list)
    stack: list[tuple[Path, Any]] = [((), value)]
    for _ in range(_MAX_VALUES):
        if not stack:
            break
        path, item = stack.pop()
        if isinstance(item, dict):
            if path and path[-1] in (EACH, ANY):
                objects[path].append(item)
                if pair := _pair(item):
                    stack.append(((*path[:-1], pair, "value") if path[-1] == EACH else path, item["value"]))
            if len(path) < _MAX_DEPTH:
                table = len(item) > _MAX_KEYS
                stack += [((*path, ANY if table else _step(key)), inner) for key, inner in reversed(item.items())]
        elif isinstance(item, list):
            if (
                item
                and not any(isinstance(inner, dict | list) for inner in item)
                and (path[-1:] == (EACH,) or path == (CELLS,))
            ):
                # A row of a table that is sent as an array of arrays.
                stack += [((*path, f"[{n}]"), inner) for n, inner in enumerate(item[:40])]
                objects[path].append(item)
            elif len(path) < _MAX_DEPTH:
                inside = (*path, EACH)
                stack += [(inside, inner) for inner in reversed(item)]
        elif (text := json_text(item)) and len(text) < MAX_TEXT and not text.isspace():
            scalars[path].append(text)
    return Contents(scalars, objects)


@lru_cache(maxsize=1 << 14)
def _step(key: str) -> str:
    if _DATA_KEY.search(key):
        return ANY
    return key if _BARE_KEY.match(key) else json.dumps(key)


def _pair(item: dict[str, Any]) -> str | None:
    """A filter for an item such as {"name": "Maker", "value": "Acme"}: JSON's way of writing a label."""
    if "value" in item:
        for key in _PAIR_NAMES:
            if isinstance(name := item.get(key), str) and re.fullmatch(r"[^\W\d][\w .:-]{0,39}", name):
                return f"[?{key}=='{name}']"
    return None


class JsonDocument(NamedTuple):
    """Some JSON on a page. `name` is its JSON-LD type, variable or attribute."""

    kind: Literal["reply", "ld", "script", "variable", "attribute"]
    name: str
    holder: Element | None
    value: Any


def json_documents(page: Page) -> list[tuple[JsonDocument, Contents]]:
    if JsonDocument not in page.memo:
        page.memo[JsonDocument] = [(document, contents_of(document.value)) for document in _documents(page)]
    documents: list[tuple[JsonDocument, Contents]] = page.memo[JsonDocument]
    return documents


def _documents(page: Page) -> Iterator[JsonDocument]:
    if page.data is not None:
        yield JsonDocument("reply", "", None, page.data)
        return
    for kind, things in things_of(page).items():
        yield from (JsonDocument("ld", kind, None, thing) for thing in things)
    for script in page.root.iter("script"):
        text = script.text or ""
        if len(text) < _SHORTEST_STATE or "ld+json" in script.get("type", "").lower():
            continue
        if value := embedded(text, page, assigned=False):
            yield JsonDocument("script", "", script, value)
        else:
            for name, value in embedded(text, page, assigned=True).items():
                yield JsonDocument("variable", name, script, value)
    for holder in page.root.xpath("//*[@*[starts-with(., '{\"') or starts-with(., '[{')]]")[:_MAX_HOLDERS]:  # type: ignore[index, union-attr, unused-ignore]
        for name, text in holder.items():
            is_json = len(text) >= _SHORTEST_STATE and text[0] in "{[" and re.fullmatch(r"[a-z][a-z0-9_-]*", name)
            if is_json and (value := embedded(text, page, assigned=False)):
                yield JsonDocument("attribute", name, holder, value)
