"""The history of runs."""

from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from sqlalchemy import ColumnElement, Connection, Table, func, select

from datapro.store.schema import run_rows, runs, snapshots, traces

if TYPE_CHECKING:
    from datapro.verification.verdict import Verdict

SCRAPY_ORIGIN = "a Scrapy crawl"


class Kind(StrEnum):
    """What made a run."""

    LEARN = "learn"  # good output that a baseline or a wrapper was learned from
    CHECK = "check"  # data handed to `datapro check`; never published
    RUN = "run"  # the main job
    RECOVERY = "recovery"  # a held run, extracted again with a new wrapper
    RELEASE = "release"  # held rows that the user let go out


class Output(StrEnum):
    """What became of a run's rows."""

    NONE = "none"  # there was nothing to publish, or nowhere to
    HELD = "held"
    PENDING = "pending"  # passed, and not yet published
    PUBLISHED = "published"
    REPLACED = "replaced"  # a later run stands in its place


_PASSED = (runs.c.status == "pass") & (runs.c.kind != Kind.RELEASE)


@dataclass(frozen=True, kw_only=True)
class StoredRun:
    """A run without its verdict, rows and pages, which are loaded when asked for."""

    id: int = 0
    source: str
    at: datetime  # when the data was collected; a recovery has the time of the run that it replaces
    kind: str
    status: str  # a verdict's status, or "error" when the run could not be checked
    summary: str
    origin: str = ""
    rows: int | None = None
    pages: int | None = None
    notes: list[str] = field(default_factory=list)
    baseline_version: int | None = None
    wrapper_version: int | None = None
    incident_id: int | None = None
    output: str = Output.NONE
    replaces: int | None = None  # of a recovery: the held run
    place: int | None = None  # of a run that replaces another: the id of the run that collected the data

    @property
    def order(self) -> int:
        """Its place among the source's runs. The clock has no say in it, since a clock can jump."""
        return self.place or self.id

    @property
    def was_checked(self) -> bool:
        """Or tried to be. Only such runs are shown as the source's history."""
        return self.kind not in (Kind.LEARN, Kind.RELEASE)

    @property
    def holds_a_whole_run(self) -> bool:
        return self.status != "error" and self.kind != Kind.RELEASE


def add(db: Connection, run: StoredRun, judged: "Verdict | None" = None) -> StoredRun:
    """Store a run, and return it with its id."""
    values = {name: value for name, value in asdict(run).items() if name != "id"}
    statement = runs.insert().values(**values, verdict=None if judged is None else judged.to_dict())
    return replace(run, id=db.execute(statement.returning(runs.c.id)).scalar_one())


def set_output(db: Connection, run_id: int, output: Output) -> None:
    db.execute(runs.update().where(runs.c.id == run_id).values(output=output))


def add_notes(db: Connection, run: StoredRun, notes: list[str]) -> None:
    db.execute(runs.update().where(runs.c.id == run.id).values(notes=list(dict.fromkeys([*run.notes, *notes]))))


def get(db: Connection, source: str, run_id: int) -> StoredRun | None:
    return _first(db, source, runs.c.id == run_id)


def recent(db: Connection, source: str, limit: int | None = None) -> list[StoredRun]:
    """A source's runs, newest first."""
    return _select(db, source, limit=limit)


def latest(db: Connection, source: str, *kinds: Kind) -> StoredRun | None:
    return _first(db, source, *([runs.c.kind.in_(kinds)] if kinds else []))


def latest_judged(db: Connection, source: str) -> StoredRun | None:
    """The newest run that has a verdict."""
    return _first(db, source, runs.c.verdict.is_not(None))


def latest_pass(db: Connection, source: str) -> StoredRun | None:
    """The newest run that passed with new data. A recovery does not show that a repair holds."""
    return _first(db, source, _PASSED, runs.c.kind != Kind.RECOVERY)


def latest_good(db: Connection, source: str) -> StoredRun | None:
    """The newest run that passed and whose rows are still kept."""
    return next(iter(recent_good(db, source, 1)), None)


def recent_good(db: Connection, source: str, limit: int) -> list[StoredRun]:
    return _select(db, source, _PASSED, _has(run_rows), limit=limit)


def latest_given_out(db: Connection, source: str) -> StoredRun | None:
    """The newest run of the main job whose rows are kept, and were published or would have been."""
    is_out = (runs.c.status == "pass") | runs.c.output.in_([Output.PENDING, Output.PUBLISHED])
    was_accepted = (runs.c.kind == Kind.LEARN) & runs.c.replaces.is_not(None)
    return _first(db, source, is_out, runs.c.kind.in_([Kind.RUN, Kind.RECOVERY]) | was_accepted, _has(run_rows))


def latest_examples(db: Connection, source: str) -> StoredRun | None:
    """The newest run that passed and whose rows and pages are still kept, to repair from."""
    return _first(db, source, _PASSED, _has(run_rows), _has(snapshots))


def latest_traced(db: Connection, source: str, *, good: bool = False, besides: int = 0) -> StoredRun | None:
    return _first(db, source, _has(traces), runs.c.id != besides, *([_PASSED] if good else []))


def latest_with_pages(db: Connection, source: str) -> StoredRun | None:
    return _first(db, source, _has(snapshots))


def with_output(db: Connection, source: str, output: Output) -> list[StoredRun]:
    """Oldest first."""
    return _select(db, source, runs.c.output == output)[::-1]


def verdict(db: Connection, run_id: int) -> "Verdict | None":
    from datapro.verification.verdict import Verdict

    document: Any = db.scalar(select(runs.c.verdict).where(runs.c.id == run_id))
    return Verdict.from_dict(document) if document else None


def _has(part: Table) -> ColumnElement[bool]:
    return select(part.c.run_id).where(part.c.run_id == runs.c.id).exists()


def _first(db: Connection, source: str, *conditions: ColumnElement[bool]) -> StoredRun | None:
    return next(iter(_select(db, source, *conditions, limit=1)), None)


def _select(db: Connection, source: str, *conditions: ColumnElement[bool], limit: int | None = None) -> list[StoredRun]:
    query = select(*(column for column in runs.c if column is not runs.c.verdict))
    query = query.where(runs.c.source == source, *conditions).limit(limit)
    query = query.order_by(func.coalesce(runs.c.place, runs.c.id).desc(), runs.c.id.desc())
    return [StoredRun(**row._mapping) for row in db.execute(query)]
