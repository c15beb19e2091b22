"""Hubs: the pages whose links are learned from, and the file in which a crawl keeps them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from datapro.documents import DocumentFormat
from datapro.pages.page import Page
from datapro.urls.model import FEWEST_HUBS, TooFewHubs, UrlModel, model_of
from datapro.urls.parse import absolute, shown_url
from datapro.urls.rows import PlacedLink

_FORMAT = DocumentFormat("hubs", 1)
_MOST_REMARKS = 3  # what is wrong with one list is mostly wrong with all


@dataclass(frozen=True)
class Hub:
    """A page and its links on the site. A sitemap lists a whole site, and has no `page`."""

    url: str
    links: tuple[str, ...]
    is_sitemap: bool = False
    page: Page | None = field(default=None, compare=False, repr=False)
    rows: Sequence[PlacedLink] = field(default=(), compare=False, repr=False)
    word: str = field(default="", compare=False)  # of the search that it is a result of


@dataclass(frozen=True)
class Crawl:
    """`problems` tells of the hubs that could not be had, and `failures` counts those that may well exist."""

    hubs: Sequence[Hub]
    requests: int = 0
    problems: Sequence[str] = ()
    failures: int = 0
    cut_short: bool = False
    remarks: Sequence[str] = ()
    markup: frozenset[str] = frozenset()  # of the first few hubs

    @property
    def notes(self) -> list[str]:
        """What the user should know about the crawl."""
        notes = list(self.problems[:1])
        if len(self.problems) > 1:
            notes = [f"{len(self.problems)} hubs could not be read. The first: {self.problems[0]}"]
        if self.cut_short:
            notes.append(f"The crawl ended at its budget of {self.requests} requests. For more, raise max_hubs.")
        return [*notes, *self.remarks[:_MOST_REMARKS]]

    @property
    def links(self) -> list[str]:
        return list(dict.fromkeys(link for hub in self.hubs for link in hub.links))

    def require_hubs(self, fewest_hubs: int = FEWEST_HUBS) -> None:
        usable = [hub for hub in self.hubs if hub.links]
        if len(usable) < fewest_hubs and not any(hub.is_sitemap for hub in usable):
            raise TooFewHubs(
                f"Too few hubs to learn from: {len(usable)} with links on the site, and at least {fewest_hubs} needed. "
                "Give more start URLs or keywords, or a sitemap. If scripts draw the links, set fetch.render."
            )

    def learn(self, *, fewest_hubs: int = FEWEST_HUBS) -> UrlModel:
        self.require_hubs(fewest_hubs)
        return model_of([hub.links for hub in self.hubs if hub.links])

    def to_dict(self) -> dict[str, Any]:
        hubs = [
            {"url": shown_url(hub.url), "sitemap": hub.is_sitemap, "links": [*map(shown_url, hub.links)]}
            for hub in self.hubs
        ]
        return _FORMAT.stamp({"hubs": hubs})

    @classmethod
    def from_dict(cls, document: object) -> "Crawl":
        def read(hub: Mapping[str, Any]) -> Hub:
            return Hub(str(hub["url"]), tuple(filter(None, map(absolute, hub["links"]))), bool(hub["sitemap"]))

        return _FORMAT.parse(document, lambda body: cls([read(hub) for hub in body["hubs"]]))


def is_saved_crawl(document: object) -> bool:
    return isinstance(document, Mapping) and document.get("format") == _FORMAT.name
