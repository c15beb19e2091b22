"""How often exported code and selectors give what the wrapper gives, on wrappers induced from real pages.

python -m benchmarks.export_agreement CORPUS [--every N] [--wrappers FILE] [--misses]
"""

import argparse
import json
import statistics
import time
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from parsel import Selector

import datapro
from benchmarks.repair_corpus import Problem, Sample, real_problems
from benchmarks.sites import held_out
from datapro.pages.text import Element
from datapro.wrappers.export import export_wrapper
from datapro.wrappers.export.selectors import places
from datapro.wrappers.extract import cell_of, find_rows, is_blank, read_column, refine
from datapro.wrappers.rules import Rule

CODE_STYLES = ("parsel", "soup")


class Scores:
    """Shares by measure and by part of the corpus; CPU seconds and lengths by style."""

    def __init__(self, *, show_misses: bool) -> None:
        self._show_misses = show_misses
        self._tried: Counter[tuple[str, bool]] = Counter()
        self._same: Counter[tuple[str, bool]] = Counter()
        self.seconds: dict[str, float] = defaultdict(float)
        self.lines: dict[str, list[int]] = defaultdict(list)

    def add(self, measure: str, problem: Problem, expected: list[Any], found: list[Any]) -> None:
        aside = held_out(problem.site)
        self._tried[measure, aside] += 1
        self._same[measure, aside] += expected == found
        if expected != found and self._show_misses and not aside:
            pairs = (pair for pair in zip(expected, found, strict=False) if pair[0] != pair[1])
            print(f"{problem.name}, {measure}: {next(pairs, (len(expected), len(found)))!r:.400}")

    def timed(self, style: str, run: Callable[..., Any], *arguments: Any) -> Any:
        start = time.process_time()
        result = run(*arguments)
        self.seconds[style] += time.process_time() - start
        return result

    def report(self) -> None:
        print(f"{'the same as the wrapper':<40}{'development':>14}{'held out':>14}")
        for measure in sorted({measure for measure, _ in self._tried}):
            shares = (f"{self._same[measure, aside]}/{self._tried[measure, aside]}" for aside in (False, True))
            print(f"{measure:<40}" + "".join(f"{share:>14}" for share in shares))
        for style, lines in self.lines.items():
            ratio = self.seconds[style] / self.seconds["wrapper"]
            print(
                f"{style}: {len(lines)} modules of {min(lines)} to {max(lines)} lines, "
                f"median {statistics.median(lines):.0f}; {ratio:.1f} times the CPU of wrapper.extract"
            )


def induced(problems: list[Problem], kept: Path | None) -> Iterator[tuple[Problem, datapro.Wrapper]]:
    """A wrapper for each side of each redesign."""
    known = json.loads(kept.read_text(encoding="utf-8")) if kept and kept.exists() else {}
    for problem in problems:
        for side, samples in (("before", problem.before), ("after", problem.after)):
            if (key := f"{problem.name}/{side}") not in known:
                known[key] = _induce(samples)
                if kept:
                    kept.write_text(json.dumps(known), encoding="utf-8")
            if known[key]:
                yield problem, datapro.Wrapper.from_dict(known[key])
            else:
                print(f"{key}: no wrapper was induced")


def _induce(samples: list[Sample]) -> dict[str, Any] | None:
    try:
        return datapro.induce([(sample.page(), sample.records) for sample in samples]).to_dict()
    except datapro.DataProError:
        return None


def compare_code(problem: Problem, wrapper: datapro.Wrapper, scores: Scores) -> None:
    """Every page of the case is tried, so each wrapper also meets a design that it was not made for."""
    extractors = {}
    for style in CODE_STYLES:
        source, names = export_wrapper(wrapper, style), {}
        exec(source, names)
        extractors[style] = names["extract"]
        scores.lines[style].append(source.count("\n"))
    for sample in problem.before + problem.after:
        text = sample.page().text
        expected = scores.timed("wrapper", wrapper.extract, datapro.Page(text, url=sample.url))
        for style, extract in extractors.items():
            found = scores.timed(style, extract, text, sample.url)
            scores.add(f"{style}: pages with {'records' if expected else 'none'}", problem, expected, found)


def compare_selectors(problem: Problem, wrapper: datapro.Wrapper, scores: Scores) -> None:
    """The selectors that stand for `column`, `label` and `ld`, apart for the rows with a value and those without."""
    for template in wrapper.templates:
        for rule in template.rules.values():
            key = next((key for key in ("ld", "label", "column") if getattr(rule, key)), None)
            if not key or (rule.json and not rule.ld) or rule.lines or rule.omit or rule.markup:
                continue
            for sample in problem.before + problem.after:
                page = sample.page()
                rows = [row for row in find_rows(template.rows, page) if isinstance(row, Element)]
                parts: dict[str, dict[Element, Any]] = defaultdict(dict)
                for row, cell in zip(rows, read_column(rule.but(fallback=None), rows, page), strict=True):
                    if not is_blank(cell):
                        parts["values"][row] = cell
                    elif key != "column":  # most such rows are headers, which the note says to skip
                        parts["gaps"][row] = cell
                for part, cells in parts.items():
                    found = [_pasted(rule, Selector(root=row, type="html"), page.base_url) for row in cells]
                    scores.add(f"selectors: {key}, {part}", problem, _unspaced(cells.values()), _unspaced(found))


def _pasted(rule: Rule, row: Selector, base: str) -> Any:
    """What a person gets who runs the selectors in turn and follows the notes."""
    nodes: Any = row
    for kind, selector in places(rule, in_row=True):
        if kind in ("css", "xpath", "jmespath"):
            nodes = getattr(nodes, kind)(selector)
    texts = ["".join(node.root.itertext()) if isinstance(node.root, Element) else str(node.get()) for node in nodes]
    if rule.label:
        texts = [
            text.partition(":")[2] if text.strip().lower().startswith(rule.label.lower()) else text for text in texts
        ]
    return cell_of(rule, refine(rule, [" ".join(text.split()) for text in texts if text.strip()], base))


def _unspaced(cells: Any) -> list[str]:
    return ["".join(str(cell).split()) for cell in cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path, help="the folder that holds redesigns/")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use one case in N")
    parser.add_argument("--wrappers", type=Path, metavar="FILE", help="keep the induced wrappers here between runs")
    parser.add_argument("--misses", action="store_true", help="print the differences, except on held-out sites")
    options = parser.parse_args()
    problems = list(real_problems(options.corpus))[:: options.every]
    if not problems:
        parser.error(f"{options.corpus} has no redesigns/*/case.json")
    warnings.filterwarnings("ignore", message="It looks like you're using an HTML parser")
    scores = Scores(show_misses=options.misses)
    for problem, wrapper in induced(problems, options.wrappers):
        compare_code(problem, wrapper, scores)
        compare_selectors(problem, wrapper, scores)
    scores.report()


if __name__ == "__main__":
    main()
