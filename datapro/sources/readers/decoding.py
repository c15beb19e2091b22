"""Which encoding a text file is in."""

import codecs
import re
from typing import IO

from datapro.sources.compression import CHUNK_BYTES, peek
from datapro.sources.limits import TableUnreadable

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


def find_encoding(stream: IO[bytes], stated: str | None) -> str:
    """An encoding in which the whole stream decodes. A byte-order mark outranks the stated encoding."""
    head = peek(stream, 4096)
    known = next((name for mark, name in _MARKS.items() if head.startswith(mark)), stated) or _bare_utf16(head)
    encoding = known or "utf-8"
    fault = _first_fault(stream, encoding)
    if fault and not known and not fault.endswith("character"):
        from datapro.sources.readers.legacy_encodings import guess_encoding

        if guess := guess_encoding(stream):
            encoding, fault = guess, _first_fault(stream, guess)
    if fault:
        raise TableUnreadable(f"{fault}. Export it again as UTF-8, or set read.encoding to the encoding that it has.")
    return encoding


def _bare_utf16(head: bytes) -> str | None:
    """Without its mark, UTF-16 shows by a zero beside each ASCII character."""
    if re.match(rb"(?:[^\0]\0){4}", head):
        return "utf-16-le"
    return "utf-16-be" if re.match(rb"(?:\0[^\0]){4}", head) else None


def _first_fault(stream: IO[bytes], encoding: str) -> str | None:
    decoder = codecs.getincrementaldecoder(encoding)()
    line, chunk = 1, b""
    try:
        while chunk := stream.read(CHUNK_BYTES):
            line += decoder.decode(chunk).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        if not chunk:
            return f"it is cut off in line {line}, in the middle of a character"
        line += error.object[: error.start].count(b"\n")
        name = encoding.removesuffix("-sig")
        return f"line {line} has a byte (0x{error.object[error.start]:02X}) that is not valid in {name}"
    except UnicodeError as error:
        return f"it is not {encoding} ({error})"
    finally:
        stream.seek(0)
    return None
