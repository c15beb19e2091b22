"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

import pandas as pd

from datapro.records import MAX_NESTING
from datapro.sources.limits import TableUnreadable
from datapro.sources.readers.frames import RecordFrame
from datapro.sources.readers.options import ReadOptions

# Few enough records at a time that the garbage collector seldom has to walk them.
_BATCH_CHARACTERS = 1 << 20
_BATCH_RECORDS = 10_000
# An API wraps its records a level or two down, as in data.search.results.
_DEEPEST_ENVELOPE = 5
_USUAL_KEYS = frozenset({"data", "items", "records", "results", "rows"})

_decoder = json.JSONDecoder(strict=False)
_SPACE = re.compile(r"\s*")


def read_json_lines(text: TextIO, options: ReadOptions) -> pd.DataFrame:
    return read_json(text, options, one_per_line=True)


def read_json(text: TextIO, options: ReadOptions, *, one_per_line: bool = False) -> pd.DataFrame:
    """Records from an array, from under a key, or one after another.

    `one_per_line` says that a lone object is a record, even if it holds a list of objects.
    """
    frame = RecordFrame(nested=options.nested)
    try:
        if not options.json_key and _starts_as_lines(text):
            for records in _line_batches(text):
                frame.add(records)
        else:
            records = _document_records(text.read(), options.json_key, one_per_line)
            for start in range(0, len(records), _BATCH_RECORDS):
                frame.add(records[start : start + _BATCH_RECORDS])
    except RecursionError:
        raise TableUnreadable(f"it is nested more than {MAX_NESTING} levels deep. Flatten the records.") from None
    return frame.finish()


def _starts_as_lines(text: TextIO) -> bool:
    """Whether the first line is a whole object, with more to follow."""
    lines = (line for line in iter(text.readline, "") if line.strip())
    first, second = next(lines, ""), next(lines, "")
    text.seek(0)
    try:
        return bool(second) and isinstance(_decoder.decode(first), dict)
    except ValueError:
        return False


def _line_batches(text: TextIO) -> Iterator[list[dict[str, Any]]]:
    done = 0
    while lines := text.readlines(_BATCH_CHARACTERS):
        try:  # one call for the batch is quicker by half, and its records share their keys
            records = json.loads(f"[{','.join(lines)}]")
        except ValueError:
            records = []
        if len(records) != len(lines) or set(map(type, records)) != {dict}:
            numbered = enumerate((line.strip().lstrip("\ufeff") for line in lines), done + 1)
            records = [_line_record(line, number) for number, line in numbered if line]
        done += len(lines)
        yield records


def _line_record(line: str, number: int) -> dict[str, Any]:
    try:
        record = _decoder.decode(line)
    except ValueError as error:
        raise _invalid(error, lines_before=number - 1) from None
    if not isinstance(record, dict):
        raise TableUnreadable(f"line {number} is not an object. Write each record as {{...}} on a line of its own.")
    return record


def _documents(text: str) -> Iterator[Any]:
    position = _SPACE.match(text).end()  # type: ignore[union-attr]
    while position < len(text):
        try:
            document, position = _decoder.raw_decode(text, position)
        except ValueError as error:
            raise _invalid(error) from None
        yield document
        position = _SPACE.match(text, position).end()  # type: ignore[union-attr]
        if isinstance(document, list) and text[position : position + 1] == "[":
            raise TableUnreadable(
                f"a second array starts in line {text.count(chr(10), 0, position) + 1}, as when a run is appended to "
                "the file of the last. Overwrite the file each time (in Scrapy, -O), or write JSON Lines."
            )


def _invalid(error: ValueError, *, lines_before: int = 0) -> TableUnreadable:
    if not isinstance(error, json.JSONDecodeError):
        return TableUnreadable("it holds a number of thousands of digits. Write that as a string.")
    line = lines_before + error.lineno
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :].strip()
    if error.msg.startswith("Unterminated") or re.fullmatch(r"[\w.\\+-]{0,6}", rest):
        return TableUnreadable(
            f"it is cut off in line {line}, before the JSON is complete. "
            "Check that the scraper finished, and export it again."
        )
    if rest.startswith(("//", "/*", "#")):
        cause = "a comment"
    elif (before.endswith(",") and rest[0] in "]}") or (rest[0] == "," and rest[1:].lstrip()[:1] in ("", "]", "}")):
        cause = "a comma with nothing after it"
    elif rest[0] == "'":
        cause = "single quotes, as Python prints them"
    else:
        cause = f"{rest.splitlines()[0][:30]!r}"
    return TableUnreadable(
        f"line {line}, column {error.colno} has {cause}, which is not valid JSON there. Mend that line."
    )


