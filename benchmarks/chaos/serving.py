"""Faults under `datapro serve`, with its own Prefect server. Nobody steps in but to start it again."""

import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import psutil

from benchmarks.chaos.faults import STUCK_SECONDS, Stage, locked
from benchmarks.chaos.world import Source
from datapro.sources.project import Project
from datapro.store.database import LockTaken
from tests.loopback import free_port
from tests.processes import isolated
from tests.projects import DATAPRO

SCHEDULE = "every 30s"
KINDS = ("power cut", "kill serve alone", "kill a run alone", "power cut and restore", "lock", "restart the database")


class Scheduler:
    def __init__(self, stage: Stage) -> None:
        self._folder, self._port = stage.folder, free_port()
        self.start()

    def start(self) -> None:
        command, home = [*DATAPRO, "serve", "--port", str(self._port)], self._folder.parent
        with (home / "serve.log").open("a") as log:
            self.process = psutil.Popen(
                command, cwd=self._folder, env=isolated(home), stdout=log, stderr=subprocess.STDOUT
            )

    def kill(self, *, itself: bool = True, runs: bool = True, server: bool = True) -> None:
        children = self.process.children(recursive=True)
        for process in [self.process] * itself + children:
            with suppress(psutil.NoSuchProcess):
                if process is self.process or (server if "server_process" in " ".join(process.cmdline()) else runs):
                    process.kill()
        if itself:
            self.process.wait()


def faults_under_serve(stage: Stage, source: Source, count: int) -> Iterator[tuple[str, Counter, float]]:
    """Each fault, its harm, and the seconds from its end until the targets had caught up."""
    scheduler = Scheduler(stage)
    try:
        for number in range(count):
            stage.back_up()
            source.scrape(0)
            _wait_for_a_run(stage, source)
            _strike(stage, source, scheduler, kind := KINDS[number % len(KINDS)])
            harm, ended = source.harm(has_caught_up=False), time.monotonic()
            source.scrape(0)
            while not source.is_up_to_date() and time.monotonic() - ended < STUCK_SECONDS:
                time.sleep(0.5)
            harm += source.harm(has_caught_up=True) + Counter(stuck=not source.is_up_to_date())
            yield kind, harm, time.monotonic() - ended
    finally:
        scheduler.kill()


def _wait_for_a_run(stage: Stage, source: Source) -> None:
    """Until one holds the source's lock, and then for some of its time."""
    project, deadline = Project(stage.folder), time.monotonic() + STUCK_SECONDS
    with suppress(LockTaken):
        while time.monotonic() < deadline:
            with project.lock(source.name, wait=False):
                pass
            time.sleep(0.05)
        raise TimeoutError("`datapro serve` started no run")
    time.sleep(stage.chance.uniform(0, 0.5))


def _strike(stage: Stage, source: Source, scheduler: Scheduler, kind: str) -> None:
    if kind == "lock":
        with locked(source):
            time.sleep(10)
    elif kind == "restart the database":
        stage.postgres.crash()
        time.sleep(5)
        stage.postgres.start()
    elif kind == "kill a run alone":
        scheduler.kill(itself=False, server=False)
    else:
        scheduler.kill(runs=kind != "kill serve alone", server=kind != "kill serve alone")
        if kind == "power cut and restore":
            stage.restore()
        scheduler.start()
