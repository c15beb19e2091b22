"""The folder of pages: writing one whole or not at all, and telling whether it is still true."""

import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from datapro.documents import DocumentUnreadable
from datapro.files import remove_scratch, write_text
from datapro.jobs.reports.documents import GxSections, KeptParts, ReportPage, digest
from datapro.jobs.reports.view import edition, render
from datapro.sources.config.times import parse_zone
from datapro.sources.project import Project

_STAMP = re.compile(r'<meta name="datapro-stamp" content="(?P<facts>\w+) (?P<edition>\w+)(?P<lacks_gx> no-gx)?">')
_STAMP_WITHIN = 256  # characters from the start of a page


def write_page(project: Project, page: ReportPage, gx: GxSections | None = None) -> None:
    path = project.docs_folder / page.path
    stamp = _STAMP.search(old := _read(path), 0, _STAMP_WITHIN)
    parts = KeptParts(old, gx, redraw=stamp is not None and stamp["edition"] != edition())
    template, facts = page.template, page.facts
    try:
        values = page.values(parts)
    except DocumentUnreadable as error:  # one damaged record must not cost a fleet its reports
        template, facts, values = "unreadable", "unreadable", {"fault": str(error)}
    frame = {
        "title": page.title,
        "name": page.source,
        "root": "../" * page.path.count("/"),
        "stamp": f"{digest(facts)} {edition()}{' no-gx' * parts.lacks_gx}",
        "written_at": project.now(),
        "zone": parse_zone(project.config.timezone),
    }
    write_file(path, render(template, frame | dict(values)))


def write_file(path: Path, text: str) -> None:
    """The caller holds a lock on it, so any scratch file of it was left by a process that was killed."""
    remove_scratch(path)
    write_text(path, text)


def is_current(project: Project, page: ReportPage, *, has_gx: bool, restyle: bool) -> bool:
    """With `restyle`, a page that another release wrote is not."""
    stamp = _STAMP.search(_read(project.docs_folder / page.path, _STAMP_WITHIN))
    if page.is_due or stamp is None or stamp["facts"] != digest(page.facts) or (has_gx and stamp["lacks_gx"]):
        return False
    return not restyle or stamp["edition"] == edition()


def within(folder: Path) -> list[Path]:
    return list(folder.iterdir()) if folder.is_dir() else []


def delete(paths: Iterable[Path]) -> None:
    """What cannot be deleted now, as when Windows has it open, goes next time."""
    for path in paths:
        with suppress(OSError):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def _read(path: Path, size: int = -1) -> str:
    with suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
        return file.read(size)
    return ""
