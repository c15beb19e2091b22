"""React's flight data, which Next.js streams into a page: numbered rows of JSON that refer to each other."""

import base64
import binascii
import re
from collections.abc import Iterable, Iterator
from typing import Any

from datapro.pages.literals import value_at
from datapro.pages.references import unfold

# A row ends with its line, unless its tag is followed by a length in bytes.
_ROW = re.compile(rb"([\da-f]*+):(?:([TAOoUSsLlGgMmV])([\da-f]{1,8}),|([^\n]*+)\n?)")
_REFERENCE = re.compile(r"\$[L@QW]?([\da-f]+)((?::[^:]*)*)")
_PARTS = {"type": "1", "key": "2", "props": "3"}  # of an element, which is written ["$", type, key, props]
_ROUTER_PROPS = ("parallelRouterKey", "buildId")  # of the components that Next.js puts on every page


def component_props(chunks: Iterable[Any]) -> list[dict[str, Any]]:
    """The data that is given to each client component. What the server renders is in the HTML already."""
    stream = b"".join(map(_chunk_bytes, chunks))
    rows = _flight_rows(stream)
    texts = {name: row.decode("utf-8", "replace") for name, row in rows.items() if isinstance(row, bytes)}
    meanings: dict[str, Any] = {}

    def meaning(value: Any) -> Any:
        if not (isinstance(value, str) and value.startswith("$")):
            return value
        if value not in meanings:
            meanings[value] = None  # for a reference that leads back to itself
            meanings[value] = decoded(value)
        return meanings[value]

    def decoded(text: str) -> Any:
        if not (reference := _REFERENCE.fullmatch(text)):
            return text[1:] if text.startswith("$$") else text[2:] if text.startswith(("$D", "$n")) else None
        row = rows.get(reference[1])
        if isinstance(row, bytes):
            return texts[reference[1]]
        value = meaning(row)
        for key in reference[2].split(":")[1:]:
            value = meaning(_part(value, key))
        return value

    def follow(value: Any) -> Any:
        value = meaning(value)
        return None if _is_element(value) else value

    given = [element[3] for element in _components(list(rows.values()))]
    props = [each for each in unfold(given, follow, len(stream)) or () if isinstance(each, dict)]
    return [each for each in props if not any(name in each for name in _ROUTER_PROPS)]


def _chunk_bytes(chunk: Any) -> bytes:
    match chunk:
        case [1, str(text)]:
            return text.encode("utf-8", "replace")
        case [3, str(text)]:
            try:
                return base64.b64decode(text.encode("utf-8", "replace"))
            except binascii.Error:
                return b""
    return b""


def _flight_rows(stream: bytes) -> dict[str, Any]:
    """Each row's JSON, or for a long text its bytes."""
    rows: dict[str, Any] = {}
    position = 0
    while row := _ROW.match(stream, position):
        position = row.end() + int(row[3] or b"0", 16)
        if row[2] == b"T":
            rows[row[1].decode()] = stream[row.end() : position]
        elif row[4] and not row[4][:1].isupper():  # the others are imports, hints and errors
            line = value_at(f"[{row[4].decode('utf-8', 'replace')}]", 0)[0]
            rows[row[1].decode()] = line[0] if line else None
    return rows


def _part(value: Any, key: str) -> Any:
    try:
        return value[int(_PARTS.get(key, key))] if isinstance(value, list) else value[key]
    except (LookupError, TypeError, ValueError):
        return None


def _is_element(value: Any) -> bool:
    return isinstance(value, list) and len(value) >= 4 and value[0] == "$"


def _components(value: Any) -> Iterator[list[Any]]:
    stack = [value]
    while stack:
        item = stack.pop()
        if _is_element(item) and isinstance(item[1], str) and item[1].startswith("$"):
            yield item
        if isinstance(item, dict | list):
            stack.extend(reversed(item.values() if isinstance(item, dict) else item))
