"""The state that a page's scripts hand to a framework or a function, as plain JSON."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from datapro.pages.embedded import assignments, calls, objects_in, parse_json
from datapro.pages.flight import component_props
from datapro.pages.literals import value_at
from datapro.pages.references import unfold
from datapro.pages.text import Element

FRAMEWORKS = ("next", "nuxt", "sveltekit", "apollo")
NUXT_PAYLOAD = "__NUXT_DATA__"
_NUXT_CALL = re.compile(r"__NUXT__\s{0,9}=\s{0,9}(?=\(?function)")
_MOST_CACHES = 4  # in one script; a page has one for each Apollo client, and each may unfold to the full limit
_MOST_WRAPPERS = 8  # such as Ref and Reactive, around one value


def page_states(root: Element) -> dict[str, list[Any]]:
    """The documents of each framework, and those passed to each function, under `name()`."""
    return states_by_name((script.get("id", ""), script.text or "") for script in root.iter("script"))


def reply_states(reply: Any, size: int) -> dict[str, list[Any]]:
    """The state in a JSON reply of this length. A static Nuxt 3 site keeps each page's in a `_payload.json`."""
    match reply:
        case [{"data": int(), "prerenderedAt": int()}, _, *_] if payload := _devalued(reply, size):
            return {"nuxt": [payload]} if isinstance(payload["data"], dict) else {}
    return {}


def states_by_name(scripts: Iterable[tuple[str, str]]) -> dict[str, list[Any]]:
    """From each script's id and text."""
    states: dict[str, list[Any]] = {}
    for name, text in scripts:
        for state, document in _states_in(name, text):
            if document:
                states.setdefault(state, []).append(document)
    if chunks := states.pop("next", None):
        with suppress(RecursionError):  # from a chain of a thousand references
            states["next"] = component_props(chunks)
    return states


def _states_in(name: str, text: str) -> Iterator[tuple[str, Any]]:
    found: list[tuple[str, Any]]
    if name == NUXT_PAYLOAD:
        found = [("nuxt", _devalued(parse_json(text), len(text)))]
    elif call := _NUXT_CALL.search(text):
        found = [("nuxt", value_at(text, call.end())[0])]
    elif "self.__next_f" in text:
        found = [("next", chunk) for _, chunk in calls(text)]
    elif "__sveltekit_" in text:
        found = [("sveltekit", data) for _, given in calls(text) for data in _loaded(given)]
    elif text.startswith('{"status":') and isinstance(body := (parse_json(text) or {}).get("body"), str):
        found = [("sveltekit", parse_json(body))]  # a reply that the page fetched while it was rendered
    else:
        found = [] if text.lstrip().startswith(('{"', "[")) else [(f"{name}()", given) for name, given in calls(text)]
    yield from found
    if "ROOT_QUERY" in text:
        holders = [parse_json(text), assignments(text), [document for _, document in found]]
        caches = [cache for cache in objects_in(holders) if "ROOT_QUERY" in cache][:_MOST_CACHES]
        yield from (("apollo", _query_of(cache, len(text))) for cache in caches)


def _loaded(given: Any) -> list[Any]:
    """What SvelteKit's load functions returned, from the options of `start`."""
    nodes = given.get("data") if isinstance(given, dict) else None
    return [node.get("data") for node in nodes if isinstance(node, dict)] if isinstance(nodes, list) else []


def _devalued(values: Any, size: int) -> Any:
    """Nuxt's payload is one list, whose objects and arrays hold positions in it. A name starts a special type."""

    def stored(at: Any) -> Any:
        return values[at] if type(at) is int and 0 <= at < len(values) else None

    def decoded(value: Any, wrappers: int) -> Any:
        match value:
            case ["Date" | "BigInt" | "URL" | "Object", str() | int() | float() as plain]:
                return plain
            case ["Set", *items]:
                return items
            case ["null" | "Map" as kind, *pairs]:  # "null" is an object without a prototype
                keys = map(stored, pairs[::2]) if kind == "Map" else pairs[::2]
                return {str(key): at for key, at in zip(keys, pairs[1::2], strict=False) if isinstance(key, str | int)}
            case ["EmptyRef" | "EmptyShallowRef", at]:  # of a value that JavaScript takes for false, as JSON
                return {"0": 0, "false": False, '""': ""}.get(text) if isinstance(text := stored(at), str) else None
            case [str(), at] if wrappers < _MOST_WRAPPERS:
                return follow(at, wrappers + 1)
            case [str(), *_]:
                return None
        return value

    def follow(at: Any, wrappers: int = 0) -> Any:
        if id(value := stored(at)) not in meanings:
            meanings[id(value)] = decoded(value, wrappers)
        return meanings[id(value)]

    meanings: dict[int, Any] = {}
    return unfold(0, follow, size) if isinstance(values, list) else None


def _query_of(cache: dict[str, Any], size: int) -> Any:
    """The results of Apollo's queries. A field loses its arguments, which differ from page to page."""
    plain: dict[int, dict[str, Any]] = {}

    def follow(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        name = value.get("id") if value.get("type") == "id" else value.get("__ref")  # Apollo 2, and later
        value = cache.get(name) if isinstance(name, str) else value
        if isinstance(value, dict) and id(value) not in plain:
            fields = plain[id(value)] = {}
            for key, inner in value.items():
                field = re.split(r"[(:]", key)[0]
                fields[key if field in fields else field] = inner
        return plain.get(id(value))

    return unfold(cache["ROOT_QUERY"], follow, size)
