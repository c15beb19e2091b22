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
from datapro.jobs.run.unreached import with_unreached
from datapro.sources.config.model import Source
from datapro.sources.project import Project
from datapro.steps import RetryRule
from datapro.store import repairs, sources, versions
from datapro.store.versions import WrapperVersion
from datapro.wording import listed

if TYPE_CHECKING:
    from datapro.jobs.details import Details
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
    if source.has_pages and source.wrapper_file:
        raise SourceIncomplete(
            f"{name} has no wrapper, since {source.wrapper_file} is not there. Commit that file where {name} was "
            f"induced, or run `datapro induce {name} EXAMPLES`."
        )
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
        batch = _with_own_rows(project, name, batch, current)
    canaries = check_canaries(project, source, batch.records, current.wrapper if current else None)
    return replace(batch, findings=[*batch.findings, *canaries], at=project.now())


def _with_own_rows(project: Project, name: str, batch: Batch, current: WrapperVersion) -> Batch:
    from datapro.jobs.details import open_details
    from datapro.jobs.gather import gather_pages

    source, managed = project.source(name), current.managed_fields
    with open_details(project, name) as details:
        loaded = gather_pages(project, name, shared=details.fetcher)
        notes = [*batch.notes, *loaded.notes]
        if source.is_external:
            notes.append(f"DataPro extracted {listed(managed)} itself; the scraper's own values are not used.")
        batch = replace(batch, notes=notes, origin=batch.origin or "its pages")
        return extract_batch(source, batch, loaded.pages, details, current.wrapper, managed, current.on_trial)


def extract_batch(
    source: Source,
    batch: Batch,
    pages: "Sequence[Page]",
    details: "Details",
    wrapper: "Wrapper",
    managed_fields: Sequence[str] = (),
    on_trial: bool = False,
) -> Batch:
    """The batch with the rows that the wrapper gives; for an external source, with the fields that it took over."""
    pages, behind = details.follow(wrapper, pages)
    extracted = extract(wrapper, pages, behind)
    published = extracted[list(managed_fields)] if source.is_external else extracted
    batch = replace(batch, details=behind, notes=[*batch.notes, *note_on_extracted(published)])
    if on_trial:
        batch = replace(batch, on_trial=managed_fields if source.is_external else wrapper.fields)
    if source.is_external:
        return replace(batch, records=take_over(batch.records, extracted, managed_fields, source.key), pages=pages)
    batch = replace(batch, records=extracted, pages=pages, page_count=len(pages))
    return with_unreached(batch, wrapper.link, details) if wrapper.link else batch
