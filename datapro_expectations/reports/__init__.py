"""A project's Data Docs, with the sections that Great Expectations draws."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from great_expectations.core import ExpectationSuiteValidationResult

from datapro.jobs.reports.site import Reports
from datapro.sources.project import Project
from datapro_expectations.reports.sections import Sections
from datapro_expectations.reports.validations import keep_validation

__all__ = ["build_reports", "write_fleet_page", "write_repair_page", "write_run_page", "write_url_page"]


def write_run_page(
    project: Project, source: str, run_id: int, validation: ExpectationSuiteValidationResult | None = None
) -> Path:
    """The page of a run, with GX's result if a checkpoint judged it."""
    keep = None if validation is None else partial(keep_validation, validation=validation)
    return Reports(project, Sections()).write_run(source, run_id, keep)


def write_repair_page(project: Project, source: str, repair_id: int) -> Path:
    """The page of a repair, as it now stands."""
    return Reports(project, Sections()).write_repair(source, repair_id)


def write_url_page(project: Project, source: str) -> Path:
    """The page of a source's URL classes."""
    return Reports(project, Sections()).write_urls(source)


def write_fleet_page(project: Project, names: Iterable[str] | None = None) -> Path:
    """The index, and the pages of these sources. Without names, of each source whose line has changed."""
    return Reports(project, Sections()).write_fleet(names)


def build_reports(project: Project) -> Path:
    """Every page that is missing, no longer true, or from another release."""
    return Reports(project, Sections()).build()
