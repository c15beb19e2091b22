"""Keeping the folder of pages in step with the store."""

import hashlib
import re
import shutil
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path

from great_expectations.core import ExpectationSuiteValidationResult

from datapro.errors import DataProError
from datapro.sources.jobs.status import STATES
from datapro.sources.project import Project
from datapro.sources.secrets import resolve
from datapro.store.documents import DocumentUnreadable
from datapro.store.files import write_text
from datapro_expectations.reports import places
from datapro_expectations.reports.baseline_page import baseline_page
from datapro_expectations.reports.documents import Block, Page
from datapro_expectations.reports.fleet_page import fleet_page, source_page
from datapro_expectations.reports.history import History
from datapro_expectations.reports.repair_page import repair_page
from datapro_expectations.reports.run_page import run_page
from datapro_expectations.reports.url_page import url_page
from datapro_expectations.reports.validations import keep_validation
from datapro_expectations.reports.view import OfflineView, edition

_STAMP = re.compile(rb'<meta name="datapro-stamp" content="(\w+) (\w+)">')
_STAMP_WITHIN = 256  # bytes from the start of a page
_VARIABLE = re.compile(r"(?<!\$)\$\{\w+\}")


def write_run_page(
    project: Project, source: str, run_id: int, validation: ExpectationSuiteValidationResult | None = None
) -> Path:
    """The page of a run, with GX's result if a checkpoint judged it. A run that was learned from has the baseline's."""
    with _lock(project, source):
        history = History.read(project, source)
        if all(run.id != run_id for run in history.runs):
            raise _not_kept(f"run {run_id}", source)
        is_checked = history.checked_run(run_id) is not None
        if validation is not None and is_checked:
            keep_validation(project.docs_folder / places.validation(source, run_id), validation)
        _refresh(history)
    return _linked(project, places.run(source, run_id) if is_checked else places.baseline(source))


def write_repair_page(project: Project, source: str, repair_id: int) -> Path:
    """The page of a repair, as it now stands."""
    if all(repair.id != repair_id for repair in _refresh_source(project, source).repairs):
        raise _not_kept(f"repair {repair_id}", source)
    return _linked(project, places.repair(source, repair_id))


def write_url_page(project: Project, source: str) -> Path:
    """The page of a source's URL classes."""
    if _refresh_source(project, source).url_model is None:
        raise DataProError(f"{source} has no URL classes yet. Learn them with `datapro urls learn {source}`.")
    return _linked(project, places.urls(source))


def write_fleet_page(project: Project) -> Path:
    """The index, and any page beneath it that is missing or no longer true. Pages of what was pruned are deleted."""
    return _refresh_fleet(project, restyle=False)


def build_reports(project: Project) -> Path:
    """As `write_fleet_page`, and also the pages that another release of DataPro wrote."""
    return _refresh_fleet(project, restyle=True)


def _refresh_fleet(project: Project, *, restyle: bool) -> Path:
    with project.store.lock("fleet's report"):
        fleet = [_refresh_source(project, name, restyle=restyle).status for name in project.config.sources]
        fleet.sort(key=lambda status: (STATES.index(status.state), status.name))
        _write(project, fleet_page(project, fleet))
        for folder in places.FOLDERS:
            _delete(path for path in _within(project.docs_folder / folder) if _is_of_no_source(project, path))
    return project.docs_folder / places.FLEET


def _refresh_source(project: Project, source: str, *, restyle: bool = False) -> History:
    with _lock(project, source):
        history = History.read(project, source)
        _refresh(history, restyle=restyle)
    return history


def _refresh(history: History, *, restyle: bool = False) -> None:
    """Write before deleting, and the page with most links last, so that a reader meets no dead link meanwhile."""
    project, name, folder = history.project, history.name, history.project.docs_folder
    pages = [
        baseline_page(history),
        *([url_page(history)] if history.url_model else []),
        *(repair_page(history, repair) for repair in history.repairs),
        *(run_page(history, run) for run in history.checked),
        source_page(history),
    ]
    if stale := [page for page in pages if not _is_current(folder / page.path, page, restyle=restyle)]:
        _remember_secrets(project, name)
    for page in stale:
        _write(project, page)
    wanted = {folder / page.path for page in pages} | {folder / places.validation(name, run.id) for run in history.runs}
    present = [*_within(folder / "validations" / name), *_within(folder / "repairs" / name), folder / places.urls(name)]
    _delete(path for path in present if path not in wanted)


def _write(project: Project, page: Page) -> None:
    try:
        document = page.document()
    except DocumentUnreadable as error:  # one damaged record must not cost a fleet its reports
        notice = Block("unreadable", title=page.title, fault=str(error))
        page = replace(page, facts="unreadable", blocks=lambda: [notice])
        document = page.document()
    root, stamp = "../" * page.path.count("/"), f"{_digest(page)} {edition()}"
    write_text(project.docs_folder / page.path, OfflineView().render(document, root=root, stamp=stamp))


def _is_current(path: Path, page: Page, *, restyle: bool) -> bool:
    try:
        with path.open("rb") as file:
            stamp = _STAMP.search(file.read(_STAMP_WITHIN))
    except OSError:
        return False
    return stamp is not None and stamp[1].decode() == _digest(page) and (not restyle or stamp[2].decode() == edition())


def _digest(page: Page) -> str:
    return hashlib.sha256(ascii(page.facts).encode()).hexdigest()[:16]


def _remember_secrets(project: Project, source: str) -> None:
    """A page may echo a key into the data, and this process may never have used that key, as in `datapro docs`."""
    for reference in _VARIABLE.findall(project.source(source).model_dump_json()):
        with suppress(DataProError):
            resolve(reference)


def _linked(project: Project, path: str) -> Path:
    """Every page links to the index, so there must be one."""
    if not (project.docs_folder / places.FLEET).exists():
        write_fleet_page(project)
    return project.docs_folder / path


def _lock(project: Project, source: str) -> AbstractContextManager[None]:
    project.source(source)
    return project.store.lock(f"reports of {source}")


def _not_kept(what: str, source: str) -> DataProError:
    return DataProError(f"The store has no {what} of {source}. It keeps as many as `retention:` in datapro.yaml says.")


def _within(folder: Path) -> list[Path]:
    return list(folder.iterdir()) if folder.is_dir() else []


def _is_of_no_source(project: Project, path: Path) -> bool:
    """A hidden file is a page that another process is writing."""
    return not path.name.startswith(".") and path.stem not in project.config.sources


def _delete(paths: Iterable[Path]) -> None:
    """What cannot be deleted now, as when Windows has it open, goes next time."""
    for path in paths:
        with suppress(OSError):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
