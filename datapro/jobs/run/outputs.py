"""Reading what an external scraper wrote: a file, a URL, a query, or the output of its command."""

import contextlib
import contextvars
import glob
import os
import shlex
import signal
import subprocess
import tempfile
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
from datapro.progress import counting
from datapro.secrets import hide_known, redact, resolve
from datapro.sources.config.model import Source
from datapro.sources.project import Project
from datapro.sources.readers.tables import parse_table, read_table
from datapro.sources.readers.tidying import notes_on

SHELL_OPERATORS = frozenset({"|", "||", "&&", ">", ">>", "<", ";", "2>", "2>&1"})
STDERR_TAIL = 2000  # bytes; the last line of a traceback is in them
CLOCK_SLACK = 2.0  # seconds; some file systems keep times no finer than this


class OutputUnavailable(DataProError):
    """The scraper's output could not be had."""


class ReadTimedOut(OutputUnavailable):
    """Reading the output took all the time that the source allows."""


def read_output(project: Project, source: Source) -> Batch:
    """Run the source's command if it has one, and read the output from where the source says it is."""
    started, seconds = time.time(), source.timeout.total_seconds()
    printed = _run_command(source.command, project.root, seconds) if source.command else b""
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


def _run_command(command: str | tuple[str, ...], folder: Path, seconds: float) -> bytes:
    try:
        words = shlex.split(command, posix=os.name == "posix") if isinstance(command, str) else list(command)
    except ValueError as error:
        raise OutputUnavailable(
            f"The source's `command:` cannot be split into words ({error}). Check its quotes."
        ) from None
    if not words or (isinstance(command, str) and SHELL_OPERATORS.intersection(words)):
        raise OutputUnavailable("A `command:` is a program and its arguments. For a pipe, write [sh, -c, 'a | b'].")
    program = redact(words[0])
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        try:
            process = subprocess.Popen(
                [resolve(word) for word in words],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        except OSError as error:
            raise OutputUnavailable(
                f"Cannot start {program}: {error.strerror}. Check the source's `command:`."
            ) from None
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            raise OutputUnavailable(
                f"{program} was stopped after {seconds:g} s. Raise the source's `timeout:`."
            ) from None
        finally:
            _stop(process)
        if status:
            stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - STDERR_TAIL))
            said = redact(stderr.read().decode(errors="replace")).strip().rpartition("\n")[2]
            ending = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
            raise OutputUnavailable(f"{program} {ending}{f' ({said})' if said else ''}. Run it by hand to see why.")
        stdout.seek(0)
        return stdout.read()


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """End a command that still runs, with the browsers and workers that it started."""
    if process.poll() is None:
        with contextlib.suppress(AttributeError, ProcessLookupError):  # Windows has no process groups
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()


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
