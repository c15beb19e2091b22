"""Turns at a host, and the logins that it has refused, for all the processes and machines that share the store."""

import hashlib
import time

from sqlalchemy import Connection, func, select, text

from datapro.store.schema import hosts

# Either database takes this, and holds the row until the transaction ends.
_LOCK = text(
    f"INSERT INTO {hosts.name} (host, since, pause) VALUES (:host, 0, 0) "
    "ON CONFLICT (host) DO UPDATE SET host = excluded.host RETURNING since, pause"
)


def take_turn(db: Connection, host: str, delay: float) -> tuple[float, float]:
    """Start a request now, or else give what is left of the delay, and of any pause that the host asked for."""
    since, paused, now = _locked(db, host)
    left = max(0.0, since + delay - now), max(0.0, since + paused - now)
    if not any(left):
        _set(db, host, now, 0)
    return left


def pause(db: Connection, host: str, seconds: float) -> None:
    since, paused, now = _locked(db, host)
    _set(db, host, now, max(seconds, since + paused - now))


def note_refusal(db: Connection, page: str, fingerprint: str) -> None:
    """A refused login is kept as a host of its own. `page` is its address as datapro.yaml has it."""
    _locked(db, _logins_at(page) + fingerprint)


def has_refused(db: Connection, page: str, fingerprint: str) -> bool:
    return db.execute(select(hosts).where(hosts.c.host == _logins_at(page) + fingerprint)).first() is not None


def forget_refusals(db: Connection, page: str) -> bool:
    return bool(db.execute(hosts.delete().where(hosts.c.host.startswith(_logins_at(page)))).rowcount)


def _logins_at(page: str) -> str:
    return f"login 1 {hashlib.sha256(page.encode()).hexdigest()[:16]} "  # 1 is the version of this form


def _locked(db: Connection, host: str) -> tuple[float, float, float]:
    """The host's row, and the time by the one clock that all the machines see."""
    since, paused = db.execute(_LOCK, {"host": host}).one()
    server_time = select(func.extract("epoch", func.clock_timestamp()))
    now = time.time() if db.dialect.name == "sqlite" else float(db.execute(server_time).scalar_one())
    if since > now:  # the clock was set back
        _set(db, host, since := now, paused)
    return since, paused, now


def _set(db: Connection, host: str, since: float, paused: float) -> None:
    db.execute(hosts.update().where(hosts.c.host == host).values(since=since, pause=paused))
