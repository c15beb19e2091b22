"""Giving a source a wrapper: from example rows, or from another source's prototypes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from datapro.errors import DataProError
from datapro.jobs.batches import Batch, extract
from datapro.jobs.details import open_details
from datapro.jobs.examples import pair_with_pages
from datapro.jobs.gather import gather_pages
from datapro.jobs.induce_details import induce_following
from datapro.jobs.learn import store_baseline
from datapro.jobs.repair.find import SCANNED_PAGES
from datapro.jobs.run.collect import extract_batch, wrapper_in_use
from datapro.jobs.run.judge import require_baseline
from datapro.maintenance.repair import repair
from datapro.maintenance.result import RepairResult
from datapro.pages.page import Page
from datapro.records import ORIGIN_FIELDS, iter_records
from datapro.sampling import spread
from datapro.sources.config.model import Source, is_web_address
from datapro.sources.project import Project
from datapro.sources.saved_pages import read_saved_pages
from datapro.store import repairs, sources, versions
from datapro.verification.profile import learn_runs
from datapro.wording import counted, listed
from datapro.wrappers.induction.induce import induce_levels
from datapro.wrappers.wrapper import Wrapper


@dataclass(frozen=True)
class InducedWrapper:
    wrapper: Wrapper
    version: int
    batch: Batch  # what the wrapper extracts from all the pages
    has_baseline: bool
    result: RepairResult | None = None  # where it was found through another source's prototypes
    notes: Sequence[str] = ()


def induce_from_examples(
    project: Project, name: str, examples: pd.DataFrame, places: Sequence[str] = ()
) -> InducedWrapper:
    """`places` are written as in datapro.yaml. Without any, the source's own pages are used."""
    source = project.source_or_new(name)
    with open_details(project, name, places, is_guarded=False) as details:
        loaded = gather_pages(project, name, places, lenient=True, shared=details.fetcher)
        names = _file_names(project, places or source.pages, loaded.pages)
        followed = induce_following(list(iter_records(examples)), loaded.pages, names, details)
        wrapper, notes = followed or _induce_on_pages(examples, loaded.pages, names)
        batch = extract_batch(Source(), Batch(pd.DataFrame(), origin="its pages"), loaded.pages, details, wrapper)
    if lost := [str(field) for field in examples.columns if field not in (*wrapper.fields, *ORIGIN_FIELDS)]:
        notes.append(f"No rule was found for {listed(lost)}. Check its example values, or write its rule by hand.")
    notes += map(str, batch.findings)
    is_sure = all(finding.severity != "critical" for finding in batch.findings)
    kept = _keep(project, name, wrapper, batch, places, reason="induced from examples", is_sure=is_sure)
    return replace(kept, notes=[*loaded.notes, *notes])


def _induce_on_pages(
    examples: pd.DataFrame, pages: Sequence[Page], names: Mapping[str, Page]
) -> tuple[Wrapper, list[str]]:
    if not (paired := pair_with_pages(examples, pages, names)):
        raise DataProError(
            f"None of the {counted(len(examples), 'example row')} is on any of the {counted(len(pages), 'page')}. "
            "Copy the values as the pages show them, or name each row's page in a `_url` or `_page` column. "
            "For values on a detail page, add a column with each row's link to it."
        )
    wrapper, notes = induce_levels(paired)
    if unused := len(examples) - sum(len(rows) for _, rows in paired):
        notes.insert(0, f"{unused} of the {counted(len(examples), 'example row')} were on no page, and were not used.")
    return wrapper, notes


def induce_like(project: Project, name: str, other: str, places: Sequence[str] = ()) -> InducedWrapper:
    """Find on a new site the fields that `other` has."""
    profile = require_baseline(project, other).profile
    loaded = gather_pages(project, name, places, lenient=True)
    pages = loaded.pages
    result = repair(profile, spread(pages, SCANNED_PAGES))
    if not result.proposal.fields:
        raise DataProError(
            f"No field of {other} was found on these pages. {result.diagnosis.reason} "
            f"Give a few example rows: `datapro induce {name} EXAMPLES PAGES`."
        )
    batch = Batch(extract(result.proposal, pages), pages, "its pages", len(pages))
    kept = _keep(project, name, result.proposal, batch, places, reason=f"induced like {other}", is_sure=result.complete)
    return replace(kept, result=result, notes=loaded.notes)


def _keep(
    project: Project,
    name: str,
    wrapper: Wrapper,
    batch: Batch,
    places: Sequence[str],
    *,
    reason: str,
    is_sure: bool,
) -> InducedWrapper:
    """Store the wrapper, and with it a first baseline, unless that would be learned from guesses."""
    source = project.source_or_new(name)
    batch = replace(batch, at=project.now())
    profile = learn_runs([batch.run], key=source.key, mode=source.mode) if is_sure else None
    if not source.has_pages and not source.is_external:
        project.add_source(name, {"pages": list(places)})
    with project.lock(name):
        wrapper_in_use(project, name)  # or an unseen `wrapper:` in datapro.yaml would later count as newer
        with project.store.writing() as db:
            version = versions.add_wrapper(db, name, wrapper, at=project.now(), reason=reason)
            repairs.outdate_proposal(db, name)
            if profile is not None and sources.state(db, name).baseline_version is None:
                store_baseline(project, db, name, profile, batch, f"Learned from {counted(len(batch.records), 'row')}.")
            return InducedWrapper(wrapper, version, batch, sources.state(db, name).baseline_version is not None)


def _file_names(project: Project, places: Sequence[str], pages: Sequence[Page]) -> dict[str, Page]:
    """Saved pages under the names that a `_page` column may give them."""
    by_text = {page.text: page for page in pages}
    return {
        called: by_text[saved.page.text]
        for place in places
        if not is_web_address(place)
        for saved in read_saved_pages(project.path(place))
        if saved.page.text in by_text
        for called in (saved.path.stem, saved.path.name, project.relative(saved.path))
    }
