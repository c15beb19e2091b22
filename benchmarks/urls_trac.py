"""From Trac's search form alone, learn its URL classes and fetch its wiki pages. The server's log is the judge.

    python -m benchmarks.urls_trac BIN

BIN is the folder with trac-admin and tracd, from `pip install trac 'setuptools<80'` in an environment of their own.
"""

import argparse
import re
import socket
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import unquote

from benchmarks.processes import wait_for_port
from datapro.jobs.crawl.learn import learn_model
from datapro.jobs.gather import gather_pages
from datapro.sources.project import Project

LEAST_FETCHED, MOST_WASTED = 0.9, 0.05
TICKETS = 40


def create_trac(programs: Path, folder: Path) -> set[str]:
    """A new Trac with tickets, so that searches also find what is not wanted. Gives the names of its wiki pages."""
    command = [programs / "trac-admin", folder, "initenv", "demo", "sqlite:db/trac.db"]
    subprocess.run(command, check=True, capture_output=True)
    with closing(sqlite3.connect(folder / "db/trac.db")) as db, db:
        pages = db.execute("SELECT name, text FROM wiki").fetchall()
        db.executemany(
            "INSERT INTO ticket (type, time, changetime, status, reporter, summary, description) "
            "VALUES ('defect', 1700000000000000, 1700000000000000, 'new', 'ann', ?, ?)",
            [(f"Mistake in {name}", text[:400]) for name, text in pages[:TICKETS]],
        )
    return {name for name, _ in pages}


@contextmanager
def serving(programs: Path, folder: Path, log: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [programs / "tracd", "-s", "-b", "127.0.0.1", "-p", str(port), folder]
    with log.open("wb") as file, subprocess.Popen(command, stdout=file, stderr=file) as server:
        try:
            wait_for_port(port, server, log)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def requests_in(log: Path) -> list[tuple[str, str]]:
    """Each request's target and status."""
    return re.findall(r'"(?:GET|POST|HEAD) (\S+) HTTP/[\d.]+" (\d+)', log.read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programs", type=Path, metavar="BIN")
    programs = parser.parse_args().programs.absolute()
    with tempfile.TemporaryDirectory() as scratch:
        trac, log = Path(scratch, "trac"), Path(scratch, "tracd.log")
        wiki = create_trac(programs, trac)
        with serving(programs, trac, log) as site:
            project = Project(Path(scratch))
            learned = learn_model(project, "trac", {"search": {"page": f"{site}/search"}})
            learning = len(requests_in(log))
            project.add_source(
                "trac", {"crawl": {"search": {"page": f"{site}/search"}, "like": f"{site}/wiki/TracGuide"}}
            )
            gather_pages(project, "trac")
        run = requests_in(log)[learning:]

    # A run searches again, to find today's links. All that follows its last search is judged.
    hubs = max(n for n, (target, _) in enumerate(run, 1) if target.startswith("/search"))
    chosen = run[hubs:]
    fetched = wiki & {unquote(target).removeprefix("/wiki/") for target, status in chosen if status == "200"}
    share, wasted = len(fetched) / len(wiki), 1 - len(fetched) / len(chosen)
    print(f"learning: {learning} requests; {learned.summary}")
    print(f"run: {hubs} requests for the form and its results, then {len(chosen)} for pages")
    print(f"wiki pages fetched: {len(fetched)} of {len(wiki)} ({share:.1%}); missed: {sorted(wiki - fetched)}")
    print(f"requests for pages wasted: {len(chosen) - len(fetched)} ({wasted:.1%})")
    print(f"share of the run's requests that were not for a new wiki page: {1 - len(fetched) / len(run):.1%}")
    sys.exit(share < LEAST_FETCHED or wasted > MOST_WASTED)


if __name__ == "__main__":
    main()
