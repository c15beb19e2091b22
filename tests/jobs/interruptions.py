"""Cut a job short at each of its writes in turn: `python -m tests.jobs.interruptions JOB PROJECT COPIES`.

Each attempt is a forked process on its own copy of the project. Of each kind of interruption, the last copy is that of
the job that ran to its end.
"""

import gc
import itertools
import os
import resource
import shutil
import signal
import sys
from pathlib import Path

from sqlalchemy import Engine, event

from datapro.errors import DataProError
from datapro.jobs.learn import accept_baseline, learn_source
from datapro.jobs.repair.apply import apply_proposal
from datapro.jobs.run.run import run_source
from datapro.sources.project import Project

JOBS = {"learn": learn_source, "run": run_source, "accept": accept_baseline, "apply": apply_proposal}
FINISHED, REFUSED = 0, 2
ROOM_STEP = 12 * 1024  # three of SQLite's pages


def kill_at(step):
    """Before the given statement that changes the store, commit, file opened for writing, or rename."""
    steps = itertools.count()

    def count(*_):
        if next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def on_statement(_connection, _cursor, statement, *_):
        if statement.startswith(("INSERT", "UPDATE", "DELETE")):
            count()

    def on_file(name, details):
        if name == "os.rename" or (name == "open" and details[2] & os.O_WRONLY):
            count()

    event.listen(Engine, "before_cursor_execute", on_statement)
    event.listen(Engine, "commit", lambda connection: connection.connection.total_changes and count())
    sys.addaudithook(on_file)


def fill_disk_at(step):
    resource.setrlimit(resource.RLIMIT_FSIZE, (step * ROOM_STEP,) * 2)


def attempt(job, interrupt, step, folder):
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    interrupt(step)
    try:
        job(Project(folder), "teas")
    except DataProError:
        os._exit(REFUSED)
    os._exit(FINISHED)


def main(job, project, copies):
    JOBS[job](Project(shutil.copytree(project, copies / "finished")), "teas")  # the forks then import nothing
    gc.freeze()  # nor copy the libraries' memory in a search for garbage
    for how, interrupt, expected in (("kill", kill_at, -signal.SIGKILL), ("full disk", fill_disk_at, REFUSED)):
        for step in itertools.count():
            status = attempt(JOBS[job], interrupt, step, shutil.copytree(project, copies / how / f"{step:03}"))
            if status == FINISHED:
                break
            assert status == expected, f"{how}: step {step} ended with {status}"


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
