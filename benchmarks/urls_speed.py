"""Classifying URLs beside Drain3's `match`, and the cost of learning from ten times the links.

    python -m benchmarks.urls_speed CORPUS

Drain3 has to be importable: `pip install --target FOLDER drain3`, and put FOLDER on PYTHONPATH.
"""

import argparse
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TypeVar

from benchmarks.urls_accuracy import corpus_sites
from datapro import learn_urls
from tests.urls.schemes import SCHEMES

T = TypeVar("T")

MOST_GROWTH = 12
REPEATS = 5
HUBS = 1000
LARGE_SITE = 100  # hubs
# One of each way of learning: folders, codes, endings, queries, deep trees and several hosts.
GROWN = (
    "shop with folders",
    "shop with any number of names",
    "news with nested sections",
    "wiki with namespaces",
    "forge",
    "shop with hosts and deep titles",
)


def cpu_seconds(*works: Callable[[], object]) -> list[float]:
    """The best of several tries of each. They take turns, so that a busy moment slows them alike."""
    tries = []
    for work in works * REPEATS:
        started = time.process_time()
        work()
        tries.append(time.process_time() - started)
    return [min(tries[n :: len(works)]) for n in range(len(works))]


def peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def each(call: Callable[[T], object], items: Iterable[T]) -> None:
    for item in items:
        call(item)


def classifying(corpus: Path) -> bool:
    """Both get the same URLs. Drain3 cuts them at their delimiters, and has no masking to do."""
    from drain3 import TemplateMiner
    from drain3.template_miner_config import TemplateMinerConfig

    print(f"{'classifying':20} {'URLs':>6} {'DataPro µs':>11} {'Drain3 µs':>10} {'times as fast':>14}")
    config = TemplateMinerConfig()
    config.drain_extra_delimiters = list("/?&;=")
    ratios = []
    for site in corpus_sites(corpus):
        model, miner = learn_urls(site.hubs[::2]), TemplateMiner(config=config)
        for link in dict.fromkeys(link for hub in site.hubs[::2] for link in hub):
            miner.add_log_message(link)
        links = sorted({link for hub in site.hubs[1::2] for link in hub})
        ours, theirs = cpu_seconds(partial(each, model.classify, links), partial(each, miner.match, links))
        ratios.append(theirs / ours)
        micro = 1e6 / len(links)
        print(f"{site.name:20} {len(links):6} {ours * micro:11.2f} {theirs * micro:10.2f} {ratios[-1]:14.2f}")
    return min(ratios) >= 1


def learning(corpus: Path) -> bool:
    """The small sample is learned ten times in each try, since a short try more often escapes the machine's noise."""
    sites = {name: [list(hub) for hub in SCHEMES[name].hubs(HUBS)] for name in GROWN}
    sites |= {site.name: list(map(list, site.hubs)) for site in corpus_sites(corpus) if len(site.hubs) >= LARGE_SITE}
    print(f"\n{'learning':32} {'links':>15} {'CPU seconds':>13} {'times':>6} {'peak MB':>12} {'times':>6}")
    growths = []
    for name, large in sites.items():
        small = large[::10]
        ten_small, one_large = cpu_seconds(partial(each, learn_urls, [small] * 10), partial(learn_urls, large))
        links, seconds = [sum(map(len, hubs)) for hubs in (small, large)], (ten_small / 10, one_large)
        peaks = [peak_bytes(partial(learn_urls, hubs)) / 1e6 for hubs in (small, large)]
        growths += [seconds[1] / seconds[0], peaks[1] / peaks[0]]
        print(
            f"{name:32} {links[0]:7} {links[1]:7} {seconds[0]:6.3f} {seconds[1]:6.3f} {growths[-2]:6.1f} "
            f"{peaks[0]:6.1f} {peaks[1]:5.1f} {growths[-1]:6.1f}"
        )
    return max(growths) <= MOST_GROWTH


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    met = [classifying(corpus), learning(corpus)]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