def _document_records(text: str, json_key: str | None, one_per_line: bool) -> list[dict[str, Any]]:
    documents = list(_documents(text))
    if json_key:
        records = [record for document in documents for record in _under_key(document, json_key)]
    elif len(documents) == 1 and isinstance(documents[0], list):
        records = documents[0]
    elif len(documents) == 1 and isinstance(documents[0], dict) and not one_per_line:
        records = _inside(documents[0])
    else:
        records = documents
    for number, record in enumerate(records, 1):
        if not isinstance(record, dict):
            raise TableUnreadable(
                f"record {number} is {json.dumps(record)[:40]}, not an object. Write each record as names and values."
            )
    return records


def _under_key(document: Any, json_key: str) -> list[Any]:
    import jmespath

    try:
        literal = isinstance(document, dict) and json_key in document
        found = document[json_key] if literal else jmespath.search(json_key, document)
    except jmespath.exceptions.JMESPathError:
        found = None
    if not isinstance(found, list | dict):
        lists = ", ".join(map(repr, list(_record_lists(document))[:5]))
        raise TableUnreadable(
            f"it has no records under {json_key!r}. "
            + (f"There are some under {lists}. Set read.json_key." if lists else "Check read.json_key.")
        )
    return found if isinstance(found, list) else [found]


def _inside(document: dict[str, Any]) -> list[Any]:
    """The records that an object wraps, or else the object as the only record."""
    if (records := _from_pandas(document)) is not None:
        return records
    lists = _record_lists(document)
    filled = [path for path, records in lists.items() if records]
    usual = [path for path in lists if path.rpartition(".")[2].lower() in _USUAL_KEYS]
    if usual and not set(usual) & set(filled):  # it may be a day with no records, beside a list of facets or errors
        filled = [*usual[:1], *filled]
    if len(filled) > 1:
        raise TableUnreadable(
            f"it has lists of records under {', '.join(map(repr, filled[:5]))}. Set read.json_key to the one to read."
        )
    if lists:
        return lists[filled[0]] if filled else []
    if len(document) > 1 and all(isinstance(value, dict) for value in document.values()):
        raise TableUnreadable(
            "it is an object of objects. Set read.json_key to '*' if each is a record, or to '@' if the whole is one."
        )
    return [document] if document else []


def _from_pandas(document: dict[str, Any]) -> list[dict[str, Any]] | None:
    """The records of `DataFrame.to_json`, in its default layout and its split one."""
    names, rows = document.get("columns"), document.get("data")
    if isinstance(names, list) and isinstance(rows, list) and all(isinstance(name, str) for name in names):
        if all(isinstance(row, list) and len(row) == len(names) for row in rows):
            return [dict(zip(names, row, strict=True)) for row in rows]
    elif document.keys() == {"schema", "data"} and isinstance(rows, list):
        if isinstance(schema := document["schema"], dict) and schema.get("primaryKey") == ["index"]:  # row numbers
            for row in rows:
                if isinstance(row, dict):
                    row.pop("index", None)
        return rows
    index = next(iter(document.values()), None)
    if not isinstance(index, dict) or not index or not all(map(str.isdecimal, index)):
        return None
    if not all(isinstance(column, dict) and column.keys() == index.keys() for column in document.values()):
        return None
    return [{name: column[row] for name, column in document.items()} for row in index]


def _record_lists(value: Any, path: tuple[str, ...] = ()) -> dict[str, list[Any]]:
    if isinstance(value, list):
        return {".".join(path) or "@": value} if not value or isinstance(value[0], dict) else {}
    if not isinstance(value, dict) or len(path) == _DEEPEST_ENVELOPE:
        return {}
    return {at: found for key, inner in value.items() for at, found in _record_lists(inner, (*path, key)).items()}
