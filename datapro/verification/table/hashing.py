"""A 64-bit key for the text of each cell, computed on whole buffers rather than string by string.

Keys decide which rows are sampled and are summed into stored fingerprints, so the hash is spelled out here and
depends on no library's version. It is not proof against collisions made on purpose.
"""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from datapro.records import cell_text
from datapro.verification.table.numerals import spelled_numbers

Hashes: TypeAlias = NDArray[np.uint64]
_Bytes: TypeAlias = NDArray[np.uint8]
_Offsets: TypeAlias = NDArray[np.int64]

_CHUNK_CELLS = 8192  # with `_CHUNK_BYTES`, small enough for the processor's cache
_CHUNK_BYTES = 1 << 19
_PADDING = np.zeros(16, dtype=np.uint8)
_ODD = np.uint64(0x9E3779B97F4A7C15)  # multiplying by an odd number loses nothing
_OTHER_ODD = np.uint64(0xBF58476D1CE4E5B9)
_LOW_BYTES = np.array([(1 << 8 * size) - 1 for size in range(9)], dtype=np.uint64)

# UTF-8 bytes that `cell_text` leaves alone: printable ASCII, and the Latin, Cyrillic and Han letters that are neither
# white space nor able to join the letter before them.
_IS_PLAIN = np.zeros(256, dtype=bool)
_IS_PLAIN[[*range(0x20, 0x7F), *range(0x80, 0xC0), *range(0xC3, 0xCC), 0xD0, 0xD1, *range(0xE4, 0xEA)]] = True
_IS_ODD_ENDING = np.isin(np.arange(256), list(b" ]}"))


def mixed(keys: Hashes) -> Hashes:
    """The keys, scrambled in place."""
    keys *= _ODD
    keys ^= keys >> np.uint64(32)
    return keys


def text_keys(texts: Sequence[str]) -> Hashes:
    """The key of each text as it stands."""
    return _joined([_hashed(*chunk) for chunk in _chunks(texts)])


def cell_keys(cells: Any) -> Hashes:
    """The key of each cell's `cell_text`, for a list of strings, or a pandas array or index."""
    if are_plain_numbers(cells):
        numbers = np.asarray(cells)
        return _joined([_number_keys(numbers[at : at + _CHUNK_CELLS]) for at in range(0, len(numbers), _CHUNK_CELLS)])
    if not isinstance(cells, list) and arrow_strings(cells) is None:
        cells = list(map(cell_text, _as_list(cells)))
    keys, doubtful, done = [], [np.empty(0, dtype=np.intp)], 0
    for data, offsets in _chunks(cells):
        keys.append(_hashed(data, offsets))
        doubtful.append(done + _doubtful(data, offsets))
        done += len(offsets) - 1
    all_keys, positions = _joined(keys), np.concatenate(doubtful)
    for at in range(0, len(positions), _CHUNK_CELLS):
        some = positions[at : at + _CHUNK_CELLS]
        all_keys[some] = text_keys(list(map(cell_text, cells_at(cells, some))))
    return all_keys


def outlines_of(cells: Any, sorts: Sequence[bytes]) -> _Bytes | None:
    """For each string, a bit for each of up to eight sorts of byte that it has. Typed numbers and dates give none."""
    if not isinstance(cells, list) and arrow_strings(cells) is None:
        if cells.dtype.kind in "biufMm":
            return None
        cells = list(map(cell_text, _as_list(cells)))
    bits = bytes(sum(1 << at for at, sort in enumerate(sorts) if byte in sort) for byte in range(256))
    outlines = []
    for data, offsets in _chunks(cells):
        sorted_bytes = np.frombuffer(data.tobytes().translate(bits), dtype=np.uint8)[: offsets[-1] + 1]
        outlines.append(np.bitwise_or.reduceat(sorted_bytes, offsets)[:-1] * (offsets[1:] > offsets[:-1]))
    return np.concatenate(outlines)


def find_hashes(wanted: Hashes, keys: Hashes) -> NDArray[np.intp]:
    """A position in `keys` for each wanted key, all of which must be there."""
    sieve = np.zeros(1 << 16, dtype=bool)
    sieve[wanted.astype(np.uint16)] = True
    candidates = np.flatnonzero(sieve.take(keys.astype(np.uint16)))
    candidates = candidates[np.argsort(keys[candidates])]
    return candidates[np.searchsorted(keys[candidates], wanted)]


def cells_at(cells: Any, positions: NDArray[np.intp]) -> list[Any]:
    """Some cells of a list, or of a pandas array or index, as Python values."""
    if isinstance(cells, list):
        return [cells[at] for at in positions.tolist()]
    if (strings := arrow_strings(cells)) is not None and strings.num_chunks > 1:
        # Arrow would join all the chunks to take from them.
        starts = np.cumsum([0, *map(len, strings.chunks)])
        homes, taken = np.searchsorted(starts, positions, side="right") - 1, np.empty(len(positions), dtype=object)
        for home in np.unique(homes):
            taken[homes == home] = strings.chunk(home).take(positions[homes == home] - starts[home]).to_pylist()
        return list(taken)
    return _as_list(cells.take(positions))


