"""Deciding on a site's new addresses, as on any other repair."""

from typing import TYPE_CHECKING

from datapro_cli.output import report, say

if TYPE_CHECKING:
    from datapro.sources.project import Project


def decide_on_move(project: "Project", name: str, repair_id: str | None, *, accept: bool) -> bool:
    """False if no move waits, or another repair is named."""
    if project.source(name).crawl is None or repair_id not in (None, "move"):
        return False
    from datapro.jobs.crawl.state import decide_move

    if (summary := decide_move(project, name, accept=accept)) is None:
        return False
    say(summary)
    say(f"Runs go on there. To make one now: datapro run {name}" if accept else "The move is declined.")
    report({"source": name, "state": "applied" if accept else "declined", "summary": summary})
    return True
