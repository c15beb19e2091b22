"""The shapes of a column of URLs.

A column has no hubs to show which tokens are fixed, and it is judged again months later. So a shape keeps only what
time does not change: the host, the depth, the words that every value shares, and the kind of file. Whatever holds a
digit or names a month is a wildcard, and so is the last segment unless the values differ in their queries alone.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

from datapro.documents import DocumentFormat
from datapro.patterns.types.links import FILE_KINDS
from datapro.patterns.types.months import is_plainly_calendar
from datapro.secrets import redact

_FORMAT = DocumentFormat("url-shapes", 1)
_TEXT, _PATH, _ANY_HOST = "{text}", "{path}", "{host}"

# Fewer distinct values agree on a word by chance.
_FEWEST_FOR_A_WORD = 5
# From this many unrelated hosts on, the column holds other people's sites, and those have no shape.
_MANY_HOSTS = 4
# From this many depths on, the path is a tree of any depth.
_MANY_DEPTHS = 3

_PARTS = re.compile(r"(?:(?:https?:)?//(?:[^/?#@]*@)?([^/?#]+)|(www\.[^/?#]+))?([^?#]*)(?:\?([^#]*))?", re.IGNORECASE)
_NOT_A_LINK = re.compile(r"(?!https?:)[a-z][a-z+-]*:|#|[^/?]*(?:\s|$)", re.IGNORECASE)
LONGEST_LINK = 2000  # characters that are read; browsers and search engines stop near here
_OTHER = " of another kind"  # so that a new shape is never spelled like a known one
_DIGITS = re.compile(r"\d+")
_SEASONS = ("spring", "summer", "autumn", "fall", "winter")


class _Value(NamedTuple):
    host: str
    segments: tuple[str, ...]
    kind: str
    query: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class _Shape:
    host: str  # empty for a relative link
    slots: tuple[str, ...]
    kind: str
    any_of: tuple[str, ...] = ()  # where the query tells the values apart: one of these parameters is there

    def __str__(self) -> str:
        kind = f".{{{self.kind}}}" if self.kind not in ("page", "any") else ""
        query = f"?{'|'.join(self.any_of)}={_TEXT}" if self.any_of else ""
        return f"{self.host}/{'/'.join(self.slots)}{kind}{query}"

    def holds(self, value: _Value) -> bool:
        if self.kind not in ("any", value.kind) or not _on_host(value.host, self.host):
            return False
        if self.slots[-1:] == (_PATH,):
            if len(value.segments) < len(self.slots) and self.host != _ANY_HOST:
                return False
        elif len(value.segments) != len(self.slots):
            return False
        if any(slot not in (_TEXT, _PATH, token) for slot, token in zip(self.slots, value.segments, strict=False)):
            return False
        return not self.any_of or any(name in self.any_of and text for name, text in value.query)


@dataclass(frozen=True)
class UrlShapes:
    """The shapes that a column's URLs have had, the commonest first."""

    _shapes: tuple[_Shape, ...]

    @cached_property
    def prototypes(self) -> tuple[str, ...]:
        return tuple(map(str, self._shapes))

    def match(self, text: str) -> str | None:
        """The shape of a value. None for a new shape, and for what is not a link."""
        if value := _read(text):
            for shape, prototype in zip(self._shapes, self.prototypes, strict=True):
                if shape.holds(value):
                    return prototype
        return None

    def notation(self, text: str) -> str | None:
        """How a link is written, whether its shape is known or new. None for what is not a link.

        A file is known by its host and its kind alone, since uploads are filed in new folders all the time.
        """
        value = _read(text[:LONGEST_LINK])
        if value is None:
            return None
        shape = next((shape for shape in self._shapes if shape.holds(value)), None)
        if value.kind == "page":
            return str(shape or _Shape(value.host, (_TEXT,) * len(value.segments), "page")) + ("" if shape else _OTHER)
        hosts = (known.host for known in self._shapes if known.kind in ("any", value.kind))
        host = shape.host if shape else next((host for host in hosts if _on_host(value.host, host)), value.host)
        return str(_Shape(host, (_PATH,), value.kind))

    def to_dict(self) -> dict[str, Any]:
        shapes = [
            {"host": s.host, "slots": list(s.slots), "kind": s.kind, "any_of": list(s.any_of)} for s in self._shapes
        ]
        return _FORMAT.stamp({"shapes": shapes})

    @classmethod
    def from_dict(cls, document: object) -> "UrlShapes":
        def build(body: Mapping[str, Any]) -> UrlShapes:
            return cls(
                tuple(_Shape(s["host"], tuple(s["slots"]), s["kind"], tuple(s["any_of"])) for s in body["shapes"])
            )

        return _FORMAT.parse(document, build)


