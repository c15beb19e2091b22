"""Run a scoring script with weights that were fitted without each case's site.

    python -m benchmarks.repair_scores SCORE_PY CORPUS TASK [--cache DIR] [--no-old-pages] [--known]

DIR holds the weights of each fold, from `benchmarks.fit_ranker`. Without it the shipped weights are used, which suits
`induce`, and a corpus that they were not fitted on. Figures are given for all sites, and apart for the third that
is held out.
"""

import argparse
import json
import runpy
from pathlib import Path
from unittest.mock import patch

from benchmarks.fit_ranker import fold_of
from benchmarks.repair_corpus import real_problems, transfer_problems
from benchmarks.sites import held_out
from datapro.maintenance.rank import model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("script", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("task", choices=["repair", "abstain", "induce", "transfer"])
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--no-old-pages", action="store_true")
    parser.add_argument("--known", action="store_true", help="most items were in the last good run")
    parser.add_argument("--misses", action="store_true", help="print the misses on the tuning sites")
    parser.add_argument("--only", default="", help="a regular expression that a case's id must match")
    args = parser.parse_args()
    script = runpy.run_path(str(args.script))
    sites = {problem.name: problem.site for problem in (*real_problems(args.corpus), *transfer_problems(args.corpus))}
    tallies = {name: script["Tally"]() for name in ("tuning", "held out", "all")}
    options = argparse.Namespace(**vars(args), peer=None)
    paths = args.cache.glob("fold-*") if args.cache else ()
    folds = {path.stem: model.Weights.from_dict(json.loads(path.read_text())) for path in paths}

    class Splitter:
        """Stands in for the script's tally: sees which case is being run, and counts it under its group too."""

        group = "tuning"

        def attempt(self, case, work, fallback):
            site = sites.get(case, case)
            self.group = "held out" if held_out(site) else "tuning"
            options.misses = args.misses and self.group == "tuning"
            weights = folds[f"fold-{fold_of(site)}"] if args.cache else model.fitted_weights()
            with patch("datapro.maintenance.repair.fitted_weights", lambda: weights):
                return tallies["all"].attempt(case, work, fallback)

        def add(self, name, hit):
            tallies[self.group].add(name, hit)
            tallies["all"].add(name, hit)

    script[args.task](options, Splitter())
    print(f"{'':32}" + "".join(f"{group:>16}" for group in tallies))
    for name in sorted(tallies["all"].counts):
        counts = [tally.counts[name] for tally in tallies.values()]
        print(f"{name:32}" + "".join(f"{hits / max(total, 1):9.3f} of {total:3}" for hits, total in counts))
    print("errors:", tallies["all"].errors)


if __name__ == "__main__":
    main()
