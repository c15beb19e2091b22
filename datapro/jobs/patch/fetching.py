"""Fetching the few pages that a broken run did not reach, and only from hosts that the scraper itself has been to."""

import re
from collections.abc import Iterator, Sequence, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from datapro.errors import DataProError
from datapro.jobs.pages import PagesUnavailable, fetch_pages, open_fetcher
from datapro.pages.page import Page
from datapro.sources.crawl.sitemaps import read_sitemap
from datapro.sources.fetching.fetcher import Fetcher
from datapro.sources.project import Project

_MOST_SITEMAPS = 4  # files; a few pages are all that is wanted


@dataclass(frozen=True)
class VisitedSite:
    fetcher: Fetcher
    hosts: Set[str]

    def fetch(self, urls: Sequence[str]) -> list[Page]:
        try:
            return fetch_pages(self.fetcher, list(filter(self.has, urls))).pages
        except PagesUnavailable:
            return []

    def sitemap(self, url: str) -> list[str]:
        files, pages = [f"{_home(url)}robots.txt", f"{_home(url)}sitemap.xml"], list[str]()
        for number, file in enumerate(files):
            if number < _MOST_SITEMAPS and self.has(file) and files.index(file) == number:
                with suppress(DataProError):  # many sites have none
                    found = read_sitemap(self.fetcher.get(file).body, file)
                    pages += found.pages
                    files += found.sitemaps
        return pages

    def has(self, url: str) -> bool:
        return _home(url) in self.hosts


@contextmanager
def visited_site(project: Project, name: str, urls: Sequence[str]) -> Iterator[VisitedSite]:
    hosts = {home for url in urls if (home := _home(url))}
    with open_fetcher(project, project.source(name), sorted(hosts)) as fetcher:
        site = VisitedSite(fetcher, hosts)
        with fetcher.confined(site.has):
            yield site


def _home(url: str) -> str:
    found = re.match(r"(https?://)(?:[^/?#\\]*@)?([^/?#\\]+)", url)
    return f"{found[1]}{found[2]}/" if found else ""
