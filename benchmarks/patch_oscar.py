"""A Scrapy project on a django-oscar shop, patched after a redesign of each level, and of all at once.

    python -m benchmarks.patch_oscar PYTHON [--only REGEX] [--misses] [--keep DIR]

PYTHON has django-oscar: see `benchmarks.oscar.shop`. The spider runs as a source's command, and with the extension.
"""

import argparse
import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.oscar.catalogue import books
from benchmarks.oscar.shop import DESIGNS, Shop, open_shop
from benchmarks.patches.running import python

PROJECT = Path(__file__).parent / "oscar" / "project"
_CRAWL = ["-m", "scrapy", "crawl", "books", "-O", "books.jsonl"]
_EXTENSION = ["-s", 'EXTENSIONS={"datapro.ScrapyExtension": 500}']
# The selectors that each design breaks.
_BROKEN = {"cards": 1, "paging": 1, "details": 5, "reviews": 4}


def truth(day: int) -> dict[int, dict]:
    return {
        book.number: {
            "title": book.title,
            "upc": book.upc,
            "price": float(book.price),
            "availability": f"In stock ({book.stock} available)" if book.stock else "Unavailable",
            "description": book.description,
            "reviews": [{"title": one.title, "body": one.body, "author": one.author} for one in book.reviews] or None,
        }
        for book in books(day)
    }


def wrong_values(folder: Path, day: int) -> Counter[str]:
    """By field. Each value of a book that is missing counts."""
    rows = [json.loads(line) for line in (folder / "books.jsonl").read_text().splitlines()]
    found = {int(number[1]): row for row in rows if (number := re.search(r"_(\d+)/$", row["url"]))}
    wanted = truth(day)
    wrong = [name for n, book in wanted.items() for name in book if n not in found or found[n].get(name) != book[name]]
    return Counter(wrong) + Counter({"further rows": len(rows) - len(found.keys() & wanted.keys())})


def run(folder: Path, way: str, notes: list[str], *, learn: bool = False) -> bool:
    """One crawl. True if it was learned, or passed."""
    if way == "command":
        done = python(["-m", "datapro_cli", "learn" if learn else "check", "books"], folder)
        notes.append(done.out + done.err)
        return done.status == 0
    log = python([*_CRAWL, *_EXTENSION], folder).err
    notes.extend(re.findall(r"\[datapro\.scrapy\].*?(?=\n\d{4}-)", log, re.DOTALL))
    return bool(re.search("'datapro/status': '(learned|pass)'", log))


def start_project(folder: Path, way: str, shop: Shop) -> None:
    shutil.copytree(PROJECT, folder, ignore=shutil.ignore_patterns("__pycache__"))
    spider = folder / "bookshop" / "spiders" / "books.py"
    spider.write_text(spider.read_text().replace("http://shop.example", shop.url))
    if way == "command":
        source = {"command": shlex.join([sys.executable, *_CRAWL]), "file": "books.jsonl", "code": "bookshop"}
        (folder / "datapro.yaml").write_text(json.dumps({"sources": {"books": source}}))
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    if not run(folder, way, notes := [], learn=True) or wrong_values(folder, 0):
        sys.exit(f"The first crawl is not a good one: {wrong_values(folder, 0)}\n{notes}")


def mend(folder: Path, way: str, notes: list[str]) -> tuple[bool, int, bool]:
    """Whether the run was stopped, the number of lines that the patch changes, and whether the next run passes."""
    stopped = not run(folder, way, notes)
    patch = python(["-m", "datapro_cli", "export", "patch", "books"], folder)
    applied = subprocess.run(["git", "apply"], cwd=folder, input=patch.out, text=True, capture_output=True)
    notes += [patch.err, patch.out, applied.stderr]
    return stopped, len(re.findall("^-(?!--)", patch.out, re.MULTILINE)), run(folder, way, notes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("python", type=Path)
    parser.add_argument("--only", default="", help='a regular expression for cases, such as "all, command"')
    parser.add_argument("--misses", action="store_true", help="print all about each case that ends wrong")
    parser.add_argument("--keep", type=Path, help="copy each case's project into this folder")
    args = parser.parse_args()
    redesigns = {design: [design] for design in DESIGNS} | {"all": DESIGNS}
    ways = ("command", "extension")
    cases = [(name, way) for name in redesigns for way in ways if re.search(args.only, f"{name}, {way}")]
    print("| Redesign | Run by | Stopped | Selectors broken | Lines changed | Wrong values | Next run |")
    print("|---" * 7 + "|")
    with open_shop(args.python) as shop, tempfile.TemporaryDirectory() as scratch:
        shop.show(0)
        folder = Path(scratch, "project")  # each case has the same path, as one project would
        for way in dict.fromkeys(way for _, way in cases):
            start_project(folder, way, shop)
            folder.rename(Path(scratch, way))
        for name, way in cases:
            shop.show(1, *redesigns[name])
            shutil.copytree(Path(scratch, way), folder)
            stopped, changed, passed = mend(folder, way, notes := [])
            wrong, broken = wrong_values(folder, 1), sum(map(_BROKEN.get, redesigns[name]))
            cells = [
                name,
                way,
                "yes" if stopped else "no",
                broken,
                changed,
                wrong.total(),
                "passes" if passed else "fails",
            ]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
            if args.misses and wrong:
                print(*notes, dict(wrong), sep="\n", flush=True)
            if args.keep:
                shutil.copytree(folder, args.keep / f"{name}-{way}")
            shutil.rmtree(folder)


if __name__ == "__main__":
    main()
