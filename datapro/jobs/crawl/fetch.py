"""The pages of a source that crawls: those in the wanted URL classes."""

from datapro.jobs.crawl.visit import Load, Visit, are_gone
from datapro.jobs.pages import Loaded
from datapro.pages.page import Page
from datapro.secrets import hide_known, without_credentials
from datapro.sources.fetching.fetcher import Fetcher
from datapro.sources.project import Project


def crawl_pages(project: Project, name: str, fetcher: Fetcher, load: Load) -> Loaded:
    """The pages like the source's examples. Without examples, the hubs themselves and what the sitemaps list."""
    visit = Visit(project, name, fetcher, load)
    if not visit.options.like:
        return _hubs_as_pages(visit)
    visit.choose()
    # While a move waits for the user there is no run, and a few pages show whether the others have moved too.
    loaded = visit.load_sample() if visit.must_wait else _load_wanted(visit)
    if (visit.has_dwindled() or are_gone(loaded)) and visit.look_for_move(loaded) and not visit.must_wait:
        loaded = _load_wanted(visit)
    visit.store(relearn=False, names={})
    loaded.notes += [*visit.notes, *visit.fellows.notes]
    return loaded


def _hubs_as_pages(visit: Visit) -> Loaded:
    if visit.links:
        visit.choose()
        visit.store(relearn=False, names={})
    hubs, most = visit.crawl.hubs, visit.options.max_pages
    listed = list(dict.fromkeys(link for hub in hubs if hub.is_sitemap for link in hub.links))
    loaded = Loaded([_without_secrets(hub.page) for hub in hubs if hub.page], notes=visit.notes)
    loaded.add(visit.load(listed[:most]))
    loaded.notes += _over_budget(len(listed), most)
    return loaded


def _load_wanted(visit: Visit) -> Loaded:
    most = visit.options.max_pages
    loaded = visit.load(visit.wanted[:most])
    if not are_gone(loaded):
        loaded.add(visit.fellows.load(loaded, visit.load, most - len(visit.wanted)))
    if visit.fellows.links:
        order = {link: number for number, link in enumerate(visit.links)}
        loaded.pages.sort(key=lambda page: order.get(page.url or "", len(order)))
    loaded.notes += _over_budget(len(visit.wanted) + len(visit.fellows.links), most)
    return loaded


def _over_budget(wanted: int, most: int) -> list[str]:
    return [f"{wanted:,} pages are wanted, and crawl.max_pages allows {most:,}."] if wanted > most else []


def _without_secrets(page: Page) -> Page:
    return Page(
        hide_known(page.text), url=page.url and without_credentials(page.url), status=page.status, headers=page.headers
    )
