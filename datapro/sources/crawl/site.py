"""Which hosts count as the site that is crawled."""

from datapro.secrets import resolve
from datapro.sources.config.crawl import CrawlOptions
from datapro.urls.parse import parse


class Site:
    """The hosts that a crawl stays on: those that the user named, and those to which these redirect."""

    def __init__(self, options: CrawlOptions) -> None:
        self._hosts: set[str] = set()
        self._domains = tuple(host[1:].lower() for host in options.hosts if host.startswith("*."))
        for url in (
            *options.own_urls,
            options.saved_from or "",
            *(f"http://{h.split('://')[-1]}" for h in options.hosts),
        ):
            self.add(resolve(url))

    def add(self, url: str) -> None:
        if address := parse(url):
            self._hosts.add(address.host)

    def holds(self, url: str) -> bool:
        address = parse(url)
        return address is not None and (address.host in self._hosts or address.host.endswith(self._domains))
