"""Telling files that are no pages by their first bytes."""

from w3lib.encoding import read_bom

_SIGNATURES = {
    b"%PDF-": "a PDF",
    b"\x89PNG": "a PNG image",
    b"\xff\xd8\xff": "a JPEG image",
    b"GIF87a": "a GIF image",
    b"GIF89a": "a GIF image",
    b"RIFF": "an image or a media file",
    b"PK\x03\x04": "a ZIP archive",
    b"\x1f\x8b": "gzip data",
}


def binary_kind(content: bytes | str) -> str | None:
    """What the content is, in words, when it is plainly not text."""
    head = content[:1024] if isinstance(content, bytes) else content[:1024].encode("latin-1", "replace")
    for signature, kind in _SIGNATURES.items():
        if head.startswith(signature):
            return kind
    if head.count(b"\0") > 4 and not read_bom(head)[0]:
        return "binary data"
    return None
