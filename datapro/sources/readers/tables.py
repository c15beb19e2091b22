"""A table from a file, standard input or bytes, in whichever format it turns out to be."""

import io
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TextIO

import pandas as pd

from datapro.records import RecordsInvalid
from datapro.secrets import redact
from datapro.sources.compression import peek, scratch_file, unpack
from datapro.sources.formats import FORMATS, binary_format, format_by_name
from datapro.sources.limits import TableEmpty, TableUnreadable
from datapro.sources.readers.options import ReadOptions
from datapro.sources.readers.text import read_as_text

_OTHER_FILES = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password. Save it as xlsx or CSV, with no password.",
    b"SQLite format 3": "a SQLite database. Give a query and the URL sqlite:///PATH in place of the file.",
    b"%PDF-": "a PDF, not a table. Check the path.",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard. Unpack it first, or use gzip.",
}
_OTHER_TEXTS = {
    r"(?i)<(?:!doctype|!--|\?xml|html|head|body|table|div|h1|p>|script|meta|title)": (
        "it is HTML or XML, not a table. Check that the export worked, and did not save a login or error page."
    ),
    "```": "it starts with a Markdown code fence (```). Remove the fences.",
    r"(?s).{0,200}[\0-\x08]{2}": "it is binary, not a table. Export it as CSV, JSON, JSON Lines, Parquet or xlsx.",
}
_JSON_START = re.compile(r"""\{\s*(?:["'}]|$)|\[\s*(?:[\[\]{"]|$)""")


def read_table(path: str | os.PathLike[str], options: ReadOptions | None = None) -> pd.DataFrame:
    """Read a file, or standard input for "-". Text stays text, lists stay lists, and objects become dotted fields."""
    from_stdin = path == "-"
    with _naming("standard input" if from_stdin else os.fspath(path)), ExitStack() as cleanup:
        if from_stdin and (sys.stdin is None or sys.stdin.isatty()):
            raise TableUnreadable("nothing is piped in. Pipe a table in, or name a file.")
        stream: IO[bytes] = sys.stdin.buffer if from_stdin else cleanup.enter_context(Path(path).open("rb"))
        if from_stdin or not stream.seekable():
            shutil.copyfileobj(stream, stream := scratch_file(cleanup))
            stream.seek(0)
        return _read(stream, os.fspath(path), options or ReadOptions(), cleanup)


def parse_table(data: bytes, name_hint: str, options: ReadOptions | None = None) -> pd.DataFrame:
    """Read a reply's body or a command's output. `name_hint`, such as the URL, names it in errors."""
    name = re.split("[?#]", name_hint)[0]
    with _naming(redact(name_hint)), ExitStack() as cleanup:
        return _read(io.BytesIO(data), name, options or ReadOptions(), cleanup)


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except (TableUnreadable, RecordsInvalid) as error:
        kind = TableEmpty if isinstance(error, TableEmpty) else TableUnreadable
        raise kind(f"Cannot read {name}: {error}") from error.__cause__
    except FileNotFoundError:
        raise TableUnreadable(f"Cannot read {name}: there is no such file. Check the path.") from None
    except IsADirectoryError:
        raise TableUnreadable(f"Cannot read {name}: it is a folder. Name a file in it.") from None
    except OSError as error:
        raise TableUnreadable(
            f"Cannot read {name}: {error.strerror or error}. Check the path and its rights."
        ) from None


def _read(stream: IO[bytes], name: str, options: ReadOptions, cleanup: ExitStack) -> pd.DataFrame:
    stream, name = unpack(stream, name, cleanup, max_bytes=options.max_bytes)
    head = peek(stream, 16)
    if binary := binary_format(head, options.format):
        return binary.read(stream, options)
    for magic, what in _OTHER_FILES.items():
        if head.startswith(magic):
            raise TableUnreadable(f"it is {what}")
    return read_as_text(stream, options.encoding, lambda text: _read_text(text, name, options))


def _read_text(text: TextIO, name: str, options: ReadOptions) -> pd.DataFrame:
    suggested = format_by_name(name)
    named = options.format or (suggested.name if suggested and not suggested.magic else "csv")
    start = _start_of(text, sniff=options.format is None)
    if start.rstrip() in ("", '""'):  # the latter is how pandas writes a DataFrame with nothing in it
        if named == "jsonl" or options.allow_empty:
            return pd.DataFrame()
        raise TableEmpty(
            "it is empty. Check that the scraper ran to its end; if this is how it says that it found nothing, "
            "set read.allow_empty."
        )
    if options.format is None and named in ("csv", "tsv") and _JSON_START.match(start):
        named = "json"
    return FORMATS[named].read(text, options)


def _start_of(text: TextIO, *, sniff: bool) -> str:
    """The first characters after any white space, refusing text that is no table."""
    start = next(filter(None, map(str.lstrip, iter(lambda: text.read(4096), ""))), "")
    text.seek(0)
    for pattern, cause in _OTHER_TEXTS.items() if sniff else ():
        if re.match(pattern, start):
            raise TableUnreadable(cause)
    return start
