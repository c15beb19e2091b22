"""Canaries: pages whose values are known. They catch a wrong value that has the right format."""

from typing import TYPE_CHECKING

import pandas as pd

from datapro.records import Record, cell_text, iter_records
from datapro.secrets import redact
from datapro.sources.config.model import Canary, Source
from datapro.sources.project import Project
from datapro.verification.finding import Finding
from datapro.verification.table.table import fold_name

if TYPE_CHECKING:
    from datapro.wrappers.wrapper import Wrapper

CODE = "canary_failed"


def check_canaries(project: Project, source: Source, records: pd.DataFrame, wrapper: "Wrapper | None") -> list[Finding]:
    """With a wrapper, fetch each canary and extract it. Where rows are not made from one page, look among them."""
    if not source.canaries:
        return []
    link = wrapper.link if wrapper else None
    if wrapper is not None and not source.is_external and not link:
        return _check_pages(project, source, wrapper)
    rows = list(iter_records(records))
    findings, addresses = [], ["_url", link] if link else ["_url"]
    for canary in source.canaries:
        own = [row for row in rows if any(redact(cell_text(row.get(at))) == redact(canary.url) for at in addresses)]
        if own or source.mode == "snapshot":  # an incremental run need not hold the canary's row
            findings += _compare(canary, own or rows)
    return findings


def _check_pages(project: Project, source: Source, wrapper: "Wrapper") -> list[Finding]:
    from datapro.jobs.pages import fetch_pages, open_fetcher

    findings = []
    with open_fetcher(project, source) as fetcher:
        for canary in source.canaries:
            loaded = fetch_pages(fetcher, [canary.url])
            if loaded.pages:
                findings += _compare(canary, wrapper.extract(loaded.pages[0]))
            else:
                cause = loaded.failed[0] if loaded.failed else f"{redact(canary.url)} no longer exists. Choose another."
                findings.append(Finding(CODE, None, "warning", f"A canary was not checked. {cause}"))
    return findings


def _compare(canary: Canary, rows: list[Record]) -> list[Finding]:
    """The values that differ in the row that comes closest."""
    wanted = {name: cell_text(value) for name, value in canary.values.items()}

    def differences(row: Record) -> dict[str, str]:
        cells = {fold_name(name): cell for name, cell in row.items()}
        return {name: got for name, text in wanted.items() if (got := cell_text(cells.get(fold_name(name)))) != text}

    closest = min(map(differences, rows or [{}]), key=len)
    message = f"The canary {redact(canary.url)} no longer gives its known value. If the page changed, update it."
    return [
        Finding(CODE, name, "critical", message, wanted[name], got or "nothing", (got,) if got else (), rows=1)
        for name, got in closest.items()
    ]
