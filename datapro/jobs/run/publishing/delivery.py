"""A run on its way out: the number that it goes by in a target, and which of its rows the target still lacks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from datapro.errors import DataProError
from datapro.jobs.run.deadline import Deadline
from datapro.records import cell_text
from datapro.rows import Chunk, Rows, length_of
from datapro.sources.project import Project
from datapro.sources.writers.cells import are_all_text
from datapro.sources.writers.receipts import Receipt
from datapro.store import contents, ids, runs, schema
from datapro.store.runs import Kind, Output, StoredRun
from datapro.verification.table.hashing import Hashes, cell_keys
from datapro.verification.table.table import Table, fold_name
from datapro.wording import counted


def collected(run: StoredRun) -> str:
    """A recovered or accepted run has that of the run which it replaces. Released rows add which ones they are."""
    return f"{run.order} at {run.at.isoformat()}" + (f": {run.origin}" if run.kind == Kind.RELEASE else "")


@dataclass
class Delivery:
    project: Project
    run: StoredRun
    newer: Sequence[StoredRun]  # the source's later runs that are out, or about to be
    deadline: Deadline
    notes: list[str] = field(default_factory=list)
    repeated: list[int] = field(default_factory=list)  # for each target, how many of the first rows it had already

    @property
    def name(self) -> str:
        """What the target knows the source by."""
        return self.project.published_name(self.run.source)

    @cached_property
    def rows(self) -> Rows:
        with self.project.store.reading() as db:
            kept = contents.packed_rows(db, self.run.id)
        if kept is None:
            raise DataProError("Its rows are no longer in the store. Run the source again.")

        def read() -> Iterator[Chunk]:
            for chunk in kept.read():
                self.deadline.check()
                yield chunk

        return replace(kept, read=read, is_nested=self.project.source(self.run.source).read.nested).without("_page")

    def outgoing(self, skipped: int = 0) -> Rows:
        """Without the held rows. Receipts are of all rows, since the same export may come again with others held."""
        self.repeated.append(skipped)
        with self.project.store.reading() as db:
            return self.rows.after(skipped).substituted(contents.substitutes(db, self.run.id))

    @cached_property
    def predates_receipts(self) -> bool:
        with self.project.store.reading() as db:
            return contents.predates_receipts(db, self.run.id)

    def own_receipt(self, receipts: Sequence[Receipt]) -> Receipt | None:
        return next((one for one in reversed(receipts) if one.collected == collected(self.run)), None)

    def newer_numbers(self, receipts: Sequence[Receipt]) -> list[int]:
        """Rows may be released long after their run, when only the receipts still know what followed it."""
        newer = set(map(collected, self.newer))
        if self.run.kind == Kind.RELEASE:
            order, own = [one.collected for one in receipts], collected(replace(self.run, kind=Kind.RUN))
            newer.update(order[order.index(own) + 1 :] if own in order else ())
        newer.discard(collected(self.run))
        return [one.number for one in receipts if one.collected in newer]

    def number(self, highest: int, is_taken: Callable[[int], bool]) -> int:
        """The run's id, unless the target is ahead of the store, which was then restored or made anew."""
        if self.predates_receipts:  # it may be there already, under its id
            return self.run.id
        with self.project.store.reading() as db:
            if highest <= ids.last_given(db, schema.runs) and not is_taken(self.run.id):
                return self.run.id
        number = max(highest, self.run.id)
        while is_taken(number + 1):
            number += 1
        while True:
            with self.project.store.writing() as db:
                number = ids.reserve(db, schema.runs, above=number)
            if not is_taken(number):
                self.notes.append(
                    f"It is published as number {number}, since its target has runs that the store lacks."
                )
                return number

    def receipt(self, number: int, *, with_digest: bool = True) -> Receipt:
        if self.run.kind == Kind.RELEASE:  # no export starts with its rows
            return Receipt(self.name, collected(self.run), number, self.run.origin, 0, "")
        digest = _digest(self._row_keys) if with_digest else ""
        return Receipt(self.name, collected(self.run), number, self.run.origin, self.rows.count, digest)

    def new_rows(self, receipts: Sequence[Receipt]) -> Rows:
        """The rows, less any at their start that were the last run's, or the last from the same file.

        So an unchanged export adds nothing, and one that the scraper appends to adds what was appended.
        """
        if self.run.kind == Kind.RELEASE:
            return self.outgoing()
        earlier = [one for one in receipts if one.is_done and one.row_count] or self._last_without_receipt()
        of_origin = [one for one in earlier if one.origin == self.run.origin]
        repeated = [
            one
            for one in (*earlier[-1:], *of_origin[-1:])
            if 0 < one.row_count <= self.rows.count and one.digest == _digest(self._row_keys[: one.row_count])
        ]
        if not (last := max(repeated, key=lambda one: one.row_count, default=None)):
            return self.outgoing()
        added = self.outgoing(last.row_count)
        self.notes.append(
            f"{counted(last.row_count, 'row')} had been published before, so {counted(added.count, 'row')} went out."
        )
        return added

    def _last_without_receipt(self) -> list[Receipt]:
        with self.project.store.reading() as db:
            published = runs.with_output(db, self.run.source, Output.PUBLISHED)[-1:]
        before = (Delivery(self.project, run, (), self.deadline) for run in published)
        return [one.receipt(one.run.id) for one in before if one.predates_receipts]

    @cached_property
    def _row_keys(self) -> Hashes:
        return np.concatenate(list(map(_row_keys, self.rows.chunks())))


def _row_keys(chunk: Chunk) -> Hashes:
    """Of names and cells as the check compares them, so that a respelled header makes no new rows."""
    folded = {fold_name(name): cells for name, cells in chunk.items()}
    keys = {
        name: cell_keys(cells if are_all_text(cells) else list(map(cell_text, cells)))
        for name, cells in (folded if len(folded) == len(chunk) else chunk).items()
    }
    return Table(length_of(chunk), {}, keys).row_keys(keys)


def _digest(row_keys: Hashes) -> str:
    """The same for the same rows in any order. Receipts hold it, so it must stay as it is."""
    return f"{int(row_keys.sum(dtype=np.uint64)):016x}"
