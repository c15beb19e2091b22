"""Each fault runs one command in trouble, and says whether the trouble reached it."""

import shutil
import signal
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

from benchmarks.chaos.commands import Conditions, start
from benchmarks.chaos.world import Source, Storefront
from datapro.sources.databases import transaction
from datapro_cli.output import CANNOT_CHECK
from tests.postgres import Server

DAY = 86_400
STUCK_SECONDS = 120
RUN_WRITES, ACCEPT_WRITES = 30, 30  # a little more than the statements, commits and files of each


@dataclass
class Stage:
    folder: Path
    postgres: Server
    chance: Random
    usual_seconds: float = 1.0
    commands: int = 0
    conditions: Conditions = field(default_factory=Conditions)

    def command(self, *words: str, meanwhile: Callable = lambda process: None, **conditions) -> int:
        self.commands += 1
        process = start(self.folder, list(words), replace(self.conditions, **conditions))
        meanwhile(process)
        process.join(STUCK_SECONDS)
        if process.is_alive():
            process.kill()
            raise TimeoutError(f"`datapro {' '.join(words)}` hung")
        return process.exitcode

    def wait_for_part_of(self, process) -> None:
        process.join(self.chance.uniform(0, self.usual_seconds))

    def back_up(self) -> None:
        """As the manual says. After a kill, the file without its journal may be half written."""
        store, backup = map(sqlite3.connect, (self.folder / ".datapro/store.db", self.folder.parent / "backup.db"))
        with closing(store), closing(backup):
            store.backup(backup)

    def restore(self) -> None:
        (self.folder / ".datapro/store.db-journal").unlink(missing_ok=True)
        shutil.copy(self.folder.parent / "backup.db", self.folder / ".datapro/store.db")


def kill_at_a_moment(stage: Stage, source: Source) -> bool:
    def kill(process) -> None:
        stage.wait_for_part_of(process)
        process.kill()

    return stage.command("run", source.name, meanwhile=kill) == -signal.SIGKILL


def kill_at_a_write(stage: Stage, source: Source) -> bool:
    return stage.command("run", source.name, killed_at_write=stage.chance.randrange(RUN_WRITES)) == -signal.SIGKILL


def kill_accept_repair(stage: Stage, source: Storefront) -> bool:
    source.redesign()
    stage.command("run", source.name)
    write = stage.chance.randrange(ACCEPT_WRITES)
    return stage.command("accept", "repair", source.name, killed_at_write=write) == -signal.SIGKILL


def restore_the_store(stage: Stage, source: Source) -> bool:
    stage.restore()
    stage.command("run", source.name)
    return True


def jump_the_clock(stage: Stage, source: Source) -> bool:
    """For DataPro and for the dates of exports, during one run."""
    error = stage.chance.choice([-400, -1, 1, 30, 400]) * DAY
    stage.command("run", source.name)
    source.scrape(error)
    stage.command("run", source.name, clock_error=error)
    return True


@contextmanager
def locked(source: Source):
    with transaction(source.database, read_only=False) as connection:
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql(f"LOCK TABLE {source.name}")
        yield


def lock_the_table(stage: Stage, source: Source) -> bool:
    with locked(source):
        return stage.command("run", source.name) == CANNOT_CHECK


def restart_the_database(stage: Stage, source: Source) -> bool:
    def crash(process) -> None:
        stage.wait_for_part_of(process)
        hit.append(process.is_alive())
        stage.postgres.crash()
        time.sleep(stage.chance.choice([0, 0, 2]))
        stage.postgres.start()

    hit = []
    stage.command("run", source.name, meanwhile=crash)
    return hit[0] and source.database.startswith("postgresql")


def fill_the_disk(stage: Stage, source: Source) -> bool:
    """From no room for the store to none for the SQLite table alone."""
    sizes = [path.stat().st_size for path in (stage.folder / ".datapro/store.db", stage.folder / "log.db")]
    room = stage.chance.choice([stage.chance.randrange(1024, max(sizes)), *sizes])
    return stage.command("run", source.name, largest_file=room) == CANNOT_CHECK


FAULTS = [
    *[kill_at_a_moment, kill_at_a_write] * 2,
    kill_accept_repair,
    restore_the_store,
    jump_the_clock,
    lock_the_table,
    restart_the_database,
    fill_the_disk,
]
