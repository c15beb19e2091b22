"""Records, and the one way in which a cell becomes text.

The same data must read the same from CSV, JSON and a DataFrame. So whatever a file format may do to a value is undone
here: `1`, `1.0` and `"1.0"` are `1`; `True` and `"TRUE"` are `true`; `None`, NaN and `" "` are empty; a timestamp and
its ISO spellings are one text; a list and the JSON or Python text of that list are one list.
"""

import ast
import datetime as dt
import json
import re
import sys
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, TypeAlias

from datapro.errors import DataProError

if TYPE_CHECKING:
    import pandas as pd

Record: TypeAlias = dict[str, Any]
Records: TypeAlias = "Iterable[Mapping[str, Any]] | pd.DataFrame"

ORIGIN_FIELDS = frozenset({"_page", "_url"})
"""Fields that say where a row came from. They are never verified."""

MAX_NESTING = 64  # far beyond any real record, and it stops one that contains itself
_EXACT_FLOATS = 1e16  # from here on, Python writes a float with an exponent

_WHOLE_FLOAT = re.compile(r"-?(?:0|[1-9][0-9]*)\.0")
_TIMESTAMP = re.compile(
    r"([0-9]{4}-[0-9]{2}-[0-9]{2})[T ]([0-9]{2}:[0-9]{2}:[0-9]{2})(\.[0-9]+)?(Z|[+-][0-9]{2}(?::?[0-9]{2})?)?"
)
_BOOLEANS = {"True": "true", "TRUE": "true", "False": "false", "FALSE": "false"}
_SURROGATE = re.compile("[\ud800-\udfff]")
_PYTHON_LITERAL = re.compile(r"""[\[{] ?(?:['"\[{]|-?[0-9]|None|True|False)""")


class RecordsInvalid(DataProError):
    """What was given as records is not a table."""


def cell_text(cell: object) -> str:
    """The text by which a cell is learned, checked and compared. It is empty for a missing value.

    White space is collapsed and accents are composed. A list gives the JSON text of its items' texts.
    Applying the function to its own result changes nothing.
    """
    return _text(cell, 0)


def cell_values(cell: object, *, as_written: bool = False) -> list[str]:
    """The texts in a cell: none if it is empty, one for a single value, one for each item of a list.

    With `as_written`, a string keeps its spelling (`"4.0"`, `"True"`), as is needed to find it on a page.
    """
    if type(cell) is str and "[" not in cell:
        text = clean_text(cell) if as_written else _text(cell, 1)
        return [text] if text else []
    items = cell_items(cell)
    texts = (
        clean_text(item) if as_written and isinstance(item, str) else _text(item, 1)
        for item in ([cell] if items is None else items)
    )
    return [text for text in texts if text]


def cell_items(cell: object) -> list[Any] | None:
    """The items of a list cell, also where a CSV file holds it as text. None for any other cell."""
    if isinstance(cell, str):
        parsed = parse_nested(clean_text(cell)) if cell.lstrip().startswith("[") else None
        return parsed if isinstance(parsed, list) else None
    if isinstance(cell, list | tuple):
        return list(cell)
    if isinstance(cell, set | frozenset):
        return sorted(cell, key=cell_text)
    if getattr(cell, "ndim", 0) == 1 or getattr(cell, "ndim", 0) == 2:  # Parquet lists arrive as NumPy arrays
        return list(cell)  # type: ignore[call-overload,no-any-return]
    return None


def cell_objects(cell: object) -> list[Record]:
    """The nested rows of a cell: the items of a list of objects. Any other cell has none."""
    items = cell_items(cell) or []
    return list(map(flatten, items)) if all(isinstance(item, Mapping) for item in items) else []


def clean_text(text: str) -> str:
    """Text with white space collapsed, accents composed, and nothing that UTF-8 cannot hold."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", encodable(text))
    return " ".join(text.split())


def encodable(text: str) -> str:
    """The text with U+FFFD for each half of a surrogate pair, which JSON can spell and UTF-8 cannot."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def parse_nested(text: str) -> list[Any] | dict[Any, Any] | None:
    """The list or object that a text spells in JSON or in Python, if it does."""
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    try:
        parsed = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        if not _PYTHON_LITERAL.match(text):
            return None
        try:
            with warnings.catch_warnings(action="ignore"):  # about escapes in what is only data
                parsed = ast.literal_eval(text)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return None
    return parsed if isinstance(parsed, list | dict) else None


def flatten(record: Mapping[Any, Any]) -> Record:
    """A record with its nested objects as dotted fields: `{"a": {"b": 1}}` gives `{"a.b": 1}`."""
    flat: Record = {}
    _flatten_into(flat, record, "", 0)
    return flat


def iter_records(records: Records) -> Iterator[Record]:
    """Each row as a flat dict, from dicts, dataclass or attrs items, or a DataFrame."""
    if is_frame(records):
        frame: Any = records
        names = list(frame.columns)
        for row in frame.itertuples(index=False, name=None):
            yield flatten(dict(zip(names, row, strict=True)))
        return
    for record in iter_mappings(records):
        yield flatten(record)


