"""What `datapro run` costs on a large file, with publishing on, beside `datapro check` on the same file.

Run it as `python -m benchmarks.run_cost CORPUS/columns/swde.json.gz`. It exits with 1 if a target is missed.
"""

import argparse
import gzip
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.check_cost import DATAPRO, LEARNED_ROWS, SMALL_ROWS, Cost, rows_of, run_measured, write

TARGETS = {
    "csv": {"file": "out/{run}.csv"},
    "jsonl": {"file": "out/{run}.jsonl"},
    "parquet": {"file": "out/{run}.parquet"},
    "sqlite": {"sql": "sqlite:///out.db"},
}
MOST_CPU, MOST_MEMORY = 3, 1.5


def cost(command: str, project: Path, file: Path, publish: dict | None = None) -> Cost:
    source = {"file": str(file), "mode": "incremental", "publish": publish}
    (project / "datapro.yaml").write_text(json.dumps({"sources": {"shop": source}}))
    return run_measured([*DATAPRO, command, "shop"], cwd=project)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("columns", type=Path, help="the corpus's columns/swde.json.gz")
    parser.add_argument("--site", default="auto-kbb")
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--targets", nargs="*", default=list(TARGETS), choices=list(TARGETS))
    parser.add_argument("--postgres", metavar="URL", help="also publish to a new table in this database")
    arguments = parser.parse_args()
    columns = json.loads(gzip.decompress(arguments.columns.read_bytes()))[arguments.site]
    targets = {name: TARGETS[name] for name in arguments.targets}
    targets |= {"postgresql": {"sql": arguments.postgres}} if arguments.postgres else {}
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch)
        sizes = (LEARNED_ROWS, SMALL_ROWS, arguments.rows)
        good, small, large = (write(project / f"{count}.csv", rows_of(columns, count)) for count in sizes)
        cost("learn", project, good)
        cost("run", project, small)  # the first one also sets Prefect's database up
        start, check = cost("run", project, small), cost("check", project, large)
        print(f"check: {check.seconds:.1f} s, {check.megabytes:.0f} MB")
        print(f"run's fixed start: {start.seconds:.1f} s, {start.megabytes:.0f} MB\n")
        print("| Published to | CPU s | MB | CPU past the start ÷ check | Memory past the start ÷ check |")
        print("|---" * 5 + "|")
        ratios = []
        for name, publish in targets.items():
            (project / "out" / ".shop.receipts").unlink(missing_ok=True)  # or the same rows would not go out again
            run = cost("run", project, large, publish)
            cpu, memory = ((ran - fixed) / checked for ran, fixed, checked in zip(run, start, check, strict=True))
            print(f"| {name} | {run.seconds:.1f} | {run.megabytes:.0f} | {cpu:.2f} | {memory:.2f} |", flush=True)
            ratios.append((cpu, memory))
    sys.exit(0 if all(cpu <= MOST_CPU and memory <= MOST_MEMORY for cpu, memory in ratios) else 1)


if __name__ == "__main__":
    main()
