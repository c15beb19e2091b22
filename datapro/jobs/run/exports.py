"""Which files of a source's `file:` a run reads."""

import glob
import hashlib
import time
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from datapro.errors import DataProError
from datapro.secrets import redact, resolve
from datapro.sources.project import Project
from datapro.store import exports, runs
from datapro.store.exports import KnownExport
from datapro.store.runs import Kind, StoredRun
from datapro.wording import counted


class OutputUnavailable(DataProError):
    """The scraper's output could not be had."""


@dataclass(frozen=True)
class Export:
    path: Path
    seen: tuple[KnownExport, ...] = ()  # to be remembered with its run
    notes: tuple[str, ...] = ()


def matching_files(project: Project, written: str) -> list[Path]:
    """The files of a path or glob in datapro.yaml, oldest first."""
    if (path := project.path(written)).exists():
        return [path]
    pattern = Path(resolve(written)).expanduser()
    matches = glob.glob(str(pattern), root_dir=project.root, recursive=True)  # noqa: PTH207 (it may be absolute)
    if not (files := [file for match in matches if (file := project.root / match).is_file()]):
        raise OutputUnavailable(f"No file matches {written}. Check that the scraper ran, and the source's `file:`.")
    return sorted(files, key=lambda file: (file.stat().st_mtime, file.name))


class ExportQueue:
    """A snapshot is the newest match. An incremental source has a run for each match that is new or has changed."""

    def __init__(self, project: Project, name: str) -> None:
        self._project, self._name = project, name
        self._written = project.source(name).file or ""
        self._waiting: list[Export] = []

    @property
    def has_begun(self) -> bool:
        return bool(self._waiting)

    def current(self) -> Export:
        self._waiting = self._waiting or self._list()
        return self._waiting[0]

    def advance(self) -> bool:
        """Whether there is another."""
        self._waiting = self._waiting[1:]
        return bool(self._waiting)

    def _list(self) -> list[Export]:
        files = matching_files(self._project, self._written)
        if files == [self._project.path(self._written)]:
            return [Export(files[0])]
        with self._project.store.reading() as db:
            known = exports.known(db, self._name)
        now = {file: self._look_at(file) for file in files}
        changed = [file for file in files if getattr(known.get(now[file].path_digest), "stamp", "") != now[file].stamp]
        if self._project.source(self._name).mode == "snapshot":
            self._settle(known, now, [])
            return [Export(self._newest(files, changed), tuple(now[file] for file in changed))]
        for file in changed:
            now[file] = replace(now[file], digest=_digest_of(file))
        was = {file: known[now[file].path_digest] for file in changed if now[file].path_digest in known}
        old = [file for file in was if was[file].digest in (None, now[file].digest)] if known else self._history(files)
        self._settle(known, now, old)
        left_out = f"{counted(len(old), 'older export')} of {self._written} will not be read."
        notes = (left_out,) if old and not known else ()
        new = [file for file in changed if file not in set(old)]
        if not new and (last := self._last_read(files)) is None:
            raise OutputUnavailable(f"No new file matches {self._written}. Check that the scraper ran.")
        queue = [Export(file, (now[file],)) for file in new] or [Export(last or files[-1])]
        if len(queue) > 1:
            places = (f"It is new export {n + 1} of {len(queue)}, each with its own run." for n in range(len(queue)))
            queue = [replace(export, notes=(place,)) for export, place in zip(queue, places, strict=True)]
        return [replace(queue[0], notes=(*notes, *queue[0].notes)), *queue[1:]]

    def _newest(self, files: list[Path], changed: list[Path]) -> Path:
        """A file that was written under a fast clock does not stay the newest."""
        if files[-1] in changed or files[-1].stat().st_mtime <= time.time():
            return files[-1]
        return changed[-1] if changed else self._last_read(files) or files[-1]

    def _history(self, files: list[Path]) -> list[Path]:
        """At first, those that were there for the last run, or to learn from. The newest is read in any case."""
        if last := self._last_read(files):
            return files[:-1][: files.index(last) + 1]
        run = self._last_run
        return [file for file in files[:-1] if run and file.stat().st_mtime <= run.at.timestamp()]

    def _last_read(self, files: list[Path]) -> Path | None:
        origin = self._last_run and self._last_run.origin
        return next((file for file in reversed(files) if redact(self._project.relative(file)) == origin), None)

    @cached_property
    def _last_run(self) -> StoredRun | None:
        with self._project.store.reading() as db:
            collected = [run for run in runs.recent(db, self._name) if run.kind == Kind.RUN and run.origin]
            return collected[0] if collected else runs.latest(db, self._name, Kind.LEARN)

    def _look_at(self, file: Path) -> KnownExport:
        name, stat = self._project.relative(file).encode(errors="surrogateescape"), file.stat()
        return KnownExport(hashlib.sha256(name).hexdigest()[:32], f"{stat.st_size} {stat.st_mtime_ns}")

    def _settle(self, known: dict[str, KnownExport], now: dict[Path, KnownExport], old: list[Path]) -> None:
        """Remember the files that need no run. Forget those that are gone, but not all, which would be a new start."""
        gone = sorted(known.keys() - {one.path_digest for one in now.values()})[1:]
        if old or gone:
            with self._project.store.writing() as db:
                exports.forget(db, self._name, gone)
                exports.remember(db, self._name, [now[file] for file in old])


def _digest_of(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:  # its run names the cause
        return ""
