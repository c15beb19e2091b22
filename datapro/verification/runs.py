"""One run of a scraper."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from datapro.records import Records, RecordsInvalid
from datapro.verification.table.table import Table, as_table


@dataclass(frozen=True, eq=False)
class Run:
    """The records of one run, the number of pages that they came from, and when it ran.

    The records are read once, on first use; later changes to them are not seen.
    """

    records: Records = field(repr=False)
    pages: int | None = None
    at: datetime | None = None

    def __post_init__(self) -> None:
        if self.pages is not None and (not hasattr(self.pages, "__index__") or self.pages < 0):
            raise RecordsInvalid(f"pages must be the number of pages fetched, not {self.pages!r}.")
        if self.at is not None and not hasattr(self.at, "isoformat"):
            raise RecordsInvalid(f"at must be a datetime, not {self.at!r}.")

    @cached_property
    def table(self) -> Table:
        return as_table(self.records)


def as_run(records: "Records | Run") -> Run:
    return records if isinstance(records, Run) else Run(records)


def run_of_table(table: Table, pages: int | None, at: datetime | None) -> Run:
    """A run whose records have been read already."""
    run = Run([], pages, at)
    vars(run)["table"] = table
    return run


def pages_of(run: Run) -> int | None:
    """The number of pages, as given or else as the rows' `_page` or `_url` tell it."""
    return int(run.pages) if run.pages else run.table.pages
