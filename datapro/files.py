"""Files that are replaced whole or not at all."""

import glob
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from datapro.errors import DataProError


@contextmanager
def replacing(path: str | os.PathLike[str], before_rename: Callable[[], None] = lambda: None) -> Iterator[Path]:
    """Give a scratch path to write to, which takes the place of `path` when the block ends well."""
    target = Path(path).resolve()  # through a link, so that the link stays one
    scratch = target.with_name(f".{target.name}.{secrets.token_hex(4)}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            scratch.chmod(target.stat().st_mode)
        before_rename()
        scratch.replace(target)
    except OSError as error:
        raise DataProError(
            f"Cannot write {path}: {error.strerror or error}. Check the folder's rights and free space."
        ) from error
    finally:
        if scratch.exists():
            scratch.unlink()


def settle(path: Path) -> None:
    """Make a file's new name outlast a power cut. Some systems cannot sync a folder, and have no need to."""
    with suppress(OSError):
        folder = os.open(path.resolve().parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def remove_scratch(path: Path) -> None:
    """Delete what killed writers of this file left. Only its one writer may call this."""
    target = path.resolve()
    with suppress(OSError):
        for scratch in target.parent.glob(f".{glob.escape(target.name)}.????????.part"):
            scratch.unlink()


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Replace a file with UTF-8 text."""
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace")
