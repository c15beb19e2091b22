"""The files of a source's glob that have been dealt with."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass

from sqlalchemy import Connection, bindparam, select

from datapro.store.schema import exports


@dataclass(frozen=True)
class KnownExport:
    path_digest: str  # a path may hold a secret
    stamp: str  # its size and time
    digest: str | None = None  # of its bytes, to tell a file that was only copied or touched


def known(db: Connection, source: str) -> dict[str, KnownExport]:
    query = select(exports.c.path_digest, exports.c.stamp, exports.c.digest).where(exports.c.source == source)
    return {row.path_digest: KnownExport(*row) for row in db.execute(query)}


def remember(db: Connection, source: str, seen: Iterable[KnownExport]) -> None:
    if rows := [{"source": source, **asdict(one)} for one in seen]:
        forget(db, source, [row["path_digest"] for row in rows])
        db.execute(exports.insert(), rows)


def forget(db: Connection, source: str, path_digests: Iterable[str]) -> None:
    if rows := [{"gone": digest} for digest in path_digests]:
        db.execute(exports.delete().where(exports.c.source == source, exports.c.path_digest == bindparam("gone")), rows)
