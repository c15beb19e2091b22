"""Whole sites from a start URL and three example rows: a django-oscar shop behind its login, and a Datasette.

    python -m benchmarks.whole_sites OSCAR_PYTHON DATASETTE_PYTHON [--only NAME] [--keep DIR]

Each goes through `induce`, `run`, a change of its list's and its detail page's templates, and two more runs under
`policy: apply`. See `benchmarks.oscar.shop` and `benchmarks.stations.site` for the two environments.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.oscar import catalogue
from benchmarks.oscar import shop as oscar
from benchmarks.patch_oscar import truth
from benchmarks.stations import site as datasette
from tests.processes import isolated

_REQUEST = re.compile(r'"(GET|POST) (\S+) HTTP')


@dataclass(frozen=True)
class Job:
    site: oscar.Shop | datasette.Register
    settings: dict
    designs: Sequence[str]
    truth: Callable[[int], list[dict]]
    key: str
    needed: str  # the paths of the lists, the items, the login and robots.txt


def shop_job(shop: oscar.Shop) -> Job:
    login = {"page": f"{shop.url}/accounts/login/", "user": catalogue.EMAIL, "password": "${SHOP_PASSWORD}"}
    settings = {"pages": [f"{shop.url}/catalogue/"], "fetch": {"login": login}}

    def books(day: int) -> list[dict]:
        return [book | {"reviews": book["reviews"] or []} for book in truth(day).values()]

    needed = r"/catalogue/(\?page=\d+|[\w-]+_\d+/)?|/accounts/login/"
    return Job(shop, settings, oscar.DESIGNS, books, "upc", needed)


def register_job(site: datasette.Register) -> Job:
    needed = r"/register/stations(/\d+|\?.*)"
    return Job(site, {"pages": [site.url + datasette.START]}, datasette.DESIGNS, datasette.stations, "code", needed)


def measure(job: Job, folder: Path) -> None:
    source = job.settings | {"pagination": True, "repair": {"policy": "apply"}, "publish": {"file": "items.jsonl"}}
    (folder / "datapro.yaml").write_text(json.dumps({"sources": {"site": source}}, indent=1))
    job.site.show(0)
    first = job.truth(0)
    (folder / "examples.json").write_text(json.dumps([first[len(first) * n // 3] for n in range(3)], indent=1))
    command(folder, "induce", "site", "examples.json")
    for title, day, designs in (("as learned", 0, ()), ("redesigned", 1, job.designs), ("next day", 2, job.designs)):
        job.site.show(day, *designs)
        seen = len(job.site.log.read_text())
        (folder / "items.jsonl").unlink(missing_ok=True)
        command(folder, "run", "site")
        asked = Counter(_REQUEST.findall(job.site.log.read_text()[seen:]))
        needless = asked.total() - sum(bool(re.fullmatch(f"{job.needed}|/robots.txt", path)) for _, path in asked)
        faults = ", ".join(f"{count:,} {what}" for what, count in compared(folder, job, day).items())
        print(f"  {title:11} {faults}; {needless} of {asked.total()} requests not needed", flush=True)


def compared(folder: Path, job: Job, day: int) -> dict[str, int]:
    file = folder / "items.jsonl"
    rows = list(map(json.loads, file.read_text().splitlines())) if file.exists() else []
    wanted, counts = {item[job.key]: item for item in job.truth(day)}, Counter(row.get(job.key) for row in rows)
    pairs = [(row.get(name), value) for row in rows for name, value in wanted.get(row.get(job.key), {}).items()]
    return {
        "items": len(rows),
        "missing": len(wanted.keys() - counts.keys()),
        "doubled or strange": len(rows) - len(wanted.keys() & counts.keys()),
        "values": len(pairs),
        "wrong": sum(got != value for got, value in pairs),
    }


def command(folder: Path, *arguments: str) -> None:
    settings = isolated(folder) | {"SHOP_PASSWORD": catalogue.PASSWORD}
    with (folder / "commands.log").open("a") as log:
        print("$ datapro", *arguments, file=log, flush=True)
        line = [sys.executable, "-m", "datapro_cli", *arguments]
        subprocess.run(line, cwd=folder, env=settings, stdout=log, stderr=log, check=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("oscar", type=Path)
    parser.add_argument("datasette", type=Path)
    parser.add_argument("--only", choices=("oscar", "datasette"))
    parser.add_argument("--keep", type=Path, help="Leave each project, with what its commands printed, in here.")
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        oscar.open_shop(args.oscar, login=True) as shop,
        datasette.open_register(args.datasette) as register,
    ):
        for name, job in (("oscar", shop_job(shop)), ("datasette", register_job(register))):
            if args.only in (None, name):
                (folder := (args.keep or Path(scratch)).absolute() / name).mkdir(parents=True)
                print(name, flush=True)
                measure(job, folder)
                job.site.stop()


if __name__ == "__main__":
    main()
