"""Real pages through `datapro run`, before and after a redesign: `python -m benchmarks.main_job CORPUS [--every 8]`.

Each case is a managed source under the policy `apply`, on a loopback server of its own. Its wrapper and baseline come
from `induce` on the old pages. Each shop is learned from half its pages, runs on the other half, and then takes on the
other shop's pages as its new design. With `--known`, the last good run also held items of the new pages.
"""

import argparse
import html
import json
import random
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations, zip_longest
from pathlib import Path
from urllib.parse import unquote, urlsplit

from benchmarks.repair_corpus import RIGHT, Sample, f1_of, real_problems, values_of
from benchmarks.sites import held_out
from datapro import DataProError
from datapro.jobs.batches import Batch, frame
from datapro.jobs.induce import induce_from_examples
from datapro.jobs.learn import learn_source
from datapro.sources.project import Project
from datapro.store import repairs
from tests.loopback import Site, serve_site
from tests.processes import isolated
from tests.projects import DATAPRO, configure

SHOP_EXAMPLES = 5
KNOWN, REPRICED = 0.8, 0.1  # of the new pages' items were in the last good run, and of those had a higher price


@dataclass
class Case:
    name: str
    site: str
    layout: str
    learned: list[Sample]
    old: list[Sample]
    new: list[Sample]
    server: Site | None = None
    key: tuple[str, ...] = ()

    def moved(self, samples: list[Sample]) -> list[Sample]:
        """These pages with their URLs, and those in their records, on loopback."""
        moved = []
        for number, sample in enumerate(samples):
            parts = urlsplit(sample.url)
            move = partial(moved_link, html.unescape(sample.page().text), self.server.url)
            links = rf'"{parts.scheme}://{re.escape(parts.netloc)}([^"]*)"'
            records, also = json.loads(re.sub(links, move, json.dumps([sample.records, sample.also])))
            url = f"{self.server.url}{parts.path or '/'}?page={number}{'&new' * (samples is self.new)}"
            moved.append(replace(sample, url=url, records=records, also=also))
        return moved

    def show(self, samples: list[Sample]) -> list[Sample]:
        """Serve these pages and no others."""
        moved = self.moved(samples)
        self.server.pages = {one.url.removeprefix(self.server.url): one.page().text for one in moved}
        return moved

    def yesterday(self, known: str) -> list[dict]:
        """The rows of the last good run. Items that are `unlisted` are those of every other new page."""
        chance, new = random.Random(self.name), self.moved(self.new)
        rows = [record | {"_url": sample.url} for sample in self.moved(self.old) for record in sample.records]
        for sample in new if known == "listed" else new[1::2]:
            for record, gone in zip_longest(sample.records, sample.gone, fillvalue={}):
                if known == "unlisted" or chance.random() < KNOWN:
                    rows.append(row := record | gone | {"_url": sample.url})
                    if row.get("price") and chance.random() < REPRICED:
                        row["price"] = re.sub(r"\d+", raised, str(row["price"]), count=1)
        return list({json.dumps(row | {"_url": None}, sort_keys=True): row for row in rows}.values())


@dataclass(frozen=True)
class Published:
    right_fields: int
    fields: int
    values: int
    wrong_values: Counter  # by field
    missing_values: int


def raised(digits: re.Match) -> str:
    return str(round(int(digits[0]) * 1.2) + 1)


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


def show_all(folder: Path, cases: dict[str, Case], stage: str, *, every: int = 1) -> dict[str, list[Sample]]:
    """Serve one side's pages, and list every so-manyth under its source's `pages:`."""
    shown = {name: case.show(getattr(case, stage))[::every] for name, case in cases.items()}
    sources = {
        name: {
            "pages": [sample.url for sample in samples],
            "key": cases[name].key,
            "repair": {"policy": "apply"},
            "publish": {"file": f"{stage}/{name}.json"},
        }
        for name, samples in shown.items()
    }
    configure(folder, sources)
    return shown


def learn_yesterday(folder: Path, cases: dict[str, Case], known: str) -> None:
    """Make it the baseline, with the field of most distinct values as the key."""
    days = {name: case.yesterday(known) for name, case in cases.items()}
    for name, rows in days.items():
        single = [field for field in rows[0] if field != "_url" and not any(type(r.get(field)) is list for r in rows)]
        cases[name].key = (max(single, key=lambda field: len({row.get(field) for row in rows} - {None})),)
    show_all(folder, cases, "old")
    project = Project(folder)
    for name, rows in days.items():
        learn_source(project, name, [Batch(frame(rows))])


def run(folder: Path) -> dict[str, dict]:
    done = subprocess.run([*DATAPRO, "run", "--json"], cwd=folder, env=isolated(folder), stdout=subprocess.PIPE)
    return {report["source"]: report for report in json.loads(done.stdout)["sources"]}


def published(path: Path, samples: list[Sample]) -> Published | None:
    if not path.exists():
        return None
    rows = json.loads(path.read_text(encoding="utf-8"))
    fields = [name for name in rows[0] if name != "_url"] if rows else []
    pages = [[row for row in rows if row["_url"] == sample.url] for sample in samples]
    scores = [f1_of(name, [[row[name] for row in page] for page in pages], samples) for name in fields]
    wrong, values, wanted = Counter(), 0, 0
    for page, sample in zip(pages, samples, strict=True):
        also = {(name, value) for name, cell in sample.also for value in values_of(cell)}
        wanted += sum(cells_of(record, fields).total() for record in sample.records)
        for got, truth in beside_truth([cells_of(row, fields) for row in page], sample, fields):
            values += got.total()
            wrong.update(name for name, value in (got - truth).elements() if (name, value) not in also)
    right = sum(score >= RIGHT for score in scores)
    return Published(right, len(fields), values, wrong, max(0, wanted - (values - wrong.total())))


