"""The cost of running and repairing wrappers, as ratios measured in one run.

    python -m benchmarks.repair_speed CORPUS [--only extract,rows]

`extract` sets `wrapper.extract` beside parsel with the same selectors on real pages. `rows` sets a page beside one with
ten times its rows, and needs Linux with glibc.
"""

import argparse
import ctypes
import gc
import json
import resource
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from parsel import Selector

import datapro
from benchmarks.repair_corpus import real_problems
from datapro_cli.demo.shop import Tea, first_design, second_design

REPEATS = 7
SIZES = (1000, 10_000)
_PLAIN = {"css", "attr", "many"}


def cpu_seconds(work, repeats=REPEATS):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def plain_wrappers(corpus):
    """Each same-template case's induced selectors, without the clean-up that parsel has no words for; and its page."""
    for problem in real_problems(corpus):
        if problem.kind != "none":
            continue
        with suppress(datapro.DataProError):
            rules = datapro.induce([(sample.page(), sample.records) for sample in problem.before]).to_dict()
            fields = {
                name: {key: rule[key] for key in _PLAIN & rule.keys()}
                for name, rule in rules["fields"].items()
                if "css" in rule and rule.keys().isdisjoint({"where", "column", "label", "json"})
            }
            if fields and set(rules.get("rows", {"css": ""})) == {"css"}:
                yield rules.get("rows"), fields, problem.after[0].page().text


def with_parsel(text, rows, fields):
    def cell(row, rule):
        if "attr" in rule:
            values = row.css(f"{rule['css']}::attr({rule['attr']})").getall()
        else:
            values = row.css(rule["css"]).xpath("normalize-space()").getall()
        return values if rule.get("many") else next(iter(values), None)

    page = Selector(text)
    found = page.css(rows["css"]) if rows else [page]
    return [{name: cell(row, rule) for name, rule in fields.items()} for row in found]


def extract(corpus):
    for layout, cases in _by_layout(list(plain_wrappers(corpus))).items():
        wrappers = [(datapro.Wrapper({"rows": rows, "fields": fields}), text) for rows, fields, text in cases]
        ours = cpu_seconds(lambda pairs=wrappers: [wrapper.extract(datapro.Page(text)) for wrapper, text in pairs])
        theirs = cpu_seconds(lambda cases=cases: [with_parsel(text, rows, fields) for rows, fields, text in cases])
        print(f"extract, {len(cases)} {layout} pages: {ours:.3f} s, parsel {theirs:.3f} s, ratio {ours / theirs:.2f}")


def _by_layout(cases):
    return {"list": [case for case in cases if case[0]], "detail": [case for case in cases if not case[0]]}


def one_size(task, rows):
    """The CPU seconds of a task on a page of so many rows, and the megabytes by which it raises the peak."""

    def prepared(count):
        old, new = ([Tea.numbered(n) for n in range(first, first + count)] for first in (0, count))
        records, before, after = [tea.record for tea in old[:50]], first_design(old), second_design(new)
        profile = datapro.learn(records)
        wrapper = datapro.induce([(datapro.Page(first_design(old[:50])), records)])
        return {
            "extract": lambda: wrapper.extract(datapro.Page(before)),
            "induce": lambda: datapro.induce([(datapro.Page(before), records)]),
            "repair": lambda: datapro.repair(profile, [datapro.Page(after)], wrapper=wrapper),
        }[task]

    prepared(10)()  # imports and caches
    work = prepared(rows)
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or the small page would live in memory that was freed above
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    start = resource.getrusage(resource.RUSAGE_SELF).ru_utime, _megabytes("VmRSS")
    work()
    first = resource.getrusage(resource.RUSAGE_SELF).ru_utime - start[0], _megabytes("VmHWM") - start[1]
    return (cpu_seconds(work) if first[0] < 1 else min(first[0], cpu_seconds(work, 1))), first[1]


def _megabytes(name):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(name)) / 1024


def rows(_corpus):
    for task in ("extract", "induce", "repair"):
        code = "from benchmarks.repair_speed import *; print(json.dumps(one_size({!r}, {})))"
        small, large = (
            json.loads(subprocess.check_output([sys.executable, "-c", code.format(task, n)])) for n in SIZES
        )
        print(
            f"{task}, {SIZES[0]} and {SIZES[1]} rows: "
            f"{small[0]:.3f} and {large[0]:.3f} s ({large[0] / small[0]:.1f}x), "
            f"{small[1]:.1f} and {large[1]:.1f} MB ({large[1] / small[1]:.1f}x)"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", default="extract,rows")
    args = parser.parse_args()
    for name in args.only.split(","):
        {"extract": extract, "rows": rows}[name](args.corpus)


if __name__ == "__main__":
    main()
