"""How well a classifier's groups of links agree with their true classes."""

from collections import Counter
from statistics import fmean
from typing import NamedTuple

SIZABLE = 5


class Scores(NamedTuple):
    f1: float  # B-cubed, in which each link counts once
    by_class: float  # the mean over the sizable classes of the F1 of the group that fits each best


def scores(classify, labels):
    """A link without a class is a group of its own."""
    pairs = [(classify(link) or link, label) for link, label in labels.items()]
    both, groups, classes = Counter(pairs), Counter(group for group, _ in pairs), Counter(labels.values())
    precision = fmean(both[pair] / groups[pair[0]] for pair in pairs)
    recall = fmean(both[pair] / classes[pair[1]] for pair in pairs)
    best = Counter()
    for (group, label), count in both.items():
        if classes[label] >= SIZABLE:
            best[label] = max(best[label], 2 * count / (groups[group] + classes[label]))
    return Scores(2 * precision * recall / (precision + recall), fmean(best.values()))
