"""How a URL finds its class: by its host and first word, then by its path, and last by its query."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from datapro.urls.learner.classes import UrlClass
from datapro.urls.parse import MAX_DEPTH, MAX_LENGTH, parse
from datapro.urls.patterns import TEXT, UrlPattern, is_open

# It does not start with a dot, which may be "..", or with a bracket, which may be a session.
_PLAIN_SEGMENT = r"[A-Za-z0-9_~:@,=+!$&'*%-][A-Za-z0-9_~:@,=+!$&'*%().-]*+"
# A URL that a browser would leave as it is can be matched as it stands, which is several times quicker.
_PLAIN = re.compile(
    r"https?://(?:www\.|)([a-z0-9.-]++(?::(?!80\b|443\b)[1-9][0-9]*+|))"
    rf"(?:/({_PLAIN_SEGMENT})(?:/{_PLAIN_SEGMENT}){{0,{MAX_DEPTH - 1}}}|)/?+(?:\?([ !\"$-~]*+)(?<! )|)(?:#[!-~]*+|)",
    re.ASCII,
)
_NEEDLESSLY_ENCODED = re.compile(r"%(?:2[DE]|3\d|[46][1-9A-F]|5[0-9AF]|7[0-9A]|(?![0-9A-F]{2}))", re.IGNORECASE)
_PLAIN_WORD = re.compile(r"[A-Za-z0-9._-]+")
_ORIGIN = r"^https?://(?:[^/@]*@)?(?:www\.)?"

_Owned = tuple[UrlPattern, str]  # with the prototype of its class


class _Path:
    """The patterns that share a path, and differ in their queries."""

    __slots__ = ("by_query", "path", "prototypes", "without_query")

    def __init__(self, owned: Sequence[_Owned]) -> None:
        self.path = owned[0][0].path_regex()
        self.without_query = next((prototype for pattern, prototype in owned if not pattern.query), None)
        # It takes a query with "&" before every parameter, because a search for one fixed character is the quickest.
        choices = (pattern.query_regex(".*&") + "()" for pattern, _ in owned)
        self.by_query = re.compile("|".join(choices), re.DOTALL).match
        self.prototypes = ["", *(prototype for _, prototype in owned)]


class _Paths:
    """Paths from the narrowest to the widest, in one expression that tells which is the first to match."""

    __slots__ = ("_after", "match", "paths")

    def __init__(self, paths: Sequence[_Path]) -> None:
        self.paths = paths
        self.match = re.compile("|".join(path.path + "()" for path in paths) or "(?!)").match
        self._after: dict[int, _Paths] = {}

    def after(self, count: int) -> "_Paths":
        return self._after.get(count) or self._after.setdefault(count, _Paths(self.paths[count:]))


_NO_PATHS = _Paths(())


class Classifier:
    """Finds the narrowest pattern that a URL matches."""

    def __init__(self, classes: Iterable[UrlClass]) -> None:
        owned = [(pattern, url_class.prototype) for url_class in classes for pattern in url_class.patterns]
        self._ranked = sorted(owned, key=lambda pair: pair[0].precedence())
        self._by_start: dict[tuple[str, str | None], list[int]] = defaultdict(list)
        for rank, (pattern, _) in enumerate(self._ranked):
            word = pattern.slots[0] if pattern.slots and _PLAIN_WORD.fullmatch(pattern.slots[0]) else None
            self._by_start[pattern.host, word].append(rank)
        self._compiled: dict[tuple[str, str | None], _Paths] = {}

    def classify(self, url: str, base: str | None = None) -> str | None:
        plain = _PLAIN.fullmatch(url) if isinstance(url, str) and len(url) <= MAX_LENGTH else None
        if plain and not ("%" in url and _NEEDLESSLY_ENCODED.search(url)):
            host, word, query = plain.groups()
            start = plain.end(1)
        elif address := parse(url, base):
            host, word, start = address.host, next(iter(address.segments), None), len(address.host)
            url = str(address)
            query = url.partition("?")[2]
        else:
            return None
        while True:
            paths = self._compiled.get((host, word)) or self._compile(host, word)
            while found := paths.match(url, start):
                number = found.lastindex or 0
                path = paths.paths[number - 1]
                if not query:
                    if path.without_query:
                        return path.without_query
                elif chosen := path.by_query("&" + query.replace(";", "&")):
                    return path.prototypes[chosen.lastindex or 0]
                paths = paths.after(number)
            if is_open(host):
                return None
            host = f"{TEXT}.{host.partition('.')[2]}"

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

    def _compile(self, host: str, word: str | None) -> _Paths:
        key = (host, word) if (host, word) in self._by_start else (host, None)
        if key not in self._by_start:
            return _NO_PATHS
        if key not in self._compiled:
            ranks = sorted({*self._by_start[key], *self._by_start.get((host, None), ())})
            by_path = groupby((self._ranked[rank] for rank in ranks), key=lambda pair: pair[0].slots)
            self._compiled[key] = _Paths([_Path(list(owned)) for _, owned in by_path])
        return self._compiled[key]
