"""A profile laid out for version control: one line for each known item, run and pattern."""

import base64
import json
from collections.abc import Mapping
from typing import Any

from datapro.verification.baseline.changes import Movement

VERSION = 3  # as version 2, with the known items in `rows`

_KEY_BYTES, _CELL_BYTES = 8, 4
# Their counts move with every run, and a line for each would be most of a diff.
_ON_ONE_LINE = ("sample", "tokens")


def as_lines(document: Mapping[str, Any]) -> str:
    """What `Profile.to_dict` gave, as JSON in which a run changes few lines."""
    return _laid_out({**document, "version": VERSION, "items": _by_row(document["items"])}, "") + "\n"


def by_column(items: Mapping[str, Any]) -> dict[str, Any]:
    """The known items as `Profile.to_dict` has them."""
    rows, cells, texts = items["rows"], dict(items["cells"]), dict(items["texts"])
    hashes = [bytes.fromhex(row[-1]) for row in rows]
    for at, name in enumerate(name for name in items["texts"] if items["texts"][name] is None):
        start = _KEY_BYTES + at * _CELL_BYTES
        cells[name] = base64.b64encode(b"".join(own[start : start + _CELL_BYTES] for own in hashes)).decode()
        texts[name] = "\n".join(row[at] for row in rows)
    keys = base64.b64encode(b"".join(own[:_KEY_BYTES] for own in hashes)).decode()
    return {**items, "keys": keys, "cells": cells, "texts": texts}


def _by_row(items: Mapping[str, Any]) -> dict[str, Any]:
    """A row has an item's texts, and then its hashes. A field such as a time stamp stays a column, on one line."""
    steady = [name for name in items["texts"] if not _is_restless(items["movements"].get(name))]
    keys, cells = base64.b64decode(items["keys"]), [base64.b64decode(items["cells"][name]) for name in steady]
    texts = [items["texts"][name].split("\n") for name in steady]
    rows = []
    for at in range(len(keys) // _KEY_BYTES):
        hashes = [keys[at * _KEY_BYTES : (at + 1) * _KEY_BYTES]]
        hashes += [own[at * _CELL_BYTES : (at + 1) * _CELL_BYTES] for own in cells]
        rows.append([*(column[at] for column in texts), b"".join(hashes).hex()])
    columns = {part: items[part] | dict.fromkeys(steady) for part in ("cells", "texts")}
    return {name: part for name, part in items.items() if name != "keys"} | columns | {"rows": rows}


def _is_restless(movements: str | None) -> bool:
    """Whether most items change it in a run, so that it would change most rows."""
    past = [Movement(*map(int, one.split())) for one in movements.split(",")] if movements else []
    return 2 * sum(one.changed for one in past) > sum(one.known for one in past)


def _laid_out(node: Any, indent: str, name: str = "") -> str:
    inner = indent + "  "
    if isinstance(node, dict) and node and name not in _ON_ONE_LINE:
        brackets, parts = "{}", [f"{_line(key)}: {_laid_out(part, inner, key)}" for key, part in node.items()]
    elif isinstance(node, list) and node and isinstance(node[0], dict | list):
        is_of_fields = (name, indent) == ("fields", "  ")
        brackets, parts = "[]", [_laid_out(part, inner) if is_of_fields else _line(part) for part in node]
    else:
        return _line(node)
    return brackets[0] + ",".join(f"\n{inner}{part}" for part in parts) + f"\n{indent}{brackets[1]}"


def _line(node: object) -> str:
    return json.dumps(node, ensure_ascii=False, allow_nan=False)
