"""Fit the weights with which repair ranks clusters and states its confidence.

    python -m benchmarks.fit_ranker CORPUS... --cache DIR

Writes datapro/maintenance/rank/weights.json, fitted on every site. Also writes DIR/fold-N.json, each fitted without a
fifth of the sites, from which `benchmarks.repair_scores` gets figures that are cross-validated by site.
"""

import argparse
import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np

import datapro
from benchmarks.repair_corpus import RIGHT, Problem, f1_of, real_problems, transfer_problems, values_of, with_derived
from benchmarks.repair_made_up import made_up_problems
from datapro.maintenance.rank import model
from datapro.maintenance.rank.confidence import confidence_features
from datapro.maintenance.rank.model import Scorer, Weights, as_matrix
from datapro.maintenance.rank.rank import rank
from datapro.maintenance.scan.clusters import Cluster, Layout
from datapro.maintenance.scan.old_rules import read_old_rules
from datapro.maintenance.search import Search
from datapro.wrappers.extract import find_rows, is_blank, read_column, whole_page
from datapro.wrappers.induction.examples import read_examples

FOLDS = 5
DROPOUT = 0.12
WEIGHT_OF = {
    "redesign": 1.0,
    "reversed": 0.8,
    "none": 0.7,
    "other site": 0.6,
    "unrelated": 0.3,
    "made up": 0.5,
    "transfer": 1.0,
}


def fold_of(site: str) -> int:
    # The courts of one state share a fold, as do the themes of one software and the shops for one kind of thing.
    family = site if "." in site else site.removeprefix("oa_").removeprefix("oa-")[:3]
    return hashlib.sha256(family.encode()).digest()[1] % FOLDS


@dataclass
class Scanned:
    """One problem's layouts, and the F1 of each of their clusters."""

    problem: Problem
    layouts: list[Layout]
    f1: dict[Cluster, float]

    def folds(self) -> set[int]:
        return (
            set()
            if self.problem.kind == "made up"
            else {fold_of(self.problem.site), fold_of(self.problem.other_site or self.problem.site)}
        )


def scan(problem: Problem) -> Iterable[Scanned]:
    """The problem with its old pages, and from its old records alone."""
    profile = datapro.learn([record for sample in problem.before for record in sample.records])
    pages = [sample.page() for sample in problem.after]
    rows: dict[Any, list[list[Any]]] = {}
    columns: dict[Any, list[list[Any]]] = {}
    records = [record for sample in problem.after for record in sample.records]
    wanted = {name: Counter(v for record in records for v in values_of(record.get(name))) for name in problem.fields}
    is_partial = any(sample.partial for sample in problem.after)
    for old_pages in {"unrelated": (True,), "transfer": (False,)}.get(problem.kind, (True, False)):
        examples = read_examples([(sample.page(), sample.records) for sample in problem.before] if old_pages else [])
        search = Search.of(profile, examples, read_old_rules(examples, None))
        search = replace(search, has_rows=problem.layout == "list")
        layouts = [layout for layout in search.layouts(pages) if bool(layout.rows) == search.has_rows]
        f1 = {}
        for layout in layouts:
            seen = [
                one for one, page in zip(problem.after, pages, strict=True) if id(whole_page(page)) in layout.scanned
            ]
            for name, clusters in layout.clusters.items():
                for cluster in clusters:
                    if layout.rows is None:
                        f1[cluster] = f1_of(name, [[list(cell)] for cell in cluster.cells], seen)
                        continue
                    if not _may_match(cluster, layout.count, wanted[name], partial=is_partial):
                        f1[cluster] = 0.0
                        continue
                    if layout.rows not in rows:
                        rows[layout.rows] = [find_rows(layout.rows, page) for page in pages]
                    if (key := (layout.rows, cluster.rule)) not in columns:
                        pairs = zip(rows[layout.rows], pages, strict=True)
                        columns[key] = [read_column(cluster.rule, found, page) for found, page in pairs]
                    cells = [[cell for cell in column if not is_blank(cell)] for column in columns[key]]
                    f1[cluster] = f1_of(name, cells, problem.after)
        yield Scanned(problem, layouts, f1)


