"""Running a source's scraper as a child process."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from datapro.errors import DataProError
from datapro.secrets import redact, resolve

SHELL_OPERATORS = frozenset({"|", "||", "&&", ">", ">>", "<", ";", "2>", "2>&1"})
STDERR_TAIL = 2000  # bytes; the last line of a traceback is in them
STOP_SECONDS = 10  # a process that outlasts SIGKILL by this much hangs on a dead mount


class CommandFailed(DataProError):
    """The scraper did not start, or did not end well."""


def run_command(
    command: str | tuple[str, ...], folder: Path, seconds: float, variables: Mapping[str, str] | None = None
) -> bytes:
    try:
        words = shlex.split(command, posix=os.name == "posix") if isinstance(command, str) else list(command)
    except ValueError as error:
        raise CommandFailed(
            f"The source's `command:` cannot be split into words ({error}). Check its quotes."
        ) from None
    if not words or (isinstance(command, str) and SHELL_OPERATORS.intersection(words)):
        raise CommandFailed("A `command:` is a program and its arguments. For a pipe, write [sh, -c, 'a | b'].")
    program = redact(words[0])
    words = [resolve(word) for word in words]
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        try:
            with _supervised(
                words, folder, {**os.environ, **variables} if variables else None, stdout, stderr
            ) as supervisor:
                status = supervisor.wait(seconds)
        except subprocess.TimeoutExpired:
            raise CommandFailed(f"{program} was stopped after {seconds:g} s. Raise the source's `timeout:`.") from None
        except OSError as error:
            raise CommandFailed(f"Cannot start {program}: {error.strerror}. Check the source's `command:`.") from None
        stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - STDERR_TAIL))
        errors = stderr.read()
        if status == 0:  # the supervisor lived to tell how the scraper ended
            errors, _, last_line = errors.rpartition(b"\n")
            status = json.loads(last_line)
        if isinstance(status, str):
            raise CommandFailed(f"Cannot start {program}: {status}. Check the source's `command:`.")
        if status:
            said = redact(errors.decode(errors="replace")).strip().rpartition("\n")[2]
            ending = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
            raise CommandFailed(f"{program} {ending}{f' ({said})' if said else ''}. Run it by hand to see why.")
        stdout.seek(0)
        return stdout.read()


@contextmanager
def _supervised(
    words: list[str], folder: Path, environment: Mapping[str, str] | None, stdout: IO[bytes], stderr: IO[bytes]
) -> Iterator["subprocess.Popen[bytes]"]:
    """On leaving, the command has ended, with the browsers and workers that it started."""
    supervisor = subprocess.Popen(
        [sys.executable, "-I", "-S", Path(__file__).with_name("supervisor.py")],
        cwd=folder,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,  # a signal for DataPro's whole group must leave it to clean up
    )
    try:
        assert supervisor.stdin is not None
        supervisor.stdin.write(f"{json.dumps(words)}\n".encode())
        supervisor.stdin.flush()
        yield supervisor
    finally:
        with suppress(subprocess.TimeoutExpired):
            supervisor.communicate(b"stop", STOP_SECONDS)  # a fork of this process would keep the pipe open
        supervisor.kill()
