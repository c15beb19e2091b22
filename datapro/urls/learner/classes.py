"""Classes of URLs, and how they are learned from hubs."""

from collections.abc import Sequence
from dataclasses import dataclass

from datapro.urls.learner.paths import learn_paths
from datapro.urls.learner.queries import learn_queries
from datapro.urls.learner.sample import gather
from datapro.urls.parse import shown_url
from datapro.urls.patterns import UrlPattern

_EXAMPLES = 3


@dataclass(frozen=True)
class UrlClass:
    """The patterns that lead to one kind of page. The first is the prototype. `links` and `hubs` count the sample."""

    patterns: tuple[UrlPattern, ...]
    links: int
    hubs: int
    examples: tuple[str, ...]

    @property
    def prototype(self) -> str:
        return str(self.patterns[0])


def learn_classes(hubs: Sequence[Sequence[str]]) -> tuple[UrlClass, ...]:
    """The classes of these absolute URLs, the largest first."""
    classes = []
    for sample in gather(hubs):
        for path_class in learn_paths(sample):
            for found in learn_queries(path_class, sample):
                patterns = tuple(UrlPattern(sample.host, form, found.query, found.without) for form in path_class.forms)
                in_hubs = len({hub for link in found.links for hub in link.hubs})
                spaced = found.links[:: max(1, len(found.links) // _EXAMPLES)][:_EXAMPLES]
                classes.append(
                    UrlClass(patterns, len(found.links), in_hubs, tuple(shown_url(link.url) for link in spaced))
                )
    return tuple(sorted(classes, key=lambda url_class: (-url_class.links, url_class.prototype)))
