"""CSV, TSV, JSON and JSON Lines."""

import csv
import io
from collections.abc import Iterable, Iterator
from json.encoder import encode_basestring
from typing import IO, Any

from datapro.rows import ABSENT, Chunk, Rows
from datapro.sources.formulas import disarm_all
from datapro.sources.writers.cells import are_all_text, as_json, written_text


def write_csv(stream: IO[bytes], rows: Rows, delimiter: str = ",") -> None:
    def write(lines: Iterable[Iterable[str]]) -> None:
        csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(lines)
        stream.write(text.getvalue().encode())

    write([disarm_all(list(rows.names))])
    for chunk in rows.chunks():
        texts = (cells if are_all_text(cells) else list(map(written_text, cells)) for cells in chunk.values())
        write(zip(*map(disarm_all, texts), strict=True))


def write_tsv(stream: IO[bytes], rows: Rows) -> None:
    write_csv(stream, rows, "\t")


def write_json(stream: IO[bytes], rows: Rows) -> None:
    stream.write(b"[")
    for number, objects in enumerate(filter(None, (",\n".join(json_objects(chunk)) for chunk in rows.chunks()))):
        stream.write(f"{',' if number else ''}\n{objects}".encode())
    stream.write(b"\n]\n")


def write_json_lines(stream: IO[bytes], rows: Rows) -> None:
    for chunk in rows.chunks():
        stream.write("\n".join([*json_objects(chunk), ""]).encode())


def json_objects(chunk: Chunk) -> Iterator[str]:
    """Spelled a column at a time, which is several times quicker than a call of the encoder for each row."""
    members = (_members(f"{encode_basestring(name)}: ", cells) for name, cells in chunk.items())
    return (f"{{{', '.join(filter(None, row))}}}" for row in zip(*members, strict=True))


def _members(lead: str, cells: list[Any]) -> list[str]:
    if are_all_text(cells):
        return [lead + text for text in map(encode_basestring, cells)]
    return ["" if cell is ABSENT else lead + as_json(cell) for cell in cells]
