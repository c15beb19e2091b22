"""The Scrapy extension: it records a crawl, has it checked at the end, and writes the result to the stats."""

import asyncio
import json
import logging
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from datapro.errors import DataProError, import_extra
from datapro.jobs.scrapy.recording import Part, Recording, callback_of, serialized
from datapro.jobs.scrapy.telling import Result, report_of, reports_by_source, stats_by_source, stats_of
from datapro.jobs.scrapy.tracing import SpiderTrace
from datapro.secrets import redact
from datapro.wording import listed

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
# Imports are most of a check's CPU time. The garbage collector's walks over them add a third. pandas loads
# Arrow if it can, which JSON Lines have no use for.
_CHECK_PROGRAM = """
import gc, sys
gc.disable()
sys.modules["pyarrow"] = None
from datapro.jobs.scrapy.check import main
gc.freeze()
gc.set_threshold(50_000)
gc.enable()
del sys.modules["pyarrow"]
main()
gc.freeze()
"""
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}  # NumPy's idle threads spin on every core
_LEVELS = {"pass": logging.INFO, "fail": logging.ERROR, "error": logging.ERROR}


class ScrapyExtension:
    """Checks each crawl's items, and after a redesign writes a patch. It never stops or changes a crawl.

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
        self._sources: dict[type, str] = {}
        self._is_split = False
        self._by_class: dict[type, tuple[Part | None, dict[str, Any]]] = {}
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self._crawl: Recording | None = None
        self._trace: SpiderTrace | None = None
        self._fault = "the spider was never opened"
        crawler.signals.connect(self._spider_opened, scrapy.signals.spider_opened)
        crawler.signals.connect(self._response_received, scrapy.signals.response_received)
        crawler.signals.connect(self._item_scraped, scrapy.signals.item_scraped)
        crawler.signals.connect(self._spider_closed, scrapy.signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: "Crawler") -> Self:
        return cls(crawler)

    def _spider_opened(self, spider: "Spider") -> None:
        from scrapy.utils.misc import load_object

        try:
            settings = self._crawler.settings
            classes = settings.getdictorlist("DATAPRO_ITEM_CLASSES") or [object]
            if isinstance(classes, Mapping):
                self._is_split, setting, templates = True, "DATAPRO_ITEM_CLASSES", classes
            else:
                setting, templates = "DATAPRO_SOURCE", dict.fromkeys(classes, settings.get("DATAPRO_SOURCE"))
            self._sources = {load_object(kind): _source_name(setting, name, spider) for kind, name in templates.items()}
            self._scratch = tempfile.TemporaryDirectory(prefix="datapro-crawl-", ignore_cleanup_errors=True)
            self._crawl = Recording(Path(self._scratch.name), self._sources.values())
            self._trace = SpiderTrace.start(Path(self._scratch.name, "selectors.trace"), spider)
        except Exception as error:
            self._give_up(error)

    def _response_received(self, response: "Response", request: "Request") -> None:
        if self._crawl and request.callback is not self._no_callback:  # not robots.txt, nor a pipeline's download
            try:
                self._crawl.add_response(response, callback_of(request))
                if self._trace:
                    self._trace.add_request(response.request or request)
            except Exception as error:
                self._give_up(error)

    def _item_scraped(self, item: Any, response: Any) -> None:
        if self._crawl:
            try:
                part, serializers = self._by_class.get(type(item)) or self._meet(item, self._crawl)
                if part:
                    fields = item if type(item) is dict else getattr(item, "_values", None) or self._adapter(item)
                    page = response if hasattr(response, "body") else None  # or an errback's failure
                    part.add_item(serialized(fields, serializers) if serializers else fields, page)
            except Exception as error:
                self._give_up(error)

    def _meet(self, item: Any, crawl: Recording) -> tuple[Part | None, dict[str, Any]]:
        """The part that takes items of this class, which is that of its nearest base, and its fields' serializers."""
        bases = sorted((kind for kind in self._sources if isinstance(item, kind)), key=lambda kind: len(kind.__mro__))
        part, serializers = crawl.parts[self._sources[bases[-1]]] if bases else None, {}
        if part:
            adapter = self._adapter(item)
            serializers = {name: adapter.get_field_meta(name).get("serializer") for name in adapter.field_names()}
        self._by_class[type(item)] = part, {name: function for name, function in serializers.items() if function}
        return self._by_class[type(item)]

    def _give_up(self, error: Exception) -> None:
        """A part of the items would look like a broken crawl, so nothing more is recorded and nothing is checked."""
        self._fault = redact(str(error) or repr(error))
        self._clean_up()

    def _clean_up(self) -> None:
        crawl, self._crawl, self._by_class = self._crawl, None, {}
        if self._trace:
            self._trace.stop()
        with suppress(OSError):
            if crawl:
                crawl.close()
        if self._scratch:
            self._scratch.cleanup()

    async def _spider_closed(self, spider: "Spider", reason: str) -> None:
        try:
            if self._trace:
                self._trace.stop()
            results = await _off_the_reactor(lambda: self._check(reason))
        except Exception as error:
            results = [{"status": "error", "summary": redact(f"The crawl was not checked. {error}")}]
        finally:
            self._clean_up()
        if self._is_split and "source" in results[0]:
            reports, found = reports_by_source(results), stats_by_source(results)
        else:
            reports, found = [(results[0]["status"], report_of(results[0]))], stats_of(results[0])
        for status, report in reports:
            logger.log(_LEVELS.get(status, logging.WARNING), "%s", report, extra={"spider": spider})
        if stats := self._crawler.stats:
            for name, value in found.items():
                stats.set_value(f"datapro/{name}", value)

    def _check(self, reason: str) -> list[Result]:
        """The result for each source, or one for the whole crawl if it was not checked."""
        from scrapy.utils.conf import closest_scrapy_cfg

        settings = self._crawler.settings
        if self._crawl is None:
            raise DataProError(f"Its items could not be recorded: {self._fault.rstrip('.')}.")
        if reason not in (*settings.getlist("DATAPRO_FINISH_REASONS"), "finished", *_BROKEN_REASONS):
            advice = "If it is meant to end so, add that reason to DATAPRO_FINISH_REASONS."
            return [{"status": "skipped", "summary": f"The crawl was not checked: it ended early ({reason}). {advice}"}]
        job = {
            "project": str(settings.get("DATAPRO_PROJECT") or Path(closest_scrapy_cfg()).parent),
            "sources": {name: str(part.folder) for name, part in self._crawl.parts.items()},
            "learn": settings.getbool("DATAPRO_LEARN"),
            "auto_learn": settings.getbool("DATAPRO_AUTO_LEARN", True),
            "troubles": self._troubles(reason),
            "secrets": sorted(self._crawl.finish()),
            "trace": self._trace and self._trace.job,
        }
        found = _run_check(job, settings.getfloat("DATAPRO_TIMEOUT", _CHECK_SECONDS))
        results = [{"source": name, "items": part.items, **found[name]} for name, part in self._crawl.parts.items()]
        kinds = sorted(kind.__name__ for kind, (part, _) in self._by_class.items() if part)
        if len(kinds) > 1 and not self._is_split and results[0]["status"] == "learned":
            results[0]["report"] += (
                f" It mixes {listed(kinds)} items. To check each class apart, give each a source in "
                "DATAPRO_ITEM_CLASSES."
            )
        return results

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


