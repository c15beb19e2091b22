"""Tracing a scraper in a child process, and saying which of its selectors broke."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import datapro.tracing
from datapro.records import iter_records
from datapro.sources.project import Project
from datapro.sources.traces import TRACE_NOTE, code_digests, read_code, read_trace
from datapro.store import contents, runs, traces

if TYPE_CHECKING:
    from datapro.patching.scraper import TracedScraper
    from datapro.patching.trace import Trace


@dataclass(frozen=True)
class Tracer:
    root: Path
    code: Sequence[Path]
    folder: Path
    digests: dict[str, str]

    @property
    def environment(self) -> dict[str, str]:
        """Python runs a `sitecustomize` that it finds on its path, in any environment and in its children too."""
        startup = Path(datapro.tracing.__file__).with_name("startup")
        return {
            "PYTHONPATH": os.pathsep.join(filter(None, [str(startup), os.environ.get("PYTHONPATH")])),
            "DATAPRO_TRACE": str(self.folder),
            "DATAPRO_TRACE_CODE": os.pathsep.join(map(str, self.code)),
        }

    def read(self) -> tuple["Trace | None", list[str]]:
        """The trace, or else a note of why there is none."""
        trace, notes = read_trace(self.folder, self.root, self.digests)
        missing = [
            f"{TRACE_NOTE} `code:` names {path}, which does not exist." for path in self.code if not path.exists()
        ]
        return trace, missing or notes


@contextmanager
def tracing(root: Path, code: Sequence[Path]) -> Iterator[Tracer]:
    with tempfile.TemporaryDirectory(prefix="datapro-trace-", ignore_cleanup_errors=True) as folder:
        yield Tracer(root, code, Path(folder), code_digests(code))


def traced_scraper(project: Project, name: str, failed: "Trace") -> "TracedScraper | None":
    """The scraper as its last good run shows it, if one was traced."""
    from datapro.patching.scraper import TracedScraper

    with project.store.reading() as db:
        run = runs.latest_traced(db, name, good=True)
        good, rows = (traces.get(db, run.id), contents.rows(db, run.id)) if run else (None, None)
        others = [runs.latest_good(db, other) for other in (good.sources if good else ()) if other != name]
        tables = [rows, *(contents.rows(db, other.id) for other in others if other)]
    if good is None or rows is None:
        return None
    records = (record for table in tables if table is not None for record in iter_records(table))
    return TracedScraper(good, records, read_code(project.root, [*good.code, *failed.code]))


def what_broke(project: Project, name: str, trace: "Trace") -> list[str]:
    """A sentence for each selector that has stopped matching."""
    from datapro.patching.compare import stopped_matching

    if not any(page.has_arrived for page in trace.pages):
        return [f"The site answered {trace.pages[0].status} for each page that was traced."]
    scraper = traced_scraper(project, name, trace)
    return list(dict.fromkeys(map(str, stopped_matching(scraper, trace)))) if scraper else []