def iter_mappings(records: object) -> Iterator[Mapping[Any, Any]]:
    """Each row as it was given, refusing what is not a sequence of rows."""
    if isinstance(records, str | bytes | Mapping) or not isinstance(records, Iterable):
        raise RecordsInvalid(
            f"Records must be a list of dicts or a DataFrame, not of type {type(records).__name__}. "
            "Read a file first, and put a single record in a list."
        )
    for number, record in enumerate(records, 1):
        if type(record) is dict or isinstance(record, Mapping):
            yield record
        elif names := getattr(record, "__dataclass_fields__", None) or getattr(record, "_fields", None):
            yield {name: getattr(record, name) for name in names}
        elif attributes := getattr(record, "__attrs_attrs__", None):
            yield {attribute.name: getattr(record, attribute.name) for attribute in attributes}
        else:
            raise RecordsInvalid(
                f"Row {number} is of type {type(record).__name__}, not a dict. Give each row as field names and values."
            )


def is_frame(records: object) -> bool:
    """Whether this is a pandas DataFrame, without importing pandas to find out."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(records, pandas.DataFrame)


def _flatten_into(flat: Record, record: Mapping[Any, Any], prefix: str, depth: int) -> None:
    if depth > MAX_NESTING:
        raise RecordsInvalid(f"A record is nested more than {MAX_NESTING} levels deep. Flatten it before the check.")
    for name, cell in record.items():
        if isinstance(cell, Mapping):
            _flatten_into(flat, cell, f"{prefix}{name}.", depth + 1)
        else:
            flat[f"{prefix}{name}"] = cell


def _text(cell: object, depth: int) -> str:
    if isinstance(cell, str):
        return _string_text(clean_text(cell), depth)
    if cell is None:
        return ""
    if type(cell) is int and abs(cell) < _EXACT_FLOATS:
        return str(cell)
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if isinstance(cell, Real | Decimal) and type(cell).__name__ != "timedelta64":
        return _number_text(cell)
    if type(cell).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(cell, dt.date | dt.time):
        return _string_text(cell.isoformat(), depth)
    if isinstance(cell, bytes | bytearray | memoryview):
        return _text(bytes(cell).decode("utf-8", "replace"), depth)
    if depth > MAX_NESTING:
        return "…"
    if isinstance(cell, Mapping):
        pairs = {clean_text(str(name)): text for name, item in cell.items() if (text := _text(item, depth + 1))}
        return _nested_text(dict(sorted(pairs.items())))
    if (items := cell_items(cell)) is not None:
        return _nested_text([text for item in items if (text := _text(item, depth + 1))])
    text = str(cell)
    return "" if text == "NaT" else _string_text(clean_text(text), depth)


def _nested_text(texts: list[str] | dict[str, str]) -> str:
    """JSON text. An inner list or object is written as such, so that quotes are not escaped level upon level."""

    def spell(text: str) -> str:
        return text if parse_nested(text) is not None else json.dumps(text, ensure_ascii=False)

    if not texts:
        return ""
    if isinstance(texts, list):
        return f"[{', '.join(map(spell, texts))}]"
    return f"{{{', '.join(f'{json.dumps(name, ensure_ascii=False)}: {spell(text)}' for name, text in texts.items())}}}"


def _number_text(number: Real | Decimal) -> str:
    if isinstance(number, Integral):
        return format(Decimal(int(number)), "f")  # `str` refuses very long integers
    if isinstance(number, Decimal):
        return "" if number.is_nan() else _string_text(str(number), 0)
    text = str(number)
    if text == "nan":
        return ""
    return str(int(float(number))) if text.endswith(".0") and abs(float(number)) < _EXACT_FLOATS else text


def _string_text(text: str, depth: int) -> str:
    if text.endswith(".0") and _WHOLE_FLOAT.fullmatch(text):
        return "0" if text == "-0.0" else text[:-2]
    if text[4:5] == "-" and (stamp := _TIMESTAMP.fullmatch(text)):
        return _timestamp_text(*stamp.groups(""))
    if text.endswith(("]", "}")) and depth <= MAX_NESTING and (nested := parse_nested(text)) is not None:
        return _text(nested, depth)
    return _BOOLEANS.get(text, text)


def _timestamp_text(day: str, time: str, fraction: str, zone: str) -> str:
    fraction = fraction.rstrip("0").rstrip(".")
    if zone:
        digits = "0000" if zone == "Z" else zone[1:].replace(":", "").ljust(4, "0")
        zone = f"{'+' if digits == '0000' else zone[0]}{digits[:2]}:{digits[2:]}"
    elif time == "00:00:00" and not fraction:
        return day  # spreadsheets and DataFrames hold a plain date as its midnight
    return f"{day}T{time}{fraction}{zone}"


def single_values(sample: Mapping[str, int]) -> Counter[str]:
    """The sample with each list replaced by its items."""
    values: Counter[str] = Counter()
    for text, count in sample.items():
        for value in cell_values(text) if text[0] == "[" else (text,):
            values[value] += count
    return values
