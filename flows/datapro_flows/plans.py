"""The deployments that a project needs. `serve` runs them, and prefect.yaml gives the same to a work pool."""

import io
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

from datapro.sources.config.times import Schedule
from datapro.sources.project import Project
from datapro_flows import names
from datapro_flows.environment import NO_TELEMETRY

# An overdue source is noticed this late at most. Each watch is a new process, so more often is not free.
WATCH_EVERY = timedelta(minutes=10)


@dataclass(frozen=True, kw_only=True)
class Plan:
    name: str
    entrypoint: str
    parameters: dict[str, Any]
    schedule: Schedule | None = None
    triggers: list[dict[str, Any]] = field(default_factory=list)
    one_at_a_time: bool = False  # a run that falls due while the last still runs is dropped, not queued


def plan_deployments(project: Project, folder: str | None = None) -> list[Plan]:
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
                one_at_a_time=True,
            )
            for entrypoint, schedule in schedules.items()
            if source.can_run
        ]
    for entrypoint, more in (
        ("verification.fleet", {"one_at_a_time": True}),
        ("learning.learn", {}),
        ("maintenance.maintain", {"triggers": [on_failure]}),
        ("maintenance.approve", {}),
        ("watching.watch", {"schedule": Schedule(interval=WATCH_EVERY), "one_at_a_time": True}),
    ):
        plans.append(Plan(name=project.name, entrypoint=f"datapro_flows.{entrypoint}", parameters=dict(shared), **more))
    return plans


def prefect_yaml(project: Project, *, pool: str, folder: str | None = None) -> str:
    work_pool = CommentedMap(name=pool, job_variables={"env": dict(NO_TELEMETRY)})
    work_pool.yaml_set_anchor("pool")
    deployments = []
    for plan in plan_deployments(project, folder):
        entry: dict[str, Any] = {"name": plan.name, "entrypoint": plan.entrypoint, "parameters": plan.parameters}
        if plan.schedule and plan.schedule.interval:
            entry["schedules"] = [{"interval": plan.schedule.interval.total_seconds()}]
        elif plan.schedule:
            entry["schedules"] = [{"cron": plan.schedule.cron, "timezone": project.config.timezone}]
        if plan.triggers:
            entry["triggers"] = plan.triggers
        if plan.one_at_a_time:
            entry["concurrency_limit"] = {"limit": 1, "collision_strategy": "CANCEL_NEW"}
        deployments.append(entry | {"work_pool": work_pool})
    text = io.StringIO()
    text.write("# Written by `datapro deployments`. Register it with: prefect --no-prompt deploy --all\n")
    writer = YAML()
    writer.indent(mapping=2, sequence=4, offset=2)
    writer.dump({"name": project.name, "pull": [], "deployments": deployments}, text)
    return text.getvalue()
