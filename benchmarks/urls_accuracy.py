"""URL classes beside the paper's plain threshold: learn on the even hubs, and classify the links of the odd ones.

python -m benchmarks.urls_accuracy CORPUS
"""

import argparse
import gzip
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from benchmarks.sites import held_out
from datapro import learn_urls
from datapro.urls.features import PrefixTree
from tests.urls.scoring import scores

Hubs = Sequence[Sequence[str]]
Learner = Callable[[Hubs], Callable[[str], str | None]]

LEARNERS: dict[str, Learner] = {
    "paper": lambda hubs: PrefixTree(hubs).threshold_prototype,
    "DataPro": lambda hubs: learn_urls(hubs).classify,
}


@dataclass(frozen=True)
class Site:
    name: str
    hubs: Hubs
    labels: Mapping[str, str]


def corpus_sites(corpus: Path) -> Iterator[Site]:
    for path in sorted(corpus.glob("urls/*.json.gz")):
        site = json.loads(gzip.decompress(path.read_bytes()))
        yield Site(site["site"], [hub["links"] for hub in site["hubs"]], site["labels"])


def measure(site: Site, *, hubs: int | None) -> list[float]:
    labels = {link: site.labels[link] for hub in site.hubs[1::2] for link in hub if site.labels.get(link)}
    return [figure for learn in LEARNERS.values() for figure in scores(learn(site.hubs[::2][:hubs]), labels)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--hubs", type=int, help="learn from only this many hubs")
    args = parser.parse_args()
    rows = {site.name: measure(site, hubs=args.hubs) for site in corpus_sites(args.corpus)}
    if not rows:
        parser.error(f"{args.corpus} has no urls/*.json.gz")
    aside = list(filter(held_out, rows))
    groups = {"development": [name for name in rows if name not in aside], "held out": aside, "all": list(rows)}
    means = {
        f"mean, {group}": [fmean(column) for column in zip(*(rows[name] for name in names), strict=True)]
        for group, names in groups.items()
        if names
    }
    print(f"{'':20}", *(f"{f'{name} {figure}':>17}" for name in LEARNERS for figure in ("F1", "by class")))
    for name, figures in (rows | means).items():
        print(f"{name:20}", *(f"{figure:17.3f}" for figure in figures))


if __name__ == "__main__":
    main()
