"""Collecting one run's data, whichever kind the source is."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from datapro.errors import DataProError
from datapro.jobs.batches import Batch, extract, take_over
from datapro.jobs.run.canaries import check_canaries
from datapro.jobs.run.deadline import TimedOut
from datapro.jobs.run.exports import ExportQueue
from datapro.jobs.run.masking import note_on_extracted
from datapro.jobs.run.outputs import read_output
from datapro.sources.config.model import Source
from datapro.sources.project import Project
from datapro.steps import RetryRule
from datapro.store import repairs, sources, versions
from datapro.store.versions import WrapperVersion
from datapro.wording import listed

if TYPE_CHECKING:
    from datapro.pages.page import Page
    from datapro.wrappers.wrapper import Wrapper


class SourceIncomplete(DataProError):
    """A source's settings do not say where its data comes from."""


def wrapper_in_use(project: Project, name: str) -> WrapperVersion | None:
    """The source's wrapper. One written in datapro.yaml becomes a new version whenever it has been edited.

    The caller holds the source's lock.
    """
    written = project.source_or_new(name).wrapper
    with project.store.reading() as db:
        if written is None or written == sources.state(db, name).configured_wrapper:
            return versions.wrapper(db, name)
    from datapro.wrappers.wrapper import Wrapper

    wrapper = Wrapper(written)
    with project.store.writing() as db:
        versions.add_wrapper(db, name, wrapper, at=project.now(), reason="written in datapro.yaml")
        sources.update(db, name, configured_wrapper=written)
        repairs.outdate_proposal(db, name)
        return versions.wrapper(db, name)


def extracts_itself(source: Source, current: WrapperVersion | None) -> bool:
    """Whether DataPro's own wrapper makes all of the source's rows, or some of their fields."""
    return current is not None and (not source.is_external or bool(current.managed_fields))


def require_complete(name: str, source: Source, current: WrapperVersion | None) -> None:
    if source.is_external or (source.has_pages and current):
        return
    if source.has_pages:
        raise SourceIncomplete(
            f"{name} has pages but no wrapper. Run `datapro induce {name} EXAMPLES`, or write its `wrapper:`."
        )
    raise SourceIncomplete(
        f"datapro.yaml does not say where the data of {name} is. Give it `file:`, `url:`, `command:`, `sql:` or "
        f"`pages:`, or name a file: `datapro check {name} FILE`."
    )


def may_collect_again(source: Source, current: WrapperVersion | None) -> RetryRule | None:
    """Only reading a file or a query is done again, and not once it has used up the source's `timeout:`.

    A command may write to a database. The fetcher has retries of its own, at the pace that the site asks for.
    """
    if source.command or source.url or extracts_itself(source, current):
        return None
    return lambda error: isinstance(error, DataProError) and not isinstance(error, TimedOut)


def collect(project: Project, name: str, current: WrapperVersion | None, queue: ExportQueue | None = None) -> Batch:
    source = project.source(name)
    require_complete(name, source, current)
    batch = read_output(project, source, queue) if source.is_external else Batch(pd.DataFrame())
    if current and extracts_itself(source, current):
        from datapro.jobs.gather import gather_pages

        loaded = gather_pages(project, name)
        batch = replace(batch, notes=[*batch.notes, *loaded.notes], origin=batch.origin or "its pages")
        if source.is_external:
            taken = f"DataPro extracted {listed(current.managed_fields)} itself; the scraper's own values are not used."
            batch = replace(batch, notes=[*batch.notes, taken])
        batch = extract_batch(source, batch, loaded.pages, current.wrapper, current.managed_fields, current.on_trial)
    canaries = check_canaries(project, source, batch.records, current.wrapper if current else None)
    return replace(batch, findings=canaries, at=project.now())


def extract_batch(
    source: Source,
    batch: Batch,
    pages: "Sequence[Page]",
    wrapper: "Wrapper",
    managed_fields: Sequence[str],
    on_trial: bool,
) -> Batch:
    """The batch with the rows that the wrapper gives; for an external source, with the fields that it took over."""
    extracted = extract(wrapper, pages)
    published = extracted[list(managed_fields)] if source.is_external else extracted
    batch = replace(batch, notes=[*batch.notes, *note_on_extracted(published)])
    if on_trial:
        batch = replace(batch, on_trial=managed_fields if source.is_external else wrapper.fields)
    if source.is_external:
        return replace(batch, records=take_over(batch.records, extracted, managed_fields, source.key), pages=pages)
    return replace(batch, records=extracted, pages=pages, page_count=len(pages))
