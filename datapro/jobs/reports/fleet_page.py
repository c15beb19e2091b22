"""The index. Each source's line is kept beside it, so that a run draws only its own."""

import json
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from markupsafe import Markup

from datapro.documents import DocumentFormat, DocumentUnreadable
from datapro.jobs.reports import places
from datapro.jobs.reports.documents import ReportPage, digest
from datapro.jobs.reports.folder import write_file, write_page
from datapro.jobs.reports.history import History
from datapro.jobs.reports.source_page import stale_at
from datapro.jobs.reports.view import edition, render
from datapro.jobs.status import STATES, SourceStatus
from datapro.sources.project import Project

_FORMAT = DocumentFormat("fleet-lines", 1)
_MOST_BYTES = 950_000  # with its frame, the page stays within 1 MB


class FleetLine(NamedTuple):
    """`stamp` tells whether it is still true. `brief` is the same line without its marks of recent runs."""

    state: str
    stamp: str
    whole: str
    brief: str


def stamp_of(project: Project, status: SourceStatus) -> str:
    return digest((status, project.source(status.name), project.config.timezone))


def line_of(history: History) -> FleetLine:
    status, last = history.status, next(iter(history.incidents), None)
    failed = history.first_run_of(last) if last else None
    given = {
        "root": "",
        "name": history.name,
        "zone": history.zone,
        "status": status,
        "steps": history.steps,
        "stale_at": stale_at(history),
        "has_urls": history.url_model is not None,
        "failed": failed if status.incident or failed in status.history else None,
        "mended": next((one for one in history.repairs if last and one.incident_id == last.id), None),
    }
    whole, brief = (render("fleet_line", given | {"is_brief": is_brief}) for is_brief in (False, True))
    return FleetLine(status.state, stamp_of(history.project, status), whole, brief)


def read_lines(project: Project) -> dict[str, FleetLine]:
    """Those of sources that are still there. Another release's are not used."""

    def build(body: Mapping[str, Any]) -> dict[str, FleetLine]:
        lines = body["lines"] if body["edition"] == edition() else {}
        return {name: FleetLine(*line) for name, line in lines.items() if name in project.config.sources}

    with suppress(OSError, ValueError, DocumentUnreadable):
        return _FORMAT.parse(json.loads((project.docs_folder / places.FLEET_LINES).read_bytes()), build)
    return {}


def write_index(project: Project, lines: Mapping[str, FleetLine]) -> None:
    """Worst first. In a fleet too large for one page, the healthiest lines are brief."""
    ranked = [lines[name] for name in sorted(lines, key=lambda name: (STATES.index(lines[name].state), name))]
    room, shown = _MOST_BYTES - sum(len(line.brief.encode()) for line in ranked), []
    for line in ranked:
        room -= len(line.whole.encode()) - len(line.brief.encode())
        shown.append(line.whole if room >= 0 else line.brief)
    states = Counter(line.state for line in ranked)
    values = {"names": list(lines), "lines": Markup("".join(shown)), "states": states}
    write_page(project, ReportPage(places.FLEET, "Fleet", None, "fleet", None, lambda _: values))
    write_file(
        project.docs_folder / places.FLEET_LINES, json.dumps(_FORMAT.stamp({"edition": edition(), "lines": lines}))
    )
