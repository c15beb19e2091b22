"""A real PostgreSQL server on loopback."""

import itertools
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import psycopg

from tests.loopback import free_port

_numbers = itertools.count()


def find_programs():
    """The folder of initdb and pg_ctl, which Debian keeps off the PATH."""
    if initdb := shutil.which("initdb"):
        return Path(initdb).parent
    return max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)


@dataclass
class Server:
    url: str
    start: Callable[[], None]
    crash: Callable[[], None]


@contextmanager
def serve_postgres(programs):
    user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def call(program, *args):
            command = [programs / program, "-D", f"{folder}/data", *args]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        port = free_port()
        call("initdb", "--auth=trust", "--username=datapro", "--encoding=UTF8", "--no-locale", "--no-sync")
        server = Server(
            f"postgresql://datapro@127.0.0.1:{port}",
            partial(
                call, "pg_ctl", "start", "-w", "-l", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F"
            ),
            partial(call, "pg_ctl", "stop", "-m", "immediate"),
        )
        server.start()
        try:
            yield server
        finally:
            server.crash()


def new_database(server):
    name = f"test_{next(_numbers)}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server}/{name}"
