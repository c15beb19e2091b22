"""Real pages through `datapro run`, before and after a redesign: `python -m benchmarks.main_job CORPUS [--every 8]`.

Each case is a managed source under the policy `apply`, on a loopback server of its own. Its wrapper and baseline come
from `induce` on the old pages. Each shop is learned from half its pages, runs on the other half, and then takes on the
other shop's pages as its new design.
"""

import argparse
import html
import json
import re
import subprocess
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations
from pathlib import Path
from urllib.parse import unquote, urlsplit

from benchmarks.repair_corpus import RIGHT, Sample, f1_of, real_problems
from benchmarks.sites import held_out
from datapro import DataProError
from datapro.jobs.batches import frame
from datapro.jobs.induce import induce_from_examples
from datapro.sources.project import Project
from tests.loopback import Site, serve_site
from tests.processes import isolated
from tests.projects import DATAPRO, configure

SHOP_EXAMPLES = 5


@dataclass
class Case:
    name: str
    site: str
    layout: str
    learned: list[Sample]
    old: list[Sample]
    new: list[Sample]
    server: Site | None = None

    def show(self, samples: list[Sample]) -> list[Sample]:
        """Serve these pages. Gives them with their URLs, and those in their records, moved to loopback."""
        self.server.pages, moved = {}, []
        for number, sample in enumerate(samples):
            parts = urlsplit(sample.url)
            path = f"{parts.path or '/'}?page={number}"
            self.server.pages[path] = sample.page().text
            move = partial(moved_link, html.unescape(sample.page().text), self.server.url)
            links = rf'"{parts.scheme}://{re.escape(parts.netloc)}([^"]*)"'
            records, also = json.loads(re.sub(links, move, json.dumps([sample.records, sample.also])))
            moved.append(replace(sample, url=self.server.url + path, records=records, also=also))
        return moved


def moved_link(page: str, origin: str, link: re.Match) -> str:
    """A record's link, in JSON, as it is on loopback. One that the page writes in full, or gives a base, stays."""
    is_fixed = unquote(json.loads(link[0])) in unquote(page) or re.search(r"""<base href=["']http""", page)
    return link[0] if is_fixed else f'"{origin}{link[1]}"'


def read_cases(corpus: Path, every: int, *, with_shops: bool) -> list[Case]:
    shops = {
        path.parent.name: [
            Sample(path.with_name(entry["file"]), "https://shop.example/", entry["records"])
            for entry in json.loads(path.read_text(encoding="utf-8"))
        ]
        for path in sorted(corpus.glob("shops/*/pages.json"))
    }
    cases = []
    for one, other in permutations(shops, 2) if with_shops else ():
        half = len(shops[one]) // 2
        cases.append(Case(one, one, "shop", shops[one][:half], shops[one][half:], shops[other][:half]))
    redesigns = [problem for problem in real_problems(corpus) if problem.kind == "redesign"][::every]
    return cases + [Case(one.name, one.site, one.layout, one.before, one.before, one.after) for one in redesigns]


def show_all(folder: Path, cases: dict[str, Case], stage: str) -> dict[str, list[Sample]]:
    shown = {name: case.show(getattr(case, stage)) for name, case in cases.items()}
    shared = {"repair": {"policy": "apply"}}
    sources = {
        name: shared | {"pages": [sample.url for sample in samples], "publish": {"file": f"{stage}/{name}.json"}}
        for name, samples in shown.items()
    }
    configure(folder, sources)
    return shown


def run(folder: Path) -> dict[str, dict]:
    done = subprocess.run([*DATAPRO, "run", "--json"], cwd=folder, env=isolated(folder), stdout=subprocess.PIPE)
    return {report["source"]: report for report in json.loads(done.stdout)["sources"]}


def published(path: Path, samples: list[Sample]) -> tuple[int, int] | None:
    """How many of the published fields are right, and how many there are."""
    if not path.exists():
        return None
    rows = json.loads(path.read_text(encoding="utf-8"))
    fields = [name for name in rows[0] if name != "_url"] if rows else []
    pages = [[row for row in rows if row["_url"] == sample.url] for sample in samples]
    scores = [f1_of(name, [[row[name] for row in page] for page in pages], samples) for name in fields]
    return sum(score >= RIGHT for score in scores), len(fields)


def induce_all(folder: Path, cases: dict[str, Case]) -> dict[str, Case]:
    """The cases that have a wrapper."""
    shown, project, induced = show_all(folder, cases, "learned"), Project(folder), {}
    for name, case in cases.items():
        examples = [row | {"_url": sample.url} for sample in shown[name][:SHOP_EXAMPLES] for row in sample.records]
        try:
            induce_from_examples(project, name, frame(examples))
            induced[name] = case
        except DataProError as error:
            print(f"{case.name} has no wrapper: {error}")
    return induced


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take only every so-manyth redesign")
    parser.add_argument("--no-shops", action="store_true", help="take only the redesigns")
    arguments = parser.parse_args()
    listed = read_cases(arguments.corpus, arguments.every, with_shops=not arguments.no_shops)
    cases = {f"case{number}": case for number, case in enumerate(listed)}
    servers = {name: serve_site(poll_seconds=2) for name in cases}
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as cleanup:
        for name, server in servers.items():
            cases[name].server = server.__enter__()
        stoppers = cleanup.enter_context(ThreadPoolExecutor(len(servers)))  # each waits out its poll
        cleanup.callback(stoppers.map, lambda server: server.__exit__(None, None, None), servers.values())
        folder = Path(scratch)
        cases = induce_all(folder, cases)
        show_all(folder, cases, "old")
        before = run(folder)
        shown, after = show_all(folder, cases, "new"), run(folder)
        rightness = {name: published(folder / "new" / f"{name}.json", shown[name]) for name in cases}

    totals = Counter()
    print("| Case | Layout | Old design | New design | Repair | Published fields that are right |\n" + "|---" * 6 + "|")
    for name, case in cases.items():
        repair, right = (after[name]["maintenance"] or {}).get("state"), rightness[name]
        outcome = [before[name]["status"], after[name]["status"], repair or "-"]
        print(
            f"| {case.name} | {case.layout} | {' | '.join(outcome)} | {'{} of {}'.format(*right) if right else '-'} |"
        )
        quality = "nothing" if right is None else "right data" if right[0] == right[1] else "a wrong field"
        totals["held out" if held_out(case.site) else "development", *outcome, quality] += 1
    print("\n| Sites | Old design | New design | Repair | Published | Cases |\n" + "|---" * 6 + "|")
    for outcome, count in sorted(totals.items()):
        print(f"| {' | '.join(outcome)} | {count} |")


if __name__ == "__main__":
    main()
