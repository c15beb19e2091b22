"""All the JSON of a page, by path: a reply, JSON-LD, or the state that it carries in its scripts and attributes."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal, NamedTuple, TypeAlias

from datapro.pages.embedded import json_text
from datapro.pages.lookups import embedded, remembered, states_of, things_of
from datapro.pages.page import Page
from datapro.pages.states import NUXT_PAYLOAD
from datapro.pages.text import MAX_TEXT, Element

EACH, ANY = "[*]", "*"
CELLS = "cells"  # the key under which a row that is an array is wrapped
Path: TypeAlias = tuple[str, ...]
_MAX_DEPTH = 14  # keys in a path
_MAX_VALUES = 60_000  # read from one document; the rest of a larger one is configuration and translations
_READINGS = 5  # values of JSON-LD for each character of its page; a thousand things can refer to one large node
_MAX_KEYS = 300  # an object with more keys is a table keyed by data
_MAX_PLACES = 40  # read of an array that is a record
_BARE_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_]*\Z")
_DATA_KEY = re.compile(r"\d{3}|^\d+$|[/({]|^.{50}")
_WHOLES = ("isPartOf", "mainEntityOfPage")
_PAIR_NAMES = ("name", "label", "key")
_SHORTEST_STATE = 20  # characters
_MAX_STATES = 200  # of one name; a list may have a component or a call for each row
_MAX_HOLDERS = 50  # elements with JSON in an attribute; a list that has it on each row shows that in its first rows


class Contents(NamedTuple):
    """Everything in a JSON value, by path."""

    scalars: dict[Path, list[str]]
    objects: dict[Path, list[Any]]  # only those that are items of a list
    size: int  # the values that were met


def contents_of(value: Any) -> Contents:
    scalars: defaultdict[Path, list[str]] = defaultdict(list)
    objects: defaultdict[Path, list[Any]] = defaultdict(list)
    stack: list[tuple[Path, Any]] = [((), value)]
    read = 0
    while stack and read < _MAX_VALUES:
        read += 1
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
            if len(path) < _MAX_DEPTH:
                stack += reversed(_items(path, item))
            if path[-1:] == (EACH,) and _is_record(path, item):
                objects[path].append(item)
        elif (text := json_text(item)) and len(text) < MAX_TEXT and not text.isspace():
            scalars[path].append(text)
    return Contents(scalars, objects, read + len(stack))


def _items(path: Path, items: list[Any]) -> list[tuple[Path, Any]]:
    inside = (*path, EACH)
    each = [(inside, item) for item in items]
    placed = [((*path, f"[{n}]"), item) for n, item in enumerate(items[:_MAX_PLACES])]
    if _is_record(path, items):
        return placed
    # In data that has no names, a few scalars may be a list or a record.
    is_open = bool(path) and path[-1][1:-1].isdigit() and not any(isinstance(item, dict | list) for item in items)
    return each + placed if is_open else each


def _is_record(path: Path, items: list[Any]) -> bool:
    """Whether an array's items differ by their places: it is a row of a table, or has arrays beside scalars."""
    if not any(item is None or isinstance(item, str | int | float) for item in items):
        return False
    is_row = path[-1:] == (EACH,) or path == (CELLS,)
    return is_row or (len(items) <= _MAX_PLACES and any(isinstance(item, list) for item in items))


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
    """Some JSON on a page. `name` is its JSON-LD type, state, variable or attribute."""

    kind: Literal["reply", "ld", "state", "script", "variable", "attribute"]
    name: str
    holder: Element | None
    value: Any


def json_documents(page: Page) -> list[tuple[JsonDocument, Contents]]:
    def read() -> Iterator[tuple[JsonDocument, Contents]]:
        left = _READINGS * len(page.text)
        for document in _documents(page):
            if document.kind != "ld" or left > 0:
                yield document, (contents := contents_of(document.value))
                left -= contents.size

    return remembered(page, JsonDocument, lambda: list(read()))


def _own_part(thing: dict[str, Any]) -> dict[str, Any]:
    """Less what the page or site that it is part of refers to. That page's picture is not the thing's."""
    wholes = {key: whole for key in _WHOLES if isinstance(whole := thing.get(key), dict)}
    return thing | {key: {k: v for k, v in whole.items() if json_text(v)} for key, whole in wholes.items()}


def _documents(page: Page) -> Iterator[JsonDocument]:
    if page.data is not None and not states_of(page):
        yield JsonDocument("reply", "", None, page.data)
        return
    for kind, things in things_of(page).items():
        yield from (JsonDocument("ld", kind, None, _own_part(thing)) for thing in things)
    for name, states in states_of(page).items():
        yield from (JsonDocument("state", name, None, state) for state in states[:_MAX_STATES])
    for script in page.root.iter("script"):
        text = "" if script.get("id") == NUXT_PAYLOAD else script.text or ""  # its positions shift with the data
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
