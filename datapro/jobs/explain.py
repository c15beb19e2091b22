"""Looking back at a stored run: its verdict, its rows, and the rows at fault."""

from dataclasses import dataclass

import pandas as pd

from datapro.errors import DataProError
from datapro.jobs.run.record import SMALL_FILE_ROWS
from datapro.records import Record, iter_records
from datapro.sources.project import Project
from datapro.store import contents, runs, versions
from datapro.store.runs import Kind, StoredRun
from datapro.verification.codes import UNMET_EXPECTATION
from datapro.verification.finding import Finding
from datapro.verification.runs import Run
from datapro.verification.verdict import Verdict


class RunUnknown(DataProError):
    """The run, or the part of it that was asked for, is not in the store."""


@dataclass(frozen=True)
class NumberedRow:
    number: int  # from 1
    record: Record


@dataclass(frozen=True)
class Offenders:
    finding: Finding
    rows: list[NumberedRow]
    total: int
    unlisted: int = 0  # rows at fault whose positions were not kept


def find_run(project: Project, name: str, run_id: int | None = None) -> tuple[StoredRun, Verdict | None]:
    """The run with this id, or the last one that was checked or tried."""
    project.source(name)
    with project.store.reading() as db:
        run = (
            runs.get(db, name, run_id)
            if run_id is not None
            else runs.latest(db, name, Kind.CHECK, Kind.RUN, Kind.RECOVERY)
        )
        if run is not None:
            return run, runs.verdict(db, run.id)
    if run_id is not None:
        raise RunUnknown(f"{name} has no run {run_id}, or it was pruned. `datapro status {name}` lists its runs.")
    raise RunUnknown(f"{name} has not been checked yet. Run `datapro check {name} FILE` or `datapro run {name}`.")


def kept_rows(project: Project, name: str, run_id: int | None = None) -> tuple[StoredRun, pd.DataFrame]:
    """The rows of this run, or of the last one that passed."""
    project.source(name)
    with project.store.reading() as db:
        run = find_run(project, name, run_id)[0] if run_id is not None else runs.latest_good(db, name)
        records, newest = contents.rows(db, run.id) if run else None, runs.latest_pass(db, name)
    if run and newest and not run_id and newest.order > run.order:
        raise RunUnknown(
            f"The last good run of {name} was only checked, so its rows are in {newest.origin} and not in the store. "
            f"For the older run of {run.at:%Y-%m-%d}, add --run {run.id}."
        )
    if run is None:
        raise RunUnknown(f"No good run of {name} is kept. `datapro run {name}` keeps one; --run names a held one.")
    if records is None:
        raise RunUnknown(
            f"The rows of run {run.id} are not kept. Only held runs and the last good ones keep theirs "
            f"(`retention.good`), and a checked file of more than {SMALL_FILE_ROWS:,} rows is not stored if it passes."
        )
    return run, records


def find_offenders(project: Project, run: StoredRun, verdict: Verdict, limit: int | None) -> list[Offenders]:
    """The rows at fault for each of the verdict's findings."""
    if not verdict.findings:
        return []
    records = kept_rows(project, run.source, run.id)[1]
    with project.store.reading() as db:
        baseline = versions.baseline(db, run.source, run.baseline_version)
    whole, found = Run(records), []
    for finding in verdict.findings:
        positions = baseline.profile.offending_rows(finding, whole) if baseline else []
        shown = zip(positions[:limit], iter_records(records.iloc[positions[:limit]]), strict=True)
        unlisted = finding.rows - len(positions) if finding.code == UNMET_EXPECTATION else 0
        found.append(
            Offenders(finding, [NumberedRow(at + 1, record) for at, record in shown], len(positions), unlisted)
        )
    return found


def has_failed_trace(project: Project, name: str) -> bool:
    """Whether the last run did not pass, and both it and a good one were traced."""
    with project.store.reading() as db:
        traced, good = runs.latest_traced(db, name), runs.latest_traced(db, name, good=True)
        return good is not None and traced != good and traced == runs.latest(db, name)
