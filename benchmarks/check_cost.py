"""What `datapro check` costs beside pandas: its start, its peak of memory, and its growth with the rows.

Run it as `python -m benchmarks.check_cost CORPUS/columns/swde.json.gz`. It exits with 1 if a target is missed.
"""

import argparse
import csv
import gzip
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

DATAPRO = [sys.executable, "-m", "datapro_cli"]
SMALL_ROWS = 200
LEARNED_ROWS = 5_000
PANDAS_READS = {
    "csv": "pandas.read_csv(path)",
    "csv.gz": "pandas.read_csv(path)",
    "jsonl": "pandas.read_json(path, lines=True)",
    "json": "pandas.read_json(path)",
    "parquet": "pandas.read_parquet(path)",
}
MOST_START, MOST_MEMORY, MOST_GROWTH = 2, 2, 12


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Compared(NamedTuple):
    seconds: float
    memory_ratio: float


def run_measured(command: list, *, cwd: Path | str | None = None, status: int = 0) -> Cost:
    """A process's CPU time and peak resident memory, as Linux counts them."""
    process = subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL)
    _, ended, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(ended)
    if process.returncode != status:
        sys.exit(f"{command} ended with {process.returncode}, not {status}.")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def rows_of(columns: dict[str, list], count: int, *, broken: bool = False) -> Iterator[dict]:
    """A site's real rows, drawn with replacement, each with a URL of its own. `broken` empties the first field."""
    draw = random.Random(count)
    real = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    fault = {next(iter(columns)): ""} if broken else {}
    for number in range(count):
        yield draw.choice(real) | fault | {"url": f"https://shop.test/item/{10_000_000 + number * 7919 % 9_999_991}"}


def write(path: Path, rows: Iterator[dict]) -> Path:
    """Row by row, since a child's peak of memory counts from its parent's."""
    if path.suffix == ".parquet":
        source = write(path.with_suffix(".source.csv"), rows)
        convert = "import pandas, sys; pandas.read_csv(sys.argv[1], dtype=str).to_parquet(sys.argv[2])"
        run_measured([sys.executable, "-c", convert, source, path])
        return path
    with gzip.open(path, "wt", 1, "utf-8") if path.suffix == ".gz" else path.open("w", encoding="utf-8") as file:
        first = next(rows)
        if ".csv" in path.suffixes:
            writer = csv.DictWriter(file, first, lineterminator="\n")
            writer.writeheader()
            writer.writerow(first)
            writer.writerows(rows)
        else:
            start, between, end = ("[", ",\n", "]") if path.suffix == ".json" else ("", "\n", "\n")
            file.write(start + json.dumps(first))
            file.writelines(between + json.dumps(row) for row in rows)
            file.write(end)
    return path


def check(path: Path, columns: dict[str, list], *, status: int = 0) -> Cost:
    """One recorded check in a new project. Its source is incremental, so any number of rows is sound."""
    with tempfile.TemporaryDirectory() as project:
        good = write(Path(project, "good.csv"), rows_of(columns, LEARNED_ROWS))
        run_measured([*DATAPRO, "learn", "shop", good, "--mode", "incremental"], cwd=project)
        return run_measured([*DATAPRO, "check", "shop", path], cwd=project, status=status)


def measure_start(folder: Path, columns: dict[str, list], repeats: int) -> bool:
    small = write(folder / "small.csv", rows_of(columns, SMALL_ROWS))
    good = write(folder / "good.csv", rows_of(columns, SMALL_ROWS + 1))
    run_measured([*DATAPRO, "learn", "shop", good], cwd=folder)
    pairs = [
        (
            run_measured([*DATAPRO, "check", "shop", small], cwd=folder).seconds,
            run_measured([sys.executable, "-c", "import pandas"]).seconds,
        )
        for _ in range(repeats)
    ]
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    print(f"Start: {ours:.2f} s on {SMALL_ROWS} rows, `import pandas` {theirs:.2f} s: {ours / theirs:.2f} times\n")
    return ours <= MOST_START * theirs


def measure_size(folder: Path, columns: dict[str, list], rows: int, suffix: str, *, broken: bool = False) -> Compared:
    """Prints one line of the table."""
    path = write(folder / f"run.{suffix}", rows_of(columns, rows, broken=broken))
    ours = check(path, columns, status=int(broken))
    theirs = run_measured(
        [sys.executable, "-c", f"import pandas, sys; path = sys.argv[1]; {PANDAS_READS[suffix]}", path]
    )
    print(
        f"| {suffix}{', fails' * broken} | {rows:,} | {ours.megabytes:.0f} | {theirs.megabytes:.0f} "
        f"| {ours.megabytes / theirs.megabytes:.2f} | {ours.seconds:.1f} | {theirs.seconds:.1f} |",
        flush=True,
    )
    return Compared(ours.seconds, ours.megabytes / theirs.megabytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("columns", type=Path, help="the corpus's columns/swde.json.gz")
    parser.add_argument("--site", default="auto-kbb")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--formats", nargs="*", default=list(PANDAS_READS)[1:], help="those to measure besides csv")
    parser.add_argument("--repeats", type=int, default=9, help="of the start")
    arguments = parser.parse_args()
    columns = json.loads(gzip.decompress(arguments.columns.read_bytes()))[arguments.site]
    with tempfile.TemporaryDirectory() as scratch:
        folder, rows = Path(scratch), arguments.rows
        quick = measure_start(folder, columns, arguments.repeats)
        print("| File | Rows | check, MB | pandas, MB | Ratio | check, CPU s | pandas, CPU s |\n" + "|---" * 7 + "|")
        tenth, whole = (measure_size(folder, columns, count, "csv") for count in (rows // 10, rows))
        costs = [tenth, whole, measure_size(folder, columns, rows, "csv", broken=True)]
        costs += [measure_size(folder, columns, rows, suffix) for suffix in arguments.formats]
    print(f"\nGrowth: ten times the rows take {whole.seconds / tenth.seconds:.1f} times the time")
    lean = all(cost.memory_ratio <= MOST_MEMORY for cost in costs)
    sys.exit(0 if quick and lean and whole.seconds <= MOST_GROWTH * tenth.seconds else 1)


if __name__ == "__main__":
    main()
