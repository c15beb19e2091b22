"""One `datapro run` over 20 and over 200 sources, beside bare GX checkpoints: `python -m benchmarks.fleet_cost`."""

import sys
import tempfile
from pathlib import Path

from benchmarks.processes import Cost, measure
from datapro.jobs.learn import learn_source
from tests.projects import DATAPRO, configure, teas, write_csv

ROWS = 1000
FEW, MANY = 20, 200
PEER = Path(__file__).with_name("bare_gx.py")


def costs(count: int) -> tuple[Cost, Cost]:
    """Ours and the peer's. Each source has learned from one export, and is then given one of other rows."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, names = Path(scratch), [f"shop{number}" for number in range(count)]
        project = configure(folder, {name: {"file": f"exports/{name}.csv", "key": "code"} for name in names})
        for number, name in enumerate(names):
            write_csv(folder / "exports" / f"{name}.csv", teas(10 * number, ROWS))
            learn_source(project, name)
            write_csv(folder / "exports" / f"{name}.csv", teas(10 * number + ROWS, ROWS))
        return measure([*DATAPRO, "run"], folder), measure([sys.executable, PEER, "exports"], folder)


def main() -> None:
    measured = {count: costs(count) for count in (FEW, MANY)}
    print("| Sources | DataPro, CPU s each | GX, CPU s each | Ratio | DataPro's peak, MB |\n" + "|---" * 5 + "|")
    for count, (ours, theirs) in measured.items():
        each = f"{ours.cpu / count:.2f} | {theirs.cpu / count:.2f} | {ours.cpu / theirs.cpu:.2f}"
        print(f"| {count} | {each} | {ours.megabytes:.0f} |")
    (few, peer_few), (many, peer_many) = measured.values()
    further = (many.cpu - few.cpu) / (MANY - FEW), (peer_many.cpu - peer_few.cpu) / (MANY - FEW)
    print(f"\nEach further source: {further[0]:.2f} s beside {further[1]:.2f} s, {further[0] / further[1]:.2f} times")
    print(f"Peak memory of {MANY} beside {FEW}: {many.megabytes / few.megabytes:.2f} times")


if __name__ == "__main__":
    main()
