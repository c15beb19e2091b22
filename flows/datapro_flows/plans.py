"""The deployments that a project needs. `serve` runs them, and prefect.yaml gives the same to a work pool."""

import io
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

from datapro.sources.config.times import Schedule
from datapro.sources.project import Project
from datapro_flows import names
from datapro_flows.environment import NO_TELEMETRY, RUN_HEARTBEATS, SILENCE

# An overdue source is noticed this late at most. Each watch is a new process, so more often is not free.
WATCH_EVERY = timedelta(minutes=10)
# Prefect would count an interval from each registration, so that every restart put the next run off. This is a Monday.
INTERVALS_FROM = datetime(2024, 1, 1, tzinfo=UTC)


@dataclass(frozen=True, kw_only=True)
class Plan:
    name: str
    entrypoint: str
    parameters: dict[str, Any]
    schedule: Schedule | None = None
    triggers: list[dict[str, Any]] = field(default_factory=list)


def plan_deployments(project: Project, folder: str | None = None, *, pool: str | None = None) -> list[Plan]:
    """`folder` is the project's path where the flows run. Workers start elsewhere, so it is absolute."""
    shared = {"project": folder or str(project.root)}
    on_failure = {
        "type": "event",
        "name": f"{names.MAINTAIN}-{project.name}",
        "expect": [names.FAILED],
        "match": names.resource(project.name, "*"),
        "for_each": ["prefect.resource.id"],
        "parameters": {"source": "{{ event.payload.source }}", "run": "{{ event.payload.run }}"},
    }
    plans = []
    for name, source in project.config.sources.items():
        schedules = {"verification.verify": source.schedule}
        if source.crawl:
            schedules["urls.learn_urls"] = source.crawl.schedule
        plans += [
            Plan(
                name=names.source_deployment(project.name, name),
                entrypoint=f"datapro_flows.{entrypoint}",
                parameters={"source": name} | shared,
                schedule=Schedule.parse(schedule) if schedule else None,
            )
            for entrypoint, schedule in schedules.items()
            if source.can_run
        ]
    after_crash = _crash_triggers(project, pool) if pool else []
    for entrypoint, more in (
        ("verification.fleet", {}),
        ("learning.learn", {}),
        ("maintenance.maintain", {"triggers": [on_failure]}),
        ("maintenance.approve", {}),
        ("watching.watch", {"schedule": Schedule(interval=WATCH_EVERY), "triggers": after_crash}),
    ):
        plans.append(Plan(name=project.name, entrypoint=f"datapro_flows.{entrypoint}", parameters=dict(shared), **more))
    return plans


def _crash_triggers(project: Project, pool: str) -> list[dict[str, Any]]:
    """They start the watch, since nothing else of DataPro's runs when a worker starts again."""
    on_silence = {
        "type": "event",
        "name": f"{names.WATCH}-{project.name}-silence",
        "posture": "Proactive",
        "after": ["prefect.flow-run.heartbeat"],
        "expect": ["prefect.flow-run.*"],
        "within": SILENCE.seconds,
        "match": {"prefect.resource.id": "prefect.flow-run.*"},
        "match_related": {
            "prefect.resource.role": "deployment",
            "prefect.resource.name": [project.name, names.source_deployment(project.name, "*")],
        },
        "for_each": ["prefect.resource.id"],
    }
    # For a run whose last heartbeat the first did not see: it was lost with the server, or came before the deployment.
    on_start = {
        "type": "event",
        "name": f"{names.WATCH}-{project.name}-start",
        "expect": ["prefect.worker.started"],
        "match_related": {"prefect.resource.role": "work-pool", "prefect.resource.name": pool},
    }
    return [on_silence, on_start]


def prefect_yaml(project: Project, *, pool: str, folder: str | None = None) -> str:
    work_pool = CommentedMap(name=pool, job_variables={"env": NO_TELEMETRY | RUN_HEARTBEATS})
    work_pool.yaml_set_anchor("pool")
    deployments = []
    for plan in plan_deployments(project, folder, pool=pool):
        entry: dict[str, Any] = {"name": plan.name, "entrypoint": plan.entrypoint, "parameters": plan.parameters}
        if plan.schedule and plan.schedule.interval:
            entry["schedules"] = [
                {
                    "interval": plan.schedule.interval.total_seconds(),
                    "anchor_date": INTERVALS_FROM.isoformat(),
                    "timezone": "UTC",
                }
            ]
        elif plan.schedule:
            entry["schedules"] = [{"cron": plan.schedule.cron, "timezone": project.config.timezone}]
        if plan.triggers:
            entry["triggers"] = plan.triggers
        deployments.append(entry | {"work_pool": work_pool})
    text = io.StringIO()
    text.write("# Written by `datapro deployments`. Register it with: prefect --no-prompt deploy --all\n")
    text.write("# Start each worker with --limit, or after an outage it starts all late runs at once.\n")
    writer = YAML()
    writer.indent(mapping=2, sequence=4, offset=2)
    writer.dump({"name": project.name, "pull": [], "deployments": deployments}, text)
    return text.getvalue()
