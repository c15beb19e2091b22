"""The values that a scraper reads, each tied to the field of its output that it feeds."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any

from datapro.patching.cleanup import compares_with_none, guess_cleanups
from datapro.patching.code import SourceCode
from datapro.patching.operations import EACH, RESOLVE, Cleanup, CleanupFails, clean, undisguised
from datapro.patching.outline import CallSite, PageKind
from datapro.patching.trace import Path
from datapro.patterns.types.links import is_absolute, is_link
from datapro.records import ORIGIN_FIELDS, Record, cell_items, cell_values, flatten
from datapro.sampling import spread
from datapro.tracing.hooks import EXTRACTED, FOLLOWED

_GIVEN_OUT = 0.8  # of the cleaned values must be in a field; the scraper may drop some rows
_JOINTS = (None, " ", "", ", ")
_TRIED_UNITS, _TRIED_VALUES = 60, 2000
_SHORTEST_TELLING = 3  # characters; a shorter value is inside other texts by chance

OldUnit = tuple[int, Path]  # a page of the good run, and a row on it


@dataclass
class OutputValues:
    """What the good run gave out. A field of nested rows is named like `reviews.author`."""

    values: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    lists: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, records: Iterable[Record]) -> "OutputValues":
        output = cls()
        for record in records:
            output.add(record)
        return output

    def add(self, record: Record, prefix: str = "") -> None:
        for name, cell in record.items():
            items = cell_items(cell)
            if items and all(isinstance(item, Mapping) for item in items):
                for item in items:
                    self.add(flatten(item), f"{prefix}{name}.")
            elif name not in ORIGIN_FIELDS:
                self.values[prefix + name].update(cell_values(cell))
                self.lists.update([prefix + name] if items else [])


@dataclass(frozen=True, eq=False)
class SiteReading:
    """A call that gives values, with the clean-up that follows it."""

    site: CallSite
    rows: CallSite | None  # the call whose matches are its rows
    cleanup: Cleanup = ()
    joint: str | None = None
    fields: tuple[str, ...] = ()
    is_understood: bool = False  # the clean-up gives what the scraper gave out, or the links that it followed
    is_partial: bool = False  # the clean-up ends before an operation that disguises the value
    is_single: bool = False  # it never gave two values, so what the scraper would do with two is not known
    old: Mapping[OldUnit, list[Any]] = field(default_factory=dict)
    guards: frozenset[int] = frozenset()  # the operations that an empty value came to, and did no harm
    needs_none: bool = False  # where there is no value, an empty text may be taken for one
    had_blanks: bool = False  # its lists had blank items, which the scraper therefore copes with
    overruled: Set[OldUnit] = frozenset()  # where it gave a value, but an earlier reading gave the field's
    only_with: "SiteReading | None" = None  # it counts where that gives a value, as the price before a sale

    def items(self, raws: Sequence[Any], base: str, is_guarded: Callable[[int], bool] | None = None) -> list[Any]:
        """What the clean-up gives, blank texts included."""
        cleaned = (clean(self.cleanup, raw, base, is_guarded or self.guards.__contains__) for raw in raws)
        items = [item for one in cleaned for item in (one if isinstance(one, list | tuple) else [one])]
        items = [item for item in items if item is not None]
        if not all(isinstance(item, str) or cell_items(item) is None for item in items) or any(map(_is_object, items)):
            raise CleanupFails
        if self.is_single and len(set(items)) > 1:
            raise CleanupFails
        return items if self.joint is None else [self.joint.join(map(str, items))]

    @property
    def old_values(self) -> list[str]:
        return [text for cell in self.old.values() for text in cell_values(cell)]

    @property
    def gives_links(self) -> bool:
        return all(map(is_link, self.old_values))


def filled(items: Sequence[Any]) -> list[Any]:
    return [item for item in items if str(item).strip()]


def has_blanks(items: Sequence[Any]) -> bool:
    return 0 < len(filled(items)) < len(items)


def read_kind(kind: PageKind, output: OutputValues, code: SourceCode) -> list[SiteReading]:
    """In the order of the calls. One that never gave a value is left out, since nothing is known of it."""
    readings = [reading for root in kind.roots for reading in _below(root, None, kind, output, code)]
    for first in [one for one in readings if one.is_understood and one.fields]:
        readings = [new for one in readings for new in _behind(first, one, readings, kind, output, code)]
    order = kind.sites
    return sorted(readings, key=lambda reading: order.index(reading.site))


def _behind(
    first: SiteReading,
    reading: SiteReading,
    readings: Sequence[SiteReading],
    kind: PageKind,
    output: OutputValues,
    code: SourceCode,
) -> list[SiteReading]:
    """A reading anew, if it gives the field only where `first` does not, as `regular` in `sale or regular`."""
    won, own = ({unit for unit, cell in one.old.items() if cell} for one in (first, reading))
    is_rival = reading.rows is first.rows and (reading.fields == first.fields or not reading.is_understood)
    if not is_rival or not won < own or reading.site is first.site:
        return [reading]
    blank = SiteReading(reading.site, reading.rows)
    rest = [one for one in _readings(blank, kind, output, code, won) if one.is_understood]
    if not (rest := [replace(one, overruled=won) for one in rest if one.fields == first.fields]):
        return [reading]
    _put_before(first.site, reading.site, kind)
    fed = {one.fields for one in readings if one.is_understood} | {first.fields, ()}
    others = (one for one in _readings(blank, kind, output, code, own - won) if one.is_understood)
    return [*rest, *(replace(one, only_with=first) for one in others if one.fields not in fed)]


def _put_before(first: CallSite, second: CallSite, kind: PageKind) -> None:
    for one, other in zip(first.chain, second.chain, strict=False):
        if one is not other:
            calls = one.parent.children if one.parent else kind.roots
            if calls.index(one) > calls.index(other):
                calls.remove(one)
                calls.insert(calls.index(other), one)
            return


def _below(
    site: CallSite, rows: CallSite | None, kind: PageKind, output: OutputValues, code: SourceCode
) -> Iterator[SiteReading]:
    if site.gives_values:
        yield from _readings(SiteReading(site, rows), kind, output, code)
    if rows is None and _gives_rows(site):
        rows, site.children = site, [child for child in site.children if child.pick is not None]
        start = min(child.pick.start or 0 for child in site.children if child.pick and child.is_in_loop)
        for child in site.children:
            child.pick = slice(start, None)  # also one that only some rows called for
    for child in site.children:
        yield from _below(child, rows, kind, output, code)


def _gives_rows(site: CallSite) -> bool:
    """Whether the scraper loops over its matches and reads several values of each, and not just of their parts."""
    count = sum(one.gives_values for child in site.children if child.pick for one in child.below())
    inner = (one for child in site.children for one in child.below())
    is_outer = any(sum(s.gives_values for s in one.below()) == count and _gives_rows(one) for one in inner)
    return count > 1 and any(child.is_in_loop for child in site.children) and not is_outer


def _readings(
    blank: SiteReading, kind: PageKind, output: OutputValues, code: SourceCode, unused: Set[OldUnit] = frozenset()
) -> list[SiteReading]:
    site, depth = blank.site, len(blank.rows.chain) if blank.rows else 0
    raws: defaultdict[OldUnit, list[Any]] = defaultdict(list)
    for page, results in site.results.items():
        for path, result in sorted(results.items()):
            raws[page, path[:depth]] += [] if type(result) is int or (page, path[:depth]) in unused else [result]
    had_empty = any("" in given for given in raws.values())
    blank = replace(blank, needs_none=not had_empty and compares_with_none(code, site.stacks[0]))

    def tried(cleanup: Cleanup, joint: str | None = None) -> SiteReading | None:
        reading, guards = replace(blank, cleanup=cleanup, joint=joint), set[int]()

        def guard(step: int) -> bool:
            guards.add(step)
            return True

        try:
            items = {unit: reading.items(given, kind.pages[unit[0]].url or "", guard) for unit, given in raws.items()}
        except CleanupFails:
            return None
        old = {unit: filled(some) for unit, some in items.items()}
        reading = replace(reading, guards=frozenset(guards), had_blanks=any(map(has_blanks, items.values())))
        is_single = joint is None and all(len(cell) <= 1 for cell in old.values())
        return replace(reading, old=old, is_single=is_single) if any(old.values()) else None

    guesses = [(EACH, RESOLVE)] if site.ask.method in (FOLLOWED, EXTRACTED) else guess_cleanups(code, site.stacks[0])
    plain = [reading for guess in guesses if (reading := tried(guess))]
    joined = (tried(one.cleanup, joint) for one in plain if not one.is_single for joint in _JOINTS[1:])
    if fed := _fed([*plain, *filter(None, joined)], output, code):
        return [one if one.gives_links else _undisguised(one, tried) for one in fed]
    if links := next((one for one in plain if one.cleanup and all(map(is_absolute, one.old_values))), None):
        return [replace(links, is_understood=True)]
    as_read = next((one for one in plain if not one.cleanup), None)
    if as_read and all(map(is_absolute, as_read.old_values)):
        return [replace(as_read, is_understood=True)]
    return [replace(as_read, fields=_touched(as_read, output))] if as_read else []


def _undisguised(reading: SiteReading, tried: Callable[[Cleanup, str | None], SiteReading | None]) -> SiteReading:
    cleanup = undisguised(reading.cleanup)
    shorter = tried(cleanup, reading.joint) if cleanup != reading.cleanup else None
    return replace(reading, cleanup=cleanup, old=shorter.old, is_partial=True) if shorter else reading


def _fed(tried: Sequence[SiteReading], output: OutputValues, code: SourceCode) -> list[SiteReading]:
    """For each field, the clean-up that gives most of its values. Of fields with the same values, one is chosen."""
    best: dict[str, tuple[int, SiteReading]] = {}
    for reading in tried:
        cells = [cell_values(cell) for cell in reading.old.values() if cell]
        values = [value for cell in cells for value in cell]
        for name, given_out in output.values.items():
            if sum(value in given_out for value in values) >= _GIVEN_OUT * len(values):
                hits = sum(given_out.issuperset(cell) for cell in cells)
                best[name] = max(best.get(name, (-1, reading)), (hits, reading), key=lambda pair: pair[0])
    alike: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for name, (_, reading) in best.items():
        alike[tuple(reading.old_values)].append(name)
    readings = []
    for names in alike.values():
        words = _words_at(best[names[0]][1].site, code)
        name = min(names, key=lambda name: (name.rpartition(".")[2] not in words, len(output.values[name])))
        reading = best[name][1]
        is_single = reading.is_single and name not in output.lists
        readings.append(replace(reading, fields=(name,), is_understood=True, is_single=is_single))
    return readings


def _words_at(site: CallSite, code: SourceCode) -> set[str]:
    places = [place for one in site.chain[-2:] for place in one.stacks[0][:2]]
    lines = " ".join(
        file.lines[place.line - 1] for place in places if not place.is_lost and (file := code.file(place.file))
    )
    return set("".join(c if c.isalnum() or c == "_" else " " for c in lines).split())


def _touched(reading: SiteReading, output: OutputValues) -> tuple[str, ...]:
    """The fields whose values are in what was read, or hold it."""
    texts = [" ".join(cell_values(cell)).casefold() for cell in reading.old.values() if cell]
    texts, shares = spread(texts, _TRIED_UNITS), {}
    for name, values in output.values.items():
        some = [value.casefold() for value in sorted(values)[:_TRIED_VALUES] if len(value) >= _SHORTEST_TELLING]
        shares[name] = sum(any(v in text or (len(text) > 8 and text in v) for v in some) for text in texts) / len(texts)
    least = max(0.1, max(shares.values(), default=0.0) / 2)  # the rows of a table of facts each feed another field
    return tuple(name for name, share in shares.items() if share >= least)


def _is_object(item: Any) -> bool:
    return isinstance(item, dict) or type(item).__name__ == "Match"
