"""Sources that publish to the same place."""

from collections.abc import Sequence
from contextlib import suppress

from datapro.errors import DataProError
from datapro.sources.config.model import Source
from datapro.sources.databases import identity_of
from datapro.sources.project import Project
from datapro.store import runs
from datapro.store.runs import Output


def replaces_rows(source: Source) -> bool:
    """Whether each of its runs takes the place of the last one's rows in a table."""
    return source.mode == "snapshot" and not (source.publish and source.publish.upsert)


def sources_of_file(project: Project, written: str) -> list[str]:
    path, names = project.path(written), []
    for name, source in project.config.sources.items():
        with suppress(DataProError):  # another source's unset variable is that source's trouble
            other = source.publish and source.publish.file and project.path(source.publish.file)
            if other and other.name == path.name and other.resolve() == path.resolve():
                names.append(name)
    return names


def sources_of_table(project: Project, name: str) -> list[str]:
    """Those whose table has the same name, unless it is known to be in another database."""
    own = _table_of(project, name)
    alike = [other for other in project.config.sources if _table_of(project, other) == own]
    return [other for other in alike if _database_of(project, other) in (None, _database_of(project, name))]


def owners(project: Project, name: str, sharers: Sequence[str]) -> tuple[str | None, str | None]:
    """Whose a table's unmarked rows are: those of a snapshot, and those that were added run by run."""
    with project.store.reading() as db:
        last = {one: found[-1].id for one in sharers if (found := runs.with_output(db, one, Output.PUBLISHED))}
    replacing = [one for one in last if replaces_rows(project.source(one))]
    adding = [one for one in last if one not in replacing]
    of_snapshot = max(replacing, key=last.__getitem__, default=name if replaces_rows(project.source(name)) else None)
    of_increments = project.published_name(adding[0]) if len(adding) == 1 else None
    return of_snapshot and project.published_name(of_snapshot), of_increments


def _table_of(project: Project, name: str) -> str | None:
    target = project.source(name).publish
    if not (target and target.sql):
        return None
    return (target.table or project.published_name(name)).lower().removeprefix("public.")


def _database_of(project: Project, name: str) -> tuple[object, ...] | None:
    target = project.source(name).publish
    try:
        return identity_of(project.database_url(target.sql)) if target and target.sql else None
    except DataProError:
        return None
