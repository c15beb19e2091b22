"""The Scrapy extension: it records a crawl, has it checked at the end, and writes the result to the stats."""

import asyncio
import json
import logging
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from datapro.errors import DataProError, import_extra
from datapro.jobs.scrapy.recording import Recording, callback_of
from datapro.secrets import redact

if TYPE_CHECKING:
    from scrapy import Request, Spider
    from scrapy.crawler import Crawler
    from scrapy.http import Response

logger = logging.getLogger("datapro.scrapy")

# Scrapy stops with these when a spider has broken, so such a crawl is checked although it is not whole.
_BROKEN_REASONS = ("closespider_errorcount", "closespider_pagecount_no_item", "closespider_timeout_no_item")
# Some pages of any large site trip a spider up. A crawl in which more do is not one to learn from.
_MOST_ERRORS = 0.05
_CHECK_SECONDS = 600
# Imports are most of a check's CPU time, and the garbage collector's walks over them add a third.
_CHECK_PROGRAM = """
import gc
gc.disable()
from datapro.jobs.scrapy.check import main
gc.freeze()
gc.enable()
main()
"""
_LEVELS = {"pass": logging.INFO, "fail": logging.ERROR, "error": logging.ERROR}


class ScrapyExtension:
    """Checks each crawl's items, and after a redesign suggests selectors. It never stops or changes a crawl.

    Turn it on with `EXTENSIONS = {"datapro.ScrapyExtension": 500}`. The result is in the stats under `datapro/`.
    """

    def __init__(self, crawler: "Crawler") -> None:
        scrapy = import_extra("scrapy", extra="scrapy", needed_for="The Scrapy extension")
        if not crawler.settings.getbool("DATAPRO_ENABLED", True):
            raise scrapy.exceptions.NotConfigured
        from itemadapter import ItemAdapter

        self._crawler = crawler
        self._adapter = ItemAdapter
        self._no_callback = getattr(scrapy.http.request, "NO_CALLBACK", object())
        self._item_classes: tuple[type, ...] = ()
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._crawl: Recording | None = None
        self._fault = "the spider was never opened"
        crawler.signals.connect(self._spider_opened, scrapy.signals.spider_opened)
        crawler.signals.connect(self._response_received, scrapy.signals.response_received)
        crawler.signals.connect(self._item_scraped, scrapy.signals.item_scraped)
        crawler.signals.connect(self._spider_closed, scrapy.signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: "Crawler") -> Self:
        return cls(crawler)

    def _spider_opened(self) -> None:
        from scrapy.utils.misc import load_object

        try:
            self._item_classes = tuple(map(load_object, self._crawler.settings.getlist("DATAPRO_ITEM_CLASSES")))
            self._scratch = tempfile.TemporaryDirectory(prefix="datapro-crawl-", ignore_cleanup_errors=True)
            self._crawl = Recording(Path(self._scratch.name))
        except Exception as error:
            self._give_up(error)

    def _response_received(self, response: "Response", request: "Request") -> None:
        if self._crawl and request.callback is not self._no_callback:  # not robots.txt, nor a pipeline's download
            try:
                self._crawl.add_response(response, callback_of(request))
            except Exception as error:
                self._give_up(error)

    def _item_scraped(self, item: Any, response: Any) -> None:
        if self._crawl and (not self._item_classes or isinstance(item, self._item_classes)):
            try:
                fields = item if type(item) is dict else getattr(item, "_values", None) or self._adapter(item)
                self._crawl.add_item(fields, response if hasattr(response, "body") else None)  # or an errback's failure
            except Exception as error:
                self._give_up(error)

    def _give_up(self, error: Exception) -> None:
        """A part of the items would look like a broken crawl, so nothing more is recorded and nothing is checked."""
        self._fault = redact(str(error) or repr(error))
        self._clean_up()

    def _clean_up(self) -> None:
        crawl, self._crawl = self._crawl, None
        with suppress(OSError):
            if crawl:
                crawl.close()
        if self._scratch:
            self._scratch.cleanup()

    async def _spider_closed(self, spider: "Spider", reason: str) -> None:
        try:
            result = await _off_the_reactor(lambda: self._check(spider, reason))
        except Exception as error:
            result = {"status": "error", "summary": redact(f"The crawl was not checked. {error}")}
        finally:
            self._clean_up()
        report = result.pop("report", result["summary"])
        if stats := self._crawler.stats:
            for name, value in result.items():
                stats.set_value(f"datapro/{name}", value)
        logger.log(_LEVELS.get(result["status"], logging.WARNING), "%s", report, extra={"spider": spider})

    def _check(self, spider: "Spider", reason: str) -> dict[str, Any]:
        from scrapy.utils.conf import closest_scrapy_cfg

        settings = self._crawler.settings
        if self._crawl is None:
            raise DataProError(f"Its items could not be recorded: {self._fault}.")
        if reason not in (*settings.getlist("DATAPRO_FINISH_REASONS"), "finished", *_BROKEN_REASONS):
            advice = "If it is meant to end so, add that reason to DATAPRO_FINISH_REASONS."
            return {"status": "skipped", "summary": f"The crawl was not checked: it ended early ({reason}). {advice}"}
        job = {
            "project": str(settings.get("DATAPRO_PROJECT") or Path(closest_scrapy_cfg()).parent),
            "source": _source_name(settings.get("DATAPRO_SOURCE"), spider),
            "learn": settings.getbool("DATAPRO_LEARN"),
            "troubles": self._troubles(reason),
            "secrets": sorted(self._crawl.finish()),
            "folder": str(self._crawl.folder),
        }
        result = _run_check(job, settings.getfloat("DATAPRO_TIMEOUT", _CHECK_SECONDS))
        return {"source": job["source"], "items": self._crawl.items, **result}

    def _troubles(self, reason: str) -> list[str]:
        """What shows, without a look at the items, that the crawl went wrong."""
        stats = self._crawler.stats.get_stats() if self._crawler.stats else {}
        raised = sum(n for name, n in stats.items() if re.fullmatch("spider_exceptions/(?!count$).*", name))
        refused = sum(n for name, n in stats.items() if re.fullmatch(r"httperror/.*/(?!404|410)[45]\d\d", name))
        lost = max(refused, stats.get("retry/max_reached", 0))
        allowed = _MOST_ERRORS * stats.get("response_received_count", 0)
        troubles = {
            f"It was stopped by {reason}.": reason in _BROKEN_REASONS,
            f"The spider raised an error on {raised} of its pages.": raised > allowed,
            f"{lost} of its requests failed or were refused.": lost > allowed,
        }
        return [text for text, happened in troubles.items() if happened]


