"""A scraper and its children end with its run."""

import os
import signal
import sys

import psutil
import pytest

from datapro.jobs.run.command import CommandFailed, run_command
from tests.processes import eventually, hear_signals, running

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only there is a process followed out of its group")

# One child stays in the scraper's group. The other leaves it, as a browser does, and has a child of its own.
WITH_CHILDREN = """
sleep 600 & echo $! >> pids
setsid sh -c 'sleep 600 & echo $! $$ >> pids; touch started; wait' &
echo $$ >> pids
until [ -e started ]; do sleep 0.01; done
touch ready
"""
CALLER = """import pathlib, sys
from datapro.jobs.run.command import run_command
run_command(("sh", "-c", sys.argv[1]), pathlib.Path(), 600)"""


def survivors(folder):
    pids = [int(pid) for pid in (folder / "pids").read_text().split()]
    assert len(pids) == 4
    return [pid for pid in pids if psutil.pid_exists(pid)]


def test_children_end_with_a_scraper_that_succeeds(tmp_path):
    assert run_command(("sh", "-c", f"{WITH_CHILDREN} echo rows"), tmp_path, 600) == b"rows\n"
    assert survivors(tmp_path) == []


@pytest.mark.parametrize(
    ("ending", "seconds", "told"),
    [
        ("printf 'no luck' >&2; exit 3", 600, r"exited with status 3 \(no luck\)"),
        ("kill 0", 600, "was ended by signal 15"),
        ("sleep 600", 3, "was stopped after 3 s"),
    ],
)
def test_children_end_with_a_scraper_that_fails(tmp_path, ending, seconds, told):
    with pytest.raises(CommandFailed, match=told):
        run_command(("sh", "-c", WITH_CHILDREN + ending), tmp_path, seconds)
    assert survivors(tmp_path) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_scraper_ends_with_datapro(tmp_path, number):
    command = [sys.executable, "-c", CALLER, f"{WITH_CHILDREN} wait"]
    with running(command, tmp_path / "log", cwd=tmp_path, preexec_fn=hear_signals) as caller:
        eventually((tmp_path / "ready").exists, while_alive=caller)
        assert len(survivors(tmp_path)) == 4
        os.killpg(caller.pid, number)
        eventually(lambda: not survivors(tmp_path))