def arrow_strings(cells: Any) -> Any:
    """The Arrow array behind a pandas array of strings, if it has one."""
    dtype = getattr(cells, "dtype", None)
    if isinstance(dtype, pd.StringDtype) and dtype.storage != "python":
        return getattr(cells, "array", cells).__arrow_array__()
    return None


def are_plain_numbers(cells: Any) -> bool:
    """Whether the cells are NumPy integers or floats of full width."""
    dtype = getattr(cells, "dtype", None)
    return isinstance(dtype, np.dtype) and (dtype.kind in "iu" or dtype == np.float64)


def _number_keys(numbers: NDArray[Any]) -> Hashes:
    if (spelled := spelled_numbers(numbers)) is None:
        return cell_keys(["" if number != number else str(number) for number in numbers.tolist()])
    return _hashed(np.concatenate([spelled[0], _PADDING]), spelled[1])


def _as_list(cells: Any) -> list[Any]:
    if cells.dtype.kind == "f" and cells.dtype.itemsize < 8:  # widened to a Python float, 1.1 would gain digits
        return list(cells.to_numpy(dtype=f"f{cells.dtype.itemsize}", na_value=np.nan))
    return cells.to_numpy(dtype=object).tolist()  # type: ignore[no-any-return]


def _chunks(strings: Any) -> Iterator[tuple[_Bytes, _Offsets]]:
    """Runs of strings as padded UTF-8, with the offset of each string and of the end. A null is empty."""
    if (array := arrow_strings(strings)) is not None:
        for chunk in filter(len, array.chunks):
            chunk = (chunk.fill_null("") if chunk.null_count else chunk).cast("large_string")
            _, offset_buffer, data = chunk.buffers()
            offsets = np.frombuffer(offset_buffer, dtype=np.int64, count=chunk.offset + len(chunk) + 1)[chunk.offset :]
            for first, stop in _runs(offsets):
                own = np.frombuffer(data or b"", dtype=np.uint8)[offsets[first] : offsets[stop]]
                yield np.concatenate([own, _PADDING]), offsets[first : stop + 1] - offsets[first]
        return
    offsets = np.append(0, np.cumsum(np.fromiter(map(len, strings), dtype=np.int64, count=len(strings))))
    for first, stop in _runs(offsets):
        encoded = "".join(strings[first:stop]).encode("utf-8", "surrogatepass")
        data, own = (
            np.frombuffer(encoded + _PADDING.tobytes(), dtype=np.uint8),
            offsets[first : stop + 1] - offsets[first],
        )
        yield data, own if len(encoded) == own[-1] else np.flatnonzero(data & 0xC0 != 0x80)[own]


def _runs(offsets: _Offsets) -> Iterator[tuple[int, int]]:
    first = 0
    while first < len(offsets) - 1:
        fitting = int(np.searchsorted(offsets, offsets[first] + _CHUNK_BYTES, side="right")) - 1
        stop = min(first + _CHUNK_CELLS, max(first + 1, fitting))
        yield first, stop
        first = stop


def _hashed(data: _Bytes, offsets: _Offsets) -> Hashes:
    """Each string is cut into 8-byte words, which are scrambled with their places in it and summed."""
    lengths = np.diff(offsets)
    sizes = (lengths >> 3) + 1
    stops = np.cumsum(sizes)
    firsts = stops - sizes
    places = np.arange(0, 8 * stops[-1], 8) - np.repeat(8 * firsts, sizes)
    at_every_byte: Hashes = np.ndarray(len(data) - 7, dtype="<u8", buffer=data, strides=(1,))
    words = at_every_byte[places + np.repeat(offsets[:-1], sizes)]
    words[stops - 1] &= _LOW_BYTES[lengths & 7]
    words += places.view(np.uint64) * _OTHER_ODD
    sums = np.cumsum(mixed(mixed(words)))[stops - 1]
    return mixed(np.diff(sums, prepend=np.uint64(0)) + lengths.view(np.uint64) + _OTHER_ODD)


def _doubtful(data: _Bytes, offsets: _Offsets) -> NDArray[np.intp]:
    """The positions of the strings that `cell_text` may change. Every other string is its own text."""
    starts, stops, text = offsets[:-1], offsets[1:], data[: offsets[-1]]
    lengths, first, last = stops - starts, data[starts], data[stops - 1]
    doubtful = _IS_ODD_ENDING[last] | (first == ord(" "))
    doubtful |= (last == ord("0")) & (data[stops - 2] == ord("."))  # 4.0
    doubtful |= (lengths >= 19) & (data[starts + 13] == ord(":"))  # a timestamp
    doubtful |= ((lengths == 4) & (first == ord("T"))) | ((lengths == 5) & (first == ord("F")))  # TRUE, False
    unusual = np.flatnonzero(text - np.uint8(0x20) >= 0x5F)
    spaces = text == ord(" ")
    for places in (unusual[~_IS_PLAIN[text[unusual]]], np.flatnonzero(spaces[1:] & spaces[:-1])):
        doubtful[np.searchsorted(stops, places, side="right")] = True
    return np.flatnonzero(doubtful)


def _joined(chunks: list[Hashes]) -> Hashes:
    return np.concatenate(chunks) if chunks else np.empty(0, dtype=np.uint64)
