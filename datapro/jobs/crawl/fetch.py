"""The pages of a source that crawls: those in the wanted URL classes."""

from collections.abc import Sequence

from datapro.jobs.crawl.settings import crawl_options
from datapro.jobs.crawl.visit import Load, Visit, are_gone, crawl_source
from datapro.jobs.pages import Loaded
from datapro.pages.page import Page
from datapro.secrets import hide_known, without_credentials
from datapro.sources.config.crawl import CrawlOptions
from datapro.sources.crawl.site import Site
from datapro.sources.fetching.fetcher import Fetcher
from datapro.sources.project import Project


def crawl_pages(project: Project, name: str, fetcher: Fetcher, load: Load) -> Loaded:
    """The pages like the source's examples. Without examples, the hubs themselves and what the sitemaps list."""
    options = crawl_options(project, name)
    if not options.like:
        crawl = crawl_source(project, name, fetcher, site := Site(options))
        listed = list(dict.fromkeys(link for hub in crawl.hubs if hub.is_sitemap for link in hub.links))
        loaded = Loaded([_without_secrets(hub.page) for hub in crawl.hubs if hub.page], notes=crawl.notes)
        with fetcher.confined(site.holds):
            loaded.add(_load_within_budget(listed, options, load))
        return loaded
    visit = Visit(project, name, fetcher, load)
    visit.choose()
    loaded = _load_within_budget(visit.wanted, options, visit.load)
    if (visit.has_dwindled() or are_gone(loaded)) and visit.look_for_move(loaded):
        loaded = _load_within_budget(visit.wanted, options, visit.load)
    visit.store(relearn=False, names={})
    loaded.notes += visit.notes
    return loaded


def _load_within_budget(urls: Sequence[str], options: CrawlOptions, load: Load) -> Loaded:
    loaded = load(urls[: options.max_pages])
    if len(urls) > options.max_pages:
        loaded.notes.append(f"{len(urls):,} pages are wanted, and crawl.max_pages allows {options.max_pages:,}.")
    return loaded


def _without_secrets(page: Page) -> Page:
    return Page(
        hide_known(page.text), url=page.url and without_credentials(page.url), status=page.status, headers=page.headers
    )
