"""Real commands in processes of their own."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil

from datapro_flows.environment import NO_TELEMETRY

PATIENCE = 300  # seconds; only a test that fails waits this long


def isolated(home):
    """An environment without the developer's own Prefect settings."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("PREFECT_", "DATAPRO_"))}
    return kept | NO_TELEMETRY | {"HOME": str(home)}


def hear_signals():
    """For `preexec_fn`. Tests that run in the background ignore these, and children would inherit that."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def running(command, log, **options):
    """A process that is stopped on leaving, with all that it started."""
    with log.open("w") as file:
        process = subprocess.Popen(command, stdout=file, stderr=subprocess.STDOUT, start_new_session=True, **options)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        print(log.read_text())  # pytest shows it if the test fails


def kill_with_children(*processes):
    """As a power cut does: none has the time to notice that another has ended."""
    roots = [psutil.Process(process.pid) for process in processes]
    doomed = [one for root in roots for one in (root, *root.children(recursive=True))]
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for one in doomed:
            with suppress(psutil.NoSuchProcess):
                one.send_signal(number)


def eventually(read, *, while_alive=None):
    """The first true result."""
    deadline = time.monotonic() + PATIENCE
    while not (result := read()):
        assert time.monotonic() < deadline, "it did not happen in time"
        assert while_alive is None or while_alive.poll() is None, "the process ended"
        time.sleep(0.5)
    return result
