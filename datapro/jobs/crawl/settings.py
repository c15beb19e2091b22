"""A source's `crawl:` in datapro.yaml, and the settings that a command lays over it."""

import copy
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from datapro.errors import DataProError
from datapro.sources.config.crawl import CrawlOptions
from datapro.sources.project import Project


def crawl_options(project: Project, name: str) -> CrawlOptions:
    if options := project.source(name).crawl:
        return options
    raise DataProError(
        f"{name} has no `crawl:` in datapro.yaml. Say where its hubs are, there or to `datapro urls learn {name}`, "
        "with --start, --search, --sitemap or --saved."
    )


def merged_settings(project: Project, name: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    options = project.source_or_new(name).crawl
    written = options.model_dump(mode="json", exclude_unset=True) if options else {}
    search = (written.get("search") or {}) | settings.get("search", {})
    return written | dict(settings) | ({"search": search} if search else {})


def with_settings(project: Project, name: str, settings: Mapping[str, Any]) -> Project:
    """The project as it would be with these settings under the source's `crawl:`."""
    if not settings:
        return project
    try:
        options = CrawlOptions.model_validate(merged_settings(project, name, settings))
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        where = ".".join(["crawl", *(step for step in fault["loc"] if isinstance(step, str))])
        cause = "give the page that holds the form, with --search" if fault["type"] == "missing" else fault["msg"]
        raise DataProError(f"{where}: {cause.removeprefix('Value error, ')}.") from None
    source = project.source_or_new(name).model_copy(update={"crawl": options})
    changed = copy.copy(project)
    changed.config = project.config.model_copy(update={"sources": {**project.config.sources, name: source}})
    return changed
