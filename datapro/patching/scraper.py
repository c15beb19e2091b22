"""All that a good run and the source code say of a scraper: its calls, what they feed, and where they are written."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import libcst as cst

from datapro.patching.code import SourceCode
from datapro.patching.columns import SiteColumn, tables_of
from datapro.patching.diffs import would_show_secret
from datapro.patching.literals import BUILT, IMPLIED, Spot, can_write, find_spots, strings_of
from datapro.patching.outline import CallSite, outline
from datapro.patching.readings import OutputValues, read_kind
from datapro.patching.trace import Ask, Trace, digest_of
from datapro.records import Record
from datapro.wording import listed


class TracedScraper:
    """`sources` are its files as they are now."""

    def __init__(self, good: Trace, records: Iterable[Record], sources: Mapping[str, bytes]) -> None:
        self.code = SourceCode(sources)
        self.edited = sorted(name for name, digest in good.code.items() if digest != digest_of(sources.get(name, b"")))
        self.kinds = outline(good.moved_to(sources))
        self.records = list(records)
        self.spots = {
            site: find_spots(site, self.code) for kind in self.kinds for site in kind.sites if site.ask.is_search
        }
        for kind in self.kinds:
            self._merge_twins(kind.roots)
        output = self._output = OutputValues.of(self.records)
        readings = {kind: read_kind(kind, output, self.code) for kind in self.kinds}
        self.tables = {kind: tables_of(kind, readings[kind], output, self.kinds) for kind in self.kinds}
        self.columns = [column for tables in self.tables.values() for table in tables for column in table.columns]
        self._users: defaultdict[cst.CSTNode, set[CallSite]] = defaultdict(set)
        for site in self.spots:
            for node in self.nodes_of(site):
                self._users[node].add(site)

    def spots_of(self, site: CallSite) -> list[Spot]:
        spots = self.spots.get(site, [])
        return [] if isinstance(spots, str) else spots

    def nodes_of(self, site: CallSite) -> list[cst.CSTNode]:
        return [node for spot in self.spots_of(site) for node in spot.nodes]

    def place_of(self, site: CallSite) -> str:
        """Where its selector is written, or else where it is called."""
        node = next(iter(self.nodes_of(site)), None)
        return f"{self.code.home(node).name}:{self.code.home(node).ranges[node].start.line}" if node else site.place

    def columns_of(self, site: CallSite) -> list[SiteColumn]:
        return [column for column in self.columns if any(site in one.site.chain for one in column.readings)]

    def feeds(self, *sites: CallSite) -> tuple[str, ...]:
        return tuple(dict.fromkeys(p for site in sites for column in self.columns_of(site) for p in column.purposes))

    def unfed(self) -> list[str]:
        """The fields that no traced call feeds, but for the page's address and those that are the same in each row."""
        fed = {name for column in self.columns for name in column.fields}
        urls = {page.url for kind in self.kinds for page in kind.pages}
        fields = self._output.values.items()
        return [name for name, values in fields if name not in fed and len(values) > 1 and values.isdisjoint(urls)]

    def sharers(self, site: CallSite) -> set[CallSite]:
        """The calls that get their selector from the same string, itself among them."""
        return {site}.union(*(self._users[node] for node in self.nodes_of(site)))

    def freedom(self, site: CallSite) -> tuple[bool, bool]:
        """Whether to look for another selector for a call, and whether the call's method may change with it.

        One that cannot be written into the code is looked for all the same, to be told to the user.
        """
        sharers, spots = self.sharers(site), self.spots_of(site)
        is_free = site.ask.is_search and len({(one.ask, self.feeds(one)) for one in sharers}) == 1
        is_implied = self.spots.get(site) == IMPLIED and not self._is_edited(site)
        return is_free and not is_implied, all(spot.call for spot in spots)

    def can_write(self, site: CallSite, ask: Ask) -> bool:
        return all(can_write(site.ask, ask, spot) for spot in self.spots_of(site))

    def obstacle(self, site: CallSite) -> str | None:
        """Why a new selector cannot be put in this one's place."""
        spots = self.spots.get(site, IMPLIED)
        if spots == BUILT and self.edited and not self._is_edited(site):
            return f"{BUILT} Or else it was edited after the last good run, in {listed(self.edited)}."
        if self._is_edited(site):
            return f"It was edited after the last good run, in {listed(self.edited)}. Paste today's, or undo the edit."
        if isinstance(spots, str):
            return spots
        if not self.freedom(site)[0]:
            return (
                f"It serves several fields: {listed(self.feeds(*self.sharers(site)))}. Give each a selector of its own."
            )
        built = (other.ask.selector or "" for other, found in self.spots.items() if found == BUILT)
        if any(spot.call is None for spot in spots) and any(str(site.ask) in selector for selector in built):
            return "Other selectors are built from it while the scraper runs."
        for node in self.nodes_of(site):
            file = self.code.home(node)
            span = file.ranges[next((spot.call for spot in spots if spot.call and node in spot.nodes), node)]
            if file.name.startswith(("../", "/")):
                return "Its file is outside the project's folder, which `git apply` does not leave."
            if would_show_secret(self.code.sources[file.name], file.ranges[node].start.line, span.end.line):
                return "The diff would show a secret on its line or on the next."
        return None

    def has_already(self, site: CallSite, ask: Ask) -> bool:
        """Whether the user has since put this very selector in, as by an earlier patch."""
        texts = [text.encode() for text in strings_of(ask)]
        edited = b"".join(self.code.sources.get(name, b"") for name in self.edited)
        return (
            not self.spots_of(site)
            and bool(texts)
            and all(b'"%s"' % t in edited or b"'%s'" % t in edited for t in texts)
        )

    def _is_edited(self, site: CallSite) -> bool:
        return any(place.is_lost for stack in site.stacks for place in stack[:1])

    def _merge_twins(self, sites: list[CallSite]) -> None:
        """Calls with the same string on the same nodes can only change together."""
        first: dict[object, CallSite] = {}
        for site in list(sites):
            key = (site.ask, repr(site.pick), *self.nodes_of(site)) if self.nodes_of(site) else site
            if (twin := first.setdefault(key, site)) is not site:
                twin.absorb(site)
                sites.remove(site)
                del self.spots[site]
        for site in sites:
            self._merge_twins(site.children)
