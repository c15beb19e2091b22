"""What broke, in the user's terms: the calls that matched in the last good run, and no longer do."""

from collections.abc import Iterator

from datapro.patching.outline import CallSite, kind_of, sort_pages
from datapro.patching.result import BrokenSelector
from datapro.patching.scraper import TracedScraper
from datapro.patching.trace import Ask, Trace
from datapro.wording import counted

_CHANCE = 0.3  # a call is broken if it matches so seldom with at most this chance; the run has failed, after all


def stopped_matching(scraper: TracedScraper, failed: Trace) -> Iterator[BrokenSelector]:
    """Of the calls that the failed run came to."""
    for kind, pages in sort_pages(scraper.kinds, failed).items():
        now = {_signature(site): site for site in kind_of([page for page in pages if page.has_arrived]).sites}
        lost: list[CallSite] = []
        for site in kind.sites:
            new = now.get(_signature(site))
            if new is None or not site.ask.is_search or any(map(lost.__contains__, site.chain)):
                continue
            share, tried = site.pages_matched / len(site.results), len(new.results)
            if 2 * new.pages_matched < share * tried and (1 - share) ** (tried - new.pages_matched) <= _CHANCE:
                lost.append(site)
                fault = how_it_matches(site, new.pages_matched, tried)
                yield BrokenSelector(scraper.place_of(site), str(site.ask), fault, scraper.feeds(site))


def how_it_matches(site: CallSite, matched: int, pages: int) -> str:
    now = f"{matched} of {pages}" if matched else "none"
    return f"matched on {site.pages_matched} of {counted(len(site.results), 'page')} and now on {now}"


def _signature(site: CallSite) -> tuple[Ask, ...]:
    """Without lines, so that it outlasts an edit."""
    return tuple(one.traced_as or one.ask for one in site.chain)
