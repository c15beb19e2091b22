"""Comparing two of a source's runs, from the store or from files."""

from collections.abc import Sequence
from dataclasses import dataclass

from datapro.jobs.batches import Batch
from datapro.jobs.explain import RunUnknown, kept_rows
from datapro.sources.project import Project
from datapro.store import runs, versions
from datapro.store.runs import StoredRun
from datapro.verification.baseline.joined import as_learned
from datapro.verification.diff import Diff, diff_tables
from datapro.verification.settings import Settings
from datapro.verification.table.table import as_table


@dataclass(frozen=True)
class Comparison:
    old: StoredRun | Batch
    new: StoredRun | Batch
    diff: Diff


def compare_runs(
    project: Project,
    name: str,
    old: int | Batch | None,
    new: int | Batch | None,
    *,
    key: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> Comparison:
    """Each is a run's id, or data. `new` is by default the last run, and `old` the last good one before it."""
    source = project.source(name)
    with project.store.reading() as db:
        baseline = versions.baseline(db, name)
        history = [run for run in runs.recent(db, name) if run.holds_a_whole_run]
    if new is None and not history:
        raise RunUnknown(f"{name} has no runs yet. Name two files with --from and --to.")
    new = history[0].id if new is None else new
    later, new_records = (new, new.records) if isinstance(new, Batch) else kept_rows(project, name, new)
    if old is None:
        good = [run for run in history if run.status == "pass" and _is_before(run, later)]
        if not good:
            raise RunUnknown(f"{name} has no earlier good run to compare with. Name a run or a file with --from.")
        old = good[0].id
    earlier, old_records = (old, old.records) if isinstance(old, Batch) else kept_rows(project, name, old)
    key = key or source.key or (baseline.profile.whole.items.key if baseline else ())
    settings = Settings(ignore=[*source.ignore, *ignore])
    before, after = as_table(old_records), as_table(new_records)
    if baseline:  # a CSV feed may be compared with a crawl's own items
        fields, items = baseline.profile.columns, baseline.profile.whole.items
        before, after = as_learned(before, fields, items), as_learned(after, fields, items)
    return Comparison(earlier, later, diff_tables(before, after, key, settings))


def _is_before(run: StoredRun, other: StoredRun | Batch) -> bool:
    return isinstance(other, Batch) or run.order < other.order
