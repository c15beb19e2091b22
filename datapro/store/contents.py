"""A run's rows and page snapshots, compressed."""

import json
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd
from sqlalchemy import ColumnElement, Connection, func, select

from datapro.documents import DocumentFormat
from datapro.rows import Chunk, Row, Rows, Substitutes, chunk_of, frame_of, length_of, records_of
from datapro.store.cells import decode_column, encode_column
from datapro.store.database import StoreUnusable
from datapro.store.schema import run_rows, runs, snapshots, withheld

if TYPE_CHECKING:
    from datapro.pages.page import Page

ROWS = DocumentFormat("rows", 2)


def keep_rows(db: Connection, run_id: int, records: pd.DataFrame | Rows) -> None:
    for position, chunk in enumerate((records if isinstance(records, Rows) else Rows.of(records)).chunks()):
        db.execute(run_rows.insert().values(run_id=run_id, position=position, columns=_pack(chunk)))


def rows(db: Connection, run_id: int) -> pd.DataFrame | None:
    """A run's rows, or None where they were not kept."""
    kept = packed_rows(db, run_id)
    return kept.to_frame() if kept else None


def packed_rows(db: Connection, run_id: int) -> Rows | None:
    """The same rows, which stay compressed until they are gone through."""
    query = select(run_rows.c["columns"]).where(run_rows.c.run_id == run_id).order_by(run_rows.c.position)
    if not (packed := list(db.scalars(query))):
        return None
    last = _chunk(packed[-1], run_id)
    count = db.scalar(select(runs.c.rows).where(runs.c.id == run_id)) if len(packed) > 1 else length_of(last)
    return Rows(tuple(last), count or 0, lambda: (_chunk(one, run_id) for one in packed))


def with_rows(db: Connection, source: str) -> set[int]:
    """The runs of a source whose rows are kept."""
    return set(db.scalars(select(run_rows.c.run_id).join(runs).where(runs.c.source == source).distinct()))


def predates_receipts(db: Connection, run_id: int) -> bool:
    """Whether a release that left no receipts in its targets kept these rows. It wrote them without a version."""
    packed = db.scalar(select(run_rows.c["columns"]).where(run_rows.c.run_id == run_id, run_rows.c.position == 0))
    return packed is not None and not _is_stamped(json.loads(unpack(packed, run_id)))


def keep_substitutes(db: Connection, run_id: int, held: Substitutes) -> None:
    """What the run goes out with in place of its held rows. It never changes, so each target gets the same."""
    stand_ins = {at: row for at, row in held.items() if row is not None}
    places = {"left_out": [at for at in held if at not in stand_ins], "replaced": list(stand_ins)}
    db.execute(withheld.insert().values(run_id=run_id, **places, stand_ins=pack_records([*stand_ins.values()])))


def substitutes(db: Connection, run_id: int) -> Substitutes:
    if not (kept := db.execute(select(withheld).where(withheld.c.run_id == run_id)).first()):
        return {}
    return dict.fromkeys(kept.left_out) | dict(zip(kept.replaced, unpack_records(kept.stand_ins, run_id), strict=True))


def pack_records(records: Sequence[Row]) -> bytes:
    return _pack(chunk_of(records))


def unpack_records(packed: bytes, run_id: int) -> list[Row]:
    return records_of(_chunk(packed, run_id))


def keep_pages(db: Connection, run_id: int, kept: Iterable["Page"]) -> None:
    _add_snapshots(db, run_id, ((None, page) for page in kept))


def keep_details(db: Connection, run_id: int, kept: Mapping[str, "Page"]) -> None:
    _add_snapshots(db, run_id, kept.items())


def pages(db: Connection, run_id: int) -> "list[Page]":
    """The pages that a run's rows are on."""
    return [page for _, page in _snapshots(db, run_id, snapshots.c.link.is_(None))]


def details(db: Connection, run_id: int) -> "dict[str, Page]":
    """The pages that its rows link to, by their link."""
    return dict(_snapshots(db, run_id, snapshots.c.link.is_not(None)))


def has_pages(db: Connection, run_id: int) -> bool:
    return db.scalar(select(snapshots.c.run_id).where(snapshots.c.run_id == run_id).limit(1)) is not None


def discard(db: Connection, run_ids: Sequence[int]) -> None:
    """Drop the rows and pages of runs, and leave their verdicts."""
    for table in (run_rows, withheld, snapshots):
        db.execute(table.delete().where(table.c.run_id.in_(run_ids)))


def discard_pages(db: Connection, run_id: int) -> None:
    db.execute(snapshots.delete().where(snapshots.c.run_id == run_id))


def _add_snapshots(db: Connection, run_id: int, kept: "Iterable[tuple[str | None, Page]]") -> None:
    """Of the headers only the content type is kept, so no cookie is."""
    earlier = db.scalar(select(func.count()).where(snapshots.c.run_id == run_id))
    for position, (link, page) in enumerate(kept, earlier or 0):
        db.execute(
            snapshots.insert().values(
                run_id=run_id,
                position=position,
                url=page.url,
                status=page.status,
                content_type=page.headers.get("content-type"),
                body=zlib.compress(page.text.encode(errors="replace")),
                link=link,
            )
        )


def _snapshots(db: Connection, run_id: int, which: ColumnElement[bool]) -> "Iterator[tuple[str, Page]]":
    from datapro.pages.page import Page

    for row in db.execute(select(snapshots).where(snapshots.c.run_id == run_id, which).order_by(snapshots.c.position)):
        headers = {"content-type": row.content_type} if row.content_type else {}
        yield row.link, Page(unpack(row.body, run_id).decode(), url=row.url, status=row.status, headers=headers)


def _pack(chunk: Chunk) -> bytes:
    head = json.dumps(ROWS.stamp({"names": list(chunk)}))
    document = f'{head[:-1]}, "columns": [{",".join(map(encode_column, chunk.values()))}]}}'
    return zlib.compress(document.encode(), level=1)


def _chunk(packed: bytes, run_id: int) -> Chunk:
    document = json.loads(unpack(packed, run_id))
    if not _is_stamped(document):
        return next(Rows.of(frame_of(document)).chunks())
    return ROWS.parse(document, lambda body: dict(zip(body["names"], map(decode_column, body["columns"]), strict=True)))


def _is_stamped(document: dict[str, Any]) -> bool:
    """Version 1 is an object of lists, one for each field."""
    return type(document.get("version")) is int


def unpack(packed: bytes, run_id: int) -> bytes:
    try:
        return zlib.decompress(packed)
    except zlib.error as error:
        raise StoreUnusable(
            f"What the store kept of run {run_id} is damaged ({error}). Restore the store from a backup."
        ) from error
