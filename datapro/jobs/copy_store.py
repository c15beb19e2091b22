"""Moving a project's store to PostgreSQL."""

from contextlib import ExitStack

from datapro.errors import DataProError
from datapro.secrets import resolve
from datapro.sources.project import Project
from datapro.store.copying import copy_tables
from datapro.store.database import LockTaken, Store


def copy_store(project: Project, url: str) -> dict[str, int]:
    """Nothing runs meanwhile, and the old store stays as it is. Gives the number of rows in each table."""
    if not url.startswith(("postgres", "$")):
        raise DataProError("A store is copied to PostgreSQL. Give a URL such as postgresql://user@host/database.")
    with ExitStack() as locks:
        try:
            locks.enter_context(project.serving())
        except LockTaken:
            raise LockTaken("`datapro serve` is running, and its next runs would be left behind. Stop it.") from None
        for name in sorted(project.config.sources):
            locks.enter_context(project.bare_lock(name))
        return copy_tables(project.store, Store(resolve(url)))
