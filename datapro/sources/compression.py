"""Compressed files, told by their first bytes and unpacked within a limit."""

import bz2
import gzip
import lzma
import re
import tempfile
import zipfile
import zlib
from contextlib import ExitStack
from typing import IO, Any

from datapro.sources.limits import TableUnreadable, too_large

CHUNK_BYTES = 1 << 20
# Past this size a scratch copy goes to disk, so that it adds little to the peak of memory.
_SCRATCH_IN_MEMORY = 8 << 20

_OPENERS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](?:1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_ZIP_MAGIC = b"PK\x03\x04"
# What reading a damaged stream raises. bzip2 raises a bare OSError too.
DAMAGE = (EOFError, ValueError, gzip.BadGzipFile, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def scratch_file(cleanup: ExitStack) -> IO[bytes]:
    return cleanup.enter_context(tempfile.SpooledTemporaryFile(_SCRATCH_IN_MEMORY))


def peek(stream: IO[bytes], size: int) -> bytes:
    """The next bytes, or all the rest for -1, which stay to be read."""
    start = stream.tell()
    head = stream.read(size)
    stream.seek(start)
    return head


def decompressed(stream: IO[bytes]) -> IO[bytes]:
    """What is inside gzip, bzip2 or xz, or else the stream itself."""
    head = peek(stream, 10)
    return next((opener(stream) for magic, opener in _OPENERS.items() if re.match(magic, head)), stream)


def unpack(stream: IO[bytes], name: str, cleanup: ExitStack, *, max_bytes: int) -> tuple[IO[bytes], str]:
    """The content and name of the file inside gzip, bzip2, xz or zip. Any other file, or a workbook, is left as is."""
    try:
        if (content := decompressed(stream)) is not stream:
            inner_name = re.sub(r"(?i)\.(?:gz|gzip|bz2|xz)$", "", name)
            return _copied(cleanup.enter_context(content), cleanup, max_bytes), inner_name
        if peek(stream, 4) == _ZIP_MAGIC:
            return _unzip(stream, name, cleanup, max_bytes)
    except (*DAMAGE, OSError, NotImplementedError) as error:
        if getattr(error, "errno", None):  # the disk's trouble, not the file's
            raise
        raise TableUnreadable(f"it is cut off or damaged ({error}). Export or copy it again.") from None
    return stream, name


def _unzip(stream: IO[bytes], name: str, cleanup: ExitStack, max_bytes: int) -> tuple[IO[bytes], str]:
    archive = cleanup.enter_context(zipfile.ZipFile(stream))
    files = [file for file in archive.infolist() if not file.is_dir() and not file.filename.startswith("__MACOSX/")]
    if sum(file.file_size for file in files) > max_bytes:
        raise too_large(max_bytes)
    names = {file.filename for file in files}
    if "[Content_Types].xml" in names:
        stream.seek(0)
        return stream, name
    if "mimetype" in names:
        raise TableUnreadable("it is an OpenDocument file. Save it as xlsx or CSV.")
    if len(files) != 1:
        raise TableUnreadable(f"it is a zip of {len(files)} files. Unpack it, and name the one to read.")
    try:
        return _copied(cleanup.enter_context(archive.open(files[0])), cleanup, max_bytes), files[0].filename
    except RuntimeError:
        raise TableUnreadable("it is a zip with a password or a rare compression. Unpack it first.") from None


def _copied(packed: IO[bytes], cleanup: ExitStack, max_bytes: int) -> IO[bytes]:
    copy = scratch_file(cleanup)
    while chunk := packed.read(CHUNK_BYTES):
        if copy.tell() + len(chunk) > max_bytes:
            raise too_large(max_bytes)
        copy.write(chunk)
    copy.seek(0)
    return copy
