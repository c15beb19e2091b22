"""The capture folder: a stamp, and for each page a body and a small JSON file that describes it."""

import datetime as dt
import gzip
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from datapro.documents import DocumentFormat, read_document, write_document
from datapro.errors import DataProError
from datapro.secrets import harmless_headers, hide_known, without_credentials

FORMAT = DocumentFormat("capture", 1)
STAMP_FILE = "capture.json"
ENTRY_SUFFIX = ".page.json"

_NOT_PAGES = ("/robots.txt", "/favicon.ico", "/manifest.json", ".webmanifest", ".map")


class CaptureUnreadable(DataProError):
    """A capture folder breaks its format."""


@dataclass(frozen=True)
class Entry:
    """What is known of one page besides its body."""

    url: str | None = None
    status: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    fetched_at: str = field(default_factory=lambda: dt.datetime.now(dt.UTC).isoformat(timespec="microseconds"))

    @property
    def is_page(self) -> bool:
        """Whether this is HTML or JSON that a scraper would read. An error page is, since it tells what went wrong."""
        media_type = self.headers.get("content-type", "").partition(";")[0].strip().lower()
        status = 200 if self.status is None else self.status
        return (
            (status >= 400 or (200 <= status < 300 and status != 204))
            and media_type.endswith(("html", "html+xml", "json"))
            and not (self.url or "").partition("?")[0].endswith(_NOT_PAGES)
        )


_ENTRY_TYPES = {"url": str, "status": int, "headers": dict, "encoding": str, "fetched_at": str}


def is_capture(folder: Path) -> bool:
    """Whether a folder is one, as opposed to a folder of pages in which one happens to have the stamp's name."""
    stamp = folder / STAMP_FILE
    return any(folder.glob(f"*{ENTRY_SUFFIX}")) or (stamp.is_file() and FORMAT.name.encode() in stamp.read_bytes())


def start_capture(folder: Path) -> None:
    """Make the folder an empty capture. Only the files of an earlier capture are ever removed."""
    if (folder / STAMP_FILE).exists():
        _check_stamp(folder)
        for path in [*folder.glob(f"*{ENTRY_SUFFIX}"), *folder.glob("*.body.gz")]:
            path.unlink(missing_ok=True)
    elif folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise DataProError(f"{folder} holds other files. Give the capture a new or empty folder.")
    write_document(folder / STAMP_FILE, FORMAT.stamp({}))


def write_page(folder: Path, name: str, body: bytes, entry: Entry, *, secrets: Iterable[str] = ()) -> None:
    """Write one page's files with no credentials in them. The entry comes last, so a reader never sees half a page."""
    described = {
        "file": f"{name}.body.gz",
        "url": entry.url and without_credentials(entry.url),
        "status": entry.status,
        "headers": harmless_headers(entry.headers),
        "encoding": entry.encoding,
        "fetched_at": entry.fetched_at,
    }
    known = json.dumps({key: value for key, value in described.items() if value is not None})
    # The lowest level is several times quicker, and the scraper's time matters more than a few kilobytes.
    _write(folder / f"{name}.body.gz", gzip.compress(hide_known(body, secrets), 1))
    _write(folder / f"{name}{ENTRY_SUFFIX}", hide_known(known, secrets).encode())


def _write(path: Path, content: bytes) -> None:
    """Whole or not at all, but with no wait for the disk: a capture is not worth slowing a scraper for."""
    scratch = path.with_name(f".{path.name}.part")
    try:
        scratch.write_bytes(content)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def remove_page(folder: Path, name: str) -> None:
    for suffix in (ENTRY_SUFFIX, ".body.gz"):
        (folder / f"{name}{suffix}").unlink(missing_ok=True)


def read_entries(folder: Path) -> list[tuple[Path, Entry]]:
    """Each page's body file and entry, in the order of fetching, and else of their names."""
    _check_stamp(folder)
    entries = [_read_entry(path) for path in sorted(folder.glob(f"*{ENTRY_SUFFIX}"))]
    return sorted(entries, key=lambda pair: pair[1].fetched_at)


def _check_stamp(folder: Path) -> None:
    if not (folder / STAMP_FILE).exists():
        raise CaptureUnreadable(f"{folder} has no {STAMP_FILE}. Write {json.dumps(FORMAT.stamp({}))} into that file.")
    read_document(folder / STAMP_FILE, lambda document: FORMAT.parse(document, dict))


def _read_entry(path: Path) -> tuple[Path, Entry]:
    try:
        described = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise CaptureUnreadable(f"{path} is not valid JSON ({error}). Mend or remove it.") from None
    file = described.get("file") if isinstance(described, dict) else None
    if not isinstance(file, str) or "\0" in file or (path.parent / file).resolve().parent != path.parent.resolve():
        raise CaptureUnreadable(f'{path} needs "file": the name of the page\'s body, in the same folder.')
    known = {key: described[key] for key in _ENTRY_TYPES if described.get(key) is not None}
    for key, value in known.items():
        if not isinstance(value, _ENTRY_TYPES[key]):
            raise CaptureUnreadable(f'"{key}" in {path} has the wrong type. Mend it, or leave it out.')
    return path.parent / file, Entry(**{"fetched_at": "", **known})
