"""Reading what an external scraper wrote: a file, a URL, a query, or the output of its command."""

import contextvars
import glob
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from datapro.errors import DataProError
from datapro.jobs.batches import Batch
from datapro.jobs.run.command import run_command
from datapro.progress import counting
from datapro.secrets import hide_known, redact, resolve
from datapro.sources.config.model import Source
from datapro.sources.project import Project
from datapro.sources.readers.tables import parse_table, read_table
from datapro.sources.readers.tidying import notes_on

CLOCK_SLACK = 2.0  # seconds; some file systems keep times no finer than this


class OutputUnavailable(DataProError):
    """The scraper's output could not be had."""


class ReadTimedOut(OutputUnavailable):
    """Reading the output took all the time that the source allows."""


def read_output(project: Project, source: Source) -> Batch:
    """Run the source's command if it has one, and read the output from where the source says it is."""
    started, seconds = time.time(), source.timeout.total_seconds()
    printed = run_command(source.command, project.root, seconds) if source.command else b""
    if source.file:
        path = _matching_files(project, source.file)[-1]
        if source.command and path.stat().st_mtime < started - CLOCK_SLACK:
            raise OutputUnavailable(f"The command ended without writing {source.file}. Check where it writes.")
        records = _within(seconds, lambda: read_table(path, source.read), source.file)
        return _batch(records, project.relative(path))
    if query := source.sql:
        from datapro.sources.readers.queries import read_query

        url = project.database_url(query.url)
        return _batch(_within(seconds, lambda: read_query(url, query.query), "the query"), "a SQL query")
    if source.url:
        return _batch(_download(source, source.url), redact(source.url))
    origin = "the command's output"
    return _batch(parse_table(hide_known(printed), origin, source.read), origin)


def read_file(source: Source, path: Path | str) -> Batch:
    """One export that the user named, or standard input for "-"."""
    records = read_table(path, source.read)
    if path == "-":
        return _batch(records, "standard input")
    return _batch(records, str(path), at=datetime.fromtimestamp(Path(path).stat().st_mtime, UTC))


def read_files(source: Source, paths: Sequence[Path | str]) -> list[Batch]:
    return [read_file(source, path) for path in counting(paths, "Reading", len(paths))]


def read_own_files(project: Project, source: Source) -> list[Batch]:
    """Every export that the source's `file:` matches, oldest first."""
    batches = read_files(source, _matching_files(project, source.file or ""))
    return [replace(batch, origin=project.relative(Path(batch.origin))) for batch in batches]


def _batch(records: pd.DataFrame, origin: str, at: datetime | None = None) -> Batch:
    return Batch(records, origin=origin, notes=notes_on(records), at=at)


def _matching_files(project: Project, written: str) -> list[Path]:
    """The files of a path or glob in datapro.yaml, oldest first."""
    if (path := project.path(written)).exists():
        return [path]
    pattern = Path(resolve(written)).expanduser()
    matches = glob.glob(str(pattern), root_dir=project.root, recursive=True)  # noqa: PTH207 (it may be absolute)
    if not (files := [file for match in matches if (file := project.root / match).is_file()]):
        raise OutputUnavailable(f"No file matches {written}. Check that the scraper ran, and the source's `file:`.")
    return sorted(files, key=lambda file: (file.stat().st_mtime, file.name))


def _download(source: Source, url: str) -> pd.DataFrame:
    from datapro.jobs.pages import open_fetcher

    with open_fetcher(source) as fetcher:
        reply = fetcher.get(url)
    if not reply.ok:
        raise OutputUnavailable(f"{redact(url)} answered {reply.status}. Check the server, or try later.")
    return parse_table(hide_known(reply.body), reply.url, source.read)


def _within(seconds: float, read: Callable[[], pd.DataFrame], what: str) -> pd.DataFrame:
    """Stop waiting for a read that hangs, as on a dead mount or a locked table. Its thread changes nothing."""
    result: Future[pd.DataFrame] = Future()

    def work() -> None:
        try:
            result.set_result(read())
        except Exception as error:
            result.set_exception(error)

    reader = threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True)
    reader.start()
    reader.join(seconds)
    if not result.done():
        raise ReadTimedOut(f"Reading {what} took over {seconds:g} s. Check it, or raise the source's `timeout:`.")
    return result.result()
