"""What a Parquet file unpacks to, found out before it is unpacked. A few hundred bytes can stand for gigabytes.

This module is imported only once pyarrow is known to be there.
"""

from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import pyarrow as arrow  # type: ignore[import-untyped]
from pyarrow import compute, parquet

from datapro.sources.limits import MAX_CELL_CHARACTERS, cell_too_long, too_large
from datapro.sources.readers.frames import check_width

# What a number, a null, or the place of a text takes in memory.
_VALUE_BYTES = 8
# While texts are measured, about this much of them is in memory.
_BATCH_BYTES = 100_000_000
_BATCH_ROWS = 65_536
# Enough rows to meet a text, which brings the column's whole dictionary with it.
_FIRST_ROWS = 256


class _Chunk(NamedTuple):
    """One column of one row group."""

    group: int
    place: int
    facts: Any


def check_size(stream: IO[bytes], max_bytes: int) -> None:
    """Refuse a file that has too many columns, or would take more than `max_bytes`."""
    metadata = parquet.read_metadata(stream)
    check_width(metadata.num_columns)
    chunks = [
        _Chunk(group, place, metadata.row_group(group).column(place))
        for group in range(metadata.num_row_groups)
        for place in range(metadata.num_columns)
    ]
    size = sum(one.facts.num_values * max(_VALUE_BYTES, metadata.schema.column(one.place).length) for one in chunks)
    if max(size, sum(one.facts.total_uncompressed_size for one in chunks)) > max_bytes:
        raise too_large(max_bytes)

    texts = [one for one in chunks if one.facts.physical_type == "BYTE_ARRAY"]
    # Arrow can read a text that many cells share only once, from every encoding but the two by differences.
    by_differences = {one.place for one in texts if any("DELTA" in name for name in one.facts.encodings)}
    shared = {one.place for one in texts} - by_differences
    reader = parquet.ParquetFile(stream, metadata=metadata, read_dictionary=sorted(shared)).reader

    def arrays(chunk: _Chunk, rows: int) -> Iterator[Any]:
        for batch in reader.iter_batches(rows, [chunk.group], [chunk.place], use_threads=False):
            yield from _texts_in(batch.column(0))

    def estimate(chunk: _Chunk) -> tuple[int, int]:
        """The most that its texts can take, and how many rows can safely be read at once."""
        stored = longest = max(1, int(chunk.facts.total_uncompressed_size))  # no text is longer than its chunk
        rows = max(1, min(_BATCH_ROWS, _BATCH_BYTES // stored))
        if not any("DICTIONARY" in name or name == "DELTA_BYTE_ARRAY" for name in chunk.facts.encodings):
            return stored, rows
        first = next(arrays(chunk, min(rows, _FIRST_ROWS)), None)
        if isinstance(first, arrow.DictionaryArray):
            longest, rows = compute.max(_lengths(first.dictionary)).as_py() or longest, _BATCH_ROWS
        return stored + longest * int(chunk.facts.num_values), rows

    # Measuring takes longer than reading, so it stops as soon as the rest is sure to fit: for most files, at once.
    estimates = sorted(((*estimate(chunk), chunk) for chunk in texts), reverse=True)
    unmeasured = sum(most for most, _, _ in estimates)
    for most, rows, chunk in estimates:
        if size + unmeasured <= max_bytes:
            return
        unmeasured -= most
        for array in arrays(chunk, rows):
            if (size := size + (compute.sum(_lengths(array)).as_py() or 0)) > max_bytes:
                raise too_large(max_bytes)


def check_cells(table: Any) -> None:
    for name, column in zip(table.column_names, table.columns, strict=True):
        for texts in (texts for part in column.chunks for texts in _texts_in(part)):
            if (compute.max(_lengths(texts)).as_py() or 0) > MAX_CELL_CHARACTERS and any(
                len(text or "") > MAX_CELL_CHARACTERS for text in texts.to_pylist()
            ):
                raise cell_too_long(f"the field {name!r}")


def _texts_in(array: Any) -> Iterator[Any]:
    """The arrays of text or bytes in an array, however deep they are."""
    kind = array.type.value_type if arrow.types.is_dictionary(array.type) else array.type
    if isinstance(array, arrow.ExtensionArray):
        yield from _texts_in(array.storage)
    elif isinstance(array, arrow.StructArray):
        for part in array.flatten():
            yield from _texts_in(part)
    elif arrow.types.is_nested(array.type):
        yield from _texts_in(array.values)
    elif "string" in str(kind) or "binary" in str(kind):
        yield array


def _lengths(texts: Any) -> Any:
    """In bytes."""
    if isinstance(texts, arrow.DictionaryArray):
        return _lengths(texts.dictionary).take(texts.indices)
    return compute.binary_length(texts.cast("large_binary"))
