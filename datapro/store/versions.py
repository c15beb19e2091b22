"""Baselines and wrappers. Every version is kept, and each remembers the one that it replaced."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Table, func, select

from datapro.errors import DataProError
from datapro.store import sources
from datapro.store.schema import baselines, wrappers

if TYPE_CHECKING:
    from datapro.verification.profile import Profile
    from datapro.wrappers.wrapper import Wrapper


@dataclass(frozen=True)
class Version:
    source: str
    version: int
    previous_version: int | None
    created_at: datetime
    reason: str


@dataclass(frozen=True)
class Baseline(Version):
    accepted: dict[str, Any]  # the profile as it was learned
    followed: dict[str, Any] | None  # the same, after following the runs that have passed since

    @cached_property
    def profile(self) -> "Profile":
        from datapro.verification.profile import Profile

        return Profile.from_dict(self.followed or self.accepted)


@dataclass(frozen=True)
class WrapperVersion(Version):
    document: dict[str, Any]
    managed_fields: list[str]  # of an external source: the fields that this wrapper takes over from the scraper
    on_trial: bool  # a repair that no new run has confirmed yet
    baseline_before: dict[str, Any] | None  # the baseline's version, and how far it had followed drift, at that time

    @cached_property
    def wrapper(self) -> "Wrapper":
        from datapro.wrappers.wrapper import Wrapper

        return Wrapper.from_dict(self.document)


@dataclass(frozen=True)
class Standing:
    """The versions in use and those that led to them, newest first. Any other was rolled back."""

    baselines: tuple[int, ...]
    wrappers: tuple[int, ...]


def standing(db: Connection, source: str, state: sources.SourceState) -> Standing:
    def lineage(table: Table, version: int | None) -> Iterator[int]:
        query = select(table.c.version, table.c.previous_version).where(table.c.source == source)
        previous = {row.version: row.previous_version for row in db.execute(query)} if version else {}
        while version:
            yield version
            version = previous.get(version)

    return Standing(tuple(lineage(baselines, state.baseline_version)), tuple(lineage(wrappers, state.wrapper_version)))


def baseline(db: Connection, source: str, version: int | None = None) -> Baseline | None:
    """The baseline in use, or the version asked for."""
    values = _read(db, baselines, source, version or sources.state(db, source).baseline_version)
    return Baseline(**values) if values else None


def wrapper(db: Connection, source: str, version: int | None = None) -> WrapperVersion | None:
    """The wrapper in use, or the version asked for."""
    values = _read(db, wrappers, source, version or sources.state(db, source).wrapper_version)
    return WrapperVersion(**values) if values else None


def add_baseline(db: Connection, source: str, profile: "Profile", *, at: datetime, reason: str) -> int:
    previous = sources.state(db, source).baseline_version
    version = _add(db, baselines, source, previous, created_at=at, reason=reason, accepted=profile.to_dict())
    sources.update(db, source, baseline_version=version)
    return version


def add_wrapper(
    db: Connection,
    source: str,
    new: "Wrapper",
    *,
    at: datetime,
    reason: str,
    managed_fields: list[str] | None = None,
    on_trial: bool = False,
) -> int:
    previous, now = sources.state(db, source).wrapper_version, baseline(db, source)
    version = _add(
        db,
        wrappers,
        source,
        previous,
        created_at=at,
        reason=reason,
        document=new.to_dict(),
        managed_fields=managed_fields or [],
        on_trial=on_trial,
        baseline_before={"version": now.version, "followed": now.followed} if now else None,
    )
    sources.update(db, source, wrapper_version=version)
    return version


def follow_drift(db: Connection, current: Baseline, profile: "Profile") -> None:
    _change(db, baselines, current, followed=profile.to_dict())


def end_trial(db: Connection, current: WrapperVersion) -> None:
    _change(db, wrappers, current, on_trial=False)


def roll_back_baseline(db: Connection, source: str) -> int:
    """Return to the baseline that the current one replaced, as it was then."""
    current = baseline(db, source)
    if current is None or current.previous_version is None:
        raise DataProError(f"{source} has no earlier baseline. To replace this one, run `datapro learn {source}`.")
    sources.update(db, source, baseline_version=current.previous_version)
    return current.previous_version


def roll_back_wrapper(db: Connection, current: WrapperVersion) -> None:
    """Return to the wrapper that `current` replaced, or to none. The baseline forgets the runs that it extracted."""
    before, now = current.baseline_before, baseline(db, current.source)
    if before and now and now.version == before["version"]:
        _change(db, baselines, now, followed=before["followed"])
    end_trial(db, current)
    sources.update(db, current.source, wrapper_version=current.previous_version)


def _read(db: Connection, table: Table, source: str, version: int | None) -> dict[str, Any] | None:
    row = db.execute(select(table).where(table.c.source == source, table.c.version == version)).first()
    return row._asdict() if row else None


def _add(db: Connection, table: Table, source: str, previous: int | None, **values: object) -> int:
    version = (db.scalar(select(func.max(table.c.version)).where(table.c.source == source)) or 0) + 1
    db.execute(table.insert().values(source=source, version=version, previous_version=previous, **values))
    return version


def _change(db: Connection, table: Table, which: Version, **values: object) -> None:
    db.execute(table.update().where(table.c.source == which.source, table.c.version == which.version).values(**values))