def is_file(text: str) -> bool:
    """Whether a link is to an image, a document or a recording."""
    value = _read(text[:LONGEST_LINK])
    return value is not None and value.kind != "page"


def learn_shapes(texts: Iterable[str]) -> UrlShapes:
    """Learn from a column's values. Each of them that is a link matches the result."""
    values = [value for text in dict.fromkeys(texts) if (value := _read(text))]
    hosts = _host_shapes(Counter(value.host for value in values))
    groups: dict[tuple[str, str], list[_Value]] = defaultdict(list)
    for value in values:
        host = hosts[value.host]
        groups[host, "any" if host == _ANY_HOST and value.kind == "page" else value.kind].append(value)
    sizes: Counter[_Shape] = Counter()
    for (host, kind), group in groups.items():
        if host == _ANY_HOST:
            sizes[_Shape(host, (_PATH,), kind)] = len(group)
            continue
        by_depth: dict[int, list[_Value]] = defaultdict(list)
        for value in group:
            by_depth[len(value.segments)].append(value)
        if sum(map(bool, by_depth)) >= _MANY_DEPTHS:
            deep = [value for value in group if value.segments]
            sizes[_Shape(host, (*_slots(deep)[:-1], _PATH), kind)] = len(deep)
            by_depth = {0: by_depth[0]} if 0 in by_depth else {}
        for alike in by_depth.values():
            sizes[_shape_at_one_depth(host, kind, alike)] = len(alike)
    return UrlShapes(tuple(sorted(sizes, key=lambda shape: (shape.host == _ANY_HOST, -sizes[shape], str(shape)))))


@lru_cache(maxsize=1 << 12)
def _read(text: str) -> _Value | None:
    text = text.strip()
    parts = _PARTS.match(text)
    if parts is None or (_NOT_A_LINK.match(text) and not parts[2]):
        return None
    host = (parts[1] or parts[2] or "").lower().removeprefix("www.")
    segments = tuple(unquote(segment.partition(";")[0]) for segment in parts[3].split("/") if segment.strip("."))
    kind = (
        FILE_KINDS.get(segments[-1].rpartition(".")[2].lower(), "page") if segments and "." in segments[-1] else "page"
    )
    pairs = (pair.partition("=") for pair in re.split("[&;]", parts[4])) if parts[4] else ()
    return _Value(_DIGITS.sub("{number}", host), segments, kind, tuple((name, value) for name, _, value in pairs))


def _parent(host: str) -> str:
    """The host without its first label, as a wildcard; the host itself if no name would be left."""
    rest = host.partition(".")[2]
    return f"{_TEXT}.{rest}" if re.search(r"[^.]{4}\.", rest) else host


def _on_host(host: str, shape: str) -> bool:
    return host == shape or (bool(host) and (shape == _ANY_HOST or (shape[:6] == _TEXT and shape == _parent(host))))


def _host_shapes(counts: Counter[str]) -> dict[str, str]:
    siblings = Counter(map(_parent, counts))
    shapes = {host: _parent(host) if siblings[_parent(host)] > 1 else host for host in counts}
    if len(set(shapes.values()) - {""}) >= _MANY_HOSTS:
        return {host: host and _ANY_HOST for host in counts}
    return shapes


def _slots(values: Sequence[_Value]) -> list[str]:
    """For each position that all the values have, the word that they share there, or a wildcard."""
    slots = []
    for tokens in zip(*(value.segments for value in values), strict=False):
        word = tokens[0]
        fixed = len(values) >= _FEWEST_FOR_A_WORD and len(set(tokens)) == 1
        lasting = not _is_dated(word) and word.isprintable() and "{" not in word and redact(word) == word
        slots.append(word if fixed and lasting else _TEXT)
    return slots


def _is_dated(segment: str) -> bool:
    words = re.findall(r"[^\W\d_]+", segment.lower())
    return bool(_DIGITS.search(segment)) or any(word in _SEASONS or is_plainly_calendar(word) for word in words)


def _shape_at_one_depth(host: str, kind: str, values: Sequence[_Value]) -> _Shape:
    slots = _slots(values)
    if len({value.segments for value in values}) > 1 or len(values) < _FEWEST_FOR_A_WORD:
        return _Shape(host, (*slots[:-1], _TEXT) if slots else (), kind)
    seen: dict[str, set[str]] = defaultdict(set)
    for value in values:
        for name, text in value.query:
            seen[name].add(text)
    varying = tuple(sorted(name for name, texts in seen.items() if len(texts) > 1 and name.isprintable()))
    shape = _Shape(host, tuple(slots), kind, varying)
    return shape if all(map(shape.holds, values)) else _Shape(host, tuple(slots), kind)
