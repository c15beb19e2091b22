"""Take each scraper through a redesign: learn, a failed run, `export patch`, `git apply`, and a run again.

    python -m benchmarks.patches CORPUS/listings [--only REGEX] [--misses] [--keep DIR] [--held-out]

A comment `#: price` in a scraper says what the selector on that line feeds. DataPro gets the scraper without them.
A development scraper also goes through each other development redesign of its catalogue and old design.
The scrapers in held_out/ are run only with --held-out, and their misses are never printed.
"""

import argparse
import difflib
import json
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.patches.days import Day, case_of, cases, on_loopback, show, two_days, visited
from benchmarks.patches.judging import Judge, Row
from benchmarks.patches.running import Done, arguments_for, forgiving, python
from benchmarks.sites import held_out
from tests.loopback import Site, serve_site

_MARK = re.compile(r"  #: (.*)$", re.MULTILINE)
_SCRAPER_SECONDS = 30
FIGURES = {
    "broken selectors patched right": ("mended", "broken"),
    "changes in a patch that are right": ("right changes", "changes"),
    "scrapers wholly right": ("wholly right", "scrapers"),
    "changes that were not needed": ("needless", "changes"),
    "redesigns that stopped the run": ("stopped", "scrapers"),
    "wholly right, and the next run passes": ("right and passed", "wholly right"),
    "not wholly right, and the next run passes": ("wrong and passed", "not wholly right"),
}


class Trial:
    """One scraper and its site. `notes` has what went wrong."""

    def __init__(self, path: Path, name: str, corpus: Path, site: Site, folder: Path) -> None:
        marked = on_loopback(path.read_text(encoding="utf-8"), site)
        self.code = _MARK.sub("", marked)
        self.marks = {n: tuple(m[1].split()) for n, line in enumerate(marked.splitlines()) if (m := _MARK.search(line))}
        self.arguments = arguments_for(self.code)
        self.name, self.site, self.folder = name, site, folder
        self.old, self.new = two_days(corpus, name, site)
        self.gone = case_of(corpus, name)["gone"]
        self.notes: list[str] = []

    def check_scraper(self) -> None:
        """It must be right on the old design."""
        self._show(self.old)
        self.usual, seen, done = self._scrape(self.code)
        self.fields = list(dict.fromkeys(name for row in self.usual for name in row))
        if faults := Judge(self.fields, [], self.usual).faults(self.usual, self.old, seen) or done.status:
            sys.exit(f"{self.name} is wrong on the old design: {faults}\n{done.err}")

    def run(self) -> Counter[str]:
        titles = [row["title"] for row in self.usual]
        source = {"command": shlex.join([sys.executable, *self.arguments]), "code": "scraper.py", "timeout": "2m"}
        source["key"] = "title" if len(set(titles)) == len(titles) else "url"  # a change of platform moves the URLs
        (self.folder / "datapro.yaml").write_text(json.dumps({"sources": {"shop": source}}))
        (self.folder / "scraper.py").write_text(self.code, encoding="utf-8")
        subprocess.run(["git", "init", "-q"], cwd=self.folder, check=True)
        self._datapro("learn", "shop")
        self._show(self.new)
        stopped = self._datapro("check", "shop").status != 0
        if patch := self._datapro("export", "patch", "shop").out:
            applied = subprocess.run(["git", "apply"], cwd=self.folder, input=patch, text=True, capture_output=True)
            self.notes.append(applied.stderr)
        patched = (self.folder / "scraper.py").read_text(encoding="utf-8")
        passed = self._datapro("check", "shop").status == 0
        faults = self._faults(patched)
        self.notes.append(f"Faults of the patched scraper: {', '.join(faults) or 'none'}")
        counts = Counter({"scrapers": 1, "stopped": stopped, "not wholly right" if faults else "wholly right": 1})
        counts["wrong and passed" if faults else "right and passed"] += passed
        return counts + self._judge_selectors(patched, is_right=not faults)

    def _judge_selectors(self, patched: str, *, is_right: bool) -> Counter[str]:
        """Lines with the same mark are one selector. One that was changed was broken if its old form is wrong."""
        old, counts = self.code.splitlines(), Counter[str]()
        edits = _edits(old, patched.splitlines())
        faults = {} if is_right else self._faults(forgiving(patched))
        marks = {at: next((self.marks[n] for n in at if n in self.marks), ()) for at in edits}

        def faults_without(mark: tuple[str, ...]) -> dict[str, str]:
            lines = list(old)
            for at in reversed([at for at in edits if marks[at] != mark]):
                lines[at.start : at.stop] = edits[at]
            return self._faults(forgiving("\n".join(lines)))

        for mark in dict.fromkeys([*self.marks.values(), *marks.values()]):
            changes = list(marks.values()).count(mark)
            if mark:
                right = self._is_right(mark, faults)
                broken = not right or (changes > 0 and not self._is_right(mark, faults_without(mark)))
                if set(mark) <= set(self.gone):  # no selector can mend it
                    broken = False
                counts.update({"broken": broken, "mended": broken and right})
            else:  # a line that holds no selector of its own
                broken = bool(faults_without(mark).keys() - faults.keys())
                right = broken or is_right
            counts.update({"changes": changes, "right changes": changes * right})
            counts["needless"] += changes * (right and not broken)
            if not right:
                why = "; ".join(faults[name] for name in mark if name in faults)
                self.notes.append(f"{'WRONG CHANGE' if changes else 'not mended'}: {' '.join(mark)}: {why}")
        return counts

    def _is_right(self, mark: tuple[str, ...], faults: dict[str, str]) -> bool:
        """A selector of a box that holds several fields is not blamed for those with a selector of their own."""
        alone = [name for name in mark if len(mark) == 1 or (name,) not in self.marks.values()]
        return not any(name in faults for name in alone) and not all(name in faults for name in mark)

    def _faults(self, code: str) -> dict[str, str]:
        rows, seen, done = self._scrape(code)
        faults = Judge(self.fields, self.gone, self.usual).faults(rows, self.new, seen)
        return faults | ({"exit status": str(done.status)} if done.status else {})

    def _show(self, day: Day) -> None:
        self.day = day
        show(self.site, day, also_at=self.old, follows_next=("next",) in self.marks.values())

    def _scrape(self, code: str) -> tuple[list[Row], Day, Done]:
        self.site.requests.clear()
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "scraper.py").write_text(code, encoding="utf-8")
            done = python(self.arguments, Path(scratch), seconds=_SCRAPER_SECONDS)
        rows = [json.loads(line) for line in done.out.splitlines() if line.endswith("}")]
        return rows, visited(self.site, self.day), done

    def _datapro(self, *arguments: str) -> Done:
        done = python(["-m", "datapro_cli", *arguments], self.folder)
        said = done.err + done.out if "patch" in arguments or done.status else done.out.partition("\n")[0]
        self.notes.append(f"$ datapro {' '.join(arguments)}   # {done.status}\n{said.rstrip()}")
        return done