def _may_match(cluster: Cluster, rows: int, wanted: Counter[str], *, partial: bool) -> bool:
    """Whether the sampled rows leave a chance that the rule is right on all of them."""
    values = [value for cell in cluster.cells for value in values_of(list(cell))]
    hits = sum(value in wanted for value in values)
    return hits * rows > 0.5 * wanted.total() * len(cluster.cells) and (partial or 2 * hits > len(values))


Group = tuple[np.ndarray, np.ndarray, float]  # features, which of them are right, weight


def groups_of(scanned: Sequence[Scanned], names: Sequence[str], *, rows: bool) -> list[tuple[Scanned, Group]]:
    groups = []
    for one in scanned:
        if (one.problem.layout == "list") != rows:
            continue
        for name in one.layouts[0].clusters if one.layouts else ():
            clusters = [cluster for layout in one.layouts for cluster in layout.clusters[name]]
            if clusters:
                f1 = np.array([one.f1[cluster] for cluster in clusters])
                # A near miss is mostly a stray row that alignment drops, so the best of them stands in for a hit.
                right = f1 >= max(f1.max() - 0.03, RIGHT - 0.1)
                table = as_matrix([cluster.features for cluster in clusters], names)
                groups.append((one, (table, right, WEIGHT_OF[one.problem.kind])))
    return groups


def fit(
    groups: Sequence[Group], names: Sequence[str], *, hidden: int, decay: float, epochs: int, seeds: int = 1
) -> dict[str, Any]:
    """Maximise the probability of the right rows of each group, or of "none of these" when no row is right.

    The models from several seeds are averaged, which for this form is again one model with more hidden units.
    """
    models = [_fit_once(groups, len(names), hidden, decay, epochs, seed) for seed in range(seeds)]
    linear, bias = (sum(model[n] for model in models) / seeds for n in (0, 1))
    table = np.column_stack([linear, *(model[2] for model in models)])
    return {
        "features": dict(zip(names, _rounded(table), strict=True)),
        "bias": _rounded(bias)[0],
        "hidden_bias": _rounded(np.concatenate([model[3] for model in models])),
        "output": _rounded(np.concatenate([model[4] for model in models]) / seeds),
    }


def _rounded(values: np.ndarray) -> Any:
    return (np.round(values.astype(float), 3) + 0.0).tolist()