def _source_name(setting: str, template: str | None, spider: "Spider") -> str:
    """The spider's name, or a template of its attributes as in FEEDS, in the characters that a source's name has."""
    try:
        name = (
            template % {name: getattr(spider, name) for name in re.findall(r"%\((\w+)", template)} if template else ""
        )
    except (AttributeError, TypeError, ValueError) as error:
        raise DataProError(f"{setting} cannot be filled in ({error}). Write it as %(name)s-%(shop)s.") from None
    return re.sub(r"[^a-z0-9_-]+", "-", (name or spider.name).lower()).strip("-_")


def _run_check(job: dict[str, Any], seconds: float) -> dict[str, Any]:
    # -P keeps the scraper's own modules, which may have any name, from standing in for a library's.
    command = [sys.executable, "-P", "-c", _CHECK_PROGRAM]
    try:
        sent, environment = json.dumps(job).encode(), _ONE_THREAD | dict(os.environ)
        done = subprocess.run(command, input=sent, env=environment, capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise DataProError(f"The check took more than {seconds:g} s. Raise DATAPRO_TIMEOUT.") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise DataProError(f"The check ended with status {done.returncode}. {said}")
    return dict(json.loads(done.stdout.splitlines()[-1]))


async def _off_the_reactor(work: Callable[[], list[Result]]) -> list[Result]:
    """Other spiders in the process go on meanwhile, under asyncio or under any of Twisted's own reactors."""
    try:
        loop = asyncio.get_running_loop()
    except RuntimeError:
        from twisted.internet.threads import deferToThread

        return await deferToThread(work)
    return await loop.run_in_executor(None, work)
