"""Reading what an external scraper wrote: a file, a URL, a query, or the output of its command."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from datapro.errors import DataProError
from datapro.jobs.batches import Batch
from datapro.jobs.run.command import run_command
from datapro.jobs.run.deadline import Deadline
from datapro.jobs.run.exports import Export, ExportQueue, OutputUnavailable, matching_files
from datapro.jobs.run.masking import masked
from datapro.progress import counting
from datapro.secrets import redact, remember, resolve, secrets_in_command
from datapro.sources.config.model import Source
from datapro.sources.project import Project
from datapro.sources.readers.tables import parse_table, read_table
from datapro.sources.readers.tidying import notes_on

if TYPE_CHECKING:
    from datapro.patching.trace import Trace

CLOCK_SLACK = 2.0  # seconds; some file systems keep times no finer than this


class ScraperFailed(DataProError):
    """A traced scraper left no output to check. A broken selector often ends in a crash, so the trace goes with it."""

    def __init__(self, message: str, trace: "Trace | None" = None, notes: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.trace = trace
        self.notes = notes


def read_output(project: Project, source: Source, queue: ExportQueue | None = None) -> Batch:
    """Run the source's command if it has one, and read the output from where the source says it is.

    Of a glob, that is the queue's current file, or without a queue the newest.
    """
    if not source.command or (queue and queue.has_begun):
        return _read_written(project, source, queue, b"")
    if not source.code:
        return _read_written(project, source, queue, _run_scraper(project, source))
    from datapro.jobs.run.tracing import tracing

    with tracing(project.root, list(map(project.path, source.code))) as tracer:
        try:
            batch = _read_written(project, source, queue, _run_scraper(project, source, tracer.environment))
        except DataProError as error:
            raise ScraperFailed(str(error), *tracer.read()) from error
        trace, notes = tracer.read()
    return replace(batch, trace=trace, notes=[*batch.notes, *notes])


def _read_written(project: Project, source: Source, queue: ExportQueue | None, printed: bytes) -> Batch:
    seconds = source.timeout.total_seconds()
    if written := source.file:
        deadline = Deadline(f"Reading {written}", seconds)
        export = deadline.run(queue.current if queue else lambda: Export(matching_files(project, written)[-1]))
        batch = _batch(deadline.run(lambda: read_table(export.path, source.read)), project.relative(export.path))
        return replace(batch, notes=[*export.notes, *batch.notes], exports=export.seen)
    if query := source.sql:
        from datapro.sources.readers.queries import read_query

        url, deadline = project.database_url(query.url), Deadline("Reading the query", seconds)
        return _batch(deadline.run(lambda: read_query(url, query.query, nested=source.read.nested)), "a SQL query")
    if source.url:
        return _masked_batch(_download(project, source, source.url), redact(source.url))
    origin = "the command's output"
    return _masked_batch(parse_table(printed, origin, source.read), origin)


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
    batches = read_files(source, matching_files(project, source.file or ""))
    return [replace(batch, origin=project.relative(Path(batch.origin))) for batch in batches]


def _run_scraper(project: Project, source: Source, variables: Mapping[str, str] | None = None) -> bytes:
    assert source.command
    words = [source.command] if isinstance(source.command, str) else source.command
    remember(*secrets_in_command([resolve(word) for word in words]))
    started = time.time()
    printed = run_command(source.command, project.root, source.timeout.total_seconds(), variables)
    if source.file and matching_files(project, source.file)[-1].stat().st_mtime < started - CLOCK_SLACK:
        raise OutputUnavailable(f"The command ended without writing {source.file}. Check where it writes.")
    return printed


def _batch(records: pd.DataFrame, origin: str, at: datetime | None = None) -> Batch:
    return Batch(records, origin=origin, notes=notes_on(records), at=at)


def _masked_batch(records: pd.DataFrame, origin: str) -> Batch:
    hidden, notes = masked(records)
    return Batch(hidden, origin=origin, notes=[*notes_on(records), *notes])


def _download(project: Project, source: Source, url: str) -> pd.DataFrame:
    from datapro.jobs.pages import open_fetcher

    with open_fetcher(project, source) as fetcher:
        reply = fetcher.get(url)
    if not reply.ok:
        raise OutputUnavailable(f"{redact(url)} answered {reply.status}. Check the server, or try later.")
    return parse_table(reply.body, reply.url, source.read)
