"""The real commands, each forked from a process that has imported them, which saves most of a run's time."""

import multiprocessing
import os
import resource
import sys
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from multiprocessing.process import BaseProcess
from pathlib import Path

from datapro.sources.project import Project
from datapro_cli.main import main
from tests.jobs.interruptions import kill_at

_PRELOADED = [
    __name__,
    "datapro_flows.running",
    "datapro_flows.verification",
    "datapro.jobs.repair.apply",
    "datapro.jobs.run.publishing.to_table",
    "datapro.sources.fetching.fetcher",
    "psycopg",
]


@dataclass(frozen=True)
class Conditions:
    clock_error: float = 0  # seconds
    killed_at_write: int | None = None
    largest_file: int | None = None  # bytes; a write past it fails, as on a full disk


def start(folder: Path, words: list[str], conditions: Conditions) -> BaseProcess:
    """What it prints goes to last.log in the folder's parent."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_PRELOADED)
    process = context.Process(target=_run, args=(folder, words, conditions))
    process.start()
    return process


def _run(folder: Path, words: list[str], conditions: Conditions) -> None:
    os.chdir(folder)
    with (folder.parent / "last.log").open("w") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    Project.__init__.__kwdefaults__["now"] = lambda: datetime.now(UTC) + timedelta(seconds=conditions.clock_error)
    if conditions.largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (conditions.largest_file,) * 2)
    if conditions.killed_at_write is not None:
        kill_at(conditions.killed_at_write)
    main(words, prog_name="datapro")
