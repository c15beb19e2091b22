"""The links of a set of hubs, gathered by page and by path."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from datapro.urls.parse import Address, parse
from datapro.urls.patterns import NUMBER, TEXT, Slots

# A parameter that is carried to this many paths belongs to the visit and not to the page.
_FEWEST_PATHS_FOR_AMBIENT = 4
_FEWEST_POOLED_HOSTS = 4
# Not a registry's own level, as in com and co.uk, and not the rest of an IP address.
_OWNED_DOMAIN = re.compile(r"(?!(?:com?|org?|net?|gov?|edu|ac)\.[a-z]{2}$)[^.]+\..*[a-z]")
_PAGE_WORDS = frozenset({"page", "seite", "pagina", "strona", "sayfa"})
_PAGE_IN_ONE_SEGMENT = re.compile(r"(page[-_:=]?)\d{1,4}((?:\.html?)?)")


@dataclass(slots=True, eq=False)
class Link:
    """One distinct address, with the first URL that spelled it."""

    address: Address
    url: str
    hubs: list[int] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Route:
    """The links that share a path. `paging` holds the slots of a page number that some of them end with."""

    segments: tuple[str, ...]
    links: list[Link] = field(default_factory=list)
    hubs: set[int] = field(default_factory=set)
    paging: tuple[str, ...] = ()
    names: frozenset[str] = frozenset()
    variants: int = 1


@dataclass(eq=False)
class PathClass:
    """The forms of path that lead to one kind of page. The first one stands for them all."""

    forms: list[Slots]
    routes: list[Route]


@dataclass(frozen=True)
class HostSample:
    """The links to one host. `ambient` names the parameters that the site copies from a page to all its links."""

    host: str
    routes: Sequence[Route]
    hubs: int
    links: int
    ambient: frozenset[str]


def gather(hubs: Sequence[Sequence[str]]) -> list[HostSample]:
    by_url: dict[str, Link | None] = {}
    by_address: dict[Address, Link] = {}
    for hub, urls in enumerate(hubs):
        for url in urls:
            if url not in by_url:
                address = parse(url)
                by_url[url] = by_address.setdefault(address, Link(address, url)) if address else None
            if (link := by_url[url]) and link.hubs[-1:] != [hub]:
                link.hubs.append(hub)
    hosts = _pooled_hosts(by_address.values(), len(hubs))
    by_host: dict[str, list[Link]] = defaultdict(list)
    for link in by_address.values():
        by_host[hosts[link.address.host]].append(link)
    return [_sample(host, links, len(hubs)) for host, links in by_host.items()]


def _pooled_hosts(links: Iterable[Link], hubs: int) -> dict[str, str]:
    """Sub-domains that come and go with the hub, as users' or towns' do, share a wildcard.

    So does a sibling that is often linked, if its paths start as theirs do.
    """
    seen_in: dict[str, set[int]] = defaultdict(set)
    starts: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for link in links:
        seen_in[link.address.host].update(link.hubs)
        starts[link.address.host].add(link.address.segments[:1])
    families: dict[str, list[str]] = defaultdict(list)
    for host in seen_in:
        if _OWNED_DOMAIN.match(parent := host.partition(".")[2]):
            families[parent].append(host)
    pooled = {host: host for host in seen_in}
    for parent, hosts in families.items():
        rare = {host for host in hosts if len(seen_in[host]) <= max(1, hubs // 4) or re.match(r"[a-z-]+\d+\.", host)}
        if len(rare) >= _FEWEST_POOLED_HOSTS:
            usual = {start for host in rare for start in starts[host]}
            pooled.update((host, f"{TEXT}.{parent}") for host in hosts if starts[host] <= usual)
    return pooled


def _sample(host: str, links: Sequence[Link], hubs: int) -> HostSample:
    pagings = {link: paging for link in links if (paging := _paging(link.address.segments))}
    # A pager leads to page 2 or 3. Without those, the number more likely names a page of content.
    if not any(re.search(r"(?<!\d)[23](?!\d)", link.address.segments[-1]) for link in pagings):
        pagings = {}
    routes: dict[tuple[str, ...], Route] = {}
    for link in links:
        paging = pagings.get(link, ())
        segments = link.address.segments[: -len(paging)] if paging else link.address.segments
        route = routes.get(segments) or routes.setdefault(segments, Route(segments))
        route.links.append(link)
        route.hubs.update(link.hubs)
        route.paging = paging or route.paging
    ambient = _ambient_names(routes.values())
    for route in routes.values():
        queries = {tuple(pair for pair in link.address.query if pair[0] not in ambient) for link in route.links}
        route.variants = len(queries)
        if any(queries):
            route.names = frozenset(name for query in queries for name, _ in query)
    return HostSample(host, list(routes.values()), hubs, len(links), ambient)


def _paging(segments: tuple[str, ...]) -> tuple[str, ...]:
    if len(segments) >= 2 and segments[-2] in _PAGE_WORDS and segments[-1].isascii() and segments[-1].isdigit():
        return segments[-2], NUMBER
    if len(segments) >= 2 and (paged := _PAGE_IN_ONE_SEGMENT.fullmatch(segments[-1])):
        return (f"{paged[1]}{NUMBER}{paged[2]}",)
    return ()


def _ambient_names(routes: Iterable[Route]) -> frozenset[str]:
    """Sessions, search words to highlight, languages: each value is seen on several paths."""
    paths: dict[str, Counter[str]] = defaultdict(Counter)
    for route in routes:
        for name, value in {pair for link in route.links for pair in link.address.query}:
            paths[name][value] += 1
    return frozenset(
        name
        for name, counts in paths.items()
        if 2 * sum(count for count in counts.values() if count >= _FEWEST_PATHS_FOR_AMBIENT) > counts.total()
    )
