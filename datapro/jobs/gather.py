"""Gathering a source's pages, wherever they are: on disk, at its URLs or behind its hubs."""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext

from datapro.jobs.pages import MOST_GONE, Loaded, PagesUnavailable, admit, fetch_pages, open_fetcher
from datapro.pages.endings import cut_off_among
from datapro.sources.config.model import is_web_address
from datapro.sources.fetching.fetcher import Fetcher
from datapro.sources.fetching.replies import cut_off_cause
from datapro.sources.project import Project
from datapro.sources.saved_pages import read_holdings


def gather_pages(
    project: Project,
    name: str,
    places: Sequence[str] = (),
    *,
    limit: int | None = None,
    lenient: bool = False,
    shared: Callable[[], Fetcher] | None = None,
) -> Loaded:
    """The source's pages, or those at `places`. With a limit, only that many are fetched.

    With `lenient` one real page is enough, as it is to learn rules from. `shared` gives a fetcher that stays open.
    """
    source = project.source_or_new(name)
    crawl = None if places else source.crawl
    places = places or source.pages
    if not places and not crawl:
        raise PagesUnavailable(
            f"{name} has no pages. List URLs or a folder under its `pages:` in datapro.yaml, or name them here: "
            f"`datapro repair {name} PAGES`."
        )
    deadline = time.monotonic() + source.timeout.total_seconds()
    loaded = Loaded()
    called: dict[int, str] = {}
    for place in places:
        if not is_web_address(place):
            holdings = read_holdings(project.path(place))
            loaded.failed += holdings.lost
            for saved in holdings.pages:
                called[id(saved.page)] = saved.page.url or project.relative(saved.path)
                loaded.add(admit(saved.page, saved.page.url or f"A page in {place}"))
    urls = [place for place in places if is_web_address(place)]
    if urls or crawl:
        with nullcontext(shared()) if shared else open_fetcher(project, source, urls) as fetcher:

            def load(wanted: Sequence[str]) -> Loaded:
                return fetch_pages(fetcher, wanted[:limit], threads=source.fetch.max_per_host, deadline=deadline)

            if source.pagination:
                from datapro.jobs.lists import fetch_lists

                loaded.add(fetch_lists(fetcher, urls, source.pagination, limit=limit, lenient=lenient))
            else:
                loaded.add(load(urls))
            if crawl:
                from datapro.jobs.crawl.fetch import crawl_pages

                loaded.add(crawl_pages(project, name, fetcher, load))
    if not source.fetch.allow_cut_pages:
        ends = list(zip(loaded.pages, cut_off_among(loaded.pages), strict=True))
        loaded.pages = [page for page, end in ends if not end]
        loaded.failed += [f"{called.get(id(page), page.url)}: {cut_off_cause(end)}" for page, end in ends if end]
    _require_enough(loaded, 1.0 if lenient else source.max_failed_pages)
    if not loaded.pages and not (crawl and source.mode == "incremental"):  # there, a day without new links is normal
        raise PagesUnavailable("No page was found. Check `pages:` and `crawl:` in datapro.yaml.")
    return loaded


def _require_enough(loaded: Loaded, max_failed: float) -> None:
    total = len(loaded.pages) + len(loaded.gone) + len(loaded.failed)
    if loaded.failed:
        told = f"{len(loaded.failed)} of {total} pages did not arrive. The first: " if total > 1 else ""
        if not loaded.pages or len(loaded.failed) > max_failed * total:
            raise PagesUnavailable(told + loaded.failed[0])
        loaded.notes.append(told + loaded.failed[0])
    if loaded.gone:
        told = f"{len(loaded.gone)} of {total} pages no longer exist, such as {loaded.gone[0]}"
        if len(loaded.gone) >= MOST_GONE * total:
            raise PagesUnavailable(f"{told} . Update `pages:` in datapro.yaml, or let `crawl:` find them.")
        loaded.notes.append(told)
