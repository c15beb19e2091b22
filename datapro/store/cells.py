"""Plain cells as JSON, with the types that JSON lacks."""

import base64
import datetime as dt
import json
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import pandas as pd

from datapro.rows import ABSENT


def encode_column(cells: list[Any]) -> str:
    """The cells as they are where JSON has all their types. Otherwise each that is no scalar is `[type, value]`."""
    try:
        return f'{{"cells":{json.dumps(cells, separators=(",", ":"))}}}'
    except TypeError:
        return json.dumps({"tagged": list(map(_tagged, cells))}, separators=(",", ":"))


def decode_column(column: dict[str, list[Any]]) -> list[Any]:
    return column["cells"] if "cells" in column else list(map(_untagged, column["tagged"]))


def _tagged(cell: Any) -> Any:
    match cell:
        case None | str() | int() | float():
            return cell
        case list():
            return ["list", list(map(_tagged, cell))]
        case dict():
            return ["object", {name: _tagged(inner) for name, inner in cell.items()}]
        case dt.datetime():
            return ["datetime", [cell.isoformat(), getattr(cell.tzinfo, "key", None)]]
        case dt.date() | dt.time():
            return [type(cell).__name__, cell.isoformat()]
        case dt.timedelta():
            return ["duration", [cell.days, cell.seconds, cell.microseconds]]
        case Decimal():
            return ["decimal", str(cell)]
        case bytes():
            return ["bytes", base64.b64encode(cell).decode()]
    return ["absent", None]


def _untagged(cell: Any) -> Any:
    return _READERS[cell[0]](cell[1]) if type(cell) is list else cell


def _moment(text: str, zone: str | None) -> dt.datetime:
    moment = dt.datetime.fromisoformat(text)
    if moment.isoformat() != text:  # it has nanoseconds
        moment = pd.Timestamp(text)
    with suppress(ZoneInfoNotFoundError):  # its offset says as much
        return moment.astimezone(ZoneInfo(zone)) if zone else moment
    return moment


_READERS: dict[str, Callable[[Any], Any]] = {
    "list": lambda items: list(map(_untagged, items)),
    "object": lambda pairs: {name: _untagged(inner) for name, inner in pairs.items()},
    "datetime": lambda parts: _moment(*parts),
    "date": dt.date.fromisoformat,
    "time": dt.time.fromisoformat,
    "duration": lambda parts: dt.timedelta(*parts),
    "decimal": Decimal,
    "bytes": base64.b64decode,
    "absent": lambda _: ABSENT,
}
