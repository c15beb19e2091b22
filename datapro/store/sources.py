"""What the store remembers about a source apart from its history."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, select

from datapro.store.schema import sources


@dataclass(frozen=True)
class SourceState:
    name: str
    baseline_version: int | None = None
    wrapper_version: int | None = None
    configured_wrapper: dict[str, Any] | None = None  # as last seen in datapro.yaml, to notice an edit
    url_model: dict[str, Any] | None = None
    muted_until: datetime | None = None

    def is_muted(self, now: datetime) -> bool:
        return self.muted_until is not None and now < self.muted_until


def state(db: Connection, name: str) -> SourceState:
    row = db.execute(select(sources).where(sources.c.name == name)).first()
    return SourceState(**row._mapping) if row else SourceState(name)


def update(db: Connection, name: str, **values: object) -> None:
    """Set some of a source's state. The caller holds the source's lock."""
    if not db.execute(sources.update().where(sources.c.name == name).values(**values)).rowcount:
        db.execute(sources.insert().values(name=name, **values))
