"""How often a prototype matches good values that it has not seen, and how often the values of other fields.

python -m benchmarks.prototype_width CORPUS [--misses]
"""

import argparse
import gzip
import json
from collections import defaultdict
from pathlib import Path
from random import Random
from statistics import fmean

import datapro
from benchmarks.sites import held_out
from datapro.records import cell_values

LEARNED = (20, 300)
TRIED = 300


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--misses", action="store_true", help="print the worst fields of the development sites")
    args = parser.parse_args()
    sites = json.loads(gzip.decompress((args.corpus / "columns/swde.json.gz").read_bytes()))
    own, others = defaultdict(list), defaultdict(list)
    for site, columns in sites.items():
        part = "held out" if held_out(site) else "development"
        filled = {
            name: [cell for cell in cells if any(map(str.isalnum, "".join(cell_values(cell))))]
            for name, cells in columns.items()
        }
        filled = {name: Random(0).sample(cells, len(cells)) for name, cells in filled.items() if len(cells) > 2 * TRIED}
        for size in LEARNED:
            for name, cells in filled.items():
                prototype = datapro.learn([{name: cell} for cell in cells[:size]]).prototypes[name]
                matched = {other: fmean(map(prototype.matches, cells[-TRIED:])) for other, cells in filled.items()}
                share = matched.pop(name)
                for key in ((size, part, prototype.kind), (size, part, "all")):
                    own[key].append(share)
                    others[key] += matched.values()
                if args.misses and part == "development" and share < 0.9:
                    missed = [cell for cell in cells[-TRIED:] if not prototype.matches(cell)]
                    print(f"{site} {name}, from {size}: {share:.2f}\n{prototype}\nmissed: {missed[:3]}\n")
    print("learned from, sites, kind, fields, own values matched, other fields' values matched")
    for key in sorted(own):
        print(
            "{:4} {:12} {:11}".format(*key), f"{len(own[key]):4} {fmean(own[key]):.3f} {fmean(others[key] or [0]):.3f}"
        )


if __name__ == "__main__":
    main()
