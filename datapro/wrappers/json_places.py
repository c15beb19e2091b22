"""Places in JSON: a reply, JSON-LD, or the state that a page carries in its scripts and attributes."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from datapro.pages.page import Page
from datapro.pages.text import Element, has_markup, markup_lines, squeeze
from datapro.wrappers.hooks import DECLARED, NAMED, PLAIN, steps_of
from datapro.wrappers.outline import LINES, MAX_TEXT, Reading
from datapro.wrappers.places import Address, Place, Unit
from datapro.wrappers.running import embedded, json_text, things_of

EACH, ANY = "[*]", "*"
CELLS = "cells"  # the key under which a row that is an array is wrapped
Path: TypeAlias = tuple[str, ...]

_MAX_DEPTH = 14  # keys in a path
_MAX_VALUES = 60_000  # read from one document; the rest of a larger one is configuration and translations
_MAX_PATHS = 1500
_MAX_KEYS = 300  # an object with more keys is a table keyed by data
_BARE_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_]*\Z")
_DATA_KEY = re.compile(r"\d{3}|^\d+$|[/({]|^.{50}")
_PAIR_NAMES = ("name", "label", "key")
_SHORTEST_STATE = 20  # characters


class Document(NamedTuple):
    """Some JSON on a page, and the keys of a rule that reach it."""

    keys: Reading
    value: Any
    cost: float


class Contents(NamedTuple):
    """Everything in a JSON value, by path."""

    scalars: dict[Path, list[str]]
    objects: dict[Path, list[Any]]  # only those that are items of a list


def documents_of(page: Page) -> list[Document]:
    if page._data is not None:
        return [Document((), page._data, DECLARED)]
    if Document not in page._memo:
        found = [Document((("ld", kind),), thing, DECLARED) for kind, all_ in things_of(page).items() for thing in all_]
        for script in page._root.iter("script"):
            found += _script_documents(script, page)
        for holder in page._root.xpath("//*[@*[starts-with(., '{\"') or starts-with(., '[{')]]")[:50]:  # type: ignore[index, union-attr, unused-ignore]
            found += _attribute_documents(holder, page)
        page._memo[Document] = found
    documents: list[Document] = page._memo[Document]
    return documents


def _script_documents(script: Element, page: Page) -> Iterator[Document]:
    text, kind = script.text or "", script.get("type", "").lower()
    if len(text) < _SHORTEST_STATE or "ld+json" in kind:
        return
    if value := embedded(text, page, assigned=False):
        steps = steps_of(script)
        typed = 'script[type="application/json"]' if kind == "application/json" else "script"
        yield Document((("css", min(steps).css if len(steps) > 1 else typed),), value, NAMED)
    else:
        for name, value in embedded(text, page, assigned=True).items():
            yield Document((("variable", name),), value, NAMED + 0.5)


def _attribute_documents(holder: Element, page: Page) -> Iterator[Document]:
    for name, text in holder.items():
        if len(text) < _SHORTEST_STATE or text[0] not in "{[" or not re.fullmatch(r"[a-z][a-z0-9_-]*", name):
            continue
        if value := embedded(text, page, assigned=False):
            yield Document((("css", f"[{name}]"), ("attr", name)), value, PLAIN - 0.5)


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


def spell(path: Path, *, linked: bool = False) -> str:
    """A path as JMESPath."""
    while path[-1:] == (EACH,):  # lists are flattened anyway
        path = path[:-1]
    if linked and len(path) > 1 and (path[1] == EACH or not path[1].startswith("[")) and path[0] != ANY:
        # JSON-LD allows one object wherever it allows a list of them; this reads both.
        path = (f"[{path[0]}][]", *path[1 + (path[1] == EACH) :])
    return "".join(step if step.startswith("[") else f".{step}" for step in path).removeprefix(".") or "@"


def json_places(units: Sequence[Unit], *, many: bool, in_rows: bool) -> Iterator[Place]:
    found: dict[Reading, tuple[Document, Path, list[list[str]]]] = {}
    for number, unit in enumerate(units):
        sources = [(Document((), unit.node, DECLARED), contents_of(unit.node))] if in_rows else page_contents(unit.page)
        for document, contents in sources:
            linked = bool(document.keys) and document.keys[0][0] == "ld"
            for path, texts in _likeliest(contents.scalars):
                keys = (*document.keys, ("json", spell(path, linked=linked)))
                if keys not in found:
                    found[keys] = (document, path, [[] for _ in units])
                found[keys][2][number] += texts
    for keys, (document, path, cells) in found.items():
        yield from _places(keys, document, path, cells, many=many)


def _likeliest(scalars: dict[Path, list[str]]) -> Iterable[tuple[Path, list[str]]]:
    """All the paths of a modest document. Of a huge one, the shallowest, without those in its tables of settings."""
    if len(scalars) <= _MAX_PATHS:
        return scalars.items()
    siblings = Counter(path[:-1] for path in scalars)
    return sorted(scalars.items(), key=lambda pair: (siblings[pair[0][:-1]] > 60, len(pair[0])))[:_MAX_PATHS]


def page_contents(page: Page) -> list[tuple[Document, Contents]]:
    if Contents not in page._memo:
        page._memo[Contents] = [(document, contents_of(document.value)) for document in documents_of(page)]
    contents: list[tuple[Document, Contents]] = page._memo[Contents]
    return contents


def _places(keys: Reading, document: Document, path: Path, cells: list[list[str]], *, many: bool) -> Iterator[Place]:
    names = [
        step.split("'")[1] if step[:2] == "[?" else step.strip('"')
        for step in path
        if step[0] not in "*[" or step[:2] == "[?"
    ]
    source = "ld" if keys[0][0] == "ld" else "json"
    # In `author.name` and `image.url` the first key says what the value is, and the last only which part of it.
    own = 2 if len(names) > 1 and names[-1] in ("name", "text", "value", "url", "content", "title", "label") else 1
    named = (" ".join(names[-own:]), *names[-own:-1]) if names else ()
    outer = (*(str(value) for _, value in document.keys[:1]), *names[:-own])
    matches = sum(map(len, cells)) / sum(map(bool, cells))
    cost = document.cost + 0.15 * len(path) + (0.0 if many or matches == 1 else 0.7 if matches <= 4 else 1.5)
    cells = [texts[: 400 if many else 8] for texts in cells]
    marked = any(has_markup(text) for texts in cells for text in texts)
    if marked:
        keys = (*keys, ("markup", True))
    clean = _without_markup if marked else squeeze
    whole = [[line for text in texts if (line := clean(text))] for texts in cells]
    if any(whole):
        yield Place(source, [Address(cost, keys, named[0] if named else "")], whole, named, None, outer, matches)
    if many and (marked or any("\n" in text for texts in cells for text in texts)):
        split = markup_lines if marked else _plain_lines
        lines = [[line for text in texts for line in split(text)] for texts in cells]
        if sum(map(len, lines)) > sum(map(len, whole)):
            yield Place(source, [Address(cost + 0.5, (*keys, *LINES))], lines, named, None, outer, matches)


def _without_markup(text: str) -> str:
    return " ".join(markup_lines(text))


def _plain_lines(text: str) -> list[str]:
    return [line for part in text.split("\n") if (line := squeeze(part))]
