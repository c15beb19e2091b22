"""Recall and false alarms on the corpus's batches, for the development and the held-out sites apart.

python -m benchmarks.verify_accuracy CORPUS [--method paper] [--sensitivity low] [--prototype-alone] [--misses]
"""

import argparse
import gzip
import json
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import datapro
from benchmarks.sites import held_out
from datapro.verification.checks.prototype import prototype_misses
from datapro.verification.codes import CODES


def cases(corpus):
    for path in sorted(corpus.glob("batches/*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            for case in map(json.loads, lines):
                site = case.get("site_key") or "-".join(case["id"].split("-")[:2])
                yield path.name.split(".")[0], "held out" if held_out(site) else "development", case


def is_right(case, verdict):
    """A fault must be blamed on a field that changed. A sound batch may fail only in fields labelled unsure."""
    failed = set(verdict.failed_fields or ["(batch)"]) if verdict.status == "fail" else set()
    failed -= set(case.get("unsure", []))
    return bool(failed & set(case["changed"])) if case["changed"] else not failed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--method", default="default")
    parser.add_argument("--sensitivity", default="normal")
    parser.add_argument("--only", default="", help="a regular expression for 'SOURCE PART CASE-ID'")
    parser.add_argument("--misses", action="store_true", help="print the misses on the development sites")
    parser.add_argument("--prototype-alone", action="store_true", help="run no check but that of the prototype")
    args = parser.parse_args()
    for name, code in CODES.items() if args.prototype_alone else ():
        kept = code.column_check if code.column_check is prototype_misses else None
        CODES[name] = replace(code, column_check=kept, table_check=None)
    outcomes = defaultdict(list)
    for source, part, case in cases(args.corpus):
        if not re.search(args.only, f"{source} {part} {case['id']}"):
            continue
        profile = datapro.learn(case["reference"])
        verdict = profile.verify(case["batch"], method=args.method, sensitivity=args.sensitivity)
        right = is_right(case, verdict)
        for sites in (part, "all"):
            measure = "recall" if case["changed"] else "false alarms"
            outcomes[source, measure, sites].append(right == bool(case["changed"]))
        if args.misses and not right and part == "development":
            print(f"{case['id']}, changed {case['changed']}: {verdict}")
    for (source, measure, sites), hits in sorted(outcomes.items()):
        print(f"{source:7} {measure:13} {sites:11} {sum(hits) / len(hits):.3f}  {sum(hits)} of {len(hits)}")


if __name__ == "__main__":
    main()
