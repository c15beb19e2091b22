"""A trace as an outline of the scraper: for each kind of page, the tree of the calls that it makes there."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from datapro.patching.trace import Ask, Path, Stack, Trace, TracedPage
from datapro.tracing.writer import WHOLE

ONLY = slice(None)
_SAME_KIND = 0.5  # pages that were parsed at different lines are of one kind if this share of the calls is the same


@dataclass(eq=False)
class CallSite:
    """A call in the user's code, over all the pages of a kind."""

    ask: Ask
    parent: "CallSite | None"
    stacks: list[Stack] = field(default_factory=list)
    children: list["CallSite"] = field(default_factory=list)
    results: defaultdict[int, dict[Path, Any]] = field(default_factory=lambda: defaultdict(dict))  # by page
    traced_as: Ask | None = None  # where the library made another call of what the user wrote

    @property
    def chain(self) -> list["CallSite"]:
        return [*self.parent.chain, self] if self.parent else [self]

    @property
    def place(self) -> str:
        return str(self.stacks[0][0]) if self.stacks[0] else "A rule of the spider"

    def below(self) -> Iterator["CallSite"]:
        """Itself, and all that is called on its matches."""
        yield self
        for child in self.children:
            yield from child.below()

    @cached_property
    def gives_values(self) -> bool:
        return any(type(result) is not int for page in self.results.values() for result in page.values())

    @cached_property
    def always_matched(self) -> bool:
        return all(all(page.values()) for page in self.results.values())

    @property
    def never_matched_two(self) -> bool:
        results = (result for page in self.results.values() for result in page.values())
        return all(len(one) <= 1 if isinstance(one, list) else type(one) is not int or one <= 1 for one in results)

    @property
    def pages_matched(self) -> int:
        return sum(any(page.values()) for page in self.results.values())

    @cached_property
    def pick(self) -> slice | None:
        """Which of its parent's matches it is made on. None where it is made on their list as a whole.

        Where the parent never had two, the scraper may loop or take the first, which is ONLY.
        """
        taken: defaultdict[tuple[int, Path], set[int]] = defaultdict(set)
        for page, results in self.results.items():
            for path in filter(None, results):
                taken[page, path[:-1]].add(path[-1])
        numbers = set[int]().union(*taken.values())
        if self.parent is None or WHOLE in numbers:
            return None
        counts = {(page, path): self.parent.results[page].get(path, 0) for page, path in taken}
        if any(len(ones) > 1 for ones in taken.values()):  # a loop, which may skip a header
            return slice(min(numbers), None)
        if max(counts.values()) <= 1:
            return ONLY
        if len(numbers) == 1:
            return slice(min(numbers), min(numbers) + 1)
        return slice(-1, None) if all(taken[key] == {counts[key] - 1} for key in taken) else slice(0, None)

    @property
    def is_in_loop(self) -> bool:
        """Whether it was made on several matches of its parent."""
        return any(len(page) > len({path[:-1] for path in page}) for page in self.results.values())

    def absorb(self, other: "CallSite") -> None:
        self.stacks += other.stacks
        self.children += other.children
        for child in other.children:
            child.parent = self
        for page, results in other.results.items():
            self.results[page] |= results


@dataclass(eq=False)
class PageKind:
    pages: list[TracedPage]
    roots: list[CallSite] = field(default_factory=list)

    @property
    def sites(self) -> list[CallSite]:
        return [site for root in self.roots for site in root.below()]


def outline(trace: Trace) -> list[PageKind]:
    """The kinds of page that arrived."""
    labelled: defaultdict[str, list[TracedPage]] = defaultdict(list)
    for page in trace.pages:
        if page.has_arrived:
            labelled[page.kind].append(page)
    kinds: list[list[TracedPage]] = []
    for pages in (branch for label in labelled.values() for branch in _branches(label)):
        if alike := next((kind for kind in kinds if _likeness(kind, pages) > _SAME_KIND), None):
            alike += pages
        else:
            kinds.append(pages)
    return list(map(kind_of, kinds))


def _branches(pages: Sequence[TracedPage]) -> list[list[TracedPage]]:
    """One callback may serve both lists and items, and then makes none of the same calls on the two."""
    branches: list[list[TracedPage]] = []
    for page in sorted(pages, key=lambda page: not page.calls):
        if alike := next((branch for branch in branches if not page.calls or _likeness(branch, [page])), None):
            alike.append(page)
        else:
            branches.append([page])
    return branches if len(branches) > 1 else [list(pages)]


def sort_pages(kinds: Sequence[PageKind], trace: Trace) -> dict[PageKind, list[TracedPage]]:
    """Another run's pages, under the kinds of this one."""
    found: dict[PageKind, list[TracedPage]] = {kind: [] for kind in kinds}
    for page in trace.pages if kinds else ():
        scores = {kind: (_likeness(kind.pages, [page]), page.kind in {p.kind for p in kind.pages}) for kind in kinds}
        best = max(kinds, key=lambda kind: sum(scores[kind]))
        if any(scores[best]):
            found[best].append(page)
    return found


def kind_of(pages: Sequence[TracedPage]) -> PageKind:
    kind, known = PageKind(list(pages)), dict[Hashable, CallSite]()
    for number, page in enumerate(pages):
        sites: list[CallSite] = []
        for call in page.calls:
            parent = None if call.parent is None else sites[call.parent]
            above = () if call.parent is None else page.calls[call.parent].stack
            key = (parent, call.ask, _own_part(call.stack, above))
            if key not in known:
                known[key] = CallSite(call.ask, parent)
                (parent.children if parent else kind.roots).append(known[key])
            sites.append(site := known[key])
            site.results[number].update(call.results)
            if call.stack not in site.stacks:
                site.stacks.append(call.stack)
    return kind


def _own_part(stack: Stack, above: Stack) -> Stack:
    """Up to the function that the parent's call was under too. How that function was reached makes no difference."""
    shared = {(place.file, place.function) for place in above}
    return stack[: next((n + 1 for n, p in enumerate(stack) if not above or (p.file, p.function) in shared), None)]


def _likeness(one: Sequence[TracedPage], other: Sequence[TracedPage]) -> float:
    asks = [{call.ask for page in pages for call in page.calls if call.parent is None} for pages in (one, other)]
    return len(asks[0] & asks[1]) / max(1, min(map(len, asks)))
