"""Tracing a spider's selector calls in its own process."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from datapro.sources.traces import code_digests
from datapro.tracing import hooks
from datapro.tracing.writer import TraceWriter

if TYPE_CHECKING:
    from scrapy import Request, Spider


class SpiderTrace:
    """Of one crawl. Other spiders may run in the same process, so it takes only the replies to its own requests."""

    def __init__(self, folder: Path, code: list[Path]) -> None:
        folder.mkdir()
        self.job = {"folder": str(folder), "code": code_digests(code)}
        self._requests: WeakSet[Request] = WeakSet()
        self._writer = TraceWriter(str(folder), list(map(str, code)))
        hooks.start(self._writer, lambda response: response.request in self._requests)

    @classmethod
    def start(cls, folder: Path, spider: "Spider") -> "SpiderTrace | None":
        """None if DATAPRO_CODE is empty, or the spider's files cannot be read. The crawl is checked all the same."""
        given: Any = spider.settings.get("DATAPRO_CODE")
        with suppress(OSError):
            code = _package_of(spider) if given is None else list(map(Path, spider.settings.getlist("DATAPRO_CODE")))
            return cls(folder, code) if code else None
        return None

    def add_request(self, request: "Request") -> None:
        self._requests.add(request)

    def stop(self) -> None:
        hooks.stop(self._writer)


def _package_of(spider: "Spider") -> list[Path]:
    """The project's package, or the one file of a spider that has none."""
    top = sys.modules.get(type(spider).__module__.partition(".")[0])
    return [Path(path) for path in getattr(top, "__path__", None) or [getattr(top, "__file__", None)] if path]
