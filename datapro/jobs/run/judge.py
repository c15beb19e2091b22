"""Judging one run's data against the source's baseline."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from datapro.errors import DataProError
from datapro.jobs.batches import Batch
from datapro.jobs.run.expectations import Declared, checkpoint_plugin, declared_expectations
from datapro.jobs.run.unreached import among_all_rows
from datapro.sources.project import Project
from datapro.store import versions
from datapro.store.versions import Baseline
from datapro.verification.finding import Finding
from datapro.verification.profile import Profile, with_settings
from datapro.verification.runs import Run
from datapro.verification.settings import Settings
from datapro.verification.verdict import Verdict

Verify = Callable[[Profile, Run, Sequence[Declared]], Verdict]


class NotLearned(DataProError):
    """The source has no baseline yet."""


def require_baseline(project: Project, name: str) -> Baseline:
    source = project.source(name)
    project.catch_up(name)
    with project.store.reading() as db:
        baseline = versions.baseline(db, name)
    if baseline is None and source.baseline_file:
        raise NotLearned(
            f"{name} has no baseline, since {source.baseline_file} is not there. Commit that file where {name} was "
            f"learned, or learn from good output: `datapro learn {name} [FILES]`."
        )
    if baseline is None:
        raise NotLearned(f"{name} has no baseline yet. Learn one from good output: `datapro learn {name} [FILES]`.")
    profile = with_settings(baseline.profile, source.key, source.mode)  # they may have been edited since
    return baseline if profile is baseline.profile else replace(baseline, followed=profile.to_dict())


def judge(project: Project, name: str, profile: Profile, batch: Batch, verify: Verify | None = None) -> Verdict:
    """The profile's verdict on the rows, with the source's own expectations and what the rows alone cannot show."""
    source, declared = project.source_or_new(name), declared_expectations(project, name)
    if verify:
        verdict = verify(profile, batch.run, declared)
    elif declared:
        plugin = checkpoint_plugin()
        verdict, _ = plugin.run_checkpoint(profile, batch.run, name=name, tuning=source.tuning, expectations=declared)
    else:
        verdict = profile.verify(batch.run, **source.tuning)
    further = [*batch.findings, *findings_of_pages(project, name, profile, batch, verdict)]
    if open_fields := [field for field in batch.on_trial if field not in verdict.failed_fields]:
        from datapro.jobs.run.trial import check_known_items

        ignores = Settings(**source.tuning).ignores
        upsets = check_known_items(profile, batch.run, [field for field in open_fields if not ignores(field)])
        verdict = with_findings(list(upsets), verdict, source.tuning)
    return with_findings(further, among_all_rows(verdict, len(batch.records), batch.set_aside), source.tuning)


def findings_of_pages(project: Project, name: str, profile: Profile, batch: Batch, verdict: Verdict) -> list[Finding]:
    if not batch.pages or verdict.status == "fail":
        return []
    from datapro.jobs.run.empty_pages import check_barren_pages

    return check_barren_pages(project, name, profile, batch)


def with_findings(further: list[Finding], verdict: Verdict, tuning: Mapping[str, Any]) -> Verdict:
    if not further:
        return verdict
    further = Settings(**tuning).applied(further)
    return Verdict([*verdict.findings, *further], verdict.rows, verdict.evidence, verdict.method)
