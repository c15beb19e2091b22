"""What holds for every command: help, exit status, the terminal and completion."""

import os
import pty
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import click
import pytest

from datapro_cli.main import main
from tests.processes import PATIENCE, eventually, hear_signals
from tests.projects import DATAPRO, configure, datapro, external, stored, teas, write_csv


def commands(group=main, path=()):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        yield (*path, name), command
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))


def on_a_terminal(*args, **environment):
    """All that the command draws."""
    screen, terminal = pty.openpty()
    settings = os.environ | {"TERM": "xterm", "COLUMNS": "100"} | environment
    with subprocess.Popen([*DATAPRO, *args], stdout=terminal, stderr=terminal, env=settings):
        os.close(terminal)
        drawn = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(screen, 4096):
                drawn += chunk
    os.close(screen)
    return drawn.decode()


@pytest.mark.parametrize("path", dict(commands()), ids=" ".join)
def test_every_command_has_an_example_that_parses_and_is_in_the_manual(path):
    shown = datapro(*path, "-h").stdout
    examples = [line.strip() for line in shown.partition("Example")[2].splitlines() if line.startswith("    datapro ")]
    assert examples
    for example in examples:
        assert example.startswith(f"datapro {' '.join(path)}")
        words, command = shlex.split(example.partition(" > ")[0].partition(" < ")[0])[1:], main
        while isinstance(command, click.Group):
            command = command.get_command(None, words.pop(0))
        command.make_context("example", words, **main.context_settings)
    assert f"datapro {' '.join(path)}" in (Path(__file__).parents[2] / "docs" / "commands.md").read_text()


@pytest.mark.parametrize(
    ("args", "told"),
    [
        (["check", "teas", "nope.csv"], "Cannot read nope.csv"),
        (["check", "teas", "empty.csv"], "empty"),
        (["check", "teas", "."], "folder"),
        (["check", "taes", "today.csv"], "Did you mean teas?"),
        (["check", "teas", "today.csv", "--read", "encodng=utf-8"], "the settings are"),
        (["check", "teas", "today.csv", "--project", "nowhere"], "There is no folder"),
        (["check", "teas", "--read", "format=json"], "set `read:`"),
        (["learn", "teas", "empty.csv"], "empty"),
        (["learn", "today.csv", "broken.csv"], "The name comes before any file"),
        (["run", "taes"], "Did you mean teas?"),
        (["explain", "teas"], "has not been checked yet"),
        (["accept", "baseline", "teas"], "nothing to accept"),
        (["rollback", "baseline", "teas"], "no earlier baseline"),
        (["rollback", "wrapper", "teas"], "no earlier wrapper"),
        (["repair", "teas"], "has no pages"),
        (["export", "wrapper", "teas"], "has no wrapper"),
        (["demo", "--folder", "exports"], "is not empty"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(folder, args, told):
    project = external(folder)
    Path("empty.csv").touch()
    before = stored(project)
    done = datapro(*args)
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.output
    assert told in done.stderr
    assert stored(project) == before


def test_a_malformed_config_is_told_by_line():
    Path("datapro.yaml").write_text("sources:\n  shop:\n    shedule: daily\n")
    done = datapro("status")
    assert done.exit_code == 2
    assert done.stderr == "Error: datapro.yaml, line 3: sources.shop.shedule is not a setting. Did you mean schedule?\n"


def test_a_crash_is_not_bad_data(folder, monkeypatch):
    external(folder)
    monkeypatch.setattr("datapro.verification.profile.Profile.verify", lambda *_, **__: 1 / 0)
    done = datapro("check", "teas", "today.csv")
    assert (done.exit_code, "DataPro crashed" in done.stderr) == (2, True)


def test_an_interrupt_exits_with_130_and_records_nothing(folder):
    project = external(folder)
    configure(folder, {"teas": {"command": [sys.executable, "-c", "import time; open('on', 'w'); time.sleep(600)"]}})
    before = stored(project)
    with subprocess.Popen(
        [*DATAPRO, "check", "teas"], stderr=subprocess.PIPE, text=True, preexec_fn=hear_signals
    ) as check:
        eventually(Path("on").exists, while_alive=check)
        check.send_signal(signal.SIGINT)
        assert (check.wait(PATIENCE), check.stderr.read()) == (130, "Error: Interrupted.\n")
    assert stored(project) == before


def test_scraped_text_cannot_steer_the_terminal(folder):
    external(folder)
    hostile = "\x1b]0;owned\x07\x1b[2J\r\u202e[red]"
    write_csv(folder / "hostile.csv", [row | {hostile: "x"} for row in teas(price=hostile)])
    for args in (["check", "teas", "hostile.csv"], ["explain", "teas", "--rows"], ["learn", "new", "hostile.csv"]):
        shown = datapro(*args, color=True).output
        assert "owned" in shown
        assert not [steering for steering in ("\x1b]", "\x1b[2J", "\x07", "\r", "\u202e") if steering in shown]


def test_a_terminal_gets_colour_and_a_bar_unless_told_otherwise(folder):
    files = sorted(map(str, Path("exports").iterdir()))
    assert "Reading" in on_a_terminal("learn", "shop", *files)
    assert "Reading" not in datapro("learn", "shop", *files).output
    assert "\x1b[32mPassed" in on_a_terminal("check", "shop", "today.csv")
    assert "\x1b[" not in on_a_terminal("check", "shop", "today.csv", NO_COLOR="1")


@pytest.mark.parametrize(
    ("typed", "offered"), [("ch", "check"), ("check te", "teas"), ("check teas --dr", "--dry-run")]
)
def test_completion(folder, typed, offered):
    external(folder)
    words = {"COMP_WORDS": f"datapro {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert datapro(env={"_DATAPRO_COMPLETE": "bash_complete"} | words).stdout == f"plain,{offered}\n"
