"""Extracting held runs again with a new wrapper, so that a breakage leaves no gap in the data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pandas as pd
from sqlalchemy import Connection

from datapro.jobs.batches import Batch
from datapro.jobs.incidents import close_incident
from datapro.jobs.run.canaries import check_canaries
from datapro.jobs.run.collect import extract_batch, extracts_itself
from datapro.jobs.run.holding import hold_suspects
from datapro.jobs.run.judge import judge, require_baseline
from datapro.jobs.run.record import output_of
from datapro.sources.project import Project
from datapro.steps import StepEnding, run_step
from datapro.store import contents, runs, versions
from datapro.store.incidents import Trouble
from datapro.store.runs import Kind, Output, StoredRun
from datapro.store.versions import WrapperVersion
from datapro.verification.profile import Profile
from datapro.verification.verdict import Verdict
from datapro.wording import counted

if TYPE_CHECKING:
    from datapro.wrappers.wrapper import Wrapper


@dataclass(frozen=True)
class Recovery:
    """What a wrapper makes of a held run's pages. Nothing is stored until `record_recovery`."""

    held: StoredRun
    records: pd.DataFrame
    verdict: Verdict
    baseline_version: int


def held_with_pages(project: Project, name: str) -> list[StoredRun]:
    """The failed runs of the main job that can be extracted again, oldest first."""
    with project.store.reading() as db:
        held = runs.with_output(db, name, Output.HELD)
        return [
            run for run in held if run.status == "fail" and run.kind != Kind.CHECK and contents.has_pages(db, run.id)
        ]


def extract_again(
    project: Project,
    held: StoredRun,
    wrapper: "Wrapper",
    managed_fields: Sequence[str],
    *,
    on_trial: bool,
    with_canaries: bool = False,
) -> Recovery:
    """A wrapper that is `on_trial` must also leave the known items as they were.

    Detail pages that the held run did not reach are fetched now, and kept with it.
    """
    from datapro.jobs.details import open_details

    source, baseline = project.source(held.source), require_baseline(project, held.source)
    with project.store.reading() as db:
        records, pages = contents.rows(db, held.id), contents.pages(db, held.id)
    batch = Batch(pd.DataFrame() if records is None else records, at=held.at)
    with open_details(project, held.source, run_id=held.id) as details:
        batch = extract_batch(source, batch, pages, details, wrapper, managed_fields, on_trial)
    if with_canaries:
        batch = replace(batch, findings=[*batch.findings, *check_canaries(project, source, batch.records, wrapper)])
    return Recovery(held, batch.records, judge(project, held.source, baseline.profile, batch), baseline.version)


def passing_with(project: Project, name: str, profile: Profile, *, besides: StoredRun) -> Iterator[Recovery]:
    """The other failed runs of the main job that pass with a new baseline, oldest first."""
    with project.store.reading() as db:
        held_runs = [run for run in runs.with_output(db, name, Output.HELD) if run.status == "fail" and run != besides]
    for held in (run for run in held_runs if run.kind != Kind.CHECK):
        with project.store.reading() as db:
            records = contents.rows(db, held.id)
        if records is not None and (verdict := judge(project, name, profile, Batch(records, at=held.at))).ok:
            yield Recovery(held, records, verdict, 0)


def record_recovery(project: Project, db: Connection, recovery: Recovery, wrapper_version: int | None) -> StoredRun:
    """Put the recovered run in the held one's place. Nothing is learned from it: its wrapper is not confirmed."""
    held, verdict = recovery.held, recovery.verdict
    how = f"extracted again with wrapper {wrapper_version}" if wrapper_version else "checked against the new baseline"
    run = replace(
        held,
        kind=Kind.RECOVERY,
        status=verdict.status,
        summary=verdict.summary,
        rows=len(recovery.records),
        notes=[f"Run {held.id}, {how}."],
        baseline_version=recovery.baseline_version,
        wrapper_version=wrapper_version or held.wrapper_version,
        output=output_of(project.source(held.source), verdict.status, publishes=True),
        replaces=held.id,
        place=held.order,
    )
    run = runs.add(db, run, verdict)
    if run.output != Output.HELD:
        run = hold_suspects(project, db, run, verdict, recovery.records)
    contents.keep_rows(db, run.id, recovery.records)
    if run.output == Output.HELD:
        contents.keep_pages(db, run.id, contents.pages(db, held.id))
        contents.keep_details(db, run.id, contents.details(db, held.id))
    runs.set_output(db, held.id, Output.REPLACED)
    return run


def recover_with_current_wrapper(project: Project, name: str) -> list[StoredRun]:
    """Recover the held runs that another wrapper extracted and that pass with today's. The caller holds the lock."""
    with project.store.reading() as db:
        current = versions.wrapper(db, name)
    if current is None or not extracts_itself(project.source(name), current):
        return []
    others = [held for held in held_with_pages(project, name) if held.wrapper_version != current.version]
    if not others:
        return []
    return run_step(
        "recover",
        lambda: _recover(project, name, others, current),
        ending=lambda recovered: StepEnding(f"Recovered {len(recovered)} of {counted(len(others), 'held run')}."),
    )


def _recover(project: Project, name: str, held_runs: Sequence[StoredRun], current: WrapperVersion) -> list[StoredRun]:
    with project.store.reading() as db:
        last = runs.latest_judged(db, name)
    recovered = []
    for held in held_runs:
        is_last = held == last
        recovery = extract_again(
            project, held, current.wrapper, current.managed_fields, on_trial=current.on_trial, with_canaries=is_last
        )
        if recovery.verdict.status != "fail":
            with project.store.writing() as db:
                recovered.append(record_recovery(project, db, recovery, current.version))
                if is_last:
                    resolution = f"Run {held.id} passes with wrapper {current.version}."
                    close_incident(project, db, name, resolution, Trouble.BAD_DATA)
    return recovered
