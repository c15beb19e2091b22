"""The size of the largest pages, and what keeping the reports up to date adds to a check, by the size of the fleet.

Run it as `python -m benchmarks.reports_cost`. It exits with 1 if a page is over 1 MB.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.check_cost import DATAPRO, run_measured
from datapro.jobs.batches import Batch, frame
from datapro.jobs.learn import learn_source
from datapro.jobs.reports.site import Reports
from datapro.jobs.run.run import check_batch
from datapro.sources.project import Project
from datapro.store import runs, versions
from tests.projects import configure, teas, write_csv

MOST_BYTES = 1_000_000
_RUNS = 55  # past the default retention, so that each check also prunes one


def fleet_of(folder: Path, size: int) -> Project:
    """The first source is checked for real. The others get a copy of its baseline, and of its last 20 runs."""
    names = [f"a-shop-with-a-long-name-{number}" for number in range(size)]
    project = configure(folder, {name: {"file": "today.csv", "schedule": "0 6 * * *"} for name in names})
    learn_source(project, names[0], [Batch(frame(teas(0, 200)))])
    for day in range(_RUNS):
        check_batch(project, names[0], Batch(frame(teas(day, 200))))
    with project.store.writing() as db:
        baseline, past = versions.baseline(db, names[0]), runs.recent(db, names[0], 20)
        for name in names[1:]:
            versions.add_baseline(db, name, baseline.profile, at=project.now(), reason=baseline.reason)
            for run in reversed(past):
                runs.add(db, replace(run, source=name))
    return project


def measure_fleet(folder: Path, size: int, repeats: int) -> int:
    project, name = fleet_of(folder, size), "a-shop-with-a-long-name-0"
    index, away = Reports(project).build(), folder / "away"
    bare, whole, own = [], [], []
    for day in range(_RUNS, _RUNS + 3 * repeats, 3):
        write_csv(folder / "today.csv", teas(day, 200))
        whole.append(run_measured([*DATAPRO, "check", name], cwd=folder).seconds)
        shutil.move(index.parent, away)
        write_csv(folder / "today.csv", teas(day + 1, 200))
        bare.append(run_measured([*DATAPRO, "check", name], cwd=folder).seconds)
        shutil.move(away, index.parent)
        started = time.process_time()
        Reports(project).write_fleet([name])
        own.append(time.process_time() - started)
    without, with_them, alone = map(statistics.median, (bare, whole, own))
    print(
        f"| {size} | {without:.2f} | {with_them:.2f} | {with_them / without:.2f} | {alone:.3f} "
        f"| {index.stat().st_size / 1000:,.0f} |",
        flush=True,
    )
    return index.stat().st_size


def measure_suspects(folder: Path, rows: int, suspect: int) -> int:
    def made(spoiled: int) -> Batch:
        every = rows // max(spoiled, 1)
        prices = ("Ask us" if n % every == 0 and spoiled else f"${n % 30 + 5}.50" for n in range(rows))
        return Batch(frame([{"code": f"TK-{n:07}", "price": price} for n, price in enumerate(prices)]))

    project = configure(folder, {"shop": {"key": "code"}})
    learn_source(project, "shop", [made(0)])
    batch, started = made(suspect), time.process_time()
    outcome = check_batch(project, "shop", batch)
    checked = time.process_time()
    page = Reports(project).write_run("shop", outcome.run.id)
    print(
        f"\n{outcome.run.summary} {len(outcome.verdict.suspect_rows):,} suspect rows: check {checked - started:.1f} s, "
        f"reports {time.process_time() - checked:.1f} s, page {page.stat().st_size / 1000:,.0f} kB, "
        f"download {page.with_suffix('.csv').stat().st_size / 1000:,.0f} kB"
    )
    return page.stat().st_size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sources", type=int, nargs="*", default=[1, 500])
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    print("| Sources | check, CPU s | With reports | Ratio | The pages alone, CPU s | Index, kB |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        sizes = [measure_fleet(Path(scratch, str(size)), size, arguments.repeats) for size in arguments.sources]
        sizes.append(measure_suspects(Path(scratch, "suspects"), 1_000_000, 100_000))
    sys.exit(max(sizes) > MOST_BYTES)


if __name__ == "__main__":
    main()
