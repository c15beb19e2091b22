"""Making, replacing and restoring a source's baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection

from datapro.errors import DataProError
from datapro.jobs.batches import Batch
from datapro.jobs.incidents import close_incident
from datapro.jobs.release import record_release
from datapro.jobs.run.collect import collect, wrapper_in_use
from datapro.jobs.run.expectations import require_expectations_met
from datapro.jobs.run.holding import hold_suspects
from datapro.jobs.run.judge import require_baseline
from datapro.jobs.run.kept_pages import with_pages
from datapro.jobs.run.outputs import read_own_files
from datapro.jobs.run.publish import publish_pending
from datapro.jobs.run.record import EXAMPLE_PAGES, has_news, is_worth_keeping, keep_contents, output_of, prune
from datapro.jobs.run.recover import Recovery, passing_with, record_recovery
from datapro.sources.config.model import Source
from datapro.sources.project import Project
from datapro.store import contents, held_rows, runs, sources, traces, versions
from datapro.store.incidents import Trouble
from datapro.store.runs import Kind, Output, StoredRun
from datapro.verification.backtest import unlike_runs
from datapro.verification.checks.keys import key_trouble
from datapro.verification.profile import Profile, learn_runs
from datapro.verification.verdict import Verdict
from datapro.wording import counted


@dataclass(frozen=True)
class Learned:
    profile: Profile
    version: int
    summary: str
    left_out: Mapping[str, Verdict]  # by origin: the runs that were unlike the rest
    notes: Sequence[str] = ()


def learn_source(
    project: Project,
    name: str,
    batches: Sequence[Batch] = (),
    *,
    settings: Mapping[str, Any] | None = None,
    keep_unlike: bool = False,
) -> Learned:
    """Learn a new baseline from good runs, or without any from what the source gives now.

    `settings` are written to datapro.yaml, and a source that is not there is added.
    """
    source = project.source_or_new(name) if batches else project.source(name)
    source = Source.model_validate(source.model_dump(include={"key", "mode"}) | dict(settings or {}))
    # Learned before anything is written, so that bad input leaves no project or source behind.
    left_out: dict[str, Verdict] = {}
    if not batches:
        with project.lock(name):
            batches = _own_batches(project, name)
    if not keep_unlike:
        unlike = unlike_runs([batch.run for batch in batches], key=source.key, mode=source.mode)
        left_out = {batches[position].origin: verdict for position, verdict in unlike.items()}
        batches = [batch for position, batch in enumerate(batches) if position not in unlike]
    profile = learn_runs([batch.run for batch in batches], key=source.key, mode=source.mode)
    require_expectations_met(project, name, profile, batches)
    if settings or name not in project.config.sources:
        project.add_source(name, settings or {})
    aside = sum(len(batch.set_aside) for batch in batches)
    summary = f"Learned from {counted(sum(len(batch.records) for batch in batches) - aside, 'row')}"
    summary += f" in {counted(len(batches), 'run')}." if len(batches) > 1 else "."
    with project.lock(name):
        last = batches[-1]
        if project.source(name).has_pages and not last.pages:  # so that a repair knows where each field used to be
            last = with_pages(project, name, last, limit=EXAMPLE_PAGES)
        with project.store.writing() as db:
            version = store_baseline(project, db, name, profile, last, summary).baseline_version or 0
    notes = [f"{batch.origin}: {note}" for batch in (*batches[:-1], last) for note in batch.notes]
    if aside:
        notes.append(f"Left out for want of a detail page: {counted(aside, 'row')}.")
    whole = profile.whole
    table, repeats = last.run.table.renamed(profile.fields), whole.cadence.history[-1].repeated_keys
    if whole.key and (trouble := key_trouble(whole, table, repeats, is_strange=whole.items.strange_runs > 0)):
        notes.append(trouble)
    return Learned(profile, version, summary, left_out, notes)


def accept_baseline(project: Project, name: str, *, run_id: int | None = None) -> tuple[StoredRun, str | None]:
    """Take the last run as the new normal, and publish it if it was held. Also gives any fault in publishing."""
    source = project.source(name)
    with project.lock(name):
        baseline = require_baseline(project, name)
        with project.store.reading() as db:
            held = runs.latest_judged(db, name)
            is_held = bool(held and held.output == Output.HELD)
            told = runs.verdict(db, held.id) if held else None
            is_new = held and held.baseline_version == baseline.version and has_news(told)
            records = contents.rows(db, held.id) if held and (is_held or is_new) else None
            pages = contents.pages(db, held.id) if held else []
            details = contents.details(db, held.id) if held else {}
            trace = traces.get(db, held.id) if held else None
        if run_id and held and held.id != run_id:
            raise DataProError(f"Run {run_id} is not the last run of {name}, so nothing was done. See run {held.id}.")
        if held is None or records is None:
            raise DataProError(
                f"The last run of {name} was not held and has nothing new, so there is nothing to accept."
            )
        if records.empty:
            raise DataProError(
                f"The last run of {name} has no rows to learn from. If empty runs are normal, learn from several "
                f"runs that include one, or set the source's `mode: incremental`."
            )
        batch = Batch(records, pages, held.origin, held.pages, at=held.at, trace=trace, details=details)
        # The baseline has followed a run that passed, and would no longer warn of it.
        overruled = told if told is not None and told.ok else baseline.profile.verify(batch.run, **source.tuning)
        profile = baseline.profile.accepted(batch.run, verdict=overruled)
        require_expectations_met(project, name, profile, [batch])
        verdict = profile.verify(batch.run, **source.tuning)
        suspect = set(verdict.suspect_rows)
        summary = f"Run {held.id} was accepted as the new normal{_of_suspects(overruled, verdict)}."
        # No later run of an incremental source holds their rows.
        others = list(passing_with(project, name, profile, besides=held)) if source.mode == "incremental" else []
        with project.store.writing() as db:
            if is_held:
                runs.set_output(db, held.id, Output.REPLACED)
            cleared = [row for row in held_rows.waiting(db, name) if row.run_id == held.id]
            record_release(project, db, [row for row in cleared if row.position not in suspect])
            accepted = (held, verdict) if is_held else None
            run = store_baseline(project, db, name, profile, batch, summary, accepted=accepted, released=others)
        return run, publish_pending(project, name)


def _of_suspects(before: Verdict, after: Verdict) -> str:
    if after.suspect_rows:
        return f", but for {counted(len(after.suspect_rows), 'suspect row')}"
    return f", with its {counted(len(before.suspect_rows), 'suspect row')}" if before.suspect_rows else ""


def roll_back_baseline(project: Project, name: str) -> int:
    project.source(name)
    with project.lock(name), project.store.writing() as db:
        examples = runs.latest_examples(db, name)
        if examples and examples.baseline_version == sources.state(db, name).baseline_version:
            contents.discard_pages(db, examples.id)  # the next repair must not learn from what was taken back
        traced = runs.latest_traced(db, name, good=True)
        if traced and traced.baseline_version == sources.state(db, name).baseline_version:
            traces.discard(db, traced.id)
        return versions.roll_back_baseline(db, name)


def store_baseline(
    project: Project,
    db: Connection,
    name: str,
    profile: Profile,
    batch: Batch,
    summary: str,
    *,
    accepted: tuple[StoredRun, Verdict] | None = None,
    released: Sequence[Recovery] = (),
) -> StoredRun:
    """Make the profile the baseline, and keep the batch as the last good run.

    `accepted` is the held run that the batch is, with its verdict under this profile.
    """
    version = versions.add_baseline(db, name, profile, at=project.now(), reason=summary)
    held, verdict = accepted or (None, None)
    publishes = held is not None and held.kind != Kind.CHECK
    run = StoredRun(
        source=name,
        at=held.at if held else project.now(),
        kind=Kind.LEARN,
        status="pass",
        summary=summary,
        origin=batch.origin,
        rows=len(batch.records),
        pages=batch.page_count,
        baseline_version=version,
        wrapper_version=sources.state(db, name).wrapper_version,
        output=output_of(project.source(name), "pass", publishes=publishes),
        replaces=held.id if held else None,
        place=held.order if held else None,
    )
    run = runs.add(db, run)
    if publishes and verdict is not None:
        run = hold_suspects(project, db, run, verdict, batch.records)
    # With `hold`, its rows may have to stand in for the next run's.
    if publishes or is_worth_keeping(batch) or project.source(name).suspect_rows == "hold":
        keep_contents(db, run, batch)
    for recovery in released:
        record_recovery(project, db, replace(recovery, baseline_version=version), None)
    settled = (Trouble.BAD_DATA, Trouble.CANNOT_CHECK) if accepted else (Trouble.BAD_DATA,)
    close_incident(project, db, name, f"Baseline {version} replaces the old one. {summary}", *settled)
    prune(project, db, name)
    return run


def _own_batches(project: Project, name: str) -> list[Batch]:
    source = project.source(name)
    if source.file and not source.command:
        return read_own_files(project, source)
    batch = collect(project, name, wrapper_in_use(project, name))
    if broken := [finding for finding in batch.findings if finding.severity == "critical"]:
        raise DataProError(f"Nothing was learned, because this run is not a good one. {broken[0]}")
    return [batch]