def _edits(old: list[str], new: list[str]) -> dict[range, list[str]]:
    """Each changed line, or each run of lines whose number changed, with what took its place."""
    edits = {}
    for kind, start, stop, first, last in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind == "replace" and stop - start == last - first:
            edits |= {range(start + n, start + n + 1): [line] for n, line in enumerate(new[first:last])}
        elif kind != "equal":
            edits[range(start, stop)] = new[first:last]
    return edits


def trials(group: str, corpus: Path) -> Iterator[tuple[Path, str]]:
    """Each scraper, with the name of each redesign that it goes through."""
    for path in sorted(Path(__file__).with_name(group).glob("*.py")):
        assert held_out(path.stem) == (group == "held_out"), f"{path.name} belongs in the other folder"
        yield path, path.stem
        others = (name for name in cases(corpus) if name.startswith(path.stem.partition("-to-")[0] + "-to-"))
        for name in others if group == "development" else ():
            if name != path.stem and not held_out(name) and not name.endswith("-same"):
                yield path, name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", default="", help="a regular expression that a scraper's name must match")
    parser.add_argument("--misses", action="store_true", help="print all about each scraper that has a miss")
    parser.add_argument("--keep", type=Path, help="copy each development scraper's project into this folder")
    parser.add_argument("--held-out", action="store_true", help="also run the third that is kept aside")
    parser.add_argument("--old-only", action="store_true", help="only check the scrapers on the old designs")
    args = parser.parse_args()
    totals = {group: Counter[str]() for group in ("development", "held_out")[: 1 + args.held_out]}
    for group, total in totals.items():
        for path, name in trials(group, args.corpus.resolve()):
            if not re.search(args.only, name):
                continue
            with serve_site() as site, tempfile.TemporaryDirectory() as folder:
                trial = Trial(path, name, args.corpus.resolve(), site, Path(folder))
                trial.check_scraper()
                total.update(counts := Counter[str]() if args.old_only else trial.run())
                if group == "development" and args.keep:
                    shutil.copytree(folder, args.keep / name)
            if group == "development":
                shares = [f"{counts[part]}/{counts[whole]} {part}" for part, whole in list(FIGURES.values())[:3]]
                print(f"{name} ({len(trial.usual)} rows): {', '.join(shares)}", flush=True)
                if args.misses and not counts["right and passed"]:
                    print("".join(f"    {line}\n" for note in trial.notes for line in note.splitlines()), flush=True)
    print(f"\n{'':44}" + "".join(f"{group:>20}" for group in totals))
    for figure, (part, whole) in FIGURES.items():
        cells = [f"{n[part]} of {n[whole]}, {n[part] / max(n[whole], 1):.1%}" for n in totals.values()]
        print(f"{figure:44}" + "".join(f"{cell:>20}" for cell in cells))


if __name__ == "__main__":
    main()
