"""A source's baseline and wrapper as files of the user's repository.

The store goes on holding both. A file that has changed is read into it, and what changes in it is written out.
"""

import hashlib
import json
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from sqlalchemy import Connection

from datapro.documents import DocumentFormat, DocumentUnreadable, document_text, read_document, write_document
from datapro.errors import DataProError
from datapro.files import write_text
from datapro.store import ids, repairs, schema, sources, versions
from datapro.store.database import Store

if TYPE_CHECKING:
    from datapro.wrappers.wrapper import Wrapper

logger = logging.getLogger(__name__)

_SIGHTING = DocumentFormat("sighting", 1)
_TAKEOVER = DocumentFormat("takeover", 1)


@dataclass(frozen=True)
class Sighting:
    """The digests of a file and of the store's document when the two last agreed, and how far the store had come."""

    file: str
    stored: str
    version: int
    last_run: int


@dataclass(frozen=True)
class SourceFile:
    """One file of one source. The caller holds the source's lock, except to ask whether it `has_news`."""

    kind: ClassVar[str]

    source: str
    path: Path
    written: str  # the path as datapro.yaml has it
    store: Store
    notes: Path  # the folder of sightings. Each checkout has its own, also where several share a store.
    now: Callable[[], datetime]

    def has_news(self) -> bool:
        """Whether the file has changed, or the store was restored from a backup or made anew."""
        if (digest := self._file_digest()) is None:
            return False
        with self.store.reading() as db:
            seen, last_run = self._sighting(), ids.last_given(db, schema.runs)
            return seen is None or seen.file != digest or last_run < seen.last_run or self._version(db) is None

    @contextmanager
    def kept_in_step(self) -> Iterator[None]:
        """A file that changes meanwhile, as by `git pull`, is not written over."""
        if self.has_news():
            read = self._file_digest() or ""
            with self.store.writing() as db:
                self._read(db)
            self._note(read)
        yield
        seen, digest = self._sighting(), self._file_digest()
        if digest is None or (seen and seen.file == digest):
            self._write(seen if digest else None)

    def _write(self, seen: Sighting | None) -> None:
        with self.store.reading() as db:
            version, document = self._version(db), self._document(db)
        if document is None:
            self.path.unlink(missing_ok=True)  # a takeover was rolled back
        elif seen is None or seen.stored != _digest(json.dumps(document).encode()):
            try:
                write_text(self.path, self._text(document))
            except DataProError as error:
                if seen is None or seen.version != version:
                    raise
                logger.warning("%s does not follow this run. %s", self.written, error)  # the verdict still stands
            else:
                self._note(self._file_digest() or "")

    def _file_digest(self) -> str | None:
        try:
            return _digest(self.path.read_bytes().replace(b"\r\n", b"\n"))
        except FileNotFoundError:
            return None
        except OSError as error:
            raise DocumentUnreadable(
                f"Cannot read {self.written}: {error.strerror}. Check the `{self.kind}_file:` of {self.source}."
            ) from error

    @classmethod
    def move_sighting(cls, notes: Path, old: str, new: str | None) -> None:
        seen = cls._sighting_of(notes, old)
        if new and seen.exists():
            seen.replace(cls._sighting_of(notes, new))
        else:
            cls._sighting_of(notes, new or old).unlink(missing_ok=True)

    @classmethod
    def _sighting_of(cls, notes: Path, source: str) -> Path:
        return notes / f"{source}.{cls.kind}.json"

    @property
    def _sighting_path(self) -> Path:
        return self._sighting_of(self.notes, self.source)

    def _sighting(self) -> Sighting | None:
        try:
            return read_document(self._sighting_path, lambda one: _SIGHTING.parse(one, lambda it: Sighting(**it["of"])))
        except DocumentUnreadable:  # then the file counts as new
            return None

    def _note(self, digest: str) -> None:
        with self.store.reading() as db:
            stored = _digest(json.dumps(self._document(db)).encode())
            seen = Sighting(digest, stored, self._version(db) or 0, ids.last_given(db, schema.runs))
        write_document(self._sighting_path, _SIGHTING.stamp({"of": asdict(seen)}))

    def _version(self, db: Connection) -> int | None:
        version: int | None = getattr(sources.state(db, self.source), f"{self.kind}_version")
        return version

    def _read(self, db: Connection) -> None:
        raise NotImplementedError

    def _document(self, db: Connection) -> Mapping[str, Any] | None:
        raise NotImplementedError

    def _text(self, document: Mapping[str, Any]) -> str:
        return document_text(document)


class BaselineFile(SourceFile):
    kind = "baseline"

    def _read(self, db: Connection) -> None:
        """A file that has only followed drift is no new version, or each `git pull` would add one for good."""
        from datapro.verification.profile import Profile

        def anchor(profile: Profile) -> dict[str, object]:
            return {name: column.accepted for name, column in profile.columns.items()}

        profile, current = Profile.load(self.path), versions.baseline(db, self.source)
        if current and anchor(current.profile) == anchor(profile):
            versions.follow_drift(db, current, profile)
        else:
            versions.add_baseline(db, self.source, profile, at=self.now(), reason=f"Read from {self.written}.")

    def _document(self, db: Connection) -> Mapping[str, Any] | None:
        current = versions.baseline(db, self.source)
        return current.followed or current.accepted if current else None

    def _text(self, document: Mapping[str, Any]) -> str:
        from datapro.verification.profile import Profile
        from datapro.verification.profile_lines import as_lines

        return as_lines(Profile.from_dict(document).to_dict())  # the store's may be of an older version


class WrapperFile(SourceFile):
    kind = "wrapper"

    def _read(self, db: Connection) -> None:
        wrapper, managed_fields = read_wrapper(self.path)
        adopt_wrapper(db, self.source, wrapper, managed_fields, at=self.now(), reason=f"read from {self.written}")

    def _document(self, db: Connection) -> Mapping[str, Any] | None:
        current = versions.wrapper(db, self.source)
        if current and current.managed_fields:
            return _TAKEOVER.stamp({"fields": current.managed_fields, "wrapper": current.document})
        return current.document if current else None


def read_wrapper(path: Path) -> "tuple[Wrapper, list[str]]":
    """A saved wrapper, and the fields that it takes over from an external scraper."""
    from datapro.wrappers.wrapper import Wrapper

    def build(body: Mapping[str, Any]) -> tuple[Wrapper, list[str]]:
        wrapper, fields = Wrapper.from_dict(body["wrapper"]), list(body["fields"])
        if lacking := [field for field in fields if field not in wrapper.fields]:
            raise ValueError(f"no rule for {lacking[0]!r}")
        return wrapper, fields

    def from_dict(document: Any) -> tuple[Wrapper, list[str]]:
        is_takeover = isinstance(document, dict) and document.get("format") == _TAKEOVER.name
        return _TAKEOVER.parse(document, build) if is_takeover else (Wrapper.from_dict(document), [])

    return read_document(path, from_dict)


def adopt_wrapper(
    db: Connection, source: str, wrapper: "Wrapper", managed_fields: Sequence[str], *, at: datetime, reason: str
) -> int:
    """Make it the source's wrapper, unless it is that already. Gives its version."""
    current = versions.wrapper(db, source)
    if current and (current.document, current.managed_fields) == (wrapper.to_dict(), list(managed_fields)):
        return current.version
    repairs.outdate_proposal(db, source)
    return versions.add_wrapper(db, source, wrapper, at=at, reason=reason, managed_fields=list(managed_fields))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
