"""The rows at fault in a run, each beside what its item had in the last good one."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, starmap, zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from datapro.jobs.reports.history import History
from datapro.jobs.run.holding import trusted_rows
from datapro.records import cell_text
from datapro.rows import Rows
from datapro.secrets import redact
from datapro.sources.writers.files import write_table
from datapro.store import contents
from datapro.store.runs import StoredRun
from datapro.verification.baseline.joined import as_learned
from datapro.verification.checks.suspects import SUSPECT_ROWS
from datapro.verification.finding import Finding
from datapro.verification.profile import Profile
from datapro.verification.runs import Run
from datapro.verification.table.table import ADDRESS, Table, as_table, match_headers
from datapro.verification.verdict import Verdict

SHOWN = 100
MOST_LISTED = 100_000  # more would take longer to write than the run took to check
_BLANKS_SEEN = 1000


class RowFault(NamedTuple):
    """`cell` is as the run had it. `old` is None for an item that the last good run did not have."""

    number: int  # from 1
    key: str
    field: str | None
    old: str | None
    cell: object
    why: str
    url: str


def blames_rows(finding: Finding) -> bool:
    return bool(finding.rule) and (finding.severity != "info" or finding.code == SUSPECT_ROWS)


@dataclass(frozen=True)
class RunRows:
    """A run whose rows are still kept."""

    history: History
    run: StoredRun
    verdict: Verdict
    profile: Profile

    @cached_property
    def frame(self) -> pd.DataFrame:
        with self.history.project.store.reading() as db:
            records = contents.rows(db, self.run.id)
        return pd.DataFrame() if records is None else records

    @cached_property
    def table(self) -> Table:
        return self._as_learned(self._whole.table)

    @cached_property
    def key(self) -> Sequence[str]:
        key = self.history.source.key or self.profile.whole.items.key
        return key if all(map(self.table.has, key)) else ()

    @cached_property
    def good(self) -> StoredRun | None:
        return self.history.good_before(self.run) if self.key else None

    @cached_property
    def positions(self) -> list[tuple[Finding, list[int]]]:
        blaming = filter(blames_rows, self.verdict.findings)
        return [(one, at) for one in blaming if (at := self.profile.offending_rows(one, self._whole))]

    @property
    def count(self) -> int:
        return len({at for _, positions in self.positions for at in positions})

    @property
    def total(self) -> int:
        """A row may be at fault in several fields."""
        return sum(len(positions) for _, positions in self.positions)

    def faults(self, limit: int) -> list[RowFault]:
        """Known items come first, since they have an old value. Each finding has its turn, so that none is left out."""
        is_new = self._old_places < 0
        ranked = ((one, sorted(at, key=is_new.__getitem__)[:limit]) for one, at in self.positions)
        chosen = islice(filter(None, chain.from_iterable(zip_longest(*starmap(self._faults_of, ranked)))), limit)
        return sorted(chosen, key=lambda fault: (is_new[fault.number - 1], fault.number))

    def blanks(self, field: str) -> list[tuple[object, int]]:
        """What the blank cells of a field held, the commonest first."""
        at = next((at for one, at in self.positions if one.field == field and "blank" in one.rule), [])
        cells = self._cells(field, at[:_BLANKS_SEEN])
        by_spelling = {repr(cell): cell for cell in cells}
        return [(by_spelling[spelling], count) for spelling, count in Counter(map(repr, cells)).most_common(3)]

    def write_download(self, path: Path) -> None:
        """The writer keeps a value that looks like a formula from running in a spreadsheet."""
        lines = [
            (one.number, *map(_plain, (one.key, one.field, one.old, one.cell, one.why, one.url)))
            for one in self.faults(MOST_LISTED)
        ]
        header = ["row", "key", "field", "last_good", "now", "why", "page"]
        write_table(Rows.of(pd.DataFrame(lines, columns=header, dtype=object)), path)

    def _faults_of(self, finding: Finding, positions: list[int]) -> Iterator[RowFault]:
        field, why = finding.field, finding.found if finding.code == SUSPECT_ROWS else finding.code.replace("_", " ")
        named = self.table.records(positions, [*self.key, ADDRESS]) or [{}] * len(positions)
        cells = self._cells(field, positions) if field else [None] * len(positions)
        for at, row, old, cell in zip(positions, named, self._olds(field, positions), cells, strict=True):
            yield RowFault(
                at + 1, ", ".join(row[name] for name in self.key), field, old, cell, why, row.get(ADDRESS, "")
            )

    def _cells(self, field: str, positions: list[int]) -> list[object]:
        if header := match_headers([field], self.frame.columns).get(field):
            return list(self.frame[header].iloc[positions])
        return [row[field] or None for row in self.table.records(positions, [field])] or [pd.NA] * len(positions)

    def _olds(self, field: str | None, positions: list[int]) -> list[str | None]:
        if self._old is None or field is None or not self._old.has(field):
            return [None] * len(positions)
        found = self._old_places[positions]
        texts = iter(self._old.records(found[found >= 0], [field]))
        return [next(texts)[field] if at >= 0 else None for at in found]

    @cached_property
    def _old(self) -> Table | None:
        with self.history.project.store.reading() as db:
            rows = trusted_rows(db, self.good) if self.good else None
        return self._as_learned(as_table(rows.to_frame())) if rows else None

    @cached_property
    def _old_places(self) -> NDArray[np.intp]:
        """For each row, that of its item in the last good run, or -1."""
        items = self._old.row_keys(self.key).tolist() if self._old else []
        places = {item: at for at, item in enumerate(items) if item}
        return np.array([places.get(item, -1) for item in self.table.row_keys(self.key).tolist()], dtype=np.intp)

    @cached_property
    def _whole(self) -> Run:
        return Run(self.frame)

    def _as_learned(self, table: Table) -> Table:
        return as_learned(table, self.profile.columns, self.profile.whole.items)


def _plain(cell: object) -> str:
    return redact(cell if isinstance(cell, str) else cell_text(cell))
