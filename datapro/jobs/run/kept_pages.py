"""An external source's pages, which are read only so that a repair has them."""

from dataclasses import replace
from datetime import timedelta

from datapro.errors import DataProError
from datapro.jobs.batches import Batch
from datapro.jobs.run.record import EXAMPLE_PAGES
from datapro.sources.project import Project
from datapro.store import contents, runs
from datapro.store.database import StoreUnusable

# Fresh examples once a week spare the site. Saved pages cost nothing, and the fresher they are, the more of their
# items a repair meets again.
FETCHED_EXAMPLES_LAST = timedelta(days=7)
SAVED_EXAMPLES_LAST = timedelta(hours=12)


def with_pages(project: Project, name: str, batch: Batch, *, limit: int | None = None) -> Batch:
    """The batch with the source's pages as they are now, or with a note of why it has none."""
    from datapro.jobs.gather import gather_pages

    try:
        return replace(batch, pages=gather_pages(project, name, limit=limit).pages)
    except StoreUnusable:
        raise
    except DataProError as error:
        return replace(batch, notes=[*batch.notes, f"No pages were kept to repair from. {error}"])


def with_fresh_examples(project: Project, name: str, batch: Batch, *, may_fetch: bool) -> Batch:
    """A good batch with a few of its pages, if the last ones are old and these are new."""
    source = project.source(name)
    if not source.has_pages or batch.pages or (source.is_fetched and not may_fetch):
        return batch
    with project.store.reading() as db:
        last = runs.latest_examples(db, name)
    if last and abs(project.now() - last.at) < (FETCHED_EXAMPLES_LAST if source.is_fetched else SAVED_EXAMPLES_LAST):
        return batch
    paged = with_pages(project, name, batch, limit=EXAMPLE_PAGES)
    with project.store.reading() as db:
        old = {page.text for page in contents.pages(db, last.id)} if last else None
    # Pages that were saved once and left do not hold today's rows.
    return batch if old and old <= {page.text for page in paged.pages} else paged
