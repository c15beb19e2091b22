"""Run a scoring script's `history` task on the development sites, or on those that are held out.

python -m benchmarks.verify_histories SCORE_PY CORPUS [--held-out] [--misses]
"""

import argparse
import re
import runpy
import sys
from pathlib import Path

from benchmarks.sites import held_out

# Its name would hold it out, but it is the corpus's only log, and its misses were studied.
STUDIED = ("muenster-parking",)


def is_aside(series: str) -> bool:
    return held_out(site_of(series)) and site_of(series) not in STUDIED


def site_of(series: str) -> str:
    """One site may have a series for each of several years or languages."""
    return re.sub(r"-(20\d\d|python|typescript)$", "", series)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("script")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--misses", action="store_true", help="print the misses, on the development sites only")
    arguments = parser.parse_args()
    series = (path.name.partition(".")[0] for path in arguments.corpus.glob("histories/*.json.xz"))
    chosen = "|".join(name for name in series if is_aside(name) == arguments.held_out)
    misses = ["--misses"] * (arguments.misses and not arguments.held_out)
    sys.argv = [arguments.script, "history", "--corpus", str(arguments.corpus), "--only", f"^({chosen})\\.", *misses]
    runpy.run_path(arguments.script, run_name="__main__")


if __name__ == "__main__":
    main()
