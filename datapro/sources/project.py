"""A project: a folder with datapro.yaml and a state folder that ignores itself in git."""

import difflib
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from datapro.errors import DataProError
from datapro.files import write_text
from datapro.secrets import resolve
from datapro.sources.config import editing
from datapro.sources.config.file import load_config
from datapro.sources.config.model import NAME_RULE, Config, Source
from datapro.sources.config.publish import SOURCE_NAME
from datapro.sources.source_files import BaselineFile, SourceFile, WrapperFile
from datapro.store.database import LockTaken, Store

CONFIG_NAME = "datapro.yaml"
STATE_NAME = ".datapro"


class ProjectMissing(DataProError):
    """No datapro.yaml was found."""


class SourceUnknown(DataProError):
    """datapro.yaml has no source of that name."""


class Project:
    """The settings and the store of one folder. Nothing is written until it is needed."""

    def __init__(self, root: Path, *, now: Callable[[], datetime] = lambda: datetime.now(UTC)) -> None:
        self.root = root.resolve()
        self.now = now
        self.changed: set[str] = set()  # the sources that were locked, whose reports may be out of date
        path = self.root / CONFIG_NAME
        self.config = load_config(path) if path.exists() else Config()

    @classmethod
    def find(cls, start: Path | str = ".", *, or_new: bool = False) -> "Project":
        """The project in this folder or the nearest one above it."""
        start = Path(start).resolve()
        start = start.parent if start.name == CONFIG_NAME else start
        if not start.is_dir():
            raise ProjectMissing(f"There is no folder {start}. Check the path of the project.")
        root = next((folder for folder in (start, *start.parents) if (folder / CONFIG_NAME).exists()), None)
        if root is None and not or_new:
            raise ProjectMissing(
                f"There is no {CONFIG_NAME} in {start} or above it. "
                "Start a project with `datapro learn NAME FILE`, or name one with --project."
            )
        return cls(root or start)

    @property
    def name(self) -> str:
        """What tells this project from others on one Prefect server."""
        return self.config.name or re.sub(r"[^a-z0-9_]+", "-", self.root.name.lower()).strip("-") or "datapro"

    @cached_property
    def state_folder(self) -> Path:
        folder = self.root / STATE_NAME
        if not (folder / ".gitignore").exists():
            write_text(folder / ".gitignore", "*\n")
        return folder

    @property
    def docs_folder(self) -> Path:
        return self.state_folder / "docs"

    def docs_link(self, page: Path | None = None) -> str:
        """The address of a page of Data Docs, or of their index. It is under `docs_url` if that is set."""
        base, page = self.config.docs_url, page or self.docs_folder / "index.html"
        return f"{base.rstrip('/')}/{quote(page.relative_to(self.docs_folder).as_posix())}" if base else page.as_uri()

    @cached_property
    def store(self) -> Store:
        return Store(resolve(self.config.store) if self.config.store else self.state_folder / "store.db")

    def source(self, name: str) -> Source:
        if name in self.config.sources:
            return self.config.sources[name]
        close = difflib.get_close_matches(name.lower(), self.config.sources, n=1)
        hint = f"Did you mean {close[0]}?" if close else "`datapro status` lists them, and `datapro learn` adds one."
        raise SourceUnknown(f"{CONFIG_NAME} has no source {name!r}. {hint}")

    def source_or_new(self, name: str) -> Source:
        """A source's settings, or the defaults for one that is about to be added."""
        if not re.fullmatch(SOURCE_NAME, name):
            raise DataProError(f"{name!r} cannot name a source: {NAME_RULE}. The name comes before any file.")
        return self.config.sources.get(name, Source())

    def add_source(self, name: str, settings: Mapping[str, Any]) -> None:
        """Or add settings to one. A new source holds its suspect rows, which an older one never asked for."""
        settings = settings if name in self.config.sources else {**settings, "suspect_rows": "hold"}
        self._edit(lambda path: editing.add_source(path, name, settings))

    def rename_source(self, old: str, new: str) -> None:
        self._edit(lambda path: editing.rename_source(path, old, new))

    def remove_source(self, name: str) -> None:
        self._edit(lambda path: editing.remove_source(path, name))

    def _edit(self, change: Callable[[Path], None]) -> None:
        with self.store.lock(CONFIG_NAME):
            change(self.root / CONFIG_NAME)
            self.config = load_config(self.root / CONFIG_NAME)

    def published_name(self, name: str) -> str:
        """What a source's targets know it by. It outlasts a change of the source's own name."""
        return self.source(name).published_name(name)

    @contextmanager
    def lock(self, source: str, *, wait: bool = True) -> Iterator[None]:
        """Held by whatever changes a source, so that its runs and decisions happen one after another.

        Its baseline and wrapper files are read at the start if they have changed, and brought up to date at the end.
        """
        with self.bare_lock(source, wait=wait), ExitStack() as files:
            for file in self._files_of(source):
                files.enter_context(file.kept_in_step())
            yield

    def bare_lock(self, source: str, *, wait: bool = True) -> AbstractContextManager[None]:
        """The same lock, for what has no use for the baseline and the wrapper."""
        self.changed.add(source)
        return self.store.lock(f"source {source}", wait=wait)

    def catch_up(self, source: str) -> None:
        """Read a source's files if they have changed. Whoever holds its lock has just done so."""
        if any(file.has_news() for file in self._files_of(source)):
            with suppress(LockTaken), self.lock(source, wait=False):
                pass

    def move_sightings(self, old: str, new: str | None) -> None:
        """What was last seen of a source's files goes where its history does."""
        for kind in (BaselineFile, WrapperFile):
            kind.move_sighting(self._sightings, old, new)

    @property
    def _sightings(self) -> Path:
        return self.state_folder / "sightings"

    def _files_of(self, name: str) -> list[SourceFile]:
        source = self.config.sources.get(name) or Source()
        return [
            kind(name, self.path(written), written, self.store, self._sightings, self.now)
            for kind, written in ((BaselineFile, source.baseline_file), (WrapperFile, source.wrapper_file))
            if written
        ]

    def serving(self) -> AbstractContextManager[None]:
        """Held by `datapro serve`. A second one would pause the first one's schedules when it stops."""
        return self.store.lock("project's schedules", wait=False)

    def path(self, written: str) -> Path:
        """A path from datapro.yaml, which is relative to the project's folder."""
        return self.root / Path(resolve(written)).expanduser()

    def database_url(self, written: str) -> str:
        """A SQLAlchemy URL from datapro.yaml, where a SQLite file is relative to the project's folder too."""
        found = re.fullmatch(r"(sqlite(?:\+\w+)?:///)(?!file:|:memory:|\$)(.+)", written)
        return f"{found[1]}{self.root / found[2]}" if found else written

    def relative(self, path: Path) -> str:
        """A path as it should be written in datapro.yaml."""
        path = path.resolve()
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()
