"""Keeping the suspect rows of a run that passed from being published."""

import hashlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from datapro.rows import Row, Rows, Substitutes, frame_of, records_of
from datapro.sources.project import Project
from datapro.store import contents, held_rows, runs, versions
from datapro.store.held_rows import Fate, HeldRow
from datapro.store.runs import StoredRun
from datapro.verification.baseline.table import TableProfile
from datapro.verification.table.table import as_table, keys_of, match_headers
from datapro.verification.verdict import Verdict
from datapro.wording import counted, listed


def hold_suspects(
    project: Project, db: Connection, run: StoredRun, verdict: Verdict, records: pd.DataFrame
) -> StoredRun:
    """For each run whose rows are given out, before they are stored. Gives the run with a note on what is held."""
    source, last = project.source(run.source), runs.latest_given_out(db, run.source)
    is_snapshot, is_newest = source.mode == "snapshot", last is None or last.order <= run.order
    known = held_rows.known(db, run.source)
    if is_newest:
        held_rows.forget_snapshot(db, run.source)
    if source.suspect_rows == "warn" or not verdict.suspect_rows:
        return run
    baseline = versions.baseline(db, run.source)
    assert baseline is not None
    whole, positions = baseline.profile.whole, verdict.suspect_rows
    suspect = records.iloc[positions]
    digests = _digests_in_snapshot(suspect, whole) if is_snapshot else _digests_in_feed(suspect, positions, run)
    states = {at: known.get(digest, (0, Fate.HELD)) for at, digest in zip(positions, digests, strict=True)}
    withheld = [at for at in positions if states[at][1] != Fate.RELEASED]
    earlier = last or runs.latest_good(db, run.source)
    stand_ins: dict[int, Row] = {}
    key, current = source.key or whole.items.key, versions.wrapper(db, run.source)
    if current and current.wrapper.link and set(key) & set(current.wrapper.detail_fields):
        key = (current.wrapper.link,)  # a row whose page did not arrive lacks its key
    if is_snapshot and is_newest and earlier and key:
        stand_ins = _last_good_rows(db, earlier, records, withheld, key)
    contents.keep_substitutes(db, run.id, dict.fromkeys(withheld) | stand_ins)
    reasons = reasons_by_row(verdict)
    rows = [
        HeldRow(
            id=states[at][0],
            source=run.source,
            run_id=run.id,
            place=run.order,
            at=run.at,
            position=at,
            digest=digest,
            state=states[at][1],
            is_of_snapshot=is_snapshot,
            has_stand_in=at in stand_ins,
            reasons=reasons[at],
            record=record,
        )
        for at, digest, record in zip(positions, digests, Rows.of(suspect).without("_page").records(), strict=True)
    ]
    held_rows.add(db, [row for row in rows if (is_newest if is_snapshot else not row.id)])
    lost = held_rows.prune(db, run.source, keep=project.config.retention.held_rows, newest_run=run.id)
    notes = _notes(run, rows, lost, key)
    runs.add_notes(db, run, notes)
    return replace(run, notes=[*run.notes, *notes])


def reasons_by_row(verdict: Verdict) -> dict[int, list[str]]:
    reasons: dict[int, list[str]] = {}
    for position, field, reason in verdict.suspects:
        reasons.setdefault(position, []).append(reason if field is None else f"{field}: {reason}")
    return reasons


def substitutes_now(db: Connection, run_id: int) -> Substitutes:
    """Those that a run went out with, less the rows that have been released since."""
    released = held_rows.released_positions(db, run_id)
    return {at: row for at, row in contents.substitutes(db, run_id).items() if at not in released}


def trusted_rows(db: Connection, run: StoredRun) -> Rows | None:
    """A good run's rows with none that is suspect, even if it was published."""
    rows, verdict = contents.packed_rows(db, run.id), runs.verdict(db, run.id)
    was_held = contents.substitutes(db, run.id) or held_rows.released_positions(db, run.id)
    suspect: Substitutes = dict.fromkeys(verdict.suspect_rows if verdict is not None else ())
    return rows and rows.substituted(substitutes_now(db, run.id) if was_held else suspect)


def _digests_in_snapshot(suspect: pd.DataFrame, whole: TableProfile) -> list[str]:
    """A row is the same wherever it stands, and whatever its time stamp."""
    seen: Counter[int] = Counter()
    digests = []
    for cells in keys_of(suspect, whole.content_fields).tolist():
        seen[cells] += 1
        digests.append(f"{cells:016x} {seen[cells]}")
    return digests


def _digests_in_feed(suspect: pd.DataFrame, positions: Sequence[int], run: StoredRun) -> list[str]:
    """A row is the same only in the same place of an export that was read again, or appended to."""
    table, origin = as_table(suspect), hashlib.sha256(run.origin.encode(errors="replace")).hexdigest()[:8]
    cells = table.row_keys(table.columns).tolist()
    return [f"{one:016x} {at} {origin}" for one, at in zip(cells, positions, strict=True)]


def _last_good_rows(
    db: Connection, earlier: StoredRun, records: pd.DataFrame, withheld: Collection[int], key: Sequence[str]
) -> dict[int, Row]:
    """By the position of a held row, unless its item also has a sound row in this run."""
    keys, positions = keys_of(records, key), np.array(sorted(withheld), dtype=np.intp)
    lacking = positions[~np.isin(keys[positions], np.delete(keys, positions)) & (keys[positions] != 0)]
    wanted = dict(zip(keys[lacking].tolist(), lacking.tolist(), strict=True))
    if not wanted or (rows := trusted_rows(db, earlier)) is None:
        return {}
    names = Rows.of(records).names
    spelled = {name: name for name in names} | match_headers(names, rows.names)
    found: dict[int, Row] = {}
    for chunk in rows.chunks():
        old_keys = keys_of(frame_of(chunk), key)
        places = np.flatnonzero(np.isin(old_keys, keys[lacking])).tolist()
        old_rows = records_of({name: [cells[at] for at in places] for name, cells in chunk.items()})
        for old_key, old in zip(old_keys[places].tolist(), old_rows, strict=True):
            found[wanted[old_key]] = {name: old.get(spelled[name]) for name in names}
    return found


def _notes(run: StoredRun, rows: Sequence[HeldRow], lost: int, key: Sequence[str]) -> list[str]:
    held, replaced = sum(row.state == Fate.HELD for row in rows), sum(row.has_stand_in for row in rows)
    notes = {
        f"Held back: {counted(held, 'suspect row')}. See `datapro held list {run.source}`.": held,
        f"The last good row stands in for {counted(replaced, 'item')}, known by {listed(key)}.": replaced,
        f"To stay within retention.held_rows, the oldest {counted(lost, 'held row')} had to go.": lost,
    }
    return [note for note, count in notes.items() if count]
