"""Keeping the pages in step with the store.

New pages are written before the pages that lead to them, and old ones are deleted only after the index has been
written. So a process may be killed at any point, and a reader who starts from the index meets no dead link.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from datapro.errors import DataProError
from datapro.jobs.reports import places
from datapro.jobs.reports.baseline_page import baseline_page
from datapro.jobs.reports.documents import GxSections
from datapro.jobs.reports.fleet_page import line_of, read_lines, stamp_of, write_index
from datapro.jobs.reports.folder import delete, is_current, within, write_file, write_page
from datapro.jobs.reports.history import History, Reviewed
from datapro.jobs.reports.repair_page import repair_page
from datapro.jobs.reports.run_page import has_download, run_page
from datapro.jobs.reports.source_page import freshness, source_page
from datapro.jobs.reports.url_page import url_page
from datapro.jobs.reports.wrapper_page import wrapper_page
from datapro.jobs.status import fleet_status
from datapro.patterns.tokens import token_texts
from datapro.secrets import MASK, redact, remember, resolve
from datapro.sources.project import Project

_VARIABLE = re.compile(r"(?<!\$)\$\{\w+\}")
_SHORTEST_TELLING_TOKEN = 8  # of a secret; a shorter one may be a word that the data rightly has


@dataclass(frozen=True)
class Reports:
    """Without `gx`, its sections stay as they are, and a new page gets its own from the next writer that has it."""

    project: Project
    gx: GxSections | None = None
    reviewed: Reviewed | None = None

    def write_run(self, source: str, run_id: int, keep_validation: Callable[[Path], None] | None = None) -> Path:
        """A run that was learned from has the baseline's page."""

        def prepare(history: History) -> None:
            if all(run.id != run_id for run in history.runs):
                raise _not_kept(f"run {run_id}", source)
            if keep_validation and history.checked_run(run_id):
                keep_validation(self.project.docs_folder / places.validation(source, run_id))

        is_checked = self._write_source(source, prepare=prepare)[0].checked_run(run_id)
        return self._linked(places.run(source, run_id) if is_checked else places.baseline(source))

    def write_repair(self, source: str, repair_id: int) -> Path:
        if all(repair.id != repair_id for repair in self._write_source(source)[0].repairs):
            raise _not_kept(f"repair {repair_id}", source)
        return self._linked(places.repair(source, repair_id))

    def write_urls(self, source: str) -> Path:
        self.project.source(source)
        if not (self.write_fleet([source]).parent / places.urls(source)).exists():
            raise DataProError(f"{source} has no URL classes yet. Learn them with `datapro urls learn {source}`.")
        return self.project.docs_folder / places.urls(source)

    def write_fleet(self, names: Iterable[str] | None = None, *, restyle: bool = False) -> Path:
        """The index, and the pages of these sources. Without names, of each source whose line has changed."""
        project, spent = self.project, list[Path]()
        with project.store.lock("fleet's report"):
            lines = read_lines(project)
            if names is None:
                stamps = {status.name: stamp_of(project, status) for status in fleet_status(project)}
                names = [name for name, line in lines.items() if line.stamp != stamps[name] or self._is_lost(name)]
            for name in dict.fromkeys([*names, *(name for name in project.config.sources if name not in lines)]):
                history, unwanted = self._write_source(name, restyle=restyle)
                lines[name], spent = line_of(history), spent + unwanted
            write_index(project, lines)
            delete(spent)
        return project.docs_folder / places.FLEET

    def build(self) -> Path:
        """Every page that is missing, no longer true, or from another release. Those of removed sources are deleted."""
        index = self.write_fleet(self.project.config.sources, restyle=True)
        for folder in places.FOLDERS:
            shown = (path for path in within(index.parent / folder) if not path.name.startswith("."))
            delete(path for path in shown if path.stem not in self.project.config.sources)
        return index

    def move(self, old: str, new: str | None) -> None:
        """After a source was renamed or removed. What the store no longer has of its runs and repairs goes along."""
        for folder in places.OF_EACH_SOURCE if new else ():
            with suppress(OSError):
                (self.project.docs_folder / folder / old).rename(self.project.docs_folder / folder / (new or old))
        self.build()

    def _write_source(
        self, source: str, *, restyle: bool = False, prepare: Callable[[History], None] = lambda _: None
    ) -> tuple[History, list[Path]]:
        """Also gives the files of what the store no longer has."""
        project, folder = self.project, self.project.docs_folder
        _remember_secrets(project, source)
        with project.store.lock(f"reports of {source}"):
            prepare(history := History.read(project, source))
            pages = [
                baseline_page(history),
                *([url_page(history)] if history.url_model else []),
                *(wrapper_page(history, version) for version in history.wrappers),
                *(run_page(history, position) for position in range(len(history.checked))),
                *(repair_page(history, repair, self.reviewed) for repair in history.repairs),
                own := source_page(history),
            ]
            has_gx = self.gx is not None
            stale = [page for page in pages if not is_current(project, page, has_gx=has_gx, restyle=restyle)]
            if own in stale or not (folder / places.freshness(source)).exists():
                write_file(folder / places.freshness(source), freshness(history))
            # New pages first, and the source's own last: no page that a reader can reach links to one yet to come.
            for page in sorted(stale, key=lambda page: (folder / page.path).exists()):
                write_page(project, page, self.gx)
            wanted = {page.path for page in pages} | {places.validation(source, run.id) for run in history.runs}
            wanted |= {places.faults(source, run.id) for run in history.checked if has_download(history, run)}
            present = [path for kind in places.OF_EACH_SOURCE for path in within(folder / kind / source)]
            present += filter(Path.exists, [folder / places.urls(source)])
            return history, [path for path in present if path.relative_to(folder).as_posix() not in wanted]

    def _is_lost(self, source: str) -> bool:
        return not (self.project.docs_folder / places.source(source)).exists()

    def _linked(self, path: str) -> Path:
        """Every page links to the index, so there must be one."""
        if not (self.project.docs_folder / places.FLEET).exists():
            self.write_fleet()
        return self.project.docs_folder / path


def _remember_secrets(project: Project, source: str) -> None:
    """A site may echo a key into the data, and this process may never have used that key, as in `datapro docs`."""
    for reference in _VARIABLE.findall(project.source(source).model_dump_json()):
        with suppress(DataProError):
            if redact(value := resolve(reference)) == MASK:  # a pattern would spell it token by token
                tokens = token_texts(value)
                remember(
                    " ".join(tokens), *(t for t in tokens if len(t) >= _SHORTEST_TELLING_TOKEN and not t.isalpha())
                )


def _not_kept(what: str, source: str) -> DataProError:
    return DataProError(f"The store has no {what} of {source}. It keeps as many as `retention:` in datapro.yaml says.")
