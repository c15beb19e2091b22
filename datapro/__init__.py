"""Learn what a scraper's output looks like, check each run, and find the data again after a redesign."""

import importlib
from typing import TYPE_CHECKING

from datapro.errors import DataProError

if TYPE_CHECKING:
    from datapro.jobs.scrapy.extension import ScrapyExtension
    from datapro.maintenance.repair import repair
    from datapro.maintenance.result import RepairResult
    from datapro.pages.page import Page
    from datapro.sources.capture.recorder import Capture
    from datapro.urls.model import UrlModel, learn_urls
    from datapro.verification.finding import Finding
    from datapro.verification.profile import Profile, learn, learn_runs
    from datapro.verification.runs import Run
    from datapro.verification.verdict import Verdict
    from datapro.wrappers.induction.induce import induce
    from datapro.wrappers.wrapper import Wrapper

__all__ = [
    "Capture",
    "DataProError",
    "Finding",
    "Page",
    "Profile",
    "RepairResult",
    "Run",
    "ScrapyExtension",
    "UrlModel",
    "Verdict",
    "Wrapper",
    "induce",
    "learn",
    "learn_runs",
    "learn_urls",
    "repair",
]

# Imported on first use, so that a check does not pay for the HTML parser, nor `--help` for pandas.
_HOMES = {
    "Capture": "sources.capture.recorder",
    "Finding": "verification.verdict",
    "Page": "pages.page",
    "Profile": "verification.profile",
    "RepairResult": "maintenance.result",
    "Run": "verification.runs",
    "ScrapyExtension": "jobs.scrapy.extension",
    "UrlModel": "urls.model",
    "Verdict": "verification.verdict",
    "Wrapper": "wrappers.wrapper",
    "induce": "wrappers.induction.induce",
    "learn": "verification.profile",
    "learn_runs": "verification.profile",
    "learn_urls": "urls.model",
    "repair": "maintenance.repair",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'datapro' has no attribute {name!r}")
        value = globals()[name] = getattr(importlib.import_module(f"datapro.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return list(__all__)
