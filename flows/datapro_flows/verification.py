"""The main job, for one source and for a fleet."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from prefect import flow, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.events import emit_event
from prefect.futures import PrefectFuture, as_completed
from prefect.task_runners import ThreadPoolTaskRunner

from datapro.errors import explained
from datapro.jobs.alerts import send_alerts
from datapro.jobs.explain import has_failed_trace
from datapro.jobs.run.expectations import Declared
from datapro.jobs.run.record import Outcome
from datapro.jobs.run.run import each_run
from datapro.progress import counting
from datapro.secrets import redact
from datapro.sources.project import Project
from datapro.verification.profile import Profile
from datapro.verification.runs import Run
from datapro.verification.verdict import Verdict
from datapro_expectations.checkpoints import run_checkpoint
from datapro_expectations.reports import write_run_page
from datapro_flows import artifacts, names, pages
from datapro_flows.common import ending, is_deployed, open_project, tolerating
from datapro_flows.maintenance import maintain_source
from datapro_flows.outcomes import RunFailed, SourceReport
from datapro_flows.presence import present
from datapro_flows.repeats import finish_recorded, last_run_id
from datapro_flows.tasks import steps_as_tasks


@flow(name=names.VERIFY, flow_run_name="verify-{source}", persist_result=False)
@present(one_at_a_time=True)
def verify(source: str, project: str = ".") -> SourceReport:
    """Collect a source's data, run its GX checkpoint, publish what passes, and start maintenance on what fails."""
    opened = open_project(project)
    with steps_as_tasks(source):
        report = _main_job(opened, source, by_trigger=is_deployed(names.MAINTAIN, opened))
    warnings = list(report.warnings)
    pages.write_fleet_page(opened, warnings, source)
    return ending(report := replace(report, warnings=tuple(warnings)), [report])


@flow(name=names.FLEET, flow_run_name="fleet", task_runner=ThreadPoolTaskRunner(), persist_result=False)
@present(one_at_a_time=True)
def fleet(sources: list[str] | None = None, project: str = ".") -> list[SourceReport]:
    """Verify many sources, each in a task of its own. Without any names, all of them."""
    opened = open_project(project)
    wanted = list(dict.fromkeys(sources or [name for name, one in opened.config.sources.items() if one.can_run]))
    by_trigger = is_deployed(names.MAINTAIN, opened)
    reports: dict[str, SourceReport] = {}
    running: dict[PrefectFuture[Any], str] = {}

    def finish_one() -> None:
        future = next(as_completed(list(running)))
        future.wait()
        name = running.pop(future)
        reports[name] = _report_of(name, future.state)

    for name in counting(wanted, "Checking", len(wanted)):
        running[verify_source.submit(name, str(opened.root), by_trigger, last_run_id(opened, name))] = name
        if len(running) >= opened.config.workers:
            finish_one()
    while running:
        finish_one()
    ordered, warnings = [reports[name] for name in wanted], list[str]()
    index = pages.write_fleet_page(opened, warnings, *wanted)
    tolerating(warnings, "The artifact", lambda: artifacts.publish_fleet(opened, ordered, index))
    for warning in warnings:
        get_run_logger().warning(warning)
    return ending(ordered, ordered)


@task(task_run_name="verify-{source}", cache_policy=NO_CACHE, persist_result=False)
def verify_source(source: str, project: str, by_trigger: bool, after: int | None = None) -> SourceReport:
    """One source of a fleet. Its steps stay in this task's thread, on whichever machine that is, with its rows."""
    with steps_as_tasks(source, shows_idle=False):  # a task costs the server about as much as reading a small source
        report = _main_job(open_project(project), source, by_trigger=by_trigger, after=after)
    return ending(report, [report])


def _main_job(project: Project, source: str, *, by_trigger: bool, after: int | None = None) -> SourceReport:
    """With `by_trigger`, maintenance is left to the deployment that the event starts.

    With `after`, a run that has a later id is this job's own, from a worker that was lost.
    """
    try:
        recorded = finish_recorded(project, source, after)
        report = announce(project, recorded) if recorded else _verify(project, source)
    except Exception as error:  # its settings or its store are at fault, so no run was recorded
        fault = redact(explained(error))
        report = SourceReport(source=source, status="error", summary=fault, fault=fault)
    _emit(project, report)
    # A broken selector may have crashed the scraper. No trigger waits for a run that could not be checked.
    has_crashed = report.status == "error" and report.run is not None and has_failed_trace(project, source)
    if not has_crashed and (report.status != "fail" or by_trigger):
        return report
    warnings = list(report.warnings)
    maintenance = tolerating(warnings, "Maintenance", lambda: maintain_source(project, source, report.run))
    return replace(report, maintenance=maintenance, warnings=tuple(warnings))


def _emit(project: Project, report: SourceReport) -> None:
    source = report.source
    payload = {"source": source, "run": report.run, "fields": list(report.failed_fields), "summary": report.summary}
    emit_event(names.VERIFICATION_EVENTS[report.status], resource=names.resource(project.name, source), payload=payload)
    logger = get_run_logger()
    logger.info("%s: %s", source, report.summary)
    for warning in report.warnings:
        logger.warning(warning)


def _verify(project: Project, source: str) -> SourceReport:
    """Each run is announced. Of several, as for several new exports, this gives the last of the worst."""
    validation = None

    def checkpoint(profile: Profile, run: Run, expectations: Sequence[Declared]) -> Verdict:
        nonlocal validation
        tuning = project.source(source).tuning
        verdict, validation = run_checkpoint(profile, run, name=source, tuning=tuning, expectations=expectations)
        return verdict

    reports = []
    for outcome in each_run(project, source, checkpoint):
        reports.append((outcome.gravity, announce(project, outcome, validation)))
        validation = None
    worst = max(reversed(reports), key=lambda pair: pair[0])[1]
    others = [one for _, one in reports if one is not worst]
    troubles = [f"Run {one.run}: {one.fault or one.summary}" for one in others if one.fault or one.status != "pass"]
    warnings = [warning for _, one in reports for warning in one.warnings]
    return replace(worst, warnings=tuple(dict.fromkeys([*troubles, *warnings])))


def announce(project: Project, outcome: Outcome, validation: Any = None) -> SourceReport:
    """Send a stored run's alerts, and write its page and its artifact."""
    run, warnings = outcome.run, list[str]()
    warnings += tolerating(warnings, "Alerting", lambda: send_alerts(project, run.source)) or []
    page = pages.report(
        project,
        lambda: write_run_page(project, run.source, run.id, validation),
        lambda page: artifacts.publish_run(project, outcome, page),
        warnings,
    )
    return SourceReport(
        source=run.source,
        status=run.status,
        summary=redact(run.summary),
        run=run.id,
        failed_fields=tuple(outcome.verdict.failed_fields if outcome.verdict is not None else ()),
        fault=outcome.fault,
        page=page,
        warnings=tuple(warnings),
    )


def reports_of(state: Any) -> Sequence[SourceReport]:
    """The reports in a final state of these flows, whether it is a failed one or not. Raises any other error."""
    try:
        result = state.result()
    except RunFailed as failure:
        return failure.reports
    return result if isinstance(result, list) else [result]


def _report_of(source: str, state: Any) -> SourceReport:
    try:
        return reports_of(state)[0]
    except Exception as error:  # as when a Dask worker dies
        fault = redact(f"Its task crashed: {error!r}")
        return SourceReport(source=source, status="error", summary=fault, fault=fault)
