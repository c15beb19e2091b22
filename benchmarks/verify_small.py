"""Sources of a few rows: the right records before and after each redesign, as they are and with one field broken.

python -m benchmarks.verify_small CORPUS [--misses]
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

import datapro
from benchmarks.sites import held_out

FEW_ROWS = 10


def broken_runs(rows, fields):
    """Each field blanked, and each field given the values of the next one."""
    for field, other in zip(fields, [*fields[1:], fields[0]], strict=True):
        yield "a field blank", [row | {field: None} for row in rows]
        if field != other:
            swapped = [row | {field: row.get(other), other: row.get(field)} for row in rows]
            yield "two fields swapped", swapped


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--misses", action="store_true", help="print the misses on the development sites")
    args = parser.parse_args()
    outcomes = defaultdict(Counter)
    for path in sorted(args.corpus.glob("redesigns/*/case.json")):
        case = json.loads(path.read_text(encoding="utf-8"))
        before, after = ([row for page in case[side] for row in page["records"]] for side in ("before", "after"))
        if not before or not after or min(len(before), len(after)) >= FEW_ROWS:
            continue
        part = "held out" if held_out(case.get("site_key") or case["site"]) else "development"
        profile = datapro.learn(before)
        fields = [name for name in profile.fields if all(row.get(name) for row in before + after)]
        sound = "after a redesign" if case["change"] == "redesign" else "same template"
        for kind, rows in [(sound, after), *(broken_runs(after, fields) if fields else ())]:
            verdict = profile.verify(rows)
            outcomes[kind, part][verdict.status] += 1
            if args.misses and part == "development" and verdict.ok != (kind == sound):
                print(f"{case['id']}, {kind}: {verdict}")
    for (kind, part), statuses in sorted(outcomes.items()):
        counts = ", ".join(f"{statuses[status]} {status}" for status in ("pass", "inconclusive", "fail"))
        print(f"{kind:19} {part:12} {counts}")


if __name__ == "__main__":
    main()
