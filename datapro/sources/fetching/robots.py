"""robots.txt, read once for each origin, with the outcomes that RFC 9309 gives."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urljoin

from protego import Protego

from datapro.sources.fetching.addresses import Origin
from datapro.sources.fetching.replies import (
    AddressRefused,
    FetchFailed,
    Reply,
    RobotsRefused,
    TooManyRedirects,
    Unreachable,
)

# RFC 9309 asks a crawler to read at least 500 KiB.
ROBOTS_BYTES = 512 * 1024


@dataclass(frozen=True)
class _Rules:
    parsed: Protego | None = None
    error_status: int | None = None
    unreachable: str | None = None


class Robots:
    def __init__(self, fetch: Callable[[str], Reply], *, user_agent: str, max_wait: float) -> None:
        self._fetch = fetch
        self._user_agent = user_agent
        self._max_wait = max_wait
        self._rules: dict[Origin, _Rules] = {}
        self._locks: dict[Origin, threading.Lock] = {}

    def admit(self, url: str, *, named_by_user: bool) -> float:
        """Refuse a URL that robots.txt forbids. For any other, give the delay that it asks for.

        While robots.txt answers with a server error no link is followed, but the URLs that the user named are
        still fetched: their replies tell an outage from a robot check.
        """
        rules = self._rules_for(url)
        if rules.unreachable:
            raise Unreachable.at(url, rules.unreachable)
        if rules.error_status and not named_by_user:
            raise FetchFailed.at(
                url, f"robots.txt answered {rules.error_status}, so what it allows is unknown. Try later."
            )
        if rules.parsed is None:
            return 0
        if not rules.parsed.can_fetch(url, self._user_agent):
            raise RobotsRefused.at(
                url, "robots.txt forbids it. If the site's owner allows it, set fetch.robots: false."
            )
        rate = rules.parsed.request_rate(self._user_agent)
        delay = max(
            rules.parsed.crawl_delay(self._user_agent) or 0,
            rate.seconds / rate.requests if rate and rate.requests else 0,
        )
        if delay > self._max_wait:
            raise RobotsRefused.at(url, f"robots.txt asks for {delay:g} s between requests. Raise fetch.max_wait.")
        return delay

    def _rules_for(self, url: str) -> _Rules:
        origin = Origin.of(url)
        with self._locks.setdefault(origin, threading.Lock()):
            if origin not in self._rules:
                self._rules[origin] = self._read(urljoin(url, "/robots.txt"))
            return self._rules[origin]

    def _read(self, url: str) -> _Rules:
        try:
            reply = self._fetch(url)
        except (TooManyRedirects, AddressRefused):  # these count as having no robots.txt
            return _Rules()
        except FetchFailed as error:
            return _Rules(unreachable=error.cause)
        if reply.ok:
            return _Rules(Protego.parse(reply.body[:ROBOTS_BYTES].decode("utf-8-sig", errors="replace")))
        return _Rules(error_status=reply.status) if reply.status == 429 or reply.status >= 500 else _Rules()
