"""Telling files that are no pages by their first bytes."""

import re

from w3lib.encoding import read_bom

_DOWNLOADS = {
    b"%PDF-": "a PDF",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"GIF87a": "a GIF image",
    b"GIF89a": "a GIF image",
    b"RIFF": "an image or a media file",
    b"PK\x03\x04": "a ZIP archive",
}
_SIGNATURES = _DOWNLOADS | {b"\x1f\x8b": "gzip data", b"\x28\xb5\x2f\xfd": "Zstandard data"}
# What no text holds, in any encoding that extends ASCII. Japanese ones use the escape character.
CONTROL_BYTE = re.compile(rb"[\0-\x08\x0b\x0e-\x1a\x1c-\x1f]")
# Compressed data, such as Brotli, which has no signature, is a tenth control bytes. A page has a stray few.
_MOST_CONTROL = 0.04
_STRAY = 4


def binary_kind(content: bytes | str) -> str | None:
    """What the content is, in words, when it is plainly not text."""
    head = _head(content)
    for signature, kind in _SIGNATURES.items():
        if head.startswith(signature):
            return kind
    is_noise = not head.isascii() and len(CONTROL_BYTE.findall(head)) > max(_STRAY, _MOST_CONTROL * len(head))
    if (is_noise or head.count(b"\0") > _STRAY) and not read_bom(head)[0]:
        return "binary data"
    return None


def is_download(content: bytes | str) -> bool:
    """Whether it is a file of another kind, as opposed to a page that cannot be read."""
    return _head(content).startswith(tuple(_DOWNLOADS))


def _head(content: bytes | str) -> bytes:
    return content[:1024] if isinstance(content, bytes) else content[:1024].encode("latin-1", "replace")
