"""Updating Data Docs from a flow. Each call gives the page's URL, or adds a warning."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from datapro.sources.project import Project
from datapro.store.runs import StoredRun
from datapro_expectations import reports
from datapro_flows.steps import GX_LOCK, tolerating


def write_run_page(project: Project, run: StoredRun, validation: Any, warnings: list[str]) -> str | None:
    return _write(project, warnings, lambda: reports.write_run_page(project, run.source, run.id, validation))


def write_repair_page(project: Project, source: str, repair_id: int, warnings: list[str]) -> str | None:
    return _write(project, warnings, lambda: reports.write_repair_page(project, source, repair_id))


def write_fleet_page(project: Project, warnings: list[str]) -> str | None:
    return _write(project, warnings, lambda: reports.write_fleet_page(project))


def _write(project: Project, warnings: list[str], write: Callable[[], Path]) -> str | None:
    with GX_LOCK:
        path = tolerating(warnings, "Updating Data Docs", write)
    return project.docs_link(path) if path else None
