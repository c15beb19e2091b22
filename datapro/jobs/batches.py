"""One run's data: its rows, the pages that they came from, and what was noticed on the way."""

import copy
import hashlib
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from datapro.records import Records, cell_text, iter_records
from datapro.verification.finding import Finding
from datapro.verification.runs import Run
from datapro.verification.table.table import match_headers

if TYPE_CHECKING:
    from datapro.pages.page import Page
    from datapro.patching.trace import Trace
    from datapro.store.exports import KnownExport
    from datapro.wrappers.wrapper import Wrapper


@dataclass(frozen=True, eq=False)
class Batch:
    records: pd.DataFrame
    pages: "Sequence[Page]" = ()
    origin: str = ""
    page_count: int | None = None  # the pages behind the rows, where that is known; `pages` may be only a sample
    notes: Sequence[str] = ()
    findings: Sequence[Finding] = ()  # what the rows alone cannot show, such as a failed canary
    at: datetime | None = None
    exports: "Sequence[KnownExport]" = ()  # the files of a glob that are dealt with once this run is stored
    trace: "Trace | None" = None  # of the scraper's selector calls
    on_trial: Sequence[str] = ()  # the fields that an unconfirmed repair extracted
    details: "Mapping[str, Page]" = field(default_factory=dict)  # the pages that its rows link to
    set_aside: Sequence[int] = ()  # the positions of rows that are neither checked nor learned from

    @cached_property
    def run(self) -> Run:
        records = self.records.drop(index=self.set_aside) if self.set_aside else self.records
        return Run(records, pages=self.page_count, at=self.at)


def frame(records: Records, columns: Sequence[str] | None = None) -> pd.DataFrame:
    """Rows as a table whose cells are left as they are."""
    return pd.DataFrame(list(iter_records(records)), columns=None if columns is None else list(columns), dtype=object)


def page_mark(page: "Page") -> str:
    """What an extracted row's `_page` holds. It comes from the content, so it also finds the page in a sample."""
    return hashlib.sha256(page.text.encode(errors="replace")).hexdigest()[:12]


def extract(wrapper: "Wrapper", pages: "Iterable[Page]", details: "Mapping[str, Page] | None" = None) -> pd.DataFrame:
    """The rows of all pages, each with where it came from."""
    rows = []
    for page in pages:
        origin = {"_url": page.url, "_page": page_mark(page)}
        # On a copy, so that the parsed trees of a thousand pages are not all in memory at once.
        rows += [record | origin for record in wrapper.extract(copy.copy(page), details)]
    return frame(rows, [*wrapper.fields, "_url", "_page"])


def take_over(
    scraped: pd.DataFrame, extracted: pd.DataFrame, fields: Sequence[str], key: Sequence[str]
) -> pd.DataFrame:
    """An external scraper's rows, with `fields` taken from the same rows as a wrapper extracted them.

    Rows are matched by the key, or else by all the other fields that both have. A row with no match gets nulls,
    never the scraper's broken values. With nothing to match by, the extracted rows stand alone.
    """
    if any("." in name for name in (*fields, *key) if name not in scraped.columns):  # it is inside an object
        scraped = frame(scraped)
    headers = match_headers(extracted.columns, map(str, scraped.columns))
    shared = [name for name in headers if name not in fields and not name.startswith("_")]
    match_by = list(key) if key and set(key) <= set(shared) else shared
    if not match_by or scraped.empty:
        return extracted
    waiting: dict[tuple[str, ...], deque[dict[Any, Any]]] = defaultdict(deque)
    for row in extracted.to_dict("records"):
        waiting[tuple(cell_text(row[name]) for name in match_by)].append(row)
    identities = zip(*(map(cell_text, scraped[headers[name]]) for name in match_by), strict=True)
    matches = [waiting[identity].popleft() if waiting[identity] else {} for identity in identities]
    merged = scraped.copy()
    for name in fields:
        merged[headers.get(name, name)] = pd.Series([row.get(name) for row in matches], merged.index, dtype=object)
    return merged
