"""The folder of pages: writing one whole or not at all, and telling whether it is still true."""

import hashlib
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from datapro.documents import DocumentUnreadable
from datapro.files import write_text
from datapro_expectations.reports.documents import Block, ReportPage
from datapro_expectations.reports.view import OfflineView, edition

_STAMP = re.compile(rb'<meta name="datapro-stamp" content="(\w+) (\w+)">')
_STAMP_WITHIN = 256  # bytes from the start of a page


def write_page(folder: Path, page: ReportPage) -> None:
    """The caller holds a lock on the page, so any scratch file of it was left by a process that was killed."""
    try:
        document = page.document()
    except DocumentUnreadable as error:  # one damaged record must not cost a fleet its reports
        notice = Block("unreadable", title=page.title, fault=str(error))
        page = replace(page, facts="unreadable", blocks=lambda: [notice])
        document = page.document()
    path, root = folder / page.path, "../" * page.path.count("/")
    delete(path.parent.glob(f".{path.name}.*"))
    write_text(path, OfflineView().render(document, root=root, stamp=f"{digest(page.facts)} {edition()}"))


def is_current(folder: Path, page: ReportPage, *, restyle: bool) -> bool:
    """With `restyle`, a page that another release wrote is not."""
    try:
        with (folder / page.path).open("rb") as file:
            stamp = _STAMP.search(file.read(_STAMP_WITHIN))
    except OSError:
        return False
    if stamp is None or stamp[1].decode() != digest(page.facts):
        return False
    return not restyle or stamp[2].decode() == edition()


def digest(facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def within(folder: Path) -> list[Path]:
    return list(folder.iterdir()) if folder.is_dir() else []


def delete(paths: Iterable[Path]) -> None:
    """What cannot be deleted now, as when Windows has it open, goes next time."""
    for path in paths:
        with suppress(OSError):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
