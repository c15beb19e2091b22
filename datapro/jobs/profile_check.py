"""Checking a run against a saved profile, with no store."""

from collections.abc import Callable
from dataclasses import replace

from datapro.jobs.batches import Batch
from datapro.jobs.run.canaries import check_canaries
from datapro.jobs.run.judge import judge
from datapro.jobs.run.record import Outcome, describe_run
from datapro.sources.project import Project
from datapro.store.runs import Kind
from datapro.verification.profile import Profile, with_settings
from datapro.verification.verdict import Verdict


def check_against(
    project: Project, name: str, profile: Profile, batch: Batch, *, on_verdict: Callable[[Batch, Verdict], None]
) -> Outcome:
    """Nothing is written. If the project has the source, its settings count."""
    source = project.source_or_new(name)
    mode = source.mode if "mode" in source.model_fields_set else profile.mode
    batch = replace(batch, at=project.now(), findings=check_canaries(project, source, batch.records, None))
    verdict = judge(project, name, with_settings(profile, source.key or profile.key, mode), batch)
    on_verdict(batch, verdict)
    return Outcome(describe_run(project, name, Kind.CHECK, batch, verdict, None), verdict)
