"""Pages on disk: files, folders, capture folders, HAR and WARC."""

import glob
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from datapro.errors import DataProError
from datapro.pages.binary import is_download
from datapro.pages.page import MAX_SIZE, Page, PageUnreadable
from datapro.secrets import harmless_headers, without_credentials
from datapro.sources.capture.archives import Archived, read_body, read_har, read_warc, unpacked
from datapro.sources.capture.folder import ENTRY_SUFFIX, STAMP_FILE, Entry, is_capture, read_entries
from datapro.wording import printable

# Pages are held in memory, and a repair needs only dozens.
MAX_PAGES = 20_000
MAX_CHARACTERS = 2_000_000_000

_PAGE_SUFFIXES = frozenset({".html", ".htm", ".xhtml", ".json"})
_ARCHIVES: dict[str, Callable[[Path], Iterator[Archived]]] = {".har": read_har, ".warc": read_warc}
# The comment in which a browser's "Save page" notes the address.
_SAVED_FROM = re.compile(r"<!--\s*(?:saved from url=\(\d+\)|Page saved with SingleFile\s+url: )(https?://\S+)")


class PagesUnreadable(DataProError):
    """There are no pages where the user said, or too many."""


@dataclass(frozen=True)
class SavedPage:
    """A page and the file that it is in."""

    path: Path
    page: Page
    digest: str | None = None  # by which a WARC file's other records refer to it


@dataclass(frozen=True)
class Holdings:
    """The pages that a place holds, and a sentence on each page that it lists but does not hold whole."""

    pages: list[SavedPage]
    lost: list[str]


@dataclass(frozen=True)
class _Absent:
    path: Path
    reply: Archived

    @property
    def url(self) -> str | None:
        return self.reply.entry.url and without_credentials(self.reply.entry.url)

    def __str__(self) -> str:
        return f"{printable((self.url or 'A page')[:300])} in {self.path} cannot be read: {self.reply.fault}."


def read_pages(where: str | os.PathLike[str]) -> list[Page]:
    """The pages of a file, a folder, a capture folder, a HAR or WARC file, or a glob of any of them."""
    return [saved.page for saved in read_saved_pages(where)]


def read_saved_pages(where: str | os.PathLike[str]) -> list[SavedPage]:
    """As `read_pages`. Files come in the order of their names, with 2 before 10; an archive keeps its own order."""
    return read_holdings(where).pages


def read_holdings(where: str | os.PathLike[str]) -> Holdings:
    """As `read_saved_pages`, with what was lost."""
    found: list[SavedPage | _Absent] = []
    count = 0
    characters = 0
    try:
        for path in _matches(os.fspath(where)):
            for saved in _read_folder(path) if path.is_dir() else _read_file(path):
                found.append(saved)
                if isinstance(saved, SavedPage):
                    count, characters = count + 1, characters + len(saved.page.text)
                if count > MAX_PAGES or characters > MAX_CHARACTERS:
                    raise PagesUnreadable(
                        f"{where} holds over {MAX_PAGES:,} pages or {MAX_CHARACTERS // 10**9} GB. Name a part of it."
                    )
    except OSError as error:
        cause = error.strerror or error
        raise PagesUnreadable(
            f"Cannot read {error.filename or where}: {cause}. Check the path and its rights."
        ) from None
    holdings = _with_repeats(found)
    if holdings.lost and not holdings.pages:
        raise PagesUnreadable(f"{holdings.lost[0]} Save the pages again, with their content and without a cache.")
    if not holdings.pages:
        raise PagesUnreadable(
            f"{where} holds no HTML or JSON pages. Name .html or .json files, a capture folder, "
            "or a HAR or WARC file that was saved with its content."
        )
    return holdings


