"""Pages that gave no rows. The rows alone cannot show them: one lost page in six is within the usual range."""

import re
from collections.abc import Sequence

from datapro.jobs.batches import Batch, page_mark
from datapro.pages.page import Page
from datapro.sampling import spread
from datapro.sources.project import Project
from datapro.store import contents, runs, versions
from datapro.verification.finding import Finding, Severity
from datapro.verification.profile import Profile

CODE = "rows_unread"
# Each is scanned as for a repair, so a few stand for the rest.
EXAMINED_PAGES = 5
# The site's own empty list adds only a sentence to its template. A wall or a notice brings words and markup of its own.
LEAST_FAMILIAR = 0.7

_WORD = re.compile(r"[^\W\d]+")


def check_barren_pages(project: Project, name: str, profile: Profile, batch: Batch) -> list[Finding]:
    """More pages without rows than in the last good run are a warning, and a fault if they are not just empty."""
    if batch.page_count is None and not batch.records.empty:  # a scraper's own rows need not come from these pages
        return []
    from datapro.maintenance.repair import holds_rows

    with project.store.reading() as db:
        current = versions.wrapper(db, name)
    behind = current.wrapper.detail_fields if current else ()
    if batch.records.empty:
        message = "No rows were extracted, but the pages still hold rows like those learned."
        is_unread = holds_rows(profile, batch.pages, behind)
        return [Finding(CODE, None, "critical", message, "the rows on the pages", "no rows")] if is_unread else []
    marks = set(batch.records["_page"])
    barren = [page for page in batch.pages if page_mark(page) not in marks]
    further = len(barren) - round(_usual_share(project, name) * len(batch.pages)) if barren else 0
    if further <= 0:
        return []
    fruitful = spread([page for page in batch.pages if page not in barren], EXAMINED_PAGES)
    examined = spread(barren, EXAMINED_PAGES)
    suspect = [page for page in examined if _is_foreign(page, fruitful) or holds_rows(profile, [page], behind)]
    lost = min(further, len(barren) * len(suspect) / len(examined))
    severity: Severity = "critical" if lost > project.source(name).max_failed_pages * len(batch.pages) else "warning"
    found = f"{len(barren)} of {len(batch.pages)} pages gave no rows"
    why = "They still hold rows, or are unlike the other pages." if suspect else "They look like empty lists."
    urls = tuple(page.url for page in (suspect or examined)[:3] if page.url)
    return [Finding(CODE, None, severity, f"{found}. {why}", "rows from each page", found, urls)]


def _usual_share(project: Project, name: str) -> float:
    with project.store.reading() as db:
        good = runs.latest_given_out(db, name) or runs.latest_examples(db, name)
        rows = contents.rows(db, good.id) if good else None
    if good is None or not good.pages or rows is None or "_page" not in rows:
        return 0.0
    return 1 - rows["_page"].nunique() / good.pages


def _is_foreign(page: Page, others: Sequence[Page]) -> bool:
    words = set(_WORD.findall(page.text))
    known = {word for other in others for word in _WORD.findall(other.text)}
    return len(words & known) < LEAST_FAMILIAR * len(words)
