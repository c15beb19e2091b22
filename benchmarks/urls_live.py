"""Sources that crawl three live applications, from a list or a search form and one example link.

    python -m benchmarks.urls_live OSCAR_PYTHON DATASETTE_PYTHON TRAC_BIN [--keep DIR]

See `benchmarks.oscar.shop` and `benchmarks.stations.site` for the first two environments. TRAC_BIN is the folder with
trac-admin and tracd, from `pip install trac 'setuptools<80'`. The servers' logs judge the requests.
"""

import argparse
import json
import re
import socket
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote
from urllib.request import urlopen

from benchmarks.oscar import shop as oscar
from benchmarks.processes import wait_for_port
from benchmarks.stations import site as datasette
from benchmarks.whole_sites import Job, command, compared, register_job, shop_job
from datapro.jobs.crawl.learn import learn_model
from datapro.jobs.gather import gather_pages
from datapro.sources.project import Project

TICKETS = 40
RUNS = 3
BOOK, STATION, WIKI_PAGE = r"/catalogue/[\w-]+_\d+/", r"/register/stations/\d+", r"/wiki/[\w/%.-]+"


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


def requests_in(log: Path) -> list[str]:
    return re.findall(r'"(?:GET|POST|HEAD) (\S+) HTTP', log.read_text())


def items_on(url: str, item: str) -> list[str]:
    with urlopen(url) as page:
        return re.findall(f'href="({item})["?#]', page.read().decode())


def account(site: str, asked: Sequence[str], item: str, form: str | None) -> str:
    """Needed are robots.txt, the form and each item once, and a hub that links to an item that no earlier one did."""
    hubs = [path for path in asked if path != "/robots.txt" and not re.fullmatch(item, path)]
    listed: set[str] = set()
    needless = len(asked) - len(hubs) - len(set(asked) - set(hubs))
    for number, path in enumerate(hubs):
        new = set(items_on(site + path, item)) - listed
        needless += not new and (number, path) != (0, form)
        listed |= new
    return (
        f"{needless} of {len(asked)} requests not needed ({needless / len(asked):.1%}); {len(hubs)} were not for items"
    )


def measure(job: Job, folder: Path, item: str, way: str, hub: str, *, without: str) -> None:
    """Learn on the first day, and run on it and the next ones, whose items are partly new."""
    folder.mkdir(parents=True)
    site = job.site
    job = replace(job, truth=lambda day, truth=job.truth: [_lacking(row, without) for row in truth(day)])
    site.show(0)
    like, first = site.url + items_on(job.settings["pages"][0], item)[0], job.truth(0)
    crawl = {"start": site.url + hub} if way == "start" else {"search": {"page": site.url + hub}}
    source = {"crawl": crawl | {"like": like}, "publish": {"file": "items.jsonl"}}
    (folder / "datapro.yaml").write_text(json.dumps({"sources": {"site": source}}, indent=1))
    (folder / "examples.json").write_text(json.dumps([first[len(first) * n // 3] for n in range(3)], indent=1))
    command(folder, "induce", "site", "examples.json")
    print(folder.name, flush=True)
    for day in range(RUNS):
        site.show(day)
        seen = len(requests_in(site.log))
        (folder / "items.jsonl").unlink(missing_ok=True)
        command(folder, "run", "site")
        requests = account(site.url, requests_in(site.log)[seen:], item, hub if way == "search" else None)
        faults = ", ".join(f"{count:,} {what}" for what, count in compared(folder, job, day).items())
        print(f"  day {day}: {faults}; {requests}", flush=True)
    site.stop()


def _lacking(row: dict, field: str) -> dict:
    return {name: value for name, value in row.items() if name != field}


def measure_trac(programs: Path, folder: Path) -> None:
    folder.mkdir(parents=True)
    wiki, log, project = create_trac(programs, folder / "trac"), folder / "tracd.log", Project(folder)
    with serving(programs, folder / "trac", log) as site:
        learn_model(project, "trac", {"search": {"page": f"{site}/search"}, "like": f"{site}/wiki/TracGuide"})
        print(f"{folder.name}: learned in {len(requests_in(log))} requests")
        for run in range(RUNS):
            seen = len(requests_in(log))
            notes = gather_pages(project, "trac").notes
            asked = requests_in(log)[seen:]
            fetched = wiki & {unquote(path).removeprefix("/wiki/") for path in asked}
            requests = account(site, asked, WIKI_PAGE, "/search")
            print(f"  run {run}: {len(fetched)} of {len(wiki)} wiki pages; {requests}", *notes, sep="\n    ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("oscar", "datasette", "trac"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--keep", type=Path, help="Leave each project, with what its commands printed, in here.")
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        oscar.open_shop(args.oscar) as shop,
        datasette.open_register(args.datasette) as register,
    ):
        folder = (args.keep or Path(scratch)).absolute()
        measure_trac(args.trac.absolute(), folder / "trac-search")
        measure(shop_job(shop), folder / "oscar-list", BOOK, "start", "/catalogue/", without="reviews")
        measure(shop_job(shop), folder / "oscar-search", BOOK, "search", "/", without="reviews")
        # A station's own page has only the number of its region.
        measure(register_job(register), folder / "datasette-list", STATION, "start", datasette.START, without="region")


if __name__ == "__main__":
    main()
