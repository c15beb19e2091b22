"""The runs of `datapro serve` end with it. One that outlived it could not be cancelled, and would block its source."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

_VARIABLE = "DATAPRO_LIFELINE"
_POLL_SECONDS = 0.5  # far less than a new `serve` takes to start


@contextmanager
def lifeline(path: Path) -> Iterator[None]:
    """Held by `datapro serve` while it starts runs."""
    with FileLock(path):
        os.environ[_VARIABLE] = str(path)
        yield


def end_with_serve() -> None:
    """In a run's own process. It does nothing under a worker."""

    def follow(path: str) -> None:
        with FileLock(path).acquire(poll_interval=_POLL_SECONDS):
            os._exit(1)

    if path := os.environ.pop(_VARIABLE, None):
        threading.Thread(target=follow, args=(path,), daemon=True).start()
