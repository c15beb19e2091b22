"""A file of bytes as text."""

import io
import json
import re
from collections.abc import Callable
from typing import IO, TextIO

import pandas as pd
from frostwork.encoding import autodetect_encoding, codec_name

from datapro.sources.compression import peek
from datapro.sources.limits import TableUnreadable
from datapro.sources.readers.tidying import add_note
from datapro.wording import quoted

_MARKED = ("utf-8-sig", "utf-16", "utf-32")
# What the detector calls GBK includes its extension, and Python's codec of that name does not.
_SUPERSETS = {"gbk": "gb18030"}
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]")
_AROUND = 20  # bytes on each side of it: a few words
_WORDS = re.compile(r'[^\0-\x1f,;"]+')


def read_as_text(stream: IO[bytes], stated: str | None, read: Callable[[TextIO], pd.DataFrame]) -> pd.DataFrame:
    """What `read` makes of the text, with a note if its encoding is a guess. A byte-order mark outranks `stated`."""
    form = json.detect_encoding(peek(stream, 4))  # which form of Unicode, if it is one; not only for JSON
    encoding = form if form in _MARKED else stated or (_detected(stream) if form == "utf-8" else form)
    text = io.TextIOWrapper(stream, encoding=encoding, newline="")
    try:
        table = read(text)
    except UnicodeError:
        stream.seek(0)
        raise TableUnreadable(
            f"{_fault(stream.read(), encoding)}. Export it again as UTF-8, or set read.encoding to the one that it has."
        ) from None
    if not stated and not encoding.startswith("utf"):
        stream.seek(0)
        add_note(
            table,
            f"The text is not Unicode, and was read as {encoding}, which gives {_sample(stream.read(), encoding)}. "
            "If that is wrong, set read.encoding.",
        )
    return table


def _detected(stream: IO[bytes]) -> str:
    """The guess of Firefox's detector, which w3lib also makes for a page that declares no encoding."""
    name = codec_name(autodetect_encoding(peek(stream, -1))) or "utf-8"
    return _SUPERSETS.get(name, name)


def _sample(content: bytes, encoding: str) -> str:
    """The first words that depend on the encoding, by which a person can tell whether it is right."""
    at = found.start() if (found := _BEYOND_ASCII.search(content)) else 0
    pieces = _WORDS.findall(content[max(at - _AROUND, 0) : at + _AROUND].decode(encoding, "ignore"))
    return quoted(next((piece for piece in pieces if not piece.isascii()), ""))


def _fault(content: bytes, encoding: str) -> str:
    try:
        content.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding, "ignore").count("\n") + 1
        if error.end == len(error.object) and re.search("end of data|truncated|incomplete", error.reason):
            return f"it is cut off in line {line}, in the middle of a character"
        name = encoding.removesuffix("-sig")
        return f"line {line} has a byte (0x{error.object[error.start]:02X}) that is not valid in {name}"
    except UnicodeError:
        pass
    return f"it is not {encoding}"
