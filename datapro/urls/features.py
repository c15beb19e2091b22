"""The features of Hernández et al.: for each token, the share F_X of hubs that hold a link with the token's prefix."""

import re
import statistics
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from datapro.urls.parse import shown_url

HISTOGRAM_BINS = 20
# What a picture can show legibly, and a saved model can hold without growing with the crawl.
_KEPT_NODES = 70
_KEPT_CHILDREN = 7
_KEPT_RARE_CHILDREN = 2
# What follows a rare token is as rare, and one long query would fill the picture.
_KEPT_RARE_DEPTH = 3
# The paper's two kinds of token lie near 0 and near 1, so the middle parts them.
THRESHOLD = 0.5

_COMPONENTS = re.compile(r"([^:/?#]+)://(?:[^/?#]*@)?([^/?#]*)([^?#]*)(?:\?([^#]*))?")  # after RFC 3986, appendix B


def tokenise(url: str) -> list[str]:
    """The scheme, the authority, each path segment, and each parameter's name and value."""
    parts = _COMPONENTS.match(url)
    if parts is None:
        return []
    tokens = [parts[1], parts[2], *filter(None, parts[3].split("/"))]
    for parameter in filter(None, (parts[4] or "").split("&")):
        tokens += filter(None, parameter.split("=", 1))
    return tokens


class _Node:
    __slots__ = ("children", "hubs", "last_hub")

    def __init__(self) -> None:
        self.children: dict[str, _Node] = {}
        self.hubs = 0
        self.last_hub = -1


@dataclass(frozen=True)
class Statistics:
    """The paper's figures 1 and 3: the size of the sample, and how F_X is spread over the tree's tokens."""

    hubs: int
    links: int
    tokens: int
    mean: float
    deviation: float
    minimum: float
    quartiles: tuple[float, float, float]
    maximum: float


@dataclass(frozen=True)
class TreeRow:
    """A token of the tree, in depth-first order. `more` counts its children that are not shown."""

    depth: int
    token: str
    feature: float
    more: int


@dataclass(frozen=True)
class FeatureSummary:
    """What is kept of a prefix tree."""

    statistics: Statistics
    histogram: tuple[int, ...]
    tree: tuple[TreeRow, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "statistics": asdict(self.statistics) | {"quartiles": list(self.statistics.quartiles)},
            "histogram": list(self.histogram),
            "tree": [asdict(row) for row in self.tree],
        }

    @classmethod
    def from_dict(cls, body: Mapping[str, Any]) -> "FeatureSummary":
        figures = body["statistics"]
        low, middle, high = map(float, figures["quartiles"])
        return cls(
            Statistics(
                **{name: int(figures[name]) for name in ("hubs", "links", "tokens")},
                **{name: float(figures[name]) for name in ("mean", "deviation", "minimum", "maximum")},  # type: ignore[arg-type]
                quartiles=(low, middle, high),
            ),
            tuple(map(int, body["histogram"])),
            tuple(TreeRow(int(r["depth"]), str(r["token"]), float(r["feature"]), int(r["more"])) for r in body["tree"]),
        )


class PrefixTree:
    """Every link of every hub, with each token a child of the one before it."""

    def __init__(self, hubs: Iterable[Iterable[str]]) -> None:
        self._root = _Node()
        self._links = 0
        tokens_of: dict[str, list[str]] = {}
        for hub, links in enumerate(hubs):
            self._root.hubs += 1
            for link in links:
                self._links += 1
                if link not in tokens_of:
                    tokens_of[link] = tokenise(shown_url(link))
                node = self._root
                for token in tokens_of[link]:
                    node = node.children.get(token) or node.children.setdefault(token, _Node())
                    if node.last_hub != hub:
                        node.hubs, node.last_hub = node.hubs + 1, hub

    def features(self, url: str) -> list[tuple[str, float]]:
        """Each token of a URL with its F_X, which is 0 from the first token that no hub had there."""
        found = []
        node = self._root
        for token in tokenise(shown_url(url)):
            node = node.children.get(token) or _Node()
            found.append((token, self._feature(node)))
        return found

    def threshold_prototype(self, url: str, *, threshold: float = THRESHOLD) -> str:
        """The paper's classifier: keep the tokens whose F_X reaches the threshold, and put `*` for each other one."""
        return " ".join(token if feature >= threshold else "*" for token, feature in self.features(url))

    def summary(self) -> FeatureSummary:
        """Needs at least one link."""
        counts = [node.hubs for node in self._nodes()]
        hubs = self._root.hubs
        histogram = [0] * HISTOGRAM_BINS
        for count in counts:
            histogram[min(count * HISTOGRAM_BINS // hubs, HISTOGRAM_BINS - 1)] += 1
        low, middle, high = (round(cut / hubs, 6) for cut in statistics.quantiles(counts, method="inclusive"))
        mean, deviation, least, most = (
            round(f(counts) / hubs, 6) for f in (statistics.fmean, statistics.stdev, min, max)
        )
        figures = Statistics(hubs, self._links, len(counts), mean, deviation, least, (low, middle, high), most)
        return FeatureSummary(figures, tuple(histogram), tuple(self._rows(self._root, -1, self._kept())))

    def _feature(self, node: _Node) -> float:
        return node.hubs / self._root.hubs if node.hubs else 0.0

    def _nodes(self) -> Iterator[_Node]:
        waiting = list(self._root.children.values())
        while waiting:
            yield (node := waiting.pop())
            waiting += node.children.values()

    def _kept(self) -> dict[_Node, list[str]]:
        """The top of the tree, breadth first: the most fruitful of the frequent tokens, and a few rare ones."""
        kept: dict[_Node, list[str]] = {}
        waiting, room = deque([(self._root, 0)]), _KEPT_NODES
        while waiting and room:
            node, rare_depth = waiting.popleft()
            rare_depth += self._feature(node) < THRESHOLD
            if rare_depth == _KEPT_RARE_DEPTH:
                continue
            ranked = sorted(node.children.items(), key=lambda c: (not c[1].children, -c[1].hubs, -len(c[1].children)))
            frequent = [
                token for token, child in ranked if self._feature(child) >= THRESHOLD or len(child.children) > 3
            ]
            rare = [token for token, _ in ranked[: _KEPT_CHILDREN + _KEPT_RARE_CHILDREN] if token not in frequent]
            kept[node] = (frequent[:_KEPT_CHILDREN] + rare[:_KEPT_RARE_CHILDREN])[:room]
            room -= len(kept[node])
            waiting += ((node.children[token], rare_depth) for token in kept[node])
        return kept

    def _rows(self, node: _Node, depth: int, kept: Mapping[_Node, list[str]]) -> Iterator[TreeRow]:
        for token in kept.get(node, ()):
            child = node.children[token]
            yield TreeRow(
                depth + 1, token, round(self._feature(child), 6), len(child.children) - len(kept.get(child, ()))
            )
            yield from self._rows(child, depth + 1, kept)