def _fit_once(
    groups: Sequence[Group], width: int, hidden: int, decay: float, epochs: int, seed: int
) -> list[np.ndarray]:
    random = np.random.default_rng(seed)
    starts = [np.zeros(width), np.zeros(1), random.normal(0, 0.15, (width, hidden)), np.zeros(hidden)]
    parts = [part.astype(np.float32) for part in (*starts, random.normal(0, 0.3, hidden))]
    speed, scale = ([np.zeros_like(part) for part in parts] for _ in range(2))
    size, step = 48, 0
    steps = epochs * -(-len(groups) // size)
    for _ in range(epochs):
        order = random.permutation(len(groups))
        for first in range(0, len(groups), size):
            gradients = _gradients([groups[n] for n in order[first : first + size]], parts, random)
            step += 1
            rate = 0.02 * min(1.0, 1.02 - step / steps)
            for n, (part, gradient) in enumerate(zip(parts, gradients, strict=True)):  # Adam
                gradient = gradient + (decay * part if n in (0, 2, 4) else 0)
                speed[n] = 0.9 * speed[n] + 0.1 * gradient
                scale[n] = 0.999 * scale[n] + 0.001 * gradient**2
                part -= rate * (speed[n] / (1 - 0.9**step)) / (np.sqrt(scale[n] / (1 - 0.999**step)) + 1e-8)
    return parts


def _gradients(batch: Sequence[Group], parts: list[np.ndarray], random: np.random.Generator) -> list[np.ndarray]:
    linear, bias, hidden, hidden_bias, output = parts
    table, right = (np.concatenate([group[n] for group in batch]) for n in (0, 1))
    owner = np.repeat(np.arange(len(batch)), [len(group[1]) for group in batch])
    if hidden.size:
        # Each group goes without some features, so that the model leans on no single one.
        table *= ((random.random((len(batch), table.shape[1])) > DROPOUT) / np.float32(1 - DROPOUT))[owner]
    layer = np.maximum(table @ hidden + hidden_bias, 0)
    odds = np.exp(np.clip(table @ linear + bias + layer @ output, -30, 30))
    # Now and then the right rows are taken away, as if the field were gone from the page.
    gone = (random.random(len(batch)) < 0.05) & (np.bincount(owner) > 1)
    odds[gone[owner] & right] = 0
    total, good = 1 + np.bincount(owner, odds), np.bincount(owner, odds * right)
    weight = np.array([group[2] for group in batch]) / len(batch)
    error = ((odds / total[owner] - odds * right / np.maximum(good, 1e-30)[owner]) * weight[owner]).astype(np.float32)
    inner = np.outer(error, output) * (layer > 0)
    return [table.T @ error, error.sum(keepdims=True), table.T @ inner, inner.sum(axis=0), layer.T @ error]


def fit_all(
    scanned: Sequence[Scanned], *, seeds: int, hidden: int = 16, decay: float = 0.001
) -> dict[int | None, dict[str, Any]]:
    """Weights for each fold, fitted without its sites; and under None, weights fitted on all."""
    fitted: dict[int | None, dict[str, Any]] = {fold: {} for fold in (*range(FOLDS), None)}
    for part, rows in (("pages", False), ("rows", True)):
        clusters = (
            c
            for one in scanned
            for layout in one.layouts
            if bool(layout.rows) == rows
            for c in layout.clusters.values()
        )
        names = list(next(found for found in clusters if found)[0].features)
        groups = groups_of(scanned, names, rows=rows)
        for fold, weights in fitted.items():
            kept = [group for one, group in groups if fold not in one.folds()]
            weights[part] = fit(kept, names, hidden=hidden, decay=decay, epochs=12, seeds=seeds)
    # Confidence is fitted on rankings of sites that the ranker had not seen, since that is what it will meet.
    judged: list[tuple[Scanned, dict[str, float], bool]] = []
    for one in scanned:
        if one.layouts:
            pages, rows_scorer = (
                Scorer.from_dict(fitted[fold_of(one.problem.site)][part]) for part in ("pages", "rows")
            )
            ranked = rank(one.layouts, Weights(pages, rows_scorer, pages), lambda *_: True)
            for name, answers in ranked.answers.items():
                judged += [(one, confidence_features(ranked, name, a), one.f1[a.best] >= RIGHT) for a in answers[:1]]
    names = list(judged[0][1])
    for fold, weights in fitted.items():
        kept = [
            (as_matrix([features], names), np.array([right]), WEIGHT_OF[one.problem.kind])
            for one, features, right in judged
            if fold not in one.folds()
        ]
        weights["confidence"] = fit(kept, names, hidden=0, decay=0.001, epochs=8)
    return fitted


def write_weights(path: Path, weights: dict[str, Any]) -> None:
    """One feature a line: its linear weight first, then its weight in each hidden unit."""
    text = json.dumps(weights, indent=1)
    path.write_text(re.sub(r"\[[^\]]*\]", lambda row: "".join(row[0].split()), text) + "\n", encoding="utf-8")


def write_all(fitted: dict[int | None, dict[str, Any]], cache: Path) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    for fold, weights in fitted.items():
        shipped = Path(model.__file__).with_name("weights.json")
        write_weights(shipped if fold is None else cache / f"fold-{fold}.json", weights)


def all_problems(corpora: Sequence[Path]) -> list[Problem]:
    real = (with_derived(list(real_problems(corpus))) for corpus in corpora)
    return [*chain(*real, *map(transfer_problems, corpora)), *made_up_problems()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--cache", type=Path, required=True, help="where the weights of each fold are written")
    args = parser.parse_args()
    scanned = [one for problem in all_problems(args.corpora) for one in scan(problem)]
    write_all(fit_all(scanned, seeds=2), args.cache)


if __name__ == "__main__":
    main()
