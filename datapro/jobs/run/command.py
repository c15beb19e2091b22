"""Running a source's scraper as a child process."""

import contextlib
import os
import shlex
import signal
import subprocess
import tempfile
from pathlib import Path

from datapro.errors import DataProError
from datapro.secrets import redact, resolve

SHELL_OPERATORS = frozenset({"|", "||", "&&", ">", ">>", "<", ";", "2>", "2>&1"})
STDERR_TAIL = 2000  # bytes; the last line of a traceback is in them


class CommandFailed(DataProError):
    """The scraper did not start, or did not end well."""


def run_command(command: str | tuple[str, ...], folder: Path, seconds: float) -> bytes:
    try:
        words = shlex.split(command, posix=os.name == "posix") if isinstance(command, str) else list(command)
    except ValueError as error:
        raise CommandFailed(
            f"The source's `command:` cannot be split into words ({error}). Check its quotes."
        ) from None
    if not words or (isinstance(command, str) and SHELL_OPERATORS.intersection(words)):
        raise CommandFailed("A `command:` is a program and its arguments. For a pipe, write [sh, -c, 'a | b'].")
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
            raise CommandFailed(f"Cannot start {program}: {error.strerror}. Check the source's `command:`.") from None
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            raise CommandFailed(f"{program} was stopped after {seconds:g} s. Raise the source's `timeout:`.") from None
        finally:
            _stop(process)
        if status:
            stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - STDERR_TAIL))
            said = redact(stderr.read().decode(errors="replace")).strip().rpartition("\n")[2]
            ending = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
            raise CommandFailed(f"{program} {ending}{f' ({said})' if said else ''}. Run it by hand to see why.")
        stdout.seek(0)
        return stdout.read()


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """End a command that still runs, with the browsers and workers that it started."""
    if process.poll() is None:
        with contextlib.suppress(AttributeError, ProcessLookupError):  # Windows has no process groups
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()
