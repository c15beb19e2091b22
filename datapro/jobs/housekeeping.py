"""Renaming and removing a source, with its history. What it has published is never touched."""

from contextlib import ExitStack
from dataclasses import dataclass

from sqlalchemy import Connection

from datapro.errors import DataProError
from datapro.sources.project import CONFIG_NAME, Project
from datapro.store import held_rows, runs, sources, whole_sources
from datapro.store.runs import SCRAPY_ORIGIN, Output


@dataclass(frozen=True)
class Belongings:
    """What a source has, and would lose."""

    has_settings: bool
    runs: int
    unpublished_runs: int
    held_rows: int
    files: list[str]  # its baseline and wrapper files, which stay
    is_spider: bool


def belongings(project: Project, name: str) -> Belongings:
    """Also of a source that has left datapro.yaml."""
    with project.store.reading() as db:
        source = project.source_or_new(name) if name in whole_sources.names(db) else project.source(name)
        history = runs.recent(db, name)
        return Belongings(
            has_settings=name in project.config.sources,
            runs=len(history),
            unpublished_runs=sum(run.output == Output.PENDING for run in history),
            held_rows=held_rows.count_waiting(db, name),
            files=[file for file in (source.baseline_file, source.wrapper_file) if file],
            is_spider=any(run.origin == SCRAPY_ORIGIN for run in history),
        )


def rename_source(project: Project, old: str, new: str) -> None:
    """If it has been renamed in datapro.yaml already, its history follows."""
    had = belongings(project, old)
    project.source_or_new(new)
    if old == new or (had.has_settings and new in project.config.sources):
        raise DataProError(f"{CONFIG_NAME} has a source {new} already. Choose another name, or remove that one first.")
    if not had.has_settings and new not in project.config.sources:
        raise DataProError(f"{CONFIG_NAME} has neither {old} nor {new}. Give it the source {new}, and try again.")
    with _alone(project, old, new), project.store.writing() as db:
        if not had.has_settings and _has_only_read_its_files(project, db, new):
            whole_sources.delete(db, new)
        if new in whole_sources.names(db):
            raise DataProError(
                f"{new} has a history of its own. Choose another name, or drop that history first: "
                f"`datapro remove {new}{' --keep-settings' * (new in project.config.sources)}`."
            )
        whole_sources.rename(db, old, new)
        # After a crash from here on, `status` names the history, and the same command finishes the work.
        project.move_sightings(old, new)
        project.rename_source(old, new)


def remove_source(project: Project, name: str, *, keep_settings: bool = False) -> None:
    belongings(project, name)
    with _alone(project, name), project.store.writing() as db:
        whole_sources.delete(db, name)
        project.move_sightings(name, None)
        if not keep_settings and name in project.config.sources:
            project.remove_source(name)


def _has_only_read_its_files(project: Project, db: Connection, name: str) -> bool:
    """Any command does that for a source that was renamed by hand, so it is no history."""
    source, state = project.source(name), sources.state(db, name)
    own = (state.baseline_version and not source.baseline_file, state.wrapper_version and not source.wrapper_file)
    return bool(source.baseline_file or source.wrapper_file) and not (
        any(own) or state.url_model or runs.latest(db, name)
    )


def _alone(project: Project, *names: str) -> ExitStack:
    """A run or a repair that is under way would go on to write under the old name."""
    with ExitStack() as locks:
        for name in names:
            locks.enter_context(project.bare_lock(name, wait=False))
            for work in ("repair", "patch"):
                locks.enter_context(project.store.lock(f"{work} of {name}", wait=False))
        return locks.pop_all()
