"""The cost of running and repairing wrappers, as ratios measured in one run.

    python -m benchmarks.repair_speed CORPUS [--only extract,rows,pages]
    python -m benchmarks.repair_speed CORPUS --only peer --script SCORE_PY --peer PEERS_PY:FUNCTION

`extract` sets `wrapper.extract` beside parsel with the same selectors on real pages. `rows` sets a page beside one with
ten times its rows, and needs Linux with glibc. `pages` sets a repair beside one on ten times the pages. `peer` takes
each redesign through `repair` and then through another tool, both as the corpus's scoring script calls them.
"""

import argparse
import ctypes
import gc
import json
import resource
import runpy
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from parsel import Selector

import datapro
from benchmarks.repair_corpus import real_problems
from datapro_cli.demo.shop import Tea, first_design, second_design

REPEATS = 7
SIZES = (1000, 10_000)
PAGES = (100, 1000)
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


def pages(_corpus):
    """Pages of one item and of twelve. All the items are known, and a tenth have another price."""

    def seconds(count, each):
        teas = [Tea.numbered(n) for n in range(count * each)]
        today = [Tea.numbered(n, price_level=1.3) if n % 10 == 3 else tea for n, tea in enumerate(teas)]
        texts = [second_design(today[first : first + each]) for first in range(0, len(teas), each)]
        profile = datapro.learn([tea.record for tea in teas], key="code")
        return cpu_seconds(lambda: datapro.repair(profile, map(datapro.Page, texts)), 3)

    for each in (1, 12):
        small, large = (seconds(count, each) for count in PAGES)
        print(
            f"repair, {PAGES[0]} and {PAGES[1]} pages of {each}: {small:.2f} and {large:.2f} s ({large / small:.1f}x)"
        )


def beside_peer(corpus, script, peer):
    score = runpy.run_path(script)
    options = argparse.Namespace(corpus=corpus, only="", known=False, no_old_pages=False, peer=None)
    other, totals = score["load_peer"](peer), [0.0, 0.0]
    for number, case in enumerate(score["site_cases"](options, "redesign")):
        for n, work in enumerate(
            (partial(score["run_repair"], case, options), partial(score["run_peer"], other, case))
        ):
            if not number:
                work()  # imports
            totals[n] += cpu_seconds(work, 1)
    print(f"repair: {totals[0]:.0f} s, peer {totals[1]:.0f} s, ratio {totals[0] / totals[1]:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", default="extract,rows,pages")
    parser.add_argument("--script")
    parser.add_argument("--peer")
    args = parser.parse_args()
    peer = partial(beside_peer, script=args.script, peer=args.peer)
    for name in args.only.split(","):
        {"extract": extract, "rows": rows, "pages": pages, "peer": peer}[name](args.corpus)


if __name__ == "__main__":
    main()