def _with_repeats(found: Sequence[SavedPage | _Absent]) -> Holdings:
    """Give each reply that only refers to another that one's body, in whichever of the files it is."""
    whole = [saved for saved in found if isinstance(saved, SavedPage) and (saved.page.status or 200) < 400]
    originals = {name: saved.page for saved in whole for name in (saved.page.url, saved.digest) if name}
    copies = Counter(saved.page.url for saved in whole)
    pages, lost = [], {}
    for item in found:
        if isinstance(item, SavedPage):
            pages.append(item)
            continue
        reply = item.reply
        # A second try made up for it, unless the URL gives many pages, as that of a form does.
        if item.url and (copies[item.url] == 1 or (copies[item.url] and reply.same_as)):
            continue
        if original := next(filter(None, (originals.get(without_credentials(name)) for name in reply.same_as)), None):
            status = reply.entry.status
            if status is None or not 300 <= status < 400:
                copies[item.url] += 1
                page = Page(original.text, url=item.url, status=status, headers=original.headers)
                pages.append(SavedPage(item.path, page))
        elif reply.entry.is_page or not reply.same_as:
            lost[item.url or str(item)] = str(item)
    return Holdings(pages, list(lost.values()))


def _matches(where: str) -> list[Path]:
    if (path := Path(where).expanduser()).exists():
        return [path]
    if not (paths := [Path(match) for match in glob.glob(str(path), recursive=True)]):  # noqa: PTH207 (it may be absolute)
        raise PagesUnreadable(f"No file or folder matches {where}. Check the path.")
    # A folder is read with all that is in it, so what `**` also matches inside it is left out.
    matched = set(paths)
    captures = {path.parent for path in paths if path.name == STAMP_FILE or path.name.endswith(ENTRY_SUFFIX)}
    matched |= set(filter(is_capture, captures))
    return sorted((path for path in matched if matched.isdisjoint(path.parents)), key=_natural)


def _natural(path: Path) -> tuple[list[str | int], str]:
    parts = re.split("([0-9]+)", str(path).casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], str(path)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _read_folder(folder: Path) -> Iterator[SavedPage | _Absent]:
    if is_capture(folder):
        for path, entry in read_entries(folder):
            reply = unpacked(entry, read_body(path))
            try:
                yield _Absent(path, reply) if reply.fault else SavedPage(path, _page(reply.body, entry))
            except PageUnreadable as error:
                raise PageUnreadable(f"{path}: {error}") from None
        return
    paths = sorted((path for path in folder.iterdir() if not path.name.startswith(".")), key=_natural)
    asset_folders = {f"{path.stem}_files" for path in paths}  # a browser saves a page's frames and scripts there
    for path in paths:
        if path.is_dir():
            if not path.is_symlink() and path.name not in asset_folders and path.name != "__MACOSX":
                yield from _read_folder(path)
        elif _suffix(path) in _PAGE_SUFFIXES or _suffix(path) in _ARCHIVES:
            yield from _read_file(path)


def _read_file(path: Path) -> Iterator[SavedPage | _Absent]:
    if _suffix(path) not in _ARCHIVES:
        page = Page.from_file(path)
        noted = _SAVED_FROM.search(page.text, 0, 2000)
        yield SavedPage(path, Page(page.text, url=without_credentials(noted[1])) if noted else page)
        return
    seen = set()
    for reply in _ARCHIVES[_suffix(path)](path):
        if reply.fault:
            yield _Absent(path, reply)
        elif (mark := (reply.entry.url, hash(reply.body))) not in seen and not is_download(reply.body):
            seen.add(mark)
            try:
                yield SavedPage(path, _page(reply.body, reply.entry), reply.digest)
            except PageUnreadable:
                fault = f"it is not text, or is over the limit of {MAX_SIZE // 10**6} MB"
                yield _Absent(path, Archived(reply.entry, fault=fault))


def _page(body: str | bytes, entry: Entry) -> Page:
    headers = harmless_headers({name: str(value) for name, value in entry.headers.items()})
    return Page(
        body,
        url=entry.url and without_credentials(entry.url),
        status=entry.status,
        headers=headers,
        encoding=entry.encoding,
    )
