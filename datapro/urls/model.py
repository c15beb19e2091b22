"""URL prototypes: tell the kind of a page from its address, without downloading it."""

import difflib
import os
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

from datapro.documents import DocumentFormat, read_document, write_document
from datapro.errors import DataProError
from datapro.urls.classifier import Classifier
from datapro.urls.features import FeatureSummary, PrefixTree
from datapro.urls.learner.classes import UrlClass, learn_classes
from datapro.urls.parse import MAX_DEPTH, absolute, parse, shown_url
from datapro.urls.patterns import UrlPattern

_FORMAT = DocumentFormat("url-model", 1)
# One hub cannot show which tokens change from hub to hub.
FEWEST_HUBS = 2


class TooFewHubs(DataProError):
    """The hubs are too few, or too empty, to learn from."""


class UnknownClass(DataProError):
    """A name, prototype or example belongs to no class of the model."""


class UrlModel:
    """The classes of a site's URLs. Get one from `learn_urls`, `load` or `from_dict`."""

    def __init__(self, classes: Sequence[UrlClass], features: FeatureSummary, names: Mapping[str, str]) -> None:
        self.classes = tuple(classes)
        self.features = features
        self._names = dict(names)
        self.name_by_prototype = {prototype: name for name, prototype in self._names.items()}
        self._classifier = Classifier(self.classes)

    @property
    def prototypes(self) -> tuple[str, ...]:
        """The prototype of each class, the one with most links first."""
        return tuple(url_class.prototype for url_class in self.classes)

    @property
    def names(self) -> Mapping[str, str]:
        """The prototype for each name given with `with_names`."""
        return MappingProxyType(self._names)

    def classify(self, url: str, *, base: str | None = None) -> str | None:
        """The prototype of the URL's class, or None. A relative link needs `base`, the URL of its page."""
        return self._classifier.classify(url, base)

    def name_of(self, url: str, *, base: str | None = None) -> str | None:
        """The name of the URL's class, or None if it has no class or the class has no name."""
        return self.name_by_prototype.get(self._classifier.classify(url, base) or "")

    def with_names(self, names: Mapping[str, str]) -> "UrlModel":
        """A copy with more names. Each name maps to a prototype or an example URL; a class keeps its latest name."""
        merged = dict(self._names)
        for name, which in names.items():
            if not isinstance(name, str) or not name.strip() or not name.isprintable():
                raise DataProError(f"{name!r} cannot name a class. Use a word, such as 'product'.")
            prototype = self.find_class(which)
            merged = {old: named for old, named in merged.items() if named != prototype} | {name: prototype}
        return UrlModel(self.classes, self.features, merged)

    def regex(self, which: str, *more: str) -> str:
        """A regular expression for the URLs of these classes, as the `allow` of Scrapy's LinkExtractor takes it.

        Give each class by its name, its prototype or an example URL.
        """
        return self._classifier.regex({self.find_class(one) for one in (which, *more)})

    def to_dict(self) -> dict[str, Any]:
        """The model as plain JSON data."""
        classes = [
            {
                "prototype": url_class.prototype,
                "name": self.name_by_prototype.get(url_class.prototype),
                "also": [str(pattern) for pattern in url_class.patterns[1:]],
                "without": list(url_class.patterns[0].without),
                "links": url_class.links,
                "hubs": url_class.hubs,
                "examples": list(url_class.examples),
            }
            for url_class in self.classes
        ]
        return _FORMAT.stamp({"classes": classes, "features": self.features.to_dict()})

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> "UrlModel":
        """The inverse of `to_dict`."""

        def build(body: Mapping[str, Any]) -> UrlModel:
            classes = [_read_class(entry) for entry in body["classes"]]
            pairs = zip(body["classes"], classes, strict=True)
            names = {str(entry["name"]): url_class.prototype for entry, url_class in pairs if entry["name"]}
            return cls(classes, FeatureSummary.from_dict(body["features"]), names)

        return _FORMAT.parse(document, build)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as readable, versioned JSON."""
        write_document(path, self.to_dict())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "UrlModel":
        """Read a model that `save` wrote."""
        return read_document(path, cls.from_dict)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, UrlModel) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(self.classes)

    def __repr__(self) -> str:
        return f"<UrlModel of {len(self.classes)} classes, from {self.features.statistics.hubs} hubs>"

    def __str__(self) -> str:
        return "\n".join(self.prototypes)

    def find_class(self, which: str) -> str:
        if prototype := self._names.get(which) or (which if which in self.prototypes else self.classify(which)):
            return prototype
        text = shown_url(str(which))
        near = difflib.get_close_matches(text.partition("://")[2] or text, [*self._names, *self.prototypes], cutoff=0.4)
        raise UnknownClass(
            f"{text!r} is not a name, a prototype or a URL of any class. Give a link that the hubs hold, or one of: "
            f"{', '.join(near or self.prototypes[:3])}."
        )


def learn_urls(hubs: Iterable[Iterable[str]]) -> UrlModel:
    """Learn the classes of a site's URLs from a list of links for each hub page.

    Links that are not absolute http(s) URLs are skipped.
    """
    usable = _usable(hubs)
    if len(usable) < FEWEST_HUBS:
        raise TooFewHubs(
            f"Too few hubs to learn from: {len(usable)} with links, and at least {FEWEST_HUBS} are needed (20 or more "
            "work best). Give one list of absolute http(s) URLs for each hub page."
        )
    return model_of(usable)


def model_of(hubs: Sequence[Sequence[str]]) -> UrlModel:
    """The model of links that are already resolved, however few the hubs."""
    return UrlModel(learn_classes(hubs), PrefixTree(hubs).summary(), {})


def _usable(hubs: Iterable[Iterable[str]]) -> list[list[str]]:
    advice = "learn_urls takes a list of links for each hub page, such as [[url, url], [url, url]]"
    if isinstance(hubs, str | bytes | Mapping) or not isinstance(hubs, Iterable):
        raise DataProError(f"{advice}, not a {type(hubs).__name__}.")
    resolved: dict[str, str | None] = {}
    usable = []
    for hub in hubs:
        if isinstance(hub, str | bytes | Mapping) or not isinstance(hub, Iterable):
            raise DataProError(f"{advice}, and one hub is a {type(hub).__name__}.")
        links = [link for link in hub if isinstance(link, str)]
        resolved.update((link, _learnable(link)) for link in links if link not in resolved)
        if urls := [url for link in links if (url := resolved[link])]:
            usable.append(urls)
    return usable


def _learnable(link: str) -> str | None:
    url = absolute(link)
    return url if url and (url.count("/") <= MAX_DEPTH or parse(url)) else None


def _read_class(entry: Mapping[str, Any]) -> UrlClass:
    without = tuple(map(str, entry["without"]))
    patterns = tuple(UrlPattern.read(text, without=without) for text in (entry["prototype"], *entry["also"]))
    return UrlClass(patterns, int(entry["links"]), int(entry["hubs"]), tuple(map(str, entry["examples"])))
