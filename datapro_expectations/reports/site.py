"""Keeping the pages in step with the store.

New pages are written before the pages that lead to them, and old ones are deleted only after the index has been
written. So a process may be killed at any point, and a reader who starts from the index meets no dead link.
"""

import re
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

from great_expectations.core import ExpectationSuiteValidationResult

from datapro.errors import DataProError
from datapro.jobs.status import STATES, SourceStatus, fleet_status
from datapro.patterns.tokens import token_texts
from datapro.secrets import MASK, redact, remember, resolve
from datapro.sources.project import Project
from datapro_expectations.reports import places
from datapro_expectations.reports.baseline_page import baseline_page
from datapro_expectations.reports.fleet_page import fleet_page, source_page
from datapro_expectations.reports.folder import delete, digest, is_current, within, write_page
from datapro_expectations.reports.history import History
from datapro_expectations.reports.repair_page import repair_page
from datapro_expectations.reports.run_page import run_page
from datapro_expectations.reports.url_page import url_page
from datapro_expectations.reports.validations import keep_validation

_ROW_STAMP = re.compile(r'data-stamp="(\w+)"')
_VARIABLE = re.compile(r"(?<!\$)\$\{\w+\}")
_SHORTEST_TELLING_TOKEN = 8  # of a secret; a shorter one may be a word that the data rightly has


class _Refreshed(NamedTuple):
    history: History
    spent: list[Path]  # files of what the store no longer has


def write_run_page(
    project: Project, source: str, run_id: int, validation: ExpectationSuiteValidationResult | None = None
) -> Path:
    """The page of a run, with GX's result if a checkpoint judged it. A run that was learned from has the baseline's."""
    with _lock(project, source):
        history = History.read(project, source)
        if all(run.id != run_id for run in history.runs):
            raise _not_kept(f"run {run_id}", source)
        is_checked = history.checked_run(run_id) is not None
        _remember_secrets(project, source)
        if validation is not None and is_checked:
            keep_validation(project.docs_folder / places.validation(source, run_id), validation)
        _write_stale_pages(history)
    return _linked(project, places.run(source, run_id) if is_checked else places.baseline(source))


def write_repair_page(project: Project, source: str, repair_id: int) -> Path:
    """The page of a repair, as it now stands."""
    if all(repair.id != repair_id for repair in _refresh_source(project, source).history.repairs):
        raise _not_kept(f"repair {repair_id}", source)
    return _linked(project, places.repair(source, repair_id))


def write_url_page(project: Project, source: str) -> Path:
    """The page of a source's URL classes."""
    if _refresh_source(project, source).history.url_model is None:
        raise DataProError(f"{source} has no URL classes yet. Learn them with `datapro urls learn {source}`.")
    return _linked(project, places.urls(source))


def write_fleet_page(project: Project) -> Path:
    """The index. A source whose line in it changes has its pages brought up to date, and its pruned ones deleted."""
    return _refresh_fleet(project, thorough=False)


def build_reports(project: Project) -> Path:
    """Every page that is missing, no longer true, or from another release. Those of removed sources are deleted."""
    index = _refresh_fleet(project, thorough=True)
    for folder in places.FOLDERS:
        shown = (path for path in within(project.docs_folder / folder) if not path.name.startswith("."))
        delete(path for path in shown if path.stem not in project.config.sources)
    return index


def move_pages(project: Project, old: str, new: str | None) -> None:
    """After a source was renamed or removed. GX's results go along, since the store does not have them."""
    if new:
        with suppress(OSError):
            (project.docs_folder / "validations" / old).rename(project.docs_folder / "validations" / new)
    build_reports(project)


def _refresh_fleet(project: Project, *, thorough: bool) -> Path:
    index = project.docs_folder / places.FLEET
    with project.store.lock("fleet's report"):
        listed = (
            set() if thorough or not index.exists() else set(_ROW_STAMP.findall(index.read_text("utf-8", "replace")))
        )
        fleet, spent = [], list[Path]()
        for status in fleet_status(project):
            if digest(status) not in listed or not (project.docs_folder / places.source(status.name)).exists():
                refreshed = _refresh_source(project, status.name, restyle=thorough)
                status, spent = refreshed.history.status, spent + refreshed.spent
            elif status.last_run or status.incident:  # their summaries are in the index
                _remember_secrets(project, status.name)
            fleet.append(status)
        write_page(project.docs_folder, fleet_page(project, sorted(fleet, key=_worst_first)))
        delete(spent)
    return index


def _worst_first(status: SourceStatus) -> tuple[int, str]:
    return STATES.index(status.state), status.name


def _refresh_source(project: Project, source: str, *, restyle: bool = False) -> _Refreshed:
    with _lock(project, source):
        history, folder = History.read(project, source), project.docs_folder
        _remember_secrets(project, source)
        wanted = _write_stale_pages(history, restyle=restyle)
        wanted |= {folder / places.validation(source, run.id) for run in history.runs}
        present = [*within(folder / "validations" / source), *within(folder / "repairs" / source)]
        present += filter(Path.exists, [folder / places.urls(source)])
        return _Refreshed(history, [path for path in present if path not in wanted])


def _write_stale_pages(history: History, *, restyle: bool = False) -> set[Path]:
    """Returns the paths of all the source's pages."""
    folder = history.project.docs_folder
    pages = [
        source_page(history),
        baseline_page(history),
        *([url_page(history)] if history.url_model else []),
        *(run_page(history, run) for run in history.checked),
        *(repair_page(history, repair) for repair in history.repairs),
    ]
    stale = [page for page in pages if not is_current(folder, page, restyle=restyle)]
    # New pages first, and the source's own last: no page that a reader can reach then links to one yet to come.
    for page in sorted(stale, key=lambda page: ((folder / page.path).exists(), page is pages[0])):
        write_page(folder, page)
    return {folder / page.path for page in pages}


def _remember_secrets(project: Project, source: str) -> None:
    """A site may echo a key into the data, and this process may never have used that key, as in `datapro docs`."""
    for reference in _VARIABLE.findall(project.source(source).model_dump_json()):
        with suppress(DataProError):
            if redact(value := resolve(reference)) == MASK:  # a pattern would spell it token by token
                tokens = token_texts(value)
                remember(
                    " ".join(tokens), *(t for t in tokens if len(t) >= _SHORTEST_TELLING_TOKEN and not t.isalpha())
                )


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
