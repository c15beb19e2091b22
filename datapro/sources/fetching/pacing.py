"""Turns at a host, shared by every thread of the process, and through the store by every process of a project."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from datapro.sources.fetching.addresses import Origin
from datapro.sources.fetching.replies import FetchFailed
from datapro.store import hosts
from datapro.store.database import Store


class HostPace:
    """Spaces out the requests to one host, and bounds how many are under way."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._changed = threading.Condition()
        self._under_way = 0
        self._last_start = -math.inf
        self._paused_until = -math.inf

    def pause(self, seconds: float, store: Store | None = None) -> None:
        """Send nothing for a while, as the host asked."""
        with self._changed:
            self._paused_until = max(self._paused_until, time.monotonic() + seconds)
        if store and seconds:
            with store.writing() as db:
                hosts.pause(db, self._name, seconds)

    @contextmanager
    def turn(
        self, url: str, *, delay: float, at_once: int, max_wait: float, store: Store | None = None
    ) -> Iterator[None]:
        with self._changed:
            while True:
                now = time.monotonic()
                pause = self._paused_until - now
                wait = max(pause, self._last_start + delay - now)
                if wait <= 0 and self._under_way < at_once and store and delay:
                    with store.writing() as db:
                        rest, pause = hosts.take_turn(db, self._name, delay)
                    wait, now = max(rest, pause), time.monotonic()
                if pause > max_wait:
                    raise FetchFailed.at(
                        url, f"the host asked for a pause of {pause:.0f} s more. Try later, or raise fetch.max_wait."
                    )
                if wait <= 0 and self._under_way < at_once:
                    break
                self._changed.wait(wait if wait > 0 else None)
            self._under_way += 1
            self._last_start = now
        try:
            yield
        finally:
            with self._changed:
                self._under_way -= 1
                self._changed.notify_all()


_paces: dict[str, HostPace] = {}


def pace_of(origin: Origin) -> HostPace:
    """A host has one pace for all its ports, except this machine, where each port is another program."""
    name = f"{origin.host}:{origin.port}" if origin.is_this_machine else origin.host
    return _paces.setdefault(name, HostPace(name))
