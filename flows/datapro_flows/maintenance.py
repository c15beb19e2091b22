"""Maintenance after a failed run, and the wait for a decision on its repair."""

from dataclasses import replace
from pathlib import Path

from prefect import flow, get_run_logger
from prefect.deployments import run_deployment
from prefect.events import emit_event
from prefect.flow_runs import suspend_flow_run
from prefect.input import RunInput

from datapro.jobs.alerts import send_alerts
from datapro.jobs.explain import has_failed_trace
from datapro.jobs.repair import find
from datapro.jobs.repair.apply import Applied, apply_proposal
from datapro.jobs.repair.proposal import NoProposal, decline_proposal
from datapro.markdown import as_markdown
from datapro.sources.project import Project
from datapro.store.repairs import State
from datapro_expectations.reports import write_repair_page, write_run_page
from datapro_flows import artifacts, names, pages
from datapro_flows.common import is_deployed, open_project, tolerating
from datapro_flows.outcomes import RepairReport
from datapro_flows.presence import present
from datapro_flows.tasks import steps_as_tasks

_EVENTS = {State.PROPOSED.value: names.PROPOSED, State.APPLIED.value: names.APPLIED}


class Decision(RunInput):
    apply: bool = True


@flow(name=names.MAINTAIN, flow_run_name="maintain-{source}", persist_result=False)
@present()
def maintain(source: str, project: str = ".", run: int | None = None) -> RepairReport:
    """Look for a repair of a failed run, and propose or apply it as the source's policy says."""
    opened = open_project(project)
    with steps_as_tasks(source):
        report = maintain_source(opened, source, run)
    pages.write_fleet_page(opened, [], source)
    waiting = find.waiting_attempt(opened, source)
    if waiting and opened.source(source).repair.policy == "approve" and is_deployed(names.APPROVE, opened):
        run_deployment(
            f"{names.APPROVE}/{opened.name}",
            parameters={"source": source, "repair": waiting.repair.id},
            idempotency_key=f"{opened.name} {source} {waiting.repair.id} {waiting.repair.at}",
            as_subflow=False,
            timeout=0,
        )
    return report


def maintain_source(project: Project, source: str, run: int | None) -> RepairReport:
    """A traced scraper gets a patch. If DataPro can extract the source's pages itself, it repairs its own rules too."""
    faults: list[str] = []
    patched = (
        tolerating(faults, "Patching", lambda: _patch(project, source)) if has_failed_trace(project, source) else None
    )
    if patched and not project.source(source).has_pages:
        return patched
    done = find.maintain(project, source, run)
    report = _announce(project, source, done.summary, done.attempt, done.applied, is_news=done.is_news)
    if patched is None:
        return replace(report, warnings=(*faults, *report.warnings))
    if done.applied is None:
        return replace(patched, warnings=(*patched.warnings, *report.warnings))
    return replace(report, summary=f"{report.summary} {patched.summary}")


def _patch(project: Project, source: str) -> RepairReport | None:
    from datapro.jobs.patch.make import maintain_code

    if (kept := maintain_code(project, source)) is None:
        return None
    repair, warnings = kept.repair, list[str]()
    warnings += tolerating(warnings, "Alerting", lambda: send_alerts(project, source)) or []
    page = pages.report(
        project,
        lambda: write_repair_page(project, source, repair.id),
        lambda page: artifacts.publish_patch(project, kept, page) if kept.is_news else None,
        warnings,
    )
    if kept.is_news and kept.patch.diff:
        payload = {"source": source, "repair": repair.id, "summary": repair.summary}
        emit_event(names.PATCHED, resource=names.resource(project.name, source), payload=payload)
    get_run_logger().info("%s: %s", source, repair.summary)
    return RepairReport(
        summary=repair.summary, repair=repair.id, state=repair.state, page=page, warnings=tuple(warnings)
    )


@flow(name=names.APPROVE, flow_run_name="approve-{source}-{repair}", persist_result=False)
@present()
def approve(source: str, repair: int, project: str = ".") -> RepairReport:
    """Wait, with no process, until someone resumes this run. Prefect then runs it again from the top."""
    opened = open_project(project)
    waiting = find.waiting_attempt(opened, source)
    if waiting is None or waiting.repair.id != repair:
        return RepairReport(summary=f"Repair {repair} no longer waits for a decision.")
    question = f"{as_markdown(waiting.repair.summary)} Leave **apply** on to apply it, or turn it off to decline."
    decision = suspend_flow_run(Decision.with_initial_data(description=question), key="decision")
    try:
        applied = apply_proposal(opened, source, repair_id=repair) if decision.apply else None
        stored = applied.repair if applied else decline_proposal(opened, source, repair_id=repair)
    except NoProposal as error:
        return RepairReport(summary=str(error))
    summary = applied.summary if applied else f"Repair {repair} is declined."
    report = _announce(opened, source, summary, find.Attempt(stored, waiting.result), applied, is_news=True)
    pages.write_fleet_page(opened, [], source)
    return report


def _announce(
    project: Project,
    source: str,
    summary: str,
    attempt: find.Attempt | None,
    applied: Applied | None,
    *,
    is_news: bool,
) -> RepairReport:
    warnings = [applied.fault] if applied and applied.fault else []
    warnings += tolerating(warnings, "Alerting", lambda: send_alerts(project, source)) or []
    page = _report(project, summary, attempt, applied, warnings, is_news=is_news) if attempt else None
    report = RepairReport(
        summary=summary,
        repair=attempt.repair.id if attempt else None,
        state=attempt.repair.state if attempt else None,
        page=page,
        warnings=tuple(warnings),
    )
    if attempt and is_news and (event := _EVENTS.get(attempt.repair.state)):
        payload = {"source": source, "repair": attempt.repair.id, "summary": summary}
        emit_event(event, resource=names.resource(project.name, source), payload=payload)
    logger = get_run_logger()
    logger.info("%s: %s", source, summary)
    for warning in warnings:
        logger.warning(warning)
    return report


def _report(
    project: Project,
    summary: str,
    attempt: find.Attempt,
    applied: Applied | None,
    warnings: list[str],
    *,
    is_news: bool,
) -> str | None:
    source = attempt.repair.source

    def write() -> Path:
        for run in applied.recovered if applied else ():
            write_run_page(project, source, run.id)
        return write_repair_page(project, source, attempt.repair.id)

    def leave_artifact(page: str | None) -> None:
        if is_news:
            artifacts.publish_repair(project, attempt, summary, page)

    return pages.report(project, write, leave_artifact, warnings)
