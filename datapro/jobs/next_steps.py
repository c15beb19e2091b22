"""What to do next about a source. The terminal and the reports give the same advice."""

from typing import NamedTuple

from datapro.jobs.explain import has_failed_trace
from datapro.jobs.run.expectations import fails_only_expectations
from datapro.jobs.run.record import has_news
from datapro.jobs.status import SourceStatus
from datapro.sources.project import Project
from datapro.store import contents, runs, sources, versions
from datapro.store.runs import SCRAPY_ORIGIN, Kind, Output, StoredRun
from datapro.verification.verdict import Verdict
from datapro.wording import counted


class NextStep(NamedTuple):
    """A last word in capitals, such as FILE, is the user's to fill in. Without a command, the purpose says it all."""

    purpose: str
    command: str = ""


def next_steps(project: Project, status: SourceStatus, *, again: bool = True) -> list[NextStep]:
    """The likeliest first. A command that acts on a run names it, so that it cannot act on a later one.

    With `again`, the last is to make another run.
    """
    name, held = status.name, status.held_rows
    if status.fault:
        return [NextStep("Mend the file, and look again", f"datapro status {name}")]
    if status.baseline_version is None:
        return [_first_step(project, status)]
    with project.store.reading() as db:
        last, crawl = runs.latest_judged(db, name), sources.state(db, name).url_model
        is_open = last and last.id == status.headline_run and last.baseline_version == status.baseline_version
        verdict = runs.verdict(db, last.id) if last and is_open else None
    steps = []
    if isinstance(crawl, dict) and crawl.get("proposal"):
        steps.append(NextStep("If the pages have moved for good", f"datapro accept repair {name} --id move"))
    if last and verdict is not None:
        steps += _about_the_run(project, status, last, verdict)
    elif status.state != "ok" and has_failed_trace(project, name):
        steps.append(NextStep("If the site changed", f"datapro export patch {name}"))
    if again and status.state != "ok":
        steps.append(_once_more(project, status))
    return steps + [NextStep(f"Decide on {counted(held, 'held row')}", f"datapro held list {name}")] * bool(held)


def _first_step(project: Project, status: SourceStatus) -> NextStep:
    name, source = status.name, project.source(status.name)
    if source.is_managed and not (source.wrapper or status.wrapper_version):
        return NextStep("Teach it with a few example rows", f"datapro induce {name} EXAMPLES")
    return NextStep("Learn it from good output", f"datapro learn {name}{'' if source.can_run else ' FILES'}")


def _about_the_run(project: Project, status: SourceStatus, run: StoredRun, verdict: Verdict) -> list[NextStep]:
    name = run.source
    if verdict.status == "fail" and fails_only_expectations(verdict):
        return [NextStep("If this data is right, change the expectation, or give it `mostly:` or `severity: warning`.")]
    steps = [_mending(project, status, run, verdict)] if verdict.status == "fail" else []
    is_repeatable = run.wrapper_version in (None, status.wrapper_version)  # or no later run would be like it
    with project.store.reading() as db:
        has_rows = verdict.rows and run.id in contents.with_rows(db, name)
    if has_rows and is_repeatable and (run.output == Output.HELD or has_news(verdict)):
        purpose = "If runs like it are normal" if verdict.status == "inconclusive" else "If this data is right"
        steps.append(NextStep(purpose, f"datapro accept baseline {name} --run {run.id}"))
    return steps


def _mending(project: Project, status: SourceStatus, run: StoredRun, verdict: Verdict) -> NextStep:
    name, source = run.source, project.source(run.source)
    with project.store.reading() as db:
        current, has_pages = versions.wrapper(db, name), contents.has_pages(db, run.id)
    if has_failed_trace(project, name):
        return NextStep("If the site changed", f"datapro export patch {name}")
    if status.proposal:
        return NextStep("Review the repair that waits", f"datapro repair {name}")
    is_unused = current and current.created_at >= run.at and not source.is_managed
    if is_unused or (current and set(current.managed_fields) & set(verdict.failed_fields)):
        return NextStep("Mend your scraper with", f"datapro export wrapper {name}")
    return NextStep("If the site changed", f"datapro repair {name}{'' if source.has_pages or has_pages else ' PAGES'}")


def _once_more(project: Project, status: SourceStatus) -> NextStep:
    name, last = status.name, status.last_run
    purpose = {"not run": "Make a run", "overdue": "Make a run"}.get(status.state, "Once the cause is gone")
    if project.source(name).can_run:
        return NextStep(purpose, f"datapro {'check' if last and last.kind == Kind.CHECK else 'run'} {name}")
    with project.store.reading() as db:
        last = last or runs.latest(db, name)  # the one that was learned from
    if last and last.origin == SCRAPY_ORIGIN:
        return NextStep("The spider's next crawl is checked.")
    return NextStep("Check the next output", f"datapro check {name} FILE")
