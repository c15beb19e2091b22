"""The process between DataPro and a scraper, which ends the scraper and all that it started.

It reads the command as a line of JSON, and stops it when anything follows or the pipe closes, so also when DataPro is
killed. Its last line on standard error is JSON too: the exit status, or why the command did not start.
It is run as a file, and uses only the standard library.
"""

import ctypes
import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36  # see prctl(2)


def supervise(words: list[str]) -> int | str:
    follow_us = None
    if sys.platform == "linux":
        prctl = ctypes.CDLL(None).prctl
        prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # a browser that leaves the scraper's group falls to us, not to init

        def follow_us() -> None:
            prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)

    try:
        scraper = subprocess.Popen(words, stdin=subprocess.DEVNULL, start_new_session=True, preexec_fn=follow_us)
    except (OSError, ValueError) as error:
        return str(getattr(error, "strerror", error))

    def stop_when_told() -> None:
        os.read(sys.stdin.fileno(), 1)
        _kill_group(scraper.pid)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: _kill_group(scraper.pid))
    threading.Thread(target=stop_when_told, daemon=True).start()
    status = _wait(scraper)
    _kill_group(scraper.pid)
    _kill_adopted()
    return status


def _wait(scraper: "subprocess.Popen[bytes]") -> int:
    if sys.platform != "linux":
        return scraper.wait()
    while (ended := os.wait())[0] != scraper.pid:  # adopted processes would pile up as zombies
        pass
    return os.waitstatus_to_exitcode(ended[1])


def _kill_group(leader: int) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)


def _kill_adopted() -> None:
    """Each one that ends leaves its own children to us."""
    spared: set[int] = set()
    while children := _children() - spared:
        for child in children:
            try:
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
            except OSError:  # another user's, as under sudo
                spared.add(child)


def _children() -> set[int]:
    children = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):  # it has just ended
            if int((process / "stat").read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                children.add(int(process.name))
    return children


if __name__ == "__main__":
    # Unbuffered, or the byte that means stop could be read along with the command.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as pipe:
        ending = supervise(json.loads(pipe.readline()))
    sys.stderr.write(f"\n{json.dumps(ending)}")
