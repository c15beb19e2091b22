"""Classes of URLs: how they are learned from hubs, and how a URL finds its own."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from datapro.urls.addresses import MAX_DEPTH, MAX_LENGTH, parse, shown
from datapro.urls.paths import learn_paths
from datapro.urls.patterns import Pattern, is_open
from datapro.urls.queries import learn_queries
from datapro.urls.sample import gather

_EXAMPLES = 3

_PLAIN_SEGMENT = r"[\w~:@,=+%!$&'*-][\w~:@,=+%!$&'*.-]*"
# A URL that a browser would leave as it is can be matched as it stands, which is several times quicker.
_PLAIN = re.compile(
    r"https?://(?:www\.)?([a-z0-9.-]+(?::(?!80\b|443\b)[1-9][0-9]*)?)"
    rf"(?:/({_PLAIN_SEGMENT})(?:/{_PLAIN_SEGMENT}){{0,{MAX_DEPTH - 1}}})?/?(?:[?#][ -~]*[!-~])?",
    re.ASCII,
)
_NEEDLESSLY_ENCODED = re.compile(r"%(?:2[DE]|3\d|[46][1-9A-F]|5[0-9AF]|7[0-9A]|(?![0-9A-F]{2}))", re.IGNORECASE)
_PLAIN_WORD = re.compile(r"[A-Za-z0-9._-]+")
_ORIGIN = r"^https?://(?:[^/@]*@)?(?:www\.)?"


@dataclass(frozen=True)
class UrlClass:
    """The patterns that lead to one kind of page. The first is the prototype. `links` and `hubs` count the sample."""

    patterns: tuple[Pattern, ...]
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
                patterns = tuple(Pattern(sample.host, form, found.query, found.without) for form in path_class.forms)
                in_hubs = len({hub for link in found.links for hub in link.hubs})
                spaced = found.links[:: max(1, len(found.links) // _EXAMPLES)][:_EXAMPLES]
                classes.append(UrlClass(patterns, len(found.links), in_hubs, tuple(shown(link.url) for link in spaced)))
    return tuple(sorted(classes, key=lambda url_class: (-url_class.links, url_class.prototype)))


class Classifier:
    """Finds the narrowest pattern that a URL matches. Only patterns with its host and first word are tried."""

    def __init__(self, classes: Iterable[UrlClass]) -> None:
        pairs = [(pattern, url_class.prototype) for url_class in classes for pattern in url_class.patterns]
        self._ranked = sorted(pairs, key=lambda pair: pair[0].precedence())
        self._by_start: dict[tuple[str, str | None], list[int]] = defaultdict(list)
        for rank, (pattern, _) in enumerate(self._ranked):
            word = pattern.slots[0] if pattern.slots and _PLAIN_WORD.fullmatch(pattern.slots[0]) else None
            self._by_start[pattern.host, word].append(rank)
        self._compiled: dict[tuple[str, str | None], tuple[re.Pattern[str], list[str]]] = {}

    def classify(self, url: str, base: str | None = None) -> str | None:
        plain = _PLAIN.fullmatch(url) if isinstance(url, str) and len(url) <= MAX_LENGTH else None
        if plain and not ("%" in url and _NEEDLESSLY_ENCODED.search(url)):
            host, word, start = plain[1], plain[2], plain.end(1)
        elif address := parse(url, base):
            host, word, start = address.host, next(iter(address.segments), None), len(address.host)
            url = str(address)
        else:
            return None
        for candidate in (host, "{text}." + host.partition(".")[2]):
            regex, prototypes = self._compiled.get((candidate, word)) or self._compile(candidate, word)
            if found := regex.match(url, start):
                return prototypes[found.lastindex or 0]
        return None

    def regex(self, prototypes: set[str]) -> str:
        """An expression for the URLs of these classes. It leaves out what a narrower class claims."""
        choices = []
        for rank, (pattern, prototype) in enumerate(self._ranked):
            if prototype in prototypes:
                rivals = [p for p, owner in self._ranked[:rank] if owner not in prototypes and p.may_overlap(pattern)]
                if is_open(pattern.host):
                    choices.append("".join(f"(?!{rival.regex()})" for rival in rivals) + pattern.regex())
                else:
                    unless = "".join(f"(?!{rival.rest_regex()})" for rival in rivals)
                    choices.append(pattern.host_regex() + unless + pattern.rest_regex())
        return f"{_ORIGIN}(?:{'|'.join(choices)})"

    def _compile(self, host: str, word: str | None) -> tuple[re.Pattern[str], list[str]]:
        key = (host, word) if (host, word) in self._by_start else (host, None)
        if key not in self._by_start:
            return _NOTHING
        if key not in self._compiled:
            ranks = sorted({*self._by_start[key], *self._by_start.get((host, None), ())})
            regex = re.compile("|".join(self._ranked[rank][0].rest_regex() + "()" for rank in ranks))
            self._compiled[key] = regex, ["", *(self._ranked[rank][1] for rank in ranks)]
        return self._compiled[key]


_NOTHING: tuple[re.Pattern[str], list[str]] = re.compile("(?!)"), []
