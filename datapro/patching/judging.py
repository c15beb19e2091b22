"""Whether a reading is right on the new pages, with the scraper's own calls and clean-up."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from datapro.patching.columns import SiteColumn
from datapro.patching.expected import MOSTLY, Cells, ColumnOutlook, NewUnit, RightValues, is_same
from datapro.patching.operations import CleanupFails
from datapro.patching.outline import CallSite
from datapro.patching.readings import OldUnit, SiteReading, filled, has_blanks
from datapro.patching.replay import CallFails, read_below
from datapro.patching.trace import Ask
from datapro.patterns.types.numbers import to_number
from datapro.records import cell_values

_FITTING = 0.8  # of the values that nothing else vouches for must fit the prototype, which few examples leave narrow
_EMPTIER = 0.3  # by so much may the share of blanks rise

Asks = Mapping[CallSite, Ask]


@dataclass(frozen=True)
class Given:
    """What a reading gives. Without an answer, nothing speaks against it, and nothing proves it."""

    cells: Cells
    answer: RightValues | None
    has_lapsed: bool = False  # it gives nothing, and a later reading stands in for it


@dataclass(frozen=True)
class Judge:
    """Of one reading, from the call `start` on, which is made on `nodes`."""

    reading: SiteReading
    column: SiteColumn
    outlook: ColumnOutlook
    start: CallSite
    nodes: Mapping[NewUnit, list[Any]]
    bases: Sequence[str]
    settled: Mapping[SiteReading, Given]

    @property
    def can_be_right(self) -> bool:
        return all(reading in self.settled for reading in (*self._earlier, self.reading.only_with) if reading)

    def gives_any(self, asks: Asks) -> bool:
        return any(cell for _, cell in self._cells(asks))

    def as_it_is(self, asks: Asks) -> Given | None:
        """A selector that is not changed gets the benefit of a doubt."""
        cells = dict(self._cells(asks))
        if not self.can_be_right or None in cells.values():
            return None
        read: Cells = cells  # type: ignore[assignment]
        for answer in self.outlook.answers:
            if all(self._agrees(unit, cell, answer) or (not cell and self._has_later) for unit, cell in read.items()):
                return Given(read, answer, self._has_later and not any(read.values()))
        if self._has_later and not any(read.values()):
            return Given(read, None)
        return Given(read, None) if self._looks_right(read) else None

    def anew(self, asks: Asks, answer: RightValues | None) -> Given | None:
        """A new selector must give an answer. Where there is none, it must give nothing, or repair's best guess."""
        for one in [answer] if answer else self.outlook.answers:
            cells: dict[NewUnit, list[str]] = {}
            for unit, cell in self._cells(asks, is_strict=True):
                if cell is None or not (self._agrees(unit, cell, one) if cell else self._may_be_blank(unit, one)):
                    break
                cells[unit] = cell
            else:
                if any(cells.values()) and self._fit([cell for unit, cell in cells.items() if unit not in one.cells]):
                    return Given(cells, one)
        if answer or self.outlook.answers:
            return None
        guess = self.outlook.guess
        is_harmless = all(cell is not None and is_same(cell, guess.get(unit, [])) for unit, cell in self._cells(asks))
        return Given({}, None) if is_harmless else None

    def split(self, asks: Asks, answer: RightValues) -> tuple[frozenset[NewUnit], frozenset[NewUnit]]:
        """The units in which it gives the right value, and those in which it gives a wrong one."""
        cells = {unit: cell for unit, cell in self._cells(asks) if cell != []}
        right = {
            unit
            for unit, cell in cells.items()
            if cell and (unit in answer.cells or unit in answer.amounts) and self._agrees(unit, cell, answer)
        }
        return frozenset(right | self._taken.keys()), frozenset(cells.keys() & answer.cells.keys() - right)

    @cached_property
    def _earlier(self) -> Sequence[SiteReading]:
        return self.column.readings[: self.column.readings.index(self.reading)]

    @cached_property
    def _has_later(self) -> bool:
        return self.reading is not self.column.readings[-1]

    @cached_property
    def _taken(self) -> Cells:
        """What earlier readings give."""
        earlier = (self.settled[reading].cells for reading in self._earlier if reading in self.settled)
        return {unit: cell for cells in earlier for unit, cell in cells.items() if cell}

    @cached_property
    def _won_before(self) -> set[OldUnit]:
        return self.column.won_before(self.reading)

    @cached_property
    def _was_trimmed(self) -> bool:
        return all(str(value) == str(value).strip() for cell in self.reading.old.values() for value in cell)

    def _cells(self, asks: Asks, *, is_strict: bool = False) -> Iterator[tuple[NewUnit, list[str] | None]]:
        """None where the scraper would fail, or would give out white space that it did not before."""
        chain = self.reading.site.chain[len(self.start.chain) - 1 :]
        lead = self.reading.only_with and self.settled.get(self.reading.only_with)
        for unit in (unit for unit in self.nodes if unit not in self._taken or self._won_before):
            try:
                raws = read_below(chain, self.nodes[unit], asks)
                values = filled(items := self.reading.items(raws, self.bases[unit[0]]))
            except (CallFails, CleanupFails):
                yield unit, None
                continue
            if unit in self._taken:
                yield from [(unit, None)] if is_strict and self._may_interfere(unit, cell_values(values)) else ()
                continue
            values = [] if lead and not lead.cells.get(unit) else values
            is_loose = is_strict and self._is_untidier(raws, items)
            values = list(dict.fromkeys(values)) if self.column.leads_to and not is_strict else values
            yield (
                unit,
                None
                if is_loose
                else cell_values(values[:1] if self.column.is_next_page and len(set(values)) == 1 else values),
            )

    def _may_interfere(self, unit: NewUnit, cell: list[str]) -> bool:
        """A fallback that is read even where it is not needed must behave there as it did."""
        if not cell:  # the scraper may not test for that
            return self.reading.overruled >= self._won_before
        takes_first = any(operation.name == "TakeFirst" for operation in self.reading.cleanup)
        return not (self.reading.overruled or takes_first or is_same(cell, self._taken[unit]))

    def _is_untidier(self, raws: Sequence[Any], items: Sequence[Any]) -> bool:
        """Than the scraper is used to: spaces around a value, blanks in a list, or an empty text in place of None."""
        if not (values := filled(items)):
            return self.reading.needs_none and any(isinstance(raw, str) for raw in raws)
        is_padded = self._was_trimmed and any(str(one) != str(one).strip() for one in values)
        return is_padded or (has_blanks(items) and not self.reading.had_blanks)

    def _agrees(self, unit: NewUnit, cell: list[str], answer: RightValues) -> bool:
        wanted = answer.cells.get(unit)
        if unit in answer.amounts:
            return len(cell) == 1 and to_number(cell[0]) in answer.amounts[unit]
        if wanted is None:
            return True
        # Where it is the old value, the scraper must also space it as it did, or as the page does.
        known = self.outlook.known.get(unit, [])
        return (
            cell in (known, wanted)
            if is_same(wanted, known)
            else is_same(cell, wanted) or self._is_tidier(cell, wanted)
        )

    def _is_tidier(self, cell: list[str], wanted: list[str]) -> bool:
        """Repair's rule may have taken in a badge beside the value, which the prototype shows."""
        prototype = self.outlook.prototype
        if not prototype or len(cell) != 1 or len(wanted) != 1 or prototype.matches(wanted[0]):
            return False
        return prototype.is_one_token and prototype.matches(cell[0]) and cell[0] in wanted[0].split()

    def _may_be_blank(self, unit: NewUnit, answer: RightValues) -> bool:
        """A first choice is for the items that it was for, such as those on sale."""
        if unit in answer.amounts:
            return self._has_later
        if not answer.cells.get(unit):
            return unit in answer.cells or self._has_later or not all(self.column.old.values())
        old = self.outlook.olds.get(unit)
        return self._has_later and not (old and self.reading.old.get(old))

    def _fit(self, cells: Sequence[list[str]]) -> bool:
        values, prototype = [value for cell in cells for value in cell], self.outlook.prototype
        if self.reading.is_single and any(len(cell) > 1 for cell in cells):
            return False
        return not prototype or sum(map(prototype.matches, values)) >= _FITTING * len(values) - 1

    def _looks_right(self, cells: Cells) -> bool:
        outlook, old = self.outlook, self.column.old.values()
        whole = {unit: cell for one in self._earlier for unit, cell in self.settled[one].cells.items() if cell} | dict(
            cells
        )
        if self.column.is_next_page:
            marked = [(whole[unit], links) for unit, links in outlook.fair.items() if links]
            return any(whole.values()) and all(own and set(own) <= set(links) for own, links in marked)
        filled = sum(map(bool, whole.values())) / max(1, len(whole))
        if not filled or filled < sum(map(bool, old)) / len(old) - _EMPTIER or not self._fit(list(whole.values())):
            return False
        if any(not whole.get(unit) for answer in outlook.answers for unit in answer.amounts):
            return False
        if outlook.answers and any(cell and not whole.get(unit) for unit, cell in outlook.answers[0].cells.items()):
            return False
        rival = max((outlook.kept(answer.cells) for answer in outlook.answers if answer.is_found), default=None)
        return outlook.kept(whole) >= (MOSTLY * len(outlook.known) if rival is None else rival) and (
            rival is None or bool(outlook.known)
        )
