"""A run's rows and page snapshots, compressed."""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd
from sqlalchemy import Connection, select

from datapro.records import cell_text
from datapro.store.database import StoreUnusable
from datapro.store.schema import run_rows, snapshots

if TYPE_CHECKING:
    from datapro.pages.page import Page

# Rows are packed this many at a time, so that keeping a large run needs little more memory than reading it.
CHUNK_ROWS = 20_000


def keep_rows(db: Connection, run_id: int, records: pd.DataFrame) -> None:
    for position, start in enumerate(range(0, max(len(records), 1), CHUNK_ROWS)):
        chunk = records.iloc[start : start + CHUNK_ROWS].astype(object)
        columns = {str(name): cells.where(cells.notna(), None).tolist() for name, cells in chunk.items()}
        packed = zlib.compress(json.dumps(columns, default=_plain).encode(), level=1)
        db.execute(run_rows.insert().values(run_id=run_id, position=position, columns=packed))


def rows(db: Connection, run_id: int) -> pd.DataFrame | None:
    """A run's rows, or None where they were not kept."""
    query = select(run_rows.c["columns"]).where(run_rows.c.run_id == run_id).order_by(run_rows.c.position)
    chunks = [pd.DataFrame(json.loads(_unpack(packed, run_id)), dtype=object) for packed in db.scalars(query)]
    return pd.concat(chunks, ignore_index=True) if chunks else None


def keep_pages(db: Connection, run_id: int, kept: Iterable["Page"]) -> None:
    """Of the headers only the content type is kept, so no cookie is."""
    for position, page in enumerate(kept):
        db.execute(
            snapshots.insert().values(
                run_id=run_id,
                position=position,
                url=page.url,
                status=page.status,
                content_type=page.headers.get("content-type"),
                body=zlib.compress(page.text.encode(errors="replace")),
            )
        )


def pages(db: Connection, run_id: int) -> "list[Page]":
    return list(_read_pages(db, run_id))


def has_pages(db: Connection, run_id: int) -> bool:
    return db.scalar(select(snapshots.c.run_id).where(snapshots.c.run_id == run_id).limit(1)) is not None


def discard(db: Connection, run_ids: Sequence[int]) -> None:
    """Drop the rows and pages of runs, and leave their verdicts."""
    for table in (run_rows, snapshots):
        db.execute(table.delete().where(table.c.run_id.in_(run_ids)))


def discard_pages(db: Connection, run_id: int) -> None:
    db.execute(snapshots.delete().where(snapshots.c.run_id == run_id))


def _read_pages(db: Connection, run_id: int) -> "Iterator[Page]":
    from datapro.pages.page import Page

    for row in db.execute(select(snapshots).where(snapshots.c.run_id == run_id).order_by(snapshots.c.position)):
        headers = {"content-type": row.content_type} if row.content_type else {}
        yield Page(_unpack(row.body, run_id).decode(), url=row.url, status=row.status, headers=headers)


def _plain(cell: Any) -> Any:
    """What JSON has no form for: arrays become lists, and dates their text."""
    return cell.tolist() if hasattr(cell, "tolist") else cell_text(cell)


def _unpack(packed: bytes, run_id: int) -> bytes:
    try:
        return zlib.decompress(packed)
    except zlib.error as error:
        raise StoreUnusable(
            f"What the store kept of run {run_id} is damaged ({error}). Restore the store from a backup."
        ) from error
