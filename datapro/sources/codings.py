"""The compression that `Content-Encoding` names, undone within a limit.

urllib3 and warcio both hand over what they have of a stream that stops early, so neither is left to do it.
"""

import re
import sys
import zlib
from collections.abc import Callable
from typing import Any

import brotli  # type: ignore[import-untyped]
from w3lib.encoding import read_bom

from datapro.errors import DataProError
from datapro.pages.binary import CONTROL_BYTE
from datapro.pages.page import MAX_SIZE

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPTED = "gzip, deflate, br, zstd"
# Registered codings that are not read. Any other word, such as "none" or "utf-8", is a slip that browsers ignore.
_NOT_READ = frozenset({"aes128gcm", "compress", "dcb", "dcz", "exi", "pack200-gzip", "sdch", "x-compress"})
# A proxy may add a second layer. Many are only a way to multiply the work.
_MOST_LAYERS = 5
# A decoder copies the input that is left at the end of each member, so it is fed a little at a time.
_FEED_BYTES = 1 << 14
# One byte in ten of compressed data is a control character, so this many without one are text.
_SURELY_TEXT = 200


class BodyUnreadable(DataProError):
    """A body cannot be decompressed. The message is a clause that says why."""


class BodyCutOff(BodyUnreadable):
    """A body stops before the end that its length, chunks or compression promise."""


def decode_body(body: bytes, content_encoding: str, *, max_bytes: int) -> bytes:
    """The body without its compression. A result of more than `max_bytes` is unfinished, and only shows that."""
    names = [name.strip() for name in content_encoding.lower().split(",")]
    if unread := _NOT_READ.intersection(names):
        raise BodyUnreadable(f"its Content-Encoding is {min(unread)}, and only {ACCEPTED} are read")
    layers = [name for name in reversed(names) if name in _DECODERS]
    if len(layers) > _MOST_LAYERS:
        raise BodyUnreadable(f"it is compressed more than {_MOST_LAYERS} times over")
    for name in layers:
        try:
            body = body and _DECODERS[name](body, max_bytes)
        except EOFError:
            raise BodyCutOff(f"its {name} compression is cut off") from None
        except (zlib.error, brotli.error, zstd.ZstdError):
            raise BodyUnreadable(f"its {name} compression is damaged") from None
        if len(body) > max_bytes:
            break
    return body


def decode_kept_page(body: bytes, content_encoding: str) -> bytes:
    """A page that another program received. Some decompress it and keep the header, and some leave it as it came."""
    head = body[:_SURELY_TEXT]
    is_text = not CONTROL_BYTE.search(head) and (len(head) == _SURELY_TEXT or re.match(rb"\s*[<{\[]", head))
    return body if is_text or read_bom(head)[0] else decode_body(body, content_encoding, max_bytes=MAX_SIZE)


def _members(start: Callable[[], Any], body: bytes, max_bytes: int, *, next_starts_with: bytes = b"") -> bytes:
    """One stream, or several in a row. Anything else after the end is ignored, as browsers ignore it."""
    decoder, plain = start(), bytearray()
    for place in range(0, len(body), _FEED_BYTES):
        fed = body[place : place + _FEED_BYTES]
        while fed:
            if decoder.eof:
                if fed[0] not in next_starts_with:
                    return bytes(plain)
                decoder = start()
            plain += decoder.decompress(fed, max_bytes + 1 - len(plain))
            if len(plain) > max_bytes:
                return bytes(plain)
            fed = decoder.unused_data
    if not decoder.eof:
        raise EOFError
    return bytes(plain)


def _gzip(body: bytes, max_bytes: int) -> bytes:
    return _members(lambda: zlib.decompressobj(16 + zlib.MAX_WBITS), body, max_bytes, next_starts_with=b"\x1f")


def _deflate(body: bytes, max_bytes: int) -> bytes:
    """The standard asks for zlib's two-byte header, and some servers leave it out."""
    has_header = body[0] & 0x0F == zlib.DEFLATED and int.from_bytes(body[:2]) % 31 == 0
    return _members(lambda: zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS), body, max_bytes)


def _zstd(body: bytes, max_bytes: int) -> bytes:
    frame_or_skippable = bytes([0x28, *range(0x50, 0x60)])
    return _members(zstd.ZstdDecompressor, body, max_bytes, next_starts_with=frame_or_skippable)


def _brotli(body: bytes, max_bytes: int) -> bytes:
    decoder = brotli.Decompressor()
    plain: bytes = decoder.process(body, output_buffer_limit=max_bytes + 1)
    if len(plain) <= max_bytes and not decoder.is_finished():
        raise EOFError
    return plain


_DECODERS = {"gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd}