def _source_name(template: str | None, spider: "Spider") -> str:
    """The spider's name, or a template of its attributes as in FEEDS, in the characters that a source's name has."""
    try:
        name = (
            template % {name: getattr(spider, name) for name in re.findall(r"%\((\w+)", template)} if template else ""
        )
    except (AttributeError, TypeError, ValueError) as error:
        raise DataProError(f"DATAPRO_SOURCE cannot be filled in ({error}). Write it as %(name)s-%(shop)s.") from None
    return re.sub(r"[^a-z0-9_-]+", "-", (name or spider.name).lower()).strip("-_")


def _run_check(job: dict[str, Any], seconds: float) -> dict[str, Any]:
    # -P keeps the scraper's own modules, which may have any name, from standing in for a library's.
    command = [sys.executable, "-P", "-c", _CHECK_PROGRAM]
    try:
        done = subprocess.run(command, input=json.dumps(job).encode(), capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise DataProError(f"The check took more than {seconds:g} s. Raise DATAPRO_TIMEOUT.") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise DataProError(f"The check ended with status {done.returncode}. {said}")
    return dict(json.loads(done.stdout.splitlines()[-1]))


async def _off_the_reactor(work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Other spiders in the process go on meanwhile, under asyncio or under any of Twisted's own reactors."""
    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:
        from twisted.internet.threads import deferToThread

        return await deferToThread(work)
    return await loop.run_in_executor(None, work)
