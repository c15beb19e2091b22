"""Commands and scrapers, each in a fork of a process that has made their imports, which are most of their cost."""

import ast
import multiprocessing
import os
import runpy
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.processes import isolated

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        __name__,
        *("bs4", "lxml.cssselect", "requests", "scrapy.cmdline", "scrapy.core.engine", "scrapy.loader"),
        *("datapro.jobs.learn", "datapro.jobs.repair.find", "datapro.jobs.run.run", "datapro_cli.main"),
    ]
)
_PATIENCE = 300  # seconds; a wrong link to the next page can go round for ever
_FORGIVE = """
def _or_none(work):
    try:
        return work()
    except Exception:
        return None
"""


class Done(NamedTuple):
    status: int
    out: str
    err: str


def arguments_for(code: str) -> list[str]:
    """For Python, to run this code as scraper.py and print its rows."""
    if "scrapy" not in code:
        return ["scraper.py"]
    quiet = ["-L", "WARNING", "-s", "TELNETCONSOLE_ENABLED=0", "-s", "REMOTE_CONTROL_ENABLED=0"]
    return ["-m", "scrapy", "runspider", "scraper.py", "-o", "-:jsonlines", *quiet]


def python(arguments: list[str], folder: Path, *, seconds: float = _PATIENCE) -> Done:
    """As `python ARGUMENTS` in the folder: a script, or -m and a module."""
    with tempfile.TemporaryDirectory() as scratch:
        outputs = [Path(scratch, "out"), Path(scratch, "err")]
        process = _FORKS.Process(target=_run, args=(arguments, folder, outputs))
        process.start()
        process.join(seconds)
        process.kill()
        process.join()
        return Done(process.exitcode, *(path.read_text(errors="replace") for path in outputs))


def _run(arguments: list[str], folder: Path, outputs: list[Path]) -> None:
    for number, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), number)
    os.chdir(folder)
    environment = isolated(folder)
    os.environ.clear()
    os.environ.update(environment)
    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv = arguments
        runpy.run_path(arguments[0], run_name="__main__")


def forgiving(code: str) -> str:
    """The scraper with None for each value that raises, so that one broken selector does not hide the others."""

    def guarded(value: ast.expr) -> ast.expr:
        work = ast.Lambda(ast.arguments([], [], None, [], [], None, []), value)
        return ast.Call(ast.Name("_or_none", ast.Load()), [work], [])

    tree = ast.parse(code)
    in_classes = {node for outer in ast.walk(tree) if isinstance(outer, ast.ClassDef) for node in outer.body}
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.Dict):
            node.values = list(map(guarded, node.values))
        elif isinstance(node, ast.Assign | ast.keyword) and node not in in_classes:
            node.value = guarded(node.value)
    return _FORGIVE + ast.unparse(ast.fix_missing_locations(tree))
