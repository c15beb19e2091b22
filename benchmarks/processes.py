"""What a command costs, with all the processes that it starts, and waiting for a server."""

import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.processes import isolated

SAMPLE_SECONDS = 0.2
STARTUP_SECONDS = 120


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float  # the peak of all the processes together


def measure(command: list, folder: Path, **environment: str) -> Cost:
    """It runs in `folder`, which is also its home, so that no Prefect server of the user's is used."""
    started, peak, cpu = time.monotonic(), 0, {}
    settings = isolated(folder) | environment
    with subprocess.Popen(command, cwd=folder, env=settings, stdout=subprocess.DEVNULL) as process:
        root = psutil.Process(process.pid)
        # Not reaped until the last sample is taken. A child that nobody waits for would be missing from wait4.
        while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            time.sleep(SAMPLE_SECONDS)
            resident = 0
            for one in (root, *root.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    cpu[one.pid] = sum(one.cpu_times()[:2])
                    resident += one.memory_info().rss
            peak = max(peak, resident)
    if process.returncode:
        sys.exit(f"{command} ended with {process.returncode}.")
    return Cost(time.monotonic() - started, sum(cpu.values()), peak / 2**20)


def wait_for_port(port: int, server: subprocess.Popen, log: Path) -> None:
    deadline = time.monotonic() + STARTUP_SECONDS
    while True:
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        if server.poll() is not None or time.monotonic() > deadline:
            sys.exit(f"The server did not start:\n{log.read_text()}")
        time.sleep(0.2)
