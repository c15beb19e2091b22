"""The versions of a file that git has kept."""

import os
import subprocess
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from datapro.errors import DataProError
from datapro.wording import counted

_LFS_POINTER = b"version https://git-lfs."


class HistoryUnavailable(DataProError):
    """Git cannot give a file's past versions."""


@dataclass(frozen=True)
class FileVersion:
    folder: Path  # in the repository
    path: str  # from the repository's top, as the file was called then
    commit: str
    at: datetime

    def read(self) -> bytes:
        """As a checkout would give it."""
        content = _git(self.folder, "cat-file", "--filters", f"{self.commit}:{self.path}")
        if content.startswith(_LFS_POINTER):
            raise HistoryUnavailable(f"{self.path} is kept by Git LFS, which is not set up. Run `git lfs install`.")
        return content


def past_versions(path: Path, most: int) -> tuple[list[FileVersion], bool]:
    """The latest committed versions, oldest first and through renames, and whether there are earlier ones."""
    file = path.resolve()
    if file.is_dir() or not file.parent.is_dir():
        raise HistoryUnavailable(f"{path} is not a file. Name the one file that the scraper commits.")
    try:
        is_shallow = _git(file.parent, "rev-parse", "--is-shallow-repository").strip() == b"true"
    except HistoryUnavailable as error:
        if "not a git repository" not in str(error):
            raise
        raise HistoryUnavailable(
            f"{path} is not in a git repository, so it has no past versions. Name the exports, without --git."
        ) from None
    found = _log(file, most + 1) if _git(file.parent, "rev-list", "-1", "--ignore-missing", "HEAD") else []
    if not found:
        cause = (
            "was never committed on this branch" if file.exists() else "does not exist, and never did on this branch"
        )
        raise HistoryUnavailable(f"{path} {cause}, so it has no past versions. Check the path, or leave out --git.")
    if is_shallow and len(found) < most:
        raise HistoryUnavailable(
            f"This is a shallow clone, with only {counted(len(found), 'version')} of {path}. Run `git fetch "
            f"--unshallow`, or give actions/checkout `fetch-depth: 0`. To go on as it is, add --last {len(found)}."
        )
    in_order = found[:most][::-1]  # decides between those of one second
    return sorted(in_order, key=lambda version: version.at), len(found) > most


def _log(file: Path, most: int) -> list[FileVersion]:
    """Newest first. The date is the author's, which a rebase leaves alone."""
    options = ["--follow", "--raw", "--no-abbrev", "--no-relative", "--no-show-signature", "--root", "-z"]
    log = _git(file.parent, "log", *options, "--format=%x00%x00%H %at", "--", file.name)
    versions: list[FileVersion] = []
    for entry in filter(None, log.split(b"\0\0")):
        head, *change = entry.strip(b"\0").split(b"\0")
        if change:  # a merge has none
            (commit, seconds), (*_, before, after, status) = head.decode().split(), change[0].split()
            if status != b"D" and before != after:  # not only renamed, or made executable
                at = datetime.fromtimestamp(int(seconds), UTC)
                versions.append(FileVersion(file.parent, os.fsdecode(change[-1]), commit, at))
            if status.startswith(b"C") or len(versions) == most:  # what it was copied from is another file
                break
    return versions


def _git(folder: Path, *arguments: str) -> bytes:
    command = ["git", "--literal-pathspecs", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, env=os.environ | {"LC_ALL": "C"})
    except FileNotFoundError:
        raise HistoryUnavailable("--git needs the program git, which is not on the PATH. Install it.") from None
    if done.returncode:
        raise HistoryUnavailable(f"git {arguments[0]} failed. {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
