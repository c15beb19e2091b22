"""The 500th run of a source beside the 50th, in CPU time and disk: `python -m benchmarks.long_run`.

Every run is the whole flow, on the demo shop with the default retention. The two runs are timed in turns, on copies of
the project as it stood before each, so that the machine's load falls on both alike.
"""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

from datapro.sources.project import Project
from datapro_cli.demo.shop import Shop
from datapro_flows.running import quiet_prefect, run_sources
from tests.projects import configure, managed

EARLY, LATE = 50, 500
REPEATS = 15
NEW_TEAS = 5  # in each run


def run(folder: Path, shop: Shop, number: int) -> float:
    shop.first, started = number * NEW_TEAS, time.process_time()
    (report,) = run_sources(Project(folder), ["teas"])
    assert (report.status, report.warnings) == ("pass", ()), report
    return time.process_time() - started


def kilobytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1024


def main() -> None:
    shop = Shop()
    with tempfile.TemporaryDirectory() as scratch, shop.served():
        root = Path(scratch)
        project = managed(root / "project", shop, key="code", publish={"file": "teas.csv"})
        server = configure(root / "server", {})  # Prefect prunes its history by age, so it is counted apart
        disk, seconds = {}, {EARLY: [], LATE: []}
        with quiet_prefect(server):
            for number in range(1, LATE + 1):
                if number in seconds:
                    shutil.copytree(project.root, root / f"before{number}")
                run(project.root, shop, number)
                disk[number] = kilobytes(project.root)
            history = kilobytes(server.root)
            for repeat in range(REPEATS):
                for number, times in seconds.items():
                    copy = shutil.copytree(root / f"before{number}", root / f"{number}-{repeat}" / "project")
                    times.append(run(copy, shop, number))
    early, late = map(statistics.median, seconds.values())
    print(f"CPU: run {EARLY} {early:.2f} s, run {LATE} {late:.2f} s: {late / early:.2f} times")
    print(f"Disk: {disk[EARLY]:,.0f} KB and {disk[LATE]:,.0f} KB: {disk[LATE] / disk[EARLY]:.2f} times")
    print(f"Prefect's own history, until `retention.prefect` prunes it: {history / LATE:.0f} KB for each run")


if __name__ == "__main__":
    main()
