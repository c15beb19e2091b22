"""Gathering a source's hubs, and learning their URL classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from datapro.jobs.crawl.settings import crawl_options, merged_settings, with_settings
from datapro.jobs.crawl.state import examples_of, named, read_state
from datapro.jobs.crawl.visit import Visit
from datapro.jobs.pages import fetch_pages, open_fetcher
from datapro.sources.crawl.crawler import crawl_hubs
from datapro.sources.project import Project
from datapro.urls.hubs import Crawl
from datapro.urls.model import UrlModel
from datapro.urls.selection import wanted_links
from datapro.wording import counted


@dataclass(frozen=True)
class LearnedUrls:
    """What learning a source's URLs came to. `wanted` are the links that a run would fetch."""

    model: UrlModel
    crawl: Crawl
    wanted: Sequence[str]
    notes: Sequence[str]

    @property
    def summary(self) -> str:
        classes = len(self.model.prototypes)
        found = f"{classes:,} {'class' if classes == 1 else 'classes'} among {counted(len(self.crawl.links), 'link')}"
        wanted = f" {len(self.wanted):,} of them would be fetched by a run." if self.wanted else ""
        return f"{found} of {counted(len(self.crawl.hubs), 'hub')}.{wanted}"


def load_model(project: Project, name: str) -> UrlModel | None:
    """The source's URL model with the names from datapro.yaml, or None if none was learned yet."""
    stored, options = read_state(project, name), project.source(name).crawl
    return named(stored.model, options.names if options else {}, []) if stored else None


def wanted_prototypes(project: Project, name: str) -> list[str]:
    """The classes whose pages the source fetches."""
    stored, options = read_state(project, name), project.source(name).crawl
    found = map(stored.model.classify, examples_of(options, stored)) if stored and options else ()
    return [prototype for prototype in dict.fromkeys(found) if prototype]


def gather_hubs(project: Project, name: str, settings: Mapping[str, Any]) -> Crawl:
    """The source's hubs, with `settings` in place of those under its `crawl:`. Nothing is stored."""
    project = with_settings(project, name, settings)
    with open_fetcher(project, project.source(name)) as fetcher:
        return crawl_hubs(crawl_options(project, name), fetcher, folder=project.root)


def learn_model(
    project: Project,
    name: str,
    settings: Mapping[str, Any] | None = None,
    *,
    names: Mapping[str, str] | None = None,
    apply: bool = False,
) -> LearnedUrls:
    """Crawl the hubs, and store their classes in place of the earlier ones. With `apply`, follow pages that moved.

    `settings` are written under the source's `crawl:` once they have worked, and a source that is not there is added.
    """
    tried = with_settings(project, name, settings or {})
    with open_fetcher(project, tried.source(name)) as fetcher:
        visit = Visit(tried, name, fetcher, lambda urls: fetch_pages(fetcher, urls), apply=apply, afresh=True)
        if not visit.options.like:
            visit.crawl.require_hubs()
        with project.lock(name):
            visit.choose()
            if visit.has_dwindled():
                visit.look_for_move(visit.load_sample())
            visit.fellows.try_out(visit.wanted, visit.load)
            visit.notes += visit.fellows.notes
            model = visit.store(relearn=True, names=names or {})
            if settings:
                project.add_source(name, {"crawl": merged_settings(project, name, settings)})
    wanted = wanted_links(visit.links, visit.examples, today=model)
    wanted = list(dict.fromkeys([*wanted, *visit.fellows.links]))
    return LearnedUrls(named(model, visit.options.names, visit.notes), visit.crawl, wanted, visit.notes)
