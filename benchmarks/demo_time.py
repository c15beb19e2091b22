"""`datapro demo` beside a script that imports GX and runs one empty Prefect flow: `python -m benchmarks.demo_time`."""

import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.processes import measure
from tests.projects import DATAPRO

PEER = [sys.executable, "-c", "import great_expectations, prefect\nprefect.flow(name='empty')(lambda: None)()"]
PATIENT = {"PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "300"}
REPEATS = 3


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        measure(PEER, folder, **PATIENT)  # so that the peer's database exists; the demo makes its own each time
        pairs = [
            (measure([*DATAPRO, "demo", "--folder", f"demo{number}"], folder), measure(PEER, folder, **PATIENT))
            for number in range(REPEATS)
        ]
    for kind in ("wall", "cpu"):
        ours, theirs = (statistics.median(getattr(cost, kind) for cost in side) for side in zip(*pairs, strict=True))
        print(f"{kind}: demo {ours:.1f} s, peer {theirs:.1f} s: {ours / theirs:.2f} times")


if __name__ == "__main__":
    main()
