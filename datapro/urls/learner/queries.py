"""Classes within one path: a query is ignored unless a parameter says which kind of page is served."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from datapro.urls.learner import segment_kinds
from datapro.urls.learner.sample import HostSample, Link, PathClass
from datapro.urls.parse import masked
from datapro.urls.patterns import TEXT, is_open

# Frameworks' names for the parameter that picks the handler. They mean that on any path.
_HANDLER_NAMES = frozenset(
    {"action", "act", "do", "cmd", "op", "task", "controller", "route", "module", "fuseaction", "main_page", "dispatch"}
    | {"template"}
)
# These pick the handler where one script serves the whole site, and a mere layout elsewhere.
_WEAK_HANDLER_NAMES = frozenset({"a", "r", "c", "m", "view", "mode", "page", "option", "mod", "show", "func", "method"})
# These name the item or the search, however few values they have.
_SUBJECT_NAME = re.compile(r"(?:\w+_)?id|title|slug|search|query|keywords?", re.IGNORECASE)
# These arrange a page without changing its kind.
ARRANGING_NAME = re.compile(
    r"page[ds]?|page_?(?:no|num|number|size)|pg|start|offset|limit|per_?page|(?:sort|order)(?:_?(?:by|dir|order))?|dir"
    r"|h?l|lang(?:uage)?|locale|currency|ref(?:er+er)?|source|from|highlight",
    re.IGNORECASE,
)
# A link that carries one of these was not seen to be harmless, so it belongs to no class that was learned without it.
_ALWAYS_DECIDING = ("action", "do")

_KEYWORD = re.compile(r"[A-Za-z][A-Za-z_./:-]{0,40}\d?")
_ENTRY_SCRIPT = re.compile(r"(?:index|default|main)\.\w+", re.IGNORECASE)
_FOLDER = re.compile(r"/?[a-z_-]+/(?=.)")
# How much of the variety in the other parameters a value must explain to count as deciding them.
_LEAST_EXPLAINED = 0.3
# A class needs few conditions, and each costs a look at the query.
_MOST_CONDITIONS = 3
_MOST_HANDLERS = 60
# Beside a site's one entrance there is a menu, and little else.
_MOST_MENU_ENTRIES = 20
_MOST_ELSEWHERE = 0.1


@dataclass(frozen=True)
class QueryClass:
    links: Sequence[Link]
    query: tuple[tuple[str, str], ...] = ()
    without: tuple[str, ...] = ()

    def having(self, name: str, value: str, links: Sequence[Link]) -> "QueryClass":
        return QueryClass(links, (*self.query, (name, value)), self.without)

    def lacking(self, name: str, links: Sequence[Link]) -> "QueryClass":
        return QueryClass(links, self.query, (*self.without, name))

    def settled(self) -> set[str]:
        return {*self.without, *(name for name, _ in self.query)}


def learn_queries(path_class: PathClass, sample: HostSample) -> Iterator[QueryClass]:
    links = [link for route in path_class.routes for link in route.links]
    for found in _split(QueryClass(links), sample.ambient, serves_all=_serves_all(path_class, len(links), sample)):
        seen = found.settled().union(name for link in found.links for name, _ in link.address.query)
        yield replace(found, without=(*found.without, *(name for name in _ALWAYS_DECIDING if name not in seen)))


def _serves_all(path_class: PathClass, links: int, sample: HostSample) -> bool:
    """Whether the path is the site's one entrance, and so says nothing about the page."""
    form = path_class.forms[0]
    if any(map(is_open, form)):
        return False
    if not form or _ENTRY_SCRIPT.fullmatch(form[-1]):
        return True
    if 2 * links <= sample.links or re.search("search|find", form[-1], re.IGNORECASE):
        return False
    # A list with many filters has most of the links too, but its items lie elsewhere.
    own = set(path_class.routes)
    others = [route.variants for route in sample.routes if route not in own]
    elsewhere = max(others, default=0) if segment_kinds.is_script(form[-1]) else sum(others)
    return elsewhere <= max(_MOST_MENU_ENTRIES, _MOST_ELSEWHERE * links)


def _split(whole: QueryClass, ambient: frozenset[str], *, serves_all: bool) -> Iterator[QueryClass]:
    waiting = [(whole, False)]
    while waiting:
        group, has_handler = waiting.pop()
        values = _values_by_name(group) if len(group.query) < _MOST_CONDITIONS else {}
        if name := _handler(values, group, serves_all=serves_all, by_name_only=has_handler):
            waiting += [(group.having(name, value, links), True) for value, links in _by_keyword(values[name]).items()]
        elif serves_all and not has_handler and (name := _subject(values, group, ambient)):
            yield from (group.having(name, value, links) for value, links in _by_namespace(values[name]).items())
        else:
            yield group
            continue
        taken = {link for links in values[name].values() for link in links}
        if rest := [link for link in group.links if link not in taken]:
            waiting.append((group.lacking(name, rest), has_handler))