def cells_of(record: dict, fields: list[str]) -> Counter:
    return Counter((name, value) for name in fields for value in values_of(record.get(name)))


def beside_truth(rows: list[Counter], sample: Sample, fields: list[str]) -> Iterator[tuple[Counter, Counter]]:
    """Each row with the record that is most like it. A record serves once, so a row too many is wrong as a whole."""
    records = [cells_of(record, fields) for record in sample.records]
    for row in sorted(rows, key=lambda row: -max(((row & record).total() for record in records), default=0)):
        if records:
            yield row, records.pop(max(range(len(records)), key=lambda n: (row & records[n]).total()))
        elif not sample.partial:
            yield row, Counter()


def held_back_by(project: Project, case: Case, maintenance: dict | None) -> tuple[str, str]:
    """Why a repair was not applied: the first cause that holds, and the particulars."""
    if not maintenance or maintenance["state"] == "applied":
        return "-", ""
    if maintenance["repair"] is None:
        return "no attempt", maintenance["summary"]
    with project.store.reading() as db:
        fields = repairs.result(db, maintenance["repair"]).fields
    gone = {name for sample in case.new for values in sample.gone for name in values}
    open_fields = {name: field for name, field in fields.items() if field.status in ("unsure", "not found")}
    told = "; ".join(f"{name}: {field.reasons[0]}" for name, field in open_fields.items() if name not in gone)
    if gone & set(open_fields):
        return "a field is gone, and others are in doubt" if told else "a field is gone", told
    if open_fields:
        return f"a field is {min(field.status for field in open_fields.values())}", told
    return "the held run does not pass", maintenance["summary"].partition("does not pass. ")[2]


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
    parser.add_argument(
        "--known",
        choices=("listed", "unlisted"),
        help="listed: the last good run held four in five of the items. unlisted: it held those of every other new "
        "page, which the site still serves and the source no longer lists",
    )
    parser.add_argument("--only", default="", help="take only the cases whose name has this pattern")
    arguments = parser.parse_args()
    listed = read_cases(arguments.corpus, arguments.every, with_shops=not arguments.no_shops)
    cases = {f"case{number}": case for number, case in enumerate(listed) if re.search(arguments.only, case.name)}
    servers = {name: serve_site(poll_seconds=2) for name in cases}
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as cleanup:
        for name, server in servers.items():
            cases[name].server = server.__enter__()
        stoppers = cleanup.enter_context(ThreadPoolExecutor(len(servers)))  # each waits out its poll
        cleanup.callback(stoppers.map, lambda server: server.__exit__(None, None, None), servers.values())
        folder = Path(scratch)
        cases = induce_all(folder, cases)
        show_all(folder, cases, "old")
        if arguments.known:
            learn_yesterday(folder, cases, arguments.known)
        before = {} if arguments.known else run(folder)
        shown = show_all(folder, cases, "new", every=2 if arguments.known == "unlisted" else 1)
        after, project = run(folder), Project(folder)
        data = {name: published(folder / "new" / f"{name}.json", shown[name]) for name in cases}
        causes = {name: held_back_by(project, case, after[name]["maintenance"]) for name, case in cases.items()}

    lines, totals, values = [], Counter(), {}
    for name, case in cases.items():
        sites, one, (cause, told) = "held out" if held_out(case.site) else "development", data[name], causes[name]
        repair = (after[name]["maintenance"] or {}).get("state") or "-"
        outcome = [before.get(name, {}).get("status", "-"), after[name]["status"], repair, cause]
        if one:
            counts = {"all": one.values, "wrong": one.wrong_values.total(), "missing": one.missing_values}
            values.setdefault(sites, Counter()).update(counts, runs=1, spoiled=int(bool(one.wrong_values)))
            told = f"{one.right_fields} of {one.fields} fields right; wrong values: {dict(one.wrong_values) or 0}"
        lines.append([case.name, sites, case.layout, *outcome, "" if sites == "held out" else told])
        quality = "nothing" if one is None else "right fields" if one.right_fields == one.fields else "a wrong field"
        totals[sites, *outcome, quality] += 1
    steps = ["Old design", "New design", "Repair", "Held back because"]
    print_table(["Case", "Sites", "Layout", *steps, "Particulars"], lines)
    print_table(["Sites", *steps, "Published", "Cases"], [[*outcome, n] for outcome, n in sorted(totals.items())])
    print_table(
        ["Sites", "Runs published", "With a wrong value", "Values", "Wrong values", "Missing values"],
        [[sites, *map(n.get, ("runs", "spoiled", "all", "wrong", "missing"))] for sites, n in sorted(values.items())],
    )


def print_table(header: list[str], lines: list[list]) -> None:
    for cells in (header, ["---"] * len(header), *lines):
        print(f"| {' | '.join(map(str, cells))} |")
    print()


if __name__ == "__main__":
    main()
