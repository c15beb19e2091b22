"""Bytes to text, for pages whose declared encoding is missing or wrong."""

import codecs
import re

_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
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
_CHARSET = re.compile(r"""(?:charset|<\?xml[^>]{0,40}encoding)\s{0,9}=\s{0,9}["']?([\w.:-]{1,40})""", re.IGNORECASE)
# Browsers read these labels as their supersets, and so pages are written that way.
_SUPERSETS = {"iso8859-1": "cp1252", "ascii": "cp1252", "gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932"}
_HEAD = 4096  # the standard puts the meta tag in the first 1,024 bytes; real pages overshoot


def binary_kind(content: bytes | str) -> str | None:
    """What the content is, in words, when it is plainly not text."""
    head = content[:1024] if isinstance(content, bytes) else content[:1024].encode("latin-1", "replace")
    for signature, kind in _SIGNATURES.items():
        if head.startswith(signature):
            return kind
    if head.count(b"\0") > 4 and not head.startswith(tuple(mark for mark, _ in _MARKS)):
        return "binary data"
    return None


def decode(body: bytes, *, encoding: str | None = None, content_type: str = "") -> str:
    """The text of a page. The first of these that reads the bytes wins:

    1. a byte order mark; 2. the caller's `encoding`; 3. UTF-8, which other encodings almost never pass for;
    4. the Content-Type header; 5. the page's own declaration; 6. a guess from the bytes.
    """
    for mark, name in _MARKS:
        if body.startswith(mark):
            return body.decode(name, "replace")
    if encoding:
        return body.decode(encoding, "replace")
    declared = _declared(content_type) + _declared(body[:_HEAD].decode("latin-1"))
    seven_bit = [name for name in declared if name.startswith("iso2022")]  # these do pass for UTF-8
    lenient = body.decode("utf-8", "replace")
    damaged = lenient.count("\ufffd")
    # A few stray bytes among many sound sequences are a damaged UTF-8 page, not another encoding.
    if not seven_bit and (not damaged or 4 * damaged < len(lenient) - len(lenient.encode("ascii", "ignore"))):
        return lenient
    for name in declared:
        try:
            return body.decode(name)
        except UnicodeError:
            continue
    return _guess(body)


def _declared(text: str) -> list[str]:
    match = _CHARSET.search(text)
    if not match:
        return []
    try:
        name = codecs.lookup(match[1]).name
        b"a".decode(name, "ignore")  # refuses codecs that are not text encodings
    except (LookupError, UnicodeError):
        return []
    # A declaration that could be read as ASCII cannot be right about UTF-16.
    unusable = name.startswith(("utf-16", "utf-32", "utf-7")) or "escape" in name
    return [] if unusable else [_SUPERSETS.get(name, name)]


def _guess(body: bytes) -> str:
    # Western text has its accents one or two at a time; other scripts come in long runs of high bytes.
    runs = re.findall(rb"[\x80-\xff]+", body[:200_000])
    if sum(len(run) > 2 for run in runs) * 4 > len(runs):
        from bs4.dammit import UnicodeDammit

        guess = UnicodeDammit(body).unicode_markup
        if guess:
            return guess
    return body.decode("cp1252", "replace")