def _values_by_name(group: QueryClass) -> dict[str, dict[str, list[Link]]]:
    """For each parameter, the commonest first, the links with each of its values."""
    values: dict[str, dict[str, list[Link]]] = defaultdict(lambda: defaultdict(list))
    settled = group.settled()
    if len(settled) > _MOST_HANDLERS:
        return {}
    for link in group.links:
        for name, value in dict(link.address.query).items():
            if name not in settled:
                values[name][value].append(link)
    return dict(sorted(values.items(), key=lambda item: (-_count(item[1]), item[0])))


def _count(by_value: dict[str, list[Link]]) -> int:
    return sum(map(len, by_value.values()))


def _handler(
    values: dict[str, dict[str, list[Link]]], group: QueryClass, *, serves_all: bool, by_name_only: bool
) -> str | None:
    for name, by_value in sorted(values.items(), key=lambda item: not _is_handler_name(item[0])):
        keywords = {v: links for v, links in by_value.items() if _KEYWORD.fullmatch(v) and masked(name, v) == v}
        count = _count(by_value)
        if len(keywords) > _MOST_HANDLERS or _count(keywords) < 0.8 * count:
            continue
        if _is_handler_name(name):
            return name
        if _SUBJECT_NAME.fullmatch(name):
            continue
        recurring = sum(len(links) for links in keywords.values() if len(links) > 1 or len(links[0].hubs) > 2)
        if (
            serves_all
            and len(keywords) > 1
            and recurring >= 0.8 * count
            and not any(map(segment_kinds.prefix, keywords))
        ):
            named = name.lower() in _WEAK_HANDLER_NAMES
            if named or (not by_name_only and 2 * count > len(group.links) and _decides_others(keywords)):
                return name
    return None


def _is_handler_name(name: str) -> bool:
    return name.lower().lstrip("@_") in _HANDLER_NAMES


def _decides_others(by_value: dict[str, list[Link]]) -> bool:
    """Whether knowing the value tells which other parameters a link has."""
    sets = [Counter(frozenset(name for name, _ in link.address.query) for link in links) for links in by_value.values()]
    together: Counter[frozenset[str]] = Counter()
    for counts in sets:
        together.update(counts)
    # With few links for each value, any value would seem to explain much.
    enough = together.total() >= 4 * len(sets)
    return enough and sum(map(_entropy, sets)) < (1 - _LEAST_EXPLAINED) * _entropy(together)


def _entropy(counts: Counter[frozenset[str]]) -> float:
    total = counts.total()
    return -sum(count * math.log(count / total) for count in counts.values())


def _by_keyword(by_value: dict[str, list[Link]]) -> dict[str, list[Link]]:
    grouped: dict[str, list[Link]] = defaultdict(list)
    for value, links in by_value.items():
        grouped[value if _KEYWORD.fullmatch(value) else TEXT] += links
    return grouped


def _subject(values: dict[str, dict[str, list[Link]]], group: QueryClass, ambient: frozenset[str]) -> str | None:
    """The parameter that names what the page is about, as `p` and `cat` do in /?p=12 and /?cat=3."""
    for name, by_value in values.items():
        if name in ambient or ARRANGING_NAME.fullmatch(name):
            continue
        if len(by_value) > 1 or (len(by_value) == 1 and segment_kinds.is_number(next(iter(by_value)))):
            return name
    return None


def _by_namespace(by_value: dict[str, list[Link]]) -> dict[str, list[Link]]:
    """Part the values that are paths or names in a namespace. One that takes many queries is a program of its own."""
    starts = {
        value: segment_kinds.prefix(value) or "".join(_FOLDER.findall(value)[:1] if _FOLDER.match(value) else ())
        for value in by_value
    }
    support = Counter(starts.values())
    grouped: dict[str, list[Link]] = defaultdict(list)
    for value, links in by_value.items():
        start = starts[value]
        if (
            start
            and len(links) >= 5
            and len({hub for link in links for hub in link.hubs}) >= 5
            and _KEYWORD.fullmatch(value)
        ):
            grouped[value] += links
        else:
            grouped[start + TEXT if support[start] > 1 or len(links[0].hubs) > 2 else TEXT] += links
    return grouped
